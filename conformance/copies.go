package conformance

import (
	"fmt"
	"math"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/ur"
)

// copySize is the size of buffers that hold every extent and rectangle below.
const copySize = 70_016

func awkwardExtents() []extent {
	return []extent{
		{0, 0, copySize}, {9, 4, 0}, {1, 2, 1}, {7, 3, 2}, {3, 1, 3}, {8, 16, 255},
		{256, 512, 4096}, {1, 0, 4097}, {13, 6, 65_537}, {copySize - 5, copySize - 5, 5},
	}
}

func awkwardRects() []ur.Rect {
	return []ur.Rect{
		{Width: 13, Height: 7, DstPitch: 17, SrcPitch: 29},
		{Width: 1, Height: 100, DstPitch: 3, SrcPitch: 1},
		{Width: 50, Height: 3, DstPitch: 64, SrcPitch: 64},
		{Width: 64, Height: 9, DstPitch: 64, SrcPitch: 64},
		{Width: 101, Height: 1, DstPitch: 200, SrcPitch: 300},
		{Width: 1001, Height: 2, DstPitch: 65_537, SrcPitch: 1024},
		{Width: 256, Height: 65, DstPitch: 256, SrcPitch: 1024},
	}
}

func copySpecs(t *topic) {
	for _, from := range memoryKinds() {
		for _, to := range memoryKinds() {
			t.it(fmt.Sprintf("move exactly the bytes asked for from %v to %v memory", from, to), func(r *rig) {
				dst, src := r.buffer(to, r.d, copySize), r.buffer(from, r.d, copySize)
				Expect(r.q.Route(dst.Memory, src.Memory)).To(Equal(ur.RouteDirect))
				r.checkCopies(r.q, dst, src, awkwardExtents(), r.q.Copy)
			})

			t.it(fmt.Sprintf("move rows and spare the gaps from %v to %v memory", from, to), func(r *rig) {
				dst, src := r.buffer(to, r.d, copySize), r.buffer(from, r.d, copySize)
				for _, rect := range awkwardRects() {
					r.checkCopy2D(r.q, dst, src, rect)
				}
			})
		}
	}

	t.it("keep their place in the queue, whatever their kinds and shape", func(r *rig) {
		const size = 64
		var sources, copies []buffer
		for _, from := range r.kinds() {
			for _, to := range r.kinds() {
				sources, copies = append(sources, r.buffer(from, r.d, size)), append(copies, r.buffer(to, r.d, 2*size))
			}
		}
		fresh := r.buffer(ur.MemoryDevice, r.d, size)
		g := r.gate(r.q)
		g.releaseSoon(r) // A driver may make the caller wait for a copy within the host.
		for i, src := range sources {
			dst := copies[i]
			Expect(r.q.Copy(src.Memory, fresh.Memory)).To(Succeed())
			Expect(r.q.Copy(dst.Slice(0, size), src.Memory)).To(Succeed())
			Expect(r.q.Copy2D(dst.Slice(size, 2*size), src.Memory, ur.Rect{Width: 8, Height: 2, DstPitch: 16, SrcPitch: 8})).To(Succeed())
			copy(dst.want, fresh.want)
			copy(dst.want[size:], fresh.want[:8])
			copy(dst.want[size+16:], fresh.want[8:16])
		}
		r.finish(r.q)
		for i, dst := range copies {
			dst.check("from %v to %v memory", sources[i].Kind(), dst.Kind())
		}
	})

	t.it("take either route on request within one device", func(r *rig) {
		dst, src := r.buffer(ur.MemoryDevice, r.d, copySize), r.buffer(ur.MemoryDevice, r.d, copySize)
		for _, route := range []ur.Route{ur.RouteDirect, ur.RouteStaged} {
			r.checkCopies(r.q, dst, src, awkwardExtents(), via(r.q, route))
		}
	})

	t.it("move many megabytes", func(r *rig) {
		size := r.fitting(9 << 20)
		dst, src := r.buffer(ur.MemoryDevice, r.d, size), r.buffer(ur.MemoryDevice, r.d, size)
		for _, route := range []ur.Route{ur.RouteDirect, ur.RouteStaged} {
			r.checkCopies(r.q, dst, src, []extent{{3, 1, size - 8}}, via(r.q, route))
		}
	})

	t.it("refuse ranges that overlap, and take ranges that touch", func(r *rig) {
		b := r.buffer(ur.MemoryDevice, r.d, 200)
		rows := ur.Rect{Width: 10, Height: 5, DstPitch: 20, SrcPitch: 20}
		for _, start := range []int{0, 1, 89} {
			low, high := b.Slice(0, 90), b.Slice(start, start+90)
			Expect(r.q.Copy(low, high)).To(MatchError(ur.ErrMemCopyOverlap))
			Expect(r.q.Copy(high, low)).To(MatchError(ur.ErrMemCopyOverlap))
			Expect(r.q.CopyVia(ur.RouteStaged, high, low)).To(MatchError(ur.ErrMemCopyOverlap))
			Expect(r.q.Copy2D(high, low, rows)).To(MatchError(ur.ErrMemCopyOverlap))
		}
		Expect(r.q.Copy(b.Slice(90, 180), b.Slice(0, 90))).To(Succeed())
		copy(b.want[90:180], b.want)
		b.check()
	})

	t.it("refuse rows that do not fit, and do nothing for no rows", func(r *rig) {
		dst, src := r.buffer(ur.MemoryDevice, r.d, 100), r.buffer(ur.MemoryDevice, r.d, 100)
		for _, rect := range []ur.Rect{
			{Width: -1, Height: 2, DstPitch: 10, SrcPitch: 10},
			{Width: 10, Height: -1, DstPitch: 10, SrcPitch: 10},
			{Width: 10, Height: 2, DstPitch: 9, SrcPitch: 10},
			{Width: 10, Height: 2, DstPitch: 10, SrcPitch: 9},
			{Width: 10, Height: 2, DstPitch: 91, SrcPitch: 10},
			{Width: 10, Height: 2, DstPitch: 10, SrcPitch: 91},
			{Width: 101, Height: 1, DstPitch: 101, SrcPitch: 101},
			{Width: 1, Height: 5, DstPitch: math.MaxInt/2 + 1, SrcPitch: 1},
		} {
			Expect(r.q.Copy2D(dst.Memory, src.Memory, rect)).To(MatchError(ur.ErrInvalidSize), "%+v", rect)
		}
		for _, rect := range []ur.Rect{{}, {Width: 10, DstPitch: 10, SrcPitch: 10}, {Height: 3, DstPitch: 10, SrcPitch: 10}} {
			Expect(r.q.Copy2D(dst.Memory, src.Memory, rect)).To(Succeed(), "%+v", rect)
		}
		dst.check()
	})
}

func via(q *ur.Queue, route ur.Route) func(dst, src ur.Memory) error {
	return func(dst, src ur.Memory) error { return q.CopyVia(route, dst, src) }
}
