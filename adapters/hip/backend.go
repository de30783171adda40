package hip

import (
	"bytes"
	"cmp"
	"unsafe"

	"github.com/urgo-project/urgo/adapters/internal/ffi"
	"github.com/urgo-project/urgo/adapters/internal/gpu"
	"github.com/urgo-project/urgo/ur/driver"
)

type backend struct {
	functions
	constants
	lib              *gpu.Library
	rules            gpu.Rules
	hasOldProperties bool
}

func (b *backend) ErrorName(code int32) string {
	return ffi.TextAt(b.errorName(b.rules.Anywhere, code))
}

func (b *backend) Identify(device int32, info *driver.DeviceInfo) error {
	var old oldProperties
	var current newProperties
	properties, architecture := unsafe.Pointer(&current), current.GcnArchName[:]
	if b.hasOldProperties {
		properties, architecture = unsafe.Pointer(&old), old.GcnArchName[:]
	}
	status := b.properties(b.rules.Anywhere, properties, device)
	info.Architecture = ffi.Text(architecture)
	info.Name = cmp.Or(info.Name, info.Architecture)
	if bytes.HasPrefix(info.UUID[:], []byte("XX")) { // HIP's way of saying none
		info.UUID = uuidAt(info.PCIAddress)
	}
	return b.lib.Check(status)
}

func (b *backend) Pointer(addr uintptr) (gpu.Pointer, error) {
	l, on := b.lib, b.rules.Anywhere
	var p pointer
	status := b.pointerAttributes(on, unsafe.Pointer(&p), addr)
	switch {
	case status.Code == l.InvalidValue, status.OK() && p.IsManaged == 0 && p.Type != l.MemoryHost && p.Type != l.MemoryDevice:
		return gpu.Pointer{}, nil // how releases before and from 6.0 answer an unknown address
	case !status.OK():
		return gpu.Pointer{}, l.Fail(status)
	}
	base, size, status := l.AddressRange(on, addr)
	if status.OK() && base == 0 {
		// Registered memory has no base there. It has one at the host's address, which addr need not be.
		var hostBase uintptr
		status = b.pointerAttribute(on, unsafe.Pointer(&hostBase), b.pointerHostBase, addr)
		base = addr - (p.HostPointer - hostBase)
	}
	if status.Code == b.notFound || status.Code == b.invalidPointer || status.Code == l.InvalidValue { // freed or unregistered since the first call
		return gpu.Pointer{}, nil
	}
	found := gpu.Pointer{Type: p.Type, Managed: p.IsManaged != 0, Ordinal: p.Device, Base: base, Size: size, AtHost: p.HostPointer, AtDevice: p.DevicePointer}
	return found, l.Check(status)
}

func (b *backend) EnablePeer(on ffi.Caller, peer uintptr) ffi.Status {
	return b.enablePeer(on, int32(peer), 0)
}

func (b *backend) DisablePeer(on ffi.Caller, peer uintptr) ffi.Status {
	return b.disablePeer(on, int32(peer))
}

func (b *backend) Load(on ffi.Caller, image uintptr) (uintptr, error) {
	module, status := b.moduleLoad(on, image)
	return module, b.lib.Check(status)
}

func (b *backend) WaitValue(on ffi.Caller, stream, counter uintptr, value int) ffi.Status {
	const everyBit = ^uintptr(0)
	return b.waitValue(on, stream, counter, uintptr(value), b.lib.WaitAtLeast, everyBit)
}
