package sanitizer

import (
	"bytes"
	"math/bits"
	"slices"
)

// Threads follows the threads of one block of a launch after another. It is for one goroutine.
type Threads struct {
	sanitizer *Sanitizer
	command   *Command
	alone     []*Command // just the command
	block     *block
	// now is the block's time, which each synchronisation advances. Every thread follows all
	// the block's accesses before synced.
	now, synced uint64
	warps       []warp
	common      *knowledge // of the threads whose warps are not diverse
	initial     *knowledge // of a thread that starts
	anyDiverse  bool
	shared      sharedMemory

	current  visit
	edited   knowledge
	windows  []*window
	released bool   // its threads have told others of their accesses
	mute     bool   // it reports no race
	polled   uint64 // the address of the last volatile or atomic load
	// observed has the latest words whose values the block has taken with volatile or atomic loads.
	observed []uint64
	polls    int         // how often in a row
	followed [2]*Command // the latest that the command was found to follow
}

type warp struct {
	synced  uint64 // each of its lanes follows all its accesses before this time
	diverse bool   // its lanes have knowledge of their own
	lanes   *[warpSize]*knowledge
}

// NewThreads is for a launch that has started, with blocks of the given shape. Shared may be nil.
func (c *Command) NewThreads(shape [3]int, shared SharedLayout) *Threads {
	s := c.queue.sanitizer
	s.mu.Lock()
	if c.shape != shape { // only the first goroutine of a launch writes it
		c.shape = shape
	}
	s.mu.Unlock()
	t := c.newThreads()
	t.shared.init(shared)
	return t
}

func (c *Command) newThreads() *Threads {
	t := &Threads{sanitizer: c.queue.sanitizer, command: c, alone: []*Command{c}, initial: &knowledge{known: c.before.view}}
	t.common, t.warps = t.initial, make([]warp, (c.shape[0]*c.shape[1]*c.shape[2]+warpSize-1)/warpSize)
	return t
}

// Close must follow the last block of a launch.
func (t *Threads) Close() {
	for _, w := range t.windows {
		t.endDeferral(w)
	}
}

// Begin starts a block.
func (t *Threads) Begin(position [3]int) {
	t.block = &block{command: t.command, serial: t.sanitizer.blocks.Add(1)}
	for axis, at := range position {
		t.block.position[axis] = int32(at)
	}
	t.now, t.synced, t.common, t.anyDiverse = t.initial.known.latest(), 0, t.initial, false
	for i := range t.warps {
		t.warps[i].synced, t.warps[i].diverse = 0, false
	}
	t.polls, t.observed = 0, t.observed[:0]
	t.shared.reset()
}

// End ends the block. What it has learnt of other commands holds for the queue's later ones.
func (t *Threads) End() {
	t.SyncBlock()
	known := t.common.known
	if known != t.initial.known && slices.ContainsFunc(known.sources(), func(c *Command) bool { return c != t.command }) {
		t.command.learn(known)
	}
}

func (t *Threads) followsCommand(c *Command) bool {
	if c == t.followed[0] || c == t.followed[1] {
		return true
	}
	if c == t.command || !t.command.before.has(c) {
		return false
	}
	t.followed = [2]*Command{c, t.followed[0]}
	return true
}

// Holds reports whether a range of global memory lies within one allocation.
func (t *Threads) Holds(addr uintptr, size int) bool {
	e := t.window(addr)
	return e != nil && uintptr(size) <= e.End-addr
}

// Access is what the lanes of a warp do in one instruction.
type Access struct {
	Site  *Site
	Kind  Kind
	Scope Scope
	// Ordering counts only if it has a scope.
	Ordering Ordering
	Warp     int
	Lanes    uint32
	// Size is a power of two up to 32, which divides every address.
	Size uint
	// Lane i has the address First + Addrs[i], or First + i%16*Step + i/16*Rise if Addrs is nil.
	// In shared memory it is an offset.
	First, Step, Rise uint64
	Addrs             *[warpSize]uint64
	// Values has what a store stores, with lane i's bytes at i*Size.
	Values []byte
	// Unset is what a store stores that is unset. A load or an update adds to it what it finds.
	Unset Unset
}

