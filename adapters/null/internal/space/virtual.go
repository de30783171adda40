package space

import (
	"os"
	"sync"

	"github.com/google/btree"

	"github.com/urgo-project/urgo/adapters/null/internal/shm"
	"github.com/urgo-project/urgo/ur/driver"
)

// Granularity is the unit of reservations, physical memory and mappings.
const Granularity = 2 << 20

// Physical is device memory that has no address of its own.
type Physical struct {
	File  *os.File
	Size  int
	Owner int

	backing *Backing
}

// NewPhysical returns the physical memory in a new file.
func (s *Space) NewPhysical(file *os.File, size, owner int) *Physical {
	p := &Physical{File: file, Size: size, Owner: owner}
	if s.sanitizing() {
		p.backing = newJunkBacking(size)
	}
	return p
}

// ExportPhysical returns a new descriptor of physical memory, for any process.
func (s *Space) ExportPhysical(p *Physical) (*os.File, error) {
	if s.sanitizing() {
		id, err := shm.Identify(p.File)
		if err != nil {
			return nil, err
		}
		// It need not be mapped. A failure only leaves zeros.
		p.backing.settle(func(offset int, junk []byte) { _, _ = p.File.WriteAt(junk, int64(offset)) })
		s.externals.add(id, p.backing)
	}
	return shm.Duplicate(int(p.File.Fd()))
}

// ImportPhysical returns the physical memory in a file from ExportPhysical.
func (s *Space) ImportPhysical(file *os.File, size, owner int) (*Physical, error) {
	p := &Physical{File: file, Size: size, Owner: owner}
	if s.sanitizing() {
		id, err := shm.Identify(file)
		if err != nil {
			return nil, err
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		p.backing = s.externals.find(id, size)
	}
	return p, nil
}

// Mapping is physical memory at an address. Only its access ever changes.
type Mapping struct {
	*Physical
	Base   uintptr
	access sync.Map // the index of a device to its driver.Access
}

// End returns the address after the last byte.
func (m *Mapping) End() uintptr { return m.Base + uintptr(m.Size) }

// Access says what a device may do to the mapping.
func (m *Mapping) Access(device int) driver.Access {
	if access, set := m.access.Load(device); set {
		return access.(driver.Access)
	}
	return driver.AccessNone
}

// SetAccess changes what Access says.
func (m *Mapping) SetAccess(device int, access driver.Access) { m.access.Store(device, access) }

type mappings struct {
	mu   sync.RWMutex
	tree *btree.BTreeG[mappingEntry]
}

type mappingEntry struct {
	base    uintptr
	mapping *Mapping
}

// touching returns the last mapping that has a byte in the range, or nil.
func (ms *mappings) touching(addr uintptr, size int) (m *Mapping) {
	ms.tree.DescendLessOrEqual(mappingEntry{base: addr + uintptr(size) - 1}, func(e mappingEntry) bool {
		if e.mapping.End() > addr {
			m = e.mapping
		}
		return false
	})
	return m
}

// Reserve returns addresses with nothing behind them, from hint on if those are free. Otherwise a
// gap follows them, as it does any allocation. The alignment is a power of two.
func (s *Space) Reserve(hint uintptr, size, alignment, owner int) (*Allocation, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	a := &Allocation{Size: size, Kind: driver.MemoryDevice, Owner: owner, Origin: Reserved}
	if !s.placeAt(a, hint) {
		if err := s.borrowed.place(a, uintptr(max(alignment, Granularity)), 0); err != nil {
			return nil, err
		}
	}
	if a.arena.mappings == nil {
		a.arena.mappings = &mappings{tree: btree.NewG(32, func(a, b mappingEntry) bool { return a.base < b.base })}
	}
	a.mappings = a.arena.mappings
	s.insert(a)
	return a, nil
}

// placeAt gives a reservation the addresses from base on, if they are free and lie in the
// arena of the reservation before them, or else in the current one.
func (s *Space) placeAt(a *Allocation, base uintptr) bool {
	in := s.borrowed.current
	if before := s.below(base); before != nil && before.Origin == Reserved && base < before.arena.end {
		in = before.arena
	}
	if in == nil || base%Granularity != 0 || base < in.base || base >= in.end || uintptr(a.Size) > in.end-base {
		return false
	}
	if last := s.below(base + uintptr(a.Size) - 1); last != nil && last.End() > base {
		return false
	}
	a.arena, a.Base, a.shift = in, base, in.shift
	in.next = max(in.next, min(a.limit(), in.end))
	in.live++
	return true
}

// Mapping returns the mapping that holds addr, or nil. Only a reservation has any, and it also
// finds those of its neighbours.
func (a *Allocation) Mapping(addr uintptr) *Mapping {
	if a.mappings == nil {
		return nil
	}
	a.mappings.mu.RLock()
	defer a.mappings.mu.RUnlock()
	return a.mappings.touching(addr, 1)
}

// Unmapped returns the first address in a range of a reservation with nothing behind it, or 0.
func (a *Allocation) Unmapped(addr uintptr, size int) uintptr {
	for end := addr + uintptr(size); a.mappings != nil && addr < end; {
		m := a.Mapping(addr)
		if m == nil {
			return addr
		}
		addr = m.End()
	}
	return 0
}

// Adjoins reports whether a range that passes the end of a reservation is joined to it by mappings.
func (a *Allocation) Adjoins(addr uintptr, size int) bool {
	end := addr + uintptr(size)
	return a.mappings != nil && addr >= a.Base && end > a.End() && a.Unmapped(a.End(), int(end-a.End())) == 0
}

// Map puts p at addr, in a reservation.
func (s *Space) Map(p *Physical, addr uintptr) error {
	s.mu.RLock() // the reservation's addresses must not go back to the host meanwhile
	defer s.mu.RUnlock()
	a := s.below(addr)
	if a == nil || a.Origin != Reserved || !a.Holds(addr, p.Size) || addr%Granularity != 0 {
		return driver.Errorf(driver.ErrInvalidMemObject, "no reservation has room for %d bytes at %#x", p.Size, addr)
	}
	a.mappings.mu.Lock()
	defer a.mappings.mu.Unlock()
	if m := a.mappings.touching(addr, p.Size); m != nil {
		return driver.Errorf(driver.ErrInvalidOperation, "%d bytes at %#x are mapped already", m.Size, m.Base)
	}
	if err := a.arena.mapFile(p.File, 0, addr, uintptr(p.Size)); err != nil {
		return driver.Errorf(driver.ErrOutOfResources, "the host cannot map the memory: %v", err)
	}
	a.mappings.tree.ReplaceOrInsert(mappingEntry{addr, &Mapping{Physical: p, Base: addr}})
	return nil
}

// Unmap undoes Map.
func (s *Space) Unmap(p *Physical, addr uintptr) error {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if a := s.below(addr); a != nil && a.Origin == Reserved {
		a.mappings.mu.Lock()
		defer a.mappings.mu.Unlock()
		if m := a.mappings.touching(addr, 1); m != nil && m.Base == addr && m.Physical == p {
			a.mappings.tree.Delete(mappingEntry{base: addr})
			if err := a.arena.unmapFile(addr, uintptr(p.Size)); err != nil {
				return driver.Errorf(driver.ErrOutOfResources, "the host cannot unmap the memory: %v", err)
			}
			return nil
		}
	}
	return driver.Errorf(driver.ErrInvalidOperation, "the physical memory is not mapped at %#x", addr)
}
