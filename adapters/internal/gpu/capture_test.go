package gpu_test

import (
	"context"
	"errors"
	"runtime"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/internal/kernels"
	"github.com/urgo-project/urgo/internal/testing/standin"
	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/ur/driver"
)

// capture plays other code that captures a queue's stream on this thread. end returns the driver's code.
func (r *rig) capture(q driver.Queue, mode int) (end func() int) {
	r.t.Helper()
	runtime.LockOSThread() // for good, so that the thread ends with the test
	if r.version.Vendor == standin.CUDA {
		r.Call("cuCtxSetCurrent", Must(r.rawDevice.(driver.NativeDevice).NativeContext()))
	}
	stream := q.(driver.NativeHandle).Native()
	NewWithT(r.t).Expect(r.Call(pick(r.version, "cuStreamBeginCapture_v2", "hipStreamBeginCapture"), stream, mode)).To(BeZero())
	return func() int { return r.Call(r.symbol("StreamEndCapture"), stream, new(uintptr)) }
}

func TestWorkOnOtherStreamsSpoilsNoCapture(t *testing.T) {
	const global, threadLocal = 0, 1
	each(t, append(ends, standin.ROCm63), func(t *testing.T, v standin.Version) {
		g := NewWithT(t)
		for _, mode := range []int{global, threadLocal} {
			r := newRig(t, v)
			captured, q := r.queue(), r.queue()
			_, addr := plainMemory(t, 4096)
			unused := Must(r.LoadProgram(kernels.Images()))
			graph := Must(r.NewGraph([]driver.Command{{Kind: driver.CommandFill, Dst: r.alloc(driver.MemoryDevice), Width: 1}}))
			end := r.capture(captured, mode)
			r.launch(captured)

			time.AfterFunc(5*time.Millisecond, r.hold(q))
			event := r.record(q)
			Must(q.Idle())
			Must(event.Done())
			Check(q.Finish(context.Background()))
			Check(event.Wait(t.Context()))
			for _, kind := range []driver.MemoryKind{driver.MemoryDevice, driver.MemoryHost, driver.MemoryShared} {
				Check(r.Free(r.alloc(kind)))
			}
			plain := driver.Span{Addr: addr, Size: 4096, Kind: driver.MemoryHost}
			Must(r.Register(plain))
			Check(r.Unregister(plain))
			Check(errors.Join(unused.Close(), graph.Close(), event.Close()))

			g.Expect(Must(captured.(driver.CapturableQueue).Capturing())).To(BeTrue(), "Capturing gave the wrong answer")
			g.Expect(Must(q.(driver.CapturableQueue).Capturing())).To(BeFalse(), "Capturing gave the wrong answer")
			code := end()
			g.Expect(code).To(BeZero(), "mode %v", mode)
			g.Expect(Must(captured.(driver.CapturableQueue).Capturing())).To(BeFalse(), "mode %v", mode)
			var threadMode int32
			r.Call(r.symbol("ThreadExchangeStreamCaptureMode"), &threadMode)
			g.Expect(threadMode).To(BeEquivalentTo(global), "the thread was left in mode %d", threadMode)
		}
	})
}

func TestACaptureSurvivesAFinishThatBeganBeforeIt(t *testing.T) {
	g := NewWithT(t)
	r := newRig(t, standin.CUDA130)
	q, full := r.queue(), r.queue()
	q.(driver.NativeHandle).Native()
	r.hold(q)
	// The marker comes late if another wait has the spare event, and a full stream blocks the making of one.
	other, records := r.queue(), r.Calls("cuEventRecord")
	r.hold(other)
	ctx, cancel := context.WithCancel(t.Context())
	otherResult := make(chan error)
	go func() { otherResult <- other.Finish(ctx) }()
	defer func() { cancel(); <-otherResult }()
	Await(t, "the spare event is in use", func() bool { return r.Calls("cuEventRecord") > records })
	release := r.hold(full)
	launched := r.overfill(full)
	result := make(chan error)
	go func() { result <- q.Finish(t.Context()) }()
	awaitSleepers(t, 2)
	end := r.capture(q, 0)
	release()
	g.Expect(<-result).To(FailWith(driver.ErrInvalidOperation, "captured"))
	Await(t, "the launch returns", launched.Load)
	g.Expect(end()).To(BeZero())
}

func TestADriverWithoutCaptureWorks(t *testing.T) {
	g := NewWithT(t)
	_, d := startRaw(t, standin.Config{Version: standin.ROCm52, Omit: []string{"hipStreamIsCapturing", "hipThreadExchangeStreamCaptureMode"}})
	q := Must(d.NewQueue()).(driver.CapturableQueue)
	g.Expect(Must(q.Capturing())).To(BeFalse(), "a new queue is capturing or busy")
	g.Expect(Must(q.Idle())).To(BeTrue(), "a new queue is capturing or busy")
}
