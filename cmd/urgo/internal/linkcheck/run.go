package linkcheck

import (
	"context"
	"io/fs"
	"os"
	"time"

	"github.com/urgo-project/urgo/cmd/urgo/internal/report"
	"github.com/urgo-project/urgo/ur"
)

// Options tunes a run.
type Options struct {
	// Size is the length of each timed copy, within the limits of [report.ParseCopySize], or 0 to suit the devices.
	Size int
	// Repeats is the positive number of samples of each speed.
	Repeats int
	// Timeout is the positive time that one link may take.
	Timeout time.Duration
	// AtOnce also runs all links at the same time, Kernels times loads and stores, and
	// IPC checks each direct link between two processes.
	AtOnce, Kernels, IPC bool
	// Sys, if not nil, is the tree at /sys, in which PCIe links are watched under load.
	Sys fs.FS
	// Assess, if not nil, sets the run's Baseline and Concerns anew.
	Assess func(*report.P2P)
	// Progress, if not nil, is called before each link.
	Progress func(done, total int)
}

// secondChances is how often a link that seems slow is measured again before it is blamed.
const secondChances = 2

type run struct {
	*Checker
	Options
	report *report.P2P
	// The lengths of the buffers for each task, for timing kernels, and for all links at once.
	checkSize, kernelSize, atOnceSize int
	claims                            map[report.Path]driverClaim
	// noReadCopies holds the links whose copies from the peer turned out to be the reverse link's work.
	noReadCopies map[report.Path]bool
	// bystanders holds the links that failed for a reason which says nothing of their devices.
	bystanders map[report.Path]bool
	// hangTime is how much of the run has gone on links that timed out.
	hangTime time.Duration
	// lender directs the second process of the checks through IPC.
	lender *Checker
}

// A driverClaim is what the driver says of a link, or the error that it gave.
type driverClaim struct {
	ur.PeerInfo
	err error
}

// Run checks every link of m, which is the checker's machine with some or all of
// its devices. If ctx ends, it returns what it knows, marked as interrupted. A bad
// link is a verdict; the only error is a Size that a device cannot hold.
func (c *Checker) Run(ctx context.Context, m report.Machine, opts Options) (*report.P2P, error) {
	r := &run{
		Checker: c, Options: opts, report: report.NewP2P(m), lender: newChecker(c.command, c.startTime),
		claims: map[report.Path]driverClaim{}, noReadCopies: map[report.Path]bool{}, bystanders: map[report.Path]bool{},
	}
	r.lender.Machine = c.Machine
	defer r.lender.Close()
	r.report.Repeats = opts.Repeats
	if !m.Simulated {
		r.report.Hostname, _ = os.Hostname() // it is only a label
	}
	if err := r.chooseSizes(ctx); err != nil {
		return nil, err
	}
	r.askClaims(ctx)
	r.checkAll(ctx)
	r.clearReverseLinks(ctx)
	r.remeasure(ctx)
	failedAtOnce := r.allAtOnce(ctx)
	r.report.Interrupted = ctx.Err() != nil
	r.assess()
	r.report.Concerns = append(r.report.Concerns, failedAtOnce...)
	r.blameDevices()
	r.annotate()
	return r.report, nil
}

// askClaims asks the driver what it claims of each link. That comes before any traffic, so that a link
// which is never tried has its claims too.
func (r *run) askClaims(ctx context.Context) {
	for _, path := range r.report.Paths() {
		if path.IsHostLink() {
			continue
		}
		var answer reply
		err := r.ready(ctx, path.Devices()...)
		if err == nil {
			answer, err = r.prepare(ctx, request{Step: claim, Path: path}, r.startTime)
		}
		r.claims[path] = driverClaim{answer.Claim, err}
	}
}

// unjudged returns what is known of a link before it is tried.
func (r *run) unjudged(path report.Path) report.Link {
	l := report.Link{Path: path, Route: ur.RouteStaged, Logical: r.report.WithinGPU(path), Interconnect: r.report.Interconnect(path)}
	l.Access, l.Atomics = path.IsHostLink() || r.claims[path].Access, r.claims[path].Atomics
	if l.Access {
		l.Route = ur.RouteDirect
	}
	return l
}

// checkAll starts with the host links, because the others are verified through them.
func (r *run) checkAll(ctx context.Context) {
	paths := r.report.Paths()
	for done, path := range paths {
		if ctx.Err() != nil {
			return
		}
		if r.Progress != nil {
			r.Progress(done, len(paths))
		}
		if link, known := r.check(ctx, path); known {
			r.report.Add(link)
		}
	}
}

// try runs one trial. It gives the link a verdict, unless ctx ends before anything is known.
func (r *run) try(ctx context.Context, path report.Path, taskTime time.Duration) (link report.Link, known bool) {
	if ctx.Err() != nil {
		return link, false
	}
	t := newTrial(r, path, taskTime)
	t.run(ctx)
	if !t.conclude(ctx.Err() != nil) {
		return link, false
	}
	r.excuse(&t.link)
	return t.link, true
}

func (r *run) assess() {
	if r.Assess != nil {
		r.Assess(r.report)
	}
}

// remeasure keeps the best of several measurements, as other work on the machine can
// slow a healthy link for a moment, but nothing makes a slow one fast.
func (r *run) remeasure(ctx context.Context) {
	links := r.report.ByPath()
	for range secondChances {
		r.assess()
		for _, path := range r.report.SlowLinks() {
			again, known := r.check(ctx, path)
			if first := links[path]; known && (again.Verdict.Failed() || again.GBPerS > first.GBPerS) {
				*first = again
			}
		}
	}
}

// annotate adds what only the finished run shows of each link.
func (r *run) annotate() {
	links := r.report.ByPath()
	for path, l := range links {
		reverse := links[path.Reverse()]
		l.OneWay = l.Access && reverse != nil && !reverse.Access && !reverse.Verdict.Failed()
	}
	for _, path := range r.report.DoubtedLinks() {
		if l := links[path]; l.Verdict == report.OK {
			l.LikelyCauses = r.report.Suspects(path)
		}
	}
}
