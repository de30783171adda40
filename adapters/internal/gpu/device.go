package gpu

import (
	"cmp"
	"sync"

	"github.com/urgo-project/urgo/adapters/internal/ffi"
	"github.com/urgo-project/urgo/ur/driver"
)

type device struct {
	lib      *Library
	handle   int32
	info     driver.DeviceInfo
	maxPitch int
	optIn    bool // a kernel must ask for all the local memory
	physical PhysicalProperties

	mu      sync.Mutex
	holders int
	// These change only while nobody holds the device, so a holder needs no lock.
	context          uintptr
	entered, implied ffi.Caller

	markers spares // untimed events, for Finish
	bounces spares // device buffers, for copies within the host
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
		d.context, d.entered, d.implied = context, backend.Enter(context), backend.Imply(context)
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
	if d.holders--; d.holders > 0 {
		return nil
	}
	// These fail only in a broken context, which its users have heard about.
	for _, event := range d.markers.drain() {
		d.lib.EventDestroy(d.entered, event)
	}
	for _, buffer := range d.bounces.drain() {
		d.lib.Free(d.entered, buffer)
	}
	return d.lib.backend.Release(d.handle)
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
		addr, status = l.AllocHost(d.entered, size, l.HostPortable|l.HostMapped|l.rules.HostFlags)
		if !status.OK() {
			return 0, l.failOnHost(status)
		}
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

// spares keeps a device's idle handles until its last Release.
type spares struct {
	mu   sync.Mutex
	idle []uintptr
}

// take returns an idle handle, or else a new one.
func (s *spares) take(create func() (uintptr, ffi.Status)) (uintptr, ffi.Status) {
	s.mu.Lock()
	if last := len(s.idle) - 1; last >= 0 {
		handle := s.idle[last]
		s.idle = s.idle[:last]
		s.mu.Unlock()
		return handle, ffi.Status{}
	}
	s.mu.Unlock()
	return create()
}

func (s *spares) put(handle uintptr) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idle = append(s.idle, handle)
}

func (s *spares) drain() []uintptr {
	s.mu.Lock()
	defer s.mu.Unlock()
	idle := s.idle
	s.idle = nil
	return idle
}
