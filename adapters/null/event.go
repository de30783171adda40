package null

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/urgo-project/urgo/adapters/null/internal/sanitizer"
	"github.com/urgo-project/urgo/adapters/null/internal/stream"
	"github.com/urgo-project/urgo/ur/driver"
)

type event struct {
	object
	timed    bool
	recorded atomic.Pointer[recording] // the last one
	ipc      *ledger                   // set if processes share the event, which then has no other state
}

// A recording is a place in a queue, as its stream and the sanitizer know it.
type recording struct {
	*stream.Mark
	point sanitizer.Point
}

var _ driver.TimedEvent = (*event)(nil)

func (d *device) NewEvent(timed bool) (driver.Event, error) {
	if err := d.enterWorking(driver.OpDeviceNewEvent); err != nil {
		return nil, err
	}
	e := &event{timed: timed}
	e.open(d, &d.machine.events)
	d.events.Store(e.handle, e)
	return e, nil
}

// place begins a call of d on the event, as device.enter does, and returns where the event was
// recorded.
func (e *event) place(d *device, op driver.Op) (*recording, error) {
	if err := d.enterWorking(op); err != nil {
		return nil, err
	}
	mark := e.recorded.Load()
	if mark == nil {
		return nil, driver.Errorf(driver.ErrInvalidEvent, "the event was never recorded")
	}
	return mark, nil
}

// Done is true for canceled work too, once it has stopped.
func (e *event) Done() (bool, error) {
	if e.ipc != nil {
		return e.doneIPC()
	}
	mark, err := e.place(e.device, driver.OpEventDone)
	if err != nil {
		return false, err
	}
	reached := mark.Reached()
	if err := e.device.engine.Load().Err(); err != nil { // a fault may be what ended the work
		return false, err
	}
	return reached, nil
}

func (e *event) Wait(ctx context.Context) error {
	if e.ipc != nil {
		return e.waitIPC(ctx)
	}
	mark, err := e.place(e.device, driver.OpEventWait)
	if err != nil {
		return err
	}
	return mark.Wait(ctx)
}

func (e *event) Since(start driver.Event) (time.Duration, error) {
	if err := e.device.enterWorking(driver.OpTimedEventSince); err != nil {
		return 0, err
	}
	began, err := start.(*event).reached()
	if err != nil {
		return 0, err
	}
	ended, err := e.reached()
	if err != nil {
		return 0, err
	}
	return ended.Since(began), nil
}

// reached returns the mark of a timed event that is complete.
func (e *event) reached() (*stream.Mark, error) {
	if !e.timed {
		return nil, driver.Errorf(driver.ErrProfilingInfoNotAvailable, "an event is not timed")
	}
	if mark := e.recorded.Load(); mark != nil {
		if _, reached := mark.Time(); reached {
			return mark.Mark, nil
		}
	}
	return nil, driver.Errorf(driver.ErrNotReady, "an event is not complete")
}

func (e *event) Close() error {
	// An adopted event has its owner's handle.
	if e.device.events.CompareAndDelete(e.handle, e) && e.ipc != nil {
		e.ipc.close()
	}
	return e.close(driver.OpEventClose)
}
