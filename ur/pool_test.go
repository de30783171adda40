package ur_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/adapters/null"
	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/internal/testing/testbed"
	"github.com/urgo-project/urgo/ur"
	"github.com/urgo-project/urgo/ur/driver"
)

const mebibyte = 1 << 20

// pooling lists the machines on which the pool caches.
var pooling = []testbed.Kind{testbed.Pooled, testbed.CUDA, testbed.HIP}

func TestPooledMemoryIsReusedOnlyAfterEarlierWork(t *testing.T) {
	testbed.Each(t, func(t *testing.T, kind testbed.Kind) {
		for name, free := range map[string]func(*rig, ur.Memory) error{
			"Memory.Free": func(_ *rig, m ur.Memory) error { return m.Free() },
			"Queue.Free":  func(r *rig, m ur.Memory) error { return r.q.Free(m) },
		} {
			t.Run(name, func(t *testing.T) {
				g := NewWithT(t)
				const size = 2 * mebibyte
				r := rigOn(t, kind.New(t, 2))
				gate, busy := r.gate(t), Must(r.c.NewQueue(r.rt.Devices()[1]))
				first := Must(r.c.AllocDevice(r.d, size))
				gate.hold(busy) // it does not name the memory, and is on another device
				Check(free(r, first))
				Check(r.q.Finish(t.Context()))
				for _, early := range []ur.Memory{Must(r.c.AllocDevice(r.d, size)), Must(r.q.Alloc(size))} {
					g.Expect(early.Addr()).NotTo(Equal(first.Addr()), "the memory was reused while a kernel ran")
				}
				gate.open()
				Check(busy.Finish(t.Context()))
				late := Must(r.c.AllocDevice(r.d, size))
				g.Expect(late.Addr()).To(Equal(first.Addr()), "the memory was not reused after the wait")
			})
		}
	}, pooling...)
}

func TestOnlyTheQueueThatFreedMemoryReusesItAtOnce(t *testing.T) {
	g := NewWithT(t)
	r := rigOn(t, testbed.SimulatePooled())
	gate, other := r.gate(t), Must(r.c.NewQueue(r.d))
	first := Must(r.q.Alloc(4096))
	gate.hold(r.q)
	Check(r.q.Free(first))
	g.Expect(Must(other.Alloc(4096)).Addr()).NotTo(Equal(first.Addr()), "the memory left its queue while a kernel ran")
	g.Expect(Must(r.c.AllocDevice(r.d, 4096)).Addr()).NotTo(Equal(first.Addr()), "the memory left its queue while a kernel ran")
	before := Must(r.c.PoolStats(r.d))
	g.Expect(Must(r.q.Alloc(4096)).Addr()).To(Equal(first.Addr()), "the queue did not reuse its memory")
	g.Expect(Must(r.c.PoolStats(r.d)).Hits - before.Hits).To(Equal(1))
}

func TestAViewDiesAlthoughItsAllocationIsReused(t *testing.T) {
	g := NewWithT(t)
	r := rigOn(t, testbed.SimulatePooled())
	stale := Must(r.c.AllocDevice(r.d, 64))
	Check(stale.Free())
	fresh, data := r.filled(t, r.d, 64)
	g.Expect(fresh.Addr()).To(Equal(stale.Addr()), "the allocation was not reused")
	g.Expect(stale.Free()).To(MatchError(ur.ErrInvalidMemObject))
	g.Expect(r.q.Free(stale)).To(MatchError(ur.ErrInvalidMemObject))
	g.Expect(r.q.Fill(stale, []byte{0})).To(MatchError(ur.ErrInvalidMemObject))
	g.Expect(r.q.Launch(r.kernel("count"), ur.Range(1), ur.Ptr(stale))).To(MatchError(ur.ErrInvalidMemObject))
	wantBytes(t, r.q, fresh, data)
}

// A queue that feeds another through events may never be waited for itself.
func TestAQueueThatNobodyWaitsForGivesMemoryBack(t *testing.T) {
	const rounds, size = 400, 64 << 10
	for name, step := range map[string]func(r *rig, x ur.Memory, size int) ur.PoolStats{
		"Queue.Free": func(r *rig, _ ur.Memory, size int) ur.PoolStats {
			m := Must(r.q.Alloc(size))
			Check(r.q.Fill(m, []byte{1}))
			Check(r.q.Free(m))
			return Must(r.c.PoolStats(r.d))
		},
		"staged copy": func(r *rig, x ur.Memory, size int) ur.PoolStats {
			Check(r.q.CopyVia(ur.RouteStaged, x.Slice(0, size), x.Slice(size, 2*size)))
			return Must(r.c.HostPoolStats())
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := testbed.SimulatePooled()
			r := rigOn(t, m)
			x := Must(r.c.AllocDevice(r.d, 2*size))
			// A second runtime waits, so that the first learns nothing from it.
			watcher := newRig(t, ur.Config{}, m.Adapter)
			var stats ur.PoolStats
			for i := range rounds {
				stats = step(r, x, size-i)
				done := Must(r.q.Record())
				Check(Must(watcher.c.AdoptEvent(watcher.d, Must(done.Native()))).Wait(t.Context()))
				Check(done.Close())
			}
			NewWithT(t).Expect(stats.PeakLive).To(BeNumerically("<=", rounds*size/4), "%d rounds of %d bytes left %+v", rounds, size, stats)
		})
	}
}

