package adapter

import (
	"cmp"
	"slices"

	"github.com/urgo-project/urgo/cmd/libur_adapter/internal/abi"
	"github.com/urgo-project/urgo/ur"
)

// A mapping is a range of a buffer at an address of the host.
type mapping struct {
	of      *buffer
	addr    uintptr
	at      window
	pinned  *ur.Memory // nil if the memory is the program's
	written bool
}

func (m *mapping) free() error {
	if m.pinned == nil {
		return nil
	}
	return m.pinned.Free()
}

func enqueueMemBufferMap(q *queue, b *buffer, blocking bool, flags abi.MapFlags, offset, size int, after []*event, out *abi.Handle, addr *uintptr) error {
	if offset+size > b.size || size == 0 {
		return fail(abi.ErrInvalidSize, "%d bytes at %d are no range of the buffer's %d", size, offset, b.size)
	}
	m := &mapping{of: b, addr: b.host + uintptr(offset), at: lineWindow(offset, 0, size), written: flags != abi.MapFlagRead}
	if b.host == 0 {
		pinned, err := b.context.impl.AllocHost(size)
		if err != nil {
			return err
		}
		m.pinned, m.addr = &pinned, pinned.Addr()
	}
	w := q.readBuffer(b, m.addr, m.at)
	if flags == abi.MapFlagWriteInvalidateRegion {
		w.skip()
	}
	if err := q.perform(order{abi.CommandMemBufferMap, after, out, blocking}, w); err != nil {
		return cmp.Or(err, m.free())
	}
	b.store.addMapping(m)
	*addr = m.addr
	return nil
}

func (s *storage) addMapping(m *mapping) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.mappings = append(s.mappings, m)
}

func (s *storage) takeMapping(b *buffer, addr uintptr) *mapping {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.mappings, func(m *mapping) bool { return m.of == b && m.addr == addr })
	if i < 0 {
		return nil
	}
	m := s.mappings[i]
	s.mappings = slices.Delete(s.mappings, i, i+1)
	return m
}

func enqueueMemUnmap(q *queue, b *buffer, addr uintptr, after []*event, out *abi.Handle) error {
	m := b.store.takeMapping(b, addr)
	if m == nil {
		return fail(abi.ErrInvalidMemObject, "the buffer is not mapped at %#x", addr)
	}
	w := q.plan()
	w.skip()
	if m.written {
		w = q.writeBuffer(b, addr, m.at)
	}
	if err := q.perform(order{abi.CommandMemUnmap, after, out, false}, w); err != nil {
		b.store.addMapping(m)
		return err
	}
	return m.free()
}
