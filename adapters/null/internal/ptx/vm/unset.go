package vm

import (
	"strings"

	"github.com/urgo-project/urgo/adapters/null/internal/sanitizer"
)

// Kernels load unset bytes all the time and to no harm: the padding of a struct, or the part of a
// tile that a select then drops. So a load reports nothing. The bits are followed through registers
// and local and shared memory instead, and are reported when they decide a branch or an address, or
// when a value that was computed from them is stored in global memory.

// A flow is how an instruction passes unset bits on.
type flow int

const (
	// computes makes all of its results unset if any bit of a source is.
	computes flow = iota
	// rearranges moves, keeps or drops each bit. To learn which, it is run a second time with the
	// unset bits flipped: the results differ where they are unset.
	rearranges
	// multiplies is a product of matrices. It is run twice as well, to learn which elements are affected.
	multiplies
	shuffles
	// ballots gives a bit for each lane, and gathers one result for all lanes.
	ballots
	gathers
	// moves has its own hooks: it is a load, a store or a call.
	moves
	// acts has an effect that its sources decide.
	acts
)

func flowOf(words []string) flow {
	name := strings.Join(words, " ")
	switch opcode := words[0]; {
	case listed(opcode, "mov and or shl shr shf prmt bfe bfi selp lop3 movmatrix"),
		opcode == "cvt" && !strings.Contains(name, "f") && !strings.Contains(name, " e") && !listed("sat", name):
		return rearranges
	case listed("mma", name):
		return multiplies
	case opcode == "shfl":
		return shuffles
	case listed("ballot", name):
		return ballots
	case listed(opcode, "vote match redux"):
		return gathers
	case listed(opcode, "ld ldu st ldmatrix stmatrix wmma call ret prefetch prefetchu"):
		return moves
	case listed(opcode, "bra brx exit trap bar barrier mbarrier cp atom red alloca stackrestore"):
		return acts
	}
	return computes
}

// A taint is the unset bits of a register.
type taint struct {
	lanes    mask // those that have any
	computed mask // of those, the ones whose bits are no copy of unset memory
	bits     lanes
	loads    [warpSize]*sanitizer.Load // where they came from
}

// A follower has the unset bits of one warp. It is made when the warp first meets any.
type follower struct {
	*warp
	// locals has the unset bytes of local memory and of parameters, by where they are stored.
	locals map[*byte]unsetLocal
}

type unsetLocal struct {
	computed bool
	load     *sanitizer.Load
}

func (w *warp) following() *follower {
	if w.unset == nil {
		w.unset = &follower{warp: w, locals: map[*byte]unsetLocal{}}
	}
	return w.unset
}

// taintOf returns nil if an operand has no unset bits.
func (fr *frame) taintOf(o operand) *taint {
	if fr.taints == nil || fr.taints[o.register] == nil || fr.taints[o.register].lanes == 0 {
		return nil
	}
	return fr.taints[o.register]
}

// among returns the lanes in which some of the low bits are unset. T may be nil.
func (t *taint) among(some mask, width uint8) (found mask) {
	if t == nil {
		return 0
	}
	for lane := range (t.lanes & some).all() {
		found |= mask(truth(t.bits[lane]&ones(uint64(width)) != 0)) << lane
	}
	return found
}

func (t *taint) set(lane int, bits uint64, computed bool, load *sanitizer.Load) {
	t.lanes, t.computed = t.lanes&^(1<<lane)|mask(truth(bits != 0))<<lane, t.computed&^(1<<lane)|mask(truth(computed))<<lane
	t.bits[lane], t.loads[lane] = bits, load
}

// setTaint gives the active lanes of an operand those of from, which may be nil.
func (fr *frame) setTaint(o operand, from *taint, active mask) {
	if t := fr.taintOf(o); t != nil && t != from {
		t.lanes &^= active
		if o.whole {
			t.lanes = 0
		}
	}
	if from == nil || from.lanes&active == 0 {
		return
	}
	if fr.taints == nil {
		fr.taints = make([]*taint, len(fr.registers))
	}
	if fr.taints[o.register] == nil {
		fr.taints[o.register] = new(taint)
	}
	for lane := range (from.lanes & active).all() {
		fr.taints[o.register].set(lane, from.bits[lane], from.computed.has(lane), from.loads[lane])
	}
}

func (f *follower) use(t *traits, from *taint, some mask, how string) {
	if some != 0 {
		lane := some.first()
		f.block.check.UnsetUse(f.index*warpSize+lane, &t.Site, how, *from.loads[lane])
	}
}

