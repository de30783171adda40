package null

import (
	"encoding/binary"
	"fmt"

	"github.com/urgo-project/urgo/adapters/null/internal/sanitizer"
	"github.com/urgo-project/urgo/adapters/null/internal/space"
	"github.com/urgo-project/urgo/adapters/null/internal/space/watch"
	"github.com/urgo-project/urgo/ur/driver"
)

// This file tells the sanitizer what is behind an address, and what the host has touched.

// shadowPage is the unit in which the sanitizer's offsets and the addresses agree.
const shadowPage = 4096

func (k *checker) locate(addr uintptr) sanitizer.Extent {
	a := k.machine.space.Find(addr)
	if a == nil {
		return sanitizer.Extent{}
	}
	return k.extent(a, addr, sanitizer.Stack{})
}

// extent returns the sanitizer's region behind an address. If there is none yet it makes one, and
// reports will name stack as the call that allocated it.
func (k *checker) extent(a *space.Allocation, addr uintptr, stack sanitizer.Stack) sanitizer.Extent {
	b, offset := a.Backing(addr)
	if b == nil {
		return sanitizer.Extent{}
	}
	base := addr - uintptr(offset)
	origin := uint64(base % shadowPage)
	if b.Shadow.Load() == nil {
		b.Shadow.CompareAndSwap(nil, sanitizer.NewRegion(sanitizer.RegionInfo{
			Name:        k.name(a, base, b.Size),
			Origin:      origin,
			Size:        origin + uint64(b.Size),
			Fresh:       !b.Zeroed && a.Origin != space.Registered,
			HostReaches: a.Kind != driver.MemoryDevice,
			Stack:       stack,
		}))
	}
	region := b.Shadow.Load().(*sanitizer.Region)
	if b.External() {
		region.Open()
	}
	return sanitizer.Extent{Base: base, End: base + uintptr(b.Size), Region: region, Offset: origin, Bytes: a.Bytes}
}

func (k *checker) name(a *space.Allocation, base uintptr, size int) string {
	if m := a.Mapping(base); m != nil {
		return fmt.Sprintf("the physical memory (%d bytes) of %v that was mapped at %#x", size, k.machine.devices[m.Owner], base)
	}
	if a.Kind == driver.MemoryHost {
		return fmt.Sprintf("the host allocation %#x (%d bytes)", base, size)
	}
	return fmt.Sprintf("the %v allocation %#x (%d bytes) of %v", a.Kind, base, size, k.machine.devices[a.Owner])
}

// noteOrigin has reports say that the present call has made the memory at addr. K may be nil.
func (k *checker) noteOrigin(addr uintptr) {
	if k == nil {
		return
	}
	if a := k.machine.space.Find(addr); a != nil {
		k.extent(a, addr, sanitizer.Callers())
	}
}

func (k *checker) Staging(memory driver.Span) { k.locate(memory.Addr).Region.Exempt() }

func (k *checker) Allocated(q driver.Queue, memory driver.Span) {
	if region := k.locate(memory.Addr).Region; !region.IsExempt() {
		q.(*queue).order.Renew(region)
	}
}

func (k *checker) FreedExclusively(impl driver.Queue, memory driver.Span) {
	q := impl.(*queue)
	q.mu.Lock()
	defer q.mu.Unlock()
	if region := k.locate(memory.Addr).Region; !region.IsExempt() {
		q.order.Claim(region)
	}
}

// writtenUnseen notes that a NIC writes the memory at addr. K may be nil.
func (k *checker) writtenUnseen(addr uintptr) {
	if k == nil {
		return
	}
	if region := k.locate(addr).Region; region != nil {
		region.Open()
	}
}

// watchHost protects the pinned and shared memory of a command, so that the host's accesses to it are
// caught until the host has waited for the command. What a kernel will touch is not known yet, so all
// the memory that its arguments point at is protected.
func (k *checker) watchHost(checked *sanitizer.Command, c command) {
	forbid := func(memory driver.Span, access watch.Access) {
		if memory.Size == 0 || memory.Kind == driver.MemoryDevice {
			return
		}
		if region := k.locate(memory.Addr).Region; region != nil && !region.IsExempt() {
			checked.WhenWaitedFor(k.machine.space.Forbid(memory.Addr, memory.Size, access))
		}
	}
	forbid(c.reads, watch.Writes)
	forbid(c.writes, watch.All)
	for at := 0; at+pointerSize <= len(c.args); at += pointerSize {
		if a := k.machine.space.Find(uintptr(binary.LittleEndian.Uint64(c.args[at:]))); a != nil {
			forbid(driver.Span{Addr: a.Base, Size: a.Size, Kind: a.Kind}, watch.All)
		}
	}
}

func (k *checker) collectTouches() {
	k.collecting.Lock()
	defer k.collecting.Unlock()
	for _, t := range k.machine.space.Touches() {
		touch := sanitizer.Touch{Addr: t.Addr, Write: t.Write, Stack: sanitizer.StackOf(t.Stack), Freed: t.Freed}
		if t.Allocation != nil {
			e := k.extent(t.Allocation, t.Addr, sanitizer.Stack{})
			touch.Region, touch.Offset = e.Region, e.Offset+uint64(t.Addr-e.Base)
		}
		k.HostTouched(touch)
	}
}
