package space

import (
	"slices"
	"sync/atomic"

	"github.com/urgo-project/urgo/adapters/null/internal/space/watch"
	"github.com/urgo-project/urgo/internal/round"
	"github.com/urgo-project/urgo/ur/driver"
)

// A sanitizing space maps each arena twice. The program gets the addresses of the first
// mapping, whose pages are protected where the host has no business: device memory, freed
// memory, and what Forbid names. The simulator works through the second, which is open.

// maxTouches bounds the touches that wait for a call of Touches.
const maxTouches = 1024

// Touch is an access of the host to memory that it should have left alone.
type Touch struct {
	watch.Touch
	// Allocation is nil for an address between allocations, or in one freed long ago.
	Allocation *Allocation
	// Freed says that the allocation was freed before the touch.
	Freed bool
}

// host is what a space knows of the host's accesses. The space's lock guards it.
type host struct {
	log     *watch.Log // nil unless the space watches
	touches []Touch
	pending atomic.Bool // whether there may be touches
}

// Sanitize makes fresh memory hold junk, and gives all memory a [Backing]. It also has the
// host's accesses watched, or returns why they cannot be. Call it before any other method.
func (s *Space) Sanitize() (notWatching error) {
	s.externals = &externals{}
	log, err := watch.NewLog()
	if err != nil {
		return err
	}
	s.host.log = log
	s.private.log, s.device.log, s.borrowed.log = log, log, log
	return nil
}

func (s *Space) sanitizing() bool { return s.externals != nil }

// Forbid makes an access of the host to a range of pinned or shared memory a touch, until
// the one call of lift. It covers only the pages in which the range is all that the
// allocation has, and no registered memory. Ranges may overlap.
func (s *Space) Forbid(addr uintptr, size int, access watch.Access) (lift func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	a := s.below(addr)
	if s.host.log == nil || a == nil || a.Origin != Allocated || a.Kind == driver.MemoryDevice || !a.Holds(addr, size) {
		return func() {}
	}
	end := addr + uintptr(size)
	if end == a.End() {
		end = round.Up(end, pageSize)
	}
	open := a.arena.region.Forbid(round.Up(addr, pageSize), round.Down(end, pageSize), access)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		open()
	}
}

// closeFreed protects the pages of a freed allocation. It takes in the freed neighbours,
// in case the process could not afford to protect them alone.
func (s *Space) closeFreed(a *Allocation) {
	if a.arena.region == nil || a.arena.set.hostless {
		return
	}
	from, to := a.arena.base, a.arena.next
	if before := s.below(a.Base); before != nil {
		from = max(from, round.Up(before.limit(), pageSize))
	}
	s.taken.AscendGreaterOrEqual(entry{base: a.Base}, func(after entry) bool {
		to = min(to, after.base)
		return false
	})
	a.arena.region.Close(from, to)
}

// collect finds the allocation of each logged touch. It must be called before each free, while that
// allocation is still there to find.
func (s *Space) collect() {
	if s.host.log == nil || s.host.log.Empty() {
		return
	}
	s.host.pending.Store(true) // before the log empties, or Touches could miss both
	for _, logged := range s.host.log.Drain() {
		t := Touch{Touch: logged, Allocation: s.blame(logged.Addr)}
		known := func(u Touch) bool {
			return u.Allocation == t.Allocation && u.Freed == t.Freed && u.Write == t.Write && slices.Equal(u.Stack, t.Stack)
		}
		t.Freed = t.Allocation != nil && t.Allocation.Freed()
		if len(s.host.touches) < maxTouches && !slices.ContainsFunc(s.host.touches, known) {
			s.host.touches = append(s.host.touches, t)
		}
	}
}

// Touches returns the touches since the last call, one for each call stack and allocation.
// Of each page it has the first read and the first write; the others go unseen.
func (s *Space) Touches() []Touch {
	if s.host.log == nil || s.host.log.Empty() && !s.host.pending.Load() {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.collect()
	touches := s.host.touches
	s.host.touches = nil
	s.host.pending.Store(false)
	return touches
}
