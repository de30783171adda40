// Package reclaim decides when freed memory can be used again, and when a driver gets it back.
//
// Whatever is freed waits in at most two places, one after the other:
//
//  1. In a [Line], until the work before the free has ended. A block then goes back to its pool,
//     and most get no further. Meanwhile the queue that freed a block can have it again, since
//     its later commands run after its earlier ones anyway.
//  2. Among the due releases, until the device is idle. This is for what goes back to a driver:
//     evicted segments, registered memory, programs. CUDA holds such a call up until every
//     kernel has ended, and every other thread's commands with it, so none is made before then.
//
// Nothing moves by itself. Allocations move the lines when they need memory, and callers' waits
// when they learn of progress. A goroutine helps while something is bound for a driver, and
// takes one look whenever somebody asks for the counts.
//
// What waits is bounded where memory is taken, so a free waits for nothing that urgo can see. An allocation that would
// pass its pool's bound, or that the driver refuses, waits for the lines. If it needs the due
// releases, it pauses the device's submissions until the device has drained. That is in room.go.
//
// A Reclaimer's one lock guards its lines, releases and pools. It is never held across a call to
// a driver, an owner or another reclaimer.
package reclaim

import (
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/urgo-project/urgo/ur/internal/detach"
	"github.com/urgo-project/urgo/ur/internal/fifo"
	"github.com/urgo-project/urgo/ur/internal/pool"
	"github.com/urgo-project/urgo/ur/internal/stream"
)

// Owner is the context for which a reclaimer works.
type Owner interface {
	// Pin keeps the owner from ending until Unpin. Each segment and each release has a pin.
	Pin()
	Unpin()
	// Report takes the failure of a release whose caller has gone.
	Report(error)
}

// Reclaimer has the pools of one context, and all that the context has freed but not got rid of.
type Reclaimer struct {
	owner   Owner
	streams *stream.Group
	place   Place // every device of the platform
	timeout time.Duration
	waiters detach.Limit

	// urgent counts what is bound for a driver, in lines or due. A block that only goes back to
	// its pool can wait until somebody wants it.
	urgent  atomic.Int64
	limited atomic.Bool   // the pools may not keep all that comes back
	serial  atomic.Uint64 // of the latest block

	mu        sync.Mutex
	pools     []*Pool
	common    Line    // for what no queue has freed
	lines     []*Line // those that are not empty
	due       []*Release
	counted   map[*Release]bool // the releases, in lines or due, that return memory but are not segments
	stall     *stall            // why those are past their bound, if they are
	attending bool              // the goroutine is running
}

// New returns the reclaimer for a context's streams, on a platform with these devices. An
// allocation gives up waiting once the work has made no progress for timeout.
func New(owner Owner, streams *stream.Group, platform Place, timeout time.Duration) *Reclaimer {
	r := &Reclaimer{owner: owner, streams: streams, place: platform, timeout: timeout, waiters: detach.NewLimit(), counted: map[*Release]bool{}}
	process.addReclaimer(r)
	return r
}

// Close ends a reclaimer whose owner has no pin left.
func (r *Reclaimer) Close() { process.removeReclaimer(r) }

// Line holds what is freed until its fence has passed. Only the oldest entry is looked at, so
// fences that pass in no common order belong in different lines. The zero value is empty.
type Line struct {
	entries fifo.List[entry]
	listed  bool // among the reclaimer's lines
	inUse   atomic.Int64
	// unmarked is the bytes that have come since the streams were last asked for a marker.
	unmarked int
}

// An entry is a block of a pool, or else a release.
type entry struct {
	fence   stream.Fence
	pool    *Pool
	block   *pool.Block
	release *Release
	inUse   int32 // what it counts for in its line's InUse
	urgent  bool
	inOrder bool // its queue can take the block at once; see FreeInOrder
}

