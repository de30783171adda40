package ur

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/urgo-project/urgo/ur/driver"
	"github.com/urgo-project/urgo/ur/internal/reclaim"
)

// Virtual memory. Reserve gives a range of addresses with nothing behind it, as a Memory whose
// allocation has a reservation. That lists the mappings: which PhysicalMemory is behind which
// addresses, and which devices have access. A command holds the mappings of its operands while it is
// submitted, so that Unmap can wait first for such calls, and then for their work. A view can run on
// from one reservation into the next: see byReservation.

func (c *Context) reserve(size int) (Memory, error) { return c.reserveAt(0, size) }

func (c *Context) reserveAt(hint uintptr, size int) (Memory, error) {
	all := Granularity{Minimum: 1}
	for _, d := range c.devices {
		unit, err := d.granularity()
		if err == nil {
			err = checkMultiple(size, unit.Minimum)
		}
		if err != nil {
			return Memory{}, err
		}
		all = Granularity{Minimum: max(all.Minimum, unit.Minimum), Recommended: max(all.Recommended, unit.Minimum, unit.Recommended)}
	}
	impl := c.devices[0].impl.(driver.VirtualDevice)
	addr, err := placeReservation(impl, hint, size, all)
	if err != nil {
		return Memory{}, err
	}
	r, span := &reservation{base: addr}, driver.Span{Addr: addr, Size: size, Kind: MemoryDevice}
	release := reclaim.Release{Run: func() error { return cmp.Or(r.mappings.unmap(), impl.Unreserve(span)) }, Place: placeOf(c.devices...), Quick: true}
	// It belongs to no one device, like the memory of the host's arena.
	return c.host.openForeign(&foreign{span: span, release: release, reservation: r})
}

// placeReservation passes a hint on if it is aligned and the adapter takes one.
func placeReservation(impl driver.VirtualDevice, hint uintptr, size int, unit Granularity) (uintptr, error) {
	if placing, ok := impl.(driver.PlacingDevice); ok && hint != 0 && hint%uintptr(unit.Minimum) == 0 {
		if addr, err := placing.ReserveAt(hint, size, unit.Minimum); !errors.Is(err, ErrUnsupportedFeature) {
			return addr, err
		}
	}
	return impl.Reserve(size, unit.Recommended)
}

// nextReservation returns the reservation that starts where the one of m ends, or the zero Memory.
func (m Memory) nextReservation() Memory {
	if m.reservation() == nil {
		return Memory{}
	}
	if next, _ := m.where().context.locate(m.of.reservedEnd()); next.reservation() != nil {
		return next
	}
	return Memory{}
}

func (a *allocation) reservedEnd() uintptr { return a.foreign.span.Addr + uintptr(a.foreign.span.Size) }

// byReservation calls use for the part of a view in each reservation, and holds that meanwhile.
// Nearly every view has one part. The caller holds the first.
func (m Memory) byReservation(use func(r *reservation, part Memory) error) error {
	r := m.reservation()
	if r == nil {
		return errNotReserved
	}
	beyond := int(m.addr + uintptr(m.size) - m.of.reservedEnd())
	if beyond <= 0 {
		return use(r, m)
	}
	if beyond < m.size {
		if err := use(r, m.Slice(0, m.size-beyond)); err != nil {
			return err
		}
	}
	next := m.nextReservation()
	if next.hold(m.where()) != flawless {
		return failf(ErrInvalidMemObject, "the view goes on into a reservation at %#x that has been freed", m.of.reservedEnd())
	}
	defer next.leave()
	next.addr, next.size = max(m.addr, next.addr), min(m.size, beyond)
	return next.byReservation(use)
}

var errNotReserved = argumentf("memory", ErrInvalidMemObject, "does not come from Reserve")

func (m Memory) doMap(p *PhysicalMemory) error {
	return m.byReservation(func(r *reservation, part Memory) error {
		if part.size != m.size {
			return argumentf("memory", ErrInvalidSize, "spans two reservations, which one mapping cannot")
		}
		return r.add(part, p)
	})
}

func (r *reservation) add(m Memory, p *PhysicalMemory) error {
	r.changing.Lock()
	defer r.changing.Unlock()
	if err := r.checkRoom(m, p); err != nil {
		return err
	}
	if err := p.impl.Map(m.driver()); err != nil {
		return p.scope.device.blame(err)
	}
	p.life.Pin()
	r.mu.Lock()
	defer r.mu.Unlock()
	at, _ := r.touching(m.addr, m.size)
	r.mappings = slices.Insert(r.mappings, at, &mapping{in: m.of, span: m.driver(), physical: p, access: map[*Device]Access{}})
	return nil
}

func (r *reservation) checkRoom(view Memory, p *PhysicalMemory) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch from, to := r.touching(view.addr, view.size); {
	case view.size != p.size:
		return argumentf("physical", ErrInvalidSize, "has %d bytes, but the view has %d", p.size, view.size)
	case r.offset(view.addr)%p.unit != 0:
		return argumentf("memory", ErrInvalidSize, "starts at byte %d, which is not a multiple of the granularity, %d", r.offset(view.addr), p.unit)
	case from < to:
		return argumentf("memory", ErrInvalidOperation, "overlaps the mapping at byte %d", r.offset(r.mappings[from].span.Addr))
	}
	return nil
}

func (m Memory) unmap(ctx context.Context) error {
	return m.byReservation(func(r *reservation, part Memory) error { return r.unmap(ctx, part) })
}

func (r *reservation) unmap(ctx context.Context, m Memory) error {
	// New commands are turned away first, so that the wait for work covers all that got in.
	list, err := r.exactly(m, func(mapped *mapping) { mapped.unmapping = true })
	if err != nil {
		return err
	}
	c, unmapped := m.where().context, false
	if err = list.awaitUnused(ctx); err == nil {
		unmapped, err = c.reclaimer.Await(ctx, reclaim.Release{Run: list.unmap, Place: placeOf(c.devices...), Quick: true})
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, mapped := range list {
		mapped.unmapping = false
	}
	if unmapped {
		from, to := r.touching(m.addr, m.size)
		r.mappings = slices.Delete(r.mappings, from, to)
	}
	return err
}

func (m Memory) setAccess(d *Device, access Access) error {
	return m.byReservation(func(r *reservation, part Memory) error { return r.setAccess(part, d, access) })
}

func (r *reservation) setAccess(m Memory, d *Device, access Access) error {
	r.changing.Lock()
	defer r.changing.Unlock()
	list, err := r.exactly(m, (*mapping).hold)
	if err != nil {
		return err
	}
	defer list.leave()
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
		r.mu.Lock()
		mapped.access[d] = access
		r.mu.Unlock()
	}
	return nil
}

func (m Memory) access(d *Device) (Access, error) {
	least := AccessReadWrite
	err := m.byReservation(func(r *reservation, part Memory) error {
		r.mu.Lock()
		defer r.mu.Unlock()
		if list, hole := r.covering(part); hole == nil && len(list) > 0 {
			least = min(least, list.least(d))
		} else {
			least = AccessNone
		}
		return nil
	})
	if err != nil {
		return AccessNone, err
	}
	return least, nil
}
