package adapter

import (
	"github.com/urgo-project/urgo/cmd/libur_adapter/internal/abi"
	"github.com/urgo-project/urgo/ur"
)

// This file serves the global variables of a program, which SYCL calls device globals.

func (p *program) global(d *device, name string) (ur.Memory, error) {
	symbol := p.metadata.symbol(name)
	m, err := search(p, d, func(loaded *ur.Program) (ur.Memory, error) { return loaded.Global(d.impl, symbol) })
	return m, spellOutRefusal(err)
}

func programGetGlobalVariablePointer(d *device, p *program, name string, size *abi.Size, out *uintptr) error {
	m, err := p.global(d, name)
	if err == nil {
		*out = m.Addr()
		store(size, abi.Size(m.Size()))
	}
	return err
}

// variable adds a range of a program's variable to the work.
func (w *work) variable(p *program, name string, offset, size int) end {
	if p.context != w.context {
		w.note(fail(abi.ErrInvalidProgram, "the program belongs to another context"))
	}
	m, err := p.global(w.device, name)
	w.note(err)
	if offset+size > m.Size() {
		w.note(fail(abi.ErrInvalidValue, "%d bytes at %d leave the variable's %d", size, offset, m.Size()))
	}
	return end{place: place{memory: m.Slice(offset, offset+size)}}
}

func enqueueDeviceGlobalVariableWrite(q *queue, p *program, name string, blocking bool, size, offset int, src uintptr, after []*event, out *abi.Handle) error {
	w := q.plan()
	w.copy(w.variable(p, name, offset, size), end{place: w.pointer(src, size)}, line(size))
	return q.perform(order{abi.CommandDeviceGlobalVariableWrite, after, out, blocking}, w)
}

func enqueueDeviceGlobalVariableRead(q *queue, p *program, name string, blocking bool, size, offset int, dst uintptr, after []*event, out *abi.Handle) error {
	w := q.plan()
	src := w.variable(p, name, offset, size)
	w.copy(end{place: w.pointer(dst, size)}, src, line(size))
	return q.perform(order{abi.CommandDeviceGlobalVariableRead, after, out, blocking}, w)
}
