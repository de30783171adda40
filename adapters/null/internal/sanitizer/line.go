package sanitizer

import "bytes"

// Kind is what an access does.
type Kind uint8

// The kinds of access.
const (
	Read Kind = iota
	Write
	Update // an atomic read and write
	Swap   // an update that compares first
)

// Scope says with which threads an access or a fence can synchronise. It is also how far
// apart two threads are.
type Scope uint8

// The scopes. Only an access that is volatile, ordered or atomic has one.
const (
	NoScope Scope = iota
	BlockScope
	DeviceScope
	SystemScope
)

// Site is an instruction that accesses memory.
type Site struct {
	// Place names it in a report.
	Place string
}

// An access is what one instruction of one warp did in one line.
type access struct {
	bytes byteSet
	block *block
	site  *Site // nil for a copy or a fill
	time  uint64
	manner
	warp uint8
	// agreed marks a store of the same value that another thread has stored, in no order with it.
	agreed bool
	// lanes has the lane for each element of 1<<shift bytes, counted round. If several lanes
	// touched an element it has the last, plus severalLanes.
	shift uint8
	lanes [warpSize]uint8
}

type manner struct {
	kind  Kind
	scope Scope
}

const severalLanes = 0x80

var plainWrite = manner{kind: Write}

func (a *access) laneAt(offset uint) uint8 { return a.lanes[offset>>a.shift%warpSize] }

// distance returns the narrowest scope that holds both accesses' threads.
func distance(a, b *block) Scope {
	switch {
	case a == b:
		return BlockScope
	case a.command.queue.device == b.command.queue.device:
		return DeviceScope
	}
	return SystemScope
}

// conflicts reports whether two accesses to the same byte need an order.
func conflicts(a, b *access) bool {
	if a.kind == Read && b.kind == Read {
		return false
	}
	// A loop of compare-and-swap starts with a plain load, and takes no harm from a stale value.
	if min(a.kind, b.kind) == Read && max(a.kind, b.kind) == Swap && a.block.command == b.block.command {
		return false
	}
	narrower := min(a.scope, b.scope)
	if narrower == NoScope || narrower < distance(a.block, b.block) {
		return true
	}
	// A small copy or fill may raise a flag that a kernel polls, but has no other business with it.
	return a.site == nil && b.kind != Read || b.site == nil && a.kind != Read
}

// A line is the shadow of 128 bytes.
type line struct {
	accesses []access
	unset    byteSet
	// crowded has the bytes that one command has accessed in one manner from so many places that
	// more of the same can show nothing new.
	crowded       byteSet
	crowdedBy     *Command
	crowdedManner manner
	agreed        bool // some access is
	unlisted      bool // some agreed store is not in the list
}

const (
	// fewAccesses is how many a line lists before it leaves out those that two others stand for.
	fewAccesses = 8
	// maxAccesses bounds the reads and atomics of a line. Plain stores replace each other.
	maxAccesses = 96
	// maxAgreed is room for one store from each warp of a block.
	maxAgreed = 32
)

// A visit is an access on its way into a line.
type visit struct {
	access
	active uint32 // its lanes
	// differs says that it stores another value than earlier lanes of the same instruction.
	// Next says so of the visit that follows.
	differs, nextDiffers bool
	// values has what it stores, and stored what the line's latest stores have.
	values [lineSize]byte
	stored *[lineSize]byte
	// The line starts at offset in region, and at addr. Shared memory has no region.
	region *Region
	offset uint64
	addr   uintptr
}

// visit compares t.current with a line, and lists it there.
func (t *Threads) visit(l *line) {
	n := &t.current.access
	if l.crowdedBy == n.block.command && l.crowdedManner == n.manner && n.bytes.minus(l.crowded).empty() {
		return
	}
	var needless byteSet
	if len(l.accesses) == 1 && n.manner == plainWrite && !l.agreed {
		// Most stores take the place of one access of an earlier command.
		if o := &l.accesses[0]; o.bytes.minus(n.bytes).empty() && t.followsCommand(o.block.command) {
			*o, l.crowdedBy, l.agreed = *n, nil, n.agreed
			return
		}
	}
	if len(l.accesses) > 0 {
		needless = t.compare(l, true)
	}
	if n.agreed {
		l.agreed = true
		if len(l.accesses) >= maxAgreed {
			l.unlisted = true
			return
		}
	}
	l.add(n, n.bytes.minus(needless))
}

