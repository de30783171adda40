package reclaim

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/urgo-project/urgo/ur/driver"
	"github.com/urgo-project/urgo/ur/internal/detach"
	"github.com/urgo-project/urgo/ur/internal/pool"
	"github.com/urgo-project/urgo/ur/internal/stream"
)

// Source is where a pool gets its memory.
type Source interface {
	// Grant asks the driver for a segment of size bytes, to serve a request.
	Grant(request Request, size int) (base uintptr, free func() error, err error)
	// Available returns how many more bytes the driver could grant, if that can be known.
	Available(request Request) (bytes int, known bool)
}

// Request describes a block to allocate.
type Request struct {
	// Size is from 1 to pool.MaxSize. Extent, if larger, is the size of a segment that is not cached.
	Size, Extent int
	Class        pool.Class
	// Queue, if set, is the only one to use the block at first, so it may be one that it has freed.
	Queue *Queue
	// Line, if set, is where a block of this size has probably just ended its wait.
	Line *Line
	// Unbounded is set by a caller that bounds its own use, and is not to wait for the pool's bound.
	Unbounded bool

	// These are for the source.
	Kind          driver.MemoryKind
	Oversubscribe bool
}

// Pool is a context's memory on one device, or on the host.
type Pool struct {
	r       *Reclaimer
	source  Source
	place   Place
	host    bool
	growing detach.Limit

	// parked is a block that has just been put back. It stays on the books as allocated until
	// anybody looks at them, so that a loop that allocates and frees one size takes no lock.
	parked     atomic.Pointer[pool.Block]
	parkedHits atomic.Int64

	// The reclaimer's lock guards the rest.
	ledger *pool.Pool // use books
	stall  *stall     // why the pool is past its bound, if it is
}

// books returns the pool's books, up to date. The caller holds the reclaimer's lock.
func (p *Pool) books() *pool.Pool {
	if p.parked.Load() != nil {
		p.unpark()
	}
	return p.ledger
}

func (p *Pool) unpark() {
	if b := p.parked.Swap(nil); b != nil {
		p.put(b)
	}
}

// put gives a block back to the books. Any segment that this evicts is left to the reclaimer's
// goroutine. The caller holds the reclaimer's lock.
func (p *Pool) put(b *pool.Block) {
	if evicted := p.ledger.Put(b); evicted != nil {
		p.evicted(evicted)
		p.r.attend()
	}
}

