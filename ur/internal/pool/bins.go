package pool

import (
	"math/bits"

	"github.com/urgo-project/urgo/internal/round"
)

const (
	classBits = 4 // 16 size classes to each doubling, so that one is at most 6.25 % wide
	classes   = bits.UintSize << classBits
	maxProbes = 16 // blocks of its own class that a search tries, since some may be too small
)

// classShift returns the base-2 logarithm of the width of the size class of span.
func classShift(span int) int {
	return max(bits.Len(alignment-1), bits.Len(uint(span))-1-classBits)
}

func classOf(span int) int {
	shift := classShift(span)
	return (shift-bits.Len(alignment-1))<<classBits + span>>shift
}

// spanFor returns the bytes to set aside for a request. It grows to the end of its class, so that similar
// requests can reuse it, but by less than a page, so that one which nearly fills the device still fits.
func spanFor(size int) int {
	step := min(1<<classShift(size), segmentSize)
	return round.Up(max(size, 1), step)
}

// bins holds free blocks by size class, and finds one that fits in constant time.
type bins struct {
	occupied [classes / 64]uint64
	heads    [classes]*Block
}

func (s *bins) insert(b *Block) {
	class := classOf(b.span)
	b.prev, b.next = nil, s.heads[class]
	if b.next != nil {
		b.next.prev = b
	}
	s.heads[class] = b
	s.occupied[class/64] |= 1 << (class % 64)
}

func (s *bins) remove(b *Block) {
	if b.next != nil {
		b.next.prev = b.prev
	}
	if b.prev != nil {
		b.prev.next = b.next
		return
	}
	class := classOf(b.span)
	s.heads[class] = b.next
	if b.next == nil {
		s.occupied[class/64] &^= 1 << (class % 64)
	}
}

// take removes and returns a block of between span and most bytes from the lowest class that has one, or nil.
func (s *bins) take(span, most int) *Block {
	class := classOf(span)
	b := s.probe(class, span)
	if b == nil {
		above := s.occupiedFrom(class + 1)
		if above == classes || s.heads[above].span > most {
			return nil
		}
		b = s.heads[above]
	}
	s.remove(b)
	return b
}

func (s *bins) probe(class, span int) *Block {
	for b, n := s.heads[class], 0; b != nil && n < maxProbes; b, n = b.next, n+1 {
		if b.span >= span {
			return b
		}
	}
	return nil
}

// occupiedFrom returns the lowest class from class up that has a block, or classes.
func (s *bins) occupiedFrom(class int) int {
	for ; class < classes; class = (class/64 + 1) * 64 {
		if word := s.occupied[class/64] >> (class % 64); word != 0 {
			return class + bits.TrailingZeros64(word)
		}
	}
	return classes
}
