package gpu

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/urgo-project/urgo/adapters/internal/ffi"
	"github.com/urgo-project/urgo/ur/driver"
)

type queue struct {
	lib    *Library
	device *device
	stream uintptr
	gate   gate
	// Launches and records go straight into C with these frames, if implied is an optimist.
	optimist     ffi.Optimist
	launching    ffi.Frame // for whoever is alone in the gate
	marking      ffi.Frame
	markingTaken atomic.Bool

	entered  ffi.Caller // for commands that need the context current
	implied  ffi.Caller // for those that can take the context from the stream
	crossing ffi.Caller // for those of them that can involve another device
	asking   askers
	adopted  bool
	exposed  atomic.Bool // other code has the stream's handle

	mu        sync.Mutex
	marker    *marker        // the latest, which may have ended
	recording sync.WaitGroup // the markers' records that are in the driver
}

var (
	_ driver.HintQueue       = (*queue)(nil)
	_ driver.LaunchQueue     = (*queue)(nil)
	_ driver.NativeCallQueue = (*queue)(nil)
	_ driver.NativeHandle    = (*queue)(nil)
)

func (d *device) NewQueue() (driver.Queue, error) {
	stream, status := d.lib.StreamCreate(d.confined(), d.lib.StreamNonBlocking)
	if !status.OK() {
		return nil, d.lib.Fail(status)
	}
	return d.wrap(stream), nil
}

// wrap makes a queue of a stream. No driver documents what a copy or a wait
// between two devices does without a current context, so those always get one.
func (d *device) wrap(stream uintptr) *queue {
	backend := d.lib.backend
	q := &queue{lib: d.lib, device: d, stream: stream}
	q.entered, q.implied = backend.Enter(d.context, ffi.Direct{}), backend.Imply(d.context, ffi.Direct{})
	q.launching.Bind(&d.lib.LaunchProc, 11)
	q.marking.Bind(&d.lib.EventRecordProc, 2)
	q.optimist, _ = q.implied.(ffi.Optimist)
	q.crossing, q.asking = q.implied, d.askers(backend.Imply, &q.gate)
	if len(d.lib.devices) > 1 {
		q.crossing = q.entered
	}
	return q
}

// adopt is wrap for a stream that belongs to other code.
func (d *device) adopt(stream uintptr) *queue {
	q := d.wrap(stream)
	q.adopted = true
	q.expose()
	return q
}

// enterAlways makes the context current for every call. It is for the handles that mean the default
// stream of whichever context is current, and so cannot imply one.
func (q *queue) enterAlways() {
	q.optimist, q.implied, q.crossing, q.asking = nil, q.entered, q.entered, q.device.askers(q.lib.backend.Enter, &q.gate)
}

func (d *device) AdoptQueue(stream uintptr) (driver.Queue, error) {
	l, q := d.lib, d.adopt(stream)
	switch {
	case stream == uintptr(l.StreamLegacy):
		q.enterAlways()
		return q, nil
	case stream == uintptr(l.StreamPerThread):
		return nil, driver.Errorf(driver.ErrInvalidValue, "the per-thread stream cannot be a queue, because goroutines change threads")
	case stream < uintptr(l.StreamPerThread):
		return nil, driver.Errorf(driver.ErrInvalidValue, "%#x is not a stream in %s %v", stream, l.vendor.Platform, l.Release)
	}
	switch owned, err := d.ownsStream(stream); {
	case err != nil:
		return nil, err
	case !owned:
		return nil, driver.Errorf(driver.ErrInvalidQueue, "stream %#x belongs to another device or context", stream)
	}
	return q, nil
}

func (q *queue) Native() uintptr {
	q.expose()
	return q.stream
}

func (q *queue) NativeCalls() (driver.NativeCalls, error) {
	l := q.lib
	if q.optimist == nil {
		return driver.NativeCalls{}, driver.Errorf(driver.ErrUnsupportedFeature, "%s %v needs each thread set up for this stream", l.vendor.Platform, l.Release)
	}
	return driver.NativeCalls{Stream: q.Native(), Launch: l.LaunchProc.Addr, Copy: l.rules.PlainCopy, Record: l.EventRecordProc.Addr}, nil
}

// expose notes that other code has the stream. A long Finish then depends on its marker's event,
// so one is made now: making it then would block for as long as any stream is full.
func (q *queue) expose() {
	if q.exposed.Swap(true) {
		return
	}
	if event, err := q.device.takeMarkerEvent(); err == nil { // or else Finish tries again
		q.device.markers.put(event)
	}
}

func (q *queue) Close() error {
	q.recording.Wait()
	if q.adopted {
		return nil
	}
	return q.lib.Check(q.lib.StreamDestroy(q.device.entered, q.stream))
}

// Record passes the gate only with a timed event. An untimed one takes no room in
// the stream, and recording one on an idle queue must not make Idle say "busy".
func (q *queue) Record(e driver.Event) error {
	recorded := e.(*event)
	if recorded.timed {
		q.gate.enter()
	}
	var status ffi.Status
	if f := &q.marking; q.optimist != nil && q.markingTaken.CompareAndSwap(false, true) {
		f.Args[0], f.Args[1] = recorded.handle, q.stream
		f.Invoke()
		if status = f.Status(); !status.OK() {
			status = q.optimist.Retry(f, status)
		}
		q.markingTaken.Store(false)
	} else {
		status = q.lib.EventRecord(q.implied, recorded.handle, q.stream)
	}
	if recorded.timed {
		q.gate.leave()
	} else {
		q.gate.count()
	}
	return q.lib.Check(status)
}

func (q *queue) WaitFor(e driver.Event) error {
	q.gate.enter()
	defer q.gate.leave()
	return q.lib.Check(q.lib.StreamWaitEvent(q.crossing, q.stream, e.(driver.NativeHandle).Native(), 0))
}

func (q *queue) Idle() (bool, error) { return q.query(q.asking.once) }

func (q *queue) query(on ffi.Caller) (bool, error) {
	if !q.gate.beginQuery() {
		return false, nil
	}
	l := q.lib
	status := l.StreamQuery(on, q.stream)
	q.gate.endQuery()
	if status.Code == l.CaptureForbids {
		// Early HIP refuses during the capture of any stream. Finish then gets its answer from a marker.
		if capturing, err := q.Capturing(); !capturing {
			return false, err
		}
	}
	return l.ready(status)
}

func (q *queue) Finish(ctx context.Context) error {
	// A stream to which others submit may never be idle.
	commands := q.gate.commands()
	undisturbed := func() bool { return q.gate.commands() == commands && !q.exposed.Load() }
	if over, err := q.lib.poller.spin(ctx, q.asking, q.query, undisturbed); over {
		return err
	}
	return q.joinMarker().sleep(ctx)
}
