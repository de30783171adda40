package ur

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/urgo-project/urgo/ur/driver"
)

// Event marks a point in a queue.
type Event struct {
	resource
	checkpoint
	queue *Queue // nil if the event is adopted
	timed bool
}

// String names the event in traces and leak reports.
func (e *Event) String() string { return e.base().describe("event") }

func (q *Queue) record() (*Event, error)      { return q.newEvent(false) }
func (q *Queue) recordTimed() (*Event, error) { return q.newEvent(true) }

func (q *Queue) newEvent(timed bool) (*Event, error) {
	at, err := q.stream.record(timed)
	if err != nil {
		return nil, err
	}
	e := &Event{checkpoint: at, queue: q, timed: timed}
	if err := e.enrol(q.scope, e); err != nil {
		return nil, err
	}
	return e, nil
}

func (q *Queue) waitFor(events []*Event) error {
	for _, e := range events {
		if err := q.stream.waitFor(e.event); err != nil {
			return err
		}
	}
	return nil
}

func (e *Event) claim() fault { return e.base().shut() }
func (e *Event) close() error { return e.drop() }

func (e *Event) end() error {
	defer e.withdraw()
	if e.queue == nil {
		return e.event.Close()
	}
	e.scope.device.returnEvent(e.event, e.timed)
	return nil
}

// observe tells the event's queue the outcome of a wait, and returns its error.
func (e *Event) observe(err error) error {
	if e.queue == nil {
		return err
	}
	defer e.queue.tidy()
	return e.queue.stream.observe(e.ticket, err)
}

func (e *Event) wait(ctx context.Context) error { return e.observe(e.event.Wait(ctx)) }

func (e *Event) status() (EventStatus, error) {
	done, err := e.event.Done()
	if !done && err == nil {
		return EventSubmitted, nil
	}
	if err := e.observe(err); err != nil {
		return 0, err
	}
	return EventComplete, nil
}

func (e *Event) since(start *Event) (time.Duration, error) {
	if start.scope.device != e.scope.device {
		return 0, argumentf("start", ErrInvalidEvent, "was recorded on %v", start.scope.device)
	}
	if !e.timed || !start.timed {
		return 0, failf(ErrProfilingInfoNotAvailable, "both events must come from RecordTimed")
	}
	for _, event := range [...]*Event{start, e} {
		if status, err := event.status(); status != EventComplete {
			return 0, cmp.Or(err, failf(ErrNotReady, "%v is not complete", event))
		}
	}
	impl, err := extension[driver.TimedEvent](e.event)
	if err != nil {
		return 0, err
	}
	return impl.Since(start.event)
}

// maxIdleEvents bounds each of a device's event pools.
const maxIdleEvents = 1024

// An eventPool keeps a driver's events for their next recording.
type eventPool struct {
	mu   sync.Mutex
	idle []driver.Event
}

func (d *Device) eventPool(timed bool) *eventPool {
	if timed {
		return &d.events[1]
	}
	return &d.events[0]
}

func (d *Device) takeEvent(timed bool) (driver.Event, error) {
	p := d.eventPool(timed)
	p.mu.Lock()
	if last := len(p.idle) - 1; last >= 0 {
		event := p.idle[last]
		p.idle = p.idle[:last]
		p.mu.Unlock()
		return event, nil
	}
	p.mu.Unlock()
	return d.impl.NewEvent(timed)
}

func (d *Device) returnEvent(event driver.Event, timed bool) {
	p := d.eventPool(timed)
	p.mu.Lock()
	kept := len(p.idle) < maxIdleEvents
	if kept {
		p.idle = append(p.idle, event)
	}
	p.mu.Unlock()
	if !kept {
		d.scope.runtime.report(d.blame(event.Close()))
	}
}

func (p *eventPool) close() (err error) {
	for _, event := range p.idle {
		err = cmp.Or(err, event.Close())
	}
	p.idle = nil
	return err
}
