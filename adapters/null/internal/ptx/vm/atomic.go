package vm

import (
	"sync/atomic"
	"unsafe"

	"github.com/urgo-project/urgo/adapters/null/internal/ptx/float"
)

// combiner returns what an atomic or a reduction makes of an old integer and its operands.
func combiner(operation string, t typ) formula {
	e := t.extension()
	switch operation {
	case ".add":
		return func(old, b, _ uint64) uint64 { return old + b }
	case ".and":
		return func(old, b, _ uint64) uint64 { return old & b }
	case ".or":
		return func(old, b, _ uint64) uint64 { return old | b }
	case ".xor":
		return func(old, b, _ uint64) uint64 { return old ^ b }
	case ".min":
		return func(old, b, _ uint64) uint64 { return min(e.key(old), e.key(b)) ^ e.sign }
	case ".max":
		return func(old, b, _ uint64) uint64 { return max(e.key(old), e.key(b)) ^ e.sign }
	case ".inc":
		return func(old, b, _ uint64) uint64 { return choose(e.of(old) >= e.of(b), 0, old+1) }
	case ".dec":
		return func(old, b, _ uint64) uint64 { return choose(e.of(old) == 0 || e.of(old) > e.of(b), b, old-1) }
	case ".cas":
		return func(old, b, c uint64) uint64 { return choose(e.of(old) == e.of(b), c, old) }
	default:
		return func(_, b, _ uint64) uint64 { return b }
	}
}

func choose(first bool, a, b uint64) uint64 {
	if first {
		return a
	}
	return b
}

func (d *decoder) atomicOperation() (operation string, t typ) {
	operations := ".add .and .or .xor .min .max .inc .dec"
	if d.opcode == "atom" {
		operations += " .cas .exch"
	}
	operation = d.need(operations)
	switch operation {
	case ".add":
		if d.flag(".noftz") {
			return operation, d.typ(halfTypes)
		}
		return operation, d.typ(wordTypes + floatTypes)
	case ".min", ".max":
		return operation, d.typ(wordTypes)
	case ".inc", ".dec":
		return operation, d.typ(".u32")
	case ".cas":
		return operation, d.typ(bitTypes)
	default:
		return operation, d.typ(".b32 .b64")
	}
}

// atomicSums returns floating-point addition as each memory does it. Global memory flushes
// subnormal singles, and passes on a double's NaN without making it quiet.
func atomicSums(t typ) (inShared, inGlobal formula) {
	f := t.format
	add := func(old, b, _ uint64) uint64 { return f.Add(old, b, float.Nearest) }
	inShared = floatRules{typ: t, firstNaN: true}.apply(add, 2)
	if t != f64 {
		return inShared, floatRules{typ: t, flush: t == f32}.apply(add, 2)
	}
	return inShared, func(old, b, _ uint64) uint64 {
		return choose(f.IsNaN(b), b, choose(f.IsNaN(old), old, inShared(old, b, 0)))
	}
}

// atomic decodes atom and red. Each is sequentially consistent at system scope, and a
// vector is atomic element by element.
func (d *decoder) atomic() {
	in := d.space(".global .shared")
	d.flag(".relaxed .acquire .release .acq_rel")
	d.flag(scopes)
	operation, t := d.atomicOperation()
	n, size, inShared := 1, t.size(), combiner(operation, t)
	inGlobal := inShared
	if t.kind == floating {
		inShared, inGlobal = atomicSums(t)
		n = d.vectorLength(t)
	}
	var results []operand
	if d.opcode == "atom" {
		results = d.outs(n, t)
	}
	r := d.reference(d.address(), in, Atomic, n*size)
	r.polls = true
	u := &update{reference: r, element: size, inShared: inShared, inGlobal: inGlobal, seconds: d.ins(n, t), third: d.constant(0)}
	if operation == ".cas" {
		u.third = d.in(t)
	}
	for range n {
		u.olds = append(u.olds, d.temp())
	}
	d.emitStraight(func(w *warp, active mask) {
		var direct view
		if v := w.resolve(r, active); v != nil {
			direct = *v
		}
		if w.check != nil {
			w.check.beforeAtomic(w, r, active)
		}
		if direct.data != nil && n == 1 && size >= 4 {
			u.applyTo(w, &direct, active)
		} else {
			u.applyByLane(w, active)
		}
		if w.check != nil && results != nil && w.traits().observes {
			w.check.observe()
		}
	})
	for i, result := range results {
		d.move(result, u.olds[i])
	}
	if results != nil {
		d.notePoll(r, u.olds[0])
	}
}

// An update is one atomic instruction. Shared memory needs no atomics of the CPU's, since
// no other goroutine runs the block.
type update struct {
	*reference
	element            int // bytes
	inShared, inGlobal formula
	seconds, olds      []operand
	third              operand
}

// applyTo is the quick way, for words that resolve has found.
func (u *update) applyTo(w *warp, v *view, active mask) {
	b, c := w.register(u.seconds[0]).spread(), w.register(u.third).spread()
	olds, contested := w.overwrite(u.olds[0], active), u.isGlobal(v.addrs[active.first()])
	for lane := range active.all() {
		word := unsafe.Add(v.data, v.at(lane)+v.addrs[lane])
		switch {
		case contested && u.size == 4:
			olds[lane] = swapIn((*uint32)(word), atomic.LoadUint32, atomic.CompareAndSwapUint32, u.inGlobal, b[lane], c[lane])
		case contested:
			olds[lane] = swapIn((*uint64)(word), atomic.LoadUint64, atomic.CompareAndSwapUint64, u.inGlobal, b[lane], c[lane])
		case u.size == 4:
			olds[lane] = uint64(*(*uint32)(word))
			*(*uint32)(word) = uint32(u.inShared(olds[lane], b[lane], c[lane]))
		default:
			olds[lane] = *(*uint64)(word)
			*(*uint64)(word) = u.inShared(olds[lane], b[lane], c[lane])
		}
	}
}

// swapIn replaces a word by f of it in one step, and returns the old one.
func swapIn[T uint32 | uint64](word *T, load func(*T) T, swap func(*T, T, T) bool, f formula, b, c uint64) uint64 {
	for {
		if old := load(word); swap(word, old, T(f(uint64(old), b, c))) {
			return uint64(old)
		}
	}
}

func (u *update) applyByLane(w *warp, active mask) {
	var b, c uint64
	change := func(old uint64) uint64 { return u.inGlobal(old, b, c) }
	for lane := range active.all() {
		addr := w.block.addrs[lane]
		own := w.own(u.reference, lane, addr)
		for i, second := range u.seconds {
			old, err := &w.at(u.olds[i])[lane], error(nil)
			b, c = w.at(second)[lane], w.at(u.third)[lane]
			if own == nil {
				*old, err = w.block.memory.Update(addr+uint64(i*u.element), u.element, change)
				must(lane, err)
				continue
			}
			element := own[i*u.element:][:u.element]
			*old = littleEndian(element)
			putLittleEndian(element, u.inShared(*old, b, c))
		}
	}
}
