package ur

import (
	"cmp"
	"slices"
	"sync"

	"github.com/urgo-project/urgo/ur/internal/reclaim"
	"github.com/urgo-project/urgo/ur/internal/stream"
)

// Context is a set of devices of one platform, and the objects that they share.
type Context struct {
	resource
	platform  *Platform
	devices   []*Device
	arenas    []*arena // by the device's index, nil for the devices of other contexts
	hosts     []*arena // one for each NUMA node of the devices
	host      *arena   // the first of those
	children  registry // all that it owns, except the blocks of its pools
	foreign   index    // finds the memory among the children
	streams   stream.Group
	reclaimer *reclaim.Reclaimer
	functions hostFunctions
	rescuers  sync.Map // *Device to *rescuer
}

// Devices lists the context's devices.
func (c *Context) Devices() []*Device { return slices.Clone(orZero(c).devices) }

// String names the context in traces and leak reports.
func (c *Context) String() string { return c.base().describe("context") }

func (rt *Runtime) newContext(devices []*Device) (*Context, error) {
	c := &Context{platform: devices[0].platform, devices: slices.Clone(devices), arenas: make([]*arena, len(rt.devices))}
	for _, d := range devices {
		if d.platform != c.platform {
			return nil, argumentf("devices", ErrInvalidDevice, "mixes platforms: %v and %v", devices[0], d)
		}
	}
	for _, d := range devices {
		if err := d.retain(); err != nil {
			return nil, err
		}
	}
	c.begin(scope{runtime: rt, context: c}, c)
	c.reclaimer = reclaim.New(reclaimOwner{c}, &c.streams, placeOf(c.platform.devices...), rt.config.AllocTimeout)
	for _, d := range devices {
		c.arenas[d.index] = c.newArena(d)
	}
	c.newHostArenas()
	c.functions.begin()
	c.children.owner = &c.handle
	if !rt.contexts.add(&c.member, c) {
		return nil, errRuntimeClosed
	}
	return c, nil
}

// arena returns the arena of d, or nil if d is not of the context.
func (c *Context) arena(d *Device) *arena { return c.arenas[d.index] }

// on returns the scope for an object of this context on device d.
func (c *Context) on(d *Device) scope { return scope{c.scope.runtime, c, d} }

// onAny is for a call that any of the context's devices can make, such as pinning host memory. It
// tries them in turn until one has not stopped on a fault, and returns that one.
func (c *Context) onAny(call func(*Device) error) (d *Device, err error) {
	for _, d = range c.devices {
		if err = call(d); err == nil || !stream.Stopped(err) {
			break
		}
	}
	return d, err
}

// close hands everything to the reclaimer. The context ends when that has released the last of it.
func (c *Context) close() error {
	c.functions.cancel()
	err := cmp.Or(c.streams.Abandon(), c.children.close())
	for _, a := range c.pooled() {
		err = cmp.Or(err, closeChild(a))
	}
	return cmp.Or(err, c.reclaimer.SetLimit(0), c.handle.close())
}

func (c *Context) end() error {
	c.reclaimer.Close()
	c.scope.runtime.contexts.remove(&c.member)
	return nil
}

// A reclaimOwner is a context as its reclaimer sees it.
type reclaimOwner struct{ c *Context }

func (o reclaimOwner) Pin()             { o.c.life.Pin() }
func (o reclaimOwner) Unpin()           { o.c.leave() }
func (o reclaimOwner) Report(err error) { o.c.scope.runtime.report(err) }

// retrying makes a driver call that takes memory of d for itself, as loading a program does. If
// there is none left, the pools of every runtime give back what they can, and it tries again.
func (c *Context) retrying(d *Device, call func() error) error {
	err := call()
	if reclaim.OutOfMemory(err) {
		return c.reclaimer.Retry(d.hardware, err, call)
	}
	return err
}
