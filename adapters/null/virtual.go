package null

import (
	"cmp"
	"os"
	"sync/atomic"

	"github.com/urgo-project/urgo/adapters/null/internal/shm"
	"github.com/urgo-project/urgo/adapters/null/internal/space"
	"github.com/urgo-project/urgo/ur/driver"
)

const physicalLabel = "physical"

var (
	_ driver.VirtualDevice = (*device)(nil)
	_ driver.PlacingDevice = (*device)(nil)
	_ driver.SharingDevice = (*device)(nil)
)

func (d *device) Granularity() (driver.Granularity, error) {
	if err := d.enter(driver.OpVirtualDeviceGranularity); err != nil {
		return driver.Granularity{}, err
	}
	return driver.Granularity{Minimum: space.Granularity, Recommended: space.Granularity}, nil
}

// enterGranular is enterWorking for a call that takes a size of virtual memory.
func (d *device) enterGranular(op driver.Op, size int) error {
	if err := d.enterWorking(op); err != nil {
		return err
	}
	if size < 1 || size%space.Granularity != 0 {
		return driver.Errorf(driver.ErrInvalidSize, "%d is not a multiple of the granularity, %d", size, space.Granularity)
	}
	return nil
}

func (d *device) Reserve(size, alignment int) (uintptr, error) {
	return d.reserve(driver.OpVirtualDeviceReserve, 0, size, alignment)
}

func (d *device) ReserveAt(hint uintptr, size, alignment int) (uintptr, error) {
	return d.reserve(driver.OpPlacingDeviceReserveAt, hint, size, alignment)
}

func (d *device) reserve(op driver.Op, hint uintptr, size, alignment int) (uintptr, error) {
	if err := d.enterGranular(op, size); err != nil {
		return 0, err
	}
	a, err := d.machine.space.Reserve(hint, size, alignment, d.index)
	if err != nil {
		return 0, driver.Errorf(driver.ErrOutOfDeviceMemory, "there are not enough addresses: %v", err)
	}
	return a.Base, nil
}

func (d *device) Unreserve(memory driver.Span) error {
	return d.remove(driver.OpVirtualDeviceUnreserve, space.Reserved, memory)
}

func (d *device) SetAccess(mapping driver.Span, access driver.Access) error {
	if err := d.enterWorking(driver.OpVirtualDeviceSetAccess); err != nil {
		return err
	}
	var m *space.Mapping
	if a := d.machine.space.Find(mapping.Addr); a != nil {
		m = a.Mapping(mapping.Addr)
	}
	switch {
	case m == nil || m.Base != mapping.Addr || m.Size != mapping.Size:
		return driver.Errorf(driver.ErrInvalidOperation, "no mapping has %d bytes at %#x", mapping.Size, mapping.Addr)
	case access != driver.AccessNone && m.Owner != d.index && !d.machine.fabric.Info(d.index, m.Owner).Access:
		return driver.Errorf(driver.ErrPeerAccessUnsupported, "there is no link from %v to %v", d, d.machine.devices[m.Owner])
	}
	m.SetAccess(d.index, access)
	return nil
}

type physicalMemory struct {
	object
	memory   *space.Physical
	charged  int // imported memory counts in the process that made it
	mappings atomic.Int64
}

func (d *device) NewPhysicalMemory(size int) (driver.PhysicalMemory, error) {
	if err := d.enterGranular(driver.OpVirtualDeviceNewPhysicalMemory, size); err != nil {
		return nil, err
	}
	if err := d.charge(size); err != nil {
		return nil, err
	}
	file, err := shm.Create(physicalLabel, size)
	if err != nil {
		d.refund(size)
		return nil, hostFailure(err)
	}
	return d.physical(d.machine.space.NewPhysical(file, size, d.index), size), nil
}

func (d *device) physical(memory *space.Physical, charged int) *physicalMemory {
	p := &physicalMemory{memory: memory, charged: charged}
	p.open(d, &d.machine.physicals)
	return p
}

// hostFailure turns an error of the operating system into a driver's. Most often the process has run
// out of descriptors.
func hostFailure(err error) error {
	if err == nil {
		return nil
	}
	return driver.Errorf(driver.ErrOutOfResources, "%v", err)
}

func (p *physicalMemory) Map(at driver.Span) error {
	if err := p.device.enterWorking(driver.OpPhysicalMemoryMap); err != nil {
		return err
	}
	if at.Size != p.memory.Size {
		return driver.Errorf(driver.ErrInvalidSize, "the physical memory has %d bytes, not %d", p.memory.Size, at.Size)
	}
	if err := p.device.machine.space.Map(p.memory, at.Addr); err != nil {
		return err
	}
	p.mappings.Add(1)
	p.device.machine.checker.noteOrigin(at.Addr)
	return nil
}

func (p *physicalMemory) Unmap(at driver.Span) error {
	planned := p.device.enter(driver.OpPhysicalMemoryUnmap)
	err := p.device.machine.space.Unmap(p.memory, at.Addr)
	if err == nil {
		p.mappings.Add(-1)
	}
	return cmp.Or(planned, err)
}

func (p *physicalMemory) Close() error {
	err := p.close(driver.OpPhysicalMemoryClose)
	if p.memory.File.Close() == nil { // only the first time
		p.device.refund(p.charged)
	}
	if n := p.mappings.Load(); n > 0 && err == nil {
		return driver.Errorf(driver.ErrInvalidOperation, "physical memory was closed with %d mappings", n)
	}
	return err
}

func (d *device) ExportPhysicalMemory(physical driver.PhysicalMemory) (*os.File, error) {
	if err := d.enterWorking(driver.OpSharingDeviceExportPhysicalMemory); err != nil {
		return nil, err
	}
	file, err := d.machine.space.ExportPhysical(physical.(*physicalMemory).memory)
	return file, hostFailure(err)
}

func (d *device) ImportPhysicalMemory(fd, size int) (driver.PhysicalMemory, error) {
	if err := d.enterWorking(driver.OpSharingDeviceImportPhysicalMemory); err != nil {
		return nil, err
	}
	if shm.Label(fd) != physicalLabel {
		return nil, driver.Errorf(driver.ErrInvalidValue, "descriptor %d is not physical memory of a simulated device", fd)
	}
	file, err := shm.Duplicate(fd)
	if err != nil {
		return nil, hostFailure(err)
	}
	info, err := file.Stat()
	if err == nil && info.Size() == int64(size) {
		var memory *space.Physical
		if memory, err = d.machine.space.ImportPhysical(file, size, d.index); err == nil {
			return d.physical(memory, 0), nil
		}
	}
	_ = file.Close()
	if err != nil {
		return nil, hostFailure(err)
	}
	return nil, driver.Errorf(driver.ErrInvalidValue, "the exported memory has %d bytes, not %d", info.Size(), size)
}
