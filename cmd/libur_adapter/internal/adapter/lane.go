package adapter

import (
	"sync"
	"sync/atomic"

	"github.com/urgo-project/urgo/ur"
)

// A lane is one of ur's queues, with tickets that count its commands.
//
// SYCL asks for an event with most commands and drops nearly all of them unseen. So the
// last command's event is recorded only when someone needs it, or when it is still alive
// as the next command arrives.
type lane struct {
	*ur.Queue
	device *device

	submitted, finished atomic.Uint64

	mu         sync.Mutex // also guards the marks of the lane's events
	unrecorded atomic.Pointer[event]
	closed     bool
	fault      error // what the last wait of a closed lane said
}

func (l *lane) idle() bool { return l.finished.Load() >= l.submitted.Load() }

// reach notes that the commands up to a ticket have finished.
func (l *lane) reach(ticket uint64) {
	for old := l.finished.Load(); old < ticket && !l.finished.CompareAndSwap(old, ticket); {
		old = l.finished.Load()
	}
}

func (l *lane) finish() error {
	ticket := l.submitted.Load()
	err := l.Finish(forever)
	if err == nil {
		l.reach(ticket)
	}
	return err
}

// begin comes before anything is put in the lane.
func (l *lane) begin() error {
	if l.unrecorded.Load() == nil {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.recordLast()
}

// recordLast records the event that was put off. The caller holds mu.
func (l *lane) recordLast() (err error) {
	e := l.unrecorded.Load()
	if e == nil {
		return nil
	}
	if !e.known() {
		if e.mark, err = l.Record(); err != nil {
			return err
		}
	}
	l.unrecorded.Store(nil)
	return nil
}

// conclude comes after a command, and dates its event if it has one.
func (l *lane) conclude(e *event) error {
	if e == nil {
		l.submitted.Add(1)
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	e.lane, e.ticket = l, l.submitted.Add(1)
	err := l.recordLast() // another thread's
	if err == nil && e.mark == nil {
		l.unrecorded.Store(e)
	}
	return err
}

// follow holds the lane's later commands back until the leader's so far have finished.
func (l *lane) follow(leader *lane) error {
	if l == leader || leader.idle() {
		return nil
	}
	leader.mu.Lock()
	defer leader.mu.Unlock()
	if leader.closed {
		return leader.fault
	}
	mark, err := leader.Record()
	if err != nil {
		return err
	}
	defer mark.Close()
	return l.WaitFor(mark)
}

// close waits, so that the lane's events need no driver afterwards.
func (l *lane) close() error {
	fault := l.finish()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed, l.fault = true, fault
	l.unrecorded.Store(nil)
	return l.Close()
}

func (l *lane) retired() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.closed
}
