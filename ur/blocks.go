package ur

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"sync"
)

func (q *Queue) copyBlocks(dst, src Memory, blocks []Block) error {
	layout, err := checkBlocks(dst, src, blocks)
	if err != nil || layout.count == 0 {
		return err
	}
	t, err := transferFor(q.scope.device, dst, src)
	if err != nil { // a reservation that is mapped or open only in parts
		return q.copyEach(dst, src, blocks)
	}
	defer t.leave()
	q.capturing().add(nil, dst, src)
	to, from, err := q.endsOf(t)
	if err != nil {
		return err
	}
	if to.Stream != from.Stream {
		return q.stager.RelayBlocks(to, from, blocks)
	}
	return q.inOrder(to.Stream, func() error { return q.stager.CopyBlocks(to, from.Span, blocks) })
}

// copyEach makes a copy of each block, once it is sure that all can be made.
func (q *Queue) copyEach(dst, src Memory, blocks []Block) error {
	each := func(call func(dst, src Memory) error) error {
		for i, b := range blocks {
			if b.Size == 0 {
				continue
			}
			if err := call(dst.Slice(b.Dst, b.Dst+b.Size), src.Slice(b.Src, b.Src+b.Size)); err != nil {
				e := explain(err)
				e.Detail = fmt.Sprintf("%s: %s", blockName(i), e.Detail)
				return e
			}
		}
		return nil
	}
	err := each(func(dst, src Memory) error {
		_, err := q.route(dst, src)
		return err
	})
	if err != nil {
		return err
	}
	return each(q.doCopy)
}

func blockName(i int) string { return fmt.Sprintf("blocks[%d]", i) }

// A blockLayout is a list of blocks that are all in range.
type blockLayout struct {
	blocks []Block
	count  int // of those that are not empty
	size   int // of the destination
	// shift turns an offset in the source into one in the destination. It counts only if the two overlap.
	shift   int
	aliased bool
	unit    int // the logarithm of the greatest power of two that divides every offset and size that counts
}

func checkBlocks(dst, src Memory, blocks []Block) (blockLayout, error) {
	l := blockLayout{blocks: blocks, size: dst.size, shift: int(src.addr - dst.addr)}
	l.aliased = -src.size < l.shift && l.shift < dst.size
	edges := 0
	for i, b := range blocks {
		if b.Dst|b.Src|b.Size < 0 || b.Size > dst.size-b.Dst || b.Size > src.size-b.Src {
			return l, argumentf(blockName(i), ErrInvalidSize, "is %+v, but dst has %d bytes and src %d", b, dst.size, src.size)
		}
		if b.Size == 0 {
			continue
		}
		l.count++
		edges |= b.Dst | b.Size
		if l.aliased {
			edges |= b.Src + l.shift
		}
	}
	l.unit = bits.TrailingZeros(uint(edges))
	if l.count == 0 {
		return l, nil
	}
	scratch := overlapScratches.Get().(*overlapScratch)
	defer overlapScratches.Put(scratch)
	if scratch.clearByMarking(&l) {
		return l, nil
	}
	return l, scratch.findBySorting(&l)
}

// An overlapScratch is the memory in which overlaps are looked for, kept so that a call allocates nothing.
type overlapScratch struct {
	written []uint64 // a bit for each unit of the destination
	extents []blockExtent
}

var overlapScratches = sync.Pool{New: func() any { return new(overlapScratch) }}

// A blockExtent is the bytes that one block writes or reads, as offsets in the destination.
type blockExtent struct {
	start, end, block int
	read              bool
}

// clearByMarking reports whether the blocks are sure not to overlap. It serves the pages of a
// cache, which are multiples of a large power of two, in a tenth of the time that sorting takes.
func (s *overlapScratch) clearByMarking(l *blockLayout) bool {
	const wordsPerBlock = 16 // at which sorting is as fast
	units := l.size >> l.unit
	words := units/64 + 1
	if words > wordsPerBlock*l.count {
		return false
	}
	s.written = slices.Grow(s.written[:0], words)[:words]
	clear(s.written)
	meets := func(start, size int, mark uint64) bool {
		for at, end := max(start>>l.unit, 0), min((start+size)>>l.unit, units); at < end; at = at&^63 + 64 {
			mask := ^uint64(0) >> max(64-(end-at), 0) << (at % 64)
			if s.written[at/64]&mask != 0 {
				return true
			}
			s.written[at/64] |= mask & mark
		}
		return false
	}
	return !slices.ContainsFunc(l.blocks, func(b Block) bool { return meets(b.Dst, b.Size, ^uint64(0)) }) &&
		!(l.aliased && slices.ContainsFunc(l.blocks, func(b Block) bool { return meets(b.Src+l.shift, b.Size, 0) }))
}

// findBySorting returns an error that names two blocks which overlap, if there are any.
func (s *overlapScratch) findBySorting(l *blockLayout) error {
	s.extents = s.extents[:0]
	for i, b := range l.blocks {
		if b.Size == 0 {
			continue
		}
		s.extents = append(s.extents, blockExtent{b.Dst, b.Dst + b.Size, i, false})
		if l.aliased {
			s.extents = append(s.extents, blockExtent{b.Src + l.shift, b.Src + l.shift + b.Size, i, true})
		}
	}
	slices.SortFunc(s.extents, func(a, b blockExtent) int { return cmp.Compare(a.start, b.start) })
	var write, read blockExtent // of each kind so far, the one that ends last
	clash := func(writer, other blockExtent) error {
		verb := map[bool]string{false: "writes too", true: "reads"}[other.read]
		return argumentf(blockName(writer.block), ErrMemCopyOverlap, "writes byte %d of dst, which %s %s", max(writer.start, other.start), blockName(other.block), verb)
	}
	for _, e := range s.extents {
		switch {
		case write.end > max(e.start, write.start):
			return clash(write, e)
		case !e.read && e.start < read.end:
			return clash(e, read)
		case !e.read:
			write = e
		case e.end > read.end:
			read = e
		}
	}
	return nil
}
