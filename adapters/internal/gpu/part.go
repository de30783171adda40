package gpu

import (
	"slices"
	"sync"

	"github.com/urgo-project/urgo/adapters/internal/ffi"
	"github.com/urgo-project/urgo/ur/driver"
)

// A part of a device, which package logical shows as a device of its own, is a second device value
// with a partition of the compute units. It works in the whole device's context, so memory, modules
// and events belong to all parts alike. Only its streams and the launches of its graphs are made in
// the partition's context, which keeps their kernels to its compute units.

// Partitioner is a [Backend] whose driver may be able to divide a device.
type Partitioner interface {
	// Partitions returns count sets of equally many compute units, or says why it cannot.
	Partitions(device int32, count int) ([]Partition, error)
}

// Partition is some of a device's compute units.
type Partition interface {
	ComputeUnits() int
	// Open makes its context, which lasts until Close. The device is retained all that time.
	Open() (context uintptr, err error)
	Close() error
}

// confinement is the partition of a part, and the Caller that enters its context.
type confinement struct {
	Partition
	context uintptr

	mu      sync.Mutex // CUDA lets only one thread at a time have such a context current
	entered ffi.Caller
}

func (c *confinement) Call(frame *ffi.Frame) ffi.Status {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.entered.Call(frame)
}

var _ driver.DivisibleDevice = (*device)(nil)

func (d *device) Divide(count int) ([]driver.Device, error) {
	l := d.lib
	partitioner, ok := l.backend.(Partitioner)
	if !ok || d.confinement != nil {
		return nil, driver.Errorf(driver.ErrUnsupportedFeature, "%s has no green contexts for this device", l.vendor.Platform)
	}
	partitions, err := partitioner.Partitions(d.handle, count)
	if err != nil {
		return nil, err
	}
	parts := make([]driver.Device, count)
	for i, partition := range partitions {
		part, err := l.describe(int32(slices.Index(l.devices, d)))
		if err != nil {
			return nil, err
		}
		part.confinement, part.info.ComputeUnits = &confinement{Partition: partition}, partition.ComputeUnits()
		parts[i] = part
	}
	return parts, nil
}

// confined returns the Caller for the calls that decide where kernels will run.
func (d *device) confined() ffi.Caller {
	if d.confinement == nil {
		return d.entered
	}
	return d.confinement
}

// confine opens the partition of a part, for its first holder.
func (d *device) confine() (err error) {
	if c := d.confinement; c != nil {
		c.context, err = c.Open()
		c.entered = d.lib.backend.Enter(c.context, &relaxed{d.lib, ffi.Direct{}})
	}
	return err
}

func (d *device) unconfine() error {
	if d.confinement == nil {
		return nil
	}
	return d.confinement.Close()
}

// ownsStream reports whether a created stream is of the device's context or of its partition's.
func (d *device) ownsStream(stream uintptr) (bool, error) {
	if c := d.confinement; c != nil {
		c.mu.Lock()
		owned, err := d.lib.backend.Owns(c.context, stream)
		c.mu.Unlock()
		if owned || err != nil {
			return owned, err
		}
	}
	return d.lib.backend.Owns(d.context, stream)
}
