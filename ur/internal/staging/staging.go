// Package staging makes the transfers that a driver cannot be given as they are, by passing their
// bytes through buffers of the runtime's own: Go slices and wide fills through pinned memory, and
// copies that no one device can make, or that need a detour, through a ring of buffers.
//
// A Go slice travels in chunks, so that the host's copy of one overlaps the device's copy of
// another. One core copies far slower than the link, so a large slice is shared out among several
// goroutines, called lanes.
package staging

import (
	"cmp"
	"context"

	"github.com/urgo-project/urgo/internal/raw"
	"github.com/urgo-project/urgo/ur/driver"
	"github.com/urgo-project/urgo/ur/internal/pool"
	"github.com/urgo-project/urgo/ur/internal/reclaim"
	"github.com/urgo-project/urgo/ur/internal/stream"
)

const (
	// maxHasty bounds the pinned memory that reads may take while their queue is still busy. A read
	// that gives up leaves its buffers behind until the queue reaches them, so a larger one first
	// waits for the commands before it.
	maxHasty = 1 << 20

	minChunk = 128 << 10
	maxChunk = 2 << 20
)

// Buffers is where buffers of one kind of memory come from.
type Buffers struct {
	Pool *reclaim.Pool
	Kind driver.MemoryKind
}

func (b Buffers) request(size int) reclaim.Request {
	return reclaim.Request{Size: size, Kind: b.Kind, Unbounded: true}
}

func (b Buffers) span(block *pool.Block) driver.Span {
	return driver.Span{Addr: block.Addr(), Size: block.Size(), Kind: b.Kind}
}

// Stager makes the staged transfers of one queue. The streams that its methods take are the queue's
// own or its helpers.
type Stager struct {
	// Host supplies pinned memory.
	Host Buffers
	// Scratch returns the supply of memory on a stream's device. Its Pool is nil if there is none.
	Scratch func(*stream.Stream) Buffers
	// Queue has the buffers that only devices use, which later commands can take again at once.
	Queue *reclaim.Queue
	// TakesListAtOnce reports whether the queue's device would take a list of blocks now, and wait for no kernel.
	TakesListAtOnce func() bool
	// OneLane keeps all driver calls on the caller's goroutine, where a sanitizer finds the call site.
	OneLane bool

	written   reclaim.Line // the buffers of unfinished writes
	abandoned reclaim.Line // those of reads that have given up
}

// Part returns size bytes of a span from an offset on.
func Part(span driver.Span, offset, size int) driver.Span {
	return driver.Span{Addr: span.Addr + uintptr(offset), Size: size, Kind: span.Kind}
}

// Row returns the shape of a plain copy.
func Row(size int) driver.Rect {
	return driver.Rect{Width: size, Height: 1, DstPitch: size, SrcPitch: size}
}

func bytesOf(block *pool.Block) []byte { return raw.Bytes(block.Addr(), block.Size()) }

// Read copies memory into a slice after the queue's earlier commands. It stops within a chunk
// when ctx ends.
func (st *Stager) Read(ctx context.Context, s *stream.Stream, dst []byte, src driver.Span) error {
	queue, cancels := st.Queue.Stream, s.Cancels()
	if err := queue.RefuseCapture(); err != nil {
		return err
	}
	// Nothing interrupts a copy that a full queue blocks, so such a queue is waited for first too.
	if ctx.Done() != nil && (queue.MayBlock() || len(dst)+st.abandoned.InUse() > maxHasty && !queue.Finished()) {
		if err := queue.Finish(ctx); err != nil {
			return err
		}
	}
	if err := s.Follow(ctx, queue); err != nil {
		return err
	}
	err := reader{st, s, cancels}.read(ctx, dst, src)
	if err == nil && s != queue {
		_, err = queue.Idle() // a helper goes on even if the commands that it waited for have faulted
	}
	return err
}

// A reader is one call of Read.
type reader struct {
	*Stager
	stream  *stream.Stream
	cancels uint32 // the stream's count at the start
}

func (r reader) read(ctx context.Context, dst []byte, src driver.Span) error {
	if len(dst) > minChunk {
		return r.inLanes(len(dst), func(c *chunker) error { return r.lane(ctx, c, dst, src) })
	}
	f, err := r.fetch(ctx, dst, src, false)
	if err != nil {
		return err
	}
	return r.deliver(ctx, f)
}

// A fetch is a chunk on its way into a pinned buffer.
type fetch struct {
	dst    []byte
	buffer *pool.Block
	copied stream.Event // zero if the chunk is the whole read
}

// lane keeps one chunk on its way while it copies out the one before.
func (r reader) lane(ctx context.Context, c *chunker, dst []byte, src driver.Span) error {
	var current fetch
	for {
		var next fetch
		var err error
		offset, size, more := c.next()
		if more {
			next, err = r.fetch(ctx, dst[offset:offset+size], Part(src, offset, size), true)
		}
		if current.buffer != nil {
			err = cmp.Or(err, r.deliver(ctx, current))
		}
		if err != nil && next.buffer != nil {
			r.abandon(next)
		}
		if err != nil || !more {
			return err
		}
		current = next
	}
}

func (r reader) fetch(ctx context.Context, dst []byte, src driver.Span, chunked bool) (f fetch, err error) {
	// A wait for work that has finished succeeds whatever ctx says, so a fast link never notices.
	if err := ctx.Err(); err != nil && chunked {
		return f, err
	}
	f.dst = dst
	if f.buffer, err = r.bufferToRead(ctx, src.Size); err != nil {
		return fetch{}, err
	}
	if err = r.Copy(ctx, r.stream, r.Host.span(f.buffer), src, Row(src.Size)); err == nil && chunked {
		f.copied, err = r.stream.Record(ctx, false)
	}
	if err != nil {
		r.abandon(f)
		return fetch{}, err
	}
	return f, nil
}

func (r reader) bufferToRead(ctx context.Context, size int) (*pool.Block, error) {
	if r.abandoned.InUse() == 0 {
		if buffer := r.Host.Pool.Take(size, nil); buffer != nil {
			return buffer, nil
		}
	}
	request := r.Host.request(size)
	request.Line = &r.abandoned
	return r.Host.Pool.Alloc(ctx, request)
}

// deliver waits for a fetch, and gives its buffer back.
func (r reader) deliver(ctx context.Context, f fetch) (err error) {
	if f.copied.Impl == nil {
		err = r.stream.Finish(ctx)
	} else {
		err = f.copied.Wait(ctx)
	}
	if err = cmp.Or(err, r.stream.CanceledSince(r.cancels)); err != nil {
		r.abandon(f)
		return err
	}
	if f.copied.Impl != nil {
		f.copied.Recycle()
	}
	copy(f.dst, bytesOf(f.buffer))
	if !r.Host.Pool.Park(f.buffer) {
		r.Host.Pool.Recycle(f.buffer)
	}
	return nil
}

// abandon gives up a fetch that may still be running.
func (r reader) abandon(f fetch) {
	if f.copied.Impl != nil {
		f.copied.Recycle()
	}
	r.Host.Pool.PutAfter(f.buffer, &r.abandoned, r.stream)
}
