package gpu

import (
	"cmp"
	"os"
	"sync/atomic"
	"unsafe"

	"github.com/urgo-project/urgo/ur/driver"
)

type physical struct {
	device *device
	handle uintptr
	// imported is a copy of the descriptor that the memory came from, if it came from one.
	imported *os.File
	// lower is the [LowerRuntime]'s handle, which is known from the first mapping on.
	lower atomic.Uintptr
}

var (
	_ driver.VirtualDevice = (*device)(nil)
	_ driver.PlacingDevice = (*device)(nil)
)

func (d *device) Granularity() (driver.Granularity, error) {
	l, properties := d.lib, unsafe.Pointer(&d.physical)
	minimum, status := l.Granularity(l.rules.Anywhere, properties, l.GranularityMinimum)
	if !status.OK() {
		return driver.Granularity{}, l.Fail(status)
	}
	recommended, status := l.Granularity(l.rules.Anywhere, properties, l.GranularityRecommended)
	return driver.Granularity{Minimum: int(minimum), Recommended: int(recommended)}, l.Check(status)
}

func (d *device) Reserve(size, alignment int) (uintptr, error) {
	return d.ReserveAt(0, size, alignment)
}

func (d *device) ReserveAt(hint uintptr, size, alignment int) (uintptr, error) {
	addr, status := d.lib.Reserve(d.entered, uintptr(size), uintptr(alignment), hint, 0)
	if status.OK() {
		d.lib.reservations.add(addr, size)
	}
	return addr, d.lib.Check(status)
}

func (d *device) Unreserve(memory driver.Span) error {
	d.lib.reservations.remove(memory.Addr)
	if d.lib.rules.QuarantineAddresses {
		return d.freeAddresses(d.quarantine.add(memory)...)
	}
	return d.freeAddresses(memory)
}

func (d *device) freeAddresses(ranges ...driver.Span) (err error) {
	for _, r := range ranges {
		err = cmp.Or(err, d.lib.Check(d.lib.Unreserve(d.entered, r.Addr, uintptr(r.Size))))
	}
	return err
}

func (d *device) NewPhysicalMemory(size int) (driver.PhysicalMemory, error) {
	handle, status := d.lib.PhysicalCreate(d.entered, uintptr(size), unsafe.Pointer(&d.physical), 0)
	if !status.OK() {
		return nil, d.lib.Fail(status)
	}
	return &physical{device: d, handle: handle}, nil
}

func (d *device) SetAccess(mapping driver.Span, access driver.Access) error {
	l := d.lib
	if l.rules.AccessBelow {
		if found, err := l.rules.Lower.SetAccess(d.info.PCIAddress, mapping, access); found {
			return err
		}
	}
	rule := AccessRule{LocationType: l.LocationDevice, Device: d.handle, Flags: l.AccessNone}
	switch access {
	case driver.AccessRead:
		rule.Flags = l.AccessRead
	case driver.AccessReadWrite:
		rule.Flags = l.AccessReadWrite
	}
	return l.checkReach(l.SetAccess(d.entered, mapping.Addr, uintptr(mapping.Size), unsafe.Pointer(&rule), 1))
}

func (p *physical) Map(at driver.Span) error {
	err := p.mapAt(at)
	if err == nil {
		return nil
	}
	if p.imported != nil {
		err.Detail += "; check that the size is that of the exported memory"
	}
	return err
}

func (p *physical) mapAt(at driver.Span) *driver.Error {
	l := p.device.lib
	if status := l.Map(p.device.entered, at.Addr, uintptr(at.Size), 0, p.handle, 0); !status.OK() {
		return l.Fail(status)
	}
	if l.rules.Lower == nil {
		return nil
	}
	handle, mapped := l.rules.Lower.HandleAt(at.Addr)
	if !mapped {
		return &driver.Error{Result: driver.ErrInvalidValue, Detail: l.MapProc.Name + " reported success but mapped nothing"}
	}
	p.lower.Store(handle)
	return nil
}

func (p *physical) Unmap(at driver.Span) error {
	d := p.device
	return d.lib.Check(d.lib.Unmap(d.entered, at.Addr, uintptr(at.Size)))
}

func (p *physical) Close() error {
	l, leaks := p.device.lib, p.device.lib.rules.LeaksCreated
	if p.imported != nil {
		defer p.imported.Close()
		leaks = l.rules.LeaksImported
	}
	var unknown error
	if leaks && p.lower.Load() == 0 {
		unknown = p.mapBriefly()
	}
	err := l.Check(l.PhysicalRelease(p.device.entered, p.handle))
	if handle := p.lower.Load(); leaks && handle != 0 && err == nil {
		err = l.rules.Lower.Release(handle)
	}
	return cmp.Or(err, unknown)
}

// mapBriefly learns the lower runtime's handle, which only a mapping reveals. It maps
// the least that it can, since an importer may have been wrong about the size.
func (p *physical) mapBriefly() error {
	d := p.device
	unit, err := d.Granularity()
	if err != nil {
		return err
	}
	at := driver.Span{Size: unit.Minimum}
	if at.Addr, err = d.Reserve(at.Size, at.Size); err != nil {
		return err
	}
	if err := p.mapAt(at); err != nil {
		return cmp.Or[error](err, d.Unreserve(at))
	}
	return cmp.Or(p.Unmap(at), d.Unreserve(at))
}
