package vm

import (
	"sync"
	"unsafe"

	"github.com/urgo-project/urgo/adapters/null/internal/ptx/syntax"
	"github.com/urgo-project/urgo/adapters/null/internal/ptx/vm/simd"
)

const scopes = ".cta .cluster .gpu .sys" // a cluster is one block

// space takes a state space from a list, if there is one.
func (d *decoder) space(list string) space {
	switch {
	case listed(".shared", list) && d.flag(".shared::cta .shared::cluster"): // a cluster is one block
		return shared
	case listed(".param", list) && d.flag(".param::entry .param::func"):
		return param
	default:
		return parseSpace(d.choice(list))
	}
}

// address takes "[name+offset]", and returns what is in the brackets.
func (d *decoder) address() syntax.Operand {
	o := d.next()
	if o.Kind != syntax.Address || len(o.Elements) != 1 || o.Elements[0].Kind > syntax.Integer || o.Elements[0].Negated {
		d.invalid("an operand is not an address")
	}
	return o.Elements[0]
}

func (d *decoder) reference(address syntax.Operand, in space, access Access, size int) *reference {
	r := &reference{space: in, base: d.constant(0), offset: address.Bits, access: access, size: size, site: d.sites, width: ones(64)}
	if in > global {
		r.width, r.shift = ones(32), window
	}
	d.sites++
	d.effects.references = append(d.effects.references, r)
	if address.Kind == syntax.Name {
		width := b64
		if in > global {
			width = b32
		}
		var of space
		r.base, of = d.named(address.Name, width)
		if in == generic && of > global {
			r.offset += window
		}
	}
	return r
}

// fixed returns the parameter or local variable that an access names, if the access can
// be seen to be right without running it.
func (d *decoder) fixed(address syntax.Operand, in space, size int) *symbol {
	s, _ := d.lookUp(address.Name)
	if s == nil || in != param && in != local || in != parseSpace(s.Space) || size > s.Size ||
		address.Bits > uint64(s.Size-size) || !s.passing && (s.segment.addr+address.Bits)%uint64(size) != 0 {
		return nil
	}
	return s
}

// inFrame returns a view of the running frame's memory.
func (w *warp) inFrame(s *symbol, offset uint64) *view {
	fr := w.path.frame
	return w.block.viewOf(fr.memory[uint64(s.segment.offset)+offset:], uint64(fr.function.locals.size))
}

// vectorLength takes the number of elements in an access.
func (d *decoder) vectorLength(t typ) int {
	n := 1
	if vector := d.choice(".v2 .v4 .v8"); vector != "" {
		n = int(vector[2] - '0')
	}
	if n*t.size() > maxAccessSize {
		d.unsupported("an access of %d bytes", n*t.size())
	}
	return n
}

// ordering takes the modifiers that say how other threads see an access, and reports
// whether they ask for more than a plain one gives.
func (d *decoder) ordering(strong string) bool {
	if d.flag(".relaxed " + strong) {
		d.need(scopes)
		d.flag(".mmio") // no access is merged or left out anyway
		return true
	}
	return !d.flag(".weak") && d.flag(".volatile")
}

func (d *decoder) load() {
	in, ordered := d.space(".global .shared .param .const .local"), d.ordering(".acquire")
	pastCache := d.loadHints()
	t := d.typ(memoryTypes)
	n := d.vectorLength(t)
	outs := d.outs(n, t)
	load, size := t.wordMovers().load, uint64(t.size())
	address := d.address()
	if s := d.fixed(address, in, n*t.size()); s != nil && s.kernelArg == 0 {
		d.emitStraight(func(w *warp, active mask) {
			for i, out := range outs {
				load(w, out, w.inFrame(s, address.Bits), uint64(i)*size, active)
			}
			if w.unset != nil {
				w.unset.loadFromFrame(outs, t.size(), w.inFrame(s, address.Bits), active)
			}
		})
		return
	} else if s != nil {
		for i, out := range outs {
			d.move(out, d.reading(d.perLaunch(func(l *Launch) uint64 {
				return t.extension().of(littleEndian(l.Args[s.kernelArg-1][address.Bits+uint64(i)*size:]))
			})))
		}
		return
	}
	r := d.reference(address, in, Read, n*t.size())
	r.polls = ordered || pastCache
	general := func(w *warp, active mask) {
		v := w.fetch(r, active)
		for i, out := range outs {
			load(w, out, v, uint64(i)*size, active)
		}
		if w.check != nil {
			w.check.loaded(w, r, outs, t.size(), active)
		}
	}
	if n == 1 && size == 4 && t.kind != signed {
		general = loadingWords(r, outs[0], general)
	}
	if n > 1 && r.polls && in != shared {
		general = undivided(general, (*sync.RWMutex).RLock, (*sync.RWMutex).RUnlock)
	}
	d.emitStraight(general)
	if ordered && in != shared { // one goroutine runs the whole block
		d.emitStraight(fence)
	}
	if r.polls {
		d.notePoll(r, outs[0])
	}
}

