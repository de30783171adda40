package adapter

import (
	"cmp"
	"slices"

	"github.com/urgo-project/urgo/cmd/libur_adapter/internal/abi"
	"github.com/urgo-project/urgo/ur"
)

// A window is a box, and where it lies in each of two memories.
type window struct {
	box
	first, second layout
}

func lineWindow(first, second, size int) window {
	return window{line(size), layout{first, size, size}, layout{second, size, size}}
}

func rectWindow(first, second abi.RectOffset, region abi.RectRegion, firstRow, firstSlice, secondRow, secondSlice int) window {
	b := boxOf(region)
	return window{b, b.at(first, firstRow, firstSlice), b.at(second, secondRow, secondSlice)}
}

func (s site) readBuffer(src *buffer, dst uintptr, at window) *work {
	w := s.plan()
	from := w.bufferEnd(src, at.box, at.first, reads)
	return w.copy(w.pointerEnd(dst, at.box, at.second), from, at.box)
}

func (s site) writeBuffer(dst *buffer, src uintptr, at window) *work {
	w := s.plan()
	return w.copy(w.bufferEnd(dst, at.box, at.first, writes), w.pointerEnd(src, at.box, at.second), at.box)
}

func (s site) copyBuffer(src, dst *buffer, at window) *work {
	w := s.plan()
	from := w.bufferEnd(src, at.box, at.first, reads)
	return w.copy(w.bufferEnd(dst, at.box, at.second, writes), from, at.box)
}

func (s site) fillBuffer(dst *buffer, pattern uintptr, patternSize, offset, size int) *work {
	w := s.plan()
	return w.fill(w.bufferEnd(dst, line(size), layout{start: offset}, writes).memory, pattern, patternSize)
}

func enqueueMemBufferRead(q *queue, b *buffer, blocking bool, offset, size int, dst uintptr, after []*event, out *abi.Handle) error {
	return q.perform(order{abi.CommandMemBufferRead, after, out, blocking}, q.readBuffer(b, dst, lineWindow(offset, 0, size)))
}

func enqueueMemBufferWrite(q *queue, b *buffer, blocking bool, offset, size int, src uintptr, after []*event, out *abi.Handle) error {
	return q.perform(order{abi.CommandMemBufferWrite, after, out, blocking}, q.writeBuffer(b, src, lineWindow(offset, 0, size)))
}

func enqueueMemBufferCopy(q *queue, src, dst *buffer, srcOffset, dstOffset, size int, after []*event, out *abi.Handle) error {
	return q.perform(order{abi.CommandMemBufferCopy, after, out, false}, q.copyBuffer(src, dst, lineWindow(srcOffset, dstOffset, size)))
}

func enqueueMemBufferFill(q *queue, b *buffer, pattern uintptr, patternSize, offset, size int, after []*event, out *abi.Handle) error {
	return q.perform(order{abi.CommandMemBufferFill, after, out, false}, q.fillBuffer(b, pattern, patternSize, offset, size))
}

func enqueueMemBufferReadRect(q *queue, b *buffer, blocking bool, origin, hostOrigin abi.RectOffset, region abi.RectRegion,
	row, slice, hostRow, hostSlice int, dst uintptr, after []*event, out *abi.Handle,
) error {
	at := rectWindow(origin, hostOrigin, region, row, slice, hostRow, hostSlice)
	return q.perform(order{abi.CommandMemBufferReadRect, after, out, blocking}, q.readBuffer(b, dst, at))
}

func enqueueMemBufferWriteRect(q *queue, b *buffer, blocking bool, origin, hostOrigin abi.RectOffset, region abi.RectRegion,
	row, slice, hostRow, hostSlice int, src uintptr, after []*event, out *abi.Handle,
) error {
	at := rectWindow(origin, hostOrigin, region, row, slice, hostRow, hostSlice)
	return q.perform(order{abi.CommandMemBufferWriteRect, after, out, blocking}, q.writeBuffer(b, src, at))
}

func enqueueMemBufferCopyRect(q *queue, src, dst *buffer, srcOrigin, dstOrigin abi.RectOffset, region abi.RectRegion,
	srcRow, srcSlice, dstRow, dstSlice int, after []*event, out *abi.Handle,
) error {
	at := rectWindow(srcOrigin, dstOrigin, region, srcRow, srcSlice, dstRow, dstSlice)
	return q.perform(order{abi.CommandMemBufferCopyRect, after, out, false}, q.copyBuffer(src, dst, at))
}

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
	if w.skip(); m.written {
		w = q.writeBuffer(b, addr, m.at)
	}
	if err := q.perform(order{abi.CommandMemUnmap, after, out, false}, w); err != nil {
		b.store.addMapping(m)
		return err
	}
	return m.free()
}
