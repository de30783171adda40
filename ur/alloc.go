package ur

import (
	"errors"
	"math"

	"github.com/urgo-project/urgo/ur/driver"
)

// exportUnit is the size of the pages in which GPU drivers pack small allocations,
// and which they share whole.
const exportUnit = 2 << 20

func (c *Context) allocHost(size int, flags AllocFlags) (Memory, error) {
	return c.host.allocate(size, flags)
}

func (c *Context) allocDevice(d *Device, size int, flags AllocFlags) (Memory, error) {
	if err := d.health(); err != nil {
		return Memory{}, err
	}
	return c.arena(d).allocate(size, flags)
}

func (c *Context) allocShared(d *Device, size int, flags AllocFlags) (Memory, error) {
	return c.arena(d).allocateAlone(driver.AllocRequest{Kind: MemoryShared, Size: size}, flags)
}

func (a *arena) allocate(size int, flags AllocFlags) (Memory, error) {
	pooled := flags&(AllocUnpooled|AllocExportable) == 0 && !a.scope.runtime.config.DisablePool
	// A device can catch overruns and late uses only if it sees each allocation.
	if !pooled || a.device.info.ChecksAccess {
		return a.allocateAlone(driver.AllocRequest{Kind: a.kind, Size: size, Pooled: pooled}, flags)
	}
	if kept := a.recent.take(size); kept != nil {
		return kept.revive()
	}
	block, err := a.block(size)
	if err != nil {
		return Memory{}, err
	}
	return a.publishBlock(block)
}

// allocateAlone takes memory straight from the driver.
func (a *arena) allocateAlone(request driver.AllocRequest, flags AllocFlags) (Memory, error) {
	size, private := request.Size, flags&AllocExportable != 0
	if private && request.Kind == MemoryDevice && !a.device.info.ChecksAccess && size <= math.MaxInt-exportUnit {
		request.Size = roundUp(size, exportUnit)
	}
	var whole grant
	err := a.scope.runtime.retrying(func() (err error) {
		whole, err = a.fromDriver(request, flags)
		return err
	})
	if err != nil {
		return Memory{}, err
	}
	if request.Pooled {
		a.uncached.add(size)
	}
	release := func() error {
		if request.Pooled {
			a.uncached.remove(size)
		}
		return a.toDriver(whole)
	}
	source := &origin{release: release, whole: whole.Span, private: private}
	return (&allocation{home: a, addr: whole.Addr, size: size, kind: whole.Kind, origin: source}).publish()
}

// A grant is an allocation of a driver, and the device that must free it.
type grant struct {
	driver.Span
	by *Device
}

func (a *arena) fromDriver(request driver.AllocRequest, flags AllocFlags) (g grant, err error) {
	g = grant{driver.Span{Size: request.Size, Kind: request.Kind}, a.device}
	allocate := func(d *Device) (err error) {
		g.Addr, err = d.impl.Alloc(request)
		return err
	}
	switch d := a.device; {
	case request.Kind == MemoryHost:
		g.by, err = a.scope.context.onAny(allocate)
	case request.Kind == MemoryShared:
		if err = d.chargeShared(request.Size, flags); err != nil {
			break
		}
		if err = allocate(d); err != nil {
			d.sharedBytes.Add(-int64(request.Size))
		}
	case request.Size > d.info.MemorySize:
		err = failf(ErrOutOfDeviceMemory, "%d bytes exceed the device's %d", request.Size, d.info.MemorySize)
	default:
		err = allocate(d)
	}
	return g, a.scope.device.blame(err)
}

func (a *arena) toDriver(g grant) error {
	return g.by.platform.whenIdle(g.Size, func() error {
		if g.Kind == MemoryShared {
			defer g.by.sharedBytes.Add(-int64(g.Size))
		}
		return a.scope.device.blame(g.by.impl.Free(g.Span))
	})
}

// chargeShared counts shared memory against the device's own. A driver would not
// refuse more, but it can hang the device.
func (d *Device) chargeShared(size int, flags AllocFlags) error {
	limit := int64(d.info.MemorySize)
	if flags&AllocOversubscribe != 0 {
		limit = math.MaxInt64
	}
	for {
		used := d.sharedBytes.Load()
		if int64(size) > limit-used {
			return failf(ErrOutOfDeviceMemory, "%d bytes of shared memory beside %d exceed the device's %d, which takes AllocOversubscribe", size, used, d.info.MemorySize)
		}
		if d.sharedBytes.CompareAndSwap(used, used+int64(size)) {
			return nil
		}
	}
}

// retrying gives an allocation that runs out of memory a second try, with the pools emptied.
func (rt *Runtime) retrying(allocate func() error) error {
	err := allocate()
	if outOfMemory(err) {
		rt.reclaim()
		return allocate()
	}
	return err
}

func outOfMemory(err error) bool {
	return err != nil && (errors.Is(err, ErrOutOfDeviceMemory) || errors.Is(err, ErrOutOfHostMemory))
}

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }
