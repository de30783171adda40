package pool_test

import (
	"math"
	"testing"

	"github.com/urgo-project/urgo/internal/round"
	"github.com/urgo-project/urgo/ur/internal/pool"
)

const (
	kib = 1 << 10
	mib = 1 << 20
	gib = 1 << 30
)

// A rig plays the reclaimer and an idle driver, whose memory does not exist. Its segments are
// adjacent, so that a merge across them would show.
type rig struct {
	*pool.Pool
	tb       testing.TB
	next     uintptr
	held     int
	segments map[uintptr]int
	calls    int // for segments
}

// newRig returns a pool that must be empty, after a trim, when the test ends.
func newRig(tb testing.TB) *rig {
	r := &rig{Pool: pool.New(), tb: tb, next: 256, segments: map[uintptr]int{}}
	tb.Cleanup(func() {
		r.trim()
		if stats := r.Stats(); stats.Live|stats.Held|stats.Allocated|stats.Pending|stats.Total != 0 || len(r.segments) != 0 {
			tb.Errorf("at the end the driver lacks %d segments, and the pool has %+v", len(r.segments), stats)
		}
	})
	return r
}

func (r *rig) get(size int) *pool.Block {
	if b := r.Take(size, pool.Tight); b != nil {
		return b
	}
	s := r.Plan(size, 0, pool.Cached)
	r.free(r.ShrinkIdle(s))
	return r.grow(s)
}

func (r *rig) grow(s *pool.Segment) *pool.Block {
	r.Book(s)
	s.Base = r.next
	r.next += uintptr(round.Up(s.Size, 256))
	r.segments[s.Base] = s.Size
	r.held, r.calls = r.held+s.Size, r.calls+1
	return r.Add(s)
}

func (r *rig) put(blocks ...*pool.Block) {
	for _, b := range blocks {
		r.free(r.Put(b))
	}
}

func (r *rig) trim() { r.free(r.Evict(math.MaxInt)) }

func (r *rig) free(evicted []*pool.Segment) {
	for _, s := range evicted {
		if got, ok := r.segments[s.Base]; !ok || got != s.Size {
			r.tb.Errorf("%d bytes at %#x are evicted, but the segment there has %d", s.Size, s.Base, got)
		}
		delete(r.segments, s.Base)
		r.held -= s.Size
		r.Returned(s)
	}
}

// checkHolds fails the test unless b lies in memory that the driver has handed out.
func (r *rig) checkHolds(b *pool.Block) {
	s := b.Segment()
	if r.segments[s.Base] != s.Size || b.Addr() < s.Base || b.Addr()+uintptr(b.Size()) > s.Base+uintptr(s.Size) {
		r.tb.Errorf("block %#x+%d claims segment %#x+%d, of which the driver knows %d bytes", b.Addr(), b.Size(), s.Base, s.Size, r.segments[s.Base])
	}
}
