package adapter

import (
	"cmp"
	"sync"

	"github.com/urgo-project/urgo/cmd/libur_adapter/internal/abi"
	"github.com/urgo-project/urgo/ur"
)

// A pool keeps accounts and limits of its own. The memory of all a context's pools is
// cached together, by ur.
type pool struct {
	object
	context *context
	device  *device // nil if it serves every device and the host
	made    bool    // by the program, and so it keeps the context alive
	zeroes  bool
	limit   int // 0 for none

	mu                           sync.Mutex
	used, usedHigh, reservedHigh int
	threshold                    int
}

func usmPoolCreate(c *context, desc *abi.USMPoolDesc, out *abi.Handle) error {
	return c.newPool(nil, desc, out)
}

func usmPoolCreateExp(c *context, d *device, desc *abi.USMPoolDesc, out *abi.Handle) error {
	if err := c.has(d); err != nil {
		return err
	}
	return c.newPool(d, desc, out)
}

func (c *context) newPool(d *device, desc *abi.USMPoolDesc, out *abi.Handle) error {
	if chain[abi.BaseDesc](desc.Next, abi.StructureTypeUSMPoolBufferDesc) != nil {
		return fail(abi.ErrUnsupportedFeature, "a pool cannot be made from the program's memory")
	}
	p := &pool{context: c, device: d, made: true, zeroes: desc.Flags&abi.USMPoolFlagZeroInitializeBlock != 0}
	// SYCL's memory_pool passes its maximum size and its threshold in these two.
	if limits := chain[abi.USMPoolLimitsDesc](desc.Next, abi.StructureTypeUSMPoolLimitsDesc); limits != nil && d != nil {
		p.limit, p.threshold = limits.MaxPoolableSize.Int(), limits.MinDriverAllocSize.Int()
	}
	c.retain()
	*out = c.adapter.publish(p, abi.KindUSMPool)
	return nil
}

func (p *pool) end() error {
	c := p.context
	c.mu.Lock()
	if m := c.members[p.device]; m != nil && m.currentPool == p {
		m.currentPool = m.defaultPool
	}
	c.mu.Unlock()
	if !p.made {
		return nil
	}
	return release(c)
}

// charge and refund do nothing without a pool.
func (p *pool) charge(size int) error {
	if p == nil {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.limit != 0 && p.used+size > p.limit {
		return fail(abi.ErrOutOfDeviceMemory, "%d bytes beside %d exceed the pool's %d", size, p.used, p.limit)
	}
	p.used += size
	p.usedHigh = max(p.usedHigh, p.used)
	return nil
}

func (p *pool) refund(size int) {
	if p != nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.used -= size
	}
}

// owns checks the three handles that the calls on a device's pool take.
func (s site) owns(p *pool) error {
	if p.context != s.context || p.device != s.device {
		return fail(abi.ErrInvalidValue, "the pool is not one of that context and device")
	}
	return nil
}

func (s site) currentPool() *pool {
	s.context.mu.Lock()
	defer s.context.mu.Unlock()
	return s.context.members[s.device].currentPool
}

func usmPoolDestroyExp(c *context, d *device, p *pool) error {
	if err := (site{c, d}).owns(p); err != nil || !p.made {
		return cmp.Or(err, fail(abi.ErrInvalidValue, "the default pool cannot be destroyed"))
	}
	return release(p)
}

func usmPoolGetDefaultDevicePoolExp(c *context, d *device, out *abi.Handle) error {
	err := c.has(d)
	if err == nil {
		*out = c.members[d].defaultPool.handle()
	}
	return err
}

func usmPoolGetDevicePoolExp(c *context, d *device, out *abi.Handle) error {
	err := c.has(d)
	if err == nil {
		*out = site{c, d}.currentPool().handle()
	}
	return err
}

func usmPoolSetDevicePoolExp(c *context, d *device, p *pool) error {
	err := site{c, d}.owns(p)
	if err == nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.members[d].currentPool = p
	}
	return err
}

// usmPoolTrimToExp trims only if the least to keep is in use, since ur gives back all that is not.
func usmPoolTrimToExp(c *context, d *device, p *pool, keep int) error {
	if err := (site{c, d}).owns(p); err != nil {
		return err
	}
	stats, err := c.impl.PoolStats(d.impl)
	if err != nil || keep > stats.Live {
		return err
	}
	return c.impl.TrimPools(forever)
}

func usmPoolGetInfo(p *pool, property abi.USMPoolInfo) (any, error) {
	var cache ur.PoolStats
	var err error
	if p.device != nil {
		cache, err = p.context.impl.PoolStats(p.device.impl)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	reserved := p.used + cache.Held - cache.Live
	p.reservedHigh = max(p.reservedHigh, p.usedHigh, reserved)
	return map[abi.USMPoolInfo]any{
		abi.USMPoolInfoReferenceCount:      p.references(),
		abi.USMPoolInfoContext:             p.context.handle(),
		abi.USMPoolInfoReleaseThresholdExp: p.threshold,
		abi.USMPoolInfoMaximumSizeExp:      p.limit,
		abi.USMPoolInfoReservedCurrentExp:  reserved,
		abi.USMPoolInfoReservedHighExp:     p.reservedHigh,
		abi.USMPoolInfoUsedCurrentExp:      p.used,
		abi.USMPoolInfoUsedHighExp:         p.usedHigh,
	}[property], err
}

// usmPoolGetInfoExp is an info call without a capacity.
func usmPoolGetInfoExp(p *pool, property abi.USMPoolInfo, value uintptr, size *abi.Size) error {
	return query{abi.MaxSize, value, size}.of(property).answer(usmPoolGetInfo(p, property))
}

// usmPoolSetInfoExp can set the threshold, and reset a high-water mark.
func usmPoolSetInfoExp(p *pool, property abi.USMPoolInfo, value uintptr, size int) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	field := map[abi.USMPoolInfo]*int{
		abi.USMPoolInfoReleaseThresholdExp: &p.threshold,
		abi.USMPoolInfoReservedHighExp:     &p.reservedHigh,
		abi.USMPoolInfoUsedHighExp:         &p.usedHigh,
	}[property]
	switch {
	case field == nil:
		return fail(abi.ErrUnsupportedEnumeration, "the property cannot be set")
	case size < int(property.ElementSize()):
		return fail(abi.ErrInvalidSize, "the value has %d bytes", size)
	}
	*field = int(*abi.At[abi.Size](value))
	return nil
}
