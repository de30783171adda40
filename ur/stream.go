package ur

import (
	"cmp"
	"context"
	"math"
	"sync"
	"sync/atomic"

	"github.com/urgo-project/urgo/ur/driver"
)

// A stream is a driver's queue and what is known of its progress.
//
// Each command takes a ticket after the driver has accepted it. A wait that starts
// after a ticket was taken therefore covers that ticket and all lower ones, and
// submitting needs no lock.
type stream struct {
	impl    driver.Queue
	context *Context
	device  *Device
	adopted bool        // other code owns it
	shared  atomic.Bool // other code may submit to it

	submitted, completed atomic.Uint64

	mu     sync.Mutex // guards the fields below, and impl against its Close
	marker checkpoint // lets poll see the progress of a stream that is never idle
	sealed bool       // its owner may have destroyed it, so only marker can be used
	closed bool

	loans   loans
	cancels cancels

	// helpers work in this stream's order, on the devices whose memory its own cannot reach.
	helpers streamSet
	cutOff  atomic.Bool // its device stopped before some commands were known to have run
}

// A checkpoint is a recorded event, and the ticket that is complete once it is.
type checkpoint struct {
	event  driver.Event
	ticket uint64
}

func (c *Context) newStream(d *Device, impl driver.Queue, adopted bool) *stream {
	s := &stream{impl: impl, context: c, device: d, adopted: adopted}
	s.shared.Store(adopted)
	c.streams.add(s)
	c.platform.streams.add(s)
	return s
}

// count takes the ticket of a command that has just been submitted.
func (s *stream) count() uint64 { return s.submitted.Add(1) }

func (s *stream) reached(ticket uint64) bool { return s.completed.Load() >= ticket }

// observe notes the outcome of a wait that covered ticket. It returns the wait's
// error, or else the reason why some of the work before it may not have run.
func (s *stream) observe(ticket uint64, err error) error {
	if s.note(ticket, err == nil, err) {
		s.repay()
	}
	if err != nil {
		return s.device.blame(err)
	}
	if s.context.canceled.Load() {
		return errContextCanceled
	}
	return s.checkHelpers()
}

// note takes in a driver's answer on whether ticket is done, and reports whether it has ended in any way.
func (s *stream) note(ticket uint64, done bool, err error) bool {
	if err != nil && stopped(err) {
		s.device.stop(err)
		if done = true; !s.reached(ticket) {
			s.cutOff.Store(true)
		}
	}
	if done {
		s.advance(ticket)
	}
	return done
}

// checkHelpers reports a fault that cut a helper off. A driver lets the stream go on
// all the same, with whatever a staging buffer holds. Once the stream is idle the
// report is over, because its own device is healthy.
func (s *stream) checkHelpers() (err error) {
	for _, helper := range s.helpers.list() {
		if !helper.reached(helper.submitted.Load()) {
			helper.poll()
		}
		if helper.cutOff.Load() {
			err = cmp.Or(err, helper.device.health())
			helper.cutOff.Store(!s.reached(s.submitted.Load()))
		}
	}
	return err
}

func (s *stream) advance(ticket uint64) {
	for {
		old := s.completed.Load()
		if old >= ticket || s.completed.CompareAndSwap(old, ticket) {
			return
		}
	}
}

func (s *stream) finish(ctx context.Context) error {
	ticket := s.submitted.Load()
	return s.observe(ticket, s.impl.Finish(ctx))
}

// record puts an event from the device's pool at the end of the stream.
func (s *stream) record(timed bool) (checkpoint, error) {
	event, err := s.device.takeEvent(timed)
	if err != nil {
		return checkpoint{}, s.device.blame(err)
	}
	ticket := s.submitted.Load()
	if err := s.impl.Record(event); err != nil {
		s.device.returnEvent(event, timed)
		return checkpoint{}, s.device.blame(err)
	}
	// The event covers its own ticket too, unless another command took one in between.
	if s.count() == ticket+1 {
		ticket++
	}
	return checkpoint{event, ticket}, nil
}

func (s *stream) waitFor(event driver.Event) error {
	if err := s.impl.WaitFor(event); err != nil {
		return s.device.blame(err)
	}
	s.count()
	return nil
}

// follow holds the later commands of s back until those of leader so far have finished.
func (s *stream) follow(leader *stream) error {
	if s == leader {
		return nil
	}
	end, err := leader.record(false)
	if err != nil {
		return err
	}
	defer leader.device.returnEvent(end.event, false)
	return s.waitFor(end.event)
}

// poll learns what it can of the stream's progress without waiting. An error here
// is one that the next wait reports, so it only means that nothing was learnt.
func (s *stream) poll() {
	s.mu.Lock()
	if !s.closed && !s.drained() && !s.sealed && s.marker.event == nil {
		s.marker, _ = s.record(false)
	}
	s.mu.Unlock()
	s.repay()
}

// drained reports whether the driver has nothing left to run. The caller holds mu.
func (s *stream) drained() bool {
	if s.marker.event != nil {
		if done, err := s.marker.event.Done(); s.note(s.marker.ticket, done, err) {
			s.dropMarker()
		}
	}
	ticket := s.submitted.Load()
	if s.sealed {
		return s.note(ticket, s.marker.event == nil, nil)
	}
	idle, err := s.impl.Idle()
	return s.note(ticket, idle, err)
}

func (s *stream) dropMarker() {
	if s.marker.event != nil {
		s.device.returnEvent(s.marker.event, false)
		s.marker = checkpoint{}
	}
}

// close releases the stream, to which nothing more is submitted, once it is idle.
func (s *stream) close() error {
	if s.seal() {
		return s.destroy()
	}
	s.context.graveyard.add(&s.context.handle, s.seal, s.destroy)
	return nil
}

// seal reports whether the stream can be destroyed. From its first call on, an
// adopted stream is watched through an event alone.
func (s *stream) seal() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed = s.drained(); s.closed {
		s.dropMarker()
		s.shared.Store(false)
		s.advance(math.MaxUint64)
	} else if s.adopted && !s.sealed {
		s.dropMarker()
		s.marker, _ = s.record(false)
		s.sealed = s.marker.event != nil
	}
	return s.closed
}

func (s *stream) destroy() error {
	s.context.streams.remove(s)
	s.context.platform.streams.remove(s)
	s.repay()
	return s.device.blame(s.impl.Close())
}

func closeStreams(streams []*stream) (err error) {
	for _, s := range streams {
		err = cmp.Or(err, s.close())
	}
	return err
}
