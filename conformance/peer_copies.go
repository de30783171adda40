package conformance

import (
	"fmt"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/ur"
)

func peerCopySpecs(t *topic) {
	for _, route := range []ur.Route{ur.RouteDirect, ur.RouteStaged} {
		routeSpecs(t, route)
	}

	t.multi("take the staged route on request although access is enabled", func(r *rig) {
		r.eachLink(func(p pair) {
			q := r.queueOf[p.from]
			near, far := r.buffer(ur.MemoryDevice, p.from, 1024), r.buffer(ur.MemoryDevice, p.to, 1024)
			r.enable(p)
			r.checkCopies(q, near, far, []extent{{1, 2, 1001}}, via(q, ur.RouteStaged))
			r.checkCopies(q, far, near, []extent{{1, 2, 1001}}, via(q, ur.RouteStaged))
			r.disable(p)
		})
	})

	t.multi("of many megabytes arrive without access", func(r *rig) {
		size := r.fitting(9 << 20)
		near, far := r.buffer(ur.MemoryDevice, r.d, size), r.buffer(ur.MemoryDevice, r.devices[1], size)
		r.checkCopies(r.q, far, near, []extent{{3, 1, size - 8}}, r.q.Copy)
		r.checkCopies(r.q, near, far, []extent{{1, 5, size - 8}}, r.q.Copy)
	})

	t.multi("without access keep their place in the queue", func(r *rig) {
		const size = 512
		r.eachPair(func(p pair) {
			q := r.queueOf[p.from]
			near, far := r.buffer(ur.MemoryDevice, p.from, 8*size), r.buffer(ur.MemoryDevice, p.to, size)
			for i := range 8 { // Nothing waits, so each step relies on the one before.
				part := near.slice(i*size, (i+1)*size)
				copy(part.want, r.noise(size))
				Expect(q.Write(part.Memory, part.want)).To(Succeed())
				Expect(q.Copy(far.Memory, part.Memory)).To(Succeed())
				Expect(q.Fill(part.Memory, []byte{0})).To(Succeed())
				Expect(q.Copy(part.Memory, far.Memory)).To(Succeed())
			}
			near.check()
		})
	})

	t.multi("run on a queue of a device that owns neither end", func(r *rig) {
		// With two devices, both ends are on the other one.
		r.eachPair(func(p pair) {
			third := p.to
			for _, d := range r.devices {
				if d != p.from && d != p.to {
					third = d
				}
			}
			q := r.queueOf[p.from]
			dst, src := r.buffer(ur.MemoryDevice, third, 1024), r.buffer(ur.MemoryDevice, p.to, 1024)
			reached := map[*ur.Device]bool{}
			check := func() {
				want := ur.RouteStaged
				if reached[p.to] && reached[third] {
					want = ur.RouteDirect
				}
				Expect(q.Route(dst.Memory, src.Memory)).To(Equal(want))
				r.checkCopies(q, dst, src, []extent{{1, 2, 1001}}, q.Copy)
			}
			check()
			for _, link := range []pair{p, newPair(p.from, third)} {
				if link.Access && !reached[link.to] {
					err := r.tryEnable(link)
					Expect(except(err, ur.ErrTooManyPeers)).To(Succeed())
					reached[link.to] = err == nil
					check()
				}
			}
			for d, enabled := range reached {
				if enabled {
					r.disable(pair{from: p.from, to: d})
				}
			}
		})
	})

	t.multi("need no access for host memory and another device's shared memory", func(r *rig) {
		r.eachPair(func(p pair) {
			q, near := r.queueOf[p.from], r.buffer(ur.MemoryDevice, p.from, 1024)
			for _, kind := range []ur.MemoryKind{ur.MemoryHost, ur.MemoryShared} {
				far := r.buffer(kind, p.to, 1024)
				r.checkCopies(q, near, far, []extent{{1, 2, 1001}}, via(q, ur.RouteDirect))
				r.checkCopies(q, far, near, []extent{{2, 1, 1001}}, via(q, ur.RouteDirect))
			}
		})
	})
}

func routeSpecs(t *topic, route ur.Route) {
	// onRoute gives check a queue and memory on each end of every pair that can take the route.
	onRoute := func(check func(r *rig, q *ur.Queue, near, far buffer)) func(*rig) {
		return func(r *rig) {
			run := func(p pair) {
				q := r.queueOf[p.from]
				near, far := r.buffer(ur.MemoryDevice, p.from, copySize), r.buffer(ur.MemoryDevice, p.to, copySize)
				Expect(q.Route(near.Memory, far.Memory)).To(Equal(route))
				check(r, q, near, far)
				Expect(near.Free()).To(Succeed())
				Expect(far.Free()).To(Succeed())
			}
			if route == ur.RouteStaged {
				r.eachPair(run)
				return
			}
			r.eachLink(func(p pair) {
				r.enable(p)
				run(p)
				r.disable(p)
			})
		}
	}

	t.multi(fmt.Sprintf("on the %v route read a peer", route), onRoute(func(r *rig, q *ur.Queue, near, far buffer) {
		r.checkCopies(q, near, far, awkwardExtents(), via(q, route))
	}))

	t.multi(fmt.Sprintf("on the %v route write a peer", route), onRoute(func(r *rig, q *ur.Queue, near, far buffer) {
		r.checkCopies(q, far, near, awkwardExtents(), via(q, route))
	}))

	t.multi(fmt.Sprintf("on the %v route move rows", route), onRoute(func(r *rig, q *ur.Queue, near, far buffer) {
		for _, rect := range awkwardRects() {
			r.checkCopy2D(q, near, far, rect)
			r.checkCopy2D(q, far, near, rect)
		}
	}))

	t.multi(fmt.Sprintf("on the %v route fill a peer", route), onRoute(func(r *rig, q *ur.Queue, _, far buffer) {
		for _, width := range []int{1, 2, 4, 7, 1000} {
			r.checkFill(q, far, 4, width, 37)
			r.checkFill(q, far, 1, width, 37)
		}
	}))

	t.multi(fmt.Sprintf("on the %v route move Go slices", route), onRoute(func(r *rig, q *ur.Queue, _, far buffer) {
		for _, size := range []int{1, 65_537} {
			r.checkSlices(q, far, 3, size)
		}
	}))
}
