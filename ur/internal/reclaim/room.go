package reclaim

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/urgo-project/urgo/ur/driver"
	"github.com/urgo-project/urgo/ur/internal/detach"
	"github.com/urgo-project/urgo/ur/internal/pool"
	"github.com/urgo-project/urgo/ur/internal/stream"
)

// This file has the slow path of an allocation, for a request that finds no free block. The pool may
// grow only within its bound, so the request first waits for room: see Pool.admit. The driver may then
// still refuse it. In that case every runtime gives back what it can on that device, and the request
// is tried again for as long as more is on its way.

// obtain serves a request that found no block at hand.
func (p *Pool) obtain(ctx context.Context, request Request) (*pool.Block, error) {
	b, s, err := p.admit(ctx, &request)
	if s == nil {
		return b, err
	}
	if b, err = p.grow(request, s); !OutOfMemory(err) {
		return b, err
	}
	need := need{place: p.place, host: p.host, size: s.Size, available: func() (int, bool) { return p.source.Available(request) }}
	err = p.r.retry(ctx, need, err, func() (err error) {
		b = p.take(&request, pool.Any, fullSearch)
		if b == nil {
			b, err = p.grow(request, p.book(&request, true))
		}
		return err
	})
	return b, err
}

// admit waits until a freed block suits the request, or until the pool has room for a new segment,
// which it then books.
func (p *Pool) admit(ctx context.Context, request *Request) (*pool.Block, *pool.Segment, error) {
	r := p.r
	// Most often the block that has waited longest is free already, and nobody has asked the driver
	// yet.
	if oldest, ok := r.Oldest(&r.common); ok && !request.Unbounded && (oldest.Ask() || p.churns(request) && oldest.Linger()) {
		if b := p.take(request, pool.Tight, quickSearch); b != nil {
			return b, nil, nil
		}
	}
	w := r.newWait(ctx, r.timeout, nil)
	defer w.end()
	for {
		w.look()
		r.collect(!request.Unbounded)
		if b := p.take(request, pool.Tight, fullSearch); b != nil {
			return b, nil, nil
		}
		if p.place.Idle() {
			p.shrinkIdle(request)
		} else if b := p.take(request, pool.Loose, fullSearch); b != nil {
			return b, nil, nil
		}
		if s := p.book(request, false); s != nil {
			return nil, s, nil
		}
		if b := p.take(request, pool.Any, fullSearch); b != nil {
			return b, nil, nil
		}
		wait, drain := p.strategy(request, &w)
		if !wait {
			return nil, p.book(request, true), nil
		}
		w.pause(p.place, drain)
		if drain && r.releaseDue() {
			continue
		}
		if err := w.nap(); err != nil {
			return nil, nil, err
		}
	}
}

// churns reports whether a request is small while plenty of freed memory waits. Such a request had
// better wait for that memory: a loop of them would grow the pool by megabytes in the moment that a
// driver needs to pass a marker on an idle stream.
func (p *Pool) churns(request *Request) bool {
	p.r.mu.Lock()
	defer p.r.mu.Unlock()
	return request.Size <= 64<<10 && p.books().Stats().Pending >= 3<<20
}

// strategy decides what a request does for which the pool has no room: whether it waits, and if so
// whether it drains the device for evicted segments. One that does not wait passes the bound.
func (p *Pool) strategy(request *Request, w *wait) (wait, drain bool) {
	p.r.mu.Lock()
	defer p.r.mu.Unlock()
	switch {
	case request.Unbounded, p.stall.lasts():
		return false, false
	case w.stalled():
		// The work may be waiting for this very caller, and the driver may well have the memory.
		p.stall = &stall{w.work, w.progress}
		return false, false
	case request.Class == pool.Cached && !w.passed && p.books().Stats().Pending > p.books().Evicted():
		return true, false // a block that is about to come back may do, which is far cheaper
	}
	if p.evicted(p.books().Shrink(p.plan(request))) != nil {
		p.r.attend() // in case this caller finds a block before the device is idle
	}
	return p.books().Stats().Pending > 0, p.books().Evicted() > 0
}

func (p *Pool) plan(request *Request) *pool.Segment {
	return p.books().Plan(request.Size, request.Extent, request.Class)
}

