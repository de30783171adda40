package staging

import (
	"context"
	"errors"

	"github.com/urgo-project/urgo/ur/driver"
	"github.com/urgo-project/urgo/ur/internal/pool"
	"github.com/urgo-project/urgo/ur/internal/stream"
)

const (
	// maxWritten bounds the pinned memory that a queue's unfinished writes hold.
	maxWritten = 64 << 20
	// maxAlone is the largest write that is not worth waking a second lane for.
	maxAlone = 2*bytesPerLane - 1
	// A copy engine reads memory faster than a core's cache, so a write of leastPastCache bytes or more
	// is staged past the cache. CUDA reads a shorter buffer on the host, to put its bytes in the command.
	leastPastCache = 32 << 10
)

// Write submits the copying of a slice. It waits while the queue has too many unfinished writes.
func (st *Stager) Write(s *stream.Stream, dst driver.Span, src []byte) error {
	switch {
	case len(src) > maxAlone:
		return st.writeInLanes(s, dst, src)
	case len(src) <= minChunk:
		return st.writeChunk(s, dst, src)
	}
	// The last chunk's time on the link overlaps nothing, so the chunks get smaller towards the end.
	// But each costs a call of the driver, and in a burst the next write overlaps it anyway.
	_, inBurst := st.Host.Pool.Reclaimer().Oldest(&st.written)
	for len(src) > minChunk && !inBurst {
		size := len(src) * 5 / 8 &^ 4095
		if err := st.writeChunk(s, Part(dst, 0, size), src[:size]); err != nil {
			return err
		}
		dst, src = Part(dst, size, dst.Size-size), src[size:]
	}
	return st.writeChunk(s, dst, src)
}

func (st *Stager) writeInLanes(s *stream.Stream, dst driver.Span, src []byte) error {
	return st.inLanes(len(src), func(c *chunker) error {
		for offset, size, ok := c.next(); ok; offset, size, ok = c.next() {
			if err := st.writeChunk(s, Part(dst, offset, size), src[offset:offset+size]); err != nil {
				return err
			}
		}
		return nil
	})
}

func (st *Stager) writeChunk(s *stream.Stream, dst driver.Span, src []byte) error {
	buffer, err := st.bufferToWrite(len(src))
	if err != nil {
		return err
	}
	if len(src) >= leastPastCache {
		copyPastCache(bytesOf(buffer), src)
	} else {
		copy(bytesOf(buffer), src)
	}
	err = st.Copy(context.Background(), s, dst, st.Host.span(buffer), Row(dst.Size))
	st.Host.Pool.PutAfter(buffer, &st.written, s)
	return err
}

// bufferToWrite returns a pinned buffer once the queue has room for that many more written bytes.
func (st *Stager) bufferToWrite(size int) (*pool.Block, error) {
	ctx := context.Background()
	if err := st.Queue.Stream.RefuseCapture(); err != nil { // a graph would keep the buffer's address
		return nil, err
	}
	for st.written.InUse()+size > maxWritten {
		oldest, ok := st.Host.Pool.Reclaimer().Oldest(&st.written)
		if !ok || st.written.InUse()+size <= maxWritten {
			break
		}
		err := oldest.Wait(ctx)
		if errors.Is(err, driver.ErrCanceled) {
			err = st.Queue.Stream.Finish(ctx) // an earlier write's fate is not this one's
			oldest.Poll()
		}
		if err != nil {
			return nil, err
		}
	}
	request := st.Host.request(size)
	request.Line = &st.written
	return st.Host.Pool.Alloc(ctx, request)
}
