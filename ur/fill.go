package ur

import (
	"bytes"
	"encoding/binary"
	"iter"

	"github.com/urgo-project/urgo/ur/driver"
)

// seedTarget is about how much of a wide fill comes from the host. The device
// doubles that until the memory is full.
const seedTarget = 64 << 10

func (q *Queue) fill(dst Memory, pattern []byte) error {
	return q.withOperand(dst, AccessReadWrite, func(s *stream, dst driver.Span) error {
		if fill, ok := narrowFill(dst, pattern); ok {
			defer s.count()
			return s.device.blame(s.impl.Fill(dst, fill.Pattern, fill.Width))
		}
		size := seedSize(dst.Size, len(pattern))
		if err := s.makeRoom(size); err != nil {
			return err
		}
		seed, err := s.stage(size)
		if err != nil {
			return err
		}
		defer s.unstageLater(seed)
		repeat(seed.bytes(), pattern)
		for step := range wideFill(dst, blockSpan(seed.block)) {
			if err := s.copy(step.Dst, step.Src); err != nil {
				return err
			}
		}
		return nil
	})
}

// narrowFill returns the driver's own fill, if the pattern repeats every 1, 2 or 4
// bytes and dst is aligned for that.
func narrowFill(dst driver.Span, pattern []byte) (driver.Command, bool) {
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

// wideFill lists the copies that spread a seed over dst.
func wideFill(dst, seed driver.Span) iter.Seq[driver.Command] {
	return func(yield func(driver.Command) bool) {
		for done, src := 0, seed; done < dst.Size; src = subspan(dst, 0, min(done, dst.Size-done)) {
			if !yield(driver.Command{Kind: driver.CommandCopy, Dst: subspan(dst, done, src.Size), Src: src}) {
				return
			}
			done += src.Size
		}
	}
}
