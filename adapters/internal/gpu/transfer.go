package gpu

import (
	"github.com/urgo-project/urgo/adapters/internal/ffi"
	"github.com/urgo-project/urgo/ur/driver"
)

// bounceSize is the device buffer of a queue that copies within the host.
const bounceSize = 4 << 20

func withinHost(dst, src driver.Span) bool {
	return dst.Kind == driver.MemoryHost && src.Kind == driver.MemoryHost
}

func (q *queue) Copy(dst, src driver.Span) error {
	if withinHost(dst, src) {
		return q.Copy2D(dst, src, driver.Rect{Width: dst.Size, Height: 1})
	}
	return q.lib.Check(q.lib.backend.Copy(q.implied, dst.Addr, src.Addr, dst.Size, q.stream))
}

func (q *queue) Copy2D(dst, src driver.Span, rect driver.Rect) error {
	if withinHost(dst, src) {
		return q.lib.Check(q.copyThroughDevice(dst.Addr, src.Addr, rect))
	}
	return q.lib.Check(q.copyRows(dst.Addr, src.Addr, rect))
}

// copyRows makes one copy if the driver takes the shape, and one a row if not.
func (q *queue) copyRows(dst, src uintptr, rect driver.Rect) (status ffi.Status) {
	l := q.lib
	if rect.Height > 1 && max(rect.DstPitch, rect.SrcPitch) <= q.device.maxPitch {
		// CUDA may also refuse a pitch that it did not choose itself.
		if status = l.backend.Copy2D(q.device.entered, dst, src, rect, q.stream); status.Code != l.InvalidValue {
			return status
		}
	}
	for row := range rect.Height {
		status = l.backend.Copy(q.implied, dst+uintptr(row*rect.DstPitch), src+uintptr(row*rect.SrcPitch), rect.Width, q.stream)
		if !status.OK() {
			break
		}
	}
	return status
}

// copyThroughDevice copies within the host in two steps, tile by tile. Asked to
// do it in one, a driver makes the caller wait for all earlier work in the stream.
func (q *queue) copyThroughDevice(dst, src uintptr, rect driver.Rect) ffi.Status {
	q.bouncing.Lock()
	defer q.bouncing.Unlock()
	if d := q.device; q.bounce == 0 {
		buffer, status := d.bounces.take(func() (uintptr, ffi.Status) { return q.lib.AllocDevice(d.entered, bounceSize) })
		if !status.OK() {
			return q.copyRows(dst, src, rect) // on a full device, late is better than never
		}
		q.bounce = buffer
	}
	rows := max(bounceSize/rect.Width, 1)
	for y := 0; y < rect.Height; y += rows {
		for x := 0; x < rect.Width; x += bounceSize {
			width, height := min(bounceSize, rect.Width-x), min(rows, rect.Height-y)
			in := driver.Rect{Width: width, Height: height, DstPitch: width, SrcPitch: rect.SrcPitch}
			out := driver.Rect{Width: width, Height: height, DstPitch: rect.DstPitch, SrcPitch: width}
			status := q.copyRows(q.bounce, src+uintptr(y*rect.SrcPitch+x), in)
			if status.OK() {
				status = q.copyRows(dst+uintptr(y*rect.DstPitch+x), q.bounce, out)
			}
			if !status.OK() {
				return status
			}
		}
	}
	return ffi.Status{}
}

func (q *queue) Fill(dst driver.Span, pattern uint32, width int) error {
	l, on, count := q.lib, q.device.entered, uintptr(dst.Size/width)
	switch width {
	case 1:
		return l.Check(l.Fill8(on, dst.Addr, uint8(pattern), count, q.stream))
	case 2:
		return l.Check(l.Fill16(on, dst.Addr, uint16(pattern), count, q.stream))
	}
	return l.Check(l.Fill32(on, dst.Addr, int32(pattern), count, q.stream))
}

func (q *queue) Prefetch(memory driver.Span, to driver.Migration) error {
	l, place := q.lib, q.device.handle
	if to == driver.MigrateToHost {
		place = l.HostDevice
	}
	return l.Check(l.Prefetch(q.device.entered, memory.Addr, uintptr(memory.Size), place, q.stream))
}

func (q *queue) Advise(memory driver.Span, advice driver.Advice) error {
	l, here := q.lib, q.device.handle
	hint, known := map[driver.Advice]struct{ code, place int32 }{
		driver.AdviceSetReadMostly:            {l.SetReadMostly, here},
		driver.AdviceClearReadMostly:          {l.UnsetReadMostly, here},
		driver.AdviceSetPreferredLocation:     {l.SetPreferredLocation, here},
		driver.AdviceSetPreferredLocationHost: {l.SetPreferredLocation, l.HostDevice},
		driver.AdviceClearPreferredLocation:   {l.UnsetPreferredLocation, here},
		driver.AdviceSetAccessedByDevice:      {l.SetAccessedBy, here},
		driver.AdviceClearAccessedByDevice:    {l.UnsetAccessedBy, here},
		driver.AdviceSetAccessedByHost:        {l.SetAccessedBy, l.HostDevice},
		driver.AdviceClearAccessedByHost:      {l.UnsetAccessedBy, l.HostDevice},
	}[advice]
	if !known {
		return driver.Errorf(driver.ErrUnsupportedFeature, "%s takes no advice %v", l.vendor.Platform, advice)
	}
	return l.Check(l.Advise(q.device.entered, memory.Addr, uintptr(memory.Size), hint.code, hint.place))
}
