package null

import (
	"reflect"
	"sync/atomic"

	"github.com/urgo-project/urgo/ur/driver"
)

// The simulator's native handles are opaque numbers. They let a test play other code
// that shares a stream, and mean nothing to a vendor's library.

var (
	_ driver.NativeDevice        = (*device)(nil)
	_ driver.DefaultStreamDevice = (*device)(nil)
	_ driver.NativeCommandQueue  = (*queue)(nil)
	_ driver.NativeHandle        = (*device)(nil)
	_ driver.NativeHandle        = (*queue)(nil)
	_ driver.NativeHandle        = (*event)(nil)
	_ driver.NativeHandle        = (*kernel)(nil)
)

// lastHandle numbers the handles of all machines in the process, so that one never takes another's for
// its own.
var lastHandle atomic.Uintptr

func (d *device) Native() uintptr { return uintptr(d.index) }
func (o *object) Native() uintptr { return o.handle }
func (k *kernel) Native() uintptr { return reflect.ValueOf(k).Pointer() }

func (d *device) NativeContext() (uintptr, error) {
	return d.Native(), d.enterWorking(driver.OpNativeDeviceNativeContext)
}

func (d *device) AdoptQueue(handle uintptr) (driver.Queue, error) {
	if err := d.enterWorking(driver.OpNativeDeviceAdoptQueue); err != nil {
		return nil, err
	}
	owner, found := d.streams.Load(handle)
	if !found {
		return nil, driver.Errorf(driver.ErrInvalidQueue, "%v has no stream %#x", d, handle)
	}
	return d.adopt(owner.(*queue).sequence, handle), nil
}

func (d *device) DefaultQueue() (driver.Queue, error) {
	if err := d.enterWorking(driver.OpDefaultStreamDeviceDefaultQueue); err != nil {
		return nil, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.byDefault == nil {
		d.byDefault = d.newSequence(0)
	}
	return d.adopt(d.byDefault, 0), nil
}

func (d *device) adopt(s *sequence, handle uintptr) *queue {
	q := &queue{sequence: s, adopted: true}
	q.open(d, &d.machine.queues)
	q.handle = handle
	return q
}

// Enter only returns the queue's handle, since the simulator keeps no state in a thread.
func (q *queue) Enter() (stream, previous uintptr, err error) {
	return q.handle, 0, q.device.enterWorking(driver.OpNativeCommandQueueEnter)
}

func (q *queue) Leave(uintptr) error { return q.device.enter(driver.OpNativeCommandQueueLeave) }

func (d *device) AdoptEvent(handle uintptr) (driver.Event, error) {
	if err := d.enterWorking(driver.OpNativeDeviceAdoptEvent); err != nil {
		return nil, err
	}
	owner, found := d.events.Load(handle)
	if !found {
		return nil, driver.Errorf(driver.ErrInvalidEvent, "%v has no event %#x", d, handle)
	}
	e := &event{ipc: owner.(*event).ipc}
	e.recorded.Store(owner.(*event).recorded.Load())
	e.open(d, &d.machine.events)
	e.handle = handle
	return e, nil
}
