package vm

import (
	"fmt"
	"math/bits"
	"strings"
)

const barrierCount = 16

// A barrier counts warps. A warp arrives once all its threads that have not ended do.
type barrier struct {
	expected       int // threads, or 0 for the whole block
	arrived        int // warps
	waiting        []*warp
	voters, ballot int
}

// A barrierArrival is what a warp brings to a barrier.
type barrierArrival struct {
	id, expected, ballot int
	goesOn               bool // whether it does not wait
}

// A barrierUse is one barrier instruction.
type barrierUse struct {
	id, count operand
	arrive    bool // whether the warp goes on without waiting
	vote, out operand
	tally     func(voters, ballot int) uint64 // nil unless it reduces
}

func (d *decoder) barrier() {
	if d.opcode == "bar" && d.flag(".warp") {
		d.need(".sync")
		d.collective(&collective{orders: true, together: func(*warp, mask) {}}, true)
		return
	}
	d.flag(".cta")
	use := &barrierUse{count: d.constant(0)}
	mode, trailing := d.need(".sync .arrive .red"), 0
	d.flag(".aligned") // a promise that the executor has no need of
	use.arrive = mode == ".arrive"
	if mode == ".red" {
		trailing = 1
		switch d.need(".popc .and .or") {
		case ".popc":
			use.out, use.tally = d.out(d.typ(".u32")), func(_, ballot int) uint64 { return uint64(ballot) }
		case ".and":
			use.out, use.tally = d.out(d.typ(".pred")), func(voters, ballot int) uint64 { return truth(ballot == voters) }
		default:
			use.out, use.tally = d.out(d.typ(".pred")), func(_, ballot int) uint64 { return truth(ballot > 0) }
		}
	}
	use.id = d.in(u32)
	if len(d.operands) > trailing || use.arrive {
		use.count = d.in(u32)
	}
	if use.tally != nil {
		use.vote = d.in(pred)
	}
	at := &wait{barrier: use}
	d.emit(func(w *warp, active mask) {
		ids, counts, checked := w.register(use.id), w.register(use.count), active
		if id, count := uint32(ids.first), uint32(counts.first); ids.form&counts.form&uniform != 0 && id < barrierCount && count%warpSize == 0 {
			checked = 0
			if active == w.live && len(w.paths) == 1 && use.tally == nil {
				w.arrival = barrierArrival{id: int(id), expected: int(count), goesOn: use.arrive}
				w.path.wait, w.parked, w.switching = at, true, true
				return
			}
		}
		for lane := range checked.all() {
			switch id, count := uint32(ids.lane(lane)), uint32(counts.lane(lane)); {
			case id >= barrierCount:
				w.fail(lane, "there is no barrier %d", id)
			case count%warpSize != 0:
				w.fail(lane, "barrier %d can never complete: %d threads are not whole warps", id, count)
			}
		}
		w.split(w.path, active).wait = at
	})
}

// awaited returns the barrier that the first lane of a path waits at, and the threads that it expects there.
func (p *path) awaited() (id, expected int) {
	use, registers, lane := p.wait.barrier, p.frame.registers, p.lanes.first()
	return int(uint32(registers[use.id.register].lane(lane))), int(uint32(registers[use.count.register].lane(lane)))
}

// allAwait reports whether every lane of a path waits at this barrier.
func (p *path) allAwait(id int) bool {
	ids := &p.frame.registers[p.wait.barrier.id.register]
	if ids.uniform() {
		return int(uint32(ids.first)) == id
	}
	return matching(ids.spread(), uint64(id), 32, p.lanes) == p.lanes
}

// arrive counts a blocked warp in, if all its threads are at one barrier.
func (b *block) arrive(w *warp) {
	a := barrierArrival{goesOn: true}
	for i := range w.paths {
		p := &w.paths[i]
		w.path = p
		if p.wait.barrier == nil {
			return
		}
		if i == 0 {
			a.id, a.expected = p.awaited()
		}
		if !p.allAwait(a.id) {
			return
		}
		use := p.wait.barrier
		a.goesOn = a.goesOn && use.arrive
		if use.tally != nil {
			a.ballot += (p.frame.registers[use.vote.register].holding() & p.lanes).count()
		}
	}
	b.count(w, a)
}