// compare reports the races of t.current with a line's accesses. With replace, it drops those that
// the new one makes needless, and returns the bytes for which that one is needless itself.
func (t *Threads) compare(l *line, replace bool) (needless byteSet) {
	n := &t.current.access
	var excused byteSet
	if l.agreed && !t.current.differs {
		excused = t.excused(l)
	}
	var others rivals
	list, touched := l.accesses, n.bytes
	for i := 0; i < len(list); i++ {
		o := &list[i]
		if !o.bytes.meets(touched) {
			continue
		}
		t.meet(o, excused, &others, replace)
		if o.bytes.empty() {
			last := len(list) - 1
			*o, list[last].block = list[last], nil
			list, i = list[:last], i-1
		}
	}
	if !replace {
		return byteSet{}
	}
	l.accesses = list
	if len(list) == 0 {
		l.agreed, l.unlisted = false, false
	}
	if l.crowdedBy != n.block.command || l.crowdedManner != n.manner {
		l.crowdedBy, l.crowdedManner, l.crowded = n.block.command, n.manner, byteSet{}
	}
	if len(list) < fewAccesses {
		return byteSet{}
	}
	switch {
	case others.contested:
	case t.current.region == nil: // shared memory has only one block
		l.crowded = l.crowded.or(others.warps.twice)
	case n.kind == Read || n.scope > BlockScope:
		l.crowded = l.crowded.or(others.blocks.twice)
	}
	return others.blocks.twice.or(others.warps.twice)
}

// rivals is what an access finds of its own command in a line.
type rivals struct {
	// These have accessed the same bytes in the same manner, in no order with it.
	blocks, warps witnesses
	// contested says that there is a conflict, which another thread may not be safe from.
	contested bool
}

// meet compares t.current with one access that has some of its bytes.
func (t *Threads) meet(o *access, excused byteSet, others *rivals, replace bool) {
	n := &t.current.access
	conflict, replaces := conflicts(o, n), replace && (n.manner == plainWrite || n.manner == o.manner)
	if !conflict && !replaces {
		return
	}
	overlap := o.bytes.and(n.bytes)
	open := t.unordered(o, overlap)
	if conflict && !open.empty() && !t.agrees(o, open, excused) && !t.hasObserved(o, open) {
		t.reportRace(o, open)
		if n.manner == plainWrite {
			open = byteSet{} // it has had its report
		}
	}
	switch {
	case conflict:
		others.contested = others.contested || !t.followsCommand(o.block.command)
	case o.block == n.block:
		others.warps.add(uint64(o.warp), open)
	case o.block.command == n.block.command:
		others.blocks.add(o.block.serial, open)
	}
	if replaces {
		o.bytes = o.bytes.minus(overlap.minus(open))
	}
}

// witnesses finds the bytes that two different warps, or blocks, have accessed. Whoever writes
// them later is not both, so a third access adds nothing unless the threads synchronise.
type witnesses struct {
	who                   uint64
	latest, before, twice byteSet
}

func (w *witnesses) add(who uint64, touched byteSet) {
	if who != w.who {
		w.who, w.before, w.latest = who, w.before.or(w.latest), byteSet{}
	}
	w.latest, w.twice = w.latest.or(touched), w.twice.or(w.before.and(touched))
}

// add lists some bytes of an access.
func (l *line) add(n *access, some byteSet) {
	if some.empty() {
		return
	}
	if count := len(l.accesses); count > 0 {
		if last := &l.accesses[count-1]; last.absorb(n, some) || count >= maxAccesses && n.manner != plainWrite {
			return
		}
	}
	l.accesses = append(l.accesses, *n)
	l.accesses[len(l.accesses)-1].bytes = some
}

