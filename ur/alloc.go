package ur

import (
	"cmp"
	"context"

	"github.com/urgo-project/urgo/internal/round"
	"github.com/urgo-project/urgo/ur/driver"
	"github.com/urgo-project/urgo/ur/internal/pool"
	"github.com/urgo-project/urgo/ur/internal/reclaim"
	"github.com/urgo-project/urgo/ur/internal/staging"
	"github.com/urgo-project/urgo/ur/internal/stream"
)

// The life of an allocation is told in docs/design.md. This file has its start: each device of a
// context, and the host, has an arena, whose pool hands out blocks and asks the arena for segments
// of the driver's memory. What follows a free is in package reclaim.

// PoolStats counts the bytes and the allocations of a pool. On a device that checks
// accesses, a pool keeps none of the memory that a program frees.
type PoolStats struct {
	// Live is the bytes that are allocated, or freed but not yet known to be out of use.
	Live int `json:"live"`
	// PeakLive is the most that Live has been.
	PeakLive int `json:"peak_live"`
	// Held is the bytes that the pool has from the driver.
	Held int `json:"held"`
	// Hits counts the allocations that did not reach the driver.
	Hits int `json:"hits"`
	// Misses counts those that did.
	Misses int `json:"misses"`

	// Allocated is the bytes that have not been freed. Unlike the fields above, it and those
	// below also count shared and unpooled memory.
	Allocated int `json:"allocated"`
	// PeakAllocated is the most that Allocated has been.
	PeakAllocated int `json:"peak_allocated"`
	// Pending is the bytes that are freed and still wait: for earlier work to end, or for an
	// idle moment in which the driver can take them back.
	Pending int `json:"pending"`
	// Total is all that the context has from the driver: allocated, pending or cached.
	Total int `json:"total"`
}

// An arena is a context's memory on one device, or on the host.
type arena struct {
	scope scope      // its device is nil for the host
	kind  MemoryKind // of what the pool caches
	class pool.Class // of an allocation with no flags
	pool  *reclaim.Pool

	near   *Device // of a host arena: the device that asks for its memory
	pinned *arena  // of a device's arena: the host arena on its NUMA node
}

// newArena makes the arena of a device, or with nil that of the host.
func (c *Context) newArena(d *Device) *arena {
	a := &arena{scope: c.on(d), kind: MemoryHost}
	var hardware *reclaim.Hardware
	if d != nil {
		a.kind, hardware = MemoryDevice, d.hardware
	}
	switch {
	case c.scope.runtime.config.DisablePool:
		a.class = pool.Unpooled
	case cmp.Or(d, c.devices[0]).info.ChecksAccess:
		a.class = pool.Exact
	}
	a.pool = c.reclaimer.NewPool(hardware, a)
	return a
}

func (a *arena) buffers() staging.Buffers { return staging.Buffers{Pool: a.pool, Kind: a.kind} }

func (c *Context) allocHost(size int, flags AllocFlags) (Memory, error) {
	return c.host.alloc(size, flags, nil)
}

func (c *Context) allocDevice(d *Device, size int, flags AllocFlags) (Memory, error) {
	return c.arena(d).alloc(size, flags, nil)
}

func (c *Context) allocShared(d *Device, size int, flags AllocFlags) (Memory, error) {
	return c.arena(d).serve(reclaim.Request{Size: size, Kind: MemoryShared}, flags|AllocUnpooled)
}

func (q *Queue) alloc(size int) (Memory, error) {
	d := q.scope.device
	m, err := q.scope.context.arena(d).alloc(size, 0, &q.freed)
	if d.sanitizer != nil && err == nil {
		d.sanitizer.Allocated(q.stream.Impl(), m.driver())
	}
	return m, err
}

// alloc allocates device or host memory, whichever the arena has. If q is set, only that queue's later
// commands will use it, so it may be a block that the queue has freed and is still working on.
func (a *arena) alloc(size int, flags AllocFlags, q *reclaim.Queue) (Memory, error) {
	if d := a.scope.device; d != nil {
		if err := d.streams.Health(); err != nil { // a cached block would hide a device that has stopped
			return Memory{}, err
		}
	}
	if flags == 0 && a.class == pool.Cached && size <= pool.MaxSize {
		if b := a.pool.Take(size, q); b != nil {
			return a.openBlock(b, a.kind, false)
		}
	}
	return a.serve(reclaim.Request{Size: size, Kind: a.kind, Queue: q}, flags)
}

