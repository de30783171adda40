package gpu

import (
	"context"
	"time"

	"github.com/urgo-project/urgo/ur/driver"
)

type event struct {
	device *device
	handle uintptr
}

var (
	_ driver.TimedEvent   = (*event)(nil)
	_ driver.NativeHandle = (*event)(nil)
)

func (d *device) NewEvent(timed bool) (driver.Event, error) {
	flags := d.lib.EventUntimed
	if timed {
		flags = 0
	}
	handle, status := d.lib.EventCreate(d.entered, flags)
	if !status.OK() {
		return nil, d.lib.Fail(status)
	}
	return &event{d, handle}, nil
}

func (e *event) Native() uintptr { return e.handle }

func (e *event) Done() (bool, error) {
	l := e.device.lib
	return l.ready(l.EventQuery(e.device.implied, e.handle))
}

func (e *event) Wait(ctx context.Context) error {
	if l := e.device.lib; ctx.Done() == nil {
		return l.Check(l.EventSynchronize(e.device.implied, e.handle))
	}
	if done, err := spin(e.Done); done || err != nil {
		return err
	}
	return poll(ctx, e.Done)
}

func (e *event) Since(start driver.Event) (time.Duration, error) {
	l := e.device.lib
	milliseconds, status := l.EventElapsed(e.device.entered, start.(*event).handle, e.handle)
	return time.Duration(float64(milliseconds) * float64(time.Millisecond)), l.Check(status)
}

func (e *event) Close() error {
	l := e.device.lib
	return l.Check(l.EventDestroy(e.device.entered, e.handle))
}

// An adoptedEvent is other code's to destroy.
type adoptedEvent struct{ event }

func (d *device) AdoptEvent(handle uintptr) (driver.Event, error) {
	return &adoptedEvent{event{d, handle}}, nil
}

func (*adoptedEvent) Close() error { return nil }
