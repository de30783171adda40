package adapter

import (
	"bytes"
	"cmp"

	"github.com/urgo-project/urgo/internal/raw"
	"github.com/urgo-project/urgo/ur"
)

// An end is the source or the destination of a copy. Its place starts at the box's first byte.
type end struct {
	place
	layout
}

func (e end) row(b box, y, z int) place { return e.from(z*e.slicePitch+y*e.rowPitch, b.width) }

func (w *work) pointerEnd(addr uintptr, b box, l layout) end {
	return end{w.pointer(addr+uintptr(l.start), b.span(l)), l}
}

func (w *work) bufferEnd(of *buffer, b box, l layout, how access) end {
	if how == writes && b.size() == of.store.size {
		how = overwrites
	}
	return end{place{memory: w.buffer(of, l.start, b.span(l), how)}, l}
}

// copy plans a copy. Like a driver's, it is over by the time it returns as far as pageable
// memory goes, so that the program may reuse a source and later commands see a result.
func (w *work) copy(dst, src end, b box) *work {
	onHost := src.pageable != nil || dst.pageable != nil
	switch {
	case w.err != nil || b.size() == 0 || dst.addr() == src.addr() && b.lieAlike(dst.layout, src.layout):
		w.skip()
	case b.span(dst.layout) == b.size() && b.span(src.layout) == b.size():
		w.run = func(q *ur.Queue) error { return copyLine(q, &dst.place, &src.place) }
		if !onHost {
			w.record = func(c *ur.CommandBuffer) error { return c.Copy(dst.memory, src.memory) }
		}
	case src.pageable != nil && dst.pageable != nil:
		w.run = func(q *ur.Queue) error { return copyOnHost(q, dst, src, b) }
	case onHost:
		w.run = func(q *ur.Queue) error { return copyStaged(q, dst, src, b) }
	default:
		w.run = func(q *ur.Queue) error { return copySlices(q, dst, src, b) }
	}
	return w
}

func (w *work) skip() {
	w.run = func(*ur.Queue) error { return nil }
	w.record = func(*ur.CommandBuffer) error { return nil }
}

// copyLine copies bytes that have no gaps.
func copyLine(q *ur.Queue, dst, src *place) error {
	switch {
	case dst.pageable == nil && src.pageable == nil:
		return q.Copy(dst.memory, src.memory)
	case dst.pageable == nil:
		return q.Write(dst.memory, src.pageable)
	case src.pageable == nil:
		return q.Read(forever, dst.pageable, src.memory)
	}
	return copyOnHost(q, end{place: *dst}, end{place: *src}, line(len(src.pageable)))
}

func copyOnHost(q *ur.Queue, dst, src end, b box) error {
	err := q.Finish(forever)
	if err == nil {
		copyRows(dst, src, b)
	}
	return err
}

func copyRows(dst, src end, b box) {
	for z := range b.depth {
		for y := range b.height {
			copy(dst.row(b, y, z).pageable, src.row(b, y, z).pageable)
		}
	}
}

func copySlices(q *ur.Queue, dst, src end, b box) (err error) {
	rect := ur.Rect{Width: b.width, Height: b.height, DstPitch: dst.rowPitch, SrcPitch: src.rowPitch}
	for z := 0; z < b.depth && err == nil; z++ {
		to, from := dst.memory, src.memory
		err = q.Copy2D(to.Slice(z*dst.slicePitch, to.Size()), from.Slice(z*src.slicePitch, from.Size()), rect)
	}
	return err
}

// copyStaged packs the rows of pageable memory in pinned memory.
func copyStaged(q *ur.Queue, dst, src end, b box) error {
	pinned, err := q.Context().AllocHost(b.size())
	if err != nil {
		return err
	}
	forDevice, forHost := end{place{memory: pinned}, b.packed()}, end{place{pageable: raw.Bytes(pinned.Addr(), b.size())}, b.packed()}
	if src.pageable != nil {
		copyRows(forHost, src, b)
		err = copySlices(q, dst, forDevice, b)
	} else if err = copySlices(q, forDevice, src, b); err == nil {
		err = copyOnHost(q, dst, forHost, b)
	}
	return cmp.Or(err, pinned.Free())
}

func (w *work) fill(dst ur.Memory, pattern uintptr, patternSize int) *work {
	if w.err != nil {
		return w
	}
	data := bytes.Clone(raw.Bytes(pattern, patternSize))
	w.run = func(q *ur.Queue) error { return q.Fill(dst, data) }
	w.record = func(c *ur.CommandBuffer) error { return c.Fill(dst, data) }
	return w
}

// fillRows runs a pattern on from the end of each row into the next.
func fillRows(q *ur.Queue, dst end, b box, pattern []byte) error {
	// After so many rows the pattern starts afresh, and the device can double them.
	period := 1
	for period*b.width%len(pattern) != 0 {
		period++
	}
	err := copyStaged(q, dst, end{place{pageable: bytes.Repeat(pattern, period*b.width/len(pattern))}, b.packed()}, box{b.width, period, 1})
	for done := period; done < b.height && err == nil; done *= 2 {
		rect := ur.Rect{Width: b.width, Height: min(done, b.height-done), DstPitch: dst.rowPitch, SrcPitch: dst.rowPitch}
		err = q.Copy2D(dst.memory.Slice(done*dst.rowPitch, dst.memory.Size()), dst.memory, rect)
	}
	return err
}
