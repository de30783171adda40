package vm

import (
	"encoding/binary"
	"fmt"

	"github.com/urgo-project/urgo/adapters/null/internal/ptx/syntax"
	"github.com/urgo-project/urgo/internal/round"
)

func (d *decoder) control() {
	switch d.opcode {
	case "bra":
		d.flag(".uni")
		target := d.label(d.name(), "")
		d.exits = exits{targets: []*label{target}, stops: true}
		d.emit(func(w *warp, active mask) {
			if !w.jumpTogether(active, target.pc) {
				w.jump(active, target.pc)
			}
		})
	case "brx":
		d.indexedBranch()
	case "ret":
		d.flag(".uni")
		d.exits.stops = true
		d.emit((*warp).ret)
	case "exit":
		d.exits.stops = true
		d.emit((*warp).exit)
	case "trap":
		d.exits.stops = true
		d.emit(func(w *warp, active mask) { w.fail(active.first(), "the thread executed a trap") })
	case "nanosleep": // it may sleep for no time at all
		d.in(d.typ(".u32"))
		d.emit(func(w *warp, _ mask) { w.poll(0) })
	}
}

// name takes an operand that is only a name.
func (d *decoder) name() string {
	o := d.next()
	if o.Kind != syntax.Name || o.Negated || o.Bits != 0 {
		d.invalid("an operand is not a name")
	}
	return o.Name
}

// byValue calls f for each value that the active lanes have, with the lanes that have it.
func byValue(values *lanes, width uint64, active mask, f func(value uint64, same mask)) {
	for active != 0 {
		value := values[active.first()] & ones(width)
		same := matching(values, value, width, active)
		active &^= same
		f(value, same)
	}
}

func matching(values *lanes, value, width uint64, among mask) (same mask) {
	for i := range among.all() {
		same |= mask(truth((values[i]^value)&ones(width) == 0)) << i
	}
	return same
}

func (d *decoder) indexedBranch() {
	d.need(".idx")
	d.flag(".uni")
	index := d.in(u32)
	var targets []*label
	for _, name := range d.label(d.name(), ".branchtargets").Targets {
		targets = append(targets, d.label(name, ""))
	}
	d.exits = exits{targets: targets, stops: true}
	d.emit(func(w *warp, active mask) {
		byValue(w.at(index), 32, active, func(i uint64, same mask) {
			if i >= uint64(len(targets)) {
				w.fail(same.first(), "index %d is outside a list of %d branch targets", i, len(targets))
			}
			w.jump(same, targets[i].pc)
		})
	})
}

// A callSite is where a caller keeps the arguments and results of one call.
type callSite struct{ args, results []slot }

func (d *decoder) call() {
	d.flag(".uni")
	site := &callSite{results: d.slots(d.destination)}
	name := d.name()
	site.args = d.slots(d.sourceOf)
	if s, _ := d.lookUp(name); s != nil {
		d.label(d.name(), ".callprototype", ".calltargets")
		d.indirectCall(site, d.reading(d.namedRegister(name, b64)))
		return
	}
	index, ok := d.program.named[name]
	if !ok || d.program.source.Functions[index].Entry {
		d.invalid("there is no function %s", name)
	}
	source := d.program.source.Functions[index]
	if err := site.check(source); err != nil {
		d.invalid("%v", err)
	}
	if !source.Defined() {
		d.systemCall(name, site)
		return
	}
	callee := d.program.functions[index]
	d.callees = append(d.callees, callee)
	d.emit(func(w *warp, active mask) { w.call(callee, site, active) })
}

func (d *decoder) indirectCall(site *callSite, pointer operand) {
	d.indirect = true
	functions := d.program.functions
	d.emit(func(w *warp, active mask) {
		byValue(w.at(pointer), 64, active, func(addr uint64, same mask) {
			i := addr - codeBase
			if i >= uint64(len(functions)) || functions[i].source.Entry || !functions[i].source.Defined() {
				w.fail(same.first(), "call of %#x, which is not the address of a function", addr)
			}
			callee := functions[i]
			must(same.first(), site.check(callee.source))
			w.call(callee, site, same)
		})
	})
}

