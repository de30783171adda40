package reclaim

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"time"

	"github.com/urgo-project/urgo/ur/internal/pool"
	"github.com/urgo-project/urgo/ur/internal/stream"
)

// Release is the giving back of something to a driver.
type Release struct {
	// Run does it. It is called once, on any goroutine.
	Run func() error
	// Place has the devices whose work would hold Run up. It is empty if Run calls no driver.
	Place Place
	// Bytes is the memory that comes back, as far as that is known.
	Bytes int
	// Host is set if that is the host's memory.
	Host bool
	// Quick is set if Run does not wait for kernels, although a full stream can block it. It then
	// needs no idle device, only a goroutine that nobody is waiting for.
	Quick bool

	pool    *Pool // if it frees a segment
	segment *pool.Segment
	since   time.Time // when it became due; zero until then
	claimed bool      // somebody is running it, or has
	done    bool
}

// leastReleased is what the smallest release counts for, which bounds their number.
const leastReleased = 64 << 10

func (release *Release) bytes() int {
	if release.segment != nil || release.Quick && release.Bytes == 0 || len(release.Place) == 0 {
		return 0
	}
	return max(release.Bytes, leastReleased)
}

// Release runs a release once the context's work so far has ended.
func (r *Reclaimer) Release(release Release) error {
	return r.release(&r.common, r.streams.Fence(), &release)
}

// ReleaseAfter runs a release once a fence has passed. Like Release, it never waits: if there is
// no reason to put the release off it runs now, and its error is returned.
func (r *Reclaimer) ReleaseAfter(fence stream.Fence, release Release) error {
	return r.release(new(Line), fence, &release)
}

func (r *Reclaimer) release(l *Line, fence stream.Fence, release *Release) error {
	r.owner.Pin()
	passed := fence.Poll()
	r.mu.Lock()
	if release.bytes() > 0 {
		r.counted[release] = true
	}
	if !passed {
		r.push(l, fence, nil, nil).release = release
		r.mu.Unlock()
		return nil
	}
	r.makeDue(release)
	r.mu.Unlock()
	return r.releaseNow([]*Release{release})
}

// makeDue lists a release that no work needs any more. The caller holds mu.
func (r *Reclaimer) makeDue(release *Release) {
	release.since = time.Now()
	r.due = append(r.due, release)
	r.urgent.Add(1)
}

// allDue returns the due releases, oldest first. Some may be running.
func (r *Reclaimer) allDue() []*Release {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.due)
}

// releaseNow is releaseIdle for a caller that wants the first error.
func (r *Reclaimer) releaseNow(releases []*Release) (first error) {
	r.releaseIdle(releases, func(err error) { first = cmp.Or(first, err) })
	return first
}

// releaseIdle runs those of some due releases whose devices are idle, so that they will not block,
// and leaves the rest to the reclaimer's goroutine.
func (r *Reclaimer) releaseIdle(releases []*Release, report func(error)) {
	r.runIdle(releases, func(release *Release) bool { return release.Place.Idle() }, report)
	r.mu.Lock()
	if r.urgent.Load() > 0 {
		r.attend()
	}
	r.mu.Unlock()
	// Another goroutine may have been quicker. The caller expects the work to be done all the same.
	for start := time.Now(); len(r.running(releases)) > 0 && time.Since(start) < grace; {
		runtime.Gosched()
	}
}

// running returns those of the releases that some goroutine has begun and not finished.
func (r *Reclaimer) running(releases []*Release) (begun []*Release) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, release := range releases {
		if release.claimed && !release.done {
			begun = append(begun, release)
		}
	}
	return begun
}

// releaseDue runs every due release that it can, for a caller that may block. It reports whether
// there was one.
func (r *Reclaimer) releaseDue() bool {
	ran := false
	var slow []*Release
	for _, release := range r.allDue() {
		if !release.Quick {
			slow = append(slow, release)
		} else if r.claim(release) {
			r.owner.Report(release.Run())
			r.finish(release)
			ran = true
		}
	}
	seemsIdle := func(release *Release) bool { return release.Place.seemsIdle(slow[len(slow)-1].since) }
	return r.runIdle(slow, seemsIdle, r.owner.Report) || ran
}

