package pool

import (
	"cmp"
	"slices"
	"sync/atomic"
)

// Block is a range of addresses. Its methods are safe to call from Take or Add until Put.
type Block struct {
	// Record is the user's. It stays when the Block is used again, for whatever addresses, so
	// that the user can keep a record of its own for each block without making one each time.
	Record atomic.Value
	// Serial is a number for the user to set. The pool does not read it.
	Serial uint64

	addr    uintptr
	size    int // as requested
	span    int // as set aside
	segment *Segment

	state         state
	before, after *Block // neighbors in the segment
	prev, next    *Block // in a bin, or among the spare records
}

type state uint8

const (
	free      state = iota // in a bin, or a spare record
	allocated              // handed out
	pending                // freed, but work may still use it
)

// Addr returns the block's first address.
func (b *Block) Addr() uintptr { return b.addr }

// Size returns the size that was asked for.
func (b *Block) Size() int { return b.size }

// Segment returns the segment that holds the block.
func (b *Block) Segment() *Segment { return b.segment }

// waste is what the block takes beyond the eighth that any block may add to its size.
func (b *Block) waste() int {
	if b.span <= maxSmall || b.segment.Class != Cached {
		return 0
	}
	return max(0, b.span-b.size-b.size/8)
}

// Class says how the pool treats memory.
type Class uint8

const (
	// Cached memory stays in the pool for later requests.
	Cached Class = iota
	// Exact memory counts as the pool's, but each block is a segment of just its size, which is
	// not kept. A device that checks accesses can then catch overruns and late uses.
	Exact
	// Unpooled memory is like Exact, but only counts towards the totals.
	Unpooled
)

// Segment is one allocation of a driver. The user fills in Base and Free before Add.
type Segment struct {
	Base  uintptr
	Size  int
	Class Class
	// Free gives the segment back to the driver. The pool never calls it.
	Free func() error

	shared bool   // cut into small blocks
	wanted int    // the size of the block for which it was planned
	peak   int    // the bytes that were allocated, with that block, when it was booked
	first  *Block // at Base; merging keeps the lower record, so it never changes
	taken  int    // blocks that are allocated or pending
	// blocks lists all of them by address, from the first look-up on. Most programs make none.
	blocks       []*Block
	older, newer *Segment
}

// find returns the block, free or not, that holds an address of the segment.
func (s *Segment) find(addr uintptr) *Block {
	if !s.shared {
		return s.first
	}
	if s.blocks == nil {
		for b := s.first; b != nil; b = b.after {
			s.blocks = append(s.blocks, b)
		}
	}
	return s.blocks[s.place(addr+1)-1]
}

// place counts the listed blocks that start before addr.
func (s *Segment) place(addr uintptr) int {
	i, _ := slices.BinarySearchFunc(s.blocks, addr, func(b *Block, addr uintptr) int { return cmp.Compare(b.addr, addr) })
	return i
}

func (s *Segment) list(b *Block) {
	if s.blocks != nil {
		s.blocks = slices.Insert(s.blocks, s.place(b.addr), b)
	}
}

func (s *Segment) unlist(b *Block) {
	if s.blocks != nil {
		i := s.place(b.addr)
		s.blocks = slices.Delete(s.blocks, i, i+1)
	}
}

// idleList holds the wholly free segments in the order in which they became so.
type idleList struct {
	oldest, newest *Segment
	bytes          int
}

func (l *idleList) pushNewest(s *Segment) { l.insert(l.newest, s, nil) }

func (l *idleList) pushOldest(s *Segment) { l.insert(nil, s, l.oldest) }

func (l *idleList) insert(older, s, newer *Segment) {
	l.join(older, s)
	l.join(s, newer)
	l.bytes += s.Size
}

func (l *idleList) remove(s *Segment) {
	l.join(s.older, s.newer)
	s.older, s.newer = nil, nil
	l.bytes -= s.Size
}

// join makes two segments adjacent. Nil stands for an end of the list.
func (l *idleList) join(older, newer *Segment) {
	if older == nil {
		l.oldest = newer
	} else {
		older.newer = newer
	}
	if newer == nil {
		l.newest = older
	} else {
		newer.older = older
	}
}
