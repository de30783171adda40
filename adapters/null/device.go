package null

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/urgo-project/urgo/adapters/null/internal/stream"
	"github.com/urgo-project/urgo/adapters/null/internal/topology"
	"github.com/urgo-project/urgo/ur/driver"
)

type device struct {
	machine *machine
	index   int
	info    driver.DeviceInfo
	hung    bool
	engine  atomic.Pointer[stream.Engine] // a new one clears a fault
	events  sync.Map                      // a native handle to the open *event
	streams sync.Map                      // a native handle to the open *queue that owns it
	heap    ptxHeap

	mu        sync.Mutex
	holders   int
	used      int       // bytes of device memory
	byDefault *sequence // the default stream, from its first use to the last Release
}

var _ driver.ProgramDevice = (*device)(nil)

func newDevice(m *machine, index int, description topology.Device) *device {
	const label = " (simulated)"
	d := &device{machine: m, index: index, hung: description.Hung, info: driver.DeviceInfo{
		Name:            strings.TrimSuffix(description.Name, label) + label,
		Vendor:          vendor,
		Architecture:    adapterName,
		UUID:            description.UUID,
		PCIAddress:      description.PCIAddress,
		Simulated:       true,
		MemorySize:      description.Memory,
		ComputeUnits:    computeUnits,
		SubGroupSize:    32,
		MaxGroupSize:    1024,
		MaxGroupDims:    [3]int{1024, 1024, 64},
		MaxGroups:       [3]int{1<<31 - 1, 65535, 65535},
		LocalMemorySize: description.LocalMemory,
		ChecksAccess:    true,
		RDMA:            description.RDMAInfo(),
		Unsupported:     map[driver.Capability]string{},

		// Programs size their work by these, and divide by them. They are an H100's, and limit nothing here.
		ConstantMemorySize: 64 << 10,
		CacheSize:          50 << 20,
		RegistersPerGroup:  64 << 10,
		ClockMHz:           1980,
		MemoryClockMHz:     2619,
		MemoryBusWidth:     5120,
	}}
	for _, c := range driver.CapabilityValues() {
		if reason := description.Lacks(c); reason != "" {
			d.info.Unsupported[c] = reason
		} else {
			d.info.Capabilities = append(d.info.Capabilities, c)
		}
	}
	d.heap = ptxHeap{space: m.space, owner: index, blocks: map[uintptr]int{}}
	d.engine.Store(stream.NewEngine(m.lag, &m.clock))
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
	d.holders++
	if d.holders == 1 {
		d.engine.Store(stream.NewEngine(d.machine.lag, &d.machine.clock))
		d.machine.retained.Add(1)
		if k := d.machine.checker; k != nil {
			k.restart()
		}
		d.machine.space.Prepare()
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
	d.holders--
	if d.holders > 0 {
		return err
	}
	if d.byDefault != nil {
		d.byDefault.end()
		d.byDefault = nil
	}
	d.heap.freeAll()
	if d.machine.retained.Add(-1) == 0 {
		if k := d.machine.checker; k != nil {
			err = cmp.Or(err, k.unreported())
		}
		d.machine.space.Trim()
	}
	return err
}

// fault returns the error with which a command stops the device.
func (d *device) fault(command string, cause error) error {
	detail := cause.Error()
	if refusal, ok := errors.AsType[*driver.Error](cause); ok {
		detail = refusal.Detail
	}
	return driver.Errorf(driver.ErrDeviceFault, "%s on %v: %s", command, d, detail)
}

// An object is anything with a Close, counted until it is closed.
type object struct {
	device *device
	handle uintptr
	count  *atomic.Int64
	closed atomic.Bool
}

func (o *object) open(d *device, count *atomic.Int64) {
	o.device, o.handle, o.count = d, lastHandle.Add(1), count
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
