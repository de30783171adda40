package gpu_test

import (
	"errors"
	"runtime"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/internal/testing/standin"
	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/ur"
)

// current returns the calling thread's context, or on HIP its device.
func (m *machine) current() (context uintptr) {
	m.Call(pick(m.version, "cuCtxGetCurrent", "hipGetDevice"), &context)
	return context
}

func TestDoMakesTheDeviceCurrentAndRestoresTheThread(t *testing.T) {
	each(t, ends, func(t *testing.T, v standin.Version) {
		g := NewWithT(t)
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		m := start(t, standin.Config{Version: v, Devices: 2})
		q, want, before := Must(m.NewQueue(m.devices[1])), Must(m.Native(m.devices[1])), m.current()
		var during uintptr
		func() {
			defer func() { _ = recover() }()
			Check(q.Do(func(uintptr) error {
				during = m.current()
				panic("the library's own")
			}))
		}()
		after := m.current()
		g.Expect(during).To(Equal(want))
		g.Expect(after).To(Equal(before))
	})
}

func TestCaptureErrorsHaveResultsThatMatchTheOldOne(t *testing.T) {
	each(t, newest, func(t *testing.T, v standin.Version) {
		g := NewWithT(t)
		m := start(t, standin.Config{Version: v})
		q, b := Must(m.NewQueue(m.devices[0])), Must(m.NewCommandBuffer(m.devices[0]))
		memory := Must(m.AllocDevice(m.devices[0], 64))
		fill := func(uintptr) error { return q.Fill(memory, []byte{1}) }
		for code, want := range map[int]error{900: ur.ErrCaptureUnsupported, 904: ur.ErrCaptureUnmatched, 907: ur.ErrCaptureUnsupported} {
			m.Fail(pick(v, "cuMemsetD8Async", "hipMemsetD8Async"), 1, code)
			err := q.Capture(b, fill)
			g.Expect(errors.Is(err, want)).To(BeTrue(), "code %v", code)
			g.Expect(err).To(MatchError(ur.ErrUnknown), "code %v", code)
		}
		err := q.Capture(b, func(stream uintptr) error {
			m.Call(pick(v, "cuStreamSynchronize", "hipStreamSynchronize"), stream)
			return nil
		})
		g.Expect(err).To(MatchError(ur.ErrCaptureInvalidated))
		g.Expect(err).To(MatchError(ur.ErrUnknown))
		Check(errors.Join(q.Capture(b, fill), q.Replay(b), q.Finish(t.Context())))
	})
}

func TestAReplayIsOneGraphUnlessTheDriverRefusesACaptureAsAPart(t *testing.T) {
	g := NewWithT(t)
	for _, refuse := range []bool{false, true} {
		m := start(t, standin.Config{Version: standin.CUDA130})
		q, b := Must(m.NewQueue(m.devices[0])), Must(m.NewCommandBuffer(m.devices[0]))
		memory, got, want := Must(m.AllocDevice(m.devices[0], 2)), make([]byte, 2), 1
		for i := range 2 {
			Check(q.Capture(b, func(uintptr) error { return q.Fill(memory.Slice(i, 2), []byte{byte('a' + i)}) }))
		}
		if refuse {
			m.Fail("cuGraphAddChildGraphNode", 1, 801)
			want = 2
		}
		Check(errors.Join(q.Replay(b), q.Read(t.Context(), got, memory)))
		launches := m.Calls("cuGraphLaunch")
		g.Expect(launches).To(Equal(want))
		g.Expect(string(got)).To(Equal("ab"))
	}
}
