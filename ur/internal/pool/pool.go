// Package pool keeps the books of a caching allocator. It never touches memory, calls a driver or
// takes a lock: package reclaim does those.
//
// Small blocks are cut from shared segments and merge again when they come back. A large block is
// a segment of its own. Blocks cannot move, and one that lives long keeps its whole segment, so
// what the pool holds is bounded in parts: a segment of its own is at most an eighth larger than
// its block; shared segments have an allowance, past which small blocks get their own too; and
// free segments are evicted, oldest first, before the pool grows. That gives 1.25 times the peak
// use plus a slack. Only tens of thousands of live blocks of 2 KiB or less can break it, since
// they always share.
//
// The slack is 64 MiB on an idle device. On a busy one it is 512 MiB, because there freed memory
// has to wait for work, and evicting a segment means draining the device first. Half of that lets
// blocks be much larger than their requests, so that varied sizes need no eviction.
package pool

import (
	"iter"
	"math"

	"github.com/google/btree"
)

const (
	alignment   = 256
	segmentSize = 2 << 20   // of a shared segment; the page size of current GPUs
	maxTiny     = 2 << 10   // alignment alone can add more than an eighth to these
	maxSmall    = 256 << 10 // an eighth of a shared segment, which bounds the waste at its end
	idleSlack   = 64 << 20
	busySlack   = 512 << 20
)

// MaxSize is the largest request. No device is that large, and sums of such sizes do not overflow.
const MaxSize = 1 << 48

// Stats is a snapshot of a pool's counts. The fields are those of ur.PoolStats.
type Stats struct {
	Live, PeakLive, Held, Hits, Misses       int
	Allocated, PeakAllocated, Pending, Total int
}

// Pool hands out blocks of segments, and keeps those that come back.
type Pool struct {
	heap     heap
	idle     idleList
	segments *btree.BTreeG[extent] // all but the evicted ones
	limit    int                   // of idle
	stats    Stats                 // its Pending leaves evicted out
	evicted  int                   // bytes of segments on their way back to the driver
	waste    int                   // of the allocated blocks
	shared   int                   // bytes of shared segments, booked ones included
	cached   int                   // bytes of cached segments, booked ones included
	// These count the segments that are booked but not yet added, and the blocks to be cut from them.
	booked, bookedBlocks int
}

// An extent files a segment under its address.
type extent struct {
	base    uintptr
	segment *Segment
}

// New returns an empty pool with no limit.
func New() *Pool {
	return &Pool{limit: math.MaxInt, segments: btree.NewG(16, func(a, b extent) bool { return a.base < b.base })}
}

// Fit says how much larger than a request its block may be.
type Fit uint8

const (
	// Tight allows an eighth.
	Tight Fit = iota
	// Loose allows as much again as the request, while the pool's allowance for waste lasts.
	Loose
	// Any allows all that is left of that allowance.
	Any
)

func (p *Pool) largest(size, span int, fit Fit) int {
	tight := max(span, size+size/8)
	if fit == Tight {
		return tight
	}
	allowed := tight + max(0, p.stats.PeakAllocated/32+busySlack/2-p.waste)
	if fit == Loose {
		return min(allowed, max(tight, 2*size))
	}
	return allowed
}

// Take returns a cached block of size bytes whose address is a multiple of 256, or nil.
func (p *Pool) Take(size int, fit Fit) *Block {
	span := spanFor(size)
	b := p.heap.take(span, p.largest(size, span, fit))
	if b == nil {
		return nil
	}
	b.segment.taken++
	if b.segment.taken == 1 {
		p.idle.remove(b.segment)
	}
	p.stats.Hits++
	p.handOut(b, size)
	return b
}

func (p *Pool) handOut(b *Block, size int) {
	b.size, b.state = size, allocated
	p.waste += b.waste()
	p.stats.Allocated += size
	p.stats.PeakAllocated = max(p.stats.PeakAllocated, p.stats.Allocated)
	if b.segment.Class != Unpooled {
		p.stats.Live += size
		p.stats.PeakLive = max(p.stats.PeakLive, p.stats.Live)
	}
}

