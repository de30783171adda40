package ur

import (
	"cmp"
	"slices"
	"sync"

	"github.com/urgo-project/urgo/ur/driver"
)

// Program is code loaded on devices of a context.
type Program struct {
	resource
	devices []*Device
	impls   []driver.Program // by the device's index

	mu      sync.Mutex
	kernels map[string]*Kernel
	globals map[global]Memory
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
}

func newEntry(impl driver.Kernel, device *DeviceInfo) *entry {
	e := &entry{impl: impl, info: impl.Info()}
	e.maxGroupSize = min(device.MaxGroupSize, cmp.Or(e.info.MaxGroupSize, device.MaxGroupSize))
	e.localMemoryLeft = device.LocalMemorySize - e.info.LocalMemorySize
	for _, param := range e.info.Params {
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
	p := &Program{devices: devices, impls: make([]driver.Program, len(c.arenas)), kernels: map[string]*Kernel{}, globals: map[global]Memory{}}
	for _, d := range devices {
		impl, err := extension[driver.ProgramDevice](d.impl)
		if err == nil {
			p.impls[d.index], err = impl.LoadProgram(images)
		}
		if err != nil {
			p.impls[d.index] = nil
			c.scope.runtime.report(c.platform.whenIdle(0, p.unload))
			return nil, d.blame(err)
		}
	}
	if err := p.enrol(c.scope, p); err != nil {
		return nil, err
	}
	return p, nil
}

func (p *Program) unload() (err error) {
	for _, impl := range p.impls {
		if impl != nil {
			err = cmp.Or(err, impl.Close())
		}
	}
	return err
}

func (p *Program) claim() fault { return p.base().shut() }

func (p *Program) close() (err error) {
	p.mu.Lock()
	globals := p.globals
	p.globals = nil
	p.mu.Unlock()
	for _, m := range globals {
		err = cmp.Or(err, closeChild(m.of))
	}
	return cmp.Or(err, p.drop())
}

func (p *Program) end() error {
	defer p.withdraw()
	c := p.scope.context
	return c.afterWork(func() error { return c.platform.whenIdle(0, p.unload) })
}

func (p *Program) kernel(name string) (*Kernel, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if k := p.kernels[name]; k != nil {
		return k, nil
	}
	k := &Kernel{handle: handle{scope: p.scope, life: p.life, object: p}, name: name, entries: make([]*entry, len(p.impls))}
	for _, d := range p.devices {
		impl, err := p.impls[d.index].Kernel(name)
		if err != nil {
			return nil, d.blame(err)
		}
		k.entries[d.index] = newEntry(impl, &d.info)
	}
	p.kernels[name] = k
	return k, nil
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
		err = size.layOut(&grid, &d.info, e)
	}
	if err != nil {
		return [3]int{}, d.blame(err)
	}
	return grid.GroupSize, nil
}

func (p *Program) global(d *Device, name string) (Memory, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.globals == nil {
		return Memory{}, isClosed.explain("program", ErrInvalidProgram)
	}
	if m, ok := p.globals[global{d, name}]; ok {
		return m, nil
	}
	if p.impls[d.index] == nil {
		return Memory{}, errNotLoaded(d)
	}
	span, err := p.impls[d.index].Global(name)
	if err != nil {
		return Memory{}, d.blame(err)
	}
	p.life.pin()
	source := &origin{permanent: true, release: p.drop}
	m, err := (&allocation{home: p.scope.context.arena(d), addr: span.Addr, size: span.Size, kind: MemoryDevice, origin: source}).publish()
	if err == nil {
		p.globals[global{d, name}] = m
	}
	return m, err
}
