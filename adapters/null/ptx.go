package null

import (
	"context"
	"crypto/sha256"
	"errors"
	"os"
	"sync"

	"github.com/urgo-project/urgo/adapters/null/internal/ptx/syntax"
	"github.com/urgo-project/urgo/adapters/null/internal/ptx/vm"
	"github.com/urgo-project/urgo/adapters/null/internal/sanitizer"
	"github.com/urgo-project/urgo/adapters/null/internal/space"
	"github.com/urgo-project/urgo/internal/image"
	"github.com/urgo-project/urgo/ur/driver"
)

// ptxPrograms holds the PTX that is loaded on any of a machine's devices, so that each text
// is parsed and decoded once for all of them.
type ptxPrograms struct {
	mu     sync.Mutex
	loaded map[[sha256.Size]byte]*ptxProgram
}

type ptxProgram struct {
	*vm.Program
	key   [sha256.Size]byte
	users int

	prepared          sync.Once
	unparsed, refused error
}

// retain returns the program of a text. The caller must release it.
func (ps *ptxPrograms) retain(text []byte) *ptxProgram {
	key := sha256.Sum256(text)
	ps.mu.Lock()
	defer ps.mu.Unlock()
	p := ps.loaded[key]
	if p == nil {
		p = (&ptxProgram{key: key})
		if ps.loaded == nil {
			ps.loaded = map[[sha256.Size]byte]*ptxProgram{}
		}
		ps.loaded[key] = p
	}
	p.users++
	return p
}

func (ps *ptxPrograms) release(p *ptxProgram) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	p.users--
	if p.users == 0 {
		delete(ps.loaded, p.key)
	}
}

// A ptxModule is PTX loaded on one device. Each variable is an allocation of its own,
// so that an overrun is caught.
type ptxModule struct {
	*vm.Module
	program     *ptxProgram
	device      *device
	allocations []*space.Allocation
	unloaded    sync.Once
}

func loadPTX(d *device, index int, text []byte) (*ptxModule, error) {
	m := &ptxModule{program: d.machine.ptx.retain(text), device: d}
	if err := m.load(index, text); err != nil {
		m.unload()
		return nil, err
	}
	return m, nil
}

func (m *ptxModule) load(index int, text []byte) (err error) {
	p := m.program
	p.prepared.Do(func() {
		var source *syntax.Module
		source, p.unparsed = syntax.Parse(text)
		if p.unparsed == nil {
			p.Program, p.refused = vm.NewProgram(source)
		}
	})
	switch {
	case p.unparsed != nil:
		return damaged(index, p.unparsed)
	case p.refused != nil:
		return notBuilt(p.refused)
	}
	m.Module, err = p.Load(m.allocate)
	if refusal, ok := errors.AsType[*driver.Error](err); ok {
		return driver.Errorf(refusal.Result, "the variables do not fit: %s", refusal.Detail)
	}
	return err
}

func notBuilt(cause error) error {
	return &driver.Error{Result: driver.ErrProgramBuildFailure, Detail: "the PTX does not compile", BuildLog: cause.Error()}
}

func (m *ptxModule) allocate(size int, managed bool) (uint64, []byte, error) {
	if err := m.device.charge(size); err != nil {
		return 0, nil, err
	}
	kind := driver.MemoryDevice
	if managed {
		kind = driver.MemoryShared
	}
	a, err := m.device.machine.space.Alloc(size, kind, m.device.index)
	if err != nil {
		m.device.refund(size)
		return 0, nil, driver.Errorf(driver.ErrOutOfHostMemory, "%v", err)
	}
	m.allocations = append(m.allocations, a)
	return uint64(a.Base), a.Bytes(a.Base, size), nil
}

func (m *ptxModule) unload() {
	m.unloaded.Do(func() {
		m.device.machine.ptx.release(m.program)
		for _, a := range m.allocations {
			m.device.machine.space.Remove(space.Allocated, a.Base, a.Size)
			m.device.refund(a.Size)
		}
	})
}

func (m *ptxModule) variable(name string) (driver.Span, error) {
	addr, size, err := m.Variable(name)
	switch {
	case errors.Is(err, vm.ErrUnsupported):
		return driver.Span{}, driver.Errorf(driver.ErrUnsupportedFeature, "%v", err)
	case err != nil:
		return driver.Span{}, driver.Errorf(driver.ErrInvalidValue, "%v", err)
	}
	return driver.Span{Addr: uintptr(addr), Size: size, Kind: m.device.machine.space.Find(uintptr(addr)).Kind}, nil
}

// decode makes k the PTX kernel of its name.
func (k *kernel) decode(m *ptxModule, declared image.Kernel) (err error) {
	k.ptx, err = m.Kernel(k.name)
	switch {
	case errors.Is(err, vm.ErrUnsupported):
		return driver.Errorf(driver.ErrUnsupportedFeature, "%v", err)
	case errors.Is(err, vm.ErrLimit):
		return driver.Errorf(driver.ErrOutOfResources, "%v", err)
	case err != nil:
		return notBuilt(err)
	}
	k.info.LocalMemorySize = k.ptx.SharedSize()
	for _, p := range declared.Params {
		param := driver.Param{Offset: p.Offset, Size: p.Size}
		if p.Kind == image.KindValue { // PTX never promises a pointer
			param.Kind = driver.ParamValue
		}
		k.info.Params = append(k.info.Params, param)
	}
	return nil
}

func (l *launch) runPTX(ctx context.Context, checked *sanitizer.Command) error {
	launch := vm.Launch{
		Grid:       l.grid.Groups,
		Block:      l.grid.GroupSize,
		SharedSize: l.grid.LocalMemory,
		Memory:     func(ctx context.Context) vm.Memory { return &ptxMemory{ctx: ctx, device: l.device} },
		Heap:       &l.device.heap,
		Output:     standardOutput{},
		Checked:    checked,
	}
	for _, param := range l.kernel.info.Params {
		launch.Args = append(launch.Args, l.argument(param))
	}
	if l.grid.Cooperative {
		workspace, err := l.device.machine.space.Alloc(vm.WorkspaceSize, driver.MemoryDevice, l.device.index)
		if err != nil {
			return l.device.fault("launch", err)
		}
		defer l.device.machine.space.Remove(space.Allocated, workspace.Base, workspace.Size)
		launch.Workspace = uint64(workspace.Base)
	}
	err := l.kernel.ptx.Run(ctx, launch)
	if fault, ok := errors.AsType[*vm.Fault](err); ok {
		return l.device.fault(fault.Who(), fault.Cause)
	} else if err != nil {
		return l.device.fault("launch", err)
	}
	return nil
}

// standardOutput reads os.Stdout only if a kernel prints, since tests replace it.
type standardOutput struct{}

func (standardOutput) Write(text []byte) (int, error) { return os.Stdout.Write(text) }
