package linkcheck

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/urgo-project/urgo/cmd/urgo/internal/report"
)

// One timeout proves little, since the checker itself may have been stopped or starved.
// So it counts only once it is confirmed: by a second try, or by another link on which
// the same tasks hung.
//
// One hung device among eight has sixteen links, and to wait out each would take longer
// than a scheduler lets a health check run. So once a device has a confirmed timeout,
// its other links get a brief try first, and some get none.

const (
	// briefShare divides a link's time to give that of a brief try.
	briefShare = 10
	// hangBudget is how many link times a run spends on timeouts before it gives up on devices.
	hangBudget = 4
	// enoughHangs is how many timeouts, with no success among them, give a device away.
	enoughHangs = 3
)

// check gives a link its verdict, unless ctx ends before anything is known.
func (r *run) check(ctx context.Context, path report.Path) (link report.Link, known bool) {
	if reason := r.hopeless(path); reason != "" {
		link = r.unjudged(path)
		link.Finding = report.Finding{Verdict: report.Timeout, Detail: "it was not tried, as " + reason}
		return link, true
	}
	began := time.Now()
	link, known = r.tryUntilSure(ctx, path)
	if link.Verdict == report.Timeout {
		r.hangTime += time.Since(began)
	}
	return link, known
}

func (r *run) tryUntilSure(ctx context.Context, path report.Path) (report.Link, bool) {
	hangs := slices.DeleteFunc(r.report.Failures(), func(l *report.Link) bool { return !hasHungTask(l) })
	nearby := slices.DeleteFunc(slices.Clone(hangs), func(l *report.Link) bool { return !meet(l.Path, path) })
	if len(nearby) > 0 {
		brief, known := r.try(ctx, path, r.Timeout/briefShare)
		if brief.Verdict != report.Timeout && !hasHungTask(&brief) || hangsLike(&brief, nearby) {
			return brief, known
		}
	}
	first, known := r.try(ctx, path, r.Timeout)
	if first.Verdict != report.Timeout || hangsLike(&first, hangs) {
		return first, known
	}
	second, known := r.try(ctx, path, r.Timeout)
	if second.Verdict == report.OK {
		second.Notes = append(second.Notes, "It timed out once, and passed when it was tried again.")
	}
	return second, known
}

// meet reports whether two links have a device in common.
func meet(a, b report.Path) bool {
	return slices.ContainsFunc(a.Devices(), b.Joins)
}

func hasHungTask(l *report.Link) bool {
	return slices.ContainsFunc(l.Checks, func(c report.Check) bool { return c.Verdict == report.Timeout })
}

// hangsLike reports whether the same checks hung on l as on one of the others.
func hangsLike(l *report.Link, others []*report.Link) bool {
	return hasHungTask(l) && slices.ContainsFunc(others, func(other *report.Link) bool {
		return slices.EqualFunc(l.Checks, other.Checks, func(a, b report.Check) bool {
			return a.Verdict == b.Verdict || a.Verdict == report.Skipped || b.Verdict == report.Skipped
		})
	})
}

// hopeless says why a link is not worth a try, or returns "".
func (r *run) hopeless(path report.Path) string {
	for _, host := range r.report.HostLinks {
		// A download needs no other link, and all the rest are verified through both host links.
		if host.Verdict == report.Timeout && path.To != report.Host && meet(host.Path, path) {
			return fmt.Sprintf("the link %s timed out", host.Name())
		}
	}
	if r.hangTime < hangBudget*r.Timeout || !r.claims[path].Access {
		return ""
	}
	for _, d := range path.Devices() {
		for _, b := range bundles(d) {
			links := b.among(r.report)
			passed := slices.ContainsFunc(links, func(l *report.Link) bool { return l.Verdict != report.Timeout })
			if b.has(path) && len(links) >= enoughHangs && !passed {
				return fmt.Sprintf("every direct link %s so far has timed out", b.name)
			}
		}
	}
	return ""
}
