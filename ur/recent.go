package ur

import "sync/atomic"

// maxRecent bounds the size of an allocation that is kept whole.
const maxRecent = 1 << 20

// recent keeps an arena's latest freed allocations whole, blocks and all, for the loop
// that asks for the same sizes again. That takes no lock and no Go allocation.
//
// Anything else that touches the pool flushes it first, so the pool's counts and
// bounds hold as if it were not there.
type recent struct {
	slots [8]atomic.Pointer[allocation]
	off   atomic.Bool
	hits  atomic.Int64
}

// keep takes an allocation that has ended and that no work uses, if there is room.
func (r *recent) keep(a *allocation) bool {
	if a.size > maxRecent || a.life.current() == lastLife || r.off.Load() {
		return false
	}
	for i := range r.slots {
		if slot := &r.slots[i]; slot.Load() == nil && slot.CompareAndSwap(nil, a) {
			if r.off.Load() {
				r.flush() // turnOff may have missed it
			}
			return true
		}
	}
	return false
}

// take returns a kept allocation of exactly this size, or nil.
func (r *recent) take(size int) *allocation {
	for i := range r.slots {
		if a := r.slots[i].Load(); a != nil && a.size == size && r.slots[i].CompareAndSwap(a, nil) {
			return a
		}
	}
	return nil
}

// flush gives every kept block back to the pool.
func (r *recent) flush() {
	for i := range r.slots {
		if a := r.slots[i].Load(); a != nil && r.slots[i].CompareAndSwap(a, nil) {
			a.home.pool.Put(a.block)
			a.home.scope.context.forget(a)
		}
	}
}

func (r *recent) turnOff() {
	r.off.Store(true)
	r.flush()
}

// revive opens a kept allocation for its next life.
func (a *allocation) revive() (Memory, error) {
	next := a.life.current() + 1
	a.home.recent.hits.Add(1)
	a.freedOn = nil
	a.life.begin(next)
	if c := a.home.scope.context; !c.life.open() {
		c.scope.runtime.report(closeChild(a))
		return Memory{}, errContextClosed
	}
	return Memory{of: a, life: next, size: a.size}, nil
}