const (
	// markBytes is how much memory is worth a marker, which costs a busy stream a microsecond.
	markBytes = 1 << 20
	// leastBytes is what the smallest entry counts for, which bounds their number.
	leastBytes = 256
)

// InUse returns the bytes of the buffers that PutAfter has put in the line and that are still there.
func (l *Line) InUse() int { return int(l.inUse.Load()) }

// push adds an entry for block b of pool p to a line. For a release, both are nil and the caller fills
// it in. The caller holds mu.
func (r *Reclaimer) push(l *Line, fence stream.Fence, p *Pool, b *pool.Block) *entry {
	e := l.entries.Push()
	e.fence, e.pool, e.block = fence, p, b
	if b == nil || r.limited.Load() || b.Segment().Class != pool.Cached {
		e.urgent = true
		r.urgent.Add(1)
		r.attend()
	}
	if !l.listed {
		l.listed, r.lines = true, append(r.lines, l)
	}
	if b != nil {
		l.unmarked += max(b.Size(), leastBytes)
	}
	if l.unmarked >= markBytes {
		l.unmarked = 0
		fence.Mark()
	}
	return e
}

// remove takes an entry out of a line. The caller holds mu.
func (r *Reclaimer) remove(l *Line, i int) {
	e := &l.entries.All()[i]
	if e.urgent {
		r.urgent.Add(-1)
	}
	if e.inUse > 0 {
		l.inUse.Add(-int64(e.inUse))
	}
	l.entries.Remove(i)
}

// advance moves on the entries of a line whose work is known to have ended. The caller holds mu.
func (r *Reclaimer) advance(l *Line) {
	for l.entries.Len() > 0 && l.entries.Oldest().fence.Passed() {
		if e := l.entries.Oldest(); e.block != nil {
			e.pool.put(e.block)
		} else {
			r.makeDue(e.release)
		}
		r.remove(l, 0)
	}
}

// advanceAll is advance for every line. It appends the fences at which they then stop to heads.
func (r *Reclaimer) advanceAll(heads []stream.Fence) []stream.Fence {
	r.mu.Lock()
	defer r.mu.Unlock()
	kept := r.lines[:0]
	for _, l := range r.lines {
		r.advance(l)
		l.listed = l.entries.Len() > 0
		if l.listed {
			kept, heads = append(kept, l), append(heads, l.entries.Oldest().fence)
		}
	}
	clear(r.lines[len(kept):])
	r.lines = kept
	return heads
}

// collect moves every line as far as the drivers say that it can go. Unless mayBlock is set, it
// does not touch a stream that other code can see.
func (r *Reclaimer) collect(mayBlock bool) {
	heads := r.advanceAll(nil)
	// One look at a stream tells all that is to be known of it, so this many rounds are enough.
	for range len(r.streams.List()) + 1 {
		passed := false
		for i := range heads {
			if mayBlock && heads[i].Ask() || !mayBlock && heads[i].Poll() {
				passed = true
			}
		}
		if !passed {
			return
		}
		heads = r.advanceAll(heads[:0])
	}
}

// Oldest returns the fence of a line's oldest entry that has not passed, if it has one.
func (r *Reclaimer) Oldest(l *Line) (fence stream.Fence, ok bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.advance(l)
	if l.entries.Len() == 0 {
		return fence, false
	}
	return l.entries.Oldest().fence, true
}

// SetLimit sets the most bytes of wholly free segments that each pool keeps.
func (r *Reclaimer) SetLimit(bytes int) error {
	r.mu.Lock()
	r.limited.Store(bytes < math.MaxInt)
	for _, l := range r.lines {
		for i := range l.entries.All() {
			if e := &l.entries.All()[i]; r.limited.Load() && !e.urgent {
				e.urgent = true
				r.urgent.Add(1)
			}
		}
	}
	for _, p := range r.pools {
		p.evicted(p.books().SetLimit(bytes))
	}
	r.mu.Unlock()
	return r.Flush()
}