// slots takes a list of arguments or results, if one is next.
func (d *decoder) slots(value func(syntax.Operand, typ) operand) (slots []slot) {
	if len(d.operands) == 0 || d.operands[0].Kind != syntax.List {
		return nil
	}
	for _, o := range d.next().Elements {
		switch s, _ := d.lookUp(o.Name); {
		case s == nil:
			slots = append(slots, slot{operand: value(o, b64), size: anySize})
		case s.registers != nil:
			slots = append(slots, slot{operand: value(o, parseType(s.Type)), size: s.Size})
		case s.Space == ".param" && s.kernelArg == 0 && o.Bits == 0 && !o.Negated:
			slots = append(slots, slot{inMemory: true, offset: s.segment.offset, size: s.Size})
		default:
			d.unsupported("passing the variable %s", o.Name)
		}
	}
	return slots
}

// anySize is the size of a number that is passed as it stands.
const anySize = -1

func (s *callSite) check(f *syntax.Function) error {
	fit := func(slots []slot, declared []*syntax.Variable) bool {
		for i := range min(len(slots), len(declared)) {
			if size := declared[i].Size; slots[i].size != size && (slots[i].size != anySize || size > 8) {
				return false
			}
		}
		return len(slots) == len(declared)
	}
	if !fit(s.args, f.Params) || !fit(s.results, f.Results) {
		return fmt.Errorf("the call does not match the declaration of %s on line %d", f.Name, f.Line)
	}
	return nil
}

func (w *warp) call(callee *function, site *callSite, some mask) {
	caller := w.path.frame
	base := caller.base + uint64(round.Up(int(caller.end(some)), gap))
	must(some.first(), callee.broken)
	switch {
	case caller.depth == MaxCallDepth:
		w.fail(some.first(), "the calls are nested deeper than the limit of %d", MaxCallDepth)
	case base+callee.locals.end >= local.end():
		w.fail(some.first(), "the calls have used up the addresses of local memory")
	}
	fr := w.startFrame(callee, some, base)
	fr.caller, fr.site, fr.returnPC, fr.depth = caller, site, w.path.pc, caller.depth+1
	w.passValues(fr, callee.params, caller, site.args, some)
	p := w.split(w.path, some)
	p.frame, p.pc = fr, 0
}

func (w *warp) ret(some mask) {
	fr := w.path.frame
	if fr.caller == nil {
		w.exit(some)
		return
	}
	w.passValues(fr.caller, fr.site.results, fr, fr.function.results, some)
	p := w.split(w.path, some)
	p.frame, p.pc = fr.caller, fr.returnPC
	w.block.leave(fr, some)
}

// passValues copies values from one frame to another.
func (w *warp) passValues(to *frame, toSlots []slot, from *frame, fromSlots []slot, some mask) {
	if w.unset != nil {
		w.unset.pass(to, toSlots, from, fromSlots, some)
	}
	for i, target := range toSlots {
		source := fromSlots[i]
		if source.inMemory && target.inMemory {
			copyForLanes(to.memory[target.offset:], to.function.locals.size, from.memory[source.offset:], from.function.locals.size, target.size, some)
			continue
		}
		for lane := range some.all() {
			to.set(target, lane, from.get(source, lane))
		}
	}
}

// copyForLanes copies size bytes for each lane, whose own lie a stride after those of the lane before.
func copyForLanes(to []byte, toStride int, from []byte, fromStride, size int, some mask) {
	for lane := range some.all() {
		switch to, from := to[lane*toStride:], from[lane*fromStride:]; size {
		case 4:
			*(*[4]byte)(to) = [4]byte(from)
		case 8:
			*(*[8]byte)(to) = [8]byte(from)
		default:
			copy(to, from[:size])
		}
	}
}

func (fr *frame) bytes(s slot, lane int) []byte {
	return fr.memory[lane*fr.function.locals.size+s.offset:][:s.size]
}

func (fr *frame) get(s slot, lane int) uint64 {
	if s.inMemory {
		return littleEndian(fr.bytes(s, lane))
	}
	return fr.registers[s.register].lane(lane)
}

func (fr *frame) set(s slot, lane int, value uint64) {
	if s.inMemory {
		putLittleEndian(fr.bytes(s, lane), value)
	} else {
		fr.at(s.operand)[lane] = value
	}
}

// littleEndian reads a number of up to 8 bytes.
func littleEndian(data []byte) uint64 {
	var word [8]byte
	copy(word[:], data)
	return binary.LittleEndian.Uint64(word[:])
}

func putLittleEndian(data []byte, value uint64) {
	var word [8]byte
	binary.LittleEndian.PutUint64(word[:], value)
	copy(data, word[:])
}
