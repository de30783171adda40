package null_test

import (
	"runtime"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/adapters/null"
	"github.com/urgo-project/urgo/ur"
)

// mirrorPTX has each thread store its index, meet the whole grid, and fetch that of its mirror image.
const mirrorPTX = `
.version 7.0
.target sm_70
.address_size 64
.visible .entry mirror(.param .u64 out, .param .u64 scratch) {
	.reg .pred %p;
	.reg .b32 %me, %all, %lo, %hi, %a, %b, %seen;
	.reg .b64 %out, %scratch, %workspace, %at;
	ld.param.u64 %out, [out];
	ld.param.u64 %scratch, [scratch];
	mov.u32 %a, %ctaid.x;
	mov.u32 %b, %ntid.x;
	mov.u32 %me, %tid.x;
	mad.lo.u32 %me, %a, %b, %me;
	mad.wide.u32 %at, %me, 4, %scratch;
	st.u32 [%at], %me;

	mov.u32 %hi, %envreg1;
	mov.u32 %lo, %envreg2;
	mov.b64 %workspace, {%lo, %hi};
	setp.eq.u64 %p, %workspace, 0;
	@%p trap;
	bar.sync 0;
	mov.u32 %all, %nctaid.x;
	mov.u32 %a, %tid.x;
	setp.ne.u32 %p, %a, 0;
	@%p bra MET;
	atom.add.release.gpu.u32 %seen, [%workspace+4], 1;
WAIT:
	ld.acquire.gpu.u32 %seen, [%workspace+4];
	setp.ne.u32 %p, %seen, %all;
	@%p bra WAIT;
MET:
	bar.sync 0;

	not.b32 %a, %me;
	mad.lo.u32 %a, %all, %b, %a;
	mad.wide.u32 %at, %a, 4, %scratch;
	ld.u32 %a, [%at];
	mad.wide.u32 %at, %me, 4, %out;
	st.u32 [%at], %a;
}`

// A mirror is a kernel like that of mirrorPTX, on a device that sanitizes.
type mirror struct {
	*WithT
	t      *testing.T
	c      *ur.Context
	q      *ur.Queue
	kernel *ur.Kernel
}

func newMirror(t *testing.T, image []byte, options ...null.Option) *mirror {
	rt := got(ur.Open(null.New(append(options, null.Devices(1), null.Sanitize())...)))
	t.Cleanup(func() { _ = rt.Close() }) // a test may have faulted the device
	c := got(rt.NewContext(rt.Devices()...))
	return &mirror{NewWithT(t), t, c, got(c.NewQueue(rt.Devices()[0])), got(got(c.LoadProgram(image)).Kernel("mirror"))}
}

// run launches the kernel twice, since each launch must find a fresh barrier, and checks its result.
func (m *mirror) run(groups, groupSize int, cooperative bool) error {
	n, d := groups*groupSize, m.q.Device()
	size := ur.Range(n).Group(groupSize)
	if cooperative {
		size = size.Cooperative()
	}
	for range 2 {
		out, scratch := got(ur.AllocDevice[uint32](m.c, d, n)), got(ur.AllocDevice[uint32](m.c, d, n+1))
		m.Expect(ur.Fill(m.q, scratch.Slice(n, n+1), 0)).To(Succeed())
		if err := m.q.Launch(m.kernel, size, ur.Ptr(out), ur.Ptr(scratch)); err != nil {
			return err
		}
		values := make([]uint32, n)
		if err := ur.Read(m.t.Context(), m.q, values, out); err != nil {
			return err
		}
		for i, value := range values {
			NewWithT(m.t).Expect(int(value)).To(Equal(n-1-i), "%v: work-item %d got %d", size, i, value)
		}
	}
	return nil
}

// checkGridBarrier fills the device with groups of each size, and then gets the launch wrong.
func (m *mirror) checkGridBarrier(groupSizes ...int) {
	for _, size := range groupSizes {
		most := got(m.kernel.Occupancy(m.q.Device(), size, 0)).Groups
		m.Expect(m.run(most, size, true)).To(Succeed())
		m.Expect(m.run(most+1, size, true)).To(MatchError(ur.ErrCooperativeLaunchTooLarge))
	}
	m.Expect(m.run(2, 32, false)).To(And(MatchError(ur.ErrDeviceFault), MatchError(ContainSubstring("its range must be Cooperative"))))
}

func TestGroupsOfACooperativeLaunchMeet(t *testing.T) {
	newMirror(t, []byte(mirrorPTX)).checkGridBarrier(33)
}

func TestACooperativeLaunchThatDoesNotWaitRaces(t *testing.T) {
	m := newMirror(t, []byte(strings.Replace(mirrorPTX, "@%p bra WAIT;", "", 1)))
	m.Expect(m.run(8, 32, true)).To(And(MatchError(ur.ErrDeviceFault), MatchError(ContainSubstring("race"))))
}

func TestGroupsOfACooperativeGoKernelMeet(t *testing.T) {
	m := newMirror(t, null.Image(), null.Kernel("mirror", func(w *null.Item, out, scratch null.Ptr[uint32]) {
		me, n := w.GlobalID(0), w.GlobalSize(0)
		if w.Groups(0) == 3 && w.GroupID(0) == 2 {
			panic("the others wait for this group")
		}
		scratch.Store(me, uint32(me))
		w.Barrier()
		if w.LocalID(0) == 0 {
			null.AtomicAdd(scratch.Add(n), 1)
			for int(null.AtomicLoad(scratch.Add(n))) < w.Groups(0) {
				runtime.Gosched()
			}
		}
		w.Barrier()
		out.Store(me, scratch.Load(n-1-me))
	}))
	m.Expect(m.run(16, 4, true)).To(Succeed())
	m.Expect(m.run(3, 4, true)).To(And(MatchError(ur.ErrDeviceFault), MatchError(ContainSubstring("the others wait"))))
}

func TestOccupancyOfASimulatedDevice(t *testing.T) {
	m := newMirror(t, []byte(mirrorPTX))
	d := m.q.Device()
	for needs, want := range map[[2]int]int{{1, 0}: 32, {65, 0}: 21, {256, 0}: 8, {1024, 0}: 2, {32, d.Info().LocalMemorySize/4 + 1}: 3} {
		m.Expect(m.kernel.Occupancy(d, needs[0], needs[1])).To(Equal(ur.Occupancy{Groups: 16 * want, GroupsPerComputeUnit: want}), "%v", needs)
	}
}
