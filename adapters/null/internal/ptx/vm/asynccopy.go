package vm

import (
	"encoding/binary"
	"slices"
)

// cp.async reads global memory at once, but its bytes land in shared memory as late as PTX
// allows: when the thread waits for them, when a thread tests an mbarrier that waits for
// them, or when the thread ends. So a kernel that reads them early sees the old bytes.

// maxInFlight bounds what a warp has in flight. Past it, the oldest copy lands.
const maxInFlight = 512

// A flight is a copy that has not landed, or a mark that follows such copies.
type flight struct {
	kind  flightKind
	lanes mask // that have issued it, and for which it has yet to land
	due   mask // of those, the ones that land now

	// Of a copy or an arrival:
	origin *origin
	target *reference
	addrs  lanes // generic
	places [warpSize][]byte
	data   doubleWords // of a copy
	// For the sanitizer:
	offsets lanes
	unset   *unsetBytes
}

type flightKind int

const (
	copying    flightKind = iota
	committing            // the end of a group
	arriving              // at an mbarrier, once the earlier copies have landed
)

// flights is what a warp has in flight, oldest first.
type flights struct{ pending, spare []*flight }

func (d *decoder) asyncCopy() {
	if d.has(".bulk") {
		d.unsupported("bulk copies")
	}
	d.need(".async")
	switch d.need(".ca .cg .commit_group .wait_group .wait_all .mbarrier") {
	case ".commit_group":
		d.emitStraight(func(w *warp, active mask) { w.newFlight(committing, active) })
	case ".wait_group":
		allowed := d.number()
		d.emitStraight(func(w *warp, active mask) { w.awaitGroups(active, allowed) })
	case ".wait_all":
		d.emitStraight((*warp).landAll)
	case ".mbarrier":
		d.arriveAfterCopies()
	default:
		d.startCopy()
	}
}

func (d *decoder) startCopy() {
	if d.space(".shared") != shared || d.space(".global") != global {
		d.unsupported("a copy that is not from global to shared memory")
	}
	d.flag(prefetchSizes)
	d.cachePolicy()
	to, from, size := d.address(), d.address(), d.number()
	if size != 4 && size != 8 && size != 16 {
		d.invalid("it cannot copy %d bytes", size)
	}
	c := &asyncCopy{
		origin: d.origin, length: d.constant(size),
		target: d.reference(to, shared, Write, int(size)), source: newTransfer(d.reference(from, global, Read, int(size))),
	}
	if len(d.operands) > 0 {
		if s, _ := d.lookUp(d.operands[0].Name); s != nil && s.Type == ".pred" {
			c.length = d.derive(func(ignore, _, _ uint64) uint64 { return size * (^ignore & 1) }, d.in(pred))
		} else {
			c.length = d.in(u32)
		}
	}
	d.emitStraight(c.issue)
}

// An asyncCopy is one cp.async instruction.
type asyncCopy struct {
	origin *origin
	target *reference
	source transfer
	length operand // how many bytes are read. Zeros follow them.
}

// issue reads the source, checks the target, and puts the copy in flight.
func (c *asyncCopy) issue(w *warp, active mask) {
	lengths, size := w.at(c.length), uint64(c.target.size)
	whole := matching(lengths, size, 32, active)
	f := w.newFlight(copying, active)
	f.aim(w, c.origin, c.target)
	if whole != 0 {
		c.source.read(w, whole, &f.data)
	}
	if w.check != nil {
		w.check.startCopy(w, f)
	}
	for lane := range (active &^ whole).all() {
		length := lengths[lane] & ones(32)
		if length > size {
			w.fail(lane, "a copy of %d bytes cannot read %d", size, length)
		}
		var part [16]byte
		c.readPart(w, lane, part[:length])
		f.data[0][lane], f.data[1][lane] = littleEndian(part[:8]), littleEndian(part[8:])
	}
}

// readPart reads a byte at a time, since the source may end with the last.
func (c *asyncCopy) readPart(w *warp, lane int, part []byte) {
	if len(part) == 0 {
		return
	}
	addr, oneByte := w.at(c.source.base)[lane]+c.source.offset, *c.source.reference
	w.own(&oneByte, lane, addr) // checks the alignment of the whole
	oneByte.size = 1
	for i := range part {
		value := w.block.staged(lane, 1)
		w.loadOne(&oneByte, lane, addr+uint64(i), value)
		part[i] = value[0]
	}
	if w.check != nil {
		w.check.readPart(w, lane, addr, len(part))
	}
}

