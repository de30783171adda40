package space

import "os"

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
	base, next, end uintptr
	live            int
}

type arenas struct {
	current *arena
	spent   []*arena // oldest first
}

func (as *arenas) take(size uintptr) (*arena, uintptr, error) {
	if as.current == nil || size > as.current.end-as.current.next {
		length := max(roundUp(size, pageSize), arenaSize)
		base, err := reserve(length)
		if err != nil {
			return nil, 0, err
		}
		as.replace(&arena{base: base, next: base, end: base + length})
	}
	a := as.current
	base := a.next
	if err := commit(base, size); err != nil {
		return nil, 0, err
	}
	a.next += size
	a.live++
	return a, base, nil
}

// give undoes one take.
func (as *arenas) give(a *arena) {
	if a.live--; a.live == 0 && a != as.current {
		as.retire(a)
	}
}

func (as *arenas) replace(next *arena) {
	if old := as.current; old != nil && old.live == 0 {
		as.retire(old)
	}
	as.current = next
}

func (as *arenas) retire(a *arena) {
	as.spent = append(as.spent, a)
	as.keep(quarantined)
}

func (as *arenas) keep(n int) {
	for len(as.spent) > n {
		oldest := as.spent[0]
		release(oldest.base, oldest.end-oldest.base)
		as.spent = as.spent[1:]
	}
}

func (as *arenas) trim() {
	as.replace(nil)
	as.keep(0)
}
