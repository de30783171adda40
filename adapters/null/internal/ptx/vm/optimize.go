package vm

import (
	"slices"
	"unsafe"
)

// A virtual is a register as the text names it, before it has a place in the frame.
type virtual struct {
	preset bool
	pinned bool // whether it is used in ways that the instructions do not list

	reads, writes int

	copied    *mention // what it is a copy of, if anything
	copiedAt  int      // how often that had been written by then
	stretch   int      // of the copy, and later of its first mention
	temporary bool     // whether all its mentions are in one stretch, and the first sets it
	last      int      // the last instruction that mentions it
	place     int32
}

// An optimizer drops the copies between registers, which are up to half of what compilers
// write, and gives the registers their places. It knows of an instruction only what that
// reads and writes, and changes no more than its operands.
//
// It works on stretches: instructions that a path runs one after the other, with no other
// path of the warp in between. A register that lives within one stretch holds nothing for
// any other path, so writes need not spare its other lanes, and it can share a place with
// others. That keeps frames small enough for the CPU's caches.
type optimizer struct {
	*compiler
	stretches []int // by instruction
}

func (c *compiler) optimize() {
	o := &optimizer{c, make([]int, len(c.code))}
	stretch := 0
	for pc, in := range c.code {
		if in.leader || !in.straight || !c.code[pc-1].straight {
			stretch++
		}
		o.stretches[pc] = stretch
	}
	o.forwardPresets()
	o.forwardCopies()
	o.dropCopies()
	o.findTemporaries()
	o.placeRegisters()
}

func (o *optimizer) of(m operand) *virtual { return &o.virtuals[m.register] }

// sources calls use for the guard and for all else that an instruction reads.
func (in *instruction) sources(use func(operand)) {
	if in.guard != nil {
		use(in.guard)
	}
	for _, m := range in.reads {
		use(m)
	}
}

// forwardPresets replaces a register by a preset everywhere, if it is never anything else.
func (o *optimizer) forwardPresets() {
	for _, in := range o.code {
		for _, m := range in.writes {
			o.of(m).writes++
		}
	}
	presetOf := map[int32]int32{}
	forward := func(m operand) {
		if preset, ok := presetOf[m.register]; ok {
			m.register = preset
		}
	}
	for _, in := range o.code {
		for i, m := range in.copied() {
			forward(in.reads[i])
			if o.of(in.reads[i]).preset && o.of(m).writes == 1 && !o.of(m).pinned {
				presetOf[m.register] = in.reads[i].register
			}
		}
	}
	for _, in := range o.code {
		in.sources(forward)
	}
}

// copied returns what an instruction writes, if it does nothing but copy its sources there.
func (in *instruction) copied() []operand {
	if in.copies && in.guard == nil {
		return in.writes
	}
	return nil
}

// forwardCopies reads the original in place of a copy, while neither has changed within a stretch.
func (o *optimizer) forwardCopies() {
	for pc, in := range o.code {
		in.sources(func(m operand) {
			if v := o.of(m); v.copied != nil && v.stretch == o.stretches[pc] && v.copiedAt == o.of(v.copied).writes {
				m.register = v.copied.register
			}
			o.of(m).reads++
		})
		for _, m := range in.writes {
			o.of(m).writes++
			o.of(m).copied = nil
		}
		if copies := in.copied(); len(copies) == 1 {
			v := o.of(copies[0])
			v.copied, v.copiedAt, v.stretch = in.reads[0], o.of(in.reads[0]).writes, o.stretches[pc]
		}
	}
}

// dropCopies takes out those that nothing reads.
func (o *optimizer) dropCopies() {
	isRead := func(m operand) bool { return o.of(m).reads > 0 || o.of(m).pinned }
	moved, kept, leader := make([]int, len(o.code)), 0, false
	for pc, in := range o.code {
		moved[pc], leader = kept, leader || in.leader
		if copies := in.copied(); copies == nil || slices.ContainsFunc(copies, isRead) {
			in.leader, leader = leader, false
			o.code[kept], o.stretches[kept] = in, o.stretches[pc]
			kept++
		}
	}
	o.code = slices.Clone(o.code[:kept])
	for _, l := range o.labels {
		l.pc = moved[l.pc]
	}
}

func (o *optimizer) findTemporaries() {
	for i := range o.virtuals {
		o.virtuals[i].stretch = 0
	}
	for pc, in := range o.code {
		note := func(m operand, sets bool) {
			v := o.of(m)
			if v.stretch == 0 {
				v.stretch, v.temporary = o.stretches[pc], sets && !v.pinned
			}
			v.last, v.temporary = pc, v.temporary && v.stretch == o.stretches[pc]
		}
		in.sources(func(m operand) { note(m, false) })
		for _, m := range in.writes {
			note(m, in.straight && in.guard == nil)
		}
	}
}

func (o *optimizer) placeRegisters() {
	for i := range o.virtuals {
		v := &o.virtuals[i]
		v.place = -1
		if v.preset || v.pinned || v.stretch != 0 && !v.temporary {
			v.place = o.newPlace()
		}
	}
	var free []int32
	for pc, in := range o.code {
		for _, m := range in.writes {
			v := o.of(m)
			m.whole = v.temporary && in.guard == nil
			if n := len(free); v.place < 0 && n > 0 {
				v.place, free = free[n-1], free[:n-1]
			} else if v.place < 0 {
				v.place = o.newPlace()
			}
		}
		release := func(m operand) {
			if v := o.of(m); v.temporary && v.last == pc {
				free, v.temporary = append(free, v.place), false
			}
		}
		in.sources(release)
		for _, m := range in.writes {
			release(m)
		}
	}
	if o.registers > MaxWorkingSize/int(unsafe.Sizeof(register{})) {
		refuse(ErrLimit, atLine(o.source.Line), "the registers and constants of %s take more than %d bytes", o.source.Name, MaxWorkingSize)
	}
	for _, m := range o.mentions {
		m.register = o.of(m).place
		m.offset = uint32(m.register) * uint32(unsafe.Sizeof(register{}))
	}
}

func (o *optimizer) newPlace() int32 {
	o.registers++
	return int32(o.registers - 1)
}
