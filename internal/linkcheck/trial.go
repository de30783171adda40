package linkcheck

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/urgo-project/urgo/internal/report"
	"github.com/urgo-project/urgo/ur"
)

// A trial is the checker's side of the work on one link.
type trial struct {
	r    *run
	link report.Link
	// answers holds the answer to each of link.Checks; its verdict is empty until there is one.
	answers []reply
	// own is the answer to the last step that is not a check.
	own reply
}

func newTrial(r *run, path report.Path) *trial {
	t := &trial{r: r, link: report.Link{Path: path, Access: true, Route: ur.RouteDirect}}
	if path.IsHostLink() {
		return t
	}
	t.link.Access, t.link.Route = false, ur.RouteStaged
	for _, mechanism := range report.Mechanisms() {
		for _, memory := range report.Memories() {
			t.link.Checks = append(t.link.Checks, report.Check{Mechanism: mechanism, Memory: memory})
		}
	}
	t.answers = make([]reply, len(t.link.Checks))
	return t
}

func (t *trial) run(ctx context.Context) {
	if err := t.prepare(ctx); err != nil {
		if ctx.Err() == nil {
			t.own = judge(err)
		}
		return
	}
	ctx, cancel := context.WithTimeout(ctx, t.r.Timeout)
	defer cancel()
	for {
		if !t.step(ctx, request{Step: connect, Path: t.link.Path, Route: t.link.Route}) {
			return
		}
		t.link.Route = t.own.Route
		if t.runChecks(ctx) {
			break
		}
		// An error can leave a device unable to work, so the other checks get a new worker.
		t.r.retire(0)
		if ctx.Err() != nil || t.next(nil) < 0 || t.r.ready(ctx, t.link.Devices()...) != nil {
			return
		}
	}
	if !slices.ContainsFunc(t.answers, func(a reply) bool { return a.Verdict.Failed() }) {
		deadline, _ := ctx.Deadline()
		if !t.step(ctx, request{Step: measure, Size: t.r.Size, Repeats: t.r.Repeats, Time: time.Until(deadline)}) {
			return
		}
	}
	if t.r.worker.call(ctx, request{Step: disconnect}).Verdict != report.OK {
		t.r.retire(0) // which frees the peer slot just as well
	}
}

// prepare does what comes before the link's clock starts.
func (t *trial) prepare(ctx context.Context) error {
	if err := t.r.ready(ctx, t.link.Devices()...); err != nil || t.link.IsHostLink() {
		return err
	}
	answer, err := t.r.prepare(ctx, request{Step: claim, Path: t.link.Path})
	t.link.Access, t.link.Atomics = answer.Claim.Access, answer.Claim.Atomics
	if t.link.Access {
		t.link.Route = ur.RouteDirect
	}
	return err
}

// step makes one request, and reports whether it succeeded.
func (t *trial) step(ctx context.Context, req request) bool {
	if t.own = t.r.worker.call(ctx, req); t.own.Verdict == report.OK {
		return true
	}
	t.r.retire(0)
	if req.Step == measure && !t.link.IsHostLink() {
		t.own.Detail = "in the timed copies, " + t.own.Detail
		switch t.own.Verdict {
		case report.Timeout:
			t.own.Symptom = tooSlow
		case report.Corrupt:
			t.answers[0] = t.own // they are copies of plain memory
		}
	}
	return false
}

// runChecks runs the checks that have no answer, and reports whether the worker is still sound.
//
// A check that takes long is left running while the next one starts. So every check
// gets its turn within one time limit, and yet none is called hung before the limit.
func (t *trial) runChecks(ctx context.Context) (sound bool) {
	worker, patience := t.r.worker, t.r.Timeout/time.Duration(2*len(t.answers)+1)
	running := map[int]int{} // the index of a check, by the ID of its request
	for {
		var impatient <-chan time.Time
		if i := t.next(running); i >= 0 && ctx.Err() == nil {
			c := t.link.Checks[i]
			impatient = time.After(patience)
			running[worker.send(request{Step: verify, Mechanism: c.Mechanism, Memory: c.Memory, Size: t.r.checkSize})] = i
		} else if len(running) == 0 {
			return true
		}
		select {
		case <-impatient:
		case answer, alive := <-worker.replies:
			if !alive {
				t.answers[latestOf(running)] = worker.obituary()
				return false
			}
			t.answers[running[answer.ID]] = answer
			delete(running, answer.ID)
			if answer.Verdict == report.Error {
				return false
			}
		case <-ctx.Done():
			for _, i := range running {
				t.answers[i] = unanswered(ctx)
			}
			return false
		}
	}
}

// latestOf returns the running check that started last, or -1.
func latestOf(running map[int]int) int {
	latest := -1
	for _, i := range running {
		latest = max(latest, i)
	}
	return latest
}

// next returns the first check that neither has an answer nor is running, or -1.
func (t *trial) next(running map[int]int) int {
	for i := latestOf(running) + 1; i < len(t.answers); i++ {
		if t.answers[i].Verdict == "" {
			return i
		}
	}
	return -1
}

// conclude fills in the link from the answers, and reports whether it has a verdict.
func (t *trial) conclude(interrupted bool) (known bool) {
	l, worst := &t.link, t.own
	for i := range l.Checks {
		answer, c := t.answers[i], &l.Checks[i]
		if answer.Verdict == "" {
			answer.Finding = report.Finding{Verdict: report.Skipped, Detail: "the work on the link ended early"}
		}
		c.Finding = t.timed(answer.Finding)
		if answer.Verdict.Failed() && answer.Verdict.WorseThan(worst.Verdict) {
			worst = answer
			worst.Detail = fmt.Sprintf("%s, %s memory: %s", c.Mechanism, c.Memory, answer.Detail)
		}
	}
	if !worst.Verdict.Failed() && t.own.Speeds.Bandwidth == nil {
		if interrupted {
			return false
		}
		worst = reply{Finding: report.Finding{Verdict: report.Timeout, Detail: late}, Symptom: tooSlow}
	}
	if l.Finding = t.timed(worst.Finding); l.Verdict == report.OK {
		l.Speeds, l.GBPerS = t.own.Speeds, t.own.Speeds.Bandwidth.Median
	} else {
		l.LikelyCauses = likelyCauses(t.r.report.Machine, l, worst.Symptom)
	}
	return true
}

// timed adds the limit to a timeout.
func (t *trial) timed(f report.Finding) report.Finding {
	if f.Verdict == report.Timeout {
		f.Detail += fmt.Sprint(" within ", t.r.Timeout)
	}
	return f
}
