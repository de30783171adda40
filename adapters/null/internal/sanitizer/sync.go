package sanitizer

import "slices"

// This file orders threads, as PTX's memory model does.
//
// A barrier of the whole block, or of a whole warp, only moves a time forward. All else passes
// views around. A fence makes a thread's view ready for release, and a later volatile or atomic
// store puts it in the channel of its address. A volatile or atomic load picks up what is in the
// channel, and a later fence makes that known. Each step counts only as far as its scope reaches.

// knowledge is the state of some threads. It never changes. Its arrays go by scope.
type knowledge struct {
	known *view
	// seen has what a fence of that scope would make known.
	seen [SystemScope + 1]*view
	// fenced has what a store of that scope would release, beside the thread's own accesses
	// before fencedAt.
	fenced   [SystemScope + 1]*view
	fencedAt [SystemScope + 1]uint64
}

func (t *Threads) knowledgeOf(w *warp, lane uint) *knowledge {
	if w.diverse {
		return w.lanes[lane%warpSize]
	}
	return t.common
}

// eachKnowledge calls use for each knowledge among some lanes, with the lanes that have it.
func (t *Threads) eachKnowledge(index int, lanes uint32, use func(k *knowledge, same uint32)) {
	for w := &t.warps[index]; lanes != 0; {
		k, same := t.knowledgeOf(w, firstLane(lanes)), lanes
		if w.diverse {
			for lane := range eachLane(lanes) {
				if w.lanes[lane] != k {
					same &^= 1 << lane
				}
			}
		}
		lanes &^= same
		use(k, same)
	}
}

// change replaces the knowledge of some lanes.
func (t *Threads) change(index int, lanes uint32, edit func(*knowledge)) {
	w := &t.warps[index]
	t.eachKnowledge(index, lanes, func(old *knowledge, same uint32) {
		k := &t.edited
		*k = *old
		edit(k)
		if *k == *old {
			return
		}
		if k.known != old.known {
			t.now = max(t.now, k.known.latest())
		}
		if !w.diverse {
			if w.lanes == nil {
				w.lanes = new([warpSize]*knowledge)
			}
			for lane := range w.lanes {
				w.lanes[lane] = t.common
			}
			w.diverse, t.anyDiverse = true, true
		}
		changed := new(*k)
		for lane := range eachLane(same) {
			w.lanes[lane] = changed
		}
	})
}

// own returns the view of some lanes' accesses before a time.
func (t *Threads) own(index int, lanes uint32, time uint64) *view {
	return t.block.share(t.alone, fact{t.block, index, lanes, time})
}

// afterBarriers returns what barriers have made known to a warp.
func (t *Threads) afterBarriers(index int) *view {
	return t.block.share(t.alone, fact{t.block, everyWarp, allLanes, t.synced}, fact{t.block, index, allLanes, t.warps[index].synced})
}

// releasable returns what a store of some lanes releases in a scope.
func (t *Threads) releasable(k *knowledge, index int, lanes uint32, scope Scope) *view {
	if k.fencedAt[scope] == 0 {
		return k.fenced[scope]
	}
	return k.fenced[scope].join(t.own(index, lanes, k.fencedAt[scope]))
}

// Ordering says which way a fence works.
type Ordering uint8

// The ways. A full fence has both.
const (
	Acquire Ordering = 1 << iota
	Release
)

// Fence notes a fence.
func (t *Threads) Fence(index int, lanes uint32, scope Scope, ordering Ordering) {
	t.now++
	now := t.now
	t.change(index, lanes, func(k *knowledge) {
		for s := BlockScope; s <= scope && ordering&Acquire != 0; s++ {
			k.known, k.seen[s] = k.known.join(k.seen[s]), nil
		}
		if ordering&Release != 0 {
			t.makeReady(k, index, scope, now)
		}
	})
}

// makeReady has a knowledge, which is still being made, release all that it knows at a time.
func (t *Threads) makeReady(k *knowledge, index int, scope Scope, now uint64) {
	if scope > BlockScope {
		t.stopDeferring()
	}
	ready := k.known.join(t.afterBarriers(index))
	for s := BlockScope; s <= scope; s++ {
		k.fenced[s], k.fencedAt[s] = ready, now
	}
}

// A channel has what was released to one word of global memory beyond the block. The lock of its
// page guards it.
type channel struct {
	byDevice map[int]*view
	system   *view
	values   []count // see counter.go
}