// run executes an instruction for a path, whose guard has left it the active lanes.
func (f *follower) run(in *instruction, active mask) {
	fr, t, all := f.path.frame, f.traitsOf(in.origin), f.path.lanes
	var inputs taint // all the unset sources in one
	var undecided mask
	if in.guard != nil {
		guard := fr.taintOf(in.guard)
		undecided = guard.among(all, 1)
		if t.flow >= moves {
			f.use(t, guard, undecided, "as a condition")
			undecided = 0
		}
		inputs.add(guard, undecided)
	}
	for _, r := range in.references {
		if !strings.HasPrefix(in.name, "prefetch") {
			base := fr.taintOf(r.base)
			f.use(t, base, base.among(active, r.base.width), "as an address")
		}
	}
	for _, o := range in.reads {
		from := fr.taintOf(o)
		some := from.among(active, o.width)
		inputs.add(from, some)
		if o.width == 1 && strings.HasPrefix(in.name, "selp") {
			undecided |= some
		}
	}
	if t.flow == acts {
		f.use(t, &inputs, inputs.lanes, "as an operand")
	}
	var results []taint
	if inputs.lanes != 0 && t.flow < moves {
		results = f.results(in, t, &inputs, active)
	}
	if active != 0 {
		in.run(f.warp, active)
	}
	if t.flow == moves {
		return
	}
	for i, o := range in.writes {
		var result *taint
		if results != nil {
			result = &results[i]
			result.spoil(&inputs, undecided)
		}
		fr.setTaint(o, result, active|undecided)
	}
}

// add merges some lanes of another taint in.
func (t *taint) add(from *taint, some mask) {
	for lane := range some.all() {
		t.set(lane, t.bits[lane]|from.bits[lane], t.computed.has(lane) || from.computed.has(lane), from.loads[lane])
	}
}

// spoil makes some lanes wholly unset, as the results of a computation.
func (t *taint) spoil(cause *taint, some mask) {
	for lane := range some.all() {
		t.set(lane, ^uint64(0), true, cause.loadNear(lane))
	}
}

// loadNear returns where a lane's bits came from, or those of another lane if it has none.
func (t *taint) loadNear(lane int) *sanitizer.Load {
	if !t.lanes.has(lane) {
		lane = t.lanes.first()
	}
	return t.loads[lane]
}

// results returns what is unset in each register that an instruction is about to write.
func (f *follower) results(in *instruction, t *traits, inputs *taint, active mask) []taint {
	fr, results := f.path.frame, make([]taint, len(in.writes))
	switch {
	case len(results) == 0:
	case in.copies:
		for i, o := range in.reads {
			from := fr.taintOf(o)
			results[i].add(from, from.among(active, 64))
		}
	case t.flow == rearranges && in.straight && active != 0, t.flow <= multiplies && t.flow != computes && active == allLanes:
		f.compareRuns(in, inputs, results, active)
		for i := range results {
			if t.flow == multiplies {
				results[i].spoil(inputs, results[i].lanes)
			}
		}
	case t.flow == shuffles:
		f.shuffled(in, t.shuffle, &results[0], active)
	case t.flow == ballots:
		for lane := range active.all() {
			results[0].set(lane, uint64(inputs.lanes), true, inputs.loadNear(lane))
		}
	case t.flow == gathers:
		results[0].spoil(inputs, active)
	case t.flow == computes:
		for i := range results {
			results[i].spoil(inputs, inputs.lanes)
		}
	}
	return results
}

// keeping returns a function that puts the registers of some operands back as they are now.
func (w *warp) keeping(lists ...[]operand) (restore func()) {
	saved := map[int32]register{}
	for _, list := range lists {
		for _, o := range list {
			saved[o.register] = *w.register(o)
		}
	}
	return func() {
		for at, r := range saved {
			w.path.frame.registers[at] = r
		}
	}
}

// compareRuns tries an instruction with the unset bits as they are and flipped, and undoes both.
func (f *follower) compareRuns(in *instruction, inputs *taint, results []taint, active mask) {
	fr, restore := f.path.frame, f.keeping(in.reads, in.writes)
	in.run(f.warp, active)
	for i, o := range in.writes {
		results[i].bits = *f.register(o).spread()
	}
	restore()
	flipped := map[int32]bool{}
	for _, o := range in.reads {
		if from := fr.taintOf(o); from != nil && !flipped[o.register] {
			flipped[o.register] = true
			r := f.register(o)
			r.spread()
			for lane := range from.lanes.all() {
				r.replace()[lane] ^= from.bits[lane]
			}
		}
	}
	in.run(f.warp, active)
	for i, o := range in.writes {
		for lane := range active.all() {
			differs := (results[i].bits[lane] ^ f.register(o).lane(lane)) & ones(uint64(o.width))
			results[i].set(lane, differs, inputs.computed.has(lane), inputs.loadNear(lane))
		}
	}
	restore()
}

func (f *follower) shuffled(in *instruction, mode shuffleMode, result *taint, active mask) {
	from := f.path.frame.taintOf(in.reads[0])
	var numbers lanes
	for lane := range numbers {
		numbers[lane] = uint64(lane)
	}
	for lane := range active.all() {
		source, _ := mode.take(&numbers, f.register(in.reads[1]).lane(lane), f.register(in.reads[2]).lane(lane), allLanes, lane)
		if from.among(active&(1<<source), 32) != 0 {
			result.set(lane, from.bits[source], from.computed.has(int(source)), from.loads[source])
		}
	}
}
