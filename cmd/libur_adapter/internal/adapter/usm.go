package adapter

import (
	"cmp"
	"slices"

	"github.com/urgo-project/urgo/cmd/libur_adapter/internal/abi"
	"github.com/urgo-project/urgo/internal/raw"
	"github.com/urgo-project/urgo/internal/round"
	"github.com/urgo-project/urgo/ur"
)

// An allocation is USM as the program sees it, which is less than ur's if it is over-aligned.
type allocation struct {
	whole ur.Memory
	addr  uintptr
	size  int
	pool  *pool // may be nil
}

// A request is for USM. Its device is nil for host memory, and its queue unless it is ordered.
type request struct {
	kind   ur.MemoryKind
	device *device
	desc   *abi.USMDesc
	pool   *pool
	size   int
	queue  *ur.Queue
}

func usmHostAlloc(c *context, desc *abi.USMDesc, p *pool, size int, out *uintptr) error {
	return c.allocate(request{kind: ur.MemoryHost, desc: desc, pool: p, size: size}, out)
}

func usmDeviceAlloc(c *context, d *device, desc *abi.USMDesc, p *pool, size int, out *uintptr) error {
	return c.allocate(request{kind: ur.MemoryDevice, device: d, desc: desc, pool: p, size: size}, out)
}

func usmSharedAlloc(c *context, d *device, desc *abi.USMDesc, p *pool, size int, out *uintptr) error {
	return c.allocate(request{kind: ur.MemoryShared, device: d, desc: desc, pool: p, size: size}, out)
}

func usmPitchedAllocExp(c *context, d *device, desc *abi.USMDesc, p *pool, width, height, _ int, out *uintptr, pitch *abi.Size) error {
	padded := round.Up(width, alignment)
	return deliver(pitch)(abi.Size(padded), usmDeviceAlloc(c, d, desc, p, times(padded, height), out))
}

func (c *context) admit(r *request) error {
	devices := c.devices
	if r.device != nil {
		if err := c.has(r.device); err != nil {
			return err
		}
		devices = []*device{r.device}
	}
	switch {
	case r.size == 0:
		return fail(abi.ErrInvalidUSMSize, "the size is 0")
	case slices.ContainsFunc(devices, func(d *device) bool { return r.size > d.info.MemorySize }):
		return fail(abi.ErrInvalidUSMSize, "%d bytes are more than a device has", r.size)
	case r.kind == ur.MemoryShared && !r.device.impl.Supports(ur.CapabilityUSMShared):
		return fail(abi.ErrInvalidOperation, "%v has no shared memory", r.device.impl)
	case r.pool != nil && r.pool.context != c:
		return fail(abi.ErrInvalidContext, "the pool belongs to another context")
	}
	return r.pool.charge(r.size)
}

func (c *context) allocate(r request, out *uintptr) error {
	if err := c.admit(&r); err != nil {
		return err
	}
	align := alignment
	if r.desc != nil {
		align = max(align, int(r.desc.Align))
	}
	whole, err := c.take(&r, r.size+align-alignment)
	if err == nil && r.pool != nil && r.pool.zeroes {
		if err = c.zero(&r, whole); err != nil {
			err = cmp.Or(err, whole.Free())
		}
	}
	if err != nil {
		r.pool.refund(r.size)
		return err
	}
	a := &allocation{whole, round.Up(whole.Addr(), uintptr(align)), r.size, r.pool}
	c.mu.Lock()
	defer c.mu.Unlock()
	// The program frees by one address, and ur describes by the other.
	c.allocations[a.addr], c.allocations[whole.Addr()] = a, a
	*out = a.addr
	return nil
}

func (c *context) take(r *request, size int) (ur.Memory, error) {
	switch {
	case r.kind == ur.MemoryHost:
		return c.impl.AllocHost(size)
	case r.kind == ur.MemoryShared:
		return c.impl.AllocShared(r.device.impl, size)
	case r.queue != nil:
		return r.queue.Alloc(size)
	}
	return c.impl.AllocDevice(r.device.impl, size)
}

func (c *context) zero(r *request, m ur.Memory) error {
	fill := func(q *ur.Queue) error { return q.Fill(m, []byte{0}) }
	if r.queue != nil {
		return fill(r.queue)
	}
	return c.chore(cmp.Or(r.device, c.devices[0]), fill)
}

