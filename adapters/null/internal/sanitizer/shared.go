package sanitizer

// SharedLayout describes the shared memory of a launch's blocks.
type SharedLayout interface {
	// Size returns its bytes.
	Size() int
	// Describe says where an offset lies, as in "offset 4 of the shared variable s (64 bytes)".
	Describe(offset uint64) string
}

// A sharedMemory is the shadow of a block's shared memory. A barrier orders all accesses to it,
// so it only has those since the last one.
//
// Most often threads then only read. Such reads are put off in a log, which is dropped at the next
// barrier unless a store to the same lines comes first.
type sharedMemory struct {
	layout SharedLayout
	lines  []sharedLine
	states []lineState
	used   []uint32 // the lines that are written, listed or logged
	log    readLog

	channels map[uint64]*view // what the block has released, by address or by offset
}

type sharedLine struct {
	line
	stored   [lineSize]byte
	computed byteSet // the unset bytes that were worked out from others
	// inFlight has the bytes that an asynchronous copy is yet to write, and copy the latest such.
	inFlight byteSet
	copy     access
}

// A lineState sums a line up.
type lineState uint8

const (
	written lineState = 1 << iota
	listed            // it has accesses
	logged            // the log may have reads of it
	partlyUnset
	awaitsCopy

	sinceBarrier = written | listed | logged
)

// maxLoggedLines bounds how far apart the lanes of a logged read are.
const maxLoggedLines = 64

func (m *sharedMemory) init(layout SharedLayout) {
	if layout != nil {
		count := (layout.Size() + lineSize - 1) / lineSize
		m.layout, m.lines, m.states = layout, make([]sharedLine, count), make([]lineState, count)
	}
}

func (m *sharedMemory) reset() {
	m.forgetAccesses()
	clear(m.channels)
	for i := range m.lines {
		l := &m.lines[i]
		l.unset, l.computed, l.inFlight, m.states[i] = wholeLine, byteSet{}, byteSet{}, partlyUnset
	}
}

func (m *sharedMemory) forgetAccesses() {
	for _, i := range m.used {
		if m.states[i]&listed != 0 {
			l := &m.lines[i]
			l.line = line{accesses: l.accesses[:0], unset: l.unset}
		}
		m.states[i] &^= sinceBarrier
	}
	m.used = m.used[:0]
	m.log.clear()
}

func (m *sharedMemory) mark(index uint64, state lineState) {
	if m.states[index]&sinceBarrier == 0 {
		m.used = append(m.used, uint32(index))
	}
	m.states[index] |= state
}

// sumUp brings a line's state up to date with its unset and awaited bytes.
func (m *sharedMemory) sumUp(index uint64) {
	l, state := &m.lines[index], m.states[index]&sinceBarrier
	if !l.unset.empty() {
		state |= partlyUnset
	}
	if !l.inFlight.empty() {
		state |= awaitsCopy
	}
	m.states[index] = state
}

// SetShared marks a range of shared memory that the system has set.
func (t *Threads) SetShared(offset, size int) {
	eachLine(uintptr(offset), uint(size), func(start uintptr, some byteSet) {
		l := &t.shared.lines[start/lineSize]
		l.unset = l.unset.minus(some)
		t.shared.sumUp(uint64(start / lineSize))
	})
}

// Shared notes an access to shared memory, which is in bounds, before it is made.
func (t *Threads) Shared(a *Access) {
	m, v := &t.shared, &t.current
	for lanes := a.Lanes; lanes != 0; lanes &^= v.active {
		index, l := t.nextShared(a, lanes)
		if l.inFlight.meets(v.bytes) {
			t.reportRace(&l.copy, l.inFlight.and(v.bytes))
		}
		t.visit(&l.line)
		if a.Kind == Read {
			m.mark(index, listed)
		} else {
			m.mark(index, listed|written)
		}
		if a.Kind == Write {
			v.keepValues()
			unset, computed := a.storedUnset(v.active)
			l.unset, l.computed = l.unset.minus(v.bytes).or(unset), l.computed.minus(v.bytes).or(computed)
			m.sumUp(index)
		} else if l.unset.meets(v.bytes) {
			a.findUnset(v.active, l.unset, l.computed)
			if a.Kind >= Update {
				l.unset = l.unset.minus(v.bytes)
				m.sumUp(index)
			}
		}
	}
	if a.Scope != NoScope && a.Kind != Read {
		t.release(a, nil)
	}
}

// nextShared is next for shared memory.
func (t *Threads) nextShared(a *Access, lanes uint32) (index uint64, l *sharedLine) {
	m, v := &t.shared, &t.current
	index = a.Addr(firstLane(lanes)) / lineSize
	if a.Kind != Read && m.states[index]&logged != 0 {
		t.listLog()
	}
	l = &m.lines[index]
	v.region, v.offset, v.stored = nil, t.next(a, lanes, ^uint64(0)), &l.stored
	return index, l
}

// PutOffShared is [Threads.PutOffGlobal] for shared memory.
func (t *Threads) PutOffShared(a *Access) bool {
	m := &t.shared
	low, high := a.bounds()
	first, last := low/lineSize, high/lineSize
	if last-first >= maxLoggedLines || last >= uint64(len(m.states)) || m.log.full() {
		return false
	}
	all := logged
	for _, state := range m.states[first : last+1] {
		all &= state
		if state&(written|partlyUnset|awaitsCopy) != 0 {
			return false
		}
	}
	for index := first; all == 0 && index <= last; index++ {
		m.mark(index, logged)
	}
	m.log.add(a, low, t.block, t.now)
	return true
}

// listLog moves the logged reads to their lines. No store has come since, so none is a race.
func (t *Threads) listLog() {
	m, v := &t.shared, &t.current
	for a, turn := range m.log.all() {
		for lanes := a.Lanes; lanes != 0; lanes &^= v.active {
			_, l := t.nextShared(a, lanes)
			v.time = turn.time
			t.visit(&l.line)
		}
	}
	m.log.clear()
	for _, index := range m.used {
		m.states[index] = m.states[index]&^logged | listed
	}
}

// inFlightTime is the time of an asynchronous copy that has not been waited for.
const inFlightTime = ^uint64(0)

// StartCopy notes that an asynchronous copy may write shared memory from now on. Any access to
// those bytes is a race, until [Threads.EndCopy].
func (t *Threads) StartCopy(a *Access) {
	m, v := &t.shared, &t.current
	probe := *a
	probe.Kind = Update // it has no values yet
	for lanes := a.Lanes; lanes != 0; lanes &^= v.active {
		index, l := t.nextShared(&probe, lanes)
		v.kind = Write
		for i := range l.accesses {
			if o := &l.accesses[i]; o.kind != Write && o.bytes.meets(v.bytes) {
				if open := t.unordered(o, o.bytes.and(v.bytes)); !open.empty() {
					t.reportRace(o, open)
				}
			}
		}
		l.inFlight, l.copy = l.inFlight.or(v.bytes), v.access
		l.copy.time = inFlightTime
		m.sumUp(index)
	}
}

// EndCopy notes that a thread has waited for its copy, which then counts as its store.
func (t *Threads) EndCopy(a *Access) {
	for lane := range eachLane(a.Lanes) {
		offset := a.Addr(lane)
		l := &t.shared.lines[offset/lineSize]
		l.inFlight = l.inFlight.minus(byteRange(uint(offset%lineSize), a.Size))
	}
	t.Shared(a)
}
