package ur

import (
	"cmp"
	"context"

	"github.com/urgo-project/urgo/internal/raw"
	"github.com/urgo-project/urgo/ur/driver"
)

// A Go slice travels in chunks through pinned buffers, so that the host's copy of
// one chunk overlaps the device's copy of another. One core copies far slower than
// the link, so a large slice has several lanes.
const (
	minChunk     = 128 << 10
	maxChunk     = 2 << 20
	bytesPerLane = 1 << 20
	maxLanes     = maxStaged / maxChunk / 2 // each has two buffers
	// eventChunk is the size from which a written chunk is worth an event of its own.
	eventChunk = 1 << 20
)

func (q *Queue) write(dst Memory, src []byte) error {
	return q.withOperand(dst, AccessReadWrite, func(s *stream, dst driver.Span) error {
		if len(src) <= maxChunk {
			return s.writeTapered(dst, src)
		}
		return inLanes(len(src), func(c *chunker) error { return s.writeLane(c, dst, src) })
	})
}

func (q *Queue) read(ctx context.Context, dst []byte, src Memory) error {
	if len(dst) == 0 {
		return q.finish(ctx)
	}
	defer q.tidy()
	return q.withOperand(src, AccessRead, func(s *stream, src driver.Span) error {
		if len(dst) <= minChunk {
			return s.readWhole(ctx, dst, src)
		}
		return inLanes(len(dst), func(c *chunker) error { return s.readLane(ctx, c, dst, src) })
	})
}

// withOperand has a device that can use m do some work on it, in the queue's order.
func (q *Queue) withOperand(m Memory, need Access, work func(*stream, driver.Span) error) error {
	if m.size == 0 {
		return nil
	}
	o, err := operandFor(q.scope.device, m, need)
	if err != nil {
		return err
	}
	defer o.done()
	return q.on(o.by, func(s *stream) error { return work(s, o.span) })
}

func (l loan) bytes() []byte { return raw.Bytes(l.block.Addr(), l.block.Size()) }

func (s *stream) writeLane(c *chunker, dst driver.Span, src []byte) error {
	for offset, size, ok := c.next(); ok; offset, size, ok = c.next() {
		if err := s.writeChunk(subspan(dst, offset, size), src[offset:offset+size]); err != nil {
			return err
		}
	}
	return nil
}

// writeTapered is one lane, which up to maxChunk is faster than waking a second. It ends
// with smaller chunks, because the last one's time on the link overlaps nothing.
func (s *stream) writeTapered(dst driver.Span, src []byte) error {
	for len(src) > minChunk {
		size := min(2*minChunk, len(src)*5/8&^4095)
		if err := s.writeChunk(subspan(dst, 0, size), src[:size]); err != nil {
			return err
		}
		dst, src = subspan(dst, size, dst.Size-size), src[size:]
	}
	return s.writeChunk(dst, src)
}

func (s *stream) writeChunk(dst driver.Span, src []byte) error {
	if err := s.makeRoom(len(src)); err != nil {
		return err
	}
	l, err := s.stage(len(src))
	if err != nil {
		return err
	}
	copy(l.bytes(), src)
	if err = s.copy(dst, blockSpan(l.block)); err == nil && len(src) >= eventChunk {
		l.checkpoint, err = s.record(false)
	}
	s.unstageLater(l)
	return err
}

func (s *stream) readWhole(ctx context.Context, dst []byte, src driver.Span) error {
	l, err := s.fetch(src, false)
	if err != nil {
		return err
	}
	return s.deliver(ctx, dst, l)
}

// readLane keeps one chunk on its way while it copies out the one before.
func (s *stream) readLane(ctx context.Context, c *chunker, dst []byte, src driver.Span) error {
	var current loan
	var into []byte
	for {
		var next loan
		var err error
		offset, size, more := c.next()
		if more {
			next, err = s.fetch(subspan(src, offset, size), true)
		}
		if into != nil {
			err = cmp.Or(err, s.deliver(ctx, into, current))
		}
		if err != nil && next.block != nil {
			s.unstageLater(next)
		}
		if err != nil || !more {
			return err
		}
		current, into = next, dst[offset:offset+size]
	}
}

// fetch starts a copy into a staging buffer.
func (s *stream) fetch(src driver.Span, withEvent bool) (loan, error) {
	l, err := s.stage(src.Size)
	if err != nil {
		return loan{}, err
	}
	if err = s.copy(blockSpan(l.block), src); err == nil && withEvent {
		l.checkpoint, err = s.record(false)
	}
	if err != nil {
		s.unstageLater(l)
		return loan{}, err
	}
	return l, nil
}

// deliver waits for a fetch and gives its buffer back.
func (s *stream) deliver(ctx context.Context, dst []byte, l loan) error {
	if err := s.awaitLoan(ctx, l); err != nil {
		s.unstageLater(l)
		return err
	}
	copy(dst, l.bytes())
	s.unstage(l)
	return nil
}
