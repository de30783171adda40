package adapter

import (
	"slices"
	"sync"

	"github.com/urgo-project/urgo/cmd/libur_adapter/internal/abi"
	"github.com/urgo-project/urgo/ur"
)

// A reusable event is made apart from any command, and a barrier signals it any number of times.
// One that stays in the process is a signal (see signal.go). One that processes share has an IPC
// event of ur's for its mark. Another process may move that mark, so its end is never remembered.

// reusables has the handles of all reusable events. A barrier's place for its event may hold one
// of these or anything at all, which must not be read as a handle.
var reusables sync.Map

func (s site) newReusable(kind eventKind, mark *ur.Event) abi.Handle {
	e := s.newLoneEvent(kind, abi.CommandEventsWaitWithBarrier, mark)
	reusables.Store(e.handle(), e)
	return e.handle()
}

// reusableAt returns the reusable event that the program has left in a place for a result, or nil.
func reusableAt(out *abi.Handle) *event {
	if out != nil {
		if e, ok := reusables.Load(*out); ok && e.(*event).references() > 0 {
			return e.(*event)
		}
	}
	return nil
}

func eventCreateExp(c *context, d *device, desc *abi.ExpEventDesc, out *abi.Handle) error {
	if err := c.has(d); err != nil {
		return err
	}
	switch desc.Flags {
	case 0:
		*out = site{c, d}.newReusable(signal, nil)
		return nil
	case abi.ExpEventFlagIPCExp:
		mark, err := c.impl.NewIPCEvent(d.impl)
		if err == nil {
			*out = site{c, d}.newReusable(interprocess, mark)
		}
		return err
	case abi.ExpEventFlagEnableProfiling:
		return fail(abi.ErrUnsupportedFeature, "a reusable event cannot be profiled")
	}
	return fail(abi.ErrInvalidValue, "an event is either profiled or shared")
}

func eventCreateExpWithDevice(c *context, desc *abi.ExpEventDescWithDevice, out *abi.Handle) error {
	d := lookupAlive[*device](c.adapter, desc.Device)
	if d == nil {
		return fail(abi.ErrInvalidDevice, "the description has no device of this adapter")
	}
	return eventCreateExp(c, d, &abi.ExpEventDesc{Flags: desc.Flags}, out)
}

func enqueueEventsWaitWithBarrierExt(q *queue, _ *abi.ExpEnqueueExtProperties, after []*event, out *abi.Handle) error {
	e := reusableAt(out)
	if e == nil {
		return enqueueEventsWaitWithBarrier(q, after, out)
	}
	if e.context != q.context {
		return fail(abi.ErrInvalidEvent, "the event to signal belongs to another context")
	}
	return q.submit(order{abi.CommandEventsWaitWithBarrier, after, nil, false}, func(l *lane) error {
		if err := q.barrier(l, after); err != nil {
			return err
		}
		if e.is(interprocess) {
			return l.RecordIPCEvent(e.mark)
		}
		return e.raise(l)
	})
}

func ipcGetEventHandleExp(e *event, out *uintptr, size *abi.Size) error {
	if !e.is(interprocess) {
		return fail(abi.ErrInvalidEvent, "the event was made without the flag for IPC")
	}
	handle, err := e.mark.ExportIPC()
	if err != nil {
		return err
	}
	return e.context.shares.give(handle, nil, out, size)
}

func ipcPutEventHandleExp(c *context, data uintptr) error { return c.shares.put(data) }

// ipcOpenEventHandleExp is given no device, so it takes the exporter's if the context has that.
func ipcOpenEventHandleExp(c *context, data uintptr, size int, out *abi.Handle) error {
	return openHandle(data, size, func(handle []byte) error {
		contents, err := ur.IPCHandle(handle).Native()
		if err != nil {
			return err
		}
		d := c.devices[max(0, slices.IndexFunc(c.devices, func(d *device) bool { return d.info.UUID == contents.Owner }))]
		mark, err := c.impl.OpenIPCEvent(d.impl, handle)
		if err == nil {
			*out = site{c, d}.newReusable(interprocess, mark)
		}
		return err
	})
}
