package adapter

import (
	"sync/atomic"
	"unsafe"

	"github.com/urgo-project/urgo/cmd/libur_adapter/internal/abi"
	"github.com/urgo-project/urgo/ur"
)

// An event stands for the end of a command. Its mark is the event of ur's that can be waited for.
//
// The shim counts its references. When the last one goes, the shim keeps it as a spare, or else puts
// it on a list that collectEvents empties in a later call. So an event keeps neither its queue nor its
// context alive, whose release must not wait for that. Closing a lane waits for its commands, and the
// lane's events are complete from then on.
type event struct {
	object
	context *context
	lane    *lane
	mark    *ur.Event // nil until it is needed: see lane
	timing  *timing
	run     *event // of a signal, guarded by its lane's mu

	kind     atomic.Int32 // an eventKind
	placed   atomic.Bool  // it has its mark, needs none, or is dead
	complete atomic.Bool  // the program has seen its command end
	failed   atomic.Bool  // its command has met a fault, and the program has been told why
}

// An eventKind says who can make an event unfinished again after its end.
type eventKind = int32

const (
	singleUse    eventKind = iota // nobody
	recyclable                    // the shortcut, once it is a spare: see shortcut.go
	signal                        // whoever raises it: see signal.go
	interprocess                  // any process that has opened it: see reusable.go
)

func (e *event) is(kind eventKind) bool { return e.kind.Load() == kind }

func (c *context) newEvent(l *lane, command abi.Command) *event {
	e := &event{context: c, lane: l}
	c.adapter.publish(e, abi.KindEvent)
	e.slot.Home, e.slot.Command = uintptr(unsafe.Pointer(&l.shared)), command
	return e
}

// newLoneEvent makes an event that belongs to no queue, and so has a lane to itself. The mark may be nil.
func (s site) newLoneEvent(kind eventKind, command abi.Command, mark *ur.Event) *event {
	s.context.adapter.collectEvents() // since a program may make any number of these between two commands
	e := s.context.newEvent(&lane{device: s.device}, command)
	e.mark = mark
	e.kind.Store(kind)
	e.placed.Store(true)
	return e
}

// collectEvents destroys the events that the shim has seen die.
func (a *adapter) collectEvents() {
	if a.link.Released.Load() == 0 {
		return
	}
	for next := a.link.Released.Swap(0); next != 0; {
		s := abi.At[slot](next)
		next = s.Extra
		s.owner.(*event).discard()
		slots.put(s)
	}
}

// drop is release for an event, which always ends well.
func (e *event) drop() { _ = release(e) }

func (e *event) end() error {
	e.discard()
	return nil
}

// discard ignores errors, since the marks are gone already if the context is.
func (e *event) discard() {
	if e.is(signal) || e.is(interprocess) {
		reusables.Delete(e.handle())
		e.replaceRun(nil)
	}
	e.lane.mu.Lock()
	e.notePlaced()
	e.lane.mu.Unlock()
	if e.mark != nil {
		_ = e.mark.Close()
	}
	if e.timing != nil {
		_ = e.timing.start.Close()
	}
}

// known reports whether the event is complete without asking a driver.
func (e *event) known() bool { return e.complete.Load() && e.is(singleUse) }

// place gives the event its mark if it still needs one. The event may be nil.
func (e *event) place() error {
	if e == nil || e.placed.Load() {
		return nil
	}
	_, err := e.recorded()
	return err
}

func (e *event) placeLocked() (err error) {
	switch {
	case e.placed.Load():
		return nil
	case e.timing != nil:
		e.mark, err = e.lane.RecordTimed()
	default:
		e.mark, err = e.lane.Record()
	}
	if err == nil {
		e.notePlaced()
	}
	return err
}

func (e *event) notePlaced() {
	e.placed.Store(true)
	e.lane.shared.Unmarked.CompareAndSwap(uintptr(e.handle()), 0)
}

// recorded returns what to wait for, which is nil if the event is complete.
func (e *event) recorded() (*ur.Event, error) {
	if e.known() && e.timing == nil { // a time always needs its mark
		return nil, nil
	}
	l := e.lane
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return nil, l.fault
	}
	err := e.placeLocked()
	return e.mark, err
}

func (e *event) wait() error {
	if run := e.latestRun(); run != nil {
		defer run.drop()
		return run.wait()
	}
	mark, err := e.recorded()
	if mark != nil {
		if err = mark.Wait(forever); err == nil {
			e.lane.ended(e)
		}
	}
	return err
}

func (e *event) status() (abi.EventStatus, error) {
	if run := e.latestRun(); run != nil {
		defer run.drop()
		return run.status()
	}
	// A mark that is recorded only now could not be complete yet.
	if !e.placed.Load() && !e.known() {
		_, _ = e.lane.settle(e.lane.Idle) // the mark meets any error too
	}
	mark, err := e.recorded()
	if mark == nil {
		return abi.EventStatusComplete, err
	}
	if status, err := mark.Status(); status != ur.EventComplete || err != nil {
		return abi.EventStatusSubmitted, err
	}
	e.lane.ended(e)
	return abi.EventStatusComplete, nil
}
