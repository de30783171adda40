package ur_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/adapters/null"
	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/internal/testing/testbed"
	"github.com/urgo-project/urgo/ur"
	"github.com/urgo-project/urgo/ur/driver"
)

func TestAFreeWaitsForAnIdleDevice(t *testing.T) {
	g := NewWithT(t)
	m := testbed.SimulatePooled()
	r := rigOn(t, m)
	gate, other := r.gate(t), Must(r.rt.NewContext(r.d))
	x := Must(other.AllocDevice(r.d, 300*mebibyte, ur.AllocUnpooled))
	gate.hold(r.q)
	Check(x.Free())

	ctx, cancel := context.WithTimeout(t.Context(), 1200*time.Millisecond) // until the free is overdue
	defer cancel()
	g.Expect(other.TrimPools(ctx)).To(MatchError(context.DeadlineExceeded))
	g.Expect(m.Simulator.Calls(driver.OpDeviceFree)).To(BeZero(), "the driver was asked to free memory while a kernel ran")
	testbed.Promptly(t, "a command after TrimPools has given up", func() { gate.hold(r.q) })
	gate.open()
	Await(t, "the memory is freed", func() bool { return m.Simulator.Calls(driver.OpDeviceFree) == 1 })
}

func TestAFreeWaitsOnlyForDevicesThatCanReachTheMemory(t *testing.T) {
	m := testbed.SimulatePooled()
	r := rigOn(t, m)
	owner := r.rt.Devices()[1]
	other := Must(r.rt.NewContext(owner))
	r.gate(t).hold(r.q)
	Check(Must(other.AllocDevice(owner, 64, ur.AllocUnpooled)).Free())
	Check(r.d.EnablePeerAccess(owner))
	Check(Must(other.AllocDevice(owner, 64, ur.AllocUnpooled)).Free())
	NewWithT(t).Expect(m.Simulator.Calls(driver.OpDeviceFree)).To(Equal(1))
}

// restless returns a machine, and a function that keeps a queue busy until the test ends, with one
// short kernel running and another waiting.
func restless(t *testing.T) (*testbed.Machine, func(*rig)) {
	var submitted, started atomic.Int64
	m := testbed.SimulatePooled(null.Kernel("step", func(*null.Item) {
		started.Add(1)
		time.Sleep(2 * time.Millisecond)
	}))
	return m, func(r *rig) {
		step, done := Must(Must(r.c.LoadProgram(null.Image())).Kernel("step")), make(chan struct{})
		t.Cleanup(func() { <-done })
		go func() {
			defer close(done)
			for t.Context().Err() == nil {
				if submitted.Load() <= started.Load() {
					Check(r.q.Launch(step, ur.Range(1)))
					submitted.Add(1)
				}
				time.Sleep(100 * time.Microsecond)
			}
		}()
		Await(t, "the queue is busy", func() bool { return started.Load() > 0 })
	}
}

func TestADeviceThatIsNeverIdleStillGetsItsMemoryBack(t *testing.T) {
	m, keepBusy := restless(t)
	r := rigOn(t, m)
	x := Must(r.c.AllocDevice(r.d, 64, ur.AllocUnpooled))
	keepBusy(r)
	Check(x.Free())
	Await(t, "the memory is freed", func() bool { return m.Simulator.Calls(driver.OpDeviceFree) == 1 })
}

func TestMemoryCanBeRegisteredAgainBeforeTheDeviceIsIdle(t *testing.T) {
	pages := mapPages(t, 4096)
	m, keepBusy := restless(t)
	r := rigOn(t, m)
	other := Must(r.rt.NewContext(r.d))
	keepBusy(r)
	for range 3 {
		Check(Must(other.RegisterHost(pages)).Free())
	}
	Check(other.TrimPools(t.Context()))
}

func TestAnAllocationOutwaitsItsTimeoutWhileWorkAdvances(t *testing.T) {
	const size, timeout, kernels = 64 * mebibyte, time.Second, 4096
	m := testbed.SimulatePooled(null.MemorySize(size), null.Kernel("nap", func(*null.Item) {
		for start := time.Now(); time.Since(start) < 3*timeout/2/kernels; {
		}
	}))
	r := newRig(t, ur.Config{AllocTimeout: timeout}, m.Adapter)
	nap, x := Must(Must(r.c.LoadProgram(null.Image())).Kernel("nap")), Must(r.c.AllocDevice(r.d, size))
	for range kernels {
		Check(r.q.Launch(nap, ur.Range(1)))
	}
	Check(x.Free())
	Check(ErrOf(r.c.AllocDevice(r.d, size)))
}

func TestAnAllocationHurriesASimulatorThatLags(t *testing.T) {
	const size = 64 * mebibyte
	r := rigOn(t, testbed.Simulate(null.MemorySize(size), null.Lag(time.Hour)))
	for range 3 {
		x := Must(r.c.AllocDevice(r.d, size))
		Check(r.q.Fill(x.Slice(0, 4), []byte{1}))
		Check(x.Free())
	}
	Check(r.c.TrimPools(t.Context()))
}

func TestLeaksAreListedOldestFirst(t *testing.T) {
	g := NewWithT(t)
	r := newRig(t, ur.Config{}, testbed.SimulatePooled().Adapter)
	Check(Must(r.c.AllocDevice(r.d, 64)).Free())
	made := []any{r.c, r.q, Must(r.c.AllocHost(64)), Must(r.c.AllocDevice(r.d, 64)), Must(r.q.Record()), Must(r.c.AllocShared(r.d, 64)), Must(r.c.AllocHost(8))}
	leaks := r.rt.Leaks()
	g.Expect(leaks).To(HaveLen(len(made)), "%+v", made)
	for i, leak := range leaks {
		g.Expect(leak.Object).To(Equal(fmt.Sprint(made[i])), "i %v", i)
	}
}