// aim finds each lane's bytes in shared memory.
func (f *flight) aim(w *warp, from *origin, target *reference) {
	f.origin, f.target = from, target
	f.addrs = *w.addresses(target)
	s, size := w.siteOf(target, f.addrs[f.lanes.first()]), uint64(target.size)
	for lane := range f.lanes.all() {
		if at := f.addrs[lane] - s.base; at < s.size && size <= s.size-at && at&(size-1) == 0 {
			f.places[lane] = s.bytes()[at:][:size]
		} else {
			f.places[lane] = w.own(target, lane, f.addrs[lane])
		}
	}
}

func (w *warp) newFlight(kind flightKind, active mask) *flight {
	q := &w.flights
	if len(q.pending) == maxInFlight {
		q.pending[0].due = q.pending[0].lanes
		w.landDue()
	}
	if len(q.spare) == 0 {
		q.spare = append(q.spare, new(flight))
	}
	f := q.spare[len(q.spare)-1]
	q.spare, q.pending = q.spare[:len(q.spare)-1], append(q.pending, f)
	f.kind, f.lanes, f.due = kind, active, 0
	return f
}

// awaitGroups lands all but each thread's newest groups, and what it has not committed.
func (w *warp) awaitGroups(active mask, allowed uint64) {
	var newer lanes
	var old mask // the threads whose allowance is used up
	for _, f := range slices.Backward(w.flights.pending) {
		if f.kind == committing {
			for lane := range (f.lanes & active &^ old).all() {
				newer[lane]++
				old |= mask(truth(newer[lane] > allowed)) << lane
			}
		}
		f.due = f.lanes & old
	}
	w.landDue()
}

func (w *warp) landAll(some mask) {
	if len(w.flights.pending) == 0 {
		return
	}
	for _, f := range w.flights.pending {
		f.due = f.lanes & some
	}
	w.landDue()
}

// landArrivals makes every arrival at an mbarrier happen that is in flight in the block.
func (b *block) landArrivals(addr uint64) {
	for _, w := range b.warps {
		var arrive mask
		for _, f := range slices.Backward(w.flights.pending) {
			if f.kind == arriving {
				arrive |= matching(&f.addrs, addr, 64, f.lanes)
			}
			f.due = f.lanes & arrive
		}
		if arrive != 0 {
			w.landDue()
		}
	}
}

// landDue writes the bytes of the copies that are due. Every copy lands through here.
func (w *warp) landDue() {
	q := &w.flights
	q.pending = slices.DeleteFunc(q.pending, func(f *flight) bool {
		if w.check != nil && f.due != 0 {
			w.check.land(w, f)
		}
		for lane := range f.due.all() {
			switch f.kind {
			case copying:
				f.data.put(f.places[lane], lane)
			case arriving:
				w.arriveAt(mbarrierPlace{lane, f.addrs[lane], f.places[lane]}, arrival{count: 1})
			case committing:
			}
		}
		f.lanes, f.due = f.lanes&^f.due, 0
		if f.lanes == 0 {
			q.spare = append(q.spare, f)
		}
		return f.lanes == 0
	})
}

// put writes a lane's first 4, 8 or 16 bytes.
func (data *doubleWords) put(to []byte, lane int) {
	if len(to) == 4 {
		binary.LittleEndian.PutUint32(to, uint32(data[0][lane]))
		return
	}
	binary.LittleEndian.PutUint64(to, data[0][lane])
	if len(to) == 16 {
		binary.LittleEndian.PutUint64(to[8:], data[1][lane])
	}
}

// arriveAfterCopies decodes cp.async.mbarrier.arrive. Without .noinc, the mbarrier expects one arrival more.
func (d *decoder) arriveAfterCopies() {
	d.need(".arrive")
	extra, r, from := !d.flag(".noinc"), d.mbarrierReference(), d.origin
	d.emitStraight(func(w *warp, active mask) {
		f := w.newFlight(arriving, active)
		f.aim(w, from, r)
		for lane := range active.all() {
			p := mbarrierPlace{lane, f.addrs[lane], f.places[lane]}
			m := p.load(w)
			m.pending += int64(truth(extra))
			p.store(w, m)
		}
	})
}
