package fabric

import (
	"fmt"

	"github.com/urgo-project/urgo/adapters/null/internal/space"
	"github.com/urgo-project/urgo/adapters/null/internal/topology"
	"github.com/urgo-project/urgo/ur/driver"
)

// Access is what a device does to memory.
type Access int

// The kinds of access.
const (
	Read Access = iota
	Write
	Atomic // a read and a write in one step
)

// String names the access as it reads in an error.
func (a Access) String() string {
	return [...]string{Read: "read", Write: "write", Atomic: "atomic update"}[a]
}

// Route is one device's way to one allocation. Keeping a route saves look-ups, and
// catches even an overrun that is long enough to land in another allocation.
type Route struct {
	fabric *Fabric
	from   int
	memory *space.Allocation // nil for a stray address
	link   *link             // nil unless the memory is a peer's; in a reservation, each mapping has its own
}

// Route returns the way from a device to the allocation that addr points into or just past.
func (f *Fabric) Route(from int, addr uintptr) Route {
	r := Route{fabric: f, from: from, memory: f.space.Find(addr)}
	if m := r.memory; m != nil && m.Kind == driver.MemoryDevice && m.Origin != space.Reserved {
		r.link = f.link(from, m.Owner)
	}
	return r
}

// Stray reports whether the route leads to no allocation.
func (r *Route) Stray() bool { return r.memory == nil }

// Allocation returns the allocation that the route leads to, or nil.
func (r *Route) Allocation() *space.Allocation { return r.memory }

// Bytes returns the memory of a range that Check has passed, or of a window. The simulator
// must reach memory in no other way, because the address itself may be protected.
func (r *Route) Bytes(addr uintptr, size int) []byte {
	if size == 0 {
		return nil
	}
	return r.memory.Bytes(addr, size)
}

// Check returns an error unless the device may make this access now.
func (r *Route) Check(access Access, addr uintptr, size int) error {
	switch {
	case r.memory == nil || r.memory.Freed() || !r.memory.Holds(addr, size) && !r.memory.Adjoins(addr, size):
		return r.Refuse(access, addr, size, driver.ErrInvalidMemObject, "")
	case r.memory.Origin == space.Reserved:
		return r.checkMappings(access, addr, size)
	case r.link == nil:
		return nil
	case !r.link.enabled.Load():
		return r.Refuse(access, addr, size, driver.ErrPeerAccessNotEnabled, fmt.Sprintf("peer access %v is not enabled", r.link))
	}
	return r.checkAtomics(r.link, access, addr, size)
}

func (r *Route) checkAtomics(l *link, access Access, addr uintptr, size int) error {
	if access == Atomic && l != nil && l.NoAtomics {
		return r.Refuse(access, addr, size, driver.ErrUnsupportedFeature, fmt.Sprintf("the link %v has no atomics", l))
	}
	return nil
}

func (r *Route) checkMappings(access Access, addr uintptr, size int) error {
	for at, end := addr, addr+uintptr(size); at < end; {
		m := r.memory.Mapping(at)
		if m == nil {
			return r.Refuse(access, addr, size, driver.ErrInvalidMemObject, fmt.Sprintf("nothing is mapped at offset %d", at-r.memory.Base))
		}
		if granted := m.Access(r.from); granted == driver.AccessNone || granted == driver.AccessRead && access != Read {
			cause := fmt.Sprintf("the access of %s to the memory of %s at offset %d is %v",
				r.fabric.names[r.from], r.fabric.names[m.Owner], m.Base-r.memory.Base, granted)
			return r.Refuse(access, addr, size, driver.ErrInvalidOperation, cause)
		}
		if err := r.checkAtomics(r.fabric.link(r.from, m.Owner), access, addr, size); err != nil {
			return err
		}
		at = m.End()
	}
	return nil
}

// Window returns the range around addr in which a kernel may make this access by
// itself, as nothing on the way refuses or changes it. It is empty otherwise. The
// answer holds until the memory is freed or its access changes. When sanitizing, the
// range may be a part of the memory, and a later call may give more.
func (r *Route) Window(access Access, addr uintptr) (base, end uintptr) {
	if r.memory == nil || !r.memory.Holds(addr, 1) || r.Check(access, addr, 1) != nil {
		return 0, 0
	}
	mechanism := [...]topology.Mechanism{Read: topology.ByLoad, Write: topology.ByStore, Atomic: topology.ByAtomics}[access]
	if l := r.crossing(mechanism, addr); l.fault != topology.None || access == Read && l.stale() {
		return 0, 0
	}
	if m := r.memory.Mapping(addr); m != nil {
		return r.memory.Ready(addr, m.Base, m.End())
	} else if r.memory.Origin == space.Reserved { // unmapped since the check
		return 0, 0
	}
	return r.memory.Ready(addr, r.memory.Base, r.memory.End())
}

// Refuse returns the error for an access: where its address lies, then any other cause.
func (r *Route) Refuse(access Access, addr uintptr, size int, result driver.Result, cause string) error {
	if cause != "" {
		cause = ": " + cause
	}
	return driver.Errorf(result, "%v of %d bytes at %#x, %s%s", access, size, addr, r.locate(addr, size), cause)
}

func (r *Route) locate(addr uintptr, size int) string {
	m := r.memory
	if m == nil {
		m = r.fabric.space.Blame(addr)
	}
	if m == nil {
		return "outside every allocation"
	}
	where := "at"
	switch {
	case m.Freed():
		where = "after free, at"
	case !m.Holds(addr, size):
		where = "out of bounds at"
	}
	if m.Origin == space.Reserved {
		return fmt.Sprintf("%s offset %d of the reservation %#x (%d bytes)", where, int(addr-m.Base), m.Base, m.Size)
	}
	return fmt.Sprintf("%s offset %d of the %v allocation %#x (%d bytes) of %s",
		where, int(addr-m.Base), m.Kind, m.Base, m.Size, r.fabric.names[m.Owner])
}