func (p *page) channel(offset uint64) *channel {
	key := uint16(offset % pageSize &^ 3)
	if p.channels == nil {
		p.channels = map[uint16]*channel{}
	}
	if p.channels[key] == nil {
		p.channels[key] = &channel{byDevice: map[int]*view{}}
	}
	return p.channels[key]
}

// releaseTo adds a view to a channel, and drops the commands that the releasing one follows.
func (t *Threads) releaseTo(c *channel, scope Scope, v *view) {
	device := t.command.queue.device
	c.byDevice[device] = c.byDevice[device].without(t.followsCommand).join(v)
	if scope == SystemScope {
		c.system = c.system.without(t.followsCommand).join(v)
	}
}

// eachWord calls use for each run of lanes of an access that share a word.
func eachWord(a *Access, lanes uint32, use func(addr uint64, same uint32)) {
	for lanes != 0 {
		addr, same := a.Addr(firstLane(lanes))&^3, uint32(0)
		for ; lanes != 0 && a.Addr(firstLane(lanes))&^3 == addr; lanes &= lanes - 1 {
			same |= lanes & -lanes
		}
		use(addr, same)
	}
}

// release puts what a store's lanes have fenced in the channels of their words. Beyond is nil for
// shared memory.
func (t *Threads) release(a *Access, beyond func(addr uintptr, scope Scope, v *view)) {
	t.eachKnowledge(a.Warp, a.Lanes, func(k *knowledge, lanes uint32) {
		if a.Ordering&Release != 0 { // as if it had a fence of its own
			t.now++
			t.edited = *k
			k = &t.edited
			t.makeReady(k, a.Warp, a.Scope, t.now)
		}
		if k.fenced[BlockScope] == nil {
			return
		}
		eachWord(a, lanes, func(addr uint64, same uint32) {
			if t.shared.channels == nil {
				t.shared.channels = map[uint64]*view{}
			}
			v := t.releasable(k, a.Warp, same, BlockScope)
			t.shared.channels[addr] = t.shared.channels[addr].join(v)
			for s := DeviceScope; s <= a.Scope && beyond != nil && k.fenced[s] != nil; s++ {
				if k.fenced[s] != k.fenced[s-1] || k.fencedAt[s] != k.fencedAt[s-1] {
					v = t.releasable(k, a.Warp, same, s)
				}
				beyond(uintptr(addr), s, v)
			}
		})
	})
}

func (t *Threads) globalChannel(addr uintptr, scope Scope, v *view) {
	e := t.window(addr)
	if e == nil {
		return
	}
	p := e.Region.page(e.offset(addr))
	p.mu.Lock()
	t.releaseTo(p.channel(e.offset(addr)), scope, v)
	p.mu.Unlock()
	if scope == SystemScope && e.Region.info.HostReaches {
		t.sanitizer.tellHost(v)
	}
}

// maxObserved is how many words a block is sure to remember having observed.
const maxObserved = 64

// hasObserved reports whether t.current follows a volatile or atomic write because its block has
// read the word in that way. So the last block may reset a counter, and a reader lower its flag.
func (t *Threads) hasObserved(o *access, open byteSet) bool {
	v := &t.current
	word := uint64(v.addr) + uint64(open.first())
	if v.region == nil {
		word = v.offset + uint64(open.first())
	}
	if o.block == v.block && o.kind >= Update && v.kind == Read { // it wants the total, and lacks a barrier
		return false
	}
	return o.kind != Read && v.scope == NoScope && o.scope >= distance(o.block, v.block) && slices.Contains(t.observed, word&^3)
}

// spinningPolls is how many polls of one word in a row make a command spin.
const spinningPolls = 10_000

// Observe follows a volatile, ordered or atomic load, once it has been made.
func (t *Threads) Observe(a *Access, global bool) {
	if addr := a.Addr(firstLane(a.Lanes)); addr != t.polled {
		t.polled, t.polls = addr, 0
	} else if t.polls++; t.polls == spinningPolls {
		t.stopDeferring() // it may never end
		t.command.spins.Store(true)
	}
	var page *page // the last one, with no channels
	eachWord(a, a.Lanes, func(addr uint64, same uint32) {
		if last := len(t.observed) - 1; last < 0 || t.observed[last] != addr {
			t.observed = append(t.observed, addr)
			if last+1 == 2*maxObserved {
				t.observed = slices.Delete(t.observed, 0, maxObserved)
			}
		}
		var found [SystemScope + 1]*view
		found[BlockScope] = t.shared.channels[addr]
		if e := t.extentIf(global && a.Scope > BlockScope, uintptr(addr)); e != nil {
			if p := e.Region.page(e.offset(uintptr(addr))); p != page && !t.pickUp(&found, p, addr, a.Scope) {
				page = p
			}
			if a.Scope == SystemScope && e.Region.info.HostReaches {
				found[SystemScope] = found[SystemScope].join(t.sanitizer.hostView.Load())
			}
		}
		if found == [SystemScope + 1]*view{} {
			return
		}
		t.change(a.Warp, same, func(k *knowledge) {
			for s, v := range found {
				// NVIDIA's own last-block reduction has a fence before its atomic and none after it.
				if a.Ordering&Acquire != 0 || a.Kind >= Update && k.fenced[s] != nil {
					k.known = k.known.join(v)
				} else {
					k.seen[s] = k.seen[s].join(v)
				}
			}
		})
	})
}