// shrinkIdle uses an idle moment to keep the pool within its tighter bound, and for what is due.
func (p *Pool) shrinkIdle(request *Request) {
	p.r.mu.Lock()
	p.evicted(p.books().ShrinkIdle(p.plan(request)))
	p.r.mu.Unlock()
	p.r.releaseIdle(p.r.allDue(), p.r.owner.Report)
}

// book books the segment for a request, or returns nil if the pool has no room and force is not set.
func (p *Pool) book(request *Request, force bool) *pool.Segment {
	p.r.mu.Lock()
	defer p.r.mu.Unlock()
	s := p.plan(request)
	if !force && p.books().Excess(s) > 0 {
		return nil
	}
	p.books().Book(s)
	return s
}

// A stall is work that kept an allocation waiting for too long. Later ones do not wait for it again.
type stall struct {
	work     stream.Fence
	progress uint64
}

func (s *stall) lasts() bool { return s != nil && !s.work.Passed() && s.work.Progress() == s.progress }

// OutOfMemory reports whether a driver has refused a call for lack of memory.
func OutOfMemory(err error) bool {
	return err != nil && (errors.Is(err, driver.ErrOutOfDeviceMemory) || errors.Is(err, driver.ErrOutOfHostMemory))
}

// PendingError says that memory ran out although some was freed, because that did not come back in time.
type PendingError struct {
	// Err is the driver's refusal.
	Err error
	// Bytes were still pending when the caller had Waited that long.
	Bytes  int
	Waited time.Duration
}

// Detail says what is pending.
func (e *PendingError) Detail() string {
	return fmt.Sprintf("%d freed bytes are still pending after %v, because earlier work has not ended", e.Bytes, e.Waited.Round(time.Millisecond))
}

func (e *PendingError) Error() string { return e.Err.Error() + "; " + e.Detail() }
func (e *PendingError) Unwrap() error { return e.Err }

// A need is memory that a driver has refused.
type need struct {
	place Place
	host  bool
	// Size and available tell a request that could never fit from one that only has to wait its turn.
	size      int
	available func() (int, bool)
	// forDriver is set if the memory is for the driver's own use. No pool's block can then serve,
	// and the call may submit a command, which it cannot do while the device is paused.
	forDriver bool
}

// Retry is for a call that has failed with err because a device is out of memory. It has every
// runtime give back what it can there, and makes the call again.
func (r *Reclaimer) Retry(device *Hardware, err error, call func() error) error {
	unknown := func() (int, bool) { return 0, false }
	return r.retry(context.Background(), need{place: Place{device.whole}, available: unknown, forDriver: true}, err, call)
}

func (r *Reclaimer) retry(ctx context.Context, n need, err error, call func() error) error {
	w := r.newWait(ctx, r.timeout, n.place)
	defer w.end()
	for first, last := true, false; ; first = false {
		w.look()
		all := process.reclaimersAt(n.place)
		before := survey(all, n, func(r *Reclaimer) { r.collect(true) })
		if last || before.due == 0 {
			w.pause(n.place, false)
		}
		if !n.forDriver || !first && w.resume == nil {
			if err = call(); !OutOfMemory(err) || before.total() == 0 {
				return err
			}
		}
		if pending := before.waiting + before.due; last && pending > 0 {
			return &PendingError{Err: err, Bytes: pending, Waited: time.Since(w.began)}
		} else if last {
			return err
		}

		ran := false
		after := survey(all, n, func(r *Reclaimer) {
			r.evict(n.concerns)
			ran = r.releaseDue() || ran
		})
		available, known := n.available()
		if known && available+after.most < n.size {
			return err
		}
		// Other callers keep freeing, so there may always be something pending. A request that is
		// known to fit waits for its turn a while; any other gets what was pending when it came.
		last = w.stalled() || w.passed && after.due == 0 && !known
		if last || ran || after.total() == 0 {
			continue
		}
		w.pause(n.place, after.due > 0)
		if err := w.nap(); err != nil {
			return err
		}
	}
}

func (n *need) concerns(p *Pool) bool { return p.host == n.host && p.place.overlaps(n.place) }

// A reserve is the bytes that could come back to a driver: cached, in lines, and due.
type reserve struct {
	idle, waiting, due int
	most               int // also counts the rest of each segment that a pending block is in
}

func (r reserve) total() int { return r.idle + r.waiting + r.due }

