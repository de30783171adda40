package null

import (
	"context"
	"errors"

	"github.com/urgo-project/urgo/adapters/null/internal/fabric"
	"github.com/urgo-project/urgo/adapters/null/internal/ptx/vm"
	"github.com/urgo-project/urgo/ur/driver"
)

// ptxMemory is the machine's memory as one goroutine of a PTX launch reaches it. It
// remembers routes but no verdicts, so a free or a disabled link stops a running kernel.
type ptxMemory struct {
	ctx    context.Context
	device *device
	recent [8]knownRoute
	misses int
}

type knownRoute struct {
	fabric.Route
	base, end uintptr
}

var accesses = [...]fabric.Access{vm.Read: fabric.Read, vm.Write: fabric.Write, vm.Atomic: fabric.Atomic}

func (m *ptxMemory) route(addr uintptr) *knownRoute {
	for i := range m.recent {
		if r := &m.recent[i]; r.base <= addr && addr < r.end {
			return r
		}
	}
	m.misses++
	r := &m.recent[m.misses%len(m.recent)]
	r.Route = m.device.machine.fabric.Route(m.device.index, addr)
	r.base, r.end = r.Window(fabric.Read, addr)
	return r
}

func (m *ptxMemory) Window(access vm.Access, address uint64) (uint64, []byte) {
	addr := uintptr(address)
	r := m.route(addr)
	base, end := r.Window(accesses[access], addr)
	if base == end {
		return 0, nil
	}
	return uint64(base), r.Bytes(base, int(end-base))
}

// check returns the route for an access. Only a fresh route refuses one, because the
// address may have gone to another allocation.
func (m *ptxMemory) check(access fabric.Access, addr uintptr, size int) (*knownRoute, error) {
	r := m.route(addr)
	if r.Check(access, addr, size) == nil {
		return r, nil
	}
	*r = knownRoute{}
	r = m.route(addr)
	return r, r.Check(access, addr, size)
}

// crossed adds the access and its address to an error that a link has given.
func crossed(r *knownRoute, access fabric.Access, addr uintptr, size int, err error) error {
	if refusal, ok := errors.AsType[*driver.Error](err); ok {
		return r.Refuse(access, addr, size, refusal.Result, refusal.Detail)
	}
	return err
}

func (m *ptxMemory) Load(address uint64, value []byte) error {
	addr := uintptr(address)
	r, err := m.check(fabric.Read, addr, len(value))
	if err != nil {
		return err
	}
	return crossed(r, fabric.Read, addr, len(value), r.Load(m.ctx, value, addr))
}

func (m *ptxMemory) Store(address uint64, value []byte) error {
	addr := uintptr(address)
	r, err := m.check(fabric.Write, addr, len(value))
	if err != nil {
		return err
	}
	return crossed(r, fabric.Write, addr, len(value), r.Store(m.ctx, addr, value))
}

func (m *ptxMemory) Update(address uint64, size int, change func(uint64) uint64) (uint64, error) {
	addr := uintptr(address)
	r, err := m.check(fabric.Atomic, addr, size)
	if err != nil {
		return 0, err
	}
	if size > 2 {
		old, err := r.Update(m.ctx, addr, size, change)
		return old, crossed(r, fabric.Atomic, addr, size, err)
	}
	// Go has no atomics of 2 bytes, so this swaps the word around them.
	shift := addr % 4 * 8
	old, err := r.Update(m.ctx, addr&^3, 4, func(word uint64) uint64 {
		return word&^(0xffff<<shift) | change(word>>shift)&0xffff<<shift
	})
	return old >> shift, crossed(r, fabric.Atomic, addr, size, err)
}

func (m *ptxMemory) Misaligned(access vm.Access, address uint64, size int) error {
	addr := uintptr(address)
	return m.route(addr).Refuse(accesses[access], addr, size, driver.ErrInvalidValue, "the address is misaligned")
}
