package main

import (
	"context"
	"errors"
	"io/fs"

	"github.com/spf13/cobra"

	"github.com/urgo-project/urgo/cmd/urgo/internal/baseline"
	"github.com/urgo-project/urgo/cmd/urgo/internal/fleet"
)

func (a *app) compareCommand() *cobra.Command {
	tolerance := percentFlag(defaultTolerance)
	cmd := &cobra.Command{
		Use:   "compare FILE FILE...",
		Short: "Name the odd nodes among saved reports",
		Long: `Compare the reports of 'urgo p2p --json' from nodes that should be alike. It needs no GPU.

A node is odd if its own run failed, if its file is no report, or if it differs from
most: in its devices, in a link's route or atomics, or in a link that is slower
than the median of the same link on all nodes. The exit status is then 1.`,
		Example: `  urgo p2p --json > reports/$(hostname).json    # on each node
  urgo compare reports/*.json`,
		Args: cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, files []string) error {
			a.started = true
			return a.compare(cmd.Context(), files, float64(tolerance))
		},
	}
	cmd.Flags().Var(&tolerance, "tolerance", "let a link be `PERCENT` slower than on most nodes")
	return cmd
}

func (a *app) compare(ctx context.Context, files []string, tolerance float64) error {
	nodes := make([]fleet.Node, len(files))
	for i, file := range files {
		saved, err := await(ctx, func() (*baseline.Baseline, error) { return baseline.Load(file) })
		// A node that died leaves an empty or cut file, which is a finding. A wrong path is not.
		if _, unreadable := errors.AsType[*fs.PathError](err); unreadable || ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		}
		nodes[i] = (fleet.Node{File: file, Err: err})
		if err == nil {
			nodes[i].Report = saved.Report
		}
	}
	result, err := fleet.Compare(nodes, tolerance)
	if err != nil {
		return err
	}
	a.machine.Simulated = result.Simulated
	if err := a.print(result, result.WriteText); err != nil {
		return err
	}
	if len(result.OddNodes()) > 0 {
		return errCheckFailed
	}
	return nil
}
