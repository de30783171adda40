// Package linkcheck finds out whether the links between devices, and between
// each device and the host, move the right bytes, and how fast.
//
// A bad link can hang or crash a driver, and only the end of the process clears
// that. So the [Checker] never calls a driver. It directs a worker process, which
// runs [Serve], and replaces the worker after any trouble. Links are checked one at
// a time, so that none competes with another for bandwidth or peer slots.
//
// A run has these stages, which [Checker.Run] shows in order:
//
//  1. Start each device, and choose sizes that fit it (size.go).
//  2. Try each link (trial.go), and again if it times out (timeouts.go).
//  3. Clear the links that failed only through the reverse link (blame.go).
//  4. Measure slow links again, and on request all links at once (run.go, atonce.go).
//  5. Put failures down to a device where they share one (blame.go).
package linkcheck

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"time"

	"github.com/urgo-project/urgo/cmd/urgo/internal/child"
	"github.com/urgo-project/urgo/cmd/urgo/internal/report"
)

// Checker checks the links of one machine. It is for one goroutine.
type Checker struct {
	// Machine is what the first worker found.
	Machine report.Machine

	command   func() *exec.Cmd
	startTime time.Duration
	worker    *process
	// unusable and dead say why no worker, or no device, can start. Remembering
	// that saves every later link the same long wait.
	unusable error
	dead     map[report.Endpoint]error
	// late holds the devices whose first start timed out.
	late map[report.Endpoint]bool
	// anyStarted is true once a device has started.
	anyStarted bool
}

func newChecker(command func() *exec.Cmd, startTime time.Duration) *Checker {
	return &Checker{command: command, startTime: startTime, dead: map[report.Endpoint]error{}, late: map[report.Endpoint]bool{}}
}

// Open starts a worker with a command that runs [Serve]. Starting a driver or a
// device can take many seconds and is no link's fault, so it has its own limit.
func Open(ctx context.Context, command func() *exec.Cmd, startTime time.Duration) (*Checker, error) {
	c := newChecker(command, startTime)
	var err error
	if c.Machine, err = c.startWorker(ctx); err != nil {
		return nil, err
	}
	return c, nil
}

// Close ends the worker.
func (c *Checker) Close() { c.retire(child.ExitTime) }

// retire ends the worker, by force if it has not exited after the grace period.
func (c *Checker) retire(grace time.Duration) {
	if c.worker != nil {
		c.worker.Stop(grace)
		c.worker = nil
	}
}

func (c *Checker) startWorker(ctx context.Context) (report.Machine, error) {
	var err error
	if c.worker, err = startProcess(c.command()); err != nil {
		return report.Machine{}, fmt.Errorf("cannot start a worker process: %w", err)
	}
	answer, err := c.prepare(ctx, request{Step: describe}, c.startTime)
	if err != nil {
		return report.Machine{}, fmt.Errorf("the drivers did not start: %w", err)
	}
	return *answer.Machine, nil
}

// prepare makes a request that comes before any link's clock starts.
func (c *Checker) prepare(ctx context.Context, req request, limit time.Duration) (reply, error) {
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	answer := c.worker.call(limited, req)
	if answer.Verdict == report.OK {
		return answer, nil
	}
	c.retire(0)
	switch {
	case ctx.Err() != nil:
		return answer, ctx.Err()
	case answer.Verdict == report.Timeout:
		return answer, fmt.Errorf("there was no answer within %v", limit)
	}
	return answer, &symptomError{answer.Symptom, errors.New(answer.Detail)}
}

// ready makes sure that there is a worker, and that it has started the devices.
func (c *Checker) ready(ctx context.Context, devices ...report.Endpoint) error {
	for _, d := range devices {
		if c.dead[d] != nil {
			return c.dead[d]
		}
	}
	if c.worker == nil && c.unusable == nil {
		found, err := c.startWorker(ctx)
		// A device that falls off the bus renumbers the others.
		if err == nil && !slices.EqualFunc(found.Devices, c.Machine.Devices, func(a, b report.Device) bool { return a.UUID == b.UUID }) {
			c.retire(0)
			err = changedDevices(c.Machine, found)
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			c.unusable = &symptomError{noWorker, err}
		}
	}
	if c.unusable != nil {
		return c.unusable
	}
	for _, d := range devices {
		if _, started := c.worker.free[d]; started {
			continue
		}
		if err := c.startDevice(ctx, d); err != nil {
			return err
		}
		if c.worker == nil { // the device was late, and gets its second try
			return c.ready(ctx, devices...)
		}
	}
	return nil
}

func changedDevices(before, now report.Machine) error {
	const changed = "the machine's devices have changed since the run began"
	for _, d := range before.Devices {
		if !slices.ContainsFunc(now.Devices, func(other report.Device) bool { return other.UUID == d.UUID }) {
			return fmt.Errorf("%s: %v is gone", changed, d.Identity())
		}
	}
	return errors.New(changed)
}

// startDevice returns nil, and leaves no worker, the first time that the device is late.
func (c *Checker) startDevice(ctx context.Context, d report.Endpoint) error {
	answer, err := c.prepare(ctx, request{Step: start, Path: report.Path{From: d, To: report.Host}}, c.startLimit(d))
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err == nil:
		c.worker.free[d], c.anyStarted = answer.Free, true
	case answer.Verdict == report.Timeout && !c.late[d]:
		c.late[d] = true
	default:
		c.dead[d] = &symptomError{cmp.Or(answer.Symptom, failed), fmt.Errorf("device %v did not start: %w", d, err)}
	}
	return c.dead[d]
}

// startLimit keeps one hung device from holding up the others. A healthy device starts
// in a second or two, so the whole start time is only for a machine on which none has.
func (c *Checker) startLimit(d report.Endpoint) time.Duration {
	const first, second = 10 * time.Second, 20 * time.Second
	switch {
	case !c.late[d]:
		return min(c.startTime, first)
	case c.anyStarted:
		return min(c.startTime, max(second, c.startTime/3))
	}
	return c.startTime
}
