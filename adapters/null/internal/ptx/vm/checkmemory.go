package vm

import (
	"sort"
	"unsafe"

	"github.com/urgo-project/urgo/adapters/null/internal/sanitizer"
)

var accessKinds = [...]sanitizer.Kind{Read: sanitizer.Read, Write: sanitizer.Write, Atomic: sanitizer.Update}

// describe sets c.global, c.shared and c.local to an access of the running instruction. V is what
// resolve has returned for it. Without one, the block's addrs must hold the addresses.
func (c *checker) describe(w *warp, t *traits, r *reference, v *view, active mask) {
	c.global.Lanes, c.shared.Lanes, c.local = 0, 0, 0
	if v == nil {
		c.describeEach(w, t, r, active)
		return
	}
	s := &w.sites[r.site]
	a, shift := &c.global, uint64(0)
	if s.segment != nil {
		a, shift = c.placeOf(spaceOf(s.base), s.segment)
		if a == nil {
			c.local = active
			return
		}
		shift -= s.base
	}
	c.start(a, w, t, r, active)
	a.Addrs, a.First = v.addrs, shift
	if v.addrs == nil {
		l, _ := w.addressLine(r)
		a.First, a.Step, a.Rise = l.first+shift, l.step, l.rise
	}
}

func (c *checker) start(a *sanitizer.Access, w *warp, t *traits, r *reference, active mask) {
	a.Site, a.Kind, a.Scope, a.Warp, a.Lanes, a.Size = &t.Site, accessKinds[r.access], t.scope, w.index, uint32(active), uint(r.size)
	a.Ordering, a.Values, a.Unset.Lanes, a.Unset.Computed = t.ordering, c.values[:], 0, 0
}

// placeOf returns where the sanitizer has a variable, or nil if it is each thread's own.
func (c *checker) placeOf(in space, s *segment) (a *sanitizer.Access, addr uint64) {
	switch m := c.block.kernel.module; in {
	case shared:
		return &c.shared, s.shadow
	case constant: // the host writes it as global memory
		segments := m.program.constants.segments
		return &c.global, m.constAddrs[sort.Search(len(segments), func(i int) bool { return segments[i].addr >= s.addr })]
	}
	return nil, 0
}

// describeEach is describe for lanes that go to different places. It leaves out those that will fault.
func (c *checker) describeEach(w *warp, t *traits, r *reference, active mask) {
	var global, shared mask
	for lane := range active.all() {
		addr := w.block.addrs[lane]
		if r.isGlobal(addr) {
			c.offsets[lane], global = addr, global|1<<lane
			continue
		}
		p := w.locate(addr, lane)
		if p.segment == nil || !p.holds(p.at, r.size) || addr&uint64(r.size-1) != 0 || r.forbids(p.space) != "" {
			continue
		}
		a, base := c.placeOf(p.space, p.segment)
		c.offsets[lane] = base + p.at - p.addr
		switch a {
		case &c.global:
			global |= 1 << lane
		case &c.shared:
			shared |= 1 << lane
		default:
			c.local |= 1 << lane
		}
	}
	c.start(&c.global, w, t, r, global)
	c.start(&c.shared, w, t, r, shared)
	addrs := &c.offsets
	c.global.Addrs, c.global.First, c.shared.Addrs, c.shared.First = addrs, 0, addrs, 0
}

// access shows the sanitizer what describe has found, before it happens.
func (c *checker) access() {
	if c.global.Lanes != 0 {
		c.Global(&c.global)
	}
	if c.shared.Lanes != 0 {
		c.Shared(&c.shared)
	}
}

// putOff is access for a read within one variable or allocation, if it needs only to be logged.
func (c *checker) putOff() bool {
	if c.global.Lanes != 0 {
		return c.global.Scope == sanitizer.NoScope && c.PutOffGlobal(&c.global)
	}
	return c.shared.Lanes != 0 && c.shared.Scope == sanitizer.NoScope && c.PutOffShared(&c.shared)
}

// takesLine tries all that is needed for a plain load that resolveLine has found to be right.
func (c *checker) takesLine(w *warp, r *reference, active mask) bool {
	if w.unset != nil {
		return false
	}
	c.describe(w, w.traits(), r, &onLine, active)
	return c.local != 0 || c.putOff()
}

// onLine is a view whose addresses lie on a line.
var onLine view

// observe follows a load or an atomic, once it has its values.
func (c *checker) observe() {
	if c.global.Lanes != 0 && c.global.Scope != sanitizer.NoScope {
		c.Observe(&c.global, true)
	}
	if c.shared.Lanes != 0 && c.shared.Scope != sanitizer.NoScope {
		c.Observe(&c.shared, false)
	}
}

