package ur

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sort"
	"sync"
	"sync/atomic"
	"time"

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

// A reservation knows what is mapped in a range of addresses.
type reservation struct {
	base uintptr
	// changing is held by Map and SetAccess across their driver calls, which can block.
	changing sync.Mutex

	mu       sync.Mutex // guards the list, and each mapping's access and unmapping
	mappings mappings   // in order of address
}

type mapping struct {
	in        *allocation // the reservation
	span      driver.Span
	physical  *PhysicalMemory
	access    map[*Device]Access
	unmapping bool         // Unmap has begun, so nobody else may hold it
	users     atomic.Int32 // the calls that hold it, such as one that is submitting a copy
}

// hold keeps Unmap from removing the mapping. It also pins the reservation, since a view that spans
// several holds only the first.
func (m *mapping) hold() {
	m.users.Add(1)
	m.in.life.Pin()
}

func (m *mapping) end() uintptr { return m.span.Addr + uintptr(m.span.Size) }

type mappings []*mapping

func (list mappings) leave() {
	for _, m := range list {
		m.users.Add(-1)
		m.in.leave()
	}
}

// awaitUnused waits for the calls that hold any of the list, which is rare enough to poll for.
func (list mappings) awaitUnused(ctx context.Context) error {
	for slices.ContainsFunc(list, func(m *mapping) bool { return m.users.Load() > 0 }) {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Millisecond):
		}
	}
	return nil
}

func (list mappings) unmap() (err error) {
	for _, m := range list {
		err = cmp.Or(err, m.physical.scope.device.blame(m.physical.impl.Unmap(m.span)), m.physical.close())
	}
	return err
}

func (list mappings) size() (size int) {
	for _, m := range list {
		size += m.span.Size
	}
	return size
}

// least returns the access that d has to all of the list.
func (list mappings) least(d *Device) Access {
	least := AccessReadWrite
	for _, m := range list {
		least = min(least, m.access[d])
	}
	return least
}

// reservation returns the reservation of which m is a view, or nil.
func (m Memory) reservation() *reservation {
	if m.of == nil || m.of.foreign == nil {
		return nil
	}
	return m.of.foreign.reservation
}

func (r *reservation) offset(addr uintptr) int { return int(addr - r.base) }

// touching returns where the mappings are that overlap a range. The caller holds mu.
func (r *reservation) touching(addr uintptr, size int) (from, to int) {
	from = sort.Search(len(r.mappings), func(i int) bool { return r.mappings[i].end() > addr })
	to = sort.Search(len(r.mappings), func(i int) bool { return r.mappings[i].span.Addr >= addr+uintptr(size) })
	return from, max(from, to)
}

// covering returns the mappings behind a view that has no hole. The caller holds mu.
func (r *reservation) covering(view Memory) (mappings, error) {
	from, to := r.touching(view.addr, view.size)
	next := view.addr
	for _, m := range r.mappings[from:to] {
		if m.span.Addr > next || m.unmapping {
			break
		}
		next = m.end()
	}
	if next < view.addr+uintptr(view.size) {
		return nil, r.errUnmapped(next)
	}
	return slices.Clone(r.mappings[from:to]), nil
}

// exactly returns the mappings of a view that must consist of whole ones. It passes each to
// claim before any other caller can.
func (r *reservation) exactly(view Memory, claim func(*mapping)) (mappings, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	list, err := r.covering(view)
	if err != nil {
		return nil, err
	}
	if view.size == 0 || list[0].span.Addr != view.addr || list.size() != view.size {
		return nil, argumentf("memory", ErrInvalidOperation, "must start and end where mappings do")
	}
	for _, m := range list {
		claim(m)
	}
	return list, nil
}

func (r *reservation) errUnmapped(addr uintptr) error {
	return failf(ErrInvalidOperation, "nothing is mapped at byte %d of the reservation", r.offset(addr))
}

// mappedOwner returns the owner of what is mapped at the first byte of a view of a reservation.
func (m Memory) mappedOwner() *Device {
	addr := m.addr
	for m.of != nil && addr >= m.of.reservedEnd() {
		m = m.nextReservation()
	}
	r := m.reservation()
	if r == nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if from, to := r.touching(addr, 1); from < to {
		return r.mappings[from].physical.scope.device
	}
	return nil
}

// holdMappings holds the mappings behind a view, so that Unmap waits until the caller leaves them. It
// also returns which of the context's devices have the needed access to them all.
func (m Memory) holdMappings(need Access) (held mappings, able []*Device, err error) {
	able = slices.Clone(m.where().context.devices)
	err = m.byReservation(func(r *reservation, part Memory) error {
		r.mu.Lock()
		defer r.mu.Unlock()
		list, err := r.covering(part)
		for _, mapped := range list {
			mapped.hold()
		}
		held = append(held, list...)
		able = slices.DeleteFunc(able, func(d *Device) bool { return list.least(d) < need })
		return err
	})
	if err != nil {
		held.leave()
		return nil, nil, err
	}
	return held, able, nil
}

// reservedOperand is operandFor in a reservation.
func reservedOperand(d *Device, view Memory, need Access) (operand, error) {
	held, able, err := view.holdMappings(need)
	switch {
	case err != nil:
		return operand{}, err
	case len(able) == 0:
		held.leave()
		return operand{}, failf(ErrInvalidOperation, "no device has %v access to all of the %v; see SetAccess", need, view)
	case !slices.Contains(able, d):
		d = able[0]
	}
	return operand{view.driver(), d, held}, nil
}
