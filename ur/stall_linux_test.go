package ur_test

import (
	"context"
	"runtime"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"

	"github.com/urgo-project/urgo/adapters/null"
	"github.com/urgo-project/urgo/internal/testing/standin"
	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/internal/testing/testbed"
	"github.com/urgo-project/urgo/ur"
	"github.com/urgo-project/urgo/ur/driver"
)

// beside returns a rig with a context of its own on one device.
func (r *rig) beside(d *ur.Device) *rig {
	c := Must(r.rt.NewContext(d))
	return &rig{r.rt, d, c, Must(c.NewQueue(d))}
}

// run launches the gate's kernel for a limited time.
func (g *gate) run(q *ur.Queue, d time.Duration) {
	Check(q.Launch(g.spin, ur.Range(1), ur.Ptr(g.flags), ur.Val(uint64(d))))
}

func mapPages(t *testing.T, size int) []byte {
	pages := Must(unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON))
	t.Cleanup(func() { Check(unix.Munmap(pages)) })
	return pages
}

func TestAnAllocationWaitsForASegmentThatASmallerBlockHolds(t *testing.T) {
	r := rigOn(t, testbed.CUDA.Sized(t, 256*mebibyte))
	gate := r.gate(t)
	Check(Must(r.c.AllocDevice(r.d, 200*mebibyte)).Free())
	gate.run(r.q, 100*time.Millisecond)
	Check(Must(r.c.AllocDevice(r.d, 110*mebibyte)).Free())
	Check(ErrOf(r.c.AllocDevice(r.d, 200*mebibyte)))
}

func TestHostMemoryThatIsDueDoesNotKeepADeviceAllocationWaiting(t *testing.T) {
	pages, m := mapPages(t, 64*mebibyte), testbed.SimulatePooled(null.Devices(2), null.MemorySize(256*mebibyte))
	all := newRig(t, ur.Config{AllocTimeout: time.Hour}, m.Adapter)
	r, other := all.beside(all.d), all.beside(all.rt.Devices()[1])
	Must(r.c.AllocDevice(r.d, 200*mebibyte))
	registered := Must(r.c.RegisterHost(pages))
	other.gate(t).hold(other.q)
	Check(registered.Free())
	testbed.Promptly(t, "the allocation", func() {
		NewWithT(t).Expect(ErrOf(r.c.AllocDevice(r.d, 100*mebibyte))).To(HaveOccurred(), "the allocation succeeds")
	})
}

func TestAnExposedQueueThatIsIdleIsNoProgress(t *testing.T) {
	r := newRig(t, ur.Config{AllocTimeout: 50 * time.Millisecond}, testbed.SimulatePooled(null.MemorySize(100*mebibyte)).Adapter)
	other := r.beside(r.d)
	Must(r.q.Native())
	x := Must(other.c.AllocDevice(r.d, 64*mebibyte))
	other.gate(t).hold(other.q)
	Check(x.Free())
	var err error
	testbed.Promptly(t, "the allocation", func() { _, err = r.c.AllocDevice(r.d, 64*mebibyte) })
	NewWithT(t).Expect(err).To(FailWith(ur.ErrOutOfDeviceMemory, "pending"))
}

func TestAKernelThatHangsIsWaitedForOnlyOnce(t *testing.T) {
	const timeout, calls = 500 * time.Millisecond, 2 * int(testbed.Patience/(500*time.Millisecond))
	large, small := mapPages(t, 300*mebibyte), mapPages(t, calls*4096)
	r := newRig(t, ur.Config{AllocTimeout: timeout}, testbed.SimulatePooled(null.MemorySize(1<<40)).Adapter)
	other, own, registered := r.beside(r.d), r.gate(t), Must(r.c.RegisterHost(large))
	other.gate(t).hold(other.q)
	Check(registered.Free())
	// If each call waited for the timeout, these would take twice the test's patience.
	testbed.Promptly(t, "allocating", func() {
		for i := range calls {
			x := Must(r.c.AllocDevice(r.d, (400+4*i)*mebibyte, ur.AllocUnpooled))
			own.run(r.q, time.Millisecond)
			Check(x.Free())
		}
	})
	testbed.Promptly(t, "registering", func() {
		for i := range calls {
			Must(r.c.RegisterHost(small[i*4096:][:4096]))
		}
	})
}

func TestAnExposedQueueFinishesAndClosesBesideAFullOne(t *testing.T) {
	m := testbed.CUDA.New(t, 1)
	r := rigOn(t, m)
	gate, full := r.gate(t), Must(r.c.NewQueue(r.d))
	Must(r.q.Native())
	var filling sync.WaitGroup
	defer filling.Wait()
	defer gate.open()
	filling.Go(func() {
		for range standin.StreamDepth + 1 {
			gate.hold(full)
		}
	})
	Await(t, "the queue is full", func() bool { return m.Library.Blocked() > 0 })
	gate.run(r.q, 20*time.Millisecond)
	testbed.Promptly(t, "Finish", func() { Check(r.q.Finish(context.Background())) })
	testbed.Promptly(t, "Close", func() { Check(r.q.Close()) })
}

// The stand-in fails the test if the runtime touches the stream once that is destroyed.
func TestAnAdoptedQueueIsClosedDuringACapture(t *testing.T) {
	g := NewWithT(t)
	const nonBlocking, relaxed = 1, 2
	m := testbed.CUDA.New(t, 1)
	r, lib := rigOn(t, m), m.Library
	x := Must(r.c.AllocDevice(r.d, 4))
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var stream, graph uintptr
	lib.Call("cuCtxPushCurrent_v2", Must(r.c.Native(r.d)))
	defer lib.Call("cuCtxPopCurrent_v2", new(uintptr))
	lib.Call("cuStreamCreate", &stream, nonBlocking)
	q := Must(r.c.AdoptQueue(r.d, stream))
	Check(q.Finish(t.Context()))

	lib.Call("cuStreamBeginCapture_v2", stream, relaxed)
	g.Expect(q.Write(x, make([]byte, 4))).To(FailWith(ur.ErrInvalidOperation, "capturing"))
	g.Expect(q.Read(t.Context(), make([]byte, 4), x)).To(FailWith(ur.ErrInvalidOperation, "capturing"))
	g.Expect(ErrOf(q.Idle())).To(FailWith(ur.ErrInvalidOperation, "capturing"))
	Check(q.Close())
	g.Expect(lib.Call("cuStreamEndCapture", stream, &graph)).To(BeZero())
	lib.Call("cuGraphDestroy", graph)
	lib.Call("cuStreamDestroy_v2", stream)
	Check(r.c.TrimPools(t.Context()))
}

func TestUnmapDoesNotWaitForAnotherContext(t *testing.T) {
	m := testbed.SimulatePooled()
	r := rigOn(t, m)
	other, unit := r.beside(r.d), Must(r.d.Granularity()).Minimum
	space := Must(r.c.Reserve(unit))
	Check(space.Map(Must(r.c.NewPhysicalMemory(r.d, unit))))
	other.gate(t).hold(other.q)
	testbed.Promptly(t, "Unmap", func() { Check(space.Unmap(t.Context())) })
	NewWithT(t).Expect(m.Simulator.Calls(driver.OpPhysicalMemoryUnmap)).To(Equal(1), "the driver has not unmapped the memory")
}