// fetch is [warp.fetch] in a checked launch.
func (c *checker) fetch(w *warp, r *reference, v *view, active mask) *view {
	b, t := w.block, w.traits()
	if v == nil {
		for lane := range active.all() {
			if !c.loadOne(w, r, lane, b.addrs[lane]) {
				active &^= 1 << lane
			}
		}
	}
	c.describe(w, t, r, v, active)
	if t.untested && c.shared.Lanes != 0 && !c.shared.OneAddress() {
		c.shared.Scope = sanitizer.NoScope
	}
	if v == nil || !c.putOff() {
		c.access()
	}
	if w.unset != nil && c.local != 0 {
		w.addresses(r)
	}
	if v == nil {
		return b.stage()
	}
	return v
}

// loadOne stages one lane's value. It reports false for a read out of bounds that the launch survives.
func (c *checker) loadOne(w *warp, r *reference, lane int, addr uint64) (ok bool) {
	value := w.block.staged(lane, r.size)
	defer func() {
		if ok {
			return
		}
		recovered := recover()
		f, failed := recovered.(failure)
		if !failed || c.inBounds(w, r, lane, addr) || !c.ToleratesStrayRead(w.index*warpSize+lane, &w.traits().Site, f.cause) {
			panic(recovered)
		}
		clear(value)
	}()
	w.loadOne(r, lane, addr, value)
	return true
}

func (c *checker) inBounds(w *warp, r *reference, lane int, addr uint64) bool {
	if r.isGlobal(addr) {
		return c.Holds(uintptr(addr), r.size)
	}
	p := w.locate(addr, lane)
	return p.segment != nil && p.holds(p.at, r.size)
}

// foundUnset reports whether the access that was just shown has met unset bytes.
func (c *checker) foundUnset() bool {
	return c.global.Lanes&c.global.Unset.Lanes|c.shared.Lanes&c.shared.Unset.Lanes != 0
}

// loaded follows a load whose elements, of size bytes each, have gone to outs.
func (c *checker) loaded(w *warp, r *reference, outs []operand, size int, active mask) {
	c.observe()
	if w.unset != nil || c.foundUnset() {
		w.following().takeBytes(outs, size, c.loadedBytes(w, w.traits(), r, active), active)
	}
}

// store tells the sanitizer of a store, before it is made.
func (c *checker) store(w *warp, r *reference, v *view, active mask, write func(*warp, *view, mask), unset *unsetBytes) {
	t := w.traits()
	c.describe(w, t, r, v, active)
	if c.local != active {
		size := uint64(r.size)
		c.staging = view{data: unsafe.Pointer(&c.values), line: line{0, size, size * halfWarp}}
		write(w, &c.staging, active)
	}
	if w.unset != nil {
		c.storeBytes(w, t, r, unset)
	}
	c.access()
}

// beforeAtomic tells the sanitizer of an atomic, before it is made. The block's addrs must hold its
// addresses.
func (c *checker) beforeAtomic(w *warp, r *reference, active mask) {
	t := w.traits()
	c.describe(w, t, r, nil, active)
	if t.swaps {
		c.global.Kind, c.shared.Kind = sanitizer.Swap, sanitizer.Swap
	}
	c.access()
	if c.foundUnset() && !t.exchange {
		found := c.loadedBytes(w, t, r, active)
		lane := found.lanes.first()
		c.UnsetUse(w.index*warpSize+lane, &t.Site, "in an atomic operation", *found.loads[lane])
	}
}

// startCopy follows the issue of an asynchronous copy, which has just read its source.
func (c *checker) startCopy(w *warp, f *flight) {
	t := w.traits()
	f.unset = c.moving.take()
	c.moving.reset()
	w.block.addrs = f.addrs
	c.describe(w, t, f.target, nil, f.lanes)
	f.offsets = c.offsets
	c.StartCopy(&c.shared)
}

// readPart notes the bytes that one lane of an asynchronous copy reads, if they are fewer than all.
func (c *checker) readPart(w *warp, lane int, addr uint64, length int) {
	a := &c.global
	for i := range length {
		c.start(a, w, w.traits(), &reference{size: 1}, 1<<lane)
		a.Addrs, a.First, a.Step, a.Rise = nil, addr+uint64(i), 0, 0
		c.Global(a)
	}
}

// land tells the sanitizer that the due lanes of an asynchronous copy are about to be written.
func (c *checker) land(w *warp, f *flight) {
	switch f.kind {
	case arriving:
		c.arriveAtMbarrier(w, &f.addrs, f.due)
	case copying:
		a, size := &c.shared, f.target.size
		c.start(a, w, w.traitsOf(f.origin), f.target, f.due)
		a.Addrs, a.First = &f.offsets, 0
		for lane := range f.due.all() {
			value := c.values[lane*size:][:size]
			putLittleEndian(value, f.data[0][lane])
			putLittleEndian(value[min(size, 8):], f.data[1][lane])
		}
		if f.unset != nil {
			f.unset.tell(&a.Unset)
		}
		c.EndCopy(a)
	case committing:
	}
}
