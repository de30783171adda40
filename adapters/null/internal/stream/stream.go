package stream

import (
	"context"
	"runtime/debug"
	"sync"
	"time"

	"github.com/urgo-project/urgo/ur/driver"
)

// Work is the body of a command. It must return soon after ctx ends.
type Work func(ctx context.Context) error

type command struct {
	work Work
	ctx  context.Context
	// end returns the clock's time at the command's end, given that at its start and how
	// long it really took.
	end func(start, took time.Duration) time.Duration
	// lost is what other streams add to that; see settle.
	lost time.Duration

	submitted time.Time
	notBefore time.Duration // on the clock
	// marks are the places that follow this command.
	marks []*Mark
}

// Stream runs commands in order. It has a goroutine only while it has commands.
type Stream struct {
	engine *Engine
	wake   chan struct{} // says that awaited has grown

	mu       sync.Mutex
	ctx      context.Context // of the commands since the last Cancel
	cancel   context.CancelCauseFunc
	pending  []command // the first may be running
	finished int       // counts commands from the stream's start
	awaited  int       // that many commands run without lag
	closed   bool

	time     time.Duration // on the clock, when the last command ended
	lastDone time.Time

	progress  progress // with every command that has been submitted
	shares    map[*Bottleneck]share
	unsettled bool // a transfer has gone through a bottleneck since the last mark
}

// NewStream returns an idle stream.
func (e *Engine) NewStream() *Stream {
	s := &Stream{engine: e, wake: make(chan struct{}, 1), shares: map[*Bottleneck]share{}}
	s.ctx, s.cancel = context.WithCancelCause(e.ctx)
	return s
}

// Submit adds a command that takes cost on the clock.
func (s *Stream) Submit(cost Cost, work Work) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if cost.alone == 0 {
		s.progress.breaks++
		s.add(work, func(start, took time.Duration) time.Duration { return start + took })
		return
	}
	s.plan(cost)
	s.add(work, func(start, _ time.Duration) time.Duration { return start + cost.alone })
}

// WaitFor holds later commands back until m is reached. However the other stream's work
// ends, this one goes on: a fault stays on its device.
func (s *Stream) WaitFor(m *Mark) {
	wait := func(ctx context.Context) error {
		_ = m.await(ctx)
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.progress.breaks++
	s.progress.place = max(s.progress.place, m.progress.place)
	s.add(wait, func(start, _ time.Duration) time.Duration {
		at, _ := m.Time()
		return max(start, at)
	})
}

// add appends a command. The caller holds the stream's lock.
func (s *Stream) add(work Work, end func(start, took time.Duration) time.Duration) {
	s.pending = append(s.pending, command{work: work, ctx: s.ctx, end: end, submitted: time.Now(), notBefore: s.engine.clock.read()})
	if len(s.pending) == 1 {
		go s.drain()
	}
}

// Idle reports whether every command has ended.
func (s *Stream) Idle() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.pending) > 0 {
		return false
	}
	s.time += s.settle()
	s.engine.clock.advance(s.time, s.progress.place)
	return true
}

// Cancel stops the commands submitted so far, without waiting for them.
func (s *Stream) Cancel() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cancel(driver.Errorf(driver.ErrCanceled, "the queue's work was canceled"))
	s.ctx, s.cancel = context.WithCancelCause(s.engine.ctx)
}

// Close detaches the stream from its engine once its commands have ended.
func (s *Stream) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	if len(s.pending) == 0 {
		s.cancel(nil)
	}
}

func (s *Stream) drain() {
	for more := true; more; more = s.pop() {
		c := s.next()
		s.engine.run(c.ctx, func(ctx context.Context) error { return guard(ctx, c.work) })
	}
}

// next returns the first command once it is due, awaited or canceled.
func (s *Stream) next() command {
	for {
		s.mu.Lock()
		c, awaited := s.pending[0], s.finished < s.awaited
		s.mu.Unlock()
		lag := s.engine.lag - time.Since(c.submitted)
		if awaited || lag <= 0 || c.ctx.Err() != nil {
			return c
		}
		select {
		case <-time.After(lag):
		case <-s.wake:
		case <-c.ctx.Done():
		}
	}
}

// pop ends the first command, and reports whether another follows.
func (s *Stream) pop() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	c, now := s.pending[0], time.Now()
	took := min(now.Sub(c.submitted), now.Sub(s.lastDone))
	s.time, s.lastDone = c.end(max(s.time, c.notBefore), took)+c.lost, now
	for _, m := range c.marks {
		m.reach()
	}
	s.pending[0] = command{}
	s.pending = s.pending[1:]
	s.finished++
	if s.closed && len(s.pending) == 0 {
		s.cancel(nil)
	}
	return len(s.pending) > 0
}

// Hurry starts the commands so far at once, instead of holding them back for the engine's lag.
func (s *Stream) Hurry() {
	s.mu.Lock()
	count := s.finished + len(s.pending)
	s.mu.Unlock()
	s.hurry(count)
}

// hurry is Hurry for the stream's first n commands.
func (s *Stream) hurry(n int) {
	s.mu.Lock()
	s.awaited = max(s.awaited, n)
	s.mu.Unlock()
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// guard turns a touch of memory that was unmapped under a command into a fault.
func guard(ctx context.Context, work Work) (err error) {
	debug.SetPanicOnFault(true)
	defer func() {
		if cause := recover(); cause != nil {
			err = driver.Errorf(driver.ErrDeviceFault, "a command failed: %v", cause)
		}
	}()
	return work(ctx)
}