// survey has each reclaimer take a step, and then sums what they could give towards a need.
func survey(all []*Reclaimer, n need, step func(*Reclaimer)) (sum reserve) {
	for _, r := range all {
		step(r)
		r.mu.Lock()
		for _, p := range r.pools {
			if books := p.books(); n.concerns(p) {
				stats := books.Stats()
				sum.idle += books.Idle()
				sum.waiting += stats.Pending - books.Evicted()
				sum.due += books.Evicted()
				sum.most += stats.Total - stats.Allocated
			}
		}
		waiting, due := r.unpooled(func(release *Release) bool { return release.Host == n.host && release.Place.overlaps(n.place) })
		sum.waiting, sum.due, sum.most = sum.waiting+waiting, sum.due+due, sum.most+waiting+due
		r.mu.Unlock()
	}
	return sum
}

// unpooled sums some of the releases that no pool counts. The caller holds mu.
func (r *Reclaimer) unpooled(which func(*Release) bool) (waiting, due int) {
	for release := range r.counted {
		switch {
		case !which(release):
		case release.since.IsZero():
			waiting += release.bytes()
		default:
			due += release.bytes()
		}
	}
	return waiting, due
}

// evict makes all that some pools have cached due.
func (r *Reclaimer) evict(which func(*Pool) bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, p := range r.pools {
		if which(p) && p.evicted(p.books().Evict(math.MaxInt)) != nil {
			r.attend()
		}
	}
}

// maxDue bounds the due releases that no pool counts, such as programs and registered memory.
const maxDue = 256 << 20

// MakeRoom comes before a call whose result will need a release. If too many are due, it drains
// the device for them.
func (r *Reclaimer) MakeRoom() {
	r.mu.Lock()
	_, due := r.unpooled(func(*Release) bool { return true })
	crowded := due > maxDue && !r.stall.lasts()
	r.mu.Unlock()
	if !crowded || r.timeout < 0 {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), r.timeout)
	defer cancel()
	if r.drain(ctx, r.allDue()) != nil {
		work := r.place.work()
		work.Ask()
		r.mu.Lock()
		defer r.mu.Unlock()
		r.stall = &stall{work, work.Progress()}
	}
}

// Trim waits for the context's work so far, and then until the driver has all that no work uses.
func (r *Reclaimer) Trim(ctx context.Context) error {
	work := r.streams.Fence()
	return r.detached(ctx, func() error {
		if err := r.await(ctx, work); err != nil {
			return err
		}
		r.collect(false)
		r.evict(func(*Pool) bool { return true })
		return r.drain(ctx, r.allDue())
	})
}

// Settle is for a call that a due release may stand in the way of, as when memory is registered
// again. It drains the devices for those of every runtime, and reports whether any has run.
func (r *Reclaimer) Settle() (ran bool) {
	ctx, cancel := context.WithTimeout(context.Background(), max(r.timeout, briefPause))
	defer cancel()
	for _, other := range process.reclaimersAt(r.place) {
		other.collect(true)
		if due := slices.DeleteFunc(other.allDue(), func(d *Release) bool { return d.bytes() == 0 }); len(due) > 0 {
			ran = other.drain(ctx, due) == nil || ran
		}
	}
	return ran
}

// Await is Release for a caller that waits for it. If ctx ends first, the release is not run.
func (r *Reclaimer) Await(ctx context.Context, release Release) (ran bool, err error) {
	work := r.streams.Fence()
	if !work.Poll() {
		if err := r.detached(ctx, func() error { return r.await(ctx, work) }); err != nil {
			return false, err
		}
	}
	run, result := release.Run, make(chan error, 1)
	release.Run = func() error {
		result <- run()
		return nil
	}
	_ = r.release(nil, stream.Fence{}, &release)
	if len(result) == 0 {
		err = r.detached(ctx, func() error { return r.drain(ctx, []*Release{&release}) })
	}
	if err != nil && r.claim(&release) {
		r.finish(&release)
		return false, err
	}
	return true, <-result
}

// detached runs a step that can block, for a caller that waits only until ctx ends.
func (r *Reclaimer) detached(ctx context.Context, step func() error) error {
	if ctx.Done() == nil {
		return step()
	}
	_, err := detach.Call(ctx, r.waiters, func() (struct{}, error) { return struct{}{}, step() }, func(struct{}, bool) {})
	return err
}