func (t *Threads) extentIf(wanted bool, addr uintptr) *window {
	if !wanted {
		return nil
	}
	return t.window(addr)
}

// pickUp reads the channel of a word, and reports whether the page has any.
func (t *Threads) pickUp(found *[SystemScope + 1]*view, p *page, addr uint64, scope Scope) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if c := p.channels[uint16(addr%pageSize)]; c != nil {
		found[DeviceScope] = c.byDevice[t.command.queue.device].without(t.followsCommand)
		if scope == SystemScope {
			found[SystemScope] = c.system.without(t.followsCommand)
		}
	}
	return len(p.channels) > 0
}

// Meeting is what the threads at a barrier know between them. The zero value is empty.
type Meeting struct{ pooled knowledge }

// pool adds the knowledge of some lanes. What one of them has seen or fenced counts for all, since
// kernels leave the flag to one thread and have every thread fence, before a barrier or after it.
func (t *Threads) pool(m *Meeting, index int, lanes uint32) {
	t.eachKnowledge(index, lanes, func(k *knowledge, same uint32) {
		m.pooled.known = m.pooled.known.join(k.known)
		var v *view
		for s := BlockScope; s <= SystemScope; s++ {
			if k.fenced[s] != k.fenced[s-1] || k.fencedAt[s] != k.fencedAt[s-1] {
				v = t.releasable(k, index, same, s)
			}
			m.pooled.seen[s], m.pooled.fenced[s] = m.pooled.seen[s].join(k.seen[s]), m.pooled.fenced[s].join(v)
		}
	})
}

// Arrive notes that some lanes have come to a barrier that is not for the whole block.
func (t *Threads) Arrive(m *Meeting, index int, lanes uint32) {
	t.now++
	t.pool(m, index, lanes)
	m.pooled.known = m.pooled.known.join(t.block.share(t.alone,
		fact{t.block, index, allLanes, t.warps[index].synced}, fact{t.block, index, lanes, t.now}))
}

// Pass notes that some lanes go on from such a barrier.
func (t *Threads) Pass(m *Meeting, index int, lanes uint32) {
	t.change(index, lanes, func(k *knowledge) {
		k.known = m.pooled.known.join(k.known)
		for s := BlockScope; s <= SystemScope; s++ {
			k.seen[s], k.fenced[s] = m.pooled.seen[s].join(k.seen[s]), m.pooled.fenced[s].join(k.fenced[s])
		}
	})
}

// SyncLanes notes that some lanes of a warp have met. Whole means that no others are left.
func (t *Threads) SyncLanes(index int, lanes uint32, whole bool) {
	var m Meeting
	w := &t.warps[index]
	if !whole {
		t.Arrive(&m, index, lanes)
		t.Pass(&m, index, lanes)
		return
	}
	t.now++
	w.synced = t.now
	if w.diverse {
		t.pool(&m, index, allLanes)
		for lane := range w.lanes {
			w.lanes[lane] = &m.pooled
		}
	}
}

// Exchange notes that some lanes have exchanged values. That orders none of their own accesses.
// But NVIDIA's libraries have one lane acquire for the rest, and tell them with a shuffle.
func (t *Threads) Exchange(index int, lanes uint32) {
	if t.warps[index].diverse {
		var m Meeting
		t.pool(&m, index, lanes)
		t.Pass(&m, index, lanes)
	}
}

// SyncBlock notes that all threads of the block have met.
func (t *Threads) SyncBlock() {
	t.now++
	t.synced = t.now
	t.shared.forgetAccesses()
	if !t.anyDiverse {
		return
	}
	m := &Meeting{*t.common}
	for i := range t.warps {
		if w := &t.warps[i]; w.diverse {
			t.pool(m, i, allLanes)
			w.diverse = false
		}
	}
	t.common, t.anyDiverse = &m.pooled, false
}
