package adapter

import (
	"errors"
	"slices"

	"github.com/urgo-project/urgo/cmd/libur_adapter/internal/abi"
	"github.com/urgo-project/urgo/ur"
)

type device struct {
	object
	impl       *ur.Device
	platform   *platform
	info       ur.DeviceInfo
	properties map[abi.DeviceInfo]any
}

// deviceOf returns nil for nil.
func (a *adapter) deviceOf(impl *ur.Device) *device {
	if impl == nil {
		return nil
	}
	return a.devices[impl.Index()]
}

func deviceGet(p *platform, kind abi.DeviceType, out []abi.Handle, count *uint32) error {
	switch kind {
	case abi.DeviceTypeAll, abi.DeviceTypeGPU:
		return list(p.devices, out, count)
	case abi.DeviceTypeDefault:
		return list(p.devices[:min(1, len(p.devices))], out, count)
	}
	return list[*device](nil, out, count)
}

func devicePartition(d *device, _ *abi.DevicePartitionProperties, _ []abi.Handle, _ *uint32) error {
	return fail(abi.ErrDevicePartitionFailed, "%v supports no kind of partition", d.impl)
}

func deviceSelectBinary(d *device, images []abi.DeviceBinary, out *uint32) error {
	i := slices.IndexFunc(images, func(image abi.DeviceBinary) bool { return image.DeviceTargetSpec.String() == d.platform.backend.target })
	if i < 0 {
		return fail(abi.ErrInvalidBinary, "no image has the target %s", d.platform.backend.target)
	}
	*out = uint32(i)
	return nil
}

func deviceGetNativeHandle(d *device, out *uintptr) error { return deliver(out)(d.impl.Native()) }

func deviceCreateWithNativeHandle(native uintptr, a *adapter, _ *abi.DeviceNativeProperties, out *abi.Handle) error {
	var found *device
	for _, d := range a.devices {
		own, err := d.impl.Native()
		if err != nil {
			return err
		}
		switch {
		case own != native:
		case found == nil:
			found = d
		case found.platform.backend != d.platform.backend: // both vendors count their devices from 0
			return fail(abi.ErrInvalidValue, "both %v and %v have the native handle %#x; choose a vendor with URGO_ADAPTER", found.impl, d.impl, native)
		}
	}
	if found == nil {
		return fail(abi.ErrInvalidValue, "no device has the native handle %#x", native)
	}
	*out = found.handle()
	return nil
}

// deviceGetGlobalTimestamps gives one time twice, because events are dated by the host's clock.
func deviceGetGlobalTimestamps(_ *device, onDevice, onHost *uint64) error {
	at := uint64(now())
	store(onDevice, at)
	store(onHost, at)
	return nil
}

func enablePeerAccessExp(d, peer *device) error  { return d.impl.EnablePeerAccess(peer.impl) }
func disablePeerAccessExp(d, peer *device) error { return d.impl.DisablePeerAccess(peer.impl) }

func peerAccessGetInfoExp(d, peer *device, property abi.ExpPeerInfo) (any, error) {
	var link ur.PeerInfo
	var err error
	if d != peer {
		link, err = d.impl.PeerInfo(peer.impl)
	}
	if errors.Is(err, ur.ErrUnsupportedFeature) {
		err = nil
	}
	if property == abi.ExpPeerInfoUrPeerAtomicsSupport {
		return link.Atomics, err
	}
	return link.Access, err
}
