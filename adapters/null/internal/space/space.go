// Package space is the address space of a simulated machine. Its addresses are
// real addresses of this process, and it knows the exact extent of every allocation.
package space

import (
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/google/btree"

	"github.com/urgo-project/urgo/internal/round"
	"github.com/urgo-project/urgo/ur/driver"
)

const (
	// Alignment divides the base of every allocation.
	Alignment = 256
	// maxGap bounds the unused space after an allocation, which grows with its size.
	maxGap = 1 << 20
	// maxSize is above what any host can map, and keeps sums from overflowing.
	maxSize = 1 << 56
	// remembered is how many freed allocations an error can still name.
	remembered = 4096
)

// Origin says how an allocation came about.
type Origin int

// The origins, each named after the method of [Space] that makes it.
const (
	Allocated Origin = iota
	Registered
	Imported
	Reserved
)

// Allocation is a range of addresses that devices know.
type Allocation struct {
	Base   uintptr
	Size   int
	Kind   driver.MemoryKind
	Owner  int // the index of the device that allocated it
	Origin Origin
	Pooled bool

	exported bool
	freed    atomic.Bool
	arena    *arena    // nil for registered memory
	mappings *mappings // of a reservation
	backing  *Backing  // nil for a reservation, and unless the space sanitizes
	shift    uintptr   // the arena's
}

// End returns the address after the last byte.
func (a *Allocation) End() uintptr { return a.Base + uintptr(a.Size) }

// Freed reports whether the allocation has been freed.
func (a *Allocation) Freed() bool { return a.freed.Load() }

// Holds reports whether size bytes at addr lie inside the allocation.
func (a *Allocation) Holds(addr uintptr, size int) bool {
	return size <= a.Size && addr-a.Base <= uintptr(a.Size-size)
}

// limit returns the end of the gap that follows the allocation.
func (a *Allocation) limit() uintptr {
	if a.arena == nil {
		return a.End()
	}
	return a.Base + footprint(a.Size)
}

func footprint(size int) uintptr {
	gap := min(max(size, Alignment), maxGap)
	return round.Up(uintptr(size+gap), Alignment)
}

// Space is a set of allocations. Its methods are safe for concurrent use.
type Space struct {
	mu       sync.RWMutex
	private  arenas
	device   arenas // in a heap that other processes can map, where the system has one
	noHeap   error  // why there is none
	borrowed arenas // for imports and reservations, whose pages come from other files

	externals *externals // nil unless the space sanitizes
	host      host

	taken     *btree.BTreeG[entry] // the live allocations and the lingering ones
	lingering []*Allocation        // freed here, but open in another process
	bytes     int
	freed     []*Allocation // the latest ones, oldest first
}

type entry struct {
	base       uintptr
	allocation *Allocation
}

// New returns an empty space.
func New() *Space {
	return &Space{
		device:   arenas{hostless: true},
		borrowed: arenas{hostless: true},
		taken:    btree.NewG(32, func(a, b entry) bool { return a.base < b.base }),
	}
}

// Alloc returns size zeros, which cost the host nothing until they are touched.
func (s *Space) Alloc(size int, kind driver.MemoryKind, owner int) (*Allocation, error) {
	return s.alloc(driver.AllocRequest{Kind: kind, Size: size}, owner, true)
}

// AllocFor is Alloc for a request of the runtime. A sanitizing space gives junk, not zeros.
func (s *Space) AllocFor(request driver.AllocRequest, owner int) (*Allocation, error) {
	return s.alloc(request, owner, false)
}

func (s *Space) alloc(request driver.AllocRequest, owner int, zeroed bool) (*Allocation, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	set := &s.private
	if request.Kind == driver.MemoryDevice {
		s.openHeap()
		set = &s.device
	}
	a := &Allocation{Size: request.Size, Kind: request.Kind, Owner: owner, Pooled: request.Pooled}
	alignment := uintptr(Alignment)
	// Whoever asks for whole pages may mean to export them. And protection goes by the page.
	if uintptr(a.Size)%pageSize == 0 || set.log != nil && !set.hostless {
		alignment = pageSize
	}
	if err := set.place(a, alignment, 0); err != nil {
		return nil, err
	}
	switch {
	case !s.sanitizing():
	case zeroed:
		a.backing = &Backing{Size: a.Size, Zeroed: true}
	default:
		a.backing = newJunkBacking(a.Size)
		if a.Kind != driver.MemoryDevice {
			a.backing.settle(fillerAt(a.Base + a.shift))
		}
	}
	s.insert(a)
	return a, nil
}

