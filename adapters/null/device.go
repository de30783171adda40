package null

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/urgo-project/urgo/adapters/null/internal/stream"
	"github.com/urgo-project/urgo/adapters/null/internal/topology"
	"github.com/urgo-project/urgo/ur/driver"
)

// maxPinned is the largest host allocation. Real pinned memory cannot exceed the
// host's own, while untouched addresses could go on for terabytes.
const maxPinned = 1 << 40

type device struct {
	machine *machine
	index   int
	info    driver.DeviceInfo
	engine  atomic.Pointer[stream.Engine] // a new one clears a fault

	mu      sync.Mutex
	holders int
	used    int // bytes of device memory
}

var (
	_ driver.PeerDevice    = (*device)(nil)
	_ driver.ProgramDevice = (*device)(nil)
)

func newDevice(m *machine, index int, description topology.Device) *device {
	name := description.Name
	if !strings.Contains(name, "simulated") {
		name += " (simulated)"
	}
	id := sha256.Sum256(fmt.Appendf(nil, "urgo null device %d", index))
	d := &device{machine: m, index: index, info: driver.DeviceInfo{
		Name:            name,
		Vendor:          vendor,
		Architecture:    adapterName,
		UUID:            driver.UUID(id[:16]),
		PCIAddress:      fmt.Sprintf("0000:%02x:00.0", index),
		Simulated:       true,
		MemorySize:      description.Memory,
		ComputeUnits:    1,
		SubGroupSize:    32,
		MaxGroupSize:    1024,
		MaxGroupDims:    [3]int{1024, 1024, 64},
		MaxGroups:       [3]int{1<<31 - 1, 65535, 65535},
		LocalMemorySize: 48 << 10,
		ChecksAccess:    true,
		Capabilities:    slices.DeleteFunc(driver.CapabilityValues(), func(c driver.Capability) bool { return !description.Has(c) }),
		Unsupported:     description.Unsupported,
	}}
	d.engine.Store(stream.NewEngine(m.lag))
	return d
}

func (d *device) String() string { return fmt.Sprintf("%s:%d", adapterName, d.index) }

func (d *device) Info() driver.DeviceInfo { return d.info.Clone() }

// enter begins every call that can fail: it counts it and returns any planned failure.
func (d *device) enter(op driver.Op) error {
	err := d.machine.calls.enter(op)
	if errors.Is(err, driver.ErrDeviceFault) || errors.Is(err, driver.ErrDeviceLost) {
		// These two promise that nothing is running, so make it true.
		engine := d.engine.Load()
		engine.Fail(err)
		return engine.Err()
	}
	return err
}

// enterWorking is enter for a call that needs the device retained and without a fault.
func (d *device) enterWorking(op driver.Op) error {
	if err := d.enter(op); err != nil {
		return err
	}
	d.mu.Lock()
	retained := d.holders > 0
	d.mu.Unlock()
	if !retained {
		return d.notRetained()
	}
	return d.engine.Load().Err()
}

func (d *device) notRetained() error {
	return driver.Errorf(driver.ErrInvalidOperation, "%v is not retained", d)
}

func (d *device) Retain() error {
	if err := d.enter(driver.OpDeviceRetain); err != nil {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.holders++; d.holders == 1 {
		d.engine.Store(stream.NewEngine(d.machine.lag))
		d.machine.retained.Add(1)
	}
	return nil
}

func (d *device) Release() error {
	err := d.enter(driver.OpDeviceRelease)
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.holders == 0 {
		return d.notRetained()
	}
	if d.holders--; d.holders == 0 && d.machine.retained.Add(-1) == 0 {
		d.machine.space.Trim()
	}
	return err
}

func (d *device) FreeMemory() (int, error) {
	if err := d.enter(driver.OpDeviceFreeMemory); err != nil {
		return 0, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.info.MemorySize - d.used, nil
}

func (d *device) Alloc(request driver.AllocRequest) (uintptr, error) {
	if err := d.enterWorking(driver.OpDeviceAlloc); err != nil {
		return 0, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	switch free := d.info.MemorySize - d.used; {
	case request.Kind == driver.MemoryDevice && request.Size > free:
		return 0, driver.Errorf(driver.ErrOutOfDeviceMemory, "%d bytes are wanted and %v has %d free", request.Size, d, free)
	case request.Kind == driver.MemoryHost && request.Size > maxPinned:
		return 0, driver.Errorf(driver.ErrOutOfHostMemory, "%d bytes are wanted and the limit is 1 TiB", request.Size)
	}
	a, err := d.machine.space.Alloc(request.Size, request.Kind, d.index)
	if err != nil {
		return 0, driver.Errorf(driver.ErrOutOfHostMemory, "%v", err)
	}
	if a.Kind == driver.MemoryDevice {
		d.used += a.Size
	}
	return a.Base, nil
}

func (d *device) Free(memory driver.Span) error {
	err := d.enter(driver.OpDeviceFree)
	a := d.machine.space.Free(memory.Addr, memory.Size)
	if a == nil {
		return driver.Errorf(driver.ErrInvalidMemObject, "no allocation has %d bytes at %#x", memory.Size, memory.Addr)
	}
	if a.Kind == driver.MemoryDevice {
		owner := d.machine.devices[a.Owner].(*device)
		owner.mu.Lock()
		defer owner.mu.Unlock()
		owner.used -= a.Size
	}
	return err
}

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

// fault returns the error with which a command stops the device.
func (d *device) fault(command string, cause error) error {
	detail := cause.Error()
	if refusal, ok := errors.AsType[*driver.Error](cause); ok {
		detail = refusal.Detail
	}
	return driver.Errorf(driver.ErrDeviceFault, "%s on %v: %s", command, d, detail)
}

// An object is a queue, an event or a program, counted until it is closed.
type object struct {
	device *device
	count  *atomic.Int64
	closed atomic.Bool
}

func (o *object) open(d *device, count *atomic.Int64) {
	o.device, o.count = d, count
	count.Add(1)
}

// close gives the object up even if the call fails. It refuses a second close, which
// would otherwise hide a leak from the count.
func (o *object) close(op driver.Op) error {
	err := o.device.enter(op)
	if o.closed.Swap(true) {
		return driver.Errorf(driver.ErrInvalidOperation, "%v was called twice", op)
	}
	o.count.Add(-1)
	return err
}
