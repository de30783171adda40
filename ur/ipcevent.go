package ur

import (
	"cmp"
	"context"
	"sync"

	"github.com/urgo-project/urgo/ur/driver"
	"github.com/urgo-project/urgo/ur/internal/reclaim"
)

// An ipcEvent is one handle's hold on a driver's event that processes share.
type ipcEvent struct {
	*countedEvent
	device *Device // whose queues can record it
	export uint64  // its key in eventExports, or 0 if it was opened
}

// A countedEvent is a driver's event, with the number of its handles in every runtime.
type countedEvent struct {
	impl  driver.Event
	token string
	users int // guarded by the lock of eventExports
}

// eventExports finds this process's own events again. Drivers refuse to open those.
var eventExports = eventTable{byID: map[uint64]*ipcEvent{}}

type eventTable struct {
	mu     sync.Mutex
	latest uint64
	byID   map[uint64]*ipcEvent
}

func (t *eventTable) add(e *ipcEvent) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.latest++
	e.export, t.byID[t.latest] = t.latest, e
}

func (t *eventTable) remove(e *ipcEvent) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.byID, e.export)
}

// alias returns another hold on the event that a handle names, if this process has made it on a
// device of the platform.
func (t *eventTable) alias(handle ipcContents, p *Platform) (*ipcEvent, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	var original *ipcEvent
	switch handle.Process {
	case thisProcess():
		original = t.byID[handle.Export]
		if original == nil {
			return nil, argumentf("handle", ErrInvalidIPCHandle, "names an event that has been closed")
		}
	case processID{}:
		for _, e := range t.byID {
			if e.token == handle.token {
				original = e
			}
		}
	}
	owner := p.find(func(d *Device) bool { return original != nil && d.impl == original.device.impl })
	if owner == nil {
		return nil, nil
	}
	original.users++
	return &ipcEvent{countedEvent: original.countedEvent, device: owner}, nil
}

// release gives up one hold, and with the last the driver's event.
func (e *ipcEvent) release() error {
	eventExports.mu.Lock()
	e.users--
	last := e.users == 0
	eventExports.mu.Unlock()
	if !last {
		return nil
	}
	return e.device.blame(e.impl.Close())
}

func (c *Context) newIPCEvent(d *Device) (*Event, error) {
	device, err := feature[driver.IPCEventDevice](d, CapabilityIPCEvents)
	if err != nil {
		return nil, err
	}
	impl, token, err := device.NewIPCEvent()
	if err != nil {
		return nil, d.blame(err)
	}
	ipc := &ipcEvent{countedEvent: &countedEvent{impl, string(token), 1}, device: d}
	eventExports.add(ipc)
	return c.listIPCEvent(ipc)
}

func (c *Context) openIPCEvent(d *Device, handle IPCHandle) (*Event, error) {
	t, err := handle.decodeFor(c, true)
	if err != nil {
		return nil, err
	}
	device, err := feature[driver.IPCEventDevice](d, CapabilityIPCEvents)
	if err != nil {
		return nil, err
	}
	switch alias, err := eventExports.alias(t, c.platform); {
	case err != nil:
		return nil, err
	case alias != nil:
		if err := alias.device.retain(); err != nil {
			return nil, cmp.Or(err, alias.release())
		}
		return c.listIPCEvent(alias)
	}
	impl, err := device.OpenIPCEvent([]byte(t.token))
	if err != nil {
		return nil, d.blame(err)
	}
	return c.listIPCEvent(&ipcEvent{countedEvent: &countedEvent{impl: impl, users: 1}, device: d})
}

func (c *Context) listIPCEvent(ipc *ipcEvent) (*Event, error) {
	e := &Event{ipc: ipc}
	e.recorded.Impl = ipc.impl
	if err := e.open(c.on(ipc.device), e); err != nil {
		return nil, err
	}
	return e, nil
}

// endIPC puts the event's release off until the device is idle, as for memory. Drivers keep an IPC
// event in shared memory that running queues use.
func (e *Event) endIPC() error {
	eventExports.remove(e.ipc)
	return e.scope.context.reclaimer.Release(reclaim.Release{Run: e.ipc.release, Place: placeOf(e.ipc.device)})
}

func (e *Event) exportIPC() (IPCHandle, error) {
	if e.ipc == nil || e.ipc.export == 0 {
		return nil, argumentf("event", ErrInvalidEvent, "is not from NewIPCEvent")
	}
	d := e.ipc.device
	header := ipcHeader{Owner: d.info.UUID, Process: thisProcess(), Export: e.ipc.export}
	return ipcContents{header, d.platform.adapter.info.Name, e.ipc.token, true}.encode()
}

func (q *Queue) recordIPCEvent(e *Event) error {
	switch {
	case e.ipc == nil:
		return argumentf("event", ErrInvalidEvent, "is not from NewIPCEvent or OpenIPCEvent, so it cannot move")
	case e.ipc.device != q.scope.device:
		return argumentf("event", ErrInvalidEvent, "is of %v", e.ipc.device)
	}
	if err := q.admit(CapabilityIPCEvents); err != nil {
		return err
	}
	return q.stream.Submit(context.Background(), func(impl driver.Queue) error { return impl.Record(e.ipc.impl) })
}
