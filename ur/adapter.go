package ur

import (
	"fmt"
	"slices"
	"time"

	"github.com/urgo-project/urgo/ur/driver"
)

// Adapter is one vendor's driver as a runtime found it.
type Adapter struct {
	info      AdapterInfo
	err       error
	platforms []*Platform
}

// Err says why the adapter has no device, or is nil if it has one.
func (a *Adapter) Err() error { return orZero(a).err }

// Platforms lists the adapter's platforms.
func (a *Adapter) Platforms() []*Platform { return slices.Clone(orZero(a).platforms) }

// Platform is a group of devices that can share a context.
type Platform struct {
	info    PlatformInfo
	adapter *Adapter
	runtime *Runtime
	devices []*Device
	streams streamSet // of all contexts
	returns backlog   // what waits for the devices to be idle
}

// Adapter returns the adapter that offers the platform.
func (p *Platform) Adapter() *Adapter { return orZero(p).adapter }

// Devices lists the platform's devices.
func (p *Platform) Devices() []*Device { return slices.Clone(orZero(p).devices) }

// load opens an adapter and adds its platforms and devices to rt.
func (rt *Runtime) load(impl driver.Adapter) *Adapter {
	platforms, err := impl.Open()
	a := &Adapter{info: impl.Info().Clone()}
	if err != nil {
		a.err = explain(err)
		return a
	}
	first := len(rt.devices)
	for _, platform := range platforms {
		p := &Platform{info: platform.Info(), adapter: a, runtime: rt}
		for _, device := range platform.Devices() {
			d := &Device{impl: device, info: device.Info().Clone(), platform: p, index: len(rt.devices)}
			d.name = fmt.Sprintf("%s:%d", a.info.Name, d.index-first)
			d.observe(scope{runtime: rt, device: d})
			p.devices, rt.devices = append(p.devices, d), append(rt.devices, d)
		}
		a.platforms, rt.platforms = append(a.platforms, p), append(rt.platforms, p)
	}
	if len(rt.devices) == first {
		a.err = failf(ErrDeviceNotFound, "the driver lists no device")
	}
	return a
}

// patience is how long memory is kept from the driver for want of an idle moment.
const patience = time.Second

// whenIdle runs a release that a GPU driver holds up until its kernels end, and
// every other thread's launches with it. So it prefers a moment when none is running.
func (p *Platform) whenIdle(release func() error) error {
	// A device that checks accesses must learn of a free at once, to catch a use after it.
	if p.devices[0].info.ChecksAccess || p.streams.fence().passed() {
		return release()
	}
	deadline := time.Now().Add(patience)
	p.returns.add(&p.runtime.handle, func() bool { return time.Now().After(deadline) || p.streams.fence().passed() }, release)
	return nil
}
