package ur

import (
	"cmp"
	"context"
	"slices"
	"sort"
	"sync"
	"sync/atomic"
	"time"

	"github.com/urgo-project/urgo/ur/driver"
)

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