// absorb takes in more bytes of the same instruction, such as those of its next lane.
func (a *access) absorb(n *access, some byteSet) bool {
	window := uint(warpSize) << n.shift
	if a.site != n.site || a.block != n.block || a.warp != n.warp || a.time != n.time || a.manner != n.manner ||
		a.shift != n.shift || a.agreed != n.agreed || a.bytes.first()/window != some.first()/window || n.kind == Write && a.bytes.meets(some) {
		return false
	}
	for start, size := range some.runs() {
		for at := start; at < start+size; at += 1 << n.shift {
			lane := n.laneAt(at)
			if a.bytes.from(at, 1) != 0 {
				lane |= severalLanes
			}
			a.lanes[at>>a.shift%warpSize] = lane
		}
	}
	a.bytes = a.bytes.or(some)
	return true
}

// unordered returns the bytes of overlap in which an earlier access need not come before t.current.
func (t *Threads) unordered(o *access, overlap byteSet) (open byteSet) {
	n := &t.current.access
	w, sameWarp := &t.warps[n.warp], o.block == n.block && o.warp == n.warp
	switch {
	case o.block != n.block:
		if t.followsCommand(o.block.command) {
			return byteSet{}
		}
	case o.time < t.synced, sameWarp && (o.time < w.synced || n.site == nil || sameLanes(o, n)):
		return byteSet{}
	}
	if !sameWarp && !w.diverse {
		switch t.common.known.knows(o) {
		case 0:
			return overlap
		case allLanes:
			return byteSet{}
		}
	}
	var last *knowledge
	var known uint32
	step := uint(1) << min(o.shift, n.shift)
	for start, size := range overlap.runs() {
		for at := start &^ (step - 1); at < start+size; at += step {
			mine, theirs := n.laneAt(at), o.laneAt(at)
			me, them := mine%warpSize, theirs%warpSize
			if k := t.knowledgeOf(w, uint(me)); k != last {
				last, known = k, k.known.knows(o)
			}
			ordered := known>>them&1 != 0
			if sameWarp && me == them { // then it is about any other lanes, whose numbers are not kept
				ordered = (mine|theirs)&severalLanes == 0 || known&^(1<<me) != 0
			}
			if !ordered {
				open = open.or(byteRange(at, step))
			}
		}
	}
	return open.and(overlap)
}

// sameLanes reports whether each element of two accesses of a warp is one lane's alone.
func sameLanes(a, b *access) bool {
	if a.shift != b.shift || a.lanes != b.lanes {
		return false
	}
	var all uint64
	for i := 0; i < warpSize; i += 8 {
		all |= littleEndian.Uint64(a.lanes[i:])
	}
	return all&(severalLanes*0x0101010101010101) == 0
}

// excused returns the bytes in which t.current follows one of several stores of the same value.
// The others then make no difference to it.
func (t *Threads) excused(l *line) (excused byteSet) {
	n := &t.current.access
	for i := range l.accesses {
		switch o := &l.accesses[i]; {
		case !o.agreed || o.block.command != n.block.command:
		case l.unlisted || o.block == n.block && o.warp == n.warp:
			excused = excused.or(o.bytes)
		default:
			overlap := o.bytes.and(n.bytes)
			excused = excused.or(overlap.minus(t.unordered(o, overlap)))
		}
	}
	return excused
}

// agrees reports whether a conflict is harmless, because threads of one launch store the same value.
func (t *Threads) agrees(o *access, open, excused byteSet) bool {
	v := &t.current
	if o.kind != Write || o.block.command != v.block.command {
		return false
	}
	if v.kind == Write && v.storesSame(open) {
		o.agreed, v.agreed = true, true
		return true
	}
	if !o.agreed || !open.minus(excused).empty() {
		return false
	}
	v.agreed = v.kind == Write // the others are likely to store this next, too
	return true
}

func (v *visit) storesSame(some byteSet) bool {
	for start, size := range some.runs() {
		if !bytes.Equal(v.values[start:][:size], v.stored[start:][:size]) {
			return false
		}
	}
	return true
}

// keepValues notes what a store has stored.
func (v *visit) keepValues() {
	if v.bytes == wholeLine {
		*v.stored = v.values
		return
	}
	for start, size := range v.bytes.runs() {
		copy(v.stored[start:][:size], v.values[start:])
	}
}
