package gpu

import (
	"unsafe"

	"github.com/urgo-project/urgo/adapters/internal/ffi"
	"github.com/urgo-project/urgo/ur/driver"
)

var (
	_ driver.IPCDevice      = (*device)(nil)
	_ driver.IPCEventDevice = (*device)(nil)
)

// readToken fills in the bytes of a vendor's handle.
func (l *Library) readToken(handle, token []byte) error {
	copy(handle, token)
	if len(token) != len(handle) {
		return driver.Errorf(driver.ErrInvalidIPCHandle, "%s's handles have %d bytes, not %d", l.vendor.Platform, len(handle), len(token))
	}
	return nil
}

func (d *device) NewIPCEvent() (driver.Event, []byte, error) {
	l := d.lib
	native, status := l.EventCreate(d.entered, l.EventUntimed|l.EventInterprocess)
	if !status.OK() {
		return nil, nil, l.Fail(status)
	}
	var handle RawIPCEventHandle
	if status := l.IPCExportEvent(d.entered, unsafe.Pointer(&handle), native); !status.OK() {
		l.EventDestroy(d.entered, native) // the first failure says more
		return nil, nil, l.Fail(status)
	}
	return &event{device: d, handle: native, ipc: true}, handle.Bytes[:], nil
}

func (d *device) OpenIPCEvent(token []byte) (driver.Event, error) {
	var handle RawIPCEventHandle
	if err := d.lib.readToken(handle.Bytes[:], token); err != nil {
		return nil, err
	}
	native, status := d.lib.IPCOpenEvent(d.entered, handle.Bytes)
	if !status.OK() {
		return nil, d.lib.refuse(driver.ErrInvalidIPCHandle, status)
	}
	return &event{device: d, handle: native, ipc: true}, nil
}

func (d *device) ExportMemory(memory driver.Span) ([]byte, error) {
	var handle RawIPCHandle
	if status := d.lib.IPCExport(d.entered, unsafe.Pointer(&handle), memory.Addr); !status.OK() {
		return nil, d.lib.Fail(status)
	}
	return handle.Bytes[:], nil
}

func (d *device) OpenMemory(token []byte) (driver.Span, error) {
	l := d.lib
	var handle RawIPCHandle
	if err := l.readToken(handle.Bytes[:], token); err != nil {
		return driver.Span{}, err
	}
	addr, status := l.IPCOpen(d.entered, handle.Bytes, l.IPCOpenFlags)
	if !status.OK() {
		return driver.Span{}, l.refuse(driver.ErrInvalidIPCHandle, status)
	}
	base, size, status := l.AddressRange(d.entered, addr)
	if !status.OK() {
		_ = d.CloseMemory(driver.Span{Addr: addr}) // the first failure says more
		return driver.Span{}, l.refuse(driver.ErrInvalidIPCHandle, status)
	}
	return driver.Span{Addr: addr, Size: int(base + size - addr), Kind: driver.MemoryDevice}, nil
}

func (d *device) CloseMemory(memory driver.Span) error {
	l := d.lib
	if l.rules.SettleBeforeClose {
		// This waits for no kernel: ur closes memory only while these same devices are idle.
		for visitor := range d.visitors.Range {
			visitor.(*device).settle()
		}
		d.settle()
	}
	if status := l.IPCClose(d.entered, memory.Addr); !status.OK() {
		return l.Fail(status)
	}
	if l.rules.Detach != nil {
		l.rules.Detach(memory.Addr)
	}
	return nil
}

// settle has the library drop the device's finished commands. A free does that on every
// release, whereas a synchronize may return as soon as the hardware is done.
func (d *device) settle() {
	// A device that is full or broken must still close its memory, so a failure is let pass.
	_ = d.whileRetained(func() ffi.Status {
		addr, status := d.lib.AllocDevice(d.entered, 1)
		if !status.OK() {
			return status
		}
		return d.lib.Free(d.entered, addr)
	})
}
