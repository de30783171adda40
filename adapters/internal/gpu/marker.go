package gpu

import (
	"sync"

	"github.com/urgo-project/urgo/ur/driver"
)

// maxRecorders is how many of a device's markers are made at once. Each can hold
// a thread, because CUDA blocks the creation of an event while any stream is
// full, and a record while its own stream is full or a free waits for the device.
const maxRecorders = 4

// A marker is the watch of Queue.Finish: it waits for an event at the end of the
// queue. A goroutine of its own creates and records the event, so that no deadline
// depends on those calls. The watch's lock guards the fields.
type marker struct {
	watch
	queue    *queue
	placed   bool    // the record has begun, so it may come before later commands
	commands uint32  // the queue's count of commands just before that
	event    uintptr // 0 until the record has returned
}

// joinMarker makes the caller a sleeper on a marker that follows all commands so far.
func (q *queue) joinMarker() *marker {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.marker == nil || !q.marker.join() {
		m := &marker{queue: q}
		m.start(&q.lib.poller, m)
		q.marker = m
		q.device.recorders.Go(m.record)
	}
	return q.marker
}

// join makes the caller a sleeper on the marker, unless a command may have come after it. On a stream
// that other code can use, one always may have.
func (m *marker) join() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	q := m.queue
	return (!m.placed || !q.shared() && m.commands == q.gate.commands()) && m.joinLocked()
}

// Done asks the stream while there is no event, since an idle stream is as good
// an answer. It leaves alone a stream that other code can see: that code may have
// filled the stream, which would block the poller, or may start a capture.
func (m *marker) Done() (bool, error) {
	switch q := m.queue; {
	case m.event != 0:
		return q.lib.ready(q.lib.EventQuery(q.device.asking.once, m.event))
	case q.exposed.Load():
		return false, nil
	default:
		return q.Idle()
	}
}

func (m *marker) unwatched() {
	if m.event != 0 {
		m.queue.device.markers.put(m.event)
	}
}

// record gives the marker its event, unless the wait ends first.
func (m *marker) record() {
	d := m.queue.device
	select {
	case d.recorderTurns <- struct{}{}:
		defer func() { <-d.recorderTurns }()
	case <-m.over:
		return
	}
	event, err := d.takeMarkerEvent()
	if err == nil {
		err = m.place(event)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.event = event
	if m.ended {
		m.unwatched()
	} else if err != nil {
		m.endLocked(err)
	}
}

// place records the event, if the queue still has a waiter and so is still open.
func (m *marker) place(event uintptr) error {
	q := m.queue
	// Finish may succeed while the record is blocked, but only if that does no harm:
	// the stream must outlive the record, and must not become busy through it.
	holdsUpFinish := q.adopted || !q.lib.rules.RecordKeepsIdle
	m.mu.Lock()
	if m.ended {
		m.mu.Unlock()
		return nil
	}
	m.placed, m.commands = true, q.gate.commands()
	q.recording.Add(1)
	defer q.recording.Done()
	if holdsUpFinish {
		q.gate.shut()
		defer q.gate.reopen()
	}
	m.mu.Unlock()

	if err := q.lib.Check(q.lib.EventRecord(q.implied, event, q.stream)); err != nil || !q.shared() {
		return err
	}
	// A record does a capture no harm, but a query of that event would end it.
	capturing, err := q.Capturing()
	if capturing {
		return driver.Errorf(driver.ErrCaptureUnsupported, "the queue's stream is being captured into a graph")
	}
	return err
}

func (d *device) takeMarkerEvent() (uintptr, error) {
	if event, ok := d.markers.take(); ok {
		return event, nil
	}
	event, status := d.lib.EventCreate(d.entered, d.lib.EventUntimed)
	if !status.OK() {
		return 0, d.lib.Fail(status)
	}
	return event, nil
}

// spares keeps the events of past markers until the device's last Release,
// because destroying one can block as creating one does.
type spares struct {
	mu   sync.Mutex
	idle []uintptr
}

func (s *spares) take() (event uintptr, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	last := len(s.idle) - 1
	if last < 0 {
		return 0, false
	}
	event, s.idle = s.idle[last], s.idle[:last]
	return event, true
}

func (s *spares) put(event uintptr) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idle = append(s.idle, event)
}
