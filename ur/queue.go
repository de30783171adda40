package ur

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/urgo-project/urgo/ur/driver"
)

// Queue runs commands on one device in order.
type Queue struct {
	resource
	stream   *stream
	launcher driver.LaunchQueue // nil without CapabilityKernels
	canceler canceler

	mu sync.Mutex // held while a helper is made
}

// Device returns the device that runs the queue's commands.
func (q *Queue) Device() *Device { return orZero(q).scope.device }

// Context returns the queue's context.
func (q *Queue) Context() *Context { return orZero(q).scope.context }

// String names the queue in traces and leak reports.
func (q *Queue) String() string { return q.base().describe("queue") }

func (c *Context) newQueue(d *Device) (*Queue, error) {
	impl, err := d.impl.NewQueue()
	if err != nil {
		return nil, d.blame(err)
	}
	return c.wrapQueue(d, impl, false)
}

func (c *Context) wrapQueue(d *Device, impl driver.Queue, adopted bool) (*Queue, error) {
	q := &Queue{stream: c.newStream(d, impl, adopted)}
	q.launcher, _ = impl.(driver.LaunchQueue)
	q.canceler = canceler{impl, q.stream}
	if err := q.enrol(c.on(d), q); err != nil {
		return nil, err
	}
	return q, nil
}

func (q *Queue) claim() fault { return q.base().shut() }
func (q *Queue) close() error { return q.drop() }

func (q *Queue) end() error {
	defer q.withdraw()
	return cmp.Or(q.stream.close(), closeStreams(q.stream.helpers.list()))
}

func (q *Queue) finish(ctx context.Context) error {
	defer q.tidy()
	return q.stream.finish(ctx)
}

func (q *Queue) idle() (bool, error) {
	ticket := q.stream.submitted.Load()
	idle, err := q.stream.impl.Idle()
	if !idle && err == nil {
		return false, nil
	}
	defer q.tidy()
	err = q.stream.observe(ticket, err)
	return err == nil, err
}

// tidy releases what was waiting for the queue, so that the caller of a wait can
// allocate it again at once.
func (q *Queue) tidy() { q.scope.context.graveyard.collect() }

// streamOn returns the stream that does the queue's work on d.
func (q *Queue) streamOn(d *Device) (*stream, error) {
	if d == q.scope.device {
		return q.stream, nil
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	helpers := q.stream.helpers.list()
	if i := slices.IndexFunc(helpers, func(s *stream) bool { return s.device == d }); i >= 0 {
		return helpers[i], nil
	}
	impl, err := d.impl.NewQueue()
	if err != nil {
		return nil, d.blame(err)
	}
	s := q.scope.context.newStream(d, impl, false)
	q.stream.helpers.add(s)
	return s, nil
}

// on has device d do some work in the queue's order.
func (q *Queue) on(d *Device, work func(*stream) error) error {
	s, err := q.streamOn(d)
	if err != nil {
		return err
	}
	if err := s.follow(q.stream); err != nil {
		return err
	}
	return cmp.Or(work(s), q.stream.follow(s))
}
