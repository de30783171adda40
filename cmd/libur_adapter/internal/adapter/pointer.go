package adapter

import (
	"runtime/debug"
	"slices"
	"unsafe"

	"github.com/urgo-project/urgo/cmd/libur_adapter/internal/abi"
	"github.com/urgo-project/urgo/internal/raw"
	"github.com/urgo-project/urgo/ur"
)

// This file finds out what memory an address of the program's is.

// A place is memory that a driver knows, or else the program's own.
type place struct {
	memory   ur.Memory
	pageable []byte
}

func (p place) from(offset, size int) place {
	if p.pageable != nil {
		return place{pageable: p.pageable[offset : offset+size]}
	}
	return place{memory: p.memory.Slice(offset, offset+size)}
}

// pointer finds out what an address of the program's is.
func (w *work) pointer(addr uintptr, size int) place {
	if size == 0 {
		return place{pageable: []byte{}}
	}
	if m, ok := w.context.own(addr, addr, size); ok {
		return place{memory: m}
	}
	info, err := w.context.impl.PointerInfo(addr)
	w.note(err)
	switch {
	case info.Kind != ur.MemoryUnknown:
		if m, ok := w.context.own(info.Base, addr, size); ok {
			return place{memory: m}
		}
		return place{memory: w.view(addr, size)}
	case w.context.wasFreed(addr) || !readable(addr) || !readable(addr+uintptr(size)-1):
		w.note(fail(abi.ErrAdapterSpecific, "the %d bytes at %#x are neither USM nor host memory; were they freed?", size, addr))
		return place{}
	}
	return place{pageable: raw.Bytes(addr, size)}
}

// own returns a view of the context's USM that starts at base, if that holds the bytes. It saves searching for addr.
func (c *context) own(base, addr uintptr, size int) (ur.Memory, bool) {
	c.mu.Lock()
	a := c.allocations[base]
	c.mu.Unlock()
	if a == nil {
		return ur.Memory{}, false
	}
	offset := int(addr - a.whole.Addr())
	m := a.whole.Slice(offset, offset+size)
	return m, m.Addr() != 0
}

// usm is pointer for a command that takes no pageable memory.
func (w *work) usm(addr uintptr, size int) ur.Memory {
	info, err := w.context.impl.PointerInfo(addr)
	w.note(err)
	if info.Kind == ur.MemoryUnknown {
		w.note(fail(abi.ErrInvalidMemObject, "%#x is not USM", addr))
		return ur.Memory{}
	}
	return w.view(addr, size)
}

// readable tells the host's memory from a device pointer that was freed.
//
//go:noinline
func readable(addr uintptr) (ok bool) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() { ok = recover() == nil }()
	peek(addr)
	return true
}

//go:noinline
func peek(addr uintptr) byte { return *abi.At[byte](addr) }

// freedRanges are the latest allocations that were freed. A simulated device's freed memory
// stays readable, so nothing else tells it from the host's. It forgets them long before the
// simulator lets anything else have their addresses.
type freedRanges struct {
	latest []*allocation
	bytes  int
}

func (f *freedRanges) add(a *allocation) {
	const most, mostBytes = 256, 1 << 30
	f.latest, f.bytes = append(f.latest, a), f.bytes+a.size
	for len(f.latest) > most || f.bytes > mostBytes {
		f.latest, f.bytes = f.latest[1:], f.bytes-f.latest[0].size
	}
}

func (c *context) wasFreed(addr uintptr) bool {
	if !c.devices[0].info.ChecksAccess {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.ContainsFunc(c.freed.latest, func(a *allocation) bool { return addr-a.addr < uintptr(a.size) })
}

func (p place) addr() uintptr {
	if p.pageable != nil {
		return uintptr(unsafe.Pointer(unsafe.SliceData(p.pageable)))
	}
	return p.memory.Addr()
}