// Retire notes that an allocated block is freed, but cannot be put back yet.
func (p *Pool) Retire(b *Block) {
	b.state = pending
	p.waste -= b.waste()
	p.stats.Allocated -= b.size
	p.stats.Pending += b.size
}

// Retake hands a block that has not been put back out again if it suits a request, and reports whether it does.
func (p *Pool) Retake(b *Block, size int, fit Fit) bool {
	if b.segment.shared {
		fit = Tight // the allowance for shared segments assumes that
	}
	switch class := b.segment.Class; {
	case class == Unpooled, class == Exact && b.size != size:
		return false
	case b.size == size && b.waste() == 0:
	case b.span < size || b.span > p.largest(size, spanFor(size), fit):
		return false
	}
	p.takeBack(b)
	p.stats.Hits++
	p.handOut(b, size)
	return true
}

// takeBack undoes handOut, and Retire if that came after it.
func (p *Pool) takeBack(b *Block) {
	switch b.state {
	case allocated:
		p.waste -= b.waste()
		p.stats.Allocated -= b.size
	case pending:
		p.stats.Pending -= b.size
	default:
		panic("pool: the block is not handed out")
	}
	if b.segment.Class != Unpooled {
		p.stats.Live -= b.size
	}
}

// Put takes back a block, allocated or retired, that no work uses. It returns the segments that
// the pool does not keep, which are evicted.
func (p *Pool) Put(b *Block) []*Segment {
	p.takeBack(b)
	s := b.segment
	if s.Class != Cached {
		b.state = free
		p.forget(s)
		return []*Segment{s}
	}
	p.heap.put(b)
	s.taken--
	if s.taken > 0 {
		return nil
	}
	if s.Size > p.limit {
		p.idle.pushOldest(s) // it can never be kept, so it must not push out those that can
	} else {
		p.idle.pushNewest(s)
	}
	if p.idle.bytes <= p.limit {
		return nil
	}
	return p.Evict(p.idle.bytes - p.limit)
}

// Plan returns the segment that a request needs if no block suits it. Extent is the least size of a
// segment that is not cached, and may be 0.
func (p *Pool) Plan(size, extent int, class Class) *Segment {
	s := &Segment{Size: max(size, extent), Class: class, wanted: size}
	if class != Cached {
		return s
	}
	s.Size = spanFor(size)
	allowance := p.peakWith(size)/16 + idleSlack*3/4 + min(p.stats.Pending, busySlack/4)
	if s.Size <= maxTiny || s.Size <= maxSmall && p.shared+segmentSize <= allowance {
		s.Size, s.shared = segmentSize, true
	}
	return s
}

func (p *Pool) peakWith(size int) int {
	return max(p.stats.PeakAllocated, p.stats.Allocated+size)
}

// Excess returns by how many bytes a planned segment would take the pool past the bound for a busy
// device, with all that is pending counted. It is not positive if there is room.
func (p *Pool) Excess(s *Segment) int {
	peak := p.peakWith(s.wanted)
	return p.stats.Total + p.booked + s.Size - (peak + peak/4 + busySlack)
}

// Shrink evicts what it can of the excess that a planned segment would cause. If there is any, it
// goes down to the bound for an idle device, so that one draining of a busy device buys much room.
func (p *Pool) Shrink(s *Segment) []*Segment {
	if excess := p.Excess(s); excess > 0 {
		return p.Evict(excess - p.evicted + busySlack - idleSlack)
	}
	return nil
}

// ShrinkIdle evicts what it takes for a planned segment to keep the bound for an idle device.
func (p *Pool) ShrinkIdle(s *Segment) []*Segment {
	if s.Class != Cached {
		return nil
	}
	peak := max(p.stats.PeakLive, p.stats.Live+p.bookedBlocks+s.wanted)
	return p.Evict(p.cached + s.Size - (peak + peak/4 + idleSlack))
}

