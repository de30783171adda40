package fabric

import (
	"fmt"

	"github.com/urgo-project/urgo/adapters/null/internal/space"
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
	link   *link             // nil unless the memory is a peer's
}

// Route returns the way from a device to the allocation that addr points into or just past.
func (f *Fabric) Route(from int, addr uintptr) Route {
	r := Route{fabric: f, from: from, memory: f.space.Find(addr)}
	if m := r.memory; m != nil && m.Kind == driver.MemoryDevice && m.Owner != from {
		r.link = &f.links[from][m.Owner]
	}
	return r
}

// Stray reports whether the route leads to no allocation.
func (r *Route) Stray() bool { return r.memory == nil }

// Check returns an error unless the device may make this access now.
func (r *Route) Check(access Access, addr uintptr, size int) error {
	switch {
	case r.memory == nil || r.memory.Freed() || !r.memory.Holds(addr, size):
		return r.Refuse(access, addr, size, driver.ErrInvalidMemObject, "")
	case r.link == nil:
		return nil
	case !r.link.enabled.Load():
		cause := fmt.Sprintf("peer access %s is not enabled", r.fabric.between(r.from, r.memory.Owner))
		return r.Refuse(access, addr, size, driver.ErrPeerAccessNotEnabled, cause)
	case access == Atomic && r.link.NoAtomics:
		cause := fmt.Sprintf("the link %s has no atomics", r.fabric.between(r.from, r.memory.Owner))
		return r.Refuse(access, addr, size, driver.ErrUnsupportedFeature, cause)
	}
	return nil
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
	return fmt.Sprintf("%s offset %d of the %v allocation %#x (%d bytes) of %s",
		where, int(addr-m.Base), m.Kind, m.Base, m.Size, r.fabric.names[m.Owner])
}
