package main

import (
	"context"
	"fmt"

	"github.com/urgo-project/urgo/cmd/urgo/internal/inventory"
	"github.com/urgo-project/urgo/cmd/urgo/internal/report"
	"github.com/urgo-project/urgo/internal/settings"
	"github.com/urgo-project/urgo/ur"
)

// resolve accepts the command line, and returns the devices that it selects.
func (a *app) resolve() (settings.Selection, error) {
	a.started = true
	selection, err := settings.Resolve(a.selection)
	a.machine.Simulated = selection.Adapter == settings.Null
	return selection, err
}

func (a *app) config() ur.Config { return ur.Config{Tracer: settings.Tracer(a.stderr)} }

// withRuntime opens the selected adapters, records them in a.machine and calls use.
func (a *app) withRuntime(ctx context.Context, use func(*ur.Runtime) error) error {
	selection, err := a.resolve()
	if err != nil {
		return err
	}
	var rt *ur.Runtime
	found, err := await(ctx, func() (m report.Machine, err error) {
		rt, m, err = inventory.Open(a.config(), selection.Adapters()...)
		return m, err
	})
	if err != nil {
		return err
	}
	a.machine = found
	if rt == nil {
		return a.machine.Err()
	}
	defer func() {
		// The findings stand, so this does not change the exit status.
		if err := rt.Close(); err != nil {
			fmt.Fprintln(a.stderr, "urgo: warning:", err)
		}
	}()
	return use(rt)
}

// await returns the result of work that can block for good, as a driver or a pipe
// can. If ctx ends first, the work is left to end with the process.
func await[T any](ctx context.Context, work func() (T, error)) (T, error) {
	var result, none T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = work()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}
