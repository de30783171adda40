package adapter

import (
	"bytes"
	"cmp"
	"errors"
	"math/bits"
	"slices"

	"github.com/urgo-project/urgo/cmd/libur_adapter/internal/abi"
	"github.com/urgo-project/urgo/internal/raw"
	"github.com/urgo-project/urgo/ur"
)

// A buffer is a range of a storage: all of it, unless it has a parent.
type buffer struct {
	object
	context      *context
	parent       *buffer
	store        *storage
	flags        abi.MemFlags
	offset, size int
	host         uintptr // where the program wants it mapped, or 0
}

const (
	accessFlags = abi.MemFlagReadWrite | abi.MemFlagWriteOnly | abi.MemFlagReadOnly
	hostFlags   = abi.MemFlagUseHostPointer | abi.MemFlagAllocHostPointer | abi.MemFlagAllocCopyHostPointer
)

func memBufferCreate(c *context, flags abi.MemFlags, size int, properties *abi.BufferProperties, out *abi.Handle) error {
	switch {
	case bits.OnesCount32(uint32(flags&accessFlags)) > 1:
		return fail(abi.ErrInvalidValue, "the flags %#x contradict each other", flags)
	case !c.fits(size):
		return fail(abi.ErrInvalidBufferSize, "%d bytes are more than any device has", size)
	}
	b := &buffer{context: c, store: newStorage(c, size), flags: flags, size: size}
	if flags&abi.MemFlagUseHostPointer != 0 {
		b.host, b.store.initial = properties.Host, raw.Bytes(properties.Host, size)
	} else if flags&abi.MemFlagAllocCopyHostPointer != 0 {
		b.store.initial = bytes.Clone(raw.Bytes(properties.Host, size))
	}
	b.publish(out)
	return nil
}

func (c *context) fits(size int) bool {
	return slices.ContainsFunc(c.devices, func(d *device) bool { return size <= d.info.MemorySize })
}

func memBufferPartition(parent *buffer, flags abi.MemFlags, _ abi.BufferCreateType, region *abi.BufferRegion, out *abi.Handle) error {
	origin, size := region.Origin.Int(), region.Size.Int()
	inherited := parent.flags & (abi.MemFlagWriteOnly | abi.MemFlagReadOnly)
	switch {
	case parent.parent != nil:
		return fail(abi.ErrInvalidMemObject, "a sub-buffer cannot be partitioned")
	case origin+size > parent.size:
		return fail(abi.ErrInvalidBufferSize, "%d bytes at %d leave the buffer's %d", size, origin, parent.size)
	case flags&hostFlags != 0, inherited != 0 && flags&^inherited != 0:
		return fail(abi.ErrInvalidValue, "the flags %#x do not suit the parent's %#x", flags, parent.flags)
	}
	b := &buffer{context: parent.context, parent: parent, store: parent.store, flags: flags | inherited, offset: origin, size: size}
	if parent.host != 0 {
		b.host = parent.host + uintptr(origin)
	}
	parent.retain()
	b.publish(out)
	return nil
}

// memBufferCreateWithNativeHandle takes the rest of the allocation that holds an address.
func memBufferCreateWithNativeHandle(addr uintptr, c *context, properties *abi.MemNativeProperties, out *abi.Handle) error {
	if properties != nil && properties.IsNativeHandleOwned {
		return errOwnership("allocation")
	}
	info, err := c.impl.PointerInfo(addr)
	if err != nil {
		return err
	}
	d := cmp.Or(c.adapter.deviceOf(info.Device), c.devices[0])
	if info.Kind == ur.MemoryUnknown || c.has(d) != nil {
		return fail(abi.ErrInvalidMemObject, "%#x is not memory of a device of the context", addr)
	}
	m, err := c.impl.AdoptMemory(addr, info.Size-int(addr-info.Base))
	if err != nil {
		return err
	}
	b := &buffer{context: c, store: newStorage(c, m.Size()), flags: abi.MemFlagReadWrite, size: m.Size()}
	b.store.replicas[d] = &replica{memory: m, current: true}
	b.store.home = d
	b.publish(out)
	return nil
}

func (b *buffer) publish(out *abi.Handle) {
	b.context.retain()
	*out = b.context.adapter.publish(b, abi.KindMem)
}

func (b *buffer) end() error {
	if b.parent != nil {
		return errors.Join(release(b.parent), release(b.context))
	}
	return errors.Join(b.store.free(), release(b.context))
}

func memGetInfo(b *buffer, property abi.MemInfo) (any, error) {
	return choose(property, map[abi.MemInfo]any{
		abi.MemInfoSize:           b.size,
		abi.MemInfoContext:        b.context.handle(),
		abi.MemInfoReferenceCount: b.references(),
	})
}

// memGetNativeHandle makes the device's copy the only current one, since other code may write to it.
func memGetNativeHandle(b *buffer, d *device, out *uintptr) error {
	c := b.context
	if d == nil && len(c.devices) > 1 {
		return fail(abi.ErrInvalidNullHandle, "the buffer has an address on each of %d devices", len(c.devices))
	}
	d = cmp.Or(d, c.devices[0])
	if err := c.has(d); err != nil {
		return err
	}
	m, err := b.on(site{c, d})
	if err != nil {
		return err
	}
	*out = m.Addr()
	return b.store.settle(d, writes)
}

// on returns the buffer's memory on a device, which holds its contents only once it is acquired.
func (b *buffer) on(s site) (ur.Memory, error) {
	if b.context != s.context && b.context.has(s.device) != nil {
		return ur.Memory{}, fail(abi.ErrInvalidMemObject, "the buffer belongs to a context without %v", s.device.impl)
	}
	m, err := b.store.on(s.device)
	return m.Slice(b.offset, b.offset+b.size), err
}

// buffer adds a range of a buffer to the work.
func (w *work) buffer(b *buffer, offset, size int, how access) ur.Memory {
	if offset+size > b.size {
		w.note(fail(abi.ErrInvalidSize, "%d bytes at %d leave the buffer's %d", size, offset, b.size))
	}
	m, err := b.on(w.site)
	w.note(err)
	w.uses = append(w.uses, use{b, how})
	if b.context != w.context && w.err == nil {
		m = w.view(m.Addr(), m.Size())
	}
	return m.Slice(offset, offset+size)
}
