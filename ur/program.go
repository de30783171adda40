package ur

import (
	"cmp"
	"slices"
	"sync"

	"github.com/urgo-project/urgo/ur/driver"
	"github.com/urgo-project/urgo/ur/internal/reclaim"
	"github.com/urgo-project/urgo/ur/internal/stream"
)

// Program is code loaded on devices of a context.
type Program struct {
	resource
	devices []*Device
	impls   []driver.Program // by the device's index

	// mu guards what has been looked up. Close needs it, so it is not held across a look-up,
	// which can block.
	mu      sync.Mutex
	found   map[string]*Kernel
	globals map[global]Memory // nil once the program is closed
}

type global struct {
	device *Device
	name   string
}

// String names the program in traces and leak reports.
func (p *Program) String() string { return p.base().describe("program") }

// Kernel is an entry point that lives as long as its program.
type Kernel struct {
	handle
	name    string
	entries []*entry // by the device's index
}

// An entry is a kernel on one device.
type entry struct {
	impl driver.Kernel
	info KernelInfo
	// What every launch needs is worked out once.
	argBytes, maxGroupSize, localMemoryLeft int
	slots                                   []slot
	occupancies                             occupancies
}

func newEntry(impl driver.Kernel, device *DeviceInfo) *entry {
	e := &entry{impl: impl, info: impl.Info()}
	e.maxGroupSize = min(device.MaxGroupSize, cmp.Or(e.info.MaxGroupSize, device.MaxGroupSize))
	e.localMemoryLeft = device.LocalMemorySize - e.info.LocalMemorySize
	for i, param := range e.info.Params {
		e.slots = append(e.slots, slot{int32(i), int32(param.Offset), int32(param.Size), takes[param.Kind]})
		e.argBytes = max(e.argBytes, param.Offset+param.Size)
	}
	return e
}

// on returns the kernel as loaded on a device of its context.
func (k *Kernel) on(d *Device) (*entry, error) {
	if e := k.entries[d.index]; e != nil {
		return e, nil
	}
	return nil, errNotLoaded(d)
}

func errNotLoaded(d *Device) error {
	return failf(ErrInvalidDevice, "the program is not loaded on %v", d)
}

// Name returns the symbol's name.
func (k *Kernel) Name() string { return orZero(k).name }

// String names the kernel in traces.
func (k *Kernel) String() string { return cmp.Or(k.Name(), "nil kernel") }

func (c *Context) loadProgram(images [][]byte) (*Program, error) { return c.load(c.devices, images) }

func (c *Context) loadProgramOn(d *Device, images [][]byte) (*Program, error) {
	return c.load([]*Device{d}, images)
}

func (c *Context) load(devices []*Device, images [][]byte) (*Program, error) {
	p := &Program{devices: devices, impls: make([]driver.Program, len(c.arenas)), found: map[string]*Kernel{}, globals: map[global]Memory{}}
	c.reclaimer.MakeRoom()
	for _, d := range devices {
		impl, err := extension[driver.ProgramDevice](d.impl)
		if err == nil {
			err = c.retrying(d, func() (err error) {
				p.impls[d.index], err = impl.LoadProgram(images)
				return err
			})
		}
		if err != nil {
			p.impls[d.index] = nil
			c.scope.runtime.report(c.reclaimer.ReleaseAfter(stream.Fence{}, p.release()))
			return nil, d.blame(err)
		}
	}
	if err := p.open(c.scope, p); err != nil {
		return nil, err
	}
	return p, nil
}

func (p *Program) release() reclaim.Release {
	return reclaim.Release{Run: p.unload, Place: placeOf(p.devices...)}
}

func (p *Program) unload() (err error) {
	for _, impl := range p.impls {
		if impl != nil {
			err = cmp.Or(err, impl.Close())
		}
	}
	return err
}

func (p *Program) close() (err error) {
	p.mu.Lock()
	globals := p.globals
	p.globals = nil
	p.mu.Unlock()
	for _, m := range globals {
		err = cmp.Or(err, closeChild(m.of))
	}
	return cmp.Or(err, p.handle.close())
}

func (p *Program) end() error {
	defer p.unlist()
	return p.scope.context.reclaimer.Release(p.release())
}

func (p *Program) kernel(name string) (*Kernel, error) {
	p.mu.Lock()
	k := p.found[name]
	p.mu.Unlock()
	if k != nil {
		return k, nil
	}
	k = &Kernel{handle: handle{scope: p.scope, life: p.life, object: p}, name: name, entries: make([]*entry, len(p.impls))}
	for _, d := range p.devices {
		// A driver may put the kernel's code on the device only now.
		err := p.scope.context.retrying(d, func() error {
			impl, err := p.impls[d.index].Kernel(name)
			if err == nil {
				k.entries[d.index] = newEntry(impl, &d.info)
			}
			return err
		})
		if err != nil {
			return nil, d.blame(p.suggestKernels(d, name, err))
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.found[name] = cmp.Or(p.found[name], k)
	return p.found[name], nil
}

func (k *Kernel) info(d *Device) (KernelInfo, error) {
	e, err := k.on(d)
	if err != nil {
		return KernelInfo{}, err
	}
	info := e.info
	info.Params = slices.Clone(info.Params)
	return info, nil
}

func (k *Kernel) groupSize(d *Device, size NDRange) ([3]int, error) {
	var grid driver.Grid
	e, err := k.on(d)
	if err == nil {
		err = size.layOut(&grid, d, e)
	}
	if err != nil {
		return [3]int{}, d.blame(err)
	}
	return grid.GroupSize, nil
}

func (p *Program) global(d *Device, name string) (Memory, error) {
	key := global{d, name}
	p.mu.Lock()
	m, known := p.globals[key]
	p.mu.Unlock()
	if known {
		return m, nil
	}
	if p.impls[d.index] == nil {
		return Memory{}, errNotLoaded(d)
	}
	span, err := p.impls[d.index].Global(name)
	if err != nil {
		return Memory{}, d.blame(err)
	}
	span.Kind = MemoryDevice
	p.life.Pin() // the variable is a part of the program's code
	m, err = p.scope.context.arena(d).openForeign(&foreign{span: span, permanent: true, release: reclaim.Release{Run: p.handle.close}})
	if err != nil {
		return Memory{}, err
	}

	p.mu.Lock()
	first, known := p.globals[key]
	closed := p.globals == nil
	if !known && !closed {
		p.globals[key] = m
	}
	p.mu.Unlock()
	switch {
	case closed:
		return Memory{}, cmp.Or(closeChild(m.of), isClosed.explain("program", ErrInvalidProgram))
	case known: // another caller has looked it up meanwhile
		return first, closeChild(m.of)
	}
	return m, nil
}
