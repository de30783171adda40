// Package space is the address space of a simulated machine. Its addresses are
// real addresses of this process, and it knows the exact extent of every allocation.
package space

import (
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/google/btree"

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

// Allocation is a range of addresses that Alloc handed out.
type Allocation struct {
	Base  uintptr
	Size  int
	Kind  driver.MemoryKind
	Owner int // the index of the device that allocated it

	arena *arena
	freed atomic.Bool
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
func (a *Allocation) limit() uintptr { return a.Base + footprint(a.Size) }

func footprint(size int) uintptr {
	gap := min(max(size, Alignment), maxGap)
	return roundUp(uintptr(size+gap), Alignment)
}

// Space is a set of allocations. Its methods are safe for concurrent use.
type Space struct {
	mu     sync.RWMutex
	arenas arenas
	live   *btree.BTreeG[entry]
	bytes  int
	freed  []*Allocation // the latest ones, oldest first
}

type entry struct {
	base       uintptr
	allocation *Allocation
}

// New returns an empty space.
func New() *Space {
	return &Space{live: btree.NewG(32, func(a, b entry) bool { return a.base < b.base })}
}

// Alloc returns size bytes, which cost the host nothing until they are touched.
func (s *Space) Alloc(size int, kind driver.MemoryKind, owner int) (*Allocation, error) {
	if size < 1 || size > maxSize {
		return nil, fmt.Errorf("no host can map %d bytes", size)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	arena, base, err := s.arenas.take(footprint(size))
	if err != nil {
		return nil, fmt.Errorf("the host cannot map %d bytes: %w", size, err)
	}
	a := &Allocation{Base: base, Size: size, Kind: kind, Owner: owner, arena: arena}
	s.live.ReplaceOrInsert(entry{base, a})
	s.bytes += size
	return a, nil
}

// Free frees and returns the live allocation with exactly this extent, or returns nil.
func (s *Space) Free(base uintptr, size int) *Allocation {
	s.mu.Lock()
	defer s.mu.Unlock()
	a := s.below(base)
	if a == nil || a.Base != base || a.Size != size {
		return nil
	}
	a.freed.Store(true)
	s.live.Delete(entry{base: base})
	s.bytes -= size
	s.freed = append(s.freed[max(len(s.freed)+1-remembered, 0):], a)
	s.discardPages(a)
	s.arenas.give(a.arena)
	return a
}

// discardPages gives the host the pages of a that no present or future neighbour shares.
func (s *Space) discardPages(a *Allocation) {
	from, to := roundDown(a.Base, pageSize), roundUp(a.limit(), pageSize)
	if before := s.below(a.Base); before != nil && before.End() > from {
		from += pageSize
	}
	if after := s.below(to - 1); a.arena.next < to || after != nil && after.Base > a.Base {
		to -= pageSize
	}
	if from < to {
		discard(from, to-from)
	}
}

// below returns the last live allocation that starts at or before addr, or nil.
func (s *Space) below(addr uintptr) (a *Allocation) {
	s.live.DescendLessOrEqual(entry{base: addr}, func(e entry) bool {
		a = e.allocation
		return false
	})
	return a
}

// Find returns the live allocation that addr points into or just past, or nil.
func (s *Space) Find(addr uintptr) *Allocation {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if a := s.below(addr); a != nil && addr <= a.End() {
		return a
	}
	return nil
}

// Blame returns the allocation that a stray address most likely belongs to, or nil:
// a live or lately freed one that holds it or whose gap does. It is slow.
func (s *Space) Blame(addr uintptr) *Allocation {
	s.mu.RLock()
	defer s.mu.RUnlock()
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
	return s.live.Len(), s.bytes
}

// Trim gives the host the addresses that are held only to delay their reuse.
func (s *Space) Trim() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.arenas.trim()
}
