package vm

import (
	"slices"
	"unsafe"
)

const (
	// turnLength is how many times a warp jumps or picks a path before the next warp runs.
	turnLength = 8192
	// patience is how much polling makes a loop a wait. A poll that sees what a recent
	// one saw counts for repeatWeight, and any other for 1.
	patience     = 2048
	repeatWeight = 256
)

// A warp is 32 threads. Those at the same place form a path and run together.
type warp struct {
	block   *block
	index   int
	thread  [3]register // the place of each in the block
	threads mask        // those that exist
	live    mask        // those that have not ended
	parked  bool        // whether it can do nothing until a barrier completes

	paths []path // never more than the capacity, so pointers to them hold
	path  *path
	// These are the path's frame and what instructions need of it, kept at hand.
	frame     *frame
	registers unsafe.Pointer
	sites     []site
	users     mask

	turn      int  // what is left of it
	switching bool // whether to pick a path after this instruction

	check      *checker  // the block's
	unset      *follower // nil until it has loaded unset bytes
	flights    flights
	arrival    barrierArrival // if its turn ended with that
	exchange   *exchange
	recent     [8]uint64 // what the last polls saw
	polls      int
	impatience int
	// touched is the last global address of a plain access. A loop that moves it on is at
	// work, even if it also polls.
	touched, touchedAtRest uint64
}

type path struct {
	lanes   mask
	frame   *frame
	pc      int   // of the next instruction
	wait    *wait // what it is blocked at, if anything
	resting bool  // whether it spins, and lets the others run first
}

// A wait is an instruction that needs other threads.
type wait struct {
	barrier    *barrierUse
	collective *collective
}

// last returns the instruction that the path is in, or has just run.
func (p *path) last() *origin { return p.frame.function.code[max(p.pc-1, 0)].origin }

func (p *path) rank() int { return p.frame.function.code[p.pc].rank }

func (w *warp) reset() {
	if w.unset != nil {
		w.unset = nil
	}
	w.live, w.parked, w.impatience, w.paths = w.threads, false, 0, w.paths[:0]
}

// start is put off until the first turn, so that warps which run to their end in one
// turn all use the same registers.
func (w *warp) start() {
	if w.paths == nil {
		w.paths = make([]path, 0, warpSize)
	}
	k := w.block.kernel
	w.paths = append(w.paths, path{lanes: w.live, frame: &k.unstarted})
	w.path = &w.paths[0]
	w.path.frame = w.startFrame(k.entry, w.live, local.base())
}

// An outcome is why a warp's turn is over.
type outcome int

const (
	ended   outcome = iota
	arrived         // at a barrier, all together
	blocked
	spun
	preempted
)

func (w *warp) takeTurn() outcome {
	if len(w.paths) == 0 {
		w.start()
	}
	for w.turn = turnLength; w.turn > 0; w.turn-- {
		p := &w.paths[0]
		if len(w.paths) > 1 || p.wait != nil || p.resting {
			p = w.pick()
			if p == nil {
				return w.pause()
			}
		}
		w.follow(p)
		switch {
		case w.live == 0:
			return ended
		case w.parked:
			return arrived
		}
	}
	return preempted
}

func (w *warp) pause() outcome {
	why := blocked
	for i := range w.paths {
		if p := &w.paths[i]; p.resting {
			p.resting, why = false, spun
		}
	}
	return why
}

// pick returns the path that is furthest behind, joined with any at the same place.
func (w *warp) pick() (best *path) {
	kept := 0
	for i := range w.paths {
		if w.paths[i].lanes != 0 {
			if kept != i {
				w.paths[kept] = w.paths[i]
			}
			kept++
		}
	}
	w.paths = w.paths[:kept]
	for i := range w.paths {
		switch p := &w.paths[i]; {
		case p.wait != nil || p.resting:
		case best != nil && p.frame == best.frame && p.pc == best.pc:
			best.lanes, p.lanes = best.lanes|p.lanes, 0
		case best == nil, p.frame.depth > best.frame.depth, p.frame.depth == best.frame.depth && p.rank() < best.rank():
			best = p
		}
	}
	if best == &w.paths[0] && best.lanes == w.live { // all have joined
		w.paths = w.paths[:1]
	}
	return best
}

// follow runs a path until it jumps, waits, or comes to where another may join it.
func (w *warp) follow(p *path) {
	w.path, w.switching = p, false
	if w.frame != p.frame {
		w.frame, w.registers, w.sites = p.frame, unsafe.Pointer(unsafe.SliceData(p.frame.registers)), p.frame.sites
	}
	w.users = p.frame.users
	code := p.frame.function.code
	for {
		in, active := &code[p.pc], p.lanes
		p.pc++
		if in.guard != nil {
			active &= w.register(in.guard).holding() ^ in.invert
		}
		if w.unset != nil {
			w.unset.run(in, active)
		} else if active != 0 {
			in.run(w, active)
		}
		if w.switching || p.lanes != w.live && code[p.pc].leader {
			return
		}
	}
}

// split returns a path of just these lanes of p.
func (w *warp) split(p *path, some mask) *path {
	w.switching = true
	if some == p.lanes {
		return p
	}
	p.lanes &^= some
	i := 0
	for i < len(w.paths) && w.paths[i].lanes != 0 {
		i++
	}
	if i == len(w.paths) {
		w.paths = w.paths[:i+1]
	}
	w.paths[i] = *p
	w.paths[i].lanes = some
	return &w.paths[i]
}

// jump moves lanes of the running path. A loop that has been polling rests, because the
// thread that it waits for may be on another path, in another warp or in another block.
func (w *warp) jump(some mask, pc int) {
	p := w.split(w.path, some)
	code := p.frame.function.code
	if w.impatience >= patience && code[pc].rank <= code[p.pc-1].rank {
		w.block.progress = w.block.progress || w.touched != w.touchedAtRest
		w.impatience, w.touchedAtRest, p.resting = 0, w.touched, true
	}
	p.pc = pc
}

// jumpTogether is jump for a whole warp that has no reason to stop. It reports whether this is one.
func (w *warp) jumpTogether(some mask, pc int) bool {
	if some != w.live || w.impatience >= patience || w.turn <= 0 {
		return false
	}
	w.path.pc = pc
	w.turn--
	return true
}

// poll notes a look at something that other threads change. seen is a digest of it.
func (w *warp) poll(seen uint64) {
	if slices.Contains(w.recent[:], seen) {
		w.impatience += repeatWeight
		return
	}
	w.impatience++
	w.polls++
	w.recent[w.polls%len(w.recent)] = seen
}

// exit ends lanes of the running path.
func (w *warp) exit(some mask) {
	w.landAll(some)
	for fr := w.path.frame; fr != nil; fr = fr.caller {
		w.block.leave(fr, some)
	}
	w.path.lanes &^= some
	w.live &^= some
	w.switching, w.block.progress = true, true
	w.completeCollectives()
}
