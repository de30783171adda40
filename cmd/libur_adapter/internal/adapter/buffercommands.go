package adapter

import "github.com/urgo-project/urgo/cmd/libur_adapter/internal/abi"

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