// runIdle runs the releases whose devices are idle. It reports the outcome of each before that counts
// as done, so that a Close which has waited for the release finds its error.
func (r *Reclaimer) runIdle(releases []*Release, idle func(*Release) bool, report func(error)) (ran bool) {
	var busy []Place // so that a long list costs one look at each device
	for _, release := range releases {
		if slices.ContainsFunc(busy, func(p Place) bool { return slices.Equal(p, release.Place) }) {
			continue
		}
		claimed := false
		if !idle(release) || !release.Place.whileIdle(func() {
			claimed = r.claim(release)
			if claimed {
				report(release.Run())
			}
		}) {
			busy = append(busy, release.Place)
		}
		if claimed {
			r.finish(release)
			ran = true
		}
	}
	return ran
}

// claim makes the caller the one to run a due release, unless another is.
func (r *Reclaimer) claim(release *Release) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	claimed := !release.claimed
	release.claimed = true
	return claimed
}

func (r *Reclaimer) finish(release *Release) {
	r.owner.Unpin() // first, so that whoever sees the release done is the one to end the owner
	r.mu.Lock()
	defer r.mu.Unlock()
	i := slices.Index(r.due, release)
	r.due = slices.Delete(r.due, i, i+1)
	delete(r.counted, release)
	release.done = true
	if release.segment != nil {
		release.pool.books().Returned(release.segment)
	}
	r.urgent.Add(-1)
}

// grace is how long a caller's wait stays for releases. They are over sooner unless they block,
// which they can behind a kernel that other code has launched.
const grace = 5 * time.Millisecond

// Tidy is for a caller that has just seen work end. It releases what was waiting for that work, so
// that a program that frees, waits and then counts its memory finds the memory gone.
func (r *Reclaimer) Tidy() {
	if r.urgent.Load() == 0 {
		return
	}
	r.collect(false)
	r.mu.Lock()
	var first *Release
	if i := slices.IndexFunc(r.due, func(release *Release) bool { return !release.claimed }); i >= 0 {
		first = r.due[i]
	}
	r.mu.Unlock()
	if first == nil || !first.Place.Idle() {
		return
	}
	release := func() { r.releaseIdle(r.allDue(), r.owner.Report) }
	if r.place.instant() {
		release()
		return
	}
	ctx, done := context.WithTimeout(context.Background(), grace)
	go func() {
		defer done()
		release()
	}()
	<-ctx.Done()
}

// Flush releases all that it can without waiting for work, for a caller that is closing the context.
//
// It also waits for a release that another goroutine has begun on an idle device, since it would
// otherwise have run that itself. One that takes longer than maxHold is behind other code's kernel.
func (r *Reclaimer) Flush() error {
	r.collect(false)
	due := r.allDue()
	err := r.releaseNow(due)
	onIdleDevice := func(release *Release) bool { return release.Place.Idle() }
	for start := time.Now(); slices.ContainsFunc(r.running(due), onIdleDevice) && time.Since(start) < maxHold; {
		time.Sleep(napAfter(time.Since(start)))
	}
	return err
}

// attend starts the reclaimer's goroutine, which sees to whatever is bound for a driver and ends when
// nothing is. The caller holds mu.
func (r *Reclaimer) attend() {
	if !r.attending {
		r.attending = true
		go r.attendUrgent()
	}
}

// A device that is never idle is paused briefly for releases that are overdue. Each time that it
// does not drain in that moment, the next try is twice as far off.
const (
	overdue    = time.Second
	briefPause = 10 * time.Millisecond
	maxOverdue = time.Minute
)

func (r *Reclaimer) attendUrgent() {
	patience, lastRelease, lastPause := overdue, time.Now(), time.Time{}
	for {
		time.Sleep(napAfter(time.Since(lastRelease)))
		r.collect(true)
		if r.releaseDue() {
			patience, lastRelease = overdue, time.Now()
		}
		if due := r.allDue(); len(due) > 0 && min(time.Since(due[0].since), time.Since(lastPause)) > patience {
			ctx, cancel := context.WithTimeout(context.Background(), briefPause)
			_ = r.drain(ctx, due)
			cancel()
			patience, lastPause = min(2*patience, maxOverdue), time.Now()
		}
		r.mu.Lock()
		r.attending = r.urgent.Load() > 0
		more := r.attending
		r.mu.Unlock()
		if !more {
			return
		}
	}
}
