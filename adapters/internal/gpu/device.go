package gpu

import (
	"cmp"
	"sync"

	"github.com/urgo-project/urgo/adapters/internal/ffi"
	"github.com/urgo-project/urgo/ur/driver"
)

// A device is one GPU, or a part of one. All runtimes of the process share it, and it has a context
// from the first Retain to the last Release.
type device struct {
	lib         *Library
	handle      int32
	info        driver.DeviceInfo
	maxPitch    int
	optIn       bool // a kernel must ask for all the local memory
	physical    PhysicalProperties
	confinement *confinement // nil unless the device is a part of one
	visitors    sync.Map     // has as keys the devices that were given peer access to this one

	mu      sync.Mutex
	holders int
	// These change only while nobody holds the device, so a holder needs no lock.
	context uintptr
	entered ffi.Caller // for all calls but commands and queries; spoils no capture
	asking  askers     // for events

	gatherer   gatherer
	quarantine quarantine

	latches       latches
	markers       spares
	recorders     sync.WaitGroup // the goroutines that record markers
	recorderTurns chan struct{}  // holds a token for each of them that is in the driver
}

var (
	_ driver.NativeDevice  = (*device)(nil)
	_ driver.NativeHandle  = (*device)(nil)
	_ driver.PeerDevice    = (*device)(nil)
	_ driver.ProgramDevice = (*device)(nil)
)

func (d *device) Info() driver.DeviceInfo { return d.info.Clone() }
func (d *device) Native() uintptr         { return uintptr(d.handle) }

func (d *device) NativeContext() (uintptr, error) { return d.context, nil }

func (d *device) Retain() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.holders == 0 {
		backend := d.lib.backend
		context, err := backend.Retain(d.handle)
		if err != nil {
			return err
		}
		if err := d.confine(); err != nil {
			return cmp.Or(err, backend.Release(d.handle))
		}
		d.context = context
		d.entered, d.asking = backend.Enter(context, &relaxed{d.lib, ffi.Direct{}}), d.askers(backend.Imply, nil)
	}
	d.holders++
	return nil
}

func (d *device) Release() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.holders == 0 {
		return driver.Errorf(driver.ErrInvalidOperation, "the device is not retained")
	}
	d.holders--
	if d.holders > 0 {
		return nil
	}
	d.recorders.Wait()
	for event, ok := d.markers.take(); ok; event, ok = d.markers.take() {
		d.lib.EventDestroy(d.entered, event) // fails only in a broken context, which its users have heard about
	}
	return cmp.Or(d.freeAddresses(d.quarantine.drain()...), d.freeLatches(), d.gatherer.unload(), d.unconfine(), d.lib.backend.Release(d.handle))
}

// whileRetained makes a call that needs the context, for a caller that may not hold the device.
func (d *device) whileRetained(call func() ffi.Status) error {
	if err := d.Retain(); err != nil {
		return err
	}
	return cmp.Or(d.lib.Check(call()), d.Release())
}

func (d *device) AvailableMemory() (int, error) {
	var free uintptr
	err := d.whileRetained(func() (status ffi.Status) {
		free, _, status = d.lib.MemoryInfo(d.entered)
		return status
	})
	return int(free), err
}

func (d *device) Alloc(request driver.AllocRequest) (uintptr, error) {
	l, size := d.lib, uintptr(request.Size)
	var addr uintptr
	var status ffi.Status
	switch request.Kind {
	case driver.MemoryDevice:
		addr, status = l.AllocDevice(d.entered, size)
	case driver.MemoryShared:
		addr, status = l.AllocShared(d.entered, size, l.AttachGlobal)
	case driver.MemoryHost:
		return d.allocHost(size)
	default:
		return 0, driver.Errorf(driver.ErrInvalidEnumeration, "cannot allocate %v memory", request.Kind)
	}
	return addr, l.Check(status)
}

func (d *device) Free(memory driver.Span) error {
	if memory.Kind == driver.MemoryHost {
		return d.lib.Check(d.lib.FreeHost(d.entered, memory.Addr))
	}
	return d.lib.Check(d.lib.Free(d.entered, memory.Addr))
}
