package gpu_test

import (
	"errors"
	"testing"
	"unsafe"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/adapters/internal/ffi"
	"github.com/urgo-project/urgo/internal/testing/standin"
	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/ur"
)

func TestPrioritiesReachTheDriver(t *testing.T) {
	each(t, newest, func(t *testing.T, v standin.Version) {
		g := NewWithT(t)
		m, answer := start(t, standin.Config{Version: v}), Must(ffi.Alloc(4))
		defer func() { Check(ffi.Free(answer)) }()
		number := (*int32)(unsafe.Pointer(&answer[0]))
		for priority, want := range map[ur.Priority]int32{
			ur.PriorityLow: pick[int32](v, 0, 1), ur.PriorityNormal: 0, ur.PriorityHigh: pick[int32](v, -5, -1),
		} {
			stream := Must(Must(m.NewQueueWithPriority(m.devices[0], priority)).Native())
			code := m.Call(pick(v, "cuStreamGetPriority", "hipStreamGetPriority"), stream, uintptr(unsafe.Pointer(number)))
			g.Expect(code).To(BeZero(), "priority %v", priority)
			g.Expect(*number).To(Equal(want), "priority %v", priority)
		}
	})
}

func TestCooperativeLaunchesReachTheDriver(t *testing.T) {
	each(t, newest, func(t *testing.T, v standin.Version) {
		g := NewWithT(t)
		m := start(t, standin.Config{Version: v})
		q, nop := Must(m.NewQueue(m.devices[0])), m.kernel("nop")
		size, args := ur.Range(1024).Cooperative(), []ur.Arg{ur.Addr(0), ur.Val(float32(0)), ur.Val(int32(0))}
		launch := func() error { return q.Launch(nop, size, args...) }
		cooperative := pick(v, "cuLaunchCooperativeKernel", "hipModuleLaunchCooperativeKernel")
		occupancy := pick(v, "cuOccupancyMaxActiveBlocksPerMultiprocessor", "hipModuleOccupancyMaxActiveBlocksPerMultiprocessor")
		buffer := Must(m.NewCommandBuffer(m.devices[0]))
		Must(buffer.Launch(nop, size, args...))
		Check(errors.Join(launch(), q.Replay(buffer)))
		launches, queries := m.Calls(cooperative), m.Calls(occupancy)
		g.Expect(launches).To(Equal(2))
		g.Expect(queries).To(Equal(1))
		err := q.Capture(buffer, func(uintptr) error { return launch() })
		g.Expect(err).To(pick(v, Succeed(), MatchError(ur.ErrCaptureUnsupported)), "a capture of the launch")
		m.Fail(cooperative, 1, 720) // as when MPS gives the process only a part of the GPU
		g.Expect(launch()).To(MatchError(ur.ErrCooperativeLaunchTooLarge))
		Check(q.Finish(t.Context()))
	})
}
