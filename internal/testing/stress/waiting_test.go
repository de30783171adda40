package stress

import (
	"context"
	"errors"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/internal/testing/testbed"
	"github.com/urgo-project/urgo/ur"
)

// within gives a wait a deadline. It may succeed, or end there.
func (s *site) within(deadline time.Duration, wait func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(s.ctx, deadline)
	defer cancel()
	if err := wait(ctx); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return nil
}

func TestTableRetriedReadsStayBounded(t *testing.T) {
	everywhere(t, roomy, func(s *site) {
		const size = 64 * mebibyte
		m, dst := Must(s.c.AllocDevice(s.d, size)), make([]byte, size)
		g := s.hold(s.q)
		for range 40 {
			g.during("a Read with a deadline", func() error {
				return s.within(3*time.Millisecond, func(ctx context.Context) error { return s.q.Read(ctx, dst, m) })
			})
		}
		pinned := Must(s.c.HostPoolStats())
		s.atMost("pinned", max(pinned.Held, pinned.Total), 2*size)
		data := noise(1, 8)
		g.during("an 8-byte Write", func() error { return s.q.Write(m.Slice(0, 8), data) })
		g.open()
		Check(s.q.Read(s.ctx, dst[:8], m.Slice(0, 8)))
		s.ok("what was written", mismatch(dst[:8], data))
	})
}

// arrived estimates how much of a Read has reached dst, while the Read may still be running.
// Its source has a mark at the start of each MiB.
//
//go:norace
//go:noinline
func arrived(dst []byte) (size int) {
	for i := 0; i < len(dst); i += mebibyte {
		if dst[i] != 0 {
			size += mebibyte
		}
	}
	return size
}

func TestTableLargeReadStops(t *testing.T) {
	// inFlight is a chunk or two for each of the goroutines that share a large Read.
	const inFlight = 64 * mebibyte
	type ending struct {
		timeout time.Duration
		midway  bool
	}
	everyCase(t, roomy, []named[ending]{
		{"expired", ending{timeout: 0}},
		{"canceled", ending{timeout: time.Hour}},
		{"canceled-midway", ending{timeout: time.Hour, midway: true}},
	}, func(s *site, how ending) {
		if !s.Real() {
			s.Adapter = testbed.Outrunning(s.Adapter)
			s = s.another(ur.Config{})
		}
		size := min(pick(s, 2*gibibyte, 256*mebibyte), s.share(4))
		m, marks, dst := Must(s.c.AllocDevice(s.d, size)), Must(s.c.AllocDevice(s.d, size/mebibyte)), make([]byte, size)
		Check(s.q.Fill(marks, []byte{1}))
		Check(s.q.Copy2D(m, marks, ur.Rect{Width: 1, Height: marks.Size(), DstPitch: mebibyte, SrcPitch: 1}))
		Check(s.q.Finish(s.ctx))

		ctx, cancel := context.WithTimeout(s.ctx, how.timeout)
		defer cancel()
		if !how.midway {
			cancel()
		}
		result := make(chan error, 1)
		go func() { result <- s.q.Read(ctx, dst, m) }()
		before := 0
		if how.midway {
			Await(s.tb, "the Read begins", func() bool { return arrived(dst) > 0 })
			cancel()
			before = arrived(dst)
		}
		err := <-result
		s.atMost("read after the context ended", arrived(dst)-before, inFlight)
		if before < size-inFlight { // or else it was all but over
			NewWithT(s.tb).Expect(err).To(MatchError(ur.ErrCanceled))
			NewWithT(s.tb).Expect(err).To(MatchError(ctx.Err()))
		}
	})
}

// What goes back to the driver while another runtime's kernel runs, a driver makes wait for it.
func TestTableFreeBesideAnotherRuntime(t *testing.T) {
	type ending func(*site) (end func() error)
	freeing := func(h habit) ending {
		return func(s *site) func() error { return Must(h.alloc(s.q, 4*mebibyte)).Free }
	}
	everyCase(t, roomy, []named[ending]{
		{"unpooled", freeing(unpooledMemory)},
		{"shared", freeing(sharedMemory)},
		{"host", func(s *site) func() error { return Must(s.c.AllocHost(mebibyte, ur.AllocUnpooled)).Free }},
		{"program", func(s *site) func() error { return s.program.Close }},
		{"runtime", func(s *site) func() error { return s.rt.Close }},
	}, func(s *site, prepare ending) {
		end, idle := prepare(s.another(ur.Config{})), s.newQueue()
		g := s.hold(s.q)
		g.during("the call", end)
		// A driver call that waits in the background would hold up launches in its turn.
		time.Sleep(settling)
		g.during("a launch after it", func() error { return errors.Join(s.touch(idle, s.word), idle.Finish(s.ctx)) })
	})
}

// settling gives the runtime's own goroutines time to do what they must not.
const settling = 20 * time.Millisecond
