package adapter

import (
	"cmp"
	"errors"

	"github.com/urgo-project/urgo/cmd/libur_adapter/internal/abi"
	"github.com/urgo-project/urgo/internal/round"
	"github.com/urgo-project/urgo/ur"
)

type physicalMemory struct {
	object
	site
	impl       *ur.PhysicalMemory
	properties abi.PhysicalMemProperties
}

func physicalMemCreate(c *context, d *device, size int, properties *abi.PhysicalMemProperties, out *abi.Handle) error {
	impl, err := c.impl.NewPhysicalMemory(d.impl, size)
	if err != nil {
		return recode(err, ur.ErrInvalidUSMSize, abi.ErrInvalidSize)
	}
	p := &physicalMemory{site: site{c, d}, impl: impl, properties: abi.PhysicalMemProperties{Stype: abi.StructureTypePhysicalMemProperties}}
	if properties != nil {
		p.properties.Flags = properties.Flags
	}
	c.retain()
	*out = c.adapter.publish(p, abi.KindPhysicalMem)
	return nil
}

func (p *physicalMemory) end() error { return errors.Join(p.impl.Close(), release(p.context)) }

func physicalMemGetInfo(p *physicalMemory, property abi.PhysicalMemInfo) (any, error) {
	return choose(property, map[abi.PhysicalMemInfo]any{
		abi.PhysicalMemInfoContext:        p.context.handle(),
		abi.PhysicalMemInfoDevice:         p.device.handle(),
		abi.PhysicalMemInfoSize:           p.impl.Size(),
		abi.PhysicalMemInfoProperties:     bytesOf(p.properties),
		abi.PhysicalMemInfoReferenceCount: p.references(),
	})
}

// virtualMemGranularityGetInfo answers for all the context's devices unless it is given one.
func virtualMemGranularityGetInfo(c *context, d *device, _ int, property abi.VirtualMemGranularityInfo) (any, error) {
	devices := c.devices
	if d != nil {
		if err := c.has(d); err != nil {
			return nil, err
		}
		devices = []*device{d}
	}
	return granularity(devices, property == abi.VirtualMemGranularityInfoRecommended)
}

func granularity(devices []*device, recommended bool) (size int, err error) {
	for _, d := range devices {
		unit, err := d.impl.Granularity()
		if err != nil {
			return 0, err
		}
		size = max(size, unit.Minimum, only(recommended, unit.Recommended))
	}
	return size, nil
}

// reservedSize rounds up, because SYCL tells programs that on CUDA whole pages will do.
func (c *context) reservedSize(size int) (int, error) {
	unit, err := granularity(c.devices, false)
	if err != nil {
		return 0, err
	}
	return round.Up(size, unit), nil
}

func virtualMemReserve(c *context, hint uintptr, size int, out *uintptr) error {
	size, err := c.reservedSize(size)
	if err != nil {
		return err
	}
	m, err := c.impl.ReserveAt(hint, size)
	return deliver(out)(m.Addr(), err)
}

// withRange does something to a range of a reservation.
func (c *context) withRange(addr uintptr, size int, do func(ur.Memory) error) error {
	info, err := c.impl.PointerInfo(addr)
	c.mu.Lock()
	usm := c.allocations[info.Base] != nil
	c.mu.Unlock()
	if err != nil || usm {
		return cmp.Or(err, fail(abi.ErrInvalidMemObject, "%#x is USM, not a reservation", addr))
	}
	m, err := c.impl.MemoryAt(addr, size)
	if err != nil {
		return err
	}
	return do(m)
}

func virtualMemFree(c *context, addr uintptr, size int) error {
	size, err := c.reservedSize(size)
	if err != nil {
		return err
	}
	return c.withRange(addr, size, ur.Memory.Free)
}

func virtualMemMap(c *context, addr uintptr, size int, p *physicalMemory, offset int, flags abi.VirtualMemAccessFlags) error {
	switch {
	case offset+size > p.impl.Size():
		return fail(abi.ErrInvalidSize, "%d bytes at %d leave the physical memory's %d", size, offset, p.impl.Size())
	case size != p.impl.Size():
		return fail(abi.ErrUnsupportedFeature, "the drivers map physical memory only as a whole")
	}
	return c.withRange(addr, size, func(m ur.Memory) error {
		if err := m.Map(p.impl); err != nil {
			return err
		}
		if err := c.setAccess(m, flags); err != nil {
			return errors.Join(err, m.Unmap(forever))
		}
		return nil
	})
}

func virtualMemUnmap(c *context, addr uintptr, size int) error {
	return c.withRange(addr, size, func(m ur.Memory) error { return m.Unmap(forever) })
}

func virtualMemSetAccess(c *context, addr uintptr, size int, flags abi.VirtualMemAccessFlags) error {
	return c.withRange(addr, size, func(m ur.Memory) error { return c.setAccess(m, flags) })
}

// setAccess covers every device of the context that has a path to the memory.
func (c *context) setAccess(m ur.Memory, flags abi.VirtualMemAccessFlags) error {
	access := ur.AccessNone
	if flags&abi.VirtualMemAccessFlagReadWrite != 0 {
		access = ur.AccessReadWrite
	} else if flags&abi.VirtualMemAccessFlagReadOnly != 0 {
		access = ur.AccessRead
	}
	for _, d := range c.devices {
		if err := m.SetAccess(d.impl, access); err != nil && (d.impl == m.Device() || !errors.Is(err, ur.ErrPeerAccessUnsupported)) {
			return err
		}
	}
	return nil
}

func virtualMemGetInfo(c *context, addr uintptr, size int, _ abi.VirtualMemInfo) (any, error) {
	access := ur.AccessNone
	err := c.withRange(addr, size, func(m ur.Memory) (err error) {
		access, err = m.Access(cmp.Or(m.Device(), c.devices[0].impl))
		return err
	})
	// SYCL takes no flag at all to mean no access.
	return map[ur.Access]abi.VirtualMemAccessFlags{
		ur.AccessRead: abi.VirtualMemAccessFlagReadOnly, ur.AccessReadWrite: abi.VirtualMemAccessFlagReadWrite,
	}[access], err
}