// withdraw takes an allocation off the books, for the caller to free.
func (c *context) withdraw(addr uintptr) (ur.Memory, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	a := c.allocations[addr]
	if a == nil || a.addr != addr {
		return ur.Memory{}, fail(abi.ErrInvalidMemObject, "%#x is not the start of an allocation of the context", addr)
	}
	c.cancelExtents()
	delete(c.allocations, addr)
	delete(c.allocations, a.whole.Addr())
	a.pool.refund(a.size)
	if c.devices[0].info.ChecksAccess {
		c.freed.add(a)
	}
	return a.whole, nil
}

func usmFree(c *context, addr uintptr) error {
	m, err := c.withdraw(addr)
	if err != nil {
		return err
	}
	return unlessExiting(m.Free())
}

func usmGetMemAllocInfo(c *context, addr uintptr, property abi.USMAllocInfo) (any, error) {
	info, err := c.impl.PointerInfo(addr)
	switch {
	case err != nil:
		return nil, err
	case property == abi.USMAllocInfoType:
		return map[ur.MemoryKind]abi.USMType{
			ur.MemoryHost: abi.USMTypeHost, ur.MemoryDevice: abi.USMTypeDevice, ur.MemoryShared: abi.USMTypeShared,
		}[info.Kind], nil
	case info.Kind == ur.MemoryUnknown:
		return nil, fail(abi.ErrInvalidMemObject, "%#x is not USM", addr)
	}
	c.mu.Lock()
	a := cmp.Or(c.allocations[info.Base], &allocation{addr: info.Base, size: info.Size})
	c.mu.Unlock()
	switch d := c.adapter.deviceOf(info.Device); {
	case property == abi.USMAllocInfoBasePtr:
		return a.addr, nil
	case property == abi.USMAllocInfoSize:
		return a.size, nil
	case property == abi.USMAllocInfoDevice && d != nil:
		return d.handle(), nil
	case property == abi.USMAllocInfoPool && a.pool != nil:
		return handleIfAlive(a.pool), nil
	}
	return abi.Handle(0), nil
}

func (q *queue) allocate(command abi.Command, r request, after []*event, addr *uintptr, out *abi.Handle) error {
	return q.submit(order{command, after, out, false}, func(l *lane) error {
		r.queue = l.Queue
		return q.context.allocate(r, addr)
	})
}

func enqueueUSMDeviceAllocExp(q *queue, p *pool, size int, _ *abi.ExpAsyncUSMAllocProperties, after []*event, addr *uintptr, out *abi.Handle) error {
	r := request{kind: ur.MemoryDevice, device: q.device, pool: cmp.Or(p, q.currentPool()), size: size}
	return q.allocate(abi.CommandEnqueueUSMDeviceAllocExp, r, after, addr, out)
}

func enqueueUSMSharedAllocExp(q *queue, p *pool, size int, _ *abi.ExpAsyncUSMAllocProperties, after []*event, addr *uintptr, out *abi.Handle) error {
	return q.allocate(abi.CommandEnqueueUSMSharedAllocExp, request{kind: ur.MemoryShared, device: q.device, pool: p, size: size}, after, addr, out)
}

func enqueueUSMHostAllocExp(q *queue, p *pool, size int, _ *abi.ExpAsyncUSMAllocProperties, after []*event, addr *uintptr, out *abi.Handle) error {
	return q.allocate(abi.CommandEnqueueUSMHostAllocExp, request{kind: ur.MemoryHost, pool: p, size: size}, after, addr, out)
}

func enqueueUSMFreeExp(q *queue, _ *pool, addr uintptr, after []*event, out *abi.Handle) error {
	return q.submit(order{abi.CommandEnqueueUSMFreeExp, after, out, false}, func(l *lane) error {
		m, err := q.context.withdraw(addr)
		if err != nil {
			return err
		}
		return l.Free(m)
	})
}

func usmImportExp(c *context, addr uintptr, size int) error {
	m, err := c.impl.RegisterHost(raw.Bytes(addr, size))
	if err == nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.imports[addr] = m
	}
	return err
}

func usmReleaseExp(c *context, addr uintptr) error {
	c.mu.Lock()
	m, ok := c.imports[addr]
	delete(c.imports, addr)
	c.mu.Unlock()
	if !ok {
		return fail(abi.ErrInvalidMemObject, "%#x was not imported", addr)
	}
	// The program may unmap the memory next, so the driver must let go of it now.
	return cmp.Or(m.Free(), c.impl.TrimPools(forever))
}
