package vm

import "github.com/urgo-project/urgo/adapters/null/internal/sanitizer"

// This file takes unset bits from memory to registers and back. Memory knows only whole bytes.

// unsetBytes says which bytes of an access are unset. Its bits has one bit for each byte.
type unsetBytes struct {
	taint
	// partly has those of the bytes in which some bits are set. Outside local memory they count as
	// set, or a bit field never would.
	partly [warpSize]uint32
}

func (u *unsetBytes) tell(to *sanitizer.Unset) {
	to.Lanes, to.Computed = uint32(u.lanes), uint32(u.computed)
	for lane := range u.lanes.all() {
		to.Bytes[lane] = uint32(u.bits[lane]) &^ u.partly[lane]
	}
}

// bitsOf widens a bit for each of up to 8 bytes to all their bits, and bytesOf narrows them.
func bitsOf(bytes uint64, size int) (bits uint64) {
	for i := range size {
		bits |= -(bytes >> i & 1) & 0xff << (8 * i)
	}
	return bits
}

func bytesOf(bits uint64, size int) (bytes uint64) {
	for i := range size {
		bytes |= truth(bits>>(8*i)&0xff != 0) << i
	}
	return bytes
}

// loadedBytes returns what is unset in the load that the checker has just shown. If that has
// reached local memory, the block's addrs must hold its addresses.
func (c *checker) loadedBytes(w *warp, t *traits, r *reference, active mask) *unsetBytes {
	found := new(unsetBytes)
	for _, a := range [...]*sanitizer.Access{&c.global, &c.shared} {
		for lane := range (mask(a.Lanes&a.Unset.Lanes) & active).all() {
			load := &sanitizer.Load{Site: &t.Site, Thread: w.index*warpSize + lane, Addr: a.Addr(uint(lane)), Global: a == &c.global}
			found.set(lane, uint64(a.Unset.Bytes[lane]), mask(a.Unset.Computed).has(lane), load)
		}
	}
	if w.unset != nil && len(w.unset.locals) > 0 {
		for lane := range c.local.all() {
			w.unset.readLocal(found, lane, w.own(r, lane, w.block.addrs[lane]))
		}
	}
	return found
}

// storeBytes adds what is unset, which may be nil, to the store that the checker has described.
func (c *checker) storeBytes(w *warp, t *traits, r *reference, unset *unsetBytes) {
	if c.local != 0 && (unset != nil || len(w.unset.locals) > 0) {
		addrs := w.addresses(r)
		for lane := range c.local.all() {
			w.unset.writeLocal(unset, lane, w.own(r, lane, addrs[lane]))
		}
	}
	if unset != nil {
		w.unset.use(t, &unset.taint, unset.lanes&unset.computed&mask(c.global.Lanes), "to compute a stored value")
		unset.tell(&c.global.Unset)
		unset.tell(&c.shared.Unset)
		c.global.Unset.Lanes &^= uint32(unset.computed) // one report is enough
	}
}

func (f *follower) readLocal(to *unsetBytes, lane int, data []byte) {
	var bytes uint64
	for i := range min(len(data), 64) {
		if u, unset := f.locals[&data[i]]; unset {
			bytes |= 1 << i
			to.set(lane, bytes, u.computed, u.load)
		}
	}
}

func (f *follower) writeLocal(from *unsetBytes, lane int, data []byte) {
	for i := range data {
		if from != nil && from.lanes.has(lane) && from.bits[lane]>>i&1 != 0 {
			f.locals[&data[i]] = unsetLocal{from.computed.has(lane), from.loads[lane]}
		} else {
			delete(f.locals, &data[i])
		}
	}
}

// takeBytes deals unset bytes out to registers, each of which has got size bytes.
func (f *follower) takeBytes(outs []operand, size int, from *unsetBytes, active mask) {
	for i, out := range outs {
		var t taint
		for lane := range from.lanes.all() {
			t.set(lane, bitsOf(from.bits[lane]>>(i*size), size), from.computed.has(lane), from.loads[lane])
		}
		f.path.frame.setTaint(out, &t, active)
	}
}

// giveBytes is the reverse of takeBytes. It returns nil if nothing is unset, as it does for a nil follower.
func (f *follower) giveBytes(values []operand, size int, active mask) (unset *unsetBytes) {
	if f == nil {
		return nil
	}
	for i, value := range values {
		from := f.path.frame.taintOf(value)
		for lane := range from.among(active, uint8(8*size)).all() {
			if unset == nil {
				unset = new(unsetBytes)
			}
			bytes := unset.bits[lane] | bytesOf(from.bits[lane], size)<<(i*size)
			unset.partly[lane] |= uint32(bytesOf(^from.bits[lane], size) << (i * size))
			unset.set(lane, bytes, unset.computed.has(lane) || from.computed.has(lane), from.loads[lane])
		}
	}
	return unset
}

// loadFromFrame and storeToFrame follow an access to a variable that the instruction names.
func (f *follower) loadFromFrame(outs []operand, size int, v *view, active mask) {
	var found unsetBytes
	for lane := range active.all() {
		if len(f.locals) > 0 {
			f.readLocal(&found, lane, v.bytes(lane, len(outs)*size))
		}
	}
	f.takeBytes(outs, size, &found, active)
}

