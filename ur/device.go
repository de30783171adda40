package ur

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/urgo-project/urgo/ur/driver"
	"github.com/urgo-project/urgo/ur/internal/reclaim"
	"github.com/urgo-project/urgo/ur/internal/stream"
)

// UUID identifies a device in every process. It is zero if the device has none.
type UUID = driver.UUID

// Device is one GPU, real or simulated.
type Device struct {
	handle
	impl     driver.Device
	info     DeviceInfo
	platform *Platform
	index    int
	name     string
	node     int // the nearest NUMA node

	hardware  *reclaim.Hardware // what every runtime shares of it
	streams   *stream.Device
	sanitizer driver.Sanitizer // nil unless the device checks for data races
	// peers has an entry for each device of the runtime, by index. It is nil unless this runtime
	// has enabled access to that device, and then points at the stack that did, if stacks are kept.
	peers []atomic.Pointer[string]

	retaining sync.Mutex // guards retained
	retained  bool
}

func (p *Platform) newDevice(impl driver.Device, number int) *Device {
	rt := p.runtime
	d := &Device{impl: impl, info: impl.Info().Clone(), platform: p, index: len(rt.devices)}
	kind := p.adapter.info.Name
	if d.info.Logical {
		kind += "-logical"
	}
	d.name, d.node = fmt.Sprintf("%s:%d", kind, number), p.nodeOf(d.info)
	// A device is valid while its runtime is open. It has no end of its own, so calls do not hold it.
	d.scope, d.life = scope{runtime: rt, device: d}, rt.life
	d.sanitizer = sanitizerOf(impl)
	d.hardware = reclaim.Join(impl, d.info)
	d.streams = stream.NewDevice(impl, d.hardware.Traffic, d.Supports(CapabilityQueueCancel), d.blame)
	return d
}

// placeOf returns the GPUs behind some devices, which must be idle before memory of theirs goes back
// to the driver.
func placeOf(devices ...*Device) reclaim.Place {
	var place reclaim.Place
	for _, d := range devices {
		place = place.With(d.hardware)
	}
	return place
}

// Platform returns the device's platform.
func (d *Device) Platform() *Platform { return orZero(d).platform }

// Index returns the device's place in [Runtime.Devices].
func (d *Device) Index() int { return orZero(d).index }

// String returns the adapter's name and the device's number in it, such as "cuda:0", or
// "cuda-logical:0" for a logical device.
func (d *Device) String() string { return cmp.Or(orZero(d).name, "nil device") }

// Supports reports whether the device has a capability. [DeviceInfo] says why it does not.
func (d *Device) Supports(capability Capability) bool {
	return d != nil && slices.Contains(d.info.Capabilities, capability)
}

func (d *Device) require(capability Capability) error {
	if d.Supports(capability) {
		return nil
	}
	why := cmp.Or(d.info.Unsupported[capability], "the adapter does not declare it")
	return d.blame(failf(ErrUnsupportedFeature, "%v: %s", capability, why))
}

// retain prepares the device for work until the runtime ends. It is put off until
// the first use, because it can take a second and a good part of the device's memory.
func (d *Device) retain() error {
	d.retaining.Lock()
	defer d.retaining.Unlock()
	if d.retained {
		return nil
	}
	err := d.impl.Retain()
	d.retained = err == nil
	return d.blame(err)
}

// use runs a call that needs the device retained, for a caller with no context that keeps it so.
func (d *Device) use(call func() error) error {
	rt := d.scope.runtime
	if rt.hold(&d.scope) != flawless {
		return argumentf("device", ErrInvalidDevice, "belongs to a closed runtime")
	}
	defer rt.leave()
	if err := d.retain(); err != nil {
		return err
	}
	return call()
}

// release undoes newDevice and retain, when the runtime has ended.
func (d *Device) release() error {
	defer d.hardware.Leave()
	if !d.retained {
		return nil
	}
	return d.blame(cmp.Or(d.streams.CloseEvents(), d.impl.Release()))
}

func (d *Device) availableMemory() (size int, err error) {
	err = d.use(func() (err error) {
		size, err = d.impl.AvailableMemory()
		return err
	})
	return size, err
}

// feature returns the interface through which d offers a capability.
func feature[I any](d *Device, capability Capability) (impl I, err error) {
	if err := d.require(capability); err != nil {
		return impl, err
	}
	impl, err = extension[I](d.impl)
	return impl, d.blame(err)
}