func TestOutOfMemoryEmptiesEveryCache(t *testing.T) {
	const total = 64 * mebibyte
	for name, allocate := range map[string]func(*rig) error{
		"pooled":   func(r *rig) error { return ErrOf(r.c.AllocDevice(r.d, total)) },
		"unpooled": func(r *rig) error { return ErrOf(r.c.AllocDevice(r.d, total, ur.AllocUnpooled)) },
		"in order": func(r *rig) error { return ErrOf(r.q.Alloc(total)) },
		"physical": func(r *rig) error { return ErrOf(r.c.NewPhysicalMemory(r.d, total)) },
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			r := rigOn(t, testbed.SimulatePooled(null.MemorySize(total)))
			for _, c := range []*ur.Context{r.c, Must(r.rt.NewContext(r.d))} {
				Check(Must(c.AllocDevice(r.d, total/4)).Free())
				Check(Must(c.AllocDevice(r.d, 100)).Free())
			}
			g.Expect(Must(r.d.AvailableMemory())).To(BeNumerically("<", total/2))
			Check(allocate(r))
			g.Expect(allocate(r)).To(FailWith(ur.ErrOutOfDeviceMemory, "null:0"))
		})
	}
}

func TestHugeSizesAreRefused(t *testing.T) {
	testbed.Each(t, func(t *testing.T, kind testbed.Kind) {
		g := NewWithT(t)
		r := rigOn(t, kind.New(t, 1))
		for _, size := range []int{math.MaxInt, math.MaxInt - 255, math.MaxInt - mebibyte, math.MaxInt/2 + 1, math.MaxInt / 2} {
			for _, flags := range []ur.AllocFlags{ur.AllocOversubscribe, ur.AllocUnpooled, ur.AllocExportable} {
				g.Expect(ErrOf(r.c.AllocDevice(r.d, size, flags))).To(MatchError(ur.ErrOutOfDeviceMemory))
				g.Expect(ErrOf(r.c.AllocHost(size, flags))).To(MatchError(ur.ErrOutOfHostMemory))
			}
			g.Expect(ErrOf(r.c.AllocShared(r.d, size))).To(MatchError(ur.ErrOutOfDeviceMemory))
			g.Expect(ErrOf(r.q.Alloc(size))).To(MatchError(ur.ErrOutOfDeviceMemory))
		}
		g.Expect(Must(r.c.PoolStats(r.d))).To(Equal(ur.PoolStats{}))
	})
}

func TestHeldBytesFollowThePeak(t *testing.T) {
	g := NewWithT(t)
	m := testbed.SimulatePooled()
	r, random := rigOn(t, m), rand.New(rand.NewPCG(1, 2))
	var open []ur.Memory
	var live, peak int
	for i := range 20_000 {
		// The sizes drift, so that what is cached stops fitting.
		if largest := 10 + i/1500; len(open) < 50 || len(open) < 200 && random.IntN(2) == 0 {
			x := Must(r.c.AllocDevice(r.d, 1+random.IntN(1<<(1+random.IntN(largest)))))
			open, live = append(open, x), live+x.Size()
		} else {
			at := random.IntN(len(open))
			Check(open[at].Free())
			live -= open[at].Size()
			open = slices.Delete(open, at, at+1)
		}
		peak = max(peak, live)
		g.Expect(m.Simulator.Usage().Bytes).To(BeNumerically("<=", peak+peak/4+64*mebibyte), "i %v, peak %v", i, peak)
	}
	stats := Must(r.c.PoolStats(r.d))
	g.Expect(stats.Live).To(Equal(live))
	g.Expect(stats.PeakLive).To(Equal(peak))
	g.Expect(stats.Held).To(Equal(m.Simulator.Usage().Bytes))
	for _, x := range open {
		Check(x.Free())
	}
	Check(r.c.TrimPools(t.Context()))
	usage := m.Simulator.Usage()
	g.Expect(usage.Bytes).To(BeZero(), "trimming left %+v", usage)
}

func TestSettingsThatKeepMemoryOutOfThePool(t *testing.T) {
	for name, prepare := range map[string]func(driver.Adapter) *rig{
		"DisablePool": func(adapter driver.Adapter) *rig { return newRig(t, ur.Config{DisablePool: true}, adapter) },
		"a limit of 0": func(adapter driver.Adapter) *rig {
			r := newRig(t, ur.Config{}, adapter)
			Check(Must(r.c.AllocDevice(r.d, 64)).Free())
			Check(r.c.SetPoolLimit(0))
			return r
		},
	} {
		m := testbed.SimulatePooled()
		r := prepare(m.Adapter)
		Check(Must(r.c.AllocHost(64)).Free())
		Check(r.q.Free(Must(r.q.Alloc(64))))
		usage := m.Simulator.Usage()
		NewWithT(t).Expect(usage.Bytes).To(BeZero(), "with %s, the driver is left with %+v", name, usage)
	}
}
