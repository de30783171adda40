package stream

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"

	"github.com/urgo-project/urgo/ur/driver"
	"github.com/urgo-project/urgo/ur/internal/detach"
)

// Event is a driver's event at a known place in a stream, so that waiting for it tells of the
// stream's progress.
type Event struct {
	// Impl belongs to the device's pool, which gets it back with Recycle.
	Impl   driver.Event
	stream *Stream
	ticket uint64 // has ended once the event has
	timed  bool
}

// Record puts an event at the end of the stream.
func (s *Stream) Record(ctx context.Context, timed bool) (e Event, err error) {
	if s.Capturing() {
		return Event{}, s.device.blame(errCapturing)
	}
	e.stream, e.timed = s, timed
	if e.Impl, err = s.takeEvent(ctx, timed); err != nil {
		return Event{}, s.device.blame(err)
	}
	if s.TryBegin() {
		e.ticket = s.latest()
		err = s.End(s.impl.Record(e.Impl))
	} else {
		err = s.Submit(ctx, func(q driver.Queue) error {
			e.ticket = s.latest()
			return q.Record(e.Impl)
		})
	}
	if err != nil {
		e.Recycle()
		return Event{}, err
	}
	// The event covers its own ticket too, unless that can stand for anybody else's work.
	if s.mode.Load() == private && s.latest() == e.ticket+1 {
		e.ticket++
	}
	return e, nil
}

// Timed reports whether the event keeps the time of its completion.
func (e *Event) Timed() bool { return e.timed }

// Wait waits until the event is complete.
func (e *Event) Wait(ctx context.Context) error { return e.observe(e.Impl.Wait(ctx)) }

// Done asks the driver whether the event is complete.
func (e *Event) Done() (bool, error) {
	done, err := e.Impl.Done()
	if !done && err == nil {
		return false, nil
	}
	err = e.observe(err)
	return err == nil, err
}

// observe tells the stream the outcome of a wait for the event. An adopted or IPC event has no stream.
func (e *Event) observe(err error) error {
	if e.stream == nil {
		return err
	}
	return e.stream.observe(e.ticket, err)
}

// Recycle gives the driver's event back for its next recording, complete or not.
func (e *Event) Recycle() { e.stream.device.eventPool(e.timed).put(e.Impl) }

// takeEvent returns an event from the pool, or else a new one.
func (s *Stream) takeEvent(ctx context.Context, timed bool) (driver.Event, error) {
	d := s.device
	if event := d.eventPool(timed).take(0); event != nil {
		return event, nil
	}
	if ctx.Done() == nil {
		return d.impl.NewEvent(timed)
	}
	s.alive.RLock() // the device stays retained until the stream is closed
	create := func() (driver.Event, error) { return d.impl.NewEvent(timed) }
	return detach.Call(ctx, d.creating, create, func(event driver.Event, unwanted bool) {
		if unwanted {
			d.eventPool(timed).put(event)
		}
		s.alive.RUnlock()
	})
}

// spareEvents is how many idle events of each kind a device keeps for good.
const spareEvents = 1024

// TrimEvents destroys an idle event if the device has too many. Destroying can block, so
// Recycle leaves it to a caller that is about to submit a command anyway.
func (d *Device) TrimEvents(timed bool) error {
	pool := d.eventPool(timed)
	if !pool.crowded.Load() { // which saves every Record a lock
		return nil
	}
	if event := pool.take(spareEvents); event != nil {
		return d.blame(event.Close())
	}
	return nil
}

// CloseEvents destroys all idle events.
func (d *Device) CloseEvents() (err error) {
	for i := range d.events {
		for event := d.events[i].take(0); event != nil; event = d.events[i].take(0) {
			err = cmp.Or(err, event.Close())
		}
	}
	return err
}

func (d *Device) eventPool(timed bool) *eventPool {
	if timed {
		return &d.events[1]
	}
	return &d.events[0]
}

// An eventPool keeps a driver's events for their next recording.
type eventPool struct {
	mu      sync.Mutex
	idle    []driver.Event
	crowded atomic.Bool // it may have more than spareEvents
}

// take returns an event if the pool has more than keep, and otherwise nil.
func (p *eventPool) take(keep int) (event driver.Event) {
	p.mu.Lock()
	if last := len(p.idle) - 1; last >= keep {
		event, p.idle = p.idle[last], p.idle[:last]
	} else if keep == spareEvents {
		p.crowded.Store(false)
	}
	p.mu.Unlock()
	return event
}

func (p *eventPool) put(event driver.Event) {
	p.mu.Lock()
	p.idle = append(p.idle, event)
	if len(p.idle) > spareEvents {
		p.crowded.Store(true)
	}
	p.mu.Unlock()
}
