package staging

import (
	"bytes"
	"context"
	"encoding/binary"
	"iter"

	"github.com/urgo-project/urgo/ur/driver"
	"github.com/urgo-project/urgo/ur/internal/pool"
	"github.com/urgo-project/urgo/ur/internal/stream"
)

// Drivers fill with patterns of 1, 2 or 4 bytes. A wide fill, of any other, copies a seed of whole
// patterns from the host, and the device doubles what it has until the memory is full.
//
// Doubling reads as much as it writes, which halves the speed. So a large fill is made as a list of
// blocks that all read the seed, which then stays in the device's cache.
const (
	seedTarget = 64 << 10
	// largeFill is the least size for which a list is worth loading the driver's kernel.
	largeFill = 16 << 20
	// The first list is short and each is longer than the last, so that the device is at work while the host writes the next.
	firstList  = 2048
	listGrowth = 8
	// cacheLine is a multiple of every device's, so that blocks which start at one share none.
	cacheLine = 256
)

// Fill submits the filling of memory with a pattern of any length.
func (st *Stager) Fill(s *stream.Stream, dst driver.Span, pattern []byte) error {
	if fill, ok := NarrowFill(dst, pattern); ok && takesFill(s, fill) {
		return s.Submit(context.Background(), func(q driver.Queue) error { return q.Fill(dst, fill.Pattern, fill.Width) })
	}
	impl, ok := s.Impl().(driver.BlockCopyQueue)
	if ok && dst.Size >= largeFill && dst.Kind == driver.MemoryDevice && s == st.Queue.Stream && st.TakesListAtOnce() {
		if err := st.fillByList(impl, End{Span: dst, Stream: s}, pattern); !refusesLists(err) {
			return err
		}
	}
	return st.fillByDoubling(s, dst, seedSize(dst.Size, len(pattern)), pattern)
}

func (st *Stager) fillByList(impl driver.BlockCopyQueue, dst End, pattern []byte) error {
	unit := len(pattern)
	for unit%cacheLine != 0 {
		unit *= 2
	}
	if unit > maxPiece {
		return driver.ErrUnsupportedFeature
	}
	start, period := int(-dst.Span.Addr%cacheLine), maxPiece/unit*unit
	at := start + period
	if err := st.fillByDoubling(dst.Stream, Part(dst.Span, 0, at), at, pattern); err != nil {
		return err
	}
	write := func(list []driver.Block) {
		for i := range list {
			list[i] = driver.Block{Dst: at, Size: min(period, dst.Span.Size-at)}
			at += period
		}
	}
	for length := firstList; at < dst.Span.Size; length = min(length*listGrowth, maxList) {
		left := (dst.Span.Size - at + period - 1) / period
		if err := st.submitList(impl, dst, Part(dst.Span, start, period), min(length, left), write); err != nil {
			return err
		}
	}
	return nil
}

func (st *Stager) fillByDoubling(s *stream.Stream, dst driver.Span, seedSize int, pattern []byte) error {
	seed, err := st.bufferToWrite(seedSize)
	if err != nil {
		return err
	}
	defer st.Host.Pool.PutAfter(seed, &st.written, s)
	repeat(bytesOf(seed), pattern)
	for step := range WideFill(dst, seed) {
		if err := st.Copy(context.Background(), s, step.Dst, step.Src, Row(step.Dst.Size)); err != nil {
			return err
		}
	}
	return nil
}

// takesFill reports whether the driver is to make a fill itself. During a capture there can be no seed.
func takesFill(s *stream.Stream, fill driver.Command) bool {
	return !s.NeedsDetour(fill, false) || s.RefuseCapture() != nil && !s.NeedsDetour(fill, true)
}

// NewSeed returns the seed for wide fills of size bytes. It is the caller's to free.
func NewSeed(host Buffers, size int, pattern []byte) (*pool.Block, error) {
	seed, err := host.Pool.Alloc(context.Background(), host.request(seedSize(size, len(pattern))))
	if err == nil {
		repeat(bytesOf(seed), pattern)
	}
	return seed, err
}

// NarrowFill returns the driver's own fill, if the pattern repeats every 1, 2 or 4
// bytes and dst is aligned for that.
func NarrowFill(dst driver.Span, pattern []byte) (driver.Command, bool) {
	for _, width := range [...]int{1, 2, 4} {
		if len(pattern)%width == 0 && dst.Addr%uintptr(width) == 0 && bytes.Equal(pattern[width:], pattern[:len(pattern)-width]) {
			var word [4]byte
			copy(word[:], pattern[:width])
			return driver.Command{Kind: driver.CommandFill, Dst: dst, Pattern: binary.LittleEndian.Uint32(word[:]), Width: width}, true
		}
	}
	return driver.Command{}, false
}

func seedSize(total, pattern int) int { return min(total, max(1, seedTarget/pattern)*pattern) }

func repeat(dst, pattern []byte) {
	for done := copy(dst, pattern); done < len(dst); {
		done += copy(dst[done:], dst[:done])
	}
}

// WideFill lists the copies that spread a seed over dst.
func WideFill(dst driver.Span, seed *pool.Block) iter.Seq[driver.Command] {
	return func(yield func(driver.Command) bool) {
		src := driver.Span{Addr: seed.Addr(), Size: seed.Size(), Kind: driver.MemoryHost}
		for done := 0; done < dst.Size; src = Part(dst, 0, min(done, dst.Size-done)) {
			if !yield(driver.Command{Kind: driver.CommandCopy, Dst: Part(dst, done, src.Size), Src: src}) {
				return
			}
			done += src.Size
		}
	}
}
