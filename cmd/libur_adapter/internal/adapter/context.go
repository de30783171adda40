package adapter

import (
	"errors"
	"slices"
	"sync"

	"github.com/urgo-project/urgo/cmd/libur_adapter/internal/abi"
	"github.com/urgo-project/urgo/ur"
)

type context struct {
	object
	impl    *ur.Context
	devices []*device
	members map[*device]*member
	shares  shares

	mu          sync.Mutex
	allocations map[uintptr]*allocation
	imports     map[uintptr]ur.Memory
	adoptions   map[ur.PointerInfo]*adoption
	deleters    []func()
	freed       freedRanges // on simulated devices
}

// A member is what a context has on one of its devices.
type member struct {
	// chores returns the queue for work that belongs to none of the program's.
	chores      func() (*ur.Queue, error)
	clock       clock
	defaultPool *pool
	currentPool *pool // guarded by the context's mu
}

func contextCreate(devices []*device, _ *abi.ContextProperties, out *abi.Handle) error {
	if len(devices) == 0 {
		return fail(abi.ErrInvalidSize, "a context needs a device")
	}
	c := &context{members: map[*device]*member{}, allocations: map[uintptr]*allocation{}, imports: map[uintptr]ur.Memory{}}
	c.adoptions = map[ur.PointerInfo]*adoption{}
	var impls []*ur.Device
	for _, d := range devices {
		if !slices.Contains(c.devices, d) {
			c.devices, impls = append(c.devices, d), append(impls, d.impl)
		}
	}
	a := devices[0].adapter
	var err error
	if c.impl, err = a.runtime.NewContext(impls...); err != nil {
		return err
	}
	*out = a.publish(c, abi.KindContext)
	for _, d := range c.devices {
		p := &pool{context: c, device: d}
		a.publish(p, abi.KindUSMPool)
		chores := sync.OnceValues(func() (*ur.Queue, error) { return c.impl.NewQueue(d.impl) })
		c.members[d] = &member{chores: chores, defaultPool: p, currentPool: p}
	}
	return nil
}

func (c *context) end() (err error) {
	for _, deleter := range c.deleters {
		deleter()
	}
	for _, m := range c.members {
		err = errors.Join(err, release(m.defaultPool))
	}
	return errors.Join(err, c.shares.end(), c.impl.Close())
}

func (c *context) has(d *device) error {
	if c.members[d] == nil {
		return fail(abi.ErrInvalidDevice, "%v is not a device of the context", d.impl)
	}
	return nil
}

// chore does some work on a device, and waits for it.
func (c *context) chore(d *device, work func(*ur.Queue) error) error {
	q, err := c.members[d].chores()
	if err == nil {
		err = work(q)
	}
	if err != nil {
		return err
	}
	return q.Finish(forever)
}

func contextGetInfo(c *context, property abi.ContextInfo) (any, error) {
	return choose(property, map[abi.ContextInfo]any{
		abi.ContextInfoNumDevices:         len(c.devices),
		abi.ContextInfoDevices:            handles(c.devices),
		abi.ContextInfoReferenceCount:     c.references(),
		abi.ContextInfoUSMMemcpy2dSupport: true,
		// DPC++ would give a 2D fill its width in elements, not bytes. Its own kernel is right.
		abi.ContextInfoUSMFill2dSupport: false,
	})
}

func contextGetNativeHandle(c *context, out *uintptr) error {
	return deliver(out)(c.impl.Native(c.devices[0].impl))
}

// contextCreateWithNativeHandle takes only a device's primary context, the one that ur works in.
func contextCreateWithNativeHandle(native uintptr, a *adapter, devices []*device, _ *abi.ContextNativeProperties, out *abi.Handle) error {
	candidates := devices
	if len(devices) == 0 {
		candidates = a.devices
	}
	for _, d := range candidates {
		probe, err := a.runtime.NewContext(d.impl)
		if err != nil {
			return err
		}
		primary, err := probe.Native(d.impl)
		if err = errors.Join(err, probe.Close()); err != nil {
			return err
		}
		if primary == native {
			return contextCreate(append([]*device{d}, devices...), nil, out)
		}
	}
	return fail(abi.ErrUnsupportedFeature, "%#x is not the primary context of a device", native)
}

func contextSetExtendedDeleter(c *context, deleter, data uintptr) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.deleters = append(c.deleters, func() { callback(deleter, data) })
	return nil
}
