package staging

import (
	"context"
	"errors"
	"iter"
	"sync"
	"unsafe"

	"github.com/urgo-project/urgo/internal/raw"
	"github.com/urgo-project/urgo/internal/round"
	"github.com/urgo-project/urgo/ur/driver"
)

// A scattered copy goes to the driver as lists in pinned memory, which the device reads for itself.
// Blocks are cut into pieces for that, so that a device can give each piece to one group of work-items.
const (
	maxPiece = 64 << 10
	maxList  = 32 << 10
	// Plain copies are as fast for a block of this size, or for fewer blocks than this.
	largeBlock = 4 << 20
	fewBlocks  = 3
	// pieceAlignment lets a device move the widest words into and out of a relay's buffer.
	pieceAlignment = 16
)

// pieces cuts up the blocks that have fewer than limit bytes.
func pieces(blocks []driver.Block, limit int) iter.Seq[driver.Block] {
	return func(yield func(driver.Block) bool) {
		for _, b := range blocks {
			for done := 0; done < b.Size && b.Size < limit; done += maxPiece {
				if !yield(driver.Block{Dst: b.Dst + done, Src: b.Src + done, Size: min(maxPiece, b.Size-done)}) {
					return
				}
			}
		}
	}
}

// A batch collects pieces. Batches are kept, so that a call makes no garbage.
type batch struct{ in, out []driver.Block }

var batches = sync.Pool{New: func() any { return new(batch) }}

// CopyBlocks submits a scattered copy between memories that the stream of dst can reach.
func (st *Stager) CopyBlocks(dst End, src driver.Span, blocks []driver.Block) error {
	impl, ok := dst.Stream.Impl().(driver.BlockCopyQueue)
	// A kernel would move the pages of shared memory, and a graph would keep the list's address.
	if !ok || !dst.TakesLists || len(blocks) < fewBlocks || dst.Span.Kind == driver.MemoryShared || src.Kind == driver.MemoryShared ||
		st.Queue.Stream.RefuseCapture() != nil {
		return st.copyEach(dst, src, blocks, 1)
	}
	b := batches.Get().(*batch)
	defer batches.Put(b)
	b.in = b.in[:0]
	for piece := range pieces(blocks, largeBlock) {
		b.in = append(b.in, piece)
		if len(b.in) == maxList {
			if err := st.copyList(impl, dst, src, b.in); err != nil {
				return err
			}
			b.in = b.in[:0]
		}
	}
	if err := st.copyList(impl, dst, src, b.in); err != nil {
		return err
	}
	return st.copyEach(dst, src, blocks, largeBlock)
}

// copyEach makes a plain copy of each block that has at least so many bytes.
func (st *Stager) copyEach(dst End, src driver.Span, blocks []driver.Block, least int) error {
	for _, b := range blocks {
		if b.Size < least {
			continue
		}
		if err := st.Copy(context.Background(), dst.Stream, Part(dst.Span, b.Dst, b.Size), Part(src, b.Src, b.Size), Row(b.Size)); err != nil {
			return err
		}
	}
	return nil
}

func (st *Stager) copyList(impl driver.BlockCopyQueue, dst End, src driver.Span, list []driver.Block) error {
	if len(list) == 0 {
		return nil
	}
	err := st.submitList(impl, dst, src, len(list), func(pinned []driver.Block) { copy(pinned, list) })
	if refusesLists(err) {
		return st.copyEach(dst, src, list, 1)
	}
	return err
}

// refusesLists reports whether plain copies can do what a list has failed to. The driver may need
// device memory for its kernel, where they need none.
func refusesLists(err error) bool {
	return errors.Is(err, driver.ErrUnsupportedFeature) || errors.Is(err, driver.ErrOutOfDeviceMemory)
}

// submitList hands the driver a list of so many blocks, which write puts into pinned memory.
func (st *Stager) submitList(impl driver.BlockCopyQueue, dst End, src driver.Span, length int, write func([]driver.Block)) error {
	buffer, err := st.bufferToWrite(length * raw.SizeOf[driver.Block]())
	if err != nil {
		return err
	}
	pinned := unsafe.Slice((*driver.Block)(raw.Pointer(buffer.Addr())), length)
	write(pinned)
	err = dst.Stream.Submit(context.Background(), func(driver.Queue) error { return impl.CopyBlocks(dst.Span, src, pinned) })
	st.Host.Pool.PutAfter(buffer, &st.written, dst.Stream)
	if err == nil {
		dst.Stream.Device().HasTakenList.Store(true)
	}
	return err
}

// RelayBlocks is Relay for a scattered copy. The source's stream gathers as many blocks as fit
// into a buffer, and the destination's scatters them from there.
func (st *Stager) RelayBlocks(dst, src End, blocks []driver.Block) error {
	padded := func(size int) int { return round.Up(size, pieceAlignment) }
	total := 0
	for _, b := range blocks {
		total += padded(b.Size)
	}
	return st.relay(dst, src, Row(total), func(r *ring) error {
		b, used := batches.Get().(*batch), 0
		defer batches.Put(b)
		b.in, b.out = b.in[:0], b.out[:0]
		gather := func(buffer driver.Span) error {
			return st.CopyBlocks(End{buffer, src.Stream, src.TakesLists}, src.Span, b.in)
		}
		scatter := func(buffer driver.Span) error { return st.CopyBlocks(dst, buffer, b.out) }
		for piece := range pieces(blocks, total+1) {
			if used+piece.Size > maxChunk || len(b.in) == maxList {
				if err := r.pass(context.Background(), used, gather, scatter); err != nil {
					return err
				}
				b.in, b.out, used = b.in[:0], b.out[:0], 0
			}
			b.in = append(b.in, driver.Block{Dst: used, Src: piece.Src, Size: piece.Size})
			b.out = append(b.out, driver.Block{Dst: piece.Dst, Src: used, Size: piece.Size})
			used += padded(piece.Size)
		}
		return r.pass(context.Background(), used, gather, scatter)
	})
}
