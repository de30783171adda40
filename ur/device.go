package ur

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/urgo-project/urgo/ur/driver"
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

	mu       sync.Mutex
	retained bool

	events      [2]eventPool             // plain and timed
	peers       []atomic.Pointer[string] // by index: where this runtime enabled access, or nil
	sharedBytes atomic.Int64
	fault       atomic.Pointer[error] // the first that a wait has seen
}

// Platform returns the device's platform.
func (d *Device) Platform() *Platform { return orZero(d).platform }

// Index returns the device's place in [Runtime.Devices].
func (d *Device) Index() int { return orZero(d).index }

// String returns the adapter's name and the device's number in it, such as "cuda:0".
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

// stop notes that the device runs nothing any more.
func (d *Device) stop(fault error) { d.fault.CompareAndSwap(nil, new(d.blame(fault))) }

// health returns the device's fault, for a call that does not ask the driver.
func (d *Device) health() error {
	if fault := d.fault.Load(); fault != nil {
		return *fault
	}
	return nil
}

// retain prepares the device for work until the runtime ends. It is put off until
// the first use, because it can take a second and a good part of the device's memory.
func (d *Device) retain() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.retained {
		return nil
	}
	err := d.impl.Retain()
	d.retained = err == nil
	return d.blame(err)
}

// use runs a call that has no context to keep the device retained.
func (d *Device) use(call func() error) error {
	rt := d.scope.runtime
	if rt.acquire(&d.scope) != healthy {
		return argumentf("device", ErrInvalidDevice, "belongs to a closed runtime")
	}
	defer rt.release()
	if err := d.retain(); err != nil {
		return err
	}
	return call()
}

// retire undoes retain.
func (d *Device) retire() error {
	if !d.retained {
		return nil
	}
	return d.blame(cmp.Or(d.events[0].close(), d.events[1].close(), d.impl.Release()))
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
