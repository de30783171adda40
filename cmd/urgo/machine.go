package main

import (
	"fmt"

	"github.com/urgo-project/urgo/internal/inventory"
	"github.com/urgo-project/urgo/internal/settings"
	"github.com/urgo-project/urgo/ur"
)

// resolve accepts the command line, and returns the devices that it selects.
func (a *app) resolve() (settings.Selection, error) {
	a.started = true
	return settings.Resolve(a.selection)
}

func (a *app) config() ur.Config { return ur.Config{Tracer: settings.Tracer(a.stderr)} }

// withRuntime opens the selected adapters, records them in a.machine and calls use.
func (a *app) withRuntime(use func(*ur.Runtime) error) error {
	selection, err := a.resolve()
	if err != nil {
		return err
	}
	var rt *ur.Runtime
	if rt, a.machine, err = inventory.Open(a.config(), selection.Adapters()...); err != nil {
		return err
	} else if rt == nil {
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
