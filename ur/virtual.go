package ur

import (
	"cmp"
	"context"
	"slices"

	"github.com/urgo-project/urgo/ur/driver"
)

func (c *Context) reserve(size int) (Memory, error) {
	alignment := 1
	for _, d := range c.devices {
		unit, err := d.granularity()
		if err == nil {
			err = checkMultiple(size, unit.Minimum)
		}
		if err != nil {
			return Memory{}, err
		}
		alignment = max(alignment, unit.Minimum, unit.Recommended)
	}
	impl := c.devices[0].impl.(driver.VirtualDevice)
	addr, err := impl.Reserve(size, alignment)
	if err != nil {
		return Memory{}, err
	}
	r := &reservation{}
	release := func() error {
		return c.platform.whenIdle(r.mappings.size(), func() error {
			return cmp.Or(r.mappings.unmap(), impl.Unreserve(driver.Span{Addr: addr, Size: size, Kind: MemoryDevice}))
		})
	}
	// It belongs to no one device, like the memory of the host's arena.
	return (&allocation{home: c.host, addr: addr, size: size, kind: MemoryDevice, origin: &origin{release: release, reservation: r}}).publish()
}

// lockReservation returns the locked reservation of which m is a view.
func (m Memory) lockReservation() (*reservation, error) {
	r := m.reservation()
	if r == nil {
		return nil, argumentf("memory", ErrInvalidMemObject, "does not come from Reserve")
	}
	r.mu.Lock()
	return r, nil
}

func (m Memory) doMap(p *PhysicalMemory) error {
	r, err := m.lockReservation()
	if err != nil {
		return err
	}
	defer r.mu.Unlock()
	from, to := r.touching(m.offset, m.size)
	switch {
	case m.size != p.size:
		return argumentf("physical", ErrInvalidSize, "has %d bytes, but the view has %d", p.size, m.size)
	case m.offset%p.unit != 0:
		return argumentf("memory", ErrInvalidSize, "starts at byte %d, which is not a multiple of the granularity, %d", m.offset, p.unit)
	case from < to:
		return argumentf("memory", ErrInvalidOperation, "overlaps the mapping at byte %d", r.mappings[from].offset)
	}
	if err := p.impl.Map(m.driver()); err != nil {
		return p.scope.device.blame(err)
	}
	p.life.pin()
	r.mappings = slices.Insert(r.mappings, from, &mapping{offset: m.offset, span: m.driver(), physical: p, access: map[*Device]Access{}})
	return nil
}

func (m Memory) unmap(ctx context.Context) error {
	r, err := m.lockReservation()
	if err != nil {
		return err
	}
	defer r.mu.Unlock()
	list, err := r.exactly(m)
	if err != nil {
		return err
	}
	// New commands are turned away first, so that the fence covers all that got in.
	list.setLeaving(true)
	r.mu.Unlock()
	if err = await(ctx, list.unused); err == nil {
		err = await(ctx, m.where().context.streams.fence().passed)
	}
	r.mu.Lock()
	if err != nil {
		list.setLeaving(false)
		return err
	}
	from, to := r.touching(m.offset, m.size)
	r.mappings = slices.Delete(r.mappings, from, to)
	return list.unmap()
}

func (list mappings) setLeaving(leaving bool) {
	for _, m := range list {
		m.leaving = leaving
	}
}

func (list mappings) unmap() (err error) {
	for _, m := range list {
		err = cmp.Or(err, m.physical.scope.device.blame(m.physical.impl.Unmap(m.span)), m.physical.drop())
	}
	return err
}

func (m Memory) setAccess(d *Device, access Access) error {
	r, err := m.lockReservation()
	if err != nil {
		return err
	}
	defer r.mu.Unlock()
	list, err := r.exactly(m)
	if err != nil {
		return err
	}
	for _, mapped := range list {
		if owner := mapped.physical.scope.device; owner != d && access != AccessNone {
			if err := d.requirePath(owner); err != nil {
				return d.blame(err)
			}
		}
	}
	for _, mapped := range list {
		if mapped.access[d] == access {
			continue
		}
		if err := d.impl.(driver.VirtualDevice).SetAccess(mapped.span, access); err != nil {
			return d.blame(err)
		}
		mapped.access[d] = access
	}
	return nil
}

func (m Memory) access(d *Device) (Access, error) {
	r, err := m.lockReservation()
	if err != nil {
		return AccessNone, err
	}
	defer r.mu.Unlock()
	if list, hole := r.covering(m); hole == nil && len(list) > 0 {
		return list.least(d), nil
	}
	return AccessNone, nil
}
