package ur

import (
	"cmp"
	"context"
	"time"

	"github.com/urgo-project/urgo/ur/driver"
	"github.com/urgo-project/urgo/ur/internal/stream"
)

// Event marks a point in a queue.
type Event struct {
	resource
	recorded stream.Event
	adopted  bool      // other code recorded it, so recorded has only the driver's event
	ipc      *ipcEvent // set if processes can share it; then too recorded has only the driver's event
}

// String names the event in traces and leak reports.
func (e *Event) String() string { return e.base().describe("event") }

func (q *Queue) record() (*Event, error)      { return q.newEvent(false) }
func (q *Queue) recordTimed() (*Event, error) { return q.newEvent(true) }

func (q *Queue) newEvent(timed bool) (*Event, error) {
	if err := q.scope.device.streams.TrimEvents(timed); err != nil {
		return nil, err
	}
	recorded, err := q.stream.Record(context.Background(), timed)
	if err != nil {
		return nil, err
	}
	e := &Event{recorded: recorded}
	if err := e.open(q.scope, e); err != nil {
		return nil, err
	}
	return e, nil
}

func (q *Queue) waitFor(events []*Event) error {
	for _, e := range events {
		if err := q.stream.WaitFor(context.Background(), e.recorded.Impl); err != nil {
			return err
		}
	}
	return nil
}

func (e *Event) end() (err error) {
	switch {
	case e.adopted:
		err = e.recorded.Impl.Close()
	case e.ipc != nil:
		err = e.endIPC()
	default:
		e.recorded.Recycle()
	}
	e.unlist()
	return err
}

func (e *Event) wait(ctx context.Context) error {
	defer e.scope.context.reclaimer.Tidy()
	end := e.waiting()
	return waited(ctx, end, e.recorded.Wait(ctx))
}

func (e *Event) status() (EventStatus, error) {
	end := e.waiting()
	done, err := e.recorded.Done()
	if done, err = polled(end, done, err); !done && err == nil {
		return EventSubmitted, nil
	}
	e.scope.context.reclaimer.Tidy()
	if err != nil {
		return 0, err
	}
	return EventComplete, nil
}

func (e *Event) since(start *Event) (time.Duration, error) {
	if start.scope.device != e.scope.device {
		return 0, argumentf("start", ErrInvalidEvent, "was recorded on %v", start.scope.device)
	}
	if !e.recorded.Timed() || !start.recorded.Timed() {
		return 0, failf(ErrProfilingInfoNotAvailable, "both events must come from RecordTimed")
	}
	for _, event := range [...]*Event{start, e} {
		if status, err := event.status(); status != EventComplete {
			return 0, cmp.Or(err, failf(ErrNotReady, "%v is not complete", event))
		}
	}
	impl, err := extension[driver.TimedEvent](e.recorded.Impl)
	if err != nil {
		return 0, err
	}
	return impl.Since(start.recorded.Impl)
}