// count adds a warp to those that have arrived at a barrier. Every arrival goes through here.
func (b *block) count(w *warp, a barrierArrival) {
	bar := &b.barriers[a.id]
	if bar.arrived > 0 && bar.expected != a.expected && b.threadsAt(bar.expected) != b.threadsAt(a.expected) {
		w.fail(w.path.lanes.first(), "barrier %d can never complete: this thread expects %d threads there, and another expects %d",
			a.id, b.threadsAt(a.expected), b.threadsAt(bar.expected))
	}
	bar.expected = a.expected
	bar.arrived++
	bar.voters += w.live.count()
	bar.ballot += a.ballot
	b.inUse |= 1 << a.id
	if b.check != nil {
		b.check.arrive(w, a.id)
	}
	if a.goesOn {
		w.pass(bar)
	} else {
		bar.waiting = append(bar.waiting, w)
	}
	if bar.arrived >= b.needed(bar) {
		b.release(a.id)
	}
}

// threadsAt returns the threads that a barrier with this count is for.
func (b *block) threadsAt(expected int) int {
	if expected == 0 {
		return len(b.warps) * warpSize
	}
	return expected
}

// needed counts the warps that complete a barrier. One for the whole block does not
// wait for those that have ended.
func (b *block) needed(bar *barrier) int {
	if bar.expected == 0 {
		return b.live
	}
	return bar.expected / warpSize
}

// release lets the warps of a complete barrier go on. Every barrier ends through here.
func (b *block) release(id int) {
	if b.check != nil {
		b.check.release(id)
	}
	bar := &b.barriers[id]
	for _, w := range bar.waiting {
		w.pass(bar)
	}
	b.resetBarrier(id)
}

func (b *block) resetBarrier(id int) {
	b.barriers[id] = barrier{waiting: b.barriers[id].waiting[:0]}
	b.inUse &^= 1 << id
}

func (b *block) releaseBarriers() {
	for ids := b.inUse; ids != 0; ids &= ids - 1 {
		if id := bits.TrailingZeros16(ids); b.barriers[id].arrived >= b.needed(&b.barriers[id]) {
			b.release(id)
		}
	}
}

func (w *warp) pass(bar *barrier) {
	for i := range w.paths {
		p := &w.paths[i]
		if use := p.wait.barrier; use.tally != nil {
			for lane := range p.lanes.all() {
				p.frame.at(use.out)[lane] = use.tally(bar.voters, bar.ballot)
			}
		}
		p.wait = nil
	}
	w.parked = false
}

// reportDeadlock fails a block in which every thread waits, and says what for.
func (b *block) reportDeadlock() {
	const mostListed = 8
	var waits []string
	var blamed *warp
	threads := map[string]int{}
	for _, w := range b.warps {
		for i := 0; i < len(w.paths) && w.live != 0; i++ {
			p := &w.paths[i]
			what := w.describeWait(p)
			if threads[what] == 0 && len(waits) < mostListed {
				waits = append(waits, what)
			}
			threads[what] += p.lanes.count()
			if blamed == nil {
				blamed, w.path = w, p
			}
		}
	}
	for i, what := range waits {
		waits[i] = fmt.Sprintf("%d at %s", threads[what], what)
	}
	b.running = blamed
	blamed.fail(blamed.path.lanes.first(), "the barrier can never complete, since every thread of the block has ended or waits: %s",
		strings.Join(waits, "; "))
}

func (w *warp) describeWait(p *path) string {
	place := w.block.kernel.module.program.place(p.last())
	if p.wait.barrier == nil {
		return fmt.Sprintf("%s for the lanes %#x of their warp", place, uint32(w.exchange.members[p.lanes.first()]))
	}
	id, expected := p.awaited()
	return fmt.Sprintf("%s for %d threads at barrier %d", place, w.block.threadsAt(expected), id)
}
