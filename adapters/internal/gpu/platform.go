package gpu

import "github.com/urgo-project/urgo/ur/driver"

type platform struct{ lib *Library }

func (p platform) Info() driver.PlatformInfo {
	return driver.PlatformInfo{Name: p.lib.vendor.Platform, Vendor: p.lib.vendor.Maker, Version: p.lib.Release.String()}
}

func (p platform) Devices() []driver.Device {
	devices := make([]driver.Device, len(p.lib.devices))
	for i, d := range p.lib.devices {
		devices[i] = d
	}
	return devices
}