// place gives a its addresses, which start skip bytes after a multiple of alignment.
func (as *arenas) place(a *Allocation, alignment, skip uintptr) (err error) {
	if a.Size < 1 || a.Size > maxSize || alignment > maxSize {
		return fmt.Errorf("no host can map %d bytes", a.Size)
	}
	if a.arena, a.Base, err = as.take(round.Up(skip+footprint(a.Size), min(alignment, pageSize)), alignment); err != nil {
		return fmt.Errorf("the host cannot map %d bytes: %w", a.Size, err)
	}
	a.Base += skip
	a.shift = a.arena.shift
	return nil
}

func (s *Space) insert(a *Allocation) {
	s.taken.ReplaceOrInsert(entry{a.Base, a})
	s.bytes += a.Size
}

// Register makes host memory of other code known. If part of it is known already, it
// returns the allocation that is in the way.
func (s *Space) Register(base uintptr, size, owner int) (overlap *Allocation) {
	s.mu.Lock()
	defer s.mu.Unlock()
	a := &Allocation{Base: base, Size: size, Kind: driver.MemoryHost, Owner: owner, Origin: Registered}
	if last := s.below(a.End() - 1); last != nil && last.End() > base {
		return last
	}
	if s.sanitizing() {
		a.backing = &Backing{Size: size}
	}
	s.insert(a)
	return nil
}

// Free frees and returns what Alloc returned with exactly this extent, or returns nil.
func (s *Space) Free(base uintptr, size int) *Allocation { return s.Remove(Allocated, base, size) }

// Remove is Free for an allocation of any one origin.
func (s *Space) Remove(origin Origin, base uintptr, size int) *Allocation {
	s.mu.Lock()
	defer s.mu.Unlock()
	a := s.exactly(origin, base, size)
	if a == nil {
		return nil
	}
	s.collect()
	a.freed.Store(true)
	s.bytes -= size
	s.freed = append(s.freed[max(len(s.freed)+1-remembered, 0):], a)
	s.sweep()
	if !s.linger(a) {
		s.vacate(a)
	}
	return a
}

func (s *Space) exactly(origin Origin, base uintptr, size int) *Allocation {
	if a := s.below(base); a != nil && !a.Freed() && a.Origin == origin && a.Base == base && a.Size == size {
		return a
	}
	return nil
}

// vacate gives the host the pages of a that no present or future neighbour shares.
func (s *Space) vacate(a *Allocation) {
	s.taken.Delete(entry{base: a.Base})
	if a.arena == nil {
		return
	}
	defer a.arena.give()
	if a.Origin != Allocated {
		a.unmapPages()
		return
	}
	s.closeFreed(a)
	from, to := round.Down(a.Base, pageSize), round.Up(a.limit(), pageSize)
	if before := s.below(a.Base); before != nil && before.End() > from {
		from += pageSize
	}
	if after := s.below(to - 1); a.arena.next < to || after != nil && after.Base > a.Base {
		to -= pageSize
	}
	if from < to {
		a.arena.discard(from, to-from)
	}
}

// below returns the last live or lingering allocation that starts at or before addr, or nil.
func (s *Space) below(addr uintptr) (a *Allocation) {
	s.taken.DescendLessOrEqual(entry{base: addr}, func(e entry) bool {
		a = e.allocation
		return false
	})
	return a
}

// Find returns the live allocation that addr points into or just past, or nil.
func (s *Space) Find(addr uintptr) *Allocation {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if a := s.below(addr); a != nil && addr <= a.End() && !a.Freed() {
		return a
	}
	return nil
}

// Touching returns the last live allocation that has a byte in the range, or nil.
func (s *Space) Touching(addr uintptr, size int) (a *Allocation) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	s.taken.DescendLessOrEqual(entry{base: addr + uintptr(size) - 1}, func(e entry) bool {
		touches := e.allocation.End() > addr
		if touches && !e.allocation.Freed() {
			a = e.allocation
		}
		return touches && a == nil
	})
	return a
}

// Blame returns the allocation that a stray address most likely belongs to, or nil:
// a live or lately freed one that holds it or whose gap does. It is slow.
func (s *Space) Blame(addr uintptr) *Allocation {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.blame(addr)
}

func (s *Space) blame(addr uintptr) *Allocation {
	if a := s.below(addr); a != nil && addr < a.limit() {
		return a
	}
	for i := len(s.freed) - 1; i >= 0; i-- {
		if a := s.freed[i]; a.Base <= addr && addr < a.limit() {
			return a
		}
	}
	return nil
}

// Live counts the live allocations and their bytes.
func (s *Space) Live() (allocations, bytes int) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.taken.Len() - len(s.lingering), s.bytes
}

// Trim gives the host the addresses that are held only to delay their reuse, and the
// descriptor of a space without live allocations.
func (s *Space) Trim() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.taken.Len() == len(s.lingering) {
		s.closeHeap()
	}
	s.collect()
	s.private.trim()
	s.borrowed.trim()
	s.device.trim()
}

// Pinned calls use, during which no allocation is freed. It must not call the space.
func (s *Space) Pinned(use func()) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	use()
}
