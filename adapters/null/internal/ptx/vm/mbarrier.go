package vm

import "encoding/binary"

// An mbarrier is a barrier in 8 bytes of shared memory, whose layout PTX leaves open. A
// phase ends when no arrival and no transaction is pending. Threads wait by testing it in a loop.
type mbarrier struct {
	phase                           uint64 // only its parity
	expected, pending, transactions int64
}

const (
	countBits = 20
	maxCount  = 1<<countBits - 1
	// initialised is in the top two bits. Neither zeros nor ones look like it.
	initialised = 0b10
)

func (m mbarrier) bits() uint64 {
	return initialised<<62 | m.phase<<61 | uint64(m.transactions+maxCount)<<(2*countBits) | uint64(m.expected)<<countBits | uint64(m.pending)
}

func mbarrierOf(bits uint64) mbarrier {
	return mbarrier{
		phase: bits >> 61 & 1, expected: int64(bits >> countBits & maxCount), pending: int64(bits & maxCount),
		transactions: int64(bits>>(2*countBits)&ones(countBits+1)) - maxCount,
	}
}

// An mbarrierPlace is the mbarrier that one lane names.
type mbarrierPlace struct {
	lane  int
	addr  uint64 // generic
	bytes []byte
}

func (p mbarrierPlace) load(w *warp) mbarrier {
	bits := binary.LittleEndian.Uint64(p.bytes)
	if bits>>62 != initialised {
		w.fail(p.lane, "the mbarrier at the shared address %#x is not initialised", uint32(p.addr))
	}
	return mbarrierOf(bits)
}

func (p mbarrierPlace) store(w *warp, m mbarrier) {
	if min(m.expected, m.pending, m.transactions+maxCount) < 0 || max(m.expected, m.pending, m.transactions) > maxCount {
		w.fail(p.lane, "the mbarrier at the shared address %#x would be out of range: %d of %d arrivals and %d transactions pending",
			uint32(p.addr), m.pending, m.expected, m.transactions)
	}
	binary.LittleEndian.PutUint64(p.bytes, m.bits())
}

// An arrival is a change to an mbarrier.
type arrival struct {
	count, transactions int64
	drop                bool // whether later phases expect that many fewer
	noComplete          bool // whether the phase must go on
}

// arriveAt makes an arrival at an mbarrier, and returns the mbarrier as it was before.
func (w *warp) arriveAt(p mbarrierPlace, a arrival) mbarrier {
	before := p.load(w)
	m := before
	m.pending -= a.count
	m.transactions += a.transactions
	if a.drop {
		m.expected -= a.count
	}
	if m.pending == 0 && m.transactions == 0 {
		if a.noComplete {
			w.fail(p.lane, "an arrival with .noComplete ends the phase of the mbarrier at the shared address %#x", uint32(p.addr))
		}
		m.phase, m.pending, w.block.progress = m.phase^1, m.expected, true
		if w.check != nil {
			w.check.endPhase(p.addr)
		}
	}
	p.store(w, m)
	return before
}

// phaseEnded reports whether the phase that a thread waits for has ended.
func (w *warp) phaseEnded(p mbarrierPlace, parity uint64) bool {
	if p.load(w).phase == parity {
		w.block.landArrivals(p.addr)
	}
	if p.load(w).phase == parity {
		w.poll(p.addr)
		return false
	}
	return true
}

func (d *decoder) mbarrierReference() *reference {
	d.need(".b64")
	return d.sharedReference(d.space(".shared"), Atomic, 8, allLanes)
}

func (d *decoder) resultAndMbarrier(t typ) (operand, *reference) {
	result := d.next()
	r := d.mbarrierReference() // it takes the last modifiers, which an error in the result would blame
	return d.destination(result, t), r
}

// eachMbarrier emits a step that takes the lanes one by one.
func (d *decoder) eachMbarrier(r *reference, use func(w *warp, p mbarrierPlace)) {
	d.emit(func(w *warp, active mask) {
		addrs := w.addresses(r)
		for lane := range active.all() {
			use(w, mbarrierPlace{lane, addrs[lane], w.own(r, lane, addrs[lane])})
		}
	})
}

