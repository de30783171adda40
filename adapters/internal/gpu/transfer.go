package gpu

import (
	"math"

	"github.com/urgo-project/urgo/adapters/internal/ffi"
	"github.com/urgo-project/urgo/ur/driver"
)

func (q *queue) Copy(dst, src driver.Span) error {
	q.gate.enter()
	defer q.gate.leave()
	return q.lib.Check(q.copyRow(dst.Addr, src.Addr, dst.Size))
}

func (q *queue) copyRow(dst, src uintptr, size int) ffi.Status {
	return q.byMapping(dst, src, size, func(offset uintptr, size int) ffi.Status {
		return q.lib.backend.Copy(q.crossing, dst+offset, src+offset, size, q.stream)
	})
}

// byMapping submits a command whole, or else in one part for each mapping that it
// touches. Some HIP releases refuse a command that passes the end of its first one.
func (q *queue) byMapping(dst, src uintptr, size int, submit func(offset uintptr, size int) ffi.Status) ffi.Status {
	for offset := uintptr(0); ; {
		status := submit(offset, size)
		if status.Code != q.lib.InvalidValue {
			return status
		}
		part := min(q.device.extent(dst+offset), q.device.extent(src+offset))
		if part >= size {
			return status
		}
		status = submit(offset, part)
		if !status.OK() {
			return status
		}
		offset, size = offset+uintptr(part), size-part
	}
}

// extent returns the bytes from addr to the end of its mapping, or very many if the driver does not say.
func (d *device) extent(addr uintptr) int {
	base, size, status := d.lib.AddressRange(d.entered, addr)
	if !status.OK() || addr-base >= size {
		return math.MaxInt
	}
	return int(base + size - addr)
}

func (q *queue) Copy2D(dst, src driver.Span, rect driver.Rect) error {
	q.gate.enter()
	defer q.gate.leave()
	return q.lib.Check(q.copyRows(dst.Addr, src.Addr, rect))
}

// copyRows makes one copy if the driver takes the shape, and one a row if not.
func (q *queue) copyRows(dst, src uintptr, rect driver.Rect) (status ffi.Status) {
	l := q.lib
	if rect.Height > 1 && max(rect.DstPitch, rect.SrcPitch) <= q.device.maxPitch {
		// CUDA may also refuse a pitch that it did not choose itself.
		status = l.backend.Copy2D(q.entered, dst, src, rect, q.stream)
		if status.Code != l.InvalidValue {
			return status
		}
	}
	for row := range rect.Height {
		status = q.copyRow(dst+uintptr(row*rect.DstPitch), src+uintptr(row*rect.SrcPitch), rect.Width)
		if !status.OK() {
			break
		}
	}
	return status
}

func (q *queue) Fill(dst driver.Span, pattern uint32, width int) error {
	q.gate.enter()
	defer q.gate.leave()
	l, on := q.lib, q.entered
	return l.Check(q.byMapping(dst.Addr, dst.Addr, dst.Size, func(offset uintptr, size int) ffi.Status {
		addr, count := dst.Addr+offset, uintptr(size/width)
		switch width {
		case 1:
			return l.Fill8(on, addr, uint8(pattern), count, q.stream)
		case 2:
			return l.Fill16(on, addr, uint16(pattern), count, q.stream)
		}
		return l.Fill32(on, addr, int32(pattern), count, q.stream)
	}))
}
