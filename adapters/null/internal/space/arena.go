package space

import (
	"os"
	"slices"

	"github.com/urgo-project/urgo/adapters/null/internal/shm"
)

const (
	// arenaSize is large because a process may have only some 65,000 mappings.
	arenaSize = 1 << 30
	// quarantined is how many used-up arenas stay mapped, so that nothing else gets
	// their addresses.
	quarantined = 16
)

var pageSize = uintptr(os.Getpagesize())

func roundDown(n, unit uintptr) uintptr { return n &^ (unit - 1) }
func roundUp(n, unit uintptr) uintptr   { return roundDown(n+unit-1, unit) }

// An arena is one mapping. It hands out each of its addresses once, in order.
type arena struct {
	set             *arenas
	base, next, end uintptr
	live            int

	heap   *shm.Heap // nil if no other process can map the arena
	offset int64     // of base in the heap
}

// discard drops the contents of whole pages.
func (a *arena) discard(addr, size uintptr) {
	if a.heap != nil {
		shm.Discard(addr, size)
	} else {
		discard(addr, size)
	}
}

// give undoes one take.
func (a *arena) give() {
	if a.live--; a.live == 0 && a != a.set.current {
		a.set.retire(a)
	}
}

type arenas struct {
	heap    *shm.Heap // backs new arenas, unless it is nil
	current *arena
	spent   []*arena // oldest first
}

func (as *arenas) take(size, alignment uintptr) (*arena, uintptr, error) {
	if a := as.current; a == nil || roundUp(a.next, alignment)+size > a.end {
		if err := as.grow(max(roundUp(size+alignment, pageSize), arenaSize)); err != nil {
			return nil, 0, err
		}
	}
	a := as.current
	base := roundUp(a.next, alignment)
	if err := commit(base, size); err != nil {
		return nil, 0, err
	}
	a.next = base + size
	a.live++
	return a, base, nil
}

func (as *arenas) grow(length uintptr) error {
	base, err := reserve(length)
	if err != nil {
		return err
	}
	a := &arena{set: as, base: base, next: base, end: base + length, heap: as.heap}
	if a.heap != nil {
		if a.offset, err = a.heap.Grow(base, length); err != nil {
			release(base, length)
			return err
		}
	}
	as.replace(a)
	return nil
}

func (as *arenas) replace(next *arena) {
	if old := as.current; old != nil && old.live == 0 {
		as.retire(old)
	}
	as.current = next
}

func (as *arenas) retire(a *arena) {
	if a.heap == as.heap { // a closed heap is its importers' alone
		a.discard(a.base, a.end-a.base)
	}
	as.spent = append(as.spent, a)
	as.keep(quarantined)
}

func (as *arenas) keep(n int) {
	for len(as.spent) > n {
		oldest := as.spent[0]
		release(oldest.base, oldest.end-oldest.base)
		as.spent = slices.Delete(as.spent, 0, 1)
	}
}

func (as *arenas) trim() {
	as.replace(nil)
	as.keep(0)
}
