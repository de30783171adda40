package main

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"

	"github.com/spf13/cobra"

	"github.com/urgo-project/urgo/cmd/urgo/internal/bench"
	"github.com/urgo-project/urgo/ur"
)

// The default sizes of the largest transfer.
const (
	benchSize          = 1 << 30
	simulatedBenchSize = 16 << 20
)

// benchmark is `urgo bench` with its flags.
type benchmark struct {
	*app
	options bench.Options
	device  int
	only    string
}

func (a *app) benchCommand() *cobra.Command {
	b := &benchmark{app: a}
	cmd := &cobra.Command{
		Use:   "bench",
		Short: "Measure the cost of launches, allocations, copies and fills",
		Long: `Measure the cost of launches, allocations, copies and fills on one device, with
all checks on. Each figure is the median of several batches, after a warm-up.

With --reference, each batch is followed by the same work in C, and the exit status
is 1 if a target is missed. scripts/bench.sh builds the C side as a shared library,
which runs in this process, and runs this. Built as a program, it runs in a process
of its own, and has no twin for fills, blocks and layers.`,
		Example: `  urgo bench
  urgo bench --only launch --repeats 61
  urgo bench --adapter null --json`,
		Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if err := checkRepeats(b.options.Rounds); err != nil {
				return err
			}
			if b.options.Only, err = regexp.Compile(b.only); err != nil {
				return fmt.Errorf("--only: %w", err)
			}
			return a.withRuntime(cmd.Context(), func(rt *ur.Runtime) error { return b.run(cmd.Context(), rt) })
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.IntVar(&b.device, "device", 0, "measure the device `INDEX`")
	flags.StringVar(&b.only, "only", "", "run only the work whose name matches `REGEXP`")
	flags.Var((*sizeFlag)(&b.options.Size), "size", "make the largest transfer `SIZE` (default: 1GiB, or 16MiB when simulated)")
	flags.IntVar(&b.options.Rounds, "repeats", 21, "time `N` batches of each work")
	flags.StringVar(&b.options.Reference, "reference", "", "compare with the C side, built as the library or program `FILE`")
	return cmd
}

func (b *benchmark) run(ctx context.Context, rt *ur.Runtime) error {
	devices := rt.Devices()
	if b.device < 0 || b.device >= len(devices) {
		return fmt.Errorf("--device is %d, but must be from 0 to %d", b.device, len(devices)-1)
	}
	d, size := devices[b.device], benchSize
	if d.Info().Simulated {
		size = simulatedBenchSize
	}
	b.options.Size = cmp.Or(b.options.Size, min(size, d.Info().MemorySize/4))
	b.options.Progress = func(name string) { fmt.Fprintf(b.stderr, "Measuring %s...\n", name) }
	results, err := bench.Run(ctx, rt, d, b.options)
	if err != nil {
		return err
	}
	if len(results) == 0 {
		return fmt.Errorf("--only %q matches no work", b.only)
	}
	doc := bench.Report{Machine: b.machine, Measured: b.device, Results: results}
	err = b.print(doc, doc.WriteText)
	if err == nil && slices.ContainsFunc(results, func(r bench.Result) bool { return r.Comparison != nil && !r.Met }) {
		return errCheckFailed
	}
	return err
}
