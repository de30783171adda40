package ur

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"

	"github.com/urgo-project/urgo/ur/driver"
	"github.com/urgo-project/urgo/ur/internal/stream"
)

// How Queue.CallHost runs a Go function in a queue's order.
//
// The vendors' own host functions run on one thread for all streams, and must make no driver call. So
// the driver is only asked for a turn: a point at which it holds the queue up. A goroutine waits until
// the queue has come there, calls the function and ends the turn. A function that blocks therefore
// takes no thread, and holds up no other queue.

// HostFunc is a Go function that [Queue.CallHost] makes a command. Its ctx ends when the queue's
// [Context] is closed, which cannot give its memory back until the function has returned.
type HostFunc func(ctx context.Context) error

// hostFunctions is what a context knows of the functions in its queues.
type hostFunctions struct {
	ctx    context.Context
	cancel context.CancelFunc

	mu     sync.Mutex
	chains map[*stream.Stream]*chain
}

// A chain makes the goroutines of one stream's functions wait for each other, so that only the oldest
// polls the driver for its turn.
type chain struct {
	length int // guarded by the lock of hostFunctions

	submitting sync.Mutex    // keeps the chain in the order of the stream
	last       chan struct{} // closed when the latest function is over; nil before the first
}

func (h *hostFunctions) begin() {
	h.ctx, h.cancel = context.WithCancel(context.Background())
	h.chains = map[*stream.Stream]*chain{}
}

// change adds to the length of a stream's chain, and returns the chain. One of length 0 is forgotten.
func (h *hostFunctions) change(s *stream.Stream, by int) *chain {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.chains[s] == nil {
		h.chains[s] = &chain{}
	}
	c := h.chains[s]
	c.length += by
	if c.length == 0 {
		delete(h.chains, s)
	}
	return c
}

// A hostCall is a function and its place in a stream.
type hostCall struct {
	function HostFunc
	device   *Device
	stream   *stream.Stream
	turn     driver.HostTurn
	after    uint64 // the last ticket before the turn
}

func (q *Queue) callHost(function HostFunc) error {
	if function == nil {
		return argumentf("function", ErrInvalidNullPointer, "is nil")
	}
	if err := q.admit(CapabilityHostFunctions); err != nil {
		return err
	}
	c, call := q.scope.context, hostCall{function: function, device: q.scope.device, stream: q.stream}
	chain := c.functions.change(call.stream, 1)
	chain.submitting.Lock()
	defer chain.submitting.Unlock()
	err := submitAs(call.stream, func(impl driver.HostFunctionQueue) (err error) {
		call.after = call.stream.Latest()
		call.turn, err = impl.NewHostTurn()
		return err
	})
	if call.turn == nil {
		c.functions.change(call.stream, -1)
		return err
	}
	previous, over := chain.last, make(chan struct{})
	chain.last = over
	c.life.Pin() // the turn needs the device retained
	go func() {
		defer c.leave()
		defer c.functions.change(call.stream, -1)
		defer close(over)
		defer call.turn.End()
		defer stream.PublishWrites()
		if previous != nil {
			<-previous
		}
		if err == nil {
			call.run(c.functions.ctx)
		}
	}()
	return err
}

// run waits for the turn, and calls the function unless the queue's work has failed or been dropped.
func (call hostCall) run(ctx context.Context) {
	switch err := call.turn.Wait(ctx); {
	case ctx.Err() != nil, errors.Is(err, ErrCanceled), stream.Stopped(err):
		return
	case err != nil:
		call.fail(fmt.Errorf("was left out, because the wait for its turn failed: %w", err))
		return
	case call.stream.FailedBy(call.after) != nil:
		return
	}
	returned := false
	defer func() {
		switch cause := recover(); {
		case cause != nil:
			call.fail(panicError(cause))
		case !returned:
			call.fail(errors.New("has ended its goroutine"))
		}
	}()
	err := call.function(ctx)
	returned = true
	if err != nil {
		call.fail(fmt.Errorf("returned: %w", err))
	}
}

// panicError describes a panic. It must be called from the deferred function, while the stack is still
// that of the panic.
func panicError(cause any) error {
	if err, ok := cause.(error); ok {
		return fmt.Errorf("panicked: %w\n%s", err, debug.Stack())
	}
	return fmt.Errorf("panicked: %v\n%s", cause, debug.Stack())
}

// fail makes the function's failure the outcome of every later wait for the queue, with the vendor's
// code if the cause has one.
func (call hostCall) fail(cause error) {
	vendor := explain(cause)
	call.stream.Fail(call.after, &Error{
		Device: call.device.String(), Result: ErrHostFunctionFailed, Detail: "it " + cause.Error(),
		VendorCode: vendor.VendorCode, VendorName: vendor.VendorName, cause: cause,
	})
}
