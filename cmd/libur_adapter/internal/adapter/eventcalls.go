package adapter

import (
	"errors"

	"github.com/urgo-project/urgo/cmd/libur_adapter/internal/abi"
	"github.com/urgo-project/urgo/ur"
)

// This file has the entry points that take an event. The event itself is in event.go.

// tell passes on the outcome of a wait or a query. The first to meet a fault gets its
// message, for which UR's error status has no room.
func (e *event) tell(err error) error {
	if errors.Is(err, ur.ErrDeviceFault) || errors.Is(err, ur.ErrDeviceLost) {
		e.failed.Store(true)
	}
	return err
}

func noneFailed(events []*event) error {
	for i, e := range events {
		if e.failed.Load() {
			return fail(abi.ErrInEventListExecStatus, "the command of event %d in the list has failed", i)
		}
	}
	return nil
}

func eventWait(events []*event) error {
	if err := noneFailed(events); err != nil {
		return err
	}
	for _, e := range events {
		if err := e.tell(unlessExiting(e.wait())); err != nil {
			return err
		}
	}
	return nil
}

func eventGetInfo(e *event, property abi.EventInfo) (any, error) {
	switch property {
	case abi.EventInfoCommandQueue:
		if e.lane.queue == nil {
			return abi.Handle(0), nil
		}
		return handleIfAlive(e.lane.queue), nil
	case abi.EventInfoContext:
		return handleIfAlive(e.context), nil
	case abi.EventInfoCommandType:
		return e.slot.Command, nil
	case abi.EventInfoCommandExecutionStatus:
		if e.failed.Load() {
			return abi.EventStatusError, nil
		}
		status, err := e.status()
		return status, e.tell(err)
	}
	return e.references(), nil
}

func eventGetNativeHandle(e *event, out *uintptr) (err error) {
	if run := e.latestRun(); run != nil {
		defer run.drop()
		return eventGetNativeHandle(run, out)
	}
	e.lane.mu.Lock()
	defer e.lane.mu.Unlock()
	if !e.lane.closed && !e.known() {
		err = e.placeLocked()
	}
	if e.mark == nil && err == nil { // it was complete before anyone needed one
		err = e.context.chore(e.lane.device, func(q *ur.Queue) (err error) {
			e.mark, err = q.Record()
			return err
		})
	}
	if err != nil {
		return err
	}
	return deliver(out)(e.mark.Native())
}

func eventCreateWithNativeHandle(native uintptr, c *context, properties *abi.EventNativeProperties, out *abi.Handle) error {
	if properties != nil && properties.IsNativeHandleOwned {
		return errOwnership("event")
	}
	var mark *ur.Event
	if native != 0 { // with 0 a frontend asks for an event that stands for nothing
		var err error
		if mark, err = c.impl.AdoptEvent(c.devices[0].impl, native); err != nil {
			return err
		}
	}
	*out = site{c, c.devices[0]}.newLoneEvent(singleUse, abi.CommandEventsWait, mark).handle()
	return nil
}

// eventSetCallback calls back on a thread of its own. No driver says when a command
// starts, so a callback for that waits until it has ended.
func eventSetCallback(e *event, status abi.ExecutionInfo, function, data uintptr) error {
	e.retain()
	notify := func() {
		callback(function, uintptr(e.handle()), uintptr(status), data)
		e.drop()
	}
	if status == abi.ExecutionInfoSubmitted || e.known() {
		notify()
		return nil
	}
	go func() {
		defer notify()
		defer func() { _ = recover() }() // nobody is there to be told, and the program must live
		_ = e.wait()                     // the callback's own query of the event reports a fault
	}()
	return nil
}
