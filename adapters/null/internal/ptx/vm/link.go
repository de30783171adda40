package vm

import (
	"github.com/urgo-project/urgo/adapters/null/internal/ptx/syntax"
)

// Kernel is an entry point, ready to run. Any number of launches may run it at once.
type Kernel struct {
	module    *Module
	entry     *function
	unstarted frame                       // stands in for a frame that there is no room for, so that the fault has a place
	shared    layout                      // the dynamic part comes first
	placed    map[*syntax.Variable]uint64 // the addresses of shared variables
	declared  int                         // bytes of shared variables
	reserved  segment
}

// SharedSize returns the bytes of shared memory that the kernel declares.
func (k *Kernel) SharedSize() int { return k.declared }

// reservedShared is the shared memory that a GPU sets aside for cooperative groups.
var reservedShared = &syntax.Variable{Name: "that the system reserves", Size: 1024, Align: 16}

// link decodes what a kernel can reach and no other kernel has, and places its shared variables.
func link(m *Module, entry *function) (*Kernel, error) {
	k := &Kernel{module: m, entry: entry, unstarted: frame{function: entry}, placed: map[*syntax.Variable]uint64{}}
	k.shared.add("of dynamic size", 0, maxDynamicShared)
	k.shared.end += maxDynamicShared
	reached, err := m.program.reach(entry)
	if err != nil {
		return nil, err
	}
	indirect := false
	for _, f := range reached {
		indirect = indirect || f.indirect
		for _, v := range f.shared {
			if err := k.place(v); err != nil {
				return nil, err
			}
		}
	}
	if indirect {
		variables, err := m.program.reachAll()
		if err != nil {
			return nil, err
		}
		for _, v := range variables {
			_ = k.place(v) // one that does not fit fails only the launch that calls its function
		}
	}
	return k, nil
}

func (k *Kernel) place(v *syntax.Variable) error {
	_, placed := k.placed[v]
	switch {
	case placed:
	case v.Extern:
		k.placed[v] = shared.base() + k.shared.segments[0].addr
	case v == reservedShared:
		k.reserved = k.shared.add(v.Name, v.Size, v.Align)
		k.placed[v] = shared.base() + k.reserved.addr
	case k.declared+v.Size > MaxSharedSize:
		return refused(ErrLimit, atLine(v.Line), "with %s, shared memory takes more than %d bytes", v.Name, MaxSharedSize)
	case k.shared.end+uint64(4*gap+v.Align+v.Size) >= 1<<spaceShift:
		return refused(ErrLimit, atLine(v.Line), "there are too many shared variables")
	default:
		k.declared += v.Size
		k.placed[v] = shared.base() + k.shared.add(v.Name, v.Size, v.Align).addr
	}
	return nil
}

// sharedAddress returns the address that the running kernel gives a shared variable.
func (c *compiler) sharedAddress(v *syntax.Variable) operand {
	if _, known := c.presets[v]; !known {
		c.shared = append(c.shared, v)
	}
	return c.perRun(v, func(w *warp) uint64 {
		addr, ok := w.block.kernel.placed[v]
		if !ok {
			w.fail(w.path.lanes.first(), "the kernel has no room for the shared variable %s of the function that it calls", v.Name)
		}
		return addr
	})
}

// pointerAllowance multiplies the limits on size for all that a kernel can call through a pointer.
const pointerAllowance = 8

// A budget adds up functions before they are decoded, which costs far more than their count.
type budget struct {
	syntax.Size
	allowance int
}

func (b *budget) spend(f *function) error {
	const tooLarge = "with %s, there are more than %d %s in the kernel and what it can call"
	b.Statements += f.source.Size.Statements
	b.Operands += f.source.Size.Operands
	switch place := atLine(f.source.Line); {
	case b.Statements > b.allowance*MaxStatements:
		return refused(ErrLimit, place, tooLarge, f.source.Name, b.allowance*MaxStatements, "statements")
	case b.Operands > b.allowance*MaxOperands:
		return refused(ErrLimit, place, tooLarge, f.source.Name, b.allowance*MaxOperands, "operands and modifiers")
	default:
		return nil
	}
}

// reach returns a function and all that it calls by name, decoded.
func (p *Program) reach(entry *function) ([]*function, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	reached, seen, size := []*function{entry}, map[*function]bool{entry: true}, budget{allowance: 1}
	for i := 0; i < len(reached); i++ {
		f := reached[i]
		if err := size.spend(f); err != nil {
			return nil, err
		}
		p.decode(f)
		if f.broken != nil {
			return nil, f.broken
		}
		for _, callee := range f.callees {
			if !seen[callee] {
				reached, seen[callee] = append(reached, callee), true
			}
		}
	}
	return reached, nil
}

// decodeAll serves the kernels that call through a pointer. It may come from another kernel,
// so any function can be its target. One that cannot be decoded fails only the launch that
// calls it. The result is the shared variables of them all.
func (p *Program) decodeAll() (variables []*syntax.Variable, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var targets []*function
	size, seen := budget{allowance: pointerAllowance}, map[*syntax.Variable]bool{}
	for _, f := range p.functions {
		if !f.source.Entry && f.source.Defined() {
			if err := size.spend(f); err != nil {
				return nil, err
			}
			targets = append(targets, f)
		}
	}
	for _, f := range targets {
		p.decode(f)
		for _, v := range f.shared {
			if !seen[v] {
				variables, seen[v] = append(variables, v), true
			}
		}
	}
	return variables, nil
}

// decode does its work once for each function. The caller holds p.mu.
func (p *Program) decode(f *function) {
	if f.code != nil || f.broken != nil {
		return
	}
	f.broken = catching(func() { compile(p, f) })
	if f.broken != nil {
		f.code, f.lasting, f.fresh, f.shared = nil, nil, nil, nil
	}
}
