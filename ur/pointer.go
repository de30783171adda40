package ur

import (
	"cmp"
	"errors"
	"slices"
	"unsafe"

	"github.com/urgo-project/urgo/internal/raw"
	"github.com/urgo-project/urgo/ur/driver"
	"github.com/urgo-project/urgo/ur/internal/reclaim"
)

// PointerInfo describes the allocation that holds an address. It is zero for memory
// that no driver knows.
type PointerInfo struct {
	// Kind follows the owner: pinned host memory is host memory, whoever can see it.
	Kind MemoryKind
	// Device is the owner. It is nil for host memory.
	Device *Device
	// Base is the first byte.
	Base uintptr
	// Size is the length in bytes.
	Size int
}

func (c *Context) memoryAt(addr uintptr, size int) (Memory, error) {
	whole, _ := c.locate(addr)
	if whole.of == nil {
		return Memory{}, argumentf("addr", ErrInvalidMemObject, "%#x is in no allocation of the context", addr)
	}
	offset := int(addr - whole.addr)
	if size <= whole.size-offset {
		return whole.Slice(offset, offset+size), nil
	}
	left := whole.size - offset
	for next := whole.nextReservation(); next.of != nil; next = next.nextReservation() {
		left += next.size
		if size <= left {
			return Memory{whole.of, addr, size, claim{whole.life, true}}, nil
		}
	}
	return Memory{}, errPastEnd(size, left)
}

func errPastEnd(size, left int) error {
	return argumentf("size", ErrInvalidSize, "is %d, but the allocation ends after %d bytes", size, left)
}

func (c *Context) pointerInfo(addr uintptr) (PointerInfo, error) {
	// The driver sees only the segments of a pool, so the runtime's contexts answer first.
	if m, known := c.locateInRuntime(addr); m.of != nil {
		return PointerInfo{m.Kind(), m.Slice(int(addr-m.addr), m.size).Device(), m.addr, m.size}, nil
	} else if known {
		return PointerInfo{}, nil
	}
	p, err := c.askDriver(addr)
	if err != nil || p.Kind == MemoryUnknown {
		return PointerInfo{}, err
	}
	info := PointerInfo{Kind: p.Kind, Base: p.Base, Size: p.Size}
	if p.Kind != MemoryHost {
		info.Device = c.platform.find(func(d *Device) bool { return d.impl == p.Device })
	}
	return info, nil
}

func (c *Context) askDriver(addr uintptr) (p driver.Pointer, err error) {
	_, err = c.onAny(func(d *Device) error {
		if addr == 0 || !d.Supports(CapabilityPointerQueries) {
			return nil
		}
		impl, err := extension[driver.PointerDevice](d.impl)
		if err == nil {
			p, err = impl.PointerInfo(addr)
		}
		return err
	})
	return p, err
}

// locateInRuntime is locate for every context of the platform, c first. It passes over adopted memory,
// which may be only a part of the driver's allocation. Known is true if the runtime has the answer,
// which for an unused part of a pool is that nothing is there.
func (c *Context) locateInRuntime(addr uintptr) (whole Memory, known bool) {
	own := func(c *Context) bool {
		whole, known = c.locate(addr)
		if whole.of != nil && whole.of.foreign != nil && whole.of.foreign.backing.Size > 0 {
			whole = Memory{}
		}
		return known || whole.of != nil
	}
	contexts := &c.scope.runtime.contexts
	known = own(c) || contexts.hasSeveral() && slices.ContainsFunc(contexts.members(), func(m *member) bool {
		other := m.child.where().context
		return other != c && other.platform == c.platform && own(other)
	})
	return whole, known
}

func (p *Platform) find(match func(*Device) bool) *Device {
	for _, d := range p.devices {
		if match(d) {
			return d
		}
	}
	return nil
}

func (c *Context) adoptMemory(addr uintptr, size int) (Memory, error) {
	info, err := c.pointerInfo(addr)
	switch left := info.Size - int(addr-info.Base); {
	case err != nil:
		return Memory{}, err
	case info.Kind == MemoryUnknown, info.Kind == MemoryDevice && info.Device == nil:
		return Memory{}, argumentf("addr", ErrInvalidMemObject, "%#x is in no allocation that the driver knows", addr)
	case size > left:
		return Memory{}, errPastEnd(size, left)
	}
	var openedOn *Device
	if imported, _ := c.locateInRuntime(addr); imported.of != nil {
		openedOn = imported.openedOn()
	}
	if d := cmp.Or(openedOn, info.Device); d != nil {
		if err := d.retain(); err != nil { // a helper stream may have to work there
			return Memory{}, err
		}
	}
	// An export needs the driver's allocation, of which a pool's block is only a part.
	backing, err := c.askDriver(addr)
	if err != nil {
		return Memory{}, err
	}
	f := &foreign{
		span:     driver.Span{Addr: addr, Size: size, Kind: info.Kind},
		backing:  driver.Span{Addr: backing.Base, Size: backing.Size, Kind: info.Kind},
		borrowed: true,
		adopted:  true,
		openedOn: openedOn,
	}
	if backing.HostAddr != 0 {
		f.span.Addr, f.host = backing.DeviceAddr, raw.Bytes(backing.HostAddr, size)
	}
	return c.homeOn(info.Device).openForeign(f)
}

// homeOn returns the arena for borrowed memory of any device of the platform, or of the host.
// For a device outside the context it makes one, which has no pool.
func (c *Context) homeOn(d *Device) *arena {
	if d == nil {
		return c.host
	}
	return cmp.Or(c.arena(d), &arena{scope: c.on(d)})
}

func (c *Context) registerHost(data []byte) (Memory, error) {
	span := driver.Span{Addr: uintptr(unsafe.Pointer(&data[0])), Size: len(data), Kind: MemoryHost}
	if raw.InGo(&data[0]) {
		return Memory{}, argumentf("data", ErrInvalidValue, "is Go memory, which no driver may hold; use AllocHost")
	}
	if err := c.scope.require(CapabilityHostRegistration); err != nil {
		return Memory{}, err
	}
	var impl driver.RegisterDevice
	var addr uintptr
	register := func(d *Device) (err error) {
		if impl, err = extension[driver.RegisterDevice](d.impl); err == nil {
			addr, err = impl.Register(span)
		}
		return err
	}
	c.reclaimer.MakeRoom()
	_, err := c.onAny(register)
	// An earlier registration of the same addresses may be waiting for an idle device.
	if errors.Is(err, ErrInvalidOperation) && c.reclaimer.Settle() {
		_, err = c.onAny(register)
	}
	if err != nil {
		return Memory{}, err
	}
	return c.host.openForeign(&foreign{
		span:    driver.Span{Addr: addr, Size: len(data), Kind: MemoryHost},
		host:    data,
		release: reclaim.Release{Run: func() error { return impl.Unregister(span) }, Place: placeOf(c.platform.devices...), Bytes: len(data), Host: true},
	})
}
