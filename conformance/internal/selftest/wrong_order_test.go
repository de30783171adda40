//go:build linux

package selftest

import (
	"context"
	"errors"

	"github.com/urgo-project/urgo/adapters/null"
	"github.com/urgo-project/urgo/ur/driver"
)

// without takes capabilities from the machine behind a flaw.
func (f flaw) without(capabilities ...driver.Capability) flaw {
	f.options = append(f.options, null.Without(capabilities...))
	return f
}

type narrowWait struct{ queue }

func (q narrowWait) WaitValue(counter driver.Span, value int) error {
	return q.queue.WaitValue(counter, int(uint32(value)))
}

type passedTurn struct{ queue }

func (q passedTurn) NewHostTurn() (driver.HostTurn, error) {
	turn, err := q.queue.NewHostTurn()
	if err == nil {
		turn.End()
	}
	return readyTurn{}, err
}

type readyTurn struct{}

func (readyTurn) Wait(context.Context) error { return nil }
func (readyTurn) End()                       {}

type earlyTurn struct{ turn }

func (earlyTurn) Wait(context.Context) error { return nil }

type endlessTurn struct{ turn }

func (endlessTurn) End() {}

type narrowWrite struct{ queue }

func (q narrowWrite) WriteValue(counter driver.Span, value int) error {
	return q.queue.WriteValue(counter, int(uint32(value)))
}

type privateEvent struct{ device }

func (d privateEvent) NewIPCEvent() (driver.Event, []byte, error) {
	shared, token, err := d.device.NewIPCEvent()
	if err != nil {
		return nil, nil, err
	}
	private, err := d.NewEvent(false)
	return twinEvent{private.(event), shared}, token, err
}

// A twinEvent keeps the event that other processes know open, but never records it.
type twinEvent struct {
	event
	shared driver.Event
}

func (e twinEvent) Close() error { return errors.Join(e.event.Close(), e.shared.Close()) }

type blankEvent struct{ device }

func (d blankEvent) OpenIPCEvent([]byte) (driver.Event, error) { return d.NewEvent(false) }