// Unset says which bytes of an access are unset, with a bit for each.
type Unset struct {
	// Lanes has those for which Bytes is valid. The others have none.
	Lanes uint32
	Bytes [warpSize]uint32
	// Computed has the lanes whose bytes are no copy, but were worked out from unset ones.
	Computed uint32
}

// Addr returns a lane's address.
func (a *Access) Addr(lane uint) uint64 {
	if a.Addrs != nil {
		return a.First + a.Addrs[lane%warpSize]
	}
	return a.First + uint64(lane%halfWarp)*a.Step + uint64(lane/halfWarp)*a.Rise
}

// OneAddress reports whether all the lanes have the same address.
func (a *Access) OneAddress() bool {
	first := a.Addr(firstLane(a.Lanes))
	for lane := range eachLane(a.Lanes) {
		if a.Addr(lane) != first {
			return false
		}
	}
	return true
}

// inStep returns those of some lanes that lie on the line of the first, if it has one.
func (a *Access) inStep(lanes uint32) uint32 {
	const lowerHalf = 1<<halfWarp - 1
	switch {
	case a.Addrs != nil:
		return 0
	case a.Rise != a.Step*halfWarp && lanes&lowerHalf != 0:
		return lanes & lowerHalf
	}
	return lanes
}

// ramps has the lane for each element of a run of lanes, when each has 1, 2, 4 or 8 elements.
var ramps = func() (r [4][warpSize << 3]uint8) {
	for spread := range r {
		for i := range r[spread] {
			r[spread][i] = uint8(i >> spread)
		}
	}
	return r
}()

// next makes t.current the part of an access that its first lanes make in one line, below end,
// and returns the start of that line. It takes at least one lane.
func (t *Threads) next(a *Access, lanes uint32, end uint64) (start uint64) {
	v, size := &t.current, a.Size
	shift := uint(min(bits.TrailingZeros(size), 2))
	v.block, v.site, v.time, v.manner = t.block, a.Site, t.now, manner{a.Kind, a.Scope}
	v.warp, v.agreed, v.shift, v.lanes = uint8(a.Warp), false, uint8(shift), [warpSize]uint8{}
	v.differs, v.nextDiffers = v.nextDiffers, false
	lane := firstLane(lanes)
	first := a.Addr(lane)
	start = first &^ (lineSize - 1)
	window := first &^ (warpSize<<shift - 1)
	room := min(end, window+warpSize<<shift) - window
	switch inStep := a.inStep(lanes); {
	case inStep == 0:
	case a.Step == 0 && a.Kind != Write:
		at, mark := uint(first-start), uint8(bits.Len32(inStep)-1)
		if inStep&(inStep-1) != 0 {
			mark |= severalLanes
		}
		for element := at >> shift; element < (at+size)>>shift; element++ {
			v.lanes[element%warpSize] = mark
		}
		v.bytes, v.active = bytesAt(at, 1<<size-1), inStep
		return start
	case a.Step == uint64(size):
		count := min(uint(bits.TrailingZeros32(^(inStep >> lane))), max(uint(window+room-first)/size, 1))
		at, spread := uint(first-start), uint(bits.TrailingZeros(size))-shift
		v.bytes, v.active = byteRange(at, count*size), (1<<count-1)<<lane
		copy(v.lanes[at>>shift%warpSize:], ramps[spread][lane<<spread:][:count<<spread])
		if a.Kind == Write {
			copy(v.values[at:], a.Values[lane*size:][:count*size])
		}
		return start
	}
	var taken byteSet
	var active uint32
	for ; lanes != 0; lanes &= lanes - 1 {
		lane := firstLane(lanes)
		addr := a.Addr(lane)
		if addr-window >= room {
			break
		}
		at, mark := uint(addr-start), uint8(lane)
		some := bytesAt(at, 1<<size-1)
		again := taken.meets(some)
		if again {
			mark |= severalLanes
		}
		if a.Kind == Write {
			value := a.Values[lane*size:][:size]
			if again && a.Scope == NoScope && !bytes.Equal(v.values[at:][:size], value) {
				v.nextDiffers = true
				break // so that the line finds it in conflict with the lanes before
			}
			v.agreed = v.agreed || again
			copy(v.values[at:], value)
		}
		for element := at >> shift; element < (at+size)>>shift; element++ {
			v.lanes[element%warpSize] = mark
		}
		taken, active = taken.or(some), active|1<<lane
	}
	v.bytes, v.active = taken, active
	return start
}

