package sanitizer

import (
	"slices"
	"sync/atomic"
)

// Most of what a kernel reads in global memory, nothing writes while it runs. To list such reads
// in their lines would cost many times what they do, so they are only logged.
//
// A launch may do that in a region whose writers it all follows. The first write of a command
// that does not follow it, the launch's own included, has the log listed after all. Otherwise the
// log is dropped once no command can come that does not follow the launch, or once a later one
// has read just the same bytes.

// A deferral is the logged reads of one goroutine of a launch in one extent. Once it has ended,
// the sanitizer's lock guards it.
type deferral struct {
	command   *Command
	extent    Extent
	logs      []*readLog
	digest    uint64
	low, high uint64 // bound the addresses
	ended     bool
	// revoked asks the goroutine to list the reads itself, since a write has come.
	revoked atomic.Bool
}

// room returns how many logs the deferral may have, for memory in proportion to the bytes read.
func (d *deferral) room() int { return 4 + int(min(4*(d.high-d.low), 256<<20)/logBytes) }

func (d *deferral) drop() {
	for _, l := range d.logs {
		l.clear()
		spareLogs.Put(l)
	}
	d.logs = nil
}

// list puts the reads in their lines. Unless the launch is still running, it has followed or
// preceded every write so far, and nothing is reported.
func (d *deferral) list(report bool) {
	t := d.command.newThreads()
	t.mute, t.windows = !report, []*window{{Extent: d.extent, eager: true}}
	for _, l := range d.logs {
		for a, turn := range l.all() {
			t.block, t.now = turn.block, turn.time
			t.Global(a)
		}
	}
	d.drop()
}

// PutOffGlobal is [Threads.Global] for a plain read that needs only to be logged. It reports
// false, and does nothing, for any other. The addresses must be aligned.
func (t *Threads) PutOffGlobal(a *Access) bool {
	low, high := a.bounds()
	w := t.window(uintptr(low))
	if w == nil || w.eager || high-low >= 1<<32 || high+uint64(a.Size) > uint64(w.End) {
		return false
	}
	if end := w.offset(uintptr(high)) + uint64(a.Size); end > w.Region.life.Load().setUpTo.Load() && !w.isSetUpTo(end) {
		return false
	}
	d := w.deferral
	if d == nil || d.revoked.Load() || w.log.full() {
		d = t.prepareLog(w, low)
		if d == nil {
			return false
		}
	}
	d.digest += w.log.add(a, low, t.block, t.now)
	d.low, d.high = min(d.low, low), max(d.high, high)
	return true
}

// prepareLog gives a window a log with room, or else makes it eager and returns nil.
func (t *Threads) prepareLog(w *window, addr uint64) *deferral {
	if w.deferral == nil && !t.released {
		w.deferral = t.beginDeferral(w.Extent, addr)
	}
	d := w.deferral
	if d == nil || d.revoked.Load() || len(d.logs) >= d.room() {
		t.makeEager(w)
		return nil
	}
	w.log = spareLogs.Get().(*readLog)
	d.logs = append(d.logs, w.log)
	return d
}

func (t *Threads) beginDeferral(e Extent, addr uint64) *deferral {
	s, r := t.sanitizer, e.Region
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.IsExempt() || slices.ContainsFunc(r.writers, func(c *Command) bool { return !t.followsCommand(c) }) {
		return nil
	}
	r.dropDeferrals(func(d *deferral) bool { return s.settled.has(d.command) })
	d := &deferral{command: t.command, extent: e, low: addr, high: addr}
	r.deferrals = append(r.deferrals, d)
	if !slices.Contains(t.command.deferredIn, r) {
		t.command.deferredIn = append(t.command.deferredIn, r)
	}
	return d
}

func (r *Region) dropDeferrals(needless func(*deferral) bool) {
	for _, d := range r.takeDeferrals(needless) {
		d.drop()
	}
}

// takeDeferrals removes some of those that have ended. The caller holds the sanitizer's lock.
func (r *Region) takeDeferrals(wanted func(*deferral) bool) (taken []*deferral) {
	r.deferrals = slices.DeleteFunc(r.deferrals, func(d *deferral) bool {
		if !d.ended || !wanted(d) {
			return false
		}
		taken = append(taken, d)
		return true
	})
	return taken
}

// listDeferrals lists those that pick takes. Whoever is about to write waits until that is done.
func (s *Sanitizer) listDeferrals(r *Region, pick func() []*deferral) {
	r.listing.Lock()
	defer r.listing.Unlock()
	s.mu.Lock()
	picked := pick()
	s.mu.Unlock()
	for _, d := range picked {
		d.list(false)
	}
}

// makeEager lists a window's logged reads, and has its later ones listed at once.
func (t *Threads) makeEager(w *window) {
	if w.deferral != nil {
		w.deferral.revoked.Store(true)
	}
	t.endDeferral(w)
	w.eager = true
}

// endDeferral leaves a window's log to its region, or lists it if it has been revoked.
func (t *Threads) endDeferral(w *window) {
	d, r := w.deferral, w.Region
	if d == nil {
		return
	}
	w.deferral, w.log = nil, nil
	t.sanitizer.mu.Lock()
	revoked := d.revoked.Load()
	d.ended = true
	if revoked {
		r.takeDeferrals(func(other *deferral) bool { return other == d })
	}
	t.sanitizer.mu.Unlock()
	if revoked {
		d.list(true)
	}
}

// stopDeferring lists the logged reads, and must be called before threads release anything to others.
// Those others may then write, and the write would look like a race if it reached the line before the
// reads did.
func (t *Threads) stopDeferring() {
	if !t.released {
		t.released = true
		for _, w := range t.windows {
			t.makeEager(w)
		}
	}
}

// beginWriting has the logged reads listed that a write could race with. It must be called before a
// goroutine's first write through a window.
func (t *Threads) beginWriting(w *window) {
	r := w.Region
	w.writes = true
	if r.IsExempt() {
		return
	}
	for _, own := range t.windows {
		if own.Region == r {
			t.makeEager(own)
		}
	}
	t.sanitizer.listDeferrals(r, func() []*deferral {
		r.writers = t.command.joining(r.writers)
		for _, d := range r.deferrals {
			if !d.ended {
				d.revoked.Store(true)
			}
		}
		return r.takeDeferrals(func(d *deferral) bool { return !t.followsCommand(d.command) })
	})
}

// tidyDeferrals is called after a launch. It drops the logs that those of the launch make needless,
// and lists the oldest while a region has too many.
func (s *Sanitizer) tidyDeferrals(c *Command) {
	for _, r := range c.deferredIn {
		s.listDeferrals(r, func() []*deferral {
			digests, logs, room := map[*Command]uint64{}, 0, 0
			for _, d := range r.deferrals {
				if d.ended {
					digests[d.command] += d.digest
				}
			}
			r.dropDeferrals(func(d *deferral) bool { return digests[d.command] == digests[c] && c.before.has(d.command) })
			for _, d := range r.deferrals {
				if d.ended {
					logs, room = logs+len(d.logs), max(room, 4*d.room())
				}
			}
			return r.takeDeferrals(func(d *deferral) bool {
				logs -= len(d.logs)
				return logs+len(d.logs) > room
			})
		})
	}
	c.deferredIn = nil
}
