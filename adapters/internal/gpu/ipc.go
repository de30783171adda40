package gpu

import (
	"unsafe"

	"github.com/urgo-project/urgo/ur/driver"
)

var _ driver.IPCDevice = (*device)(nil)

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
	if copy(handle.Bytes[:], token); len(token) != len(handle.Bytes) {
		return driver.Span{}, driver.Errorf(driver.ErrInvalidIPCHandle, "%s's handles have %d bytes, not %d", l.vendor.Platform, len(handle.Bytes), len(token))
	}
	addr, status := l.IPCOpen(d.entered, handle.Bytes, l.IPCOpenFlags)
	if !status.OK() {
		return driver.Span{}, l.refuse(driver.ErrInvalidIPCHandle, status)
	}
	base, size, status := l.AddressRange(d.entered, addr)
	if !status.OK() {
		l.IPCClose(d.entered, addr)
		return driver.Span{}, l.refuse(driver.ErrInvalidIPCHandle, status)
	}
	return driver.Span{Addr: addr, Size: int(base + size - addr), Kind: driver.MemoryDevice}, nil
}

func (d *device) CloseMemory(memory driver.Span) error {
	return d.lib.Check(d.lib.IPCClose(d.entered, memory.Addr))
}