func (p mbarrierPlace) count(w *warp, o operand) int64 { return int64(uint32(w.at(o)[p.lane])) }

func (d *decoder) mbarrier() {
	// Whichever of these is first names the operation: an arrival can also have .expect_tx.
	switch operation := d.need(".init .inval .arrive .arrive_drop .expect_tx .complete_tx .test_wait .try_wait .pending_count"); operation {
	case ".init":
		r, count := d.mbarrierReference(), d.in(u32)
		d.eachMbarrier(r, func(w *warp, p mbarrierPlace) {
			n := p.count(w, count)
			if n == 0 {
				w.fail(p.lane, "an mbarrier must expect at least one arrival")
			}
			w.block.landArrivals(p.addr)
			p.store(w, mbarrier{expected: n, pending: n})
		})
	case ".inval":
		d.eachMbarrier(d.mbarrierReference(), func(w *warp, p mbarrierPlace) {
			w.block.landArrivals(p.addr)
			clear(p.bytes)
		})
	case ".expect_tx", ".complete_tx":
		d.mbarrierOrdering(".relaxed")
		r, count, sign := d.mbarrierReference(), d.in(u32), 1-2*int64(truth(operation == ".complete_tx"))
		d.eachMbarrier(r, func(w *warp, p mbarrierPlace) { w.arriveAt(p, arrival{transactions: sign * p.count(w, count)}) })
	case ".test_wait", ".try_wait":
		d.testMbarrier(operation == ".try_wait")
	case ".pending_count":
		d.plain(func(state, _, _ uint64) uint64 { return uint64(mbarrierOf(state).pending) }, u32, d.typ(".b64"))
	default:
		d.arriveAtMbarrier(operation == ".arrive_drop")
	}
}

// mbarrierOrdering takes modifiers that need no work, as one goroutine runs a whole block.
func (d *decoder) mbarrierOrdering(semantics string) {
	d.flag(semantics)
	d.flag(".cta .cluster")
}

func (d *decoder) arriveAtMbarrier(drop bool) {
	d.mbarrierOrdering(".release .relaxed")
	mode := d.choice(".expect_tx .noComplete")
	state, r := d.resultAndMbarrier(b64)
	count, transactions := d.constant(1), d.constant(0)
	if mode == ".expect_tx" {
		transactions = d.in(u32)
	} else if len(d.operands) > 0 {
		count = d.in(u32)
	}
	d.emitStraight(func(w *warp, active mask) {
		if w.check != nil {
			w.check.arriveAtMbarrier(w, w.addresses(r), active)
		}
	})
	d.eachMbarrier(r, func(w *warp, p mbarrierPlace) {
		a := arrival{p.count(w, count), p.count(w, transactions), drop, mode == ".noComplete"}
		w.at(state)[p.lane] = w.arriveAt(p, a).bits()
	})
}

func (d *decoder) testMbarrier(maySleep bool) {
	d.mbarrierOrdering(".acquire .relaxed")
	hasParity := d.flag(".parity")
	ended, r := d.resultAndMbarrier(pred)
	var parity operand
	if hasParity {
		parity = d.in(u32)
	} else {
		parity = d.derive(func(state, _, _ uint64) uint64 { return mbarrierOf(state).phase }, d.in(b64))
	}
	if maySleep && len(d.operands) > 0 {
		d.in(u32) // the longest that it may sleep
	}
	d.eachMbarrier(r, func(w *warp, p mbarrierPlace) {
		w.at(ended)[p.lane] = truth(w.phaseEnded(p, w.at(parity)[p.lane]&1))
	})
	d.emitStraight(func(w *warp, active mask) {
		if w.check != nil {
			w.check.passMbarrier(w, w.addresses(r), active&w.register(ended).holding())
		}
	})
}
