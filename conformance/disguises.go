package conformance

import (
	"slices"

	. "github.com/onsi/ginkgo/v2"

	"github.com/urgo-project/urgo/internal/wrap"
	"github.com/urgo-project/urgo/ur"
	"github.com/urgo-project/urgo/ur/driver"
)

// This file shows the adapter to a runtime as another process or an older driver would.

// through opens a runtime that sees the adapter through a layer.
func (l *lease) through(layer *wrap.Layer) *lease {
	GinkgoHelper()
	return l.another(ur.Config{}, layer.WrapAdapter(l.adapter))
}

// seeing opens a runtime that sees the first platform's devices as pick arranges them.
// It wraps no device, so that both runtimes know them for the same.
func (l *lease) seeing(pick func([]driver.Device) []driver.Device) *lease {
	GinkgoHelper()
	return l.another(ur.Config{}, arrangedAdapter{l.adapter, pick})
}

type arrangedAdapter struct {
	driver.Adapter
	pick func([]driver.Device) []driver.Device
}

func (a arrangedAdapter) Open() ([]driver.Platform, error) {
	platforms, err := a.Adapter.Open()
	if err != nil {
		return nil, err
	}
	return []driver.Platform{arrangedPlatform{platforms[0], a.pick(slices.Clone(platforms[0].Devices()))}}, nil
}

type arrangedPlatform struct {
	driver.Platform
	devices []driver.Device
}

func (p arrangedPlatform) Devices() []driver.Device { return p.devices }

type renamedAdapter struct {
	driver.Adapter
	name string
}

func (a renamedAdapter) Info() driver.AdapterInfo {
	info := a.Adapter.Info()
	info.Name = a.name
	return info
}

// basic makes a rig whose one device has no more than kernels and shared memory,
// and does not claim to check access.
func (r *rig) basic() *rig {
	GinkgoHelper()
	r.need(ur.CapabilityKernels)
	l := r.through(&wrap.Layer{Device: func(d wrap.Device) driver.Device { return basicDevice{d} }})
	return l.on(l.device(r.d))
}

type basicDevice struct{ wrap.Device }

func (d basicDevice) Info() driver.DeviceInfo {
	info := only(d.Device.Info(), driver.CapabilityKernels, driver.CapabilityUSMShared)
	info.ChecksAccess = false
	return info
}

// without opens a runtime whose devices lack one capability.
func (l *lease) without(hidden driver.Capability) *lease {
	GinkgoHelper()
	return l.through(&wrap.Layer{Device: func(d wrap.Device) driver.Device { return lackingDevice{d, hidden} }})
}

type lackingDevice struct {
	wrap.Device
	hidden driver.Capability
}

func (d lackingDevice) Info() driver.DeviceInfo {
	return only(d.Device.Info(), slices.DeleteFunc(driver.CapabilityValues(), func(c driver.Capability) bool { return c == d.hidden })...)
}

// only hides all of a device's capabilities but the given ones.
func only(info driver.DeviceInfo, shown ...driver.Capability) driver.DeviceInfo {
	info.Capabilities = slices.DeleteFunc(slices.Clone(info.Capabilities), func(c driver.Capability) bool {
		return !slices.Contains(shown, c)
	})
	info.Unsupported = map[driver.Capability]string{}
	for _, c := range driver.CapabilityValues() {
		if !slices.Contains(info.Capabilities, c) {
			info.Unsupported[c] = "hidden by the conformance suite"
		}
	}
	return info
}
