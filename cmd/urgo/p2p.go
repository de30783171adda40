package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/urgo-project/urgo/cmd/urgo/internal/baseline"
	"github.com/urgo-project/urgo/cmd/urgo/internal/concern"
	"github.com/urgo-project/urgo/cmd/urgo/internal/linkcheck"
	"github.com/urgo-project/urgo/cmd/urgo/internal/report"
	"github.com/urgo-project/urgo/internal/settings"
)

const p2pName = "p2p"

// The choices of --also.
const (
	alsoAtOnce  = "at-once"
	alsoKernels = "kernels"
	alsoIPC     = "ipc"
)

// progressInterval is the least time between two lines of progress.
const progressInterval = 2 * time.Second

// p2p is `urgo p2p` with its flags.
type p2p struct {
	*app
	options          linkcheck.Options
	startTimeout     time.Duration
	devices          devicesFlag
	baselinePath     string
	tolerance        percentFlag
	allowMissing     bool
	policy           concern.Policy
	also             wordsFlag[string]
	failOn           wordsFlag[report.ConcernKind]
	html, prometheus outputFile
}

func (a *app) p2pCommand() *cobra.Command {
	p := &p2p{app: a, tolerance: defaultTolerance, html: outputFile{flag: "--html"}, prometheus: outputFile{flag: "--prometheus"}}
	p.also.choices, p.failOn.choices = []string{alsoAtOnce, alsoKernels, alsoIPC}, report.OptionalConcerns()
	cmd := &cobra.Command{
		Use:   p2pName,
		Short: "Check that every link moves the right bytes, and how fast",
		Long: `Check that every link moves the right bytes, and measure it.

The link from A to B is what device A does to the memory of device B: its copies
and its kernels' loads, stores and atomics, on plain, pooled and virtual memory.
A pair without peer access is checked on the staged route, through host memory.
Each device's links to and from the host are checked too.

The exit status is 1 if any link is corrupt, times out, gives an error or has
changed since the baseline, or if a device of the baseline is gone. A link that
is merely slow is noted, unless a flag makes that a failure. The last line names
the culprit. Ctrl+C stops the run and prints what is known.`,
		Example: `  urgo p2p                                # check this machine
  urgo p2p --adapter null                 # try it on four simulated devices
  urgo p2p --topology machine.yml         # simulate a machine, faults included
  urgo p2p --devices 0-3 --size 256MiB    # choose what to measure
  urgo p2p --also all --fail-on all       # the hardest test, with no history
  urgo p2p --html links.html              # draw a heat map
  urgo p2p --json > good.json             # record a healthy machine...
  urgo p2p --baseline good.json           # ...and later find what became slower`,
		Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := p.checkFlags(cmd); err != nil {
				return err
			}
			return p.run(cmd.Context())
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.Var(&p.devices, "devices", "check only the devices in `LIST`, such as 0,2,4-7")
	flags.Var((*sizeFlag)(&p.options.Size), "size",
		"time copies of `SIZE`, such as 256MiB (default: the baseline's,\nor else 64MiB, or less on small and simulated devices)")
	flags.IntVar(&p.options.Repeats, "repeats", 9, "take up to `N` samples of each speed")
	flags.DurationVar(&p.options.Timeout, "timeout", 5*time.Second, "give up on a link after this `DURATION`")
	flags.DurationVar(&p.startTimeout, "start-timeout", time.Minute, "give up on starting the drivers or a device after this `DURATION`")
	flags.Var(&p.also, "also", "run the further tests in `LIST`: "+p.also.list())
	flags.Var(&p.failOn, "fail-on", "fail for the concerns in `LIST`:\n"+p.failOn.list())
	flags.Var((*speedFlag)(&p.policy.MinSpeed), "min-speed", "fail for a link between devices that is under `GB/s`")
	flags.Var((*speedFlag)(&p.policy.MinHostSpeed), "min-host-speed", "fail for a link to or from the host that is under `GB/s`")
	flags.IntVar(&p.policy.Devices, "expect-devices", 0, "fail unless there are `N` devices to check")
	flags.StringVar(&p.baselinePath, "baseline", "", "compare with the earlier --json report in `FILE`")
	flags.Var(&p.tolerance, "tolerance", "let a link be `PERCENT` slower than in the baseline")
	flags.BoolVar(&p.allowMissing, "allow-missing", false, "do not fail for devices of the baseline that are gone")
	flags.StringVar(&p.html.path, "html", "", "write a heat map to `FILE`")
	flags.StringVar(&p.prometheus.path, "prometheus", "", "write metrics for node_exporter's textfile collector to `FILE`")
	return cmd
}

func (p *p2p) checkFlags(cmd *cobra.Command) error {
	switch {
	case p.options.Timeout <= 0:
		return fmt.Errorf("--timeout is %v, but must be positive", p.options.Timeout)
	case p.startTimeout <= 0:
		return fmt.Errorf("--start-timeout is %v, but must be positive", p.startTimeout)
	case cmd.Flag("tolerance").Changed && p.baselinePath == "":
		return errors.New("--tolerance needs --baseline")
	case p.allowMissing && p.baselinePath == "":
		return errors.New("--allow-missing needs --baseline")
	case cmd.Flag("expect-devices").Changed && p.policy.Devices < 1:
		return fmt.Errorf("--expect-devices is %d, but must be positive", p.policy.Devices)
	}
	p.policy.FailOn = p.failOn.chosen
	p.options.AtOnce, p.options.Kernels, p.options.IPC = p.also.has(alsoAtOnce), p.also.has(alsoKernels), p.also.has(alsoIPC)
	return checkRepeats(p.options.Repeats)
}

func (p *p2p) run(ctx context.Context) error {
	selection, err := p.resolve()
	if err != nil {
		return err
	}
	if err := p.checkOutput(p.prometheus, selection.Topology, p.html.path); err != nil {
		return err
	}
	result, err := p.checkLinks(ctx, selection)
	if err != nil {
		// Yesterday's metrics must not go on saying that all is well.
		return errors.Join(err, p.prometheus.write(ctx, report.NewP2P(p.machine).WritePrometheus))
	}
	if err := p.publish(ctx, result); err != nil {
		return err
	}
	if !result.Passed() {
		return errCheckFailed
	}
	return nil
}

// publish writes the result wherever it is wanted. A pipe can block for good, so the
// files that cannot come first, and the metrics before the heat map.
func (p *p2p) publish(ctx context.Context, result *report.P2P) error {
	var errs []error
	write := func(streams bool) {
		if isStream(p.prometheus.path) == streams {
			errs = append(errs, p.prometheus.write(ctx, result.WritePrometheus))
		}
		if isStream(p.html.path) == streams {
			errs = append(errs, p.html.write(ctx, result.WriteHTML))
		}
	}
	write(false)
	errs = append(errs, p.print(result, func(w io.Writer) { result.WriteText(w, p.colour) }))
	write(true)
	return errors.Join(errs...)
}

// checkOutput finds a file that cannot be written, or whose writing would spoil an
// input, one of the others or the result.
func (p *p2p) checkOutput(f outputFile, others ...string) error {
	if f.leadsTo(p.stdout) && (p.json || !isStream(f.path)) {
		return f.failed(errors.New("standard output goes there too"))
	}
	return f.check(append(others, p.baselinePath)...)
}

func (p *p2p) checkLinks(ctx context.Context, selection settings.Selection) (result *report.P2P, err error) {
	if err := p.checkOutput(p.html, selection.Topology); err != nil {
		return nil, err
	}
	base, err := p.loadBaseline(ctx)
	if err != nil {
		return nil, err
	}
	err = p.withChecker(ctx, selection, p.startTimeout, func(checker *linkcheck.Checker) (err error) {
		p.readFacts(ctx, p.machine)
		machine, err := p.chooseDevices(base)
		if err != nil {
			return err
		}
		p.options.Sys, p.options.Progress = p.sys, p.progress(machine)
		result, err = checker.Run(ctx, machine, p.options)
		return err
	})
	return result, err
}

// chooseDevices returns the part of the machine to check, and sets how to assess it. The baseline may be nil.
func (p *p2p) chooseDevices(base *baseline.Baseline) (part report.Machine, err error) {
	part = p.machine
	count := max(len(part.Devices), p.policy.Devices)
	var match *baseline.Match
	if base != nil {
		match = base.Match(p.machine)
		match.Limit(baseline.Scope{Chosen: p.devices.has, Getenv: os.Getenv})
		if match.AnyMissing() { // the run will name it, which says more than that the list is too long
			for _, d := range base.Report.Devices {
				count = max(count, d.Index+1)
			}
		}
	}
	if part.Devices, err = p.devices.choose(part.Devices, count); err != nil {
		return part, err
	}
	p.options.Assess = func(r *report.P2P) {
		r.Concerns = p.policy.Find(r)
		if match != nil {
			r.Baseline = match.Compare(r, float64(p.tolerance))
			r.Baseline.AllowMissing = p.allowMissing
		}
	}
	if match == nil || len(part.Devices) == 0 { // all the chosen ones are gone, which the run reports
		return part, nil
	}
	return part, match.Covers(part)
}

// loadBaseline also sets the size of the copies. It returns nil if there is none.
func (p *p2p) loadBaseline(ctx context.Context) (*baseline.Baseline, error) {
	if p.baselinePath == "" {
		return nil, nil
	}
	base, err := await(ctx, func() (*baseline.Baseline, error) { return baseline.Load(p.baselinePath) })
	if err != nil {
		return nil, err
	}
	size := base.Report.Size
	if size == 0 {
		return base, nil
	}
	p.options.Size = cmp.Or(p.options.Size, size)
	if p.options.Size != size {
		return nil, fmt.Errorf("%s was measured with --size %d, and speeds at other sizes do not compare", p.baselinePath, size)
	}
	return base, nil
}

// progress reports in plain lines, which suit a log as well as a terminal.
func (p *p2p) progress(m report.Machine) func(done, total int) {
	noun := "device"
	if m.Logical {
		noun = "logical " + noun
	}
	if m.Simulated {
		noun = "simulated " + noun
	}
	var last time.Time
	return func(done, total int) {
		switch {
		case done == 0:
			fmt.Fprintf(p.stderr, "Checking %d links of %s...\n", total, report.Count(len(m.Devices), noun))
		case time.Since(last) >= progressInterval:
			fmt.Fprintf(p.stderr, "Checked %d of %d links...\n", done, total)
		default:
			return
		}
		last = time.Now()
	}
}
