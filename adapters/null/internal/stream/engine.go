// Package stream runs the commands of a simulated device: in order within a stream,
// in the background, and late unless someone waits for them.
package stream

import (
	"context"
	"sync"
	"time"
)

// grace bounds how long a fault waits for other commands to stop. One that takes
// longer is blocked in Go code, and will stop before it touches memory again.
const grace = time.Second

// Engine is what the streams of one device share. A fault stops it for good.
type Engine struct {
	lag   time.Duration
	clock *Clock

	ctx  context.Context // ends with the fault as its cause
	stop context.CancelCauseFunc

	quiet  context.Context // ends after ctx, once no command is running
	settle context.CancelFunc

	mu      sync.Mutex
	running int
}

// NewEngine returns an engine that holds each command back for lag, unless it is awaited.
func NewEngine(lag time.Duration, clock *Clock) *Engine {
	e := &Engine{lag: lag, clock: clock}
	e.ctx, e.stop = context.WithCancelCause(context.Background())
	e.quiet, e.settle = context.WithCancel(context.Background())
	return e
}

// Fail stops the commands of every stream. Only the first fault counts.
func (e *Engine) Fail(fault error) {
	e.stop(fault)
	e.count(0)
	time.AfterFunc(grace, e.settle)
}

// Err returns the fault, if any. To report one is to promise that nothing is running,
// so it first lets the commands stop.
func (e *Engine) Err() error {
	if e.ctx.Err() == nil {
		return nil
	}
	<-e.quiet.Done()
	return context.Cause(e.ctx)
}

// run does work unless ctx has ended. An error that ctx did not cause is a fault.
func (e *Engine) run(ctx context.Context, work Work) {
	e.count(1)
	defer e.count(-1)
	if ctx.Err() != nil {
		return
	}
	if err := work(ctx); err != nil && ctx.Err() == nil {
		e.Fail(err)
	}
}

func (e *Engine) count(change int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.running += change
	if e.running == 0 && e.ctx.Err() != nil {
		e.settle()
	}
}
