package ur

import (
	"cmp"
	"context"
	"sync/atomic"

	"github.com/urgo-project/urgo/ur/driver"
	"github.com/urgo-project/urgo/ur/internal/reclaim"
	"github.com/urgo-project/urgo/ur/internal/staging"
	"github.com/urgo-project/urgo/ur/internal/stream"
)

// Queue runs commands on one device in order.
type Queue struct {
	resource
	stream   *stream.Stream
	launcher driver.LaunchQueue // nil without CapabilityKernels
	packing  packing
	canceler canceler
	freed    reclaim.Queue // the memory that it has freed and can have again
	stager   staging.Stager
	// helpers has a stream for each device, by index, that has had to do work for the queue
	// because the queue's own device cannot reach its memory.
	helpers []atomic.Pointer[stream.Stream]
}

// Device returns the device that runs the queue's commands.
func (q *Queue) Device() *Device { return orZero(q).scope.device }

// Context returns the queue's context.
func (q *Queue) Context() *Context { return orZero(q).scope.context }

// String names the queue in traces and leak reports.
func (q *Queue) String() string { return q.base().describe("queue") }

func (c *Context) newQueue(d *Device) (*Queue, error) {
	impl, err := c.newDriverQueue(d)
	if err != nil {
		return nil, err
	}
	return c.openQueue(d, impl, false)
}

func (c *Context) newQueueWithPriority(d *Device, priority Priority) (*Queue, error) {
	device, err := feature[driver.PriorityDevice](d, CapabilityQueuePriorities)
	if err != nil {
		return nil, err
	}
	var impl driver.Queue
	err = c.retrying(d, func() (err error) {
		impl, err = device.NewQueueWithPriority(priority)
		return err
	})
	if err != nil {
		return nil, d.blame(err)
	}
	return c.openQueue(d, impl, false)
}

func (c *Context) newDriverQueue(d *Device) (impl driver.Queue, err error) {
	err = c.retrying(d, func() (err error) {
		impl, err = d.impl.NewQueue()
		return err
	})
	return impl, d.blame(err)
}

func (c *Context) openQueue(d *Device, impl driver.Queue, adopted bool) (*Queue, error) {
	s := c.streams.NewStream(d.streams, impl, adopted)
	q := &Queue{stream: s, canceler: canceler{impl, s}, helpers: make([]atomic.Pointer[stream.Stream], len(c.arenas))}
	q.launcher, _ = impl.(driver.LaunchQueue)
	q.freed.Stream = s
	q.stager.Queue, q.stager.Host, q.stager.Scratch = &q.freed, c.arena(d).pinned.buffers(), c.scratch
	q.stager.OneLane, q.stager.TakesListAtOnce = d.sanitizer != nil, d.takesListAtOnce
	if err := q.open(c.on(d), q); err != nil {
		return nil, err
	}
	q.nameStream(s)
	return q, nil
}

func (q *Queue) end() error {
	defer q.unlist()
	c := q.scope.context
	err := c.closeStream(q.stream)
	for _, helper := range q.stream.Helpers() {
		err = cmp.Or(err, c.closeStream(helper))
	}
	return err
}

// closeStream has a stream closed once its own work has ended.
func (c *Context) closeStream(s *stream.Stream) error {
	return c.reclaimer.ReleaseAfter(s.Seal(), reclaim.Release{Run: s.Close, Place: placeOf(c.deviceOf(s)), Quick: true})
}

func (c *Context) deviceOf(s *stream.Stream) *Device {
	return c.platform.find(func(d *Device) bool { return d.streams == s.Device() })
}

// scratch returns the device memory for a stream's detours.
func (c *Context) scratch(s *stream.Stream) staging.Buffers { return c.homeOn(c.deviceOf(s)).buffers() }

// submit gives the queue a command for which the driver may take device memory of its own, as it
// does for the private variables of a kernel.
func (q *Queue) submit(command func(driver.Queue) error) error {
	return q.resubmit(q.stream.Submit(context.Background(), command), command)
}

// resubmit takes the outcome of a command. If the device was out of memory, it has the pools give back
// what they can, and submits the command again.
func (q *Queue) resubmit(err error, command func(driver.Queue) error) error {
	if !reclaim.OutOfMemory(err) {
		return err
	}
	return q.scope.context.reclaimer.Retry(q.scope.device.hardware, err, func() error { return q.stream.Submit(context.Background(), command) })
}

func (q *Queue) waitForQueue(other *Queue) error {
	return q.stream.Follow(context.Background(), other.stream)
}

func (q *Queue) finish(ctx context.Context) error {
	defer q.scope.context.reclaimer.Tidy()
	end := q.scope.device.waitingFor(q.stream)
	return waited(ctx, end, q.stream.Finish(ctx))
}

func (q *Queue) idle() (bool, error) {
	end := q.scope.device.waitingFor(q.stream)
	idle, err := q.stream.Idle()
	if idle || err != nil {
		q.scope.context.reclaimer.Tidy()
	}
	return polled(end, idle, err)
}

// A canceler is what Queue.Cancel is forwarded to, in place of the driver's queue, so that the
// work of the queue's helpers is canceled too.
type canceler struct {
	driver.Queue
	stream *stream.Stream
}

func (c *canceler) Cancel() error { return c.stream.Cancel() }

// streamOn returns the stream that does the queue's work on d: its own, or else a helper.
func (q *Queue) streamOn(d *Device) (*stream.Stream, error) {
	if d == q.scope.device {
		return q.stream, nil
	}
	slot, c := &q.helpers[d.index], q.scope.context
	if helper := slot.Load(); helper != nil {
		return helper, nil
	}
	impl, err := c.newDriverQueue(d)
	if err != nil {
		return nil, err
	}
	helper := c.streams.NewStream(d.streams, impl, false)
	q.nameStream(helper)
	q.stream.AddHelper(helper)
	slot.CompareAndSwap(nil, helper) // if another caller was first, this one stays idle until the queue ends
	return slot.Load(), nil
}