// NewPool adds the pool of one device, or with nil that of the host.
func (r *Reclaimer) NewPool(device *Hardware, source Source) *Pool {
	p := &Pool{r: r, source: source, place: r.place, host: device == nil, growing: detach.NewLimit(), ledger: pool.New()}
	if device != nil {
		p.place = Place{device.whole}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.pools = append(r.pools, p)
	return p
}

// Queue has the lines of the memory that one queue has freed.
type Queue struct {
	// Stream runs the queue's commands.
	Stream *stream.Stream
	// What waits only for the queue must not stand behind what waits for the whole context.
	exclusive, shared Line
}

// How many of a queue's latest frees are searched for a block: at first, and before the pool grows.
const (
	quickSearch = 8
	fullSearch  = 1024
)

// Take is Alloc for the common case of a cached block that is at hand, and otherwise returns nil.
// Q may be nil.
func (p *Pool) Take(size int, q *Queue) *pool.Block {
	if p.parked.Load() != nil {
		b := p.parked.Swap(nil)
		if b != nil && b.Size() == size {
			p.parkedHits.Add(1)
			b.Serial = p.r.serial.Load() + 1
			return b
		} else if b != nil {
			p.Recycle(b)
		}
	}
	return p.take(&Request{Size: size, Queue: q}, pool.Tight, quickSearch)
}

// Alloc returns a block. It can wait for freed memory, until ctx ends at most.
func (p *Pool) Alloc(ctx context.Context, request Request) (*pool.Block, error) {
	if b := p.take(&request, pool.Tight, quickSearch); b != nil {
		return b, nil
	}
	if ctx.Done() == nil {
		return p.obtain(ctx, request)
	}
	p.r.owner.Pin()
	detached := request // so that the request of other callers stays on the stack
	obtain := func() (*pool.Block, error) { return p.obtain(ctx, detached) }
	return detach.Call(ctx, p.growing, obtain, func(b *pool.Block, unwanted bool) {
		if unwanted {
			p.Recycle(b)
		}
		p.r.owner.Unpin()
	})
}

// take serves a request without the driver, or returns nil.
func (p *Pool) take(request *Request, fit pool.Fit, depth int) *pool.Block {
	p.r.mu.Lock()
	b := p.stamp(p.find(request, fit, depth))
	p.r.mu.Unlock()
	return b
}

func (p *Pool) find(request *Request, fit pool.Fit, depth int) *pool.Block {
	r, books := p.r, p.books()
	l := request.Line
	if l == nil {
		l = &r.common
	}
	if l.entries.Len() > 0 && l.entries.Oldest().fence.Passed() {
		// Blocks mostly come back in the sizes that are wanted next, so the pool need not merge and split them.
		if b := p.retake(l, 0, request, pool.Tight); b != nil {
			return b
		}
		r.advance(l)
	}
	if q := request.Queue; q != nil {
		for _, l := range [...]*Line{&q.exclusive, &q.shared} {
			entries := l.entries.All()
			for i := len(entries) - 1; i >= max(0, len(entries)-depth); i-- {
				if !entries[i].inOrder && !entries[i].fence.PassedBeside(q.Stream) {
					continue
				}
				if b := p.retake(l, i, request, fit); b != nil {
					return b
				}
			}
			r.advance(l)
		}
	}
	if request.Class != pool.Cached {
		return nil
	}
	return books.Take(request.Size, fit)
}

// retake takes an entry out of a line if its block suits a request, and otherwise returns nil.
func (p *Pool) retake(l *Line, i int, request *Request, fit pool.Fit) *pool.Block {
	e := &l.entries.All()[i]
	b := e.block
	// A device that checks accesses must see a free, unless the block stays in its queue's order.
	if e.pool != p || b.Segment().Class != request.Class || request.Class != pool.Cached && e.fence.Passed() {
		return nil
	}
	if !p.ledger.Retake(b, request.Size, fit) {
		return nil
	}
	p.r.remove(l, i)
	return b
}

// stamp numbers a block in the order of allocation. The caller holds the reclaimer's lock.
func (p *Pool) stamp(b *pool.Block) *pool.Block {
	if b != nil {
		b.Serial = p.r.serial.Add(2) // the number between is for a parked block
	}
	return b
}

// grow serves a request from a segment that has been booked.
func (p *Pool) grow(request Request, s *pool.Segment) (b *pool.Block, err error) {
	if s.Base, s.Free, err = p.source.Grant(request, s.Size); err == nil {
		p.r.owner.Pin()
	}
	p.r.mu.Lock()
	defer p.r.mu.Unlock()
	if err != nil {
		p.books().Cancel(s)
		return nil, err
	}
	return p.stamp(p.books().Add(s)), nil
}

// Free takes a block back once the context's work so far has ended. If q is not nil, that queue
// can have it sooner: as soon as all other streams' work has ended.
func (p *Pool) Free(b *pool.Block, q *Queue) error {
	r := p.r
	switch {
	case r.streams.Finished():
		return p.Put(b)
	case q != nil:
		return p.freeAfter(b, &q.shared, r.streams.Fence(), false)
	}
	return p.freeAfter(b, &r.common, r.streams.Fence(), false)
}

// FreeExclusive is Free for a block that only the commands of q and of some streams can be using.
func (p *Pool) FreeExclusive(b *pool.Block, q *Queue, others ...*stream.Stream) error {
	fence := q.Stream.Fence()
	fence.Add(others...)
	return p.freeAfter(b, &q.exclusive, fence, false)
}

// FreeInOrder is FreeExclusive for a block that q and its helpers use, where q waits for the helpers.
// Cancel drops such a wait, so where it exists, everyone but q must wait for the helpers too.
func (p *Pool) FreeInOrder(b *pool.Block, q *Queue) error {
	fence := q.Stream.Fence()
	if q.Stream.CanCancel() {
		fence.Add(q.Stream.Helpers()...)
	}
	return p.freeAfter(b, &q.exclusive, fence, true)
}

func (p *Pool) freeAfter(b *pool.Block, l *Line, fence stream.Fence, inOrder bool) error {
	// Asking the driver whether the work has ended takes time, which is spent only on memory that
	// would go back to it.
	if fence.Passed() || b.Segment().Class != pool.Cached && fence.Poll() {
		return p.Put(b)
	}
	p.r.mu.Lock()
	p.books().Retire(b)
	p.r.push(l, fence, p, b).inOrder = inOrder
	p.r.mu.Unlock()
	return nil
}

// PutAfter takes back one of the runtime's own buffers once a stream's work so far has ended. Until
// then it counts as allocated, and in the line's InUse, by which the caller bounds its buffers.
func (p *Pool) PutAfter(b *pool.Block, l *Line, s *stream.Stream) {
	fence, bytes := s.Fence(), max(b.Size(), leastBytes)
	p.r.mu.Lock()
	p.r.push(l, fence, p, b).inUse = int32(bytes)
	l.inUse.Add(int64(bytes))
	p.r.mu.Unlock()
}

// Put takes back a block that no work uses.
func (p *Pool) Put(b *pool.Block) error {
	if p.Park(b) {
		return nil
	}
	p.r.mu.Lock()
	evicted := p.books().Put(b)
	if evicted == nil {
		p.r.mu.Unlock()
		return nil
	}
	releases := p.evicted(evicted)
	p.r.mu.Unlock()
	return p.r.releaseNow(releases)
}

// Park is Put for the common case that needs no lock, and reports whether this was one.
func (p *Pool) Park(b *pool.Block) bool {
	if b.Segment().Class != pool.Cached || p.r.limited.Load() || !p.parked.CompareAndSwap(nil, b) {
		return false
	}
	if p.r.limited.Load() { // then SetLimit may have missed the block
		p.r.mu.Lock()
		p.unpark()
		p.r.mu.Unlock()
	}
	return true
}

// Recycle is Put for a caller that must not block, and so leaves any release to the goroutine.
func (p *Pool) Recycle(b *pool.Block) {
	p.r.mu.Lock()
	defer p.r.mu.Unlock()
	p.put(b)
}

// evicted makes a due release of each segment. That takes over the segment's pin of the owner. The
// caller holds the reclaimer's lock.
func (p *Pool) evicted(segments []*pool.Segment) (releases []*Release) {
	for _, s := range segments {
		release := &Release{Run: s.Free, Place: p.place, pool: p, segment: s}
		p.r.makeDue(release)
		releases = append(releases, release)
	}
	return releases
}

// Reclaimer returns the pool's reclaimer.
func (p *Pool) Reclaimer() *Reclaimer { return p.r }

// Stats returns the pool's counts.
func (p *Pool) Stats() pool.Stats {
	p.r.collect(false)
	p.r.mu.Lock()
	defer p.r.mu.Unlock()
	if len(p.r.lines) > 0 {
		p.r.attend() // it also asks the exposed streams, so that a caller who keeps looking sees their work end
	}
	stats := p.books().Stats()
	stats.Hits += int(p.parkedHits.Load())
	return stats
}

// Find reports whether an address is in a pool, and returns the Record of the allocated block there.
func (r *Reclaimer) Find(addr uintptr) (record any, inside bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, p := range r.pools {
		if b, inside := p.books().Find(addr); b != nil {
			return b.Record.Load(), true
		} else if inside {
			return nil, true
		}
	}
	return nil, false
}

// Allocated lists the blocks of every pool that have not been freed, in no order.
func (r *Reclaimer) Allocated() (blocks []*pool.Block) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, p := range r.pools {
		blocks = slices.AppendSeq(blocks, p.books().Allocated())
	}
	return blocks
}
