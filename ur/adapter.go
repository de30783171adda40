package ur

import (
	"fmt"
	"slices"
	"sync/atomic"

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
	streams streamSet    // of all contexts
	returns backlog      // what waits for the devices to be idle
	owed    atomic.Int64 // the bytes in returns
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
