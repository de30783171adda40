package ur

import (
	"slices"
	"sort"
	"sync"
	"sync/atomic"

	"github.com/urgo-project/urgo/ur/driver"
)

// A reservation knows what is mapped in a range of addresses.
type reservation struct {
	mu       sync.Mutex
	mappings mappings // in order of address
}

type mapping struct {
	offset   int
	span     driver.Span
	physical *PhysicalMemory
	access   map[*Device]Access
	leaving  bool         // Unmap is waiting for it
	users    atomic.Int32 // calls that are submitting a command on it
}

func (m *mapping) end() int { return m.offset + m.span.Size }

type mappings []*mapping

func (list mappings) leave() {
	for _, m := range list {
		m.users.Add(-1)
	}
}

func (list mappings) unused() bool {
	return !slices.ContainsFunc(list, func(m *mapping) bool { return m.users.Load() > 0 })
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

func (m Memory) reservation() *reservation {
	if m.of == nil || m.of.origin == nil {
		return nil
	}
	return m.of.origin.reservation
}

// touching returns where the mappings are that overlap a range. The caller holds mu.
func (r *reservation) touching(offset, size int) (from, to int) {
	from = sort.Search(len(r.mappings), func(i int) bool { return r.mappings[i].end() > offset })
	to = sort.Search(len(r.mappings), func(i int) bool { return r.mappings[i].offset >= offset+size })
	return from, max(from, to)
}

// covering returns the mappings behind a view that has no hole. The caller holds mu.
func (r *reservation) covering(view Memory) (mappings, error) {
	from, to := r.touching(view.offset, view.size)
	next := view.offset
	for _, m := range r.mappings[from:to] {
		if m.offset > next || m.leaving {
			break
		}
		next = m.end()
	}
	if next < view.offset+view.size {
		return nil, errUnmapped(next)
	}
	return slices.Clone(r.mappings[from:to]), nil
}

// exactly is covering for a view that must be whole mappings.
func (r *reservation) exactly(view Memory) (mappings, error) {
	list, err := r.covering(view)
	if err == nil && (view.size == 0 || list[0].offset != view.offset || list[len(list)-1].end() != view.offset+view.size) {
		return nil, argumentf("memory", ErrInvalidOperation, "must start and end where mappings do")
	}
	return list, err
}

func errUnmapped(offset int) error {
	return failf(ErrInvalidOperation, "nothing is mapped at byte %d of the reservation", offset)
}

func (r *reservation) ownerAt(offset int) *Device {
	r.mu.Lock()
	defer r.mu.Unlock()
	if from, to := r.touching(offset, 1); from < to {
		return r.mappings[from].physical.scope.device
	}
	return nil
}

// hold keeps Unmap from passing the mappings of a view until they are left.
func (r *reservation) hold(view Memory) (mappings, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	list, err := r.covering(view)
	for _, m := range list {
		m.users.Add(1)
	}
	return list, err
}

// operand is operandFor in a reservation.
func (r *reservation) operand(d *Device, view Memory, need Access) (operand, error) {
	list, err := r.hold(view)
	if err != nil {
		return operand{}, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if list.least(d) < need {
		devices := view.where().context.devices
		i := slices.IndexFunc(devices, func(d *Device) bool { return list.least(d) >= need })
		if i < 0 {
			list.leave()
			return operand{}, failf(ErrInvalidOperation, "no device has %v access to all of the %v; see SetAccess", need, view)
		}
		d = devices[i]
	}
	return operand{view.driver(), d, list}, nil
}
