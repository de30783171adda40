package vm

import (
	"fmt"
	"sync/atomic"
	"unsafe"

	"github.com/urgo-project/urgo/adapters/null/internal/ptx/vm/simd"
)

const maxAccessSize = 32

// A reference is a memory operand, and the access that an instruction makes there.
type reference struct {
	space  space
	base   operand
	offset uint64
	access Access
	size   int
	polls  bool // whether threads use it to wait for each other
	site   int  // among the function's

	// These make an address of the space generic: the bits that count, and what is added to them.
	width, shift uint64
}

// A site is the variable or the allocation that one reference reached last. A free, or a
// change of access, must stop a running kernel, so sites are forgotten whenever a thread
// could learn of one, which takes a poll of global memory or a fence, and every so often besides.
type site struct {
	stamp   uint64         // the block's epoch when it was found, or for local memory the frame's stamp
	base    uint64         // the generic address of data
	data    unsafe.Pointer // for lane 0
	size    uint64
	stride  uint64
	segment *segment // nil in global memory
}

func (s *site) bytes() []byte { return unsafe.Slice((*byte)(s.data), s.size) }

const roundsToForget = 16

func (b *block) newStamp() uint64 {
	b.stamps++
	return b.stamps
}

func (b *block) forget() { b.epoch = b.newStamp() }

// A view is memory in which a lane finds its bytes at its place on a line, and a further
// addrs[lane] on unless addrs is nil. Whoever made it has checked the active lanes' bounds.
type view struct {
	data unsafe.Pointer
	line
	addrs *lanes
}

// bytes returns what one lane has in a view without addrs.
func (v *view) bytes(lane, size int) []byte {
	return unsafe.Slice((*byte)(unsafe.Add(v.data, v.at(lane))), size)
}

// viewOf returns the block's one view, which lasts until the next call.
func (b *block) viewOf(data []byte, stride uint64) *view {
	return b.viewAt(unsafe.Pointer(unsafe.SliceData(data)), line{0, stride, stride * halfWarp}, nil)
}

func (b *block) viewAt(data unsafe.Pointer, l line, addrs *lanes) *view {
	v := &b.view
	v.data, v.line, v.addrs = data, l, addrs
	return v
}

// addressLine returns the generic addresses of a reference, if they are known to lie on a
// line that does not fall. They may still wrap around, if they start near the end of the space.
func (w *warp) addressLine(r *reference) (line, bool) {
	base := w.register(r.base)
	step, rise := base.step&r.width, base.rise&r.width
	return line{r.generic(base.first), step, rise}, base.form&asLine != 0 && step|rise < 1<<27
}

func (r *reference) generic(base uint64) uint64 { return (base+r.offset)&r.width + r.shift }

// addresses returns the generic addresses of a reference, in the block's addrs.
func (w *warp) addresses(r *reference) *lanes {
	simd.Confine(&w.block.addrs, w.register(r.base).spread(), r.offset, r.width, r.shift, 0, 0, 0)
	return &w.block.addrs
}

// resolve returns a view if the accesses of the active lanes are all right, and all within
// one variable or allocation. If not, or if r polls, the block's addrs then holds their
// generic addresses.
func (w *warp) resolve(r *reference, active mask) *view {
	if first, step, rise := w.resolveLine(r); first != nil {
		return w.block.viewAt(first, line{0, step, rise}, nil)
	}
	size, addrs, base := uint64(r.size), &w.block.addrs, w.register(r.base).spread()
	s := w.siteOf(r, r.generic(base[active.first()]))
	if mask(simd.Confine(addrs, base, r.offset, r.width, r.shift, s.base, s.size-size, size-1))&active != 0 || s.size < size {
		return nil
	}
	return w.block.viewAt(s.data, line{-s.base, s.stride, s.stride * halfWarp}, addrs)
}

// resolveLine is the quickest case of resolve: the addresses lie on a line, and even those of
// lanes that are not active are all right. It returns the bytes of lane 0, or else nil.
func (w *warp) resolveLine(r *reference) (first unsafe.Pointer, step, rise uint64) {
	size := uint64(r.size)
	l, ok := w.addressLine(r)
	if !ok || r.polls || (l.first|l.step|l.rise)&(size-1) != 0 {
		return nil, 0, 0
	}
	s := &w.sites[r.site]
	if !w.knows(s, l.first) {
		w.findSite(s, r, l.first)
	}
	at := l.first - s.base
	if at >= s.size || l.span()+size > s.size-at {
		return nil, 0, 0
	}
	if s.segment == nil {
		w.touched = l.first
	}
	return unsafe.Add(s.data, at), l.step + s.stride, l.rise + s.stride*halfWarp
}

// siteOf returns what a reference may access directly around a generic address. That may be nothing.
func (w *warp) siteOf(r *reference, addr uint64) *site {
	s := &w.sites[r.site]
	if !w.knows(s, addr) {
		w.findSite(s, r, addr)
	}
	if s.segment == nil && !r.polls {
		w.touched = addr
	}
	return s
}

func (w *warp) knows(s *site, addr uint64) bool {
	return addr-s.base < s.size && (s.stamp == w.block.epoch || s.stamp == w.path.frame.stamp)
}

func (w *warp) findSite(s *site, r *reference, addr uint64) {
	*s = (site{stamp: w.block.epoch})
	if r.isGlobal(addr) {
		base, data := w.block.memory.Window(r.access, addr)
		s.base, s.data, s.size = base, unsafe.Pointer(unsafe.SliceData(data)), uint64(len(data))
		return
	}
	p := w.locate(addr, anyLane)
	s.segment = p.segment
	if p.segment == nil || r.forbids(p.space) != "" {
		return
	}
	s.base, s.data, s.size, s.stride = addr-p.at+p.addr, unsafe.Pointer(unsafe.SliceData(p.data)), uint64(p.size), p.stride
	if p.space == local {
		s.stamp = w.path.frame.stamp
	}
}

