package null

import (
	"cmp"

	"github.com/urgo-project/urgo/ur/driver"
)

var _ driver.PeerDevice = (*device)(nil)

func (d *device) PeerInfo(peer driver.Device) (driver.PeerInfo, error) {
	if err := d.enter(driver.OpPeerDevicePeerInfo); err != nil {
		return driver.PeerInfo{}, err
	}
	return d.machine.fabric.Info(d.index, peer.(*device).index), nil
}

func (d *device) EnablePeerAccess(peer driver.Device) error {
	if err := d.enterWorking(driver.OpPeerDeviceEnablePeerAccess); err != nil {
		return err
	}
	return d.machine.fabric.Enable(d.index, peer.(*device).index)
}

func (d *device) DisablePeerAccess(peer driver.Device) error {
	err := d.enter(driver.OpPeerDeviceDisablePeerAccess)
	return cmp.Or(err, d.machine.fabric.Disable(d.index, peer.(*device).index))
}