func (f *follower) storeToFrame(values []operand, size int, v *view, active mask) {
	unset := f.giveBytes(values, size, active)
	for lane := range active.all() {
		if unset != nil || len(f.locals) > 0 {
			f.writeLocal(unset, lane, v.bytes(lane, len(values)*size))
		}
	}
}

// pass follows the arguments or the results of a call from one frame to another.
func (f *follower) pass(to *frame, toSlots []slot, from *frame, fromSlots []slot, some mask) {
	for i, target := range toSlots {
		source := fromSlots[i]
		if !source.inMemory && !target.inMemory {
			to.setTaint(target.operand, from.taintOf(source.operand), some)
			continue
		}
		for lane := range some.all() {
			f.passBytes(to, target, from, source, lane)
		}
	}
}

func (f *follower) passBytes(to *frame, target slot, from *frame, source slot, lane int) {
	var unset unsetBytes
	switch {
	case source.inMemory && target.inMemory:
		dst, src := to.bytes(target, lane), from.bytes(source, lane)
		for i := 0; i < len(dst) && len(f.locals) > 0; i++ {
			delete(f.locals, &dst[i])
			if u, isUnset := f.locals[&src[i]]; isUnset {
				f.locals[&dst[i]] = u
			}
		}
	case source.inMemory:
		f.readLocal(&unset, lane, from.bytes(source, lane))
		unset.bits[lane] = bitsOf(unset.bits[lane], 8)
		to.setTaint(target.operand, &unset.taint, 1<<lane)
	default:
		if t := from.taintOf(source.operand); t.among(1<<lane, 64) != 0 {
			unset.set(lane, bytesOf(t.bits[lane], 8), t.computed.has(lane), t.loads[lane])
		}
		f.writeLocal(&unset, lane, to.bytes(target, lane))
	}
}

// A permutation is an instruction that moves a matrix between memory and the registers of a whole
// warp. To learn where unset bits go, it is run once more on those bits in place of the values.
// Its transfers then touch no memory, and exchange the bits with the real run, in their order.
type permutation struct {
	onBits    bool
	transfers []*unsetBytes // nil where nothing is unset
	next      int
	cause     taint // any lane that is unset
}

// permute runs such an instruction. A warp that takes part in one has met.
func (c *checker) permute(w *warp, e *effects, move step) {
	p, fr := &c.moving, w.path.frame
	defer p.reset()
	c.syncLanes(w, allLanes)
	defer c.syncLanes(w, allLanes)
	stores := e.references[0].access == Write
	for _, o := range e.reads {
		if from := fr.taintOf(o); stores && from != nil {
			p.cause.add(from, from.among(allLanes, o.width))
		}
	}
	if p.cause.lanes != 0 {
		restore := w.keeping(e.reads)
		for _, o := range e.reads {
			bits := w.register(o).replace()
			*bits = lanes{}
			for lane := range fr.taintOf(o).among(allLanes, 64).all() {
				bits[lane] = fr.taintOf(o).bits[lane]
			}
		}
		p.run(w, move)
		restore()
	}
	move(w, allLanes)
	if stores {
		return
	}
	if p.cause.lanes == 0 {
		for _, o := range e.writes {
			fr.setTaint(o, nil, allLanes)
		}
		return
	}
	restore := w.following().keeping(e.writes)
	p.run(w, move)
	for _, o := range e.writes {
		var t taint
		for lane, bits := range w.register(o).spread() {
			t.set(lane, bits&ones(uint64(o.width)), p.cause.computed != 0, p.cause.loadNear(lane))
		}
		fr.setTaint(o, &t, allLanes)
	}
	restore()
}

func (p *permutation) reset() {
	p.transfers, p.next, p.cause.lanes, p.cause.computed = p.transfers[:0], 0, 0, 0
}

func (p *permutation) run(w *warp, move step) {
	p.onBits = true
	move(w, allLanes)
	p.onBits, p.next = false, 0
}

// take returns the next transfer's unset bytes, or nil.
func (p *permutation) take() (unset *unsetBytes) {
	if p.next < len(p.transfers) {
		unset = p.transfers[p.next]
	}
	p.next++
	return unset
}

// noteRead follows a real read.
func (c *checker) noteRead(w *warp, r *reference, active mask) {
	var unset *unsetBytes
	if c.foundUnset() {
		unset = c.loadedBytes(w, w.traits(), r, active)
		c.moving.cause.add(&unset.taint, unset.lanes)
	}
	c.moving.transfers = append(c.moving.transfers, unset)
}

// readBits and writeBits stand in for a transfer in the run on bits.
func (p *permutation) readBits(to *doubleWords) {
	*to = doubleWords{}
	if unset := p.take(); unset != nil {
		for lane := range unset.lanes.all() {
			to[0][lane], to[1][lane] = bitsOf(unset.bits[lane], 8), bitsOf(unset.bits[lane]>>8, 8)
		}
	}
}

func (p *permutation) writeBits(from *doubleWords, size int, active mask) {
	unset := new(unsetBytes)
	for lane := range active.all() {
		bytes := (bytesOf(from[0][lane], 8) | bytesOf(from[1][lane], 8)<<8) & ones(uint64(size))
		unset.set(lane, bytes, p.cause.computed != 0, p.cause.loadNear(lane))
	}
	p.transfers = append(p.transfers, unset)
}