// exportUnit is the size of the pages in which GPU drivers pack small allocations. An export shares
// whole pages, so exportable memory is padded to them and exposes no neighbor.
const exportUnit = 2 << 20

// serve is the slow path of an allocation: it turns the flags into a request, refuses a size that
// could never fit, and has the pool find or make a block.
func (a *arena) serve(request reclaim.Request, flags AllocFlags) (Memory, error) {
	request.Class, request.Oversubscribe = a.class, flags&AllocOversubscribe != 0
	if flags&(AllocUnpooled|AllocExportable) != 0 {
		request.Class = pool.Unpooled
	}
	d, private := a.scope.device, flags&AllocExportable != 0
	switch {
	case d == nil && request.Size > pool.MaxSize:
		return Memory{}, failf(ErrOutOfHostMemory, "%d bytes exceed what any host has", request.Size)
	case d != nil && request.Size > d.info.MemorySize && (request.Kind == MemoryDevice || request.Size > pool.MaxSize):
		return Memory{}, d.blame(failf(ErrOutOfDeviceMemory, "%d bytes exceed the device's %d", request.Size, d.info.MemorySize))
	case private && request.Kind == MemoryDevice && !d.info.ChecksAccess:
		request.Extent = round.Up(request.Size, exportUnit)
	}
	b, err := a.pool.Alloc(context.Background(), request)
	if err != nil {
		return Memory{}, d.blame(err)
	}
	return a.openBlock(b, request.Kind, private)
}

// Grant asks the driver for a segment of the arena's pool.
func (a *arena) Grant(request reclaim.Request, size int) (base uintptr, free func() error, err error) {
	d, kind := a.scope.device, request.Kind
	alloc := func(d *Device) (err error) {
		base, err = d.impl.Alloc(driver.AllocRequest{Kind: kind, Size: size, Pooled: request.Class != pool.Unpooled})
		return err
	}
	by, charged := d, 0
	switch kind {
	case MemoryHost:
		by = a.near
		if err = alloc(by); err != nil && stream.Stopped(err) {
			by, err = a.scope.context.onAny(alloc)
		}
	case MemoryShared:
		if err = d.hardware.ChargeShared(size, request.Oversubscribe); err == nil {
			charged, err = size, alloc(d)
		}
	default:
		err = alloc(d)
	}
	refund := func() { by.hardware.RefundShared(charged) }
	if err != nil {
		refund()
		return 0, nil, d.blame(err)
	}
	if by.sanitizer != nil && request.Class == pool.Cached { // a sanitizing device caches only staging buffers
		by.sanitizer.Staging(driver.Span{Addr: base, Size: size, Kind: kind})
	}
	return base, func() error {
		defer refund()
		return d.blame(by.impl.Free(driver.Span{Addr: base, Size: size, Kind: kind}))
	}, nil
}

// Available tells the reclaimer whether a refused request could fit once freed memory is back.
func (a *arena) Available(request reclaim.Request) (bytes int, known bool) {
	switch d := a.scope.device; request.Kind {
	case MemoryDevice:
		bytes, err := d.impl.AvailableMemory()
		return bytes, err == nil
	case MemoryShared:
		return 0, request.Size > d.info.MemorySize
	}
	return 0, false
}

func (q *Queue) free(m Memory) error          { return q.freeAs(m, false) }
func (q *Queue) freeExclusive(m Memory) error { return q.freeAs(m, true) }

func (q *Queue) freeAs(m Memory, exclusive bool) error {
	if flaw := m.shut(); flaw != flawless {
		return flaw.explain("memory", ErrInvalidMemObject)
	}
	m.of.freedOn, m.of.exclusive = q, exclusive
	if sanitizer := q.scope.device.sanitizer; sanitizer != nil && exclusive && m.of.block != nil {
		sanitizer.FreedExclusively(q.stream.Impl(), m.driver())
	}
	return m.free()
}

//nolint:unparam // every generated call expects an error
func (c *Context) poolStats(d *Device) (PoolStats, error) {
	return PoolStats(c.arena(d).pool.Stats()), nil
}

func (c *Context) setPoolLimit(size int) error {
	err := c.reclaimer.SetLimit(size)
	if !c.life.Open() { // then this call may have undone the limit with which Close empties the pools
		return c.reclaimer.SetLimit(0)
	}
	return err
}

func (c *Context) trimPools(ctx context.Context) error { return c.reclaimer.Trim(ctx) }