func (r *reference) isGlobal(addr uint64) bool {
	return r.space == global || r.space == generic && spaceOf(addr) == global
}

// forbids returns the reason, if any, why the access cannot be made in a space.
func (r *reference) forbids(in space) string {
	switch {
	case r.space != generic && r.space != in && (r.space != param || in != local): // a function's parameters are local
		return fmt.Sprintf("the instruction is for %v memory", r.space)
	case r.access != Read && (in == constant || in == param):
		return "the memory is read-only"
	case r.access == Atomic && in == local:
		return "local memory has no atomics"
	default:
		return ""
	}
}

// A location is the variable at or near an address that is not global.
type location struct {
	*segment // nil if none is near
	space    space
	at       uint64 // the address, in the segment's terms
	data     []byte // from the start of the variable, for lane 0
	stride   uint64
}

var noVariables layout

// anyLane asks for a variable that all lanes have, which one from alloca is not.
const anyLane = -1

func (w *warp) locate(addr uint64, lane int) location {
	b, in := w.block, spaceOf(addr)
	l, start, fr := &noVariables, in.base(), w.path.frame
	addr &= ones(32)
	switch in {
	case shared:
		l = &b.sharedLayout
	case param:
		l = &b.kernel.entry.arguments
	case constant:
		l = &b.kernel.module.program.constants
	case local:
		for fr.caller != nil && addr < fr.base+gap/2 {
			fr = fr.caller
		}
		l, start = &fr.function.locals, fr.base
	}
	p := location{space: in, at: addr - start}
	if in == local && fr.stacks != nil && lane != anyLane {
		s := &fr.stacks[lane]
		if i := s.nearest(p.at); i >= 0 {
			p.segment, p.data = &s.segments[i], s.data[s.segments[i].offset:]
			return p
		}
	}
	i := l.nearest(p.at)
	if i < 0 {
		return p
	}
	p.segment = &l.segments[i]
	switch in {
	case shared:
		p.data = b.shared[p.offset:]
	case param:
		p.data = b.Args[i]
	case constant:
		p.data = b.kernel.module.constData[i]
	default:
		p.data, p.stride = fr.memory[p.offset:], uint64(l.size)
	}
	return p
}

// own returns the bytes that one lane accesses, or nil if they are global. It is the slow
// way, which says what is wrong with an access.
func (w *warp) own(r *reference, lane int, addr uint64) []byte {
	aligned := addr&uint64(r.size-1) == 0
	if r.isGlobal(addr) {
		if !aligned {
			must(lane, w.block.memory.Misaligned(r.access, addr, r.size))
		}
		return nil
	}
	p, where, cause := w.locate(addr, lane), "outside every variable", ""
	if p.segment != nil && aligned && p.holds(p.at, r.size) && r.forbids(p.space) == "" {
		return p.data[p.at-p.addr+uint64(lane)*p.stride:][:r.size]
	}
	if p.segment != nil {
		where, cause = p.describe(p.space, p.at, r.size), r.forbids(p.space)
	}
	if !aligned {
		cause = "the address is misaligned"
	}
	if cause != "" {
		where += ": " + cause
	}
	if r.space != generic {
		addr -= window
	}
	w.fail(lane, "%v of %d bytes at the %v address %#x, %s", r.access, r.size, r.space, addr, where)
	return nil
}

func (w *warp) loadOne(r *reference, lane int, addr uint64, value []byte) {
	if own := w.own(r, lane, addr); own != nil {
		copy(value, own)
	} else {
		must(lane, w.block.memory.Load(addr, value))
	}
}

// fetch returns a view of what a load reads. If the lanes go to different places, it is a staged copy.
func (w *warp) fetch(r *reference, active mask) *view {
	b, v := w.block, w.resolve(r, active)
	if w.check != nil {
		return w.check.fetch(w, r, v, active)
	} else if v != nil {
		return v
	}
	for lane := range active.all() {
		w.loadOne(r, lane, b.addrs[lane], b.staged(lane, r.size))
	}
	return b.stage()
}

// deliver makes a store, whose values write lays out in a view. Unset is for a checked launch.
func (w *warp) deliver(r *reference, active mask, write func(*warp, *view, mask), unset *unsetBytes) {
	b, v := w.block, w.resolve(r, active)
	if w.check != nil {
		w.check.store(w, r, v, active, write, unset)
	}
	if v != nil {
		write(w, v, active)
		return
	}
	write(w, b.stage(), active)
	for lane := range active.all() {
		w.storeOne(r, lane, b.addrs[lane], b.staged(lane, r.size))
	}
}

func (w *warp) storeOne(r *reference, lane int, addr uint64, value []byte) {
	if own := w.own(r, lane, addr); own != nil {
		copy(own, value)
	} else {
		must(lane, w.block.memory.Store(addr, value))
	}
}

func (b *block) staged(lane, size int) []byte { return b.staging[lane*maxAccessSize:][:size] }

// stage returns a view of the staging area, in which each lane has its own part.
func (b *block) stage() *view { return b.viewOf(b.staging[:], maxAccessSize) }

var fenceWord atomic.Uint32

// fence orders this goroutine's accesses for every other, as strongly as any PTX fence asks.
func fence(w *warp, _ mask) {
	fenceWord.Add(1)
	w.block.forget()
}