// Global notes an access to global memory, before it is made. It passes over addresses that lead
// nowhere, which are the simulator's to refuse.
func (t *Threads) Global(a *Access) {
	v := &t.current
	for lanes := a.Lanes; lanes != 0; lanes &^= v.active {
		addr := a.Addr(firstLane(lanes))
		e := t.window(uintptr(addr))
		if e == nil || addr&uint64(a.Size-1) != 0 || addr+uint64(a.Size) > uint64(e.End) {
			v.active = lanes & -lanes
			continue
		}
		if a.Kind != Read && !e.writes {
			t.beginWriting(e)
		}
		start := uintptr(t.next(a, lanes, uint64(e.End)&^uint64(a.Size-1)))
		v.region, v.offset, v.addr = e.Region, e.offset(start), start
		if a.Scope != NoScope && e.Region.info.HostReaches && !t.command.signalsHost.Load() {
			t.command.signalsHost.Store(true)
		}
		t.visitPage(a, e)
	}
	if a.Scope != NoScope && a.Kind != Read {
		t.release(a, t.globalChannel)
	}
}

// visitPage makes t.current, which is a part of an access, in global memory.
func (t *Threads) visitPage(a *Access, e *window) {
	v := &t.current
	p := e.Region.page(v.offset)
	p.mu.Lock()
	defer p.mu.Unlock()
	l := p.line(v.offset)
	if a.Kind == Write {
		if p.stored == nil {
			p.stored = new([pageSize / lineSize][lineSize]byte)
		}
		v.stored = &p.stored[v.offset%pageSize/lineSize]
	}
	if !e.Region.IsExempt() {
		if len(p.whole.accesses) > 0 && p.clearFor != t.command {
			t.compareWithPage(p)
		}
		t.visit(l)
	}
	if a.Kind != Write && l.unset.meets(v.bytes) {
		a.findUnset(v.active, e.unsetIn(l, v.addr, v.bytes), byteSet{})
	}
	if a.Kind != Read {
		l.unset = l.unset.minus(v.bytes)
	}
	if a.Kind == Write {
		v.keepValues()
		if a.Unset.Lanes != 0 {
			unset, _ := a.storedUnset(v.active)
			l.unset = l.unset.or(unset)
			e.Region.noteUnset(v.offset)
		}
	}
}

// compareWithPage compares t.current with the copies and fills of its whole page.
func (t *Threads) compareWithPage(p *page) {
	if slices.ContainsFunc(p.whole.accesses, func(a access) bool { return !t.followsCommand(a.block.command) }) {
		t.compare(&p.whole, false)
	} else {
		p.clearFor = t.command
	}
}

// findUnset tells some lanes of a load which bytes of their line are unset.
func (a *Access) findUnset(lanes uint32, unset, computed byteSet) {
	for lane := range eachLane(lanes) {
		at := uint(a.Addr(lane) % lineSize)
		if found := unset.from(at, a.Size); found != 0 {
			a.Unset.Lanes, a.Unset.Bytes[lane] = a.Unset.Lanes|1<<lane, found
			if computed.from(at, a.Size) != 0 {
				a.Unset.Computed |= 1 << lane
			}
		}
	}
}

// storedUnset returns the bytes of their line that some lanes of a store leave unset.
func (a *Access) storedUnset(lanes uint32) (unset, computed byteSet) {
	for lane := range eachLane(lanes & a.Unset.Lanes) {
		some := bytesAt(uint(a.Addr(lane)%lineSize), a.Unset.Bytes[lane])
		unset = unset.or(some)
		if a.Unset.Computed>>lane&1 != 0 {
			computed = computed.or(some)
		}
	}
	return unset, computed
}
