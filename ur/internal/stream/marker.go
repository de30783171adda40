package stream

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/urgo-project/urgo/ur/driver"
)

const (
	// heartbeat is the most commands between two markers. It lets a waiting allocation tell a
	// long backlog that advances from a kernel that hangs.
	heartbeat = 64
	// maxMarkers bounds a stream's unfinished markers. Past it, the newest is moved instead.
	maxMarkers = 256
)

// A marker is an event that the stream records for itself, to see its progress while it is busy.
type marker struct {
	Event
	users int // the stream's list, and the callers that wait for it; guarded by the stream's mu
}

// markers recycles the records of markers, so that submitting commands makes no garbage.
var markers = sync.Pool{New: func() any { return new(marker) }}

var errCapturing = driver.Errorf(driver.ErrCaptureUnsupported, "the stream is capturing a graph")

// checkCapture returns errCapturing if other code is capturing the stream, or the driver's error
// if it cannot tell.
func (s *Stream) checkCapture() error {
	if s.mode.Load() == private {
		return nil
	}
	impl, ok := s.impl.(driver.CapturableQueue)
	if !ok {
		return nil
	}
	capturing, err := impl.Capturing()
	if capturing {
		return errCapturing
	}
	return err
}

// RefuseCapture returns an error if other code is capturing the stream. It is for a caller's own
// call, which would spoil the capture, and which will meet any other error itself.
func (s *Stream) RefuseCapture() error {
	if err := s.checkCapture(); errors.Is(err, errCapturing) {
		return s.device.blame(err)
	}
	return nil
}

// mark records a marker at the end of the stream. Like a command, it can block.
func (s *Stream) mark(ctx context.Context) (err error) {
	defer func() { s.note(s.latest(), false, err) }()
	if err := s.checkCapture(); err != nil {
		return err
	}
	wanted := s.markerWanted.Swap(false)
	m := markers.Get().(*marker)
	*m = marker{Event: Event{stream: s}, users: 1}
	if m.Impl, err = s.takeEvent(ctx, false); err != nil {
		return err
	}
	began := time.Now()
	m.ticket = s.covered()
	if err = s.impl.Record(m.Impl); err == nil {
		// If a capture has just begun, the event is a part of it. That does no harm as long as
		// nobody asks whether the event is done.
		err = s.checkCapture()
	}
	if err != nil {
		m.Recycle()
		return err
	}
	s.markedAt.Store(began.UnixNano())
	s.addMarker(m, !wanted && s.mode.Load() == trusted)
	return nil
}

// addMarker lists a marker. It takes the place of the newest if the list is full, or if replace
// is set because nobody has shown an interest in that one.
func (s *Stream) addMarker(m *marker, replace bool) {
	if s.markerCount.Load() >= maxMarkers {
		s.pollMarkers()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if last := s.markers.Len() - 1; last >= 0 && (replace || last+1 >= maxMarkers) {
		newest := s.markers.All()[last]
		if newest.ticket > m.ticket { // another goroutine's, which came later
			m.leave()
			return
		}
		s.markers.Remove(last)
		newest.leave()
	}
	*s.markers.Push() = m
	s.markerCount.Store(int32(s.markers.Len()))
}

func (m *marker) leave() {
	if m.users--; m.users == 0 {
		m.Recycle()
		markers.Put(m)
	}
}

func (s *Stream) dropPassedMarkers() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.markers.Len() > 0 && s.reached((*s.markers.Oldest()).ticket) {
		(*s.markers.Oldest()).leave()
		s.markers.Remove(0)
	}
	s.markerCount.Store(int32(s.markers.Len()))
}

// holdMarker returns the oldest marker that covers a ticket, or nil. It is the caller's to leave.
func (s *Stream) holdMarker(ticket uint64) *marker {
	if s.markerCount.Load() == 0 {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range s.markers.All() {
		if m.ticket >= ticket {
			m.users++
			return m
		}
	}
	return nil
}

// leaveMarker undoes holdMarker. With discard, the marker leaves the list too.
func (s *Stream) leaveMarker(m *marker, discard bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.Index(s.markers.All(), m); discard && i >= 0 {
		s.markers.Remove(i)
		s.markerCount.Store(int32(s.markers.Len()))
		m.leave()
	}
	m.leave()
}

func (s *Stream) hasMarker(ticket uint64) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	all := s.markers.All()
	return len(all) > 0 && all[len(all)-1].ticket >= ticket
}

// pollMarkers advances the stream past its finished markers, and reports whether that was all of them.
func (s *Stream) pollMarkers() bool {
	for m := s.holdMarker(0); m != nil; m = s.holdMarker(0) {
		done, err := m.Impl.Done()
		s.note(m.ticket, done, err)
		// A marker that a whole capture has passed over gives errors for good. A trusted stream
		// cannot record another unasked, so it keeps its last.
		broken := err != nil && (s.mode.Load() != trusted || s.markerCount.Load() > 1)
		s.leaveMarker(m, done || broken)
		if !done && !broken && !Stopped(err) {
			return false
		}
	}
	return true
}

// poll learns what it can without blocking, and reports whether a ticket has ended. An error of
// the driver only means that nothing was learnt: the next wait reports it.
func (s *Stream) poll(ticket uint64) bool {
	if s.reached(ticket) || !s.alive.TryRLock() {
		return s.reached(ticket)
	}
	defer s.alive.RUnlock()
	if !s.closed && s.pollMarkers() && !s.reached(ticket) && s.mode.Load() == private {
		latest := s.latest()
		idle, err := s.impl.Idle()
		s.note(latest, idle, err)
	}
	return s.reached(ticket)
}

// expect is poll for a caller that will look again. It sees to it that the ticket's end will
// show even if the stream is never idle. For an exposed stream that takes a marker at once, which
// can block, so it is done only if mayBlock is set.
func (s *Stream) expect(ticket uint64, mayBlock bool) bool {
	if s.poll(ticket) || s.hasMarker(ticket) && s.mode.Load() != trusted {
		return s.reached(ticket)
	}
	if s.mode.Load() != exposed {
		s.markerWanted.Store(true)
		return false
	}
	if !mayBlock || !s.alive.TryRLock() {
		return false
	}
	if !s.closed && s.mode.Load() == exposed {
		_ = s.mark(context.Background()) // the caller's next look tries again
	}
	s.alive.RUnlock()
	return s.poll(ticket)
}

// await is a caller's wait for a ticket. Without a marker for it, it waits for the whole stream.
func (s *Stream) await(ctx context.Context, ticket uint64) error {
	m := s.holdMarker(ticket)
	if m == nil {
		return s.Finish(ctx)
	}
	defer s.leaveMarker(m, false)
	return m.Wait(ctx)
}

// hurry begins a wait and gives it up at once. A simulator runs commands late unless somebody
// waits for them, and polling does not count as that.
func (s *Stream) hurry(ticket uint64) {
	if !s.alive.TryRLock() {
		return
	}
	defer s.alive.RUnlock()
	ended, cancel := context.WithCancel(context.Background())
	cancel()
	if m := s.holdMarker(ticket); m != nil {
		_ = m.Impl.Wait(ended)
		s.leaveMarker(m, false)
	} else if !s.closed && s.mode.Load() == private {
		_ = s.impl.Finish(ended)
	}
}
