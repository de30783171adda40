package adapter

import (
	"cmp"
	"sync"
	"sync/atomic"

	"github.com/urgo-project/urgo/cmd/libur_adapter/internal/abi"
	"github.com/urgo-project/urgo/ur"
)

// A lane is one of ur's queues, and the event of its last command.
//
// SYCL asks for an event with most commands and drops nearly all of them unseen. So that event
// gets its mark, which is an event of ur's, only when someone needs it, or when it is still alive
// as the next command arrives. A mark is recorded only after its event has become the lane's last,
// and so it covers the commands of all that were the last before it.
type lane struct {
	*ur.Queue
	queue  *queue // nil for the lane of a lone event
	device *device
	// adopted is set for a stream of the program's, which may destroy it at any time after its last
	// call. There each command gets its mark at once, and nothing else touches the stream.
	adopted bool

	last atomic.Pointer[event] // nil once the program has seen all commands end

	shared    abi.Lane   // with the shortcut
	absorbing sync.Mutex // see absorb

	mu     sync.Mutex // guards what follows, and the marks of the lane's events
	latest *event     // the last event of an adopted lane, which holds a reference to it
	closed bool
	fault  error // what the last wait of a closed lane said
}

// noEvent is a lane's last event if its last command has none.
var noEvent = standIn()

// standIn returns an event that only takes a place, and needs no mark.
func standIn() *event {
	e := new(event)
	e.placed.Store(true)
	return e
}

// idle reports whether the program has seen all commands end. It asks no driver.
func (l *lane) idle() bool {
	l.absorb()
	return l.last.Load() == nil
}

// settle puts a question about all commands so far, and notes if the answer is that they have ended.
func (l *lane) settle(ask func() (ended bool, err error)) (bool, error) {
	l.absorb()
	last := l.last.Load()
	if last == noEvent { // which a later command could leave too, unnoticed
		last = standIn()
		l.last.CompareAndSwap(noEvent, last)
	}
	ended, err := ask()
	if ended && err == nil && last != nil {
		l.ended(last)
	}
	return ended, err
}

// ended notes that the program has seen the end of an event's command.
func (l *lane) ended(e *event) {
	e.complete.Store(true)
	if l.last.CompareAndSwap(e, nil) {
		l.shared.Unmarked.CompareAndSwap(uintptr(e.handle()), 0)
	}
}

func (l *lane) finish() error {
	_, err := l.settle(func() (bool, error) { return true, l.Finish(forever) })
	return err
}

// begin comes before anything is put in the lane. It marks the last event, which must not cover what follows.
func (l *lane) begin() error { return l.last.Load().place() }

// conclude comes after a command, and makes its event the lane's last. The event may be nil.
func (l *lane) conclude(e *event) error {
	if l.adopted {
		return l.concludeAdopted(e)
	}
	tip := uintptr(0)
	if e != nil {
		tip = uintptr(e.handle())
	}
	if l.shared.Tip.Load() != tip {
		l.shared.Tip.Store(tip)
	}
	if e == nil && l.last.Load() == noEvent {
		return nil
	}
	// Only if another thread has submitted since begin can the event before still lack its mark.
	err := l.last.Swap(cmp.Or(e, noEvent)).place()
	if e != nil && (e.timing != nil || !l.shared.Unmarked.CompareAndSwap(0, tip)) {
		err = cmp.Or(err, e.place())
	}
	return err
}

// concludeAdopted gives even a command without an event a mark, for follow and close to wait for.
func (l *lane) concludeAdopted(e *event) error {
	if e == nil {
		e = l.queue.context.newEvent(l, abi.CommandEventsWait)
	} else {
		e.retain()
	}
	l.mu.Lock()
	l.last.Store(e)
	err, before := e.placeLocked(), l.latest
	l.latest = e
	l.mu.Unlock()
	if before != nil {
		before.drop()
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
	switch {
	case leader.closed:
		return leader.fault
	case leader.adopted:
		return l.WaitFor(leader.latest.mark)
	}
	return l.WaitForQueue(leader.Queue)
}

// close waits, so that the lane's events need no driver afterwards.
func (l *lane) close() error {
	l.dropSpares()
	var fault error
	if !l.adopted {
		fault = l.finish()
	} else if l.latest != nil {
		defer l.latest.drop() // last, since follow uses it until the lane is closed
		fault = l.latest.wait()
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed, l.fault = true, fault
	return l.Close()
}

func (l *lane) retired() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.closed
}
