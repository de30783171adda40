package logical_test

import (
	"maps"
	"os"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/adapters/cuda"
	"github.com/urgo-project/urgo/adapters/logical"
	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/ur"
	"github.com/urgo-project/urgo/ur/driver"
)

// whereabouts has each group dawdle for some nanoseconds, and then store the number of its multiprocessor.
const whereabouts = `.version 7.0
.target sm_60
.address_size 64
.visible .entry where(.param .u64 out, .param .u64 delay) {
	.reg .pred early;
	.reg .u32 group, unit;
	.reg .u64 at, offset, now, until;
	ld.param.u64 until, [delay];
	mov.u64 now, %globaltimer;
	add.u64 until, until, now;
dawdle:
	mov.u64 now, %globaltimer;
	setp.lt.u64 early, now, until;
	@early bra dawdle;
	ld.param.u64 at, [out];
	mov.u32 group, %ctaid.x;
	mul.wide.u32 offset, group, 4;
	add.u64 at, at, offset;
	mov.u32 unit, %smid;
	st.u32 [at], unit;
	ret;
}`

const groups = 4096

func realCUDA(tb testing.TB) driver.Adapter {
	tb.Helper()
	if os.Getenv("URGO_ADAPTER") != "cuda" {
		tb.Skip("needs an NVIDIA GPU, CUDA 12.4 or later and URGO_ADAPTER=cuda")
	}
	return cuda.New()
}

// TestGreenContextsKeepKernelsApart asks the hardware where the groups of each kind of launch have run.
func TestGreenContextsKeepKernelsApart(t *testing.T) {
	r := newRig(t, logical.Split(realCUDA(t), 4))
	t.Log(r.rt.Adapters()[0].Info().Quirks)
	where := Must(Must(r.c.LoadProgram([]byte(whereabouts))).Kernel("where"))
	size := ur.Range(groups * 256).Group(256)
	owners := map[uint32]*ur.Device{}
	for i, d := range r.devices[:4] {
		out, urgent := Must(ur.AllocDevice[uint32](r.c, d, groups)), Must(r.c.NewQueueWithPriority(d, ur.PriorityHigh))
		args := []ur.Arg{ur.Ptr(out), ur.Val(uint64(20 * time.Microsecond))}
		buffer := Must(r.c.NewCommandBuffer(d))
		recorded := Must(buffer.Launch(where, size, args...))
		q := r.queues[i]
		for _, way := range []struct {
			name   string
			q      *ur.Queue
			submit func() error
		}{
			{"a launch", q, func() error { return q.Launch(where, size, args...) }},
			{"a launch with a priority", urgent, func() error { return urgent.Launch(where, size, args...) }},
			{"a replay", q, func() error { return q.Replay(buffer) }},
			{"an updated replay", q, func() error {
				Check(buffer.Update(recorded, size, args[0], ur.Val(uint64(30*time.Microsecond))))
				return q.Replay(buffer)
			}},
		} {
			Check(way.submit())
			units, used := make([]uint32, groups), map[uint32]bool{}
			Check(ur.Read(t.Context(), way.q, units, out))
			for _, unit := range units {
				used[unit] = true
			}
			NewWithT(t).Expect(used).To(HaveLen(d.Info().ComputeUnits), "the multiprocessors of %s on %v", way.name, d)
			for _, unit := range slices.Sorted(maps.Keys(used)) {
				owner := owners[unit]
				if owner != nil {
					NewWithT(t).Expect(owner).To(BeIdenticalTo(d), "%s on %v ran on multiprocessor %d of %v", way.name, d, unit, owner)
				}
				owners[unit] = d
			}
		}
	}
}

// BenchmarkLaunch compares the cost of a launch on a logical device with that on the whole GPU.
func BenchmarkLaunch(b *testing.B) {
	for _, c := range []struct {
		name    string
		adapter driver.Adapter
	}{{"whole", realCUDA(b)}, {"logical", logical.Split(realCUDA(b), 4)}} {
		b.Run(c.name, func(b *testing.B) {
			r := newRig(b, c.adapter)
			nop := r.kernel("nop")
			for b.Loop() {
				Check(r.queues[0].Launch(nop, ur.Range(1), ur.Addr(0), ur.Val(float32(0)), ur.Val(int32(0))))
			}
			Check(r.queues[0].Finish(b.Context()))
		})
	}
}