// Book counts a planned segment while the user asks the driver for it. Add or Cancel must follow.
func (p *Pool) Book(s *Segment) {
	// The allocation counts from now, although others may be freed before the driver answers.
	// One that goes ahead without room does so because of the other booked ones, so they count too.
	s.peak = p.stats.Allocated + s.wanted
	if p.Excess(s) > 0 {
		s.peak += p.bookedBlocks
	}
	p.booked, p.bookedBlocks = p.booked+s.Size, p.bookedBlocks+s.wanted
	p.count(s, s.Size)
}

// Cancel undoes Book.
func (p *Pool) Cancel(s *Segment) {
	p.unbook(s)
	p.count(s, -s.Size)
}

func (p *Pool) unbook(s *Segment) {
	p.booked, p.bookedBlocks = p.booked-s.Size, p.bookedBlocks-s.wanted
}

func (p *Pool) count(s *Segment, bytes int) {
	if s.shared {
		p.shared += bytes
	}
	if s.Class == Cached {
		p.cached += bytes
	}
}

// Add takes in a booked segment, and returns the block for which it was planned.
func (p *Pool) Add(s *Segment) *Block {
	p.unbook(s)
	p.segments.ReplaceOrInsert(extent{s.Base, s})
	if s.Class == Cached {
		p.heap.add(s, spanFor(s.wanted))
	} else {
		s.first = &Block{addr: s.Base, span: s.Size, segment: s}
	}
	s.taken = 1
	p.stats.Total += s.Size
	if s.Class != Unpooled {
		p.stats.Held += s.Size
		p.stats.Misses++
	}
	p.handOut(s.first, s.wanted)
	p.stats.PeakAllocated = max(p.stats.PeakAllocated, min(s.peak, p.stats.Total))
	return s.first
}

// Evict gives up the oldest wholly free segments, until they total the bytes or none is left.
// They still count until Returned.
func (p *Pool) Evict(bytes int) (evicted []*Segment) {
	for bytes > 0 && p.idle.oldest != nil {
		s := p.idle.oldest
		p.idle.remove(s)
		p.heap.remove(s)
		p.forget(s)
		evicted, bytes = append(evicted, s), bytes-s.Size
	}
	return evicted
}

func (p *Pool) forget(s *Segment) {
	p.segments.Delete(extent{base: s.Base})
	p.count(s, -s.Size)
	p.evicted += s.Size
}

// Returned notes that the driver has an evicted segment back.
func (p *Pool) Returned(s *Segment) {
	p.evicted -= s.Size
	p.stats.Total -= s.Size
	if s.Class != Unpooled {
		p.stats.Held -= s.Size
	}
}

// SetLimit sets the most bytes of wholly free segments that the pool keeps, and evicts the rest.
func (p *Pool) SetLimit(bytes int) []*Segment {
	p.limit = bytes
	return p.Evict(p.idle.bytes - bytes)
}

// Stats returns the pool's counts.
func (p *Pool) Stats() Stats {
	stats := p.stats
	stats.Pending += p.evicted
	return stats
}

// Idle returns the bytes of wholly free segments.
func (p *Pool) Idle() int { return p.idle.bytes }

// Evicted returns the bytes of the segments that have yet to be Returned.
func (p *Pool) Evicted() int { return p.evicted }

// Find reports whether an address is in a segment, and returns the allocated block there, if any.
func (p *Pool) Find(addr uintptr) (found *Block, inside bool) {
	p.segments.DescendLessOrEqual(extent{base: addr}, func(e extent) bool {
		inside = addr-e.base < uintptr(e.segment.Size)
		if inside {
			if b := e.segment.find(addr); b.state == allocated {
				found = b
			}
		}
		return false
	})
	return found, inside
}

// Allocated yields the blocks that are handed out and not retired.
func (p *Pool) Allocated() iter.Seq[*Block] {
	return func(yield func(*Block) bool) {
		p.segments.Ascend(func(e extent) bool {
			for b := e.segment.first; b != nil; b = b.after {
				if b.state == allocated && !yield(b) {
					return false
				}
			}
			return true
		})
	}
}
