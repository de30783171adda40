package vm

import (
	"slices"
	"unsafe"

	"github.com/urgo-project/urgo/adapters/null/internal/ptx/vm/simd"
)

// A register holds one value for each lane of a warp, in whichever forms are known.
// Its size is a multiple of 32 bytes, which keeps the lanes aligned for vector instructions.
type register struct {
	line
	set   mask // the lanes whose lowest bit is set
	form  form
	lanes lanes
}

// A form is a set of facts about a register. With none, its lanes are all there is.
type form uint32

const (
	asLine  form = 1 << iota // the line is right
	asMask                   // the set is right
	uniform                  // the line is flat
	stale                    // the lanes are not, and must be worked out from one of those
)

// spread returns the lanes, to be read.
func (r *register) spread() *lanes {
	if r.form&stale != 0 {
		r.refresh()
	}
	return &r.lanes
}

var falseLanes, trueLanes = lanes{}, lanes(slices.Repeat([]uint64{1}, warpSize))

func (r *register) refresh() {
	r.form &^= stale
	if r.form&asLine != 0 {
		simd.Ramp(&r.lanes, r.first, r.step, r.rise)
	} else {
		simd.Choose(&r.lanes, &trueLanes, &falseLanes, uint32(r.set))
	}
}

// lane returns the value in one lane.
func (r *register) lane(i int) uint64 {
	if r.form&asLine != 0 {
		return r.at(i)
	}
	return r.spread()[i]
}

// uniform reports whether every lane is known to hold the value r.first.
func (r *register) uniform() bool { return r.form&uniform != 0 }

// holding returns the lanes in which a predicate is true.
func (r *register) holding() mask {
	if r.form&asMask == 0 {
		r.collect()
	}
	return r.set
}

func (r *register) collect() {
	if r.uniform() {
		r.set = -mask(r.first & 1)
	} else {
		r.set = holding(r.spread())
	}
	r.form |= asMask
}

// replace returns the lanes, to be written with no regard to what they held.
func (r *register) replace() *lanes {
	r.form = 0
	return &r.lanes
}

func (r *register) setLine(l line) { r.line, r.form = l, asLine|stale|uniform*form(truth(l.flat())) }

func (r *register) setMask(set mask) { r.set, r.form = set, asMask|stale }

func (r *register) setUniform(value uint64) {
	r.line, r.form = line{first: value}, asLine|uniform|stale
}

func (r *register) copyFrom(from *register) {
	r.line, r.set, r.form = from.line, from.set, from.form
	if r.form&(asLine|stale) == 0 {
		r.lanes = from.lanes
	} else {
		r.form |= stale
	}
}

// An operand is one mention of a register in an instruction. Constants are registers too.
// It is a pointer because [optimizer] changes it after the instruction's steps are made.
type operand = *mention

type mention struct {
	register int32  // its number while the function is decoded, and then its place in a frame
	offset   uint32 // of that place, in bytes
	width    uint8  // the bits that the instruction uses
	source   bool   // whether it is only read
	whole    bool   // whether a write may spoil the lanes that are not active
}

func (w *warp) register(o operand) *register { return (*register)(unsafe.Add(w.registers, o.offset)) }

// at returns the lanes of an operand in the running frame. They may be written unless it is
// a source. This is the simple way, for instructions that need no speed.
func (w *warp) at(o operand) *lanes { return w.register(o).open(o) }

// at is [warp.at] for any frame.
func (fr *frame) at(o operand) *lanes { return fr.registers[o.register].open(o) }

func (r *register) open(o operand) *lanes {
	l := r.spread()
	if !o.source {
		r.form = 0
	}
	return l
}

// owns reports whether a write to out may replace all lanes: no other thread has a value
// there. Only such a write can leave a line in the register.
func (w *warp) owns(out operand, active mask) bool { return out.whole || active == w.users }

// overwrite returns the lanes of out, of which the caller must write those that are
// active, and only those. It must have spread its sources first.
func (w *warp) overwrite(out operand, active mask) *lanes {
	if w.owns(out, active) {
		return w.register(out).replace()
	}
	return w.at(out)
}

// setLanes, setLine, setMask and assign write the active lanes of out.

func (w *warp) setLanes(out operand, from *lanes, active mask) {
	blend(w.overwrite(out, active), from, active)
}

func (w *warp) setLine(out operand, l line, active mask) {
	if w.owns(out, active) {
		w.register(out).setLine(l)
	} else {
		w.blendLine(out, l, active)
	}
}

func (w *warp) blendLine(out operand, l line, active mask) {
	simd.Ramp(&w.block.result.lanes, l.first, l.step, l.rise)
	w.setLanes(out, &w.block.result.lanes, active)
}

func (w *warp) setMask(out operand, set, active mask) {
	r := w.register(out)
	if !w.owns(out, active) {
		set = set&active | r.holding()&^active
	}
	r.setMask(set)
}

func (w *warp) assign(out operand, from *register, active mask) {
	if w.owns(out, active) {
		w.register(out).copyFrom(from)
	} else {
		w.setLanes(out, from.spread(), active)
	}
}

func blend(to, from *lanes, active mask) { simd.Choose(to, from, to, uint32(active)) }

// holding returns the lanes in which a predicate is true.
func holding(l *lanes) mask { return mask(simd.Odd(l)) }
