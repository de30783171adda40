package linkcheck

import (
	"errors"
	"slices"

	"github.com/urgo-project/urgo/internal/kernels"
	"github.com/urgo-project/urgo/ur"
)

// A connection is the worker's side of one link. It has a context of its own, so
// that no link finds what another left behind.
type connection struct {
	from, to side
	route    ur.Route
	claim    ur.PeerInfo
	program  *ur.Program
	// noKernels says why there is no program.
	noKernels error
	undo      undoList
}

// A side is one end of a link. That of the host is zero.
type side struct {
	device  *ur.Device
	context *ur.Context
}

// An undoList holds what must be released, in the order of its making.
type undoList []func() error

func (u *undoList) add(undo func() error) { *u = append(*u, undo) }

func (u *undoList) run() error {
	var errs []error
	for _, undo := range slices.Backward(*u) {
		errs = append(errs, undo())
	}
	return errors.Join(errs...)
}

// finish is for a defer. It runs the list, and keeps its error unless *err has one already.
func (u *undoList) finish(err *error) {
	if undoErr := u.run(); *err == nil {
		*err = undoErr
	}
}

func (c *connection) open(rt *ur.Runtime) (err error) {
	from, to := c.from.device, c.to.device
	if from == nil || to == nil || from.Platform() != to.Platform() {
		c.noKernels = skip("the link has no peer access")
		if err := c.openContext(rt, &c.from); err != nil {
			return err
		}
		return c.openContext(rt, &c.to)
	}
	if c.claim, err = claimOf(from, to); err != nil {
		return err
	}
	if err := c.enable(); err != nil {
		return err
	}
	if err := c.openContext(rt, &c.from, to); err != nil {
		return err
	}
	c.to.context = c.from.context
	if c.noKernels == nil {
		c.loadKernels()
	}
	return nil
}

func (c *connection) loadKernels() {
	c.program, c.noKernels = c.from.context.LoadProgram(kernels.Images()...)
	if errors.Is(c.noKernels, ur.ErrInvalidBinary) || errors.Is(c.noKernels, ur.ErrUnsupportedFeature) {
		c.noKernels = skip("these devices cannot run urgo's kernels")
	}
}

func (c *connection) enable() error {
	if c.route == ur.RouteStaged {
		c.noKernels = skip("the link has no peer access")
		return nil
	}
	err := c.from.device.EnablePeerAccess(c.to.device)
	switch {
	case errors.Is(err, ur.ErrTooManyPeers):
		c.route, c.noKernels = ur.RouteStaged, skip("the device's peer limit leaves no room to enable access")
		return nil
	case err == nil:
		c.undo.add(func() error { return c.from.device.DisablePeerAccess(c.to.device) })
	}
	return err
}

func (c *connection) openContext(rt *ur.Runtime, s *side, others ...*ur.Device) (err error) {
	if s.device == nil {
		return nil
	}
	if s.context, err = rt.NewContext(append(others, s.device)...); err == nil {
		c.undo.add(s.context.Close)
	}
	return err
}
