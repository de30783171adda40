package gpu_test

import (
	"context"
	"runtime"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/internal/testing/standin"
	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/ur"
)

func Test200GoroutinesWorkOnTwoDevices(t *testing.T) {
	each(t, ends, func(t *testing.T, v standin.Version) {
		m := start(t, standin.Config{Version: v, Devices: 2})
		scale := m.kernel("scale")
		var group sync.WaitGroup
		for i := range 200 {
			group.Go(func() {
				NewWithT(t).Expect(m.scaleOn(t, scale, m.devices[i%2], float32(i))).To(Succeed())
			})
		}
		group.Wait()
	})
}

// threadState is what other code can see of its thread.
type threadState struct {
	current   uintptr // a CUDA context or a HIP device
	lastError int
}

// stateOf reads the state. Before HIP 7.0 that clears the last error, so it is read first and made again.
func stateOf(v standin.Version, lib *standin.Library) (state threadState) {
	if v.Vendor == standin.CUDA {
		lib.Call("cuCtxGetCurrent", &state.current)
		return state
	}
	state.lastError = lib.Call("hipGetLastError")
	lib.Call("hipGetDevice", &state.current)
	if state.lastError != 0 {
		lib.Call("hipSetDevice", -1)
	}
	return state
}

func TestOtherCodeFindsItsThreadAsItLeftIt(t *testing.T) {
	type setUp func(t *testing.T, lib *standin.Library)
	ownContext := func(t *testing.T, lib *standin.Library) {
		var context uintptr
		lib.Call("cuInit", 0)
		lib.Call("cuCtxCreate_v2", &context, 0, 1)
		t.Cleanup(func() { lib.Call("cuCtxDestroy_v2", context) })
	}
	ownDevice := func(_ *testing.T, lib *standin.Library) { lib.Call("hipSetDevice", 1) }
	unreadError := func(t *testing.T, lib *standin.Library) {
		ownDevice(t, lib)
		lib.Call("hipSetDevice", -1)
	}
	nothing := func(_ *testing.T, lib *standin.Library) { lib.Call("cuInit", 0) }

	each(t, append(ends, standin.ROCm63, standin.ROCm70), func(t *testing.T, v standin.Version) {
		for name, prepare := range pick(v,
			map[string]setUp{"no context": nothing, "its own context": ownContext},
			map[string]setUp{"its own device": ownDevice, "an unread error": unreadError},
		) {
			t.Run(name, func(t *testing.T) {
				g := NewWithT(t)
				runtime.LockOSThread() // for good, so that the thread ends with the test
				lib := standin.Build(t, standin.Config{Version: v, Devices: 3, Links: []standin.Link{{From: 2, To: 0, NoAccess: true}}})
				prepare(t, lib)
				want, calls := stateOf(v, lib), 0
				noContext := want.current == 0
				g.Expect(noContext).To(Equal(name == "no context"))
				unread := want.lastError != 0
				g.Expect(unread).To(Equal(name == "an unread error"))
				m := startOn(t, v, lib, ur.Config{Tracer: func(trace *ur.Trace) {
					calls++
					g.Expect(stateOf(v, lib)).To(Equal(want), "Call %v", trace.Call)
				}})
				m.succeedAndFail(t)
				g.Expect(calls).To(BeNumerically(">=", 30))
			})
		}
	})
}

// succeedAndFail makes calls of many kinds, among them some that fail in the driver.
func (m *machine) succeedAndFail(t *testing.T) {
	t.Helper()
	g := NewWithT(t)
	scale := m.kernel("scale")
	for _, d := range m.devices {
		Check(m.scaleOn(t, scale, d, 2))
		Must(d.AvailableMemory())
	}
	first, last := m.devices[0], m.devices[2]
	Check(first.EnablePeerAccess(last))
	Check(first.DisablePeerAccess(last))
	g.Expect(last.EnablePeerAccess(first)).To(MatchError(ur.ErrPeerAccessUnsupported))
	Must(m.PointerInfo(4096))
	m.Fail(pick(m.version, "cuMemAlloc_v2", "hipMalloc"), 1, 1)
	g.Expect(ErrOf(m.AllocDevice(last, 64, ur.AllocUnpooled))).To(MatchError(ur.ErrInvalidValue))

	q := Must(m.NewQueue(last))
	release := m.hold(t, q)
	event := Must(q.Record())
	g.Expect(Must(q.Idle())).To(BeFalse(), "a held queue is idle")
	g.Expect(Must(event.Status())).NotTo(Equal(ur.EventComplete), "a held queue is idle")
	release()
	Check(event.Wait(t.Context()))
	Check(q.Finish(context.Background()))
}

func TestAWaitCanBeCanceledAndDelaysNobody(t *testing.T) {
	each(t, ends, func(t *testing.T, v standin.Version) {
		g := NewWithT(t)
		m := start(t, standin.Config{Version: v})
		held, free, nop := Must(m.NewQueue(m.devices[0])), Must(m.NewQueue(m.devices[0])), m.kernel("nop")
		release := m.hold(t, held)
		event := Must(held.Record())

		var waiters sync.WaitGroup
		for _, wait := range []func(context.Context) error{held.Finish, event.Wait} {
			waiters.Go(func() { Check(wait(context.Background())) })
			waiters.Go(func() { Check(wait(t.Context())) })
			ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
			g.Expect(wait(ctx)).To(MatchError(context.DeadlineExceeded))
			cancel()
		}
		Check(free.Launch(nop, ur.Range(1), ur.Addr(0), ur.Val(float32(0)), ur.Val(int32(0))))
		Check(free.Finish(t.Context()))
		g.Expect(Must(held.Idle())).To(BeFalse(), "the launch ran only after the other queue's work")
		release()
		waiters.Wait()
	})
}