// undivided keeps a launch's other blocks from seeing half of a vector that is meant for them. PTX does
// not promise that, but GPUs move a vector in one piece, and CUB's scans rely on it.
func undivided(access step, lock, unlock func(*sync.RWMutex)) step {
	return func(w *warp, active mask) {
		lock(&w.block.vectors)
		defer unlock(&w.block.vectors) // a fault is a panic
		access(w, active)
	}
}

// loadingWords is a short cut for the most common load: one word a lane, from an array or from
// one place for each half of the warp. Loading for lanes that are not active does no harm.
func loadingWords(r *reference, out operand, general step) step {
	return func(w *warp, active mask) {
		switch first, step, rise := w.resolveLine(r); {
		case first == nil || !w.owns(out, active) || w.check != nil && !w.check.takesLine(w, r, active):
			general(w, active)
		case step == 4:
			simd.Widen(w.register(out).replace(), first, unsafe.Add(first, rise))
		case step == 0:
			lower, upper := uint64(*(*uint32)(first)), uint64(*(*uint32)(unsafe.Add(first, rise)))
			w.register(out).setLine(line{first: lower, rise: upper - lower})
		default:
			gather[uint32](w.register(out).replace(), w.block.viewAt(first, line{0, step, rise}, nil), 0, active)
		}
	}
}

// storingWords is a short cut for the most common store: one word from every lane, to an array.
func storingWords(r *reference, value operand, general step) step {
	return func(w *warp, active mask) {
		if first, step, rise := w.resolveLine(r); first != nil && step == 4 && active == allLanes && w.check == nil {
			simd.Narrow(first, unsafe.Add(first, rise), w.register(value).spread())
		} else {
			general(w, active)
		}
	}
}

// notePoll follows an access whose result a thread may be waiting to see change.
func (d *decoder) notePoll(r *reference, result operand) {
	d.emitStraight(func(w *warp, active mask) {
		lane := active.first()
		w.poll(w.block.addrs[lane]*0x9e3779b97f4a7c15 + w.register(result).lane(lane))
		if r.space != shared {
			w.block.forget()
		}
	})
}

func (d *decoder) store() {
	in, ordered := d.space(".global .shared .param .local"), d.ordering(".release")
	pastCache := d.storeHints()
	t := d.typ(memoryTypes)
	n := d.vectorLength(t)
	address := d.address()
	values := d.ins(n, t)
	_, scatter := t.movers()
	size := uint64(t.size())
	write := func(w *warp, v *view, active mask) {
		for i, value := range values {
			scatter(w.register(value).spread(), v, uint64(i)*size, active)
		}
	}
	if s := d.fixed(address, in, n*t.size()); s != nil && s.kernelArg == 0 {
		d.emitStraight(func(w *warp, active mask) {
			v := w.inFrame(s, address.Bits)
			write(w, v, active)
			if w.unset != nil {
				w.unset.storeToFrame(values, t.size(), v, active)
			}
		})
		return
	}
	r := d.reference(address, in, Write, n*t.size())
	if ordered && in != shared {
		d.emitStraight(fence)
	}
	general := func(w *warp, active mask) {
		w.deliver(r, active, write, w.unset.giveBytes(values, t.size(), active))
	}
	if n == 1 && size == 4 {
		general = storingWords(r, values[0], general)
	}
	if n > 1 && (ordered || pastCache) && in != shared {
		general = undivided(general, (*sync.RWMutex).Lock, (*sync.RWMutex).Unlock)
	}
	d.emitStraight(general)
}

func (d *decoder) fence() {
	if d.opcode == "membar" {
		d.need(".cta .gl .sys")
	} else {
		d.flag(".sc .acq_rel .acquire .release")
		d.need(scopes)
	}
	d.emitStraight(fence)
	d.emitStraight(func(w *warp, active mask) {
		w.impatience++ // it makes a loop of plain loads poll
		if w.check != nil {
			w.check.fence(w, active)
		}
	})
}

func (d *decoder) addressConversion() {
	in := d.space(".global .shared .param .const .local")
	if in == generic {
		d.invalid("it names no state space")
	}
	if d.opcode == "isspacep" {
		d.plain(func(a, _, _ uint64) uint64 { return truth(spaceOf(a) == in) }, pred, b64)
		return
	}
	shift := uint64(window)
	if d.flag(".to") {
		shift = -shift
	}
	t := d.typ(".u64")
	if out, from := d.out(t), d.in(t); in == global {
		d.move(out, from)
	} else {
		d.add(t, out, from, d.constant(shift))
	}
}
