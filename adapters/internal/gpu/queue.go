package gpu

import (
	"context"
	"sync"

	"github.com/urgo-project/urgo/adapters/internal/ffi"
	"github.com/urgo-project/urgo/ur/driver"
)

type queue struct {
	lib      *Library
	device   *device
	stream   uintptr
	implied  ffi.Caller // for the calls that can take the context from the stream
	crossing ffi.Caller // for those of them that can involve another device
	adopted  bool

	bouncing sync.Mutex
	bounce   uintptr
}

var (
	_ driver.HintQueue    = (*queue)(nil)
	_ driver.LaunchQueue  = (*queue)(nil)
	_ driver.NativeHandle = (*queue)(nil)
)

func (d *device) NewQueue() (driver.Queue, error) {
	stream, status := d.lib.StreamCreate(d.entered, d.lib.StreamNonBlocking)
	if !status.OK() {
		return nil, d.lib.Fail(status)
	}
	return d.wrap(stream), nil
}

// wrap makes a queue of a stream. No driver documents what a copy or a wait
// between two devices does without a current context, so those always get one.
func (d *device) wrap(stream uintptr) *queue {
	q := &queue{lib: d.lib, device: d, stream: stream, implied: d.implied, crossing: d.implied}
	if len(d.lib.devices) > 1 {
		q.crossing = d.entered
	}
	return q
}

func (d *device) AdoptQueue(stream uintptr) (driver.Queue, error) {
	l := d.lib
	q := d.wrap(stream)
	q.adopted = true
	switch {
	case stream == uintptr(l.StreamLegacy):
		q.implied, q.crossing = d.entered, d.entered // the handle means the current context's stream
		return q, nil
	case stream == uintptr(l.StreamPerThread):
		return nil, driver.Errorf(driver.ErrInvalidValue, "the per-thread stream cannot be a queue, because goroutines change threads")
	case stream < uintptr(l.StreamPerThread):
		return nil, driver.Errorf(driver.ErrInvalidValue, "%#x is not a stream in %s %v", stream, l.vendor.Platform, l.Release)
	}
	switch owned, err := l.backend.Owns(d.context, stream); {
	case err != nil:
		return nil, err
	case !owned:
		return nil, driver.Errorf(driver.ErrInvalidQueue, "stream %#x belongs to another device or context", stream)
	}
	return q, nil
}

func (q *queue) Native() uintptr { return q.stream }

func (q *queue) Close() error {
	if q.bounce != 0 {
		q.device.bounces.put(q.bounce)
	}
	if q.adopted {
		return nil
	}
	return q.lib.Check(q.lib.StreamDestroy(q.device.entered, q.stream))
}

func (q *queue) Record(e driver.Event) error {
	return q.lib.Check(q.lib.EventRecord(q.implied, e.(*event).handle, q.stream))
}

func (q *queue) WaitFor(e driver.Event) error {
	return q.lib.Check(q.lib.StreamWaitEvent(q.crossing, q.stream, e.(driver.NativeHandle).Native(), 0))
}

func (q *queue) Idle() (bool, error) { return q.lib.ready(q.lib.StreamQuery(q.implied, q.stream)) }

// Finish asks the stream at first, which is fastest. A stream that others keep
// busy is never idle, so a longer wait is for an event.
func (q *queue) Finish(ctx context.Context) error {
	l, d := q.lib, q.device
	if ctx.Done() == nil {
		return l.Check(l.StreamSynchronize(q.implied, q.stream))
	}
	if idle, err := spin(q.Idle); idle || err != nil {
		return err
	}
	handle, status := d.markers.take(func() (uintptr, ffi.Status) { return l.EventCreate(d.entered, l.EventUntimed) })
	if !status.OK() {
		return l.Fail(status)
	}
	defer d.markers.put(handle)
	marker := event{d, handle}
	if err := q.Record(&marker); err != nil {
		return err
	}
	return poll(ctx, marker.Done)
}
