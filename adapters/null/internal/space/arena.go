package space

import (
	"os"
	"slices"

	"github.com/urgo-project/urgo/adapters/null/internal/shm"
	"github.com/urgo-project/urgo/adapters/null/internal/space/watch"
	"github.com/urgo-project/urgo/internal/round"
)

const (
	// arenaSize is large because a process may have only some 65,000 mappings.
	arenaSize = 1 << 30
	// quarantined is how many used-up arenas stay mapped, so that nothing else gets
	// their addresses.
	quarantined = 16
)

var pageSize = uintptr(os.Getpagesize())

// An arena is one mapping. It hands out each of its addresses once, in order, unless a
// reservation asks for one.
type arena struct {
	set             *arenas
	base, next, end uintptr
	live            int
	mappings        *mappings // of all its reservations, since an access can span adjacent ones

	heap   *shm.Heap // nil if no other process can map the arena
	offset int64     // of base in the heap

	shift  uintptr       // from an address to the simulator's view of it; 0 unless the arena is watched
	region *watch.Region // nil unless the arena is watched
}

// mapFile puts a part of file in place of the pages at addr, in both views.
func (a *arena) mapFile(file *os.File, offset int64, addr, size uintptr) error {
	return a.remap(addr, size, func(view uintptr) error { return shm.Map(file, offset, view, size) })
}

// unmapFile undoes mapFile.
func (a *arena) unmapFile(addr, size uintptr) error {
	return a.remap(addr, size, func(view uintptr) error { return shm.Unmap(view, size) })
}

func (a *arena) remap(addr, size uintptr, change func(view uintptr) error) error {
	if err := change(addr + a.shift); err != nil || a.shift == 0 {
		return err
	}
	defer a.region.Restore(addr, addr+size)
	return change(addr)
}

// back puts a file behind a new arena, if other processes or a second view need one.
func (a *arena) back() (err error) {
	length := a.end - a.base
	var file *os.File
	switch {
	case a.heap != nil:
		file, a.offset, err = a.heap.Grow(length)
	case a.shift != 0:
		if file, err = shm.Create("arena", int(length)); err == nil {
			defer file.Close()
		}
	}
	if file == nil {
		return err
	}
	return a.mapFile(file, a.offset, a.base, length)
}

func (a *arena) release() {
	a.region.Release()
	release(a.base, a.end-a.base+a.shift)
}

// discard drops the contents of whole pages.
func (a *arena) discard(addr, size uintptr) {
	if a.heap != nil || a.shift != 0 {
		shm.Discard(addr+a.shift, size)
	} else {
		discard(addr, size)
	}
}

// give undoes one take.
func (a *arena) give() {
	a.live--
	if a.live == 0 && a != a.set.current {
		a.set.retire(a)
	}
}

type arenas struct {
	heap     *shm.Heap  // backs new arenas, unless it is nil
	log      *watch.Log // watches new arenas, unless it is nil
	hostless bool       // whether the host must keep out of the arenas altogether
	current  *arena
	spent    []*arena // oldest first
}

func (as *arenas) take(size, alignment uintptr) (*arena, uintptr, error) {
	if a := as.current; a == nil || round.Up(a.next, alignment)+size > a.end {
		if err := as.grow(max(round.Up(size+alignment, pageSize), arenaSize)); err != nil {
			return nil, 0, err
		}
	}
	a := as.current
	base := round.Up(a.next, alignment)
	if err := commit(base, size); err != nil {
		return nil, 0, err
	}
	a.next = base + size
	a.live++
	return a, base, nil
}

func (as *arenas) grow(length uintptr) error {
	var shift uintptr
	if as.log != nil {
		shift = length
	}
	base, err := reserve(length + shift)
	if err != nil {
		return err
	}
	a := &arena{set: as, base: base, next: base, end: base + length, heap: as.heap, shift: shift}
	if err := a.back(); err != nil {
		a.release()
		return err
	}
	if as.log != nil {
		a.region = as.log.Add(a.base, a.end)
	}
	if as.hostless {
		a.region.Close(a.base, a.end)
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
		as.spent[0].release()
		as.spent = slices.Delete(as.spent, 0, 1)
	}
}

func (as *arenas) trim() {
	as.replace(nil)
	as.keep(0)
}
