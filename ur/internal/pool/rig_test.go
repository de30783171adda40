package pool_test

import (
	"math"
	"testing"

	. "github.com/onsi/gomega"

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
	g := NewWithT(tb)
	r := &rig{Pool: pool.New(), tb: tb, next: 256, segments: map[uintptr]int{}}
	tb.Cleanup(func() {
		r.trim()
		stats := r.Stats()
		g.Expect(stats.Live | stats.Held | stats.Allocated | stats.Pending | stats.Total).To(BeZero())
		g.Expect(r.segments).To(BeEmpty())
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
		got, ok := r.segments[s.Base]
		NewWithT(r.tb).Expect(ok).To(BeTrue())
		NewWithT(r.tb).Expect(got).To(Equal(s.Size))
		delete(r.segments, s.Base)
		r.held -= s.Size
		r.Returned(s)
	}
}

// checkHolds fails the test unless b lies in memory that the driver has handed out.
func (r *rig) checkHolds(b *pool.Block) {
	s := b.Segment()
	NewWithT(r.tb).Expect(r.segments[s.Base]).To(Equal(s.Size))
	NewWithT(r.tb).Expect(b.Addr()).To(BeNumerically(">=", s.Base))
	NewWithT(r.tb).Expect(b.Addr() + uintptr(b.Size())).To(BeNumerically("<=", s.Base+uintptr(s.Size)))
}
