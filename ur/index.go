package ur

import (
	"cmp"
	"unsafe"

	"github.com/google/btree"
)

// An index finds a context's allocations by address. It catches up with the registry
// only when it is asked, so a program that never asks does not pay for it.
type index struct {
	owned    extents // never overlap while they are open
	borrowed extents
	segments extents // of the pools
}

type extent struct {
	addr uintptr
	size int
	of   *allocation // nil for a segment
}

func (e extent) holds(addr uintptr) bool { return addr-e.addr < uintptr(e.size) }

// extents is an ordered set, in which several can start at one address.
type extents struct {
	tree    *btree.BTreeG[extent]
	longest int
}

func (set *extents) add(e extent) {
	if set.tree == nil {
		set.tree = btree.NewG(32, func(a, b extent) bool {
			return cmp.Or(cmp.Compare(a.addr, b.addr), cmp.Compare(uintptr(unsafe.Pointer(a.of)), uintptr(unsafe.Pointer(b.of)))) < 0
		})
	}
	set.tree.ReplaceOrInsert(e)
	set.longest = max(set.longest, e.size)
}

func (set *extents) remove(e extent) { set.tree.Delete(e) }

// find returns the open extent that holds addr and reaches furthest past it.
func (set *extents) find(addr uintptr, overlapping bool) (found extent, ok bool) {
	if set.tree == nil {
		return found, false
	}
	set.tree.DescendLessOrEqual(extent{addr: addr + 1}, func(e extent) bool {
		if e.addr > addr || e.of != nil && !e.of.life.open() {
			return true
		}
		if e.holds(addr) && (!ok || !found.holds(e.addr+uintptr(e.size)-1)) {
			found, ok = e, true
		}
		return overlapping && addr-e.addr < uintptr(set.longest)
	})
	return found, ok
}

func (x *index) setOf(a *allocation) *extents {
	if a.origin != nil && a.origin.borrowed {
		return &x.borrowed
	}
	return &x.owned
}

// locate returns the open allocation that holds addr. If there is none, it reports
// whether addr lies idle in a pool.
func (c *Context) locate(addr uintptr) (found *allocation, pooled bool) {
	c.children.mu.Lock()
	defer c.children.mu.Unlock()
	for m := c.children.newest; m != nil && !m.indexed; m = m.older {
		m.indexed = true
		if a, ok := m.child.(*allocation); ok {
			c.index.setOf(a).add(extent{a.addr, a.size, a})
		}
	}
	if e, ok := c.index.owned.find(addr, false); ok {
		return e.of, false
	}
	if e, ok := c.index.borrowed.find(addr, true); ok {
		return e.of, false
	}
	_, pooled = c.index.segments.find(addr, false)
	return nil, pooled
}

// forget removes an allocation that has ended.
func (c *Context) forget(a *allocation) {
	c.children.mu.Lock()
	if a.member.indexed {
		c.index.setOf(a).remove(extent{a.addr, a.size, a})
	}
	c.children.removeAndUnlock(&a.member)
}

func (c *Context) noteSegment(addr uintptr, size int) {
	c.children.mu.Lock()
	defer c.children.mu.Unlock()
	c.index.segments.add(extent{addr: addr, size: size})
}

func (c *Context) forgetSegment(addr uintptr) {
	c.children.mu.Lock()
	defer c.children.mu.Unlock()
	c.index.segments.remove(extent{addr: addr})
}
