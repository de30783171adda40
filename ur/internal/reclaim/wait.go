package reclaim

import (
	"context"
	"slices"
	"time"

	"github.com/urgo-project/urgo/ur/internal/stream"
)

// A wait is one caller's waiting for memory. It polls, because what it waits for is spread over
// streams, and tells work that advances from work that does not.
type wait struct {
	r        *Reclaimer
	ctx      context.Context
	patience time.Duration
	began    time.Time

	// work is that of the context and of place, as it was at the start or when a pause began.
	// Only its progress counts, or any busy queue would keep the wait going for ever.
	place      Place
	work       stream.Fence
	passed     bool // the work of the start has ended
	progress   uint64
	progressed time.Time // zero before the first look
	hurried    bool

	// These are set while the wait has paused its place. The pause also ends with ctx, and when
	// patience runs out, even if the caller is then blocked in a driver.
	resume, stop func()
	expiry       *time.Timer
}

func (r *Reclaimer) newWait(ctx context.Context, patience time.Duration, place Place) wait {
	return wait{r: r, ctx: ctx, patience: patience, place: place, began: time.Now()}
}

// watch starts following the work that is unfinished now.
func (w *wait) watch() {
	w.work = w.place.work()
	w.work.Add(w.r.streams.List()...)
	w.progress, w.hurried = w.work.Progress(), false
}

// look begins each round of a wait, by noting whether the work has advanced.
func (w *wait) look() {
	if w.progressed.IsZero() {
		w.watch()
		w.progressed = w.began
		return
	}
	passed := w.work.Ask()
	if progress := w.work.Progress(); progress != w.progress {
		w.progress, w.progressed = progress, time.Now()
		if w.resume != nil {
			w.expiry.Reset(w.patience)
		}
	}
	w.passed = w.passed || passed
}

func (w *wait) stalled() bool { return time.Since(w.progressed) > w.patience }

// pause starts or ends a pause of a place's submissions.
func (w *wait) pause(place Place, on bool) {
	if !on {
		w.end()
		return
	}
	if w.resume != nil {
		return
	}
	w.resume = place.pause()
	w.expiry = time.AfterFunc(w.patience, w.resume)
	stop := context.AfterFunc(w.ctx, w.resume)
	w.stop = func() { stop() }
	if blockers := place.blockers(); len(blockers) > len(w.place) {
		w.place = blockers
	}
	w.watch()
}

func (w *wait) end() {
	if w.resume != nil {
		w.expiry.Stop()
		w.stop()
		w.resume()
		w.resume = nil
	}
}

// hurryAfter is when work that shows no progress is hurried, in case a simulator is holding it back.
const hurryAfter = 100 * time.Millisecond

// nap ends each round of a wait with a short sleep, or returns the error of its context.
func (w *wait) nap() error {
	if !w.hurried && time.Since(w.progressed) > min(hurryAfter, w.patience/2) {
		w.hurried = true
		w.work.Hurry()
	}
	select {
	case <-w.ctx.Done():
		return w.ctx.Err()
	case <-time.After(napAfter(time.Since(w.began))):
		return nil
	}
}

// napAfter returns a pause between two looks that adds little to a wait of this length.
func napAfter(waited time.Duration) time.Duration {
	return min(max(waited/8, 50*time.Microsecond), 5*time.Millisecond)
}

// await waits until a fence of the context has passed.
func (r *Reclaimer) await(ctx context.Context, work stream.Fence) error {
	w := r.newWait(ctx, maxStall, nil)
	for w.look(); !work.Ask(); w.look() {
		if err := w.nap(); err != nil {
			return err
		}
	}
	return nil
}

// maxStall is how long a device that makes no progress stays paused for a drain. Its work may be
// waiting for a command that the pause holds back.
const maxStall = 10 * time.Second

// drain pauses the devices of some due releases until those have run.
func (r *Reclaimer) drain(ctx context.Context, releases []*Release) error {
	var place Place
	for _, release := range releases {
		for _, h := range release.Place.blockers() {
			if !release.Quick && !slices.Contains(place, h) {
				place = append(place, h)
			}
		}
	}
	w := r.newWait(ctx, maxStall, nil)
	defer w.end()
	for {
		w.look()
		if time.Since(w.progressed) > 2*maxStall {
			w.progressed = time.Now() // the device has had as long again to itself, so try once more
		}
		w.pause(place, !w.stalled())
		r.releaseDue()
		r.mu.Lock()
		releases = slices.DeleteFunc(releases, func(release *Release) bool { return release.done })
		r.mu.Unlock()
		if len(releases) == 0 {
			return nil
		}
		if err := w.nap(); err != nil {
			return err
		}
	}
}
