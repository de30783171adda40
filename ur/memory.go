package ur

import (
	"fmt"
	"slices"

	"github.com/urgo-project/urgo/internal/raw"
	"github.com/urgo-project/urgo/ur/driver"
	"github.com/urgo-project/urgo/ur/internal/lifetime"
)

// Memory is a view of the bytes of a USM allocation. Like a slice, it is a small
// value that is cheap to copy. Every view of an allocation dies with its Free.
type Memory struct {
	// An allocation's record is reused after its Free. So the view has its own address and size, and a
	// stale one never shows those of the next allocation.
	of   *allocation
	addr uintptr // 0 if the view was sliced out of range
	size int
	claim
}

// A claim is what a view knows of its allocation. It is a type of its own because the compiler
// keeps only structs of up to four fields in registers, which halves the cost of allocating.
type claim struct {
	life lifetime.Life
	part bool // the view is less than the whole
}

// Addr returns the address at which devices see the first byte.
func (m Memory) Addr() uintptr { return m.addr }

// Size returns the length in bytes.
func (m Memory) Size() int { return m.size }

// Kind returns the kind of the allocation.
func (m Memory) Kind() MemoryKind { return orZero(m.of).kind }

// Device returns the device that the memory lives on or counts against. It is nil
// for host memory. For a reservation, it owns what is mapped at the first byte.
func (m Memory) Device() *Device {
	if m.reservation() != nil {
		return m.mappedOwner()
	}
	return orZero(m.where()).device
}

// Adopted reports whether the view is of memory from [Context.AdoptMemory]. Such a view from
// [Context.MemoryAt] dies with the Free of whoever adopted it, while the memory lives on.
func (m Memory) Adopted() bool { return m.of != nil && m.of.foreign != nil && m.of.foreign.adopted }

// Slice returns the view of bytes i up to j. If that is out of range, every call
// refuses the view with [ErrInvalidSize].
func (m Memory) Slice(i, j int) Memory {
	if m.addr == 0 || i < 0 || j < i || j > m.size {
		return Memory{of: m.of, claim: claim{life: m.life}}
	}
	return Memory{m.of, m.addr + uintptr(i), j - i, claim{m.life, m.part || j-i < m.size}}
}

// Host returns host or shared memory as a slice, which must not be used after Free. Where a device
// has ExclusiveSharedAccess, that of shared memory must not be used while a kernel runs either.
func (m Memory) Host() ([]byte, error) {
	if flaw := m.hold(m.where()); flaw != flawless {
		return nil, flaw.explain("memory", ErrInvalidMemObject)
	}
	defer m.leave()
	if m.Kind() == MemoryDevice {
		return nil, argumentf("memory", ErrInvalidMemObject, "is device memory, which the host cannot reach")
	}
	if f := m.of.foreign; f != nil && f.host != nil {
		return slices.Clip(f.host[m.addr-f.span.Addr:][:m.size]), nil
	}
	return raw.Bytes(m.Addr(), m.size), nil
}

// String names the view in traces and leak reports.
func (m Memory) String() string {
	switch {
	case m.of == nil:
		return "nil memory"
	case m.addr == 0:
		return "memory out of range"
	}
	text := fmt.Sprintf("%d bytes of %v memory at %#x", m.size, m.Kind(), m.Addr())
	if d := m.where().device; d != nil {
		text += " on " + d.String()
	}
	return text
}

// openedOn returns the only device that reaches an import, or nil if peer access decides that.
func (m Memory) openedOn() *Device {
	if m.of.foreign == nil {
		return nil
	}
	return m.of.foreign.openedOn
}

func (m Memory) view() Memory { return m }

func (m Memory) driver() driver.Span {
	return driver.Span{Addr: m.Addr(), Size: m.size, Kind: m.of.kind}
}

func (m Memory) where() *scope {
	if m.of == nil {
		return nil
	}
	return m.of.where()
}

func (m Memory) hold(in *scope) flaw {
	switch {
	case m.of == nil:
		return isNil
	case m.of.home.scope.context != in.context:
		return isForeign
	case m.addr == 0:
		return isOutOfRange
	case !m.of.life.Hold(m.life):
		return isClosed
	}
	return flawless
}

func (m Memory) leave() { m.of.leave() }

func (m Memory) shut() flaw {
	switch {
	case m.of == nil:
		return isNil
	case m.addr == 0:
		return isOutOfRange
	case m.of.foreign != nil && m.of.foreign.permanent:
		return isPermanent
	case m.part:
		return isPartial
	case !m.of.life.Shut(m.life):
		return isClosed
	}
	return flawless
}

func (m Memory) free() error { return m.of.close() }
