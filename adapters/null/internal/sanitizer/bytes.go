package sanitizer

import (
	"iter"
	"math/bits"
)

const (
	warpSize = 32
	halfWarp = warpSize / 2
	lineSize = 128
	pageSize = 4096
)

// A byteSet has a bit for each byte of a line.
type byteSet struct{ low, high uint64 }

var wholeLine = byteSet{^uint64(0), ^uint64(0)}

// bytesBelow returns the first n bytes, for n from 0 to lineSize.
func bytesBelow(n uint) byteSet { return byteSet{1<<n - 1, 1<<(max(n, 64)-64) - 1} }

func byteRange(start, size uint) byteSet { return bytesBelow(start + size).minus(bytesBelow(start)) }

// bytesAt spreads a mask of bytes from start on. They lie in one half of the line.
func bytesAt(start uint, mask uint32) byteSet {
	if start < 64 {
		return byteSet{low: uint64(mask) << start}
	}
	return byteSet{high: uint64(mask) << (start - 64)}
}

// from is the inverse of bytesAt.
func (s byteSet) from(start, size uint) uint32 {
	half := s.low
	if start >= 64 {
		half = s.high
	}
	return uint32(half >> (start % 64) & (1<<size - 1))
}

func (s byteSet) and(t byteSet) byteSet   { return byteSet{s.low & t.low, s.high & t.high} }
func (s byteSet) or(t byteSet) byteSet    { return byteSet{s.low | t.low, s.high | t.high} }
func (s byteSet) minus(t byteSet) byteSet { return byteSet{s.low &^ t.low, s.high &^ t.high} }
func (s byteSet) empty() bool             { return s.low|s.high == 0 }
func (s byteSet) meets(t byteSet) bool    { return s.low&t.low|s.high&t.high != 0 }

// first returns the lowest byte, or lineSize.
func (s byteSet) first() uint {
	if s.low != 0 {
		return uint(bits.TrailingZeros64(s.low))
	}
	return 64 + uint(bits.TrailingZeros64(s.high))
}

// runs yields the start and the size of each stretch of bytes.
func (s byteSet) runs() iter.Seq2[uint, uint] {
	return func(yield func(uint, uint) bool) {
		for !s.empty() {
			start := s.first()
			end := wholeLine.minus(s.or(bytesBelow(start))).first()
			s = s.minus(bytesBelow(end))
			if !yield(start, end-start) {
				return
			}
		}
	}
}

func firstLane(lanes uint32) uint { return uint(bits.TrailingZeros32(lanes)) % warpSize }

func eachLane(lanes uint32) iter.Seq[uint] {
	return func(yield func(uint) bool) {
		for ; lanes != 0 && yield(firstLane(lanes)); lanes &= lanes - 1 {
		}
	}
}
