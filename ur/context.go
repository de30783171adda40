package ur

import (
	"cmp"
	"slices"
	"sync/atomic"
)

// Context is a set of devices of one platform, and the objects that they share.
type Context struct {
	resource
	platform  *Platform
	devices   []*Device
	arenas    []*arena // by the device's index, nil for the devices of other contexts
	host      *arena
	children  registry
	index     index // guarded by children.mu
	streams   streamSet
	graveyard backlog     // what waits for earlier work to end
	canceled  atomic.Bool // Close has dropped commands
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
		c.arenas[d.index] = newArena(scope{rt, c, d}, MemoryDevice, d)
	}
	c.init(scope{runtime: rt, context: c}, c)
	c.host = newArena(c.scope, MemoryHost, devices[0])
	c.children.owner = &c.handle
	if !rt.contexts.add(&c.member, c) {
		return nil, errRuntimeClosed
	}
	return c, nil
}

// arena returns the arena of d, or nil if d is not of the context.
func (c *Context) arena(d *Device) *arena { return c.arenas[d.index] }

// on returns the scope of what the context has on d.
func (c *Context) on(d *Device) scope { return scope{c.scope.runtime, c, d} }

// onAny has a device do what any of the context's can, passing over those that have stopped.
func (c *Context) onAny(call func(*Device) error) (d *Device, err error) {
	for _, d = range c.devices {
		if err = call(d); err == nil || !stopped(err) {
			break
		}
	}
	return d, err
}

func (c *Context) claim() fault { return c.base().shut() }

func (c *Context) close() (err error) {
	for _, s := range slices.Backward(c.streams.list()) { // helpers before their queues, as in Cancel
		err = cmp.Or(err, s.abandon())
	}
	for a := range c.allArenas() {
		a.recent.turnOff()
	}
	err = cmp.Or(err, c.children.close())
	c.graveyard.collect()
	return cmp.Or(err, c.drop())
}

func (c *Context) end() error {
	for a := range c.allArenas() {
		a.pool.Trim()
	}
	c.scope.runtime.contexts.remove(&c.member)
	return nil
}

// afterWork runs release once the work submitted so far has ended: now if it has.
func (c *Context) afterWork(release func() error) error {
	work := c.streams.fence()
	if work.passed() {
		return release()
	}
	c.graveyard.add(&c.handle, work.passed, release)
	return nil
}
