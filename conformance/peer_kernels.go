package conformance

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/ur"
)

func peerKernelSpecs(t *topic) {
	const size = window

	// beforeAndAfter gives check pooled and plain peer memory from before the link was enabled, and from after.
	beforeAndAfter := func(check func(r *rig, q *ur.Queue, near, far buffer)) func(*rig) {
		return func(r *rig) {
			r.need(ur.CapabilityKernels)
			r.eachLink(func(p pair) {
				near := r.buffer(ur.MemoryDevice, p.from, size)
				all := []ur.Memory{r.alloc(ur.MemoryDevice, p.to, size), r.alloc(ur.MemoryDevice, p.to, size, ur.AllocUnpooled)}
				r.enable(p)
				// A pooled allocation this large cannot come from a block that the driver made earlier.
				all = append(all, r.alloc(ur.MemoryDevice, p.to, 4<<20), r.alloc(ur.MemoryDevice, p.to, size, ur.AllocUnpooled))
				for _, far := range all {
					check(r, r.queueOf[p.from], near, r.scrambled(tail(far)))
					Expect(far.Free()).To(Succeed())
				}
				Expect(r.c.TrimPools(r.ctx)).To(Succeed())
				r.disable(p)
			})
		}
	}

	t.multi("read plain and pooled memory allocated before and after the enable", beforeAndAfter(func(r *rig, q *ur.Queue, near, far buffer) {
		r.checkKernelCopy(q, near, far)
	}))

	t.multi("write plain and pooled memory allocated before and after the enable", beforeAndAfter(func(r *rig, q *ur.Queue, near, far buffer) {
		r.checkKernelCopy(q, far, near)
	}))

	t.multi("count together with the owner where the link has atomics", func(r *rig) {
		const items, rounds = 509, 3 // Odd, or an error in each addition could wrap round to none.
		count := r.kernel("count")
		r.eachLink(func(p pair) {
			if !p.Atomics {
				return
			}
			counter := r.counter(p.to)
			r.enable(p)
			for range rounds {
				for _, d := range []*ur.Device{p.from, p.to} {
					Expect(r.queueOf[d].Launch(count, ur.Range(items), ur.Ptr(counter.Memory))).To(Succeed())
				}
			}
			r.finish(r.queueOf[p.from])
			counter.expectCount(2 * rounds * items)
			r.disable(p)
		})
	})

	t.multi("reach host and shared memory from every device without access", func(r *rig) {
		host, shared := r.buffer(ur.MemoryHost, r.d, size), r.buffer(ur.MemoryShared, r.d, size)
		for _, d := range r.devices {
			r.checkKernelCopy(r.queueOf[d], shared, host)
			r.checkKernelCopy(r.queueOf[d], host, shared)
		}
	})

	for _, c := range []struct {
		text    string
		prepare func(r *rig, p pair)
	}{
		{"have no access before the enable", func(*rig, pair) {}},
		{"have no access after the disable", func(r *rig, p pair) {
			if p.Access {
				r.enable(p)
				r.checkKernelCopy(r.q, r.buffer(ur.MemoryDevice, p.from, size), r.buffer(ur.MemoryDevice, p.to, size))
				r.disable(p)
			}
		}},
		{"have no access from the enable of the other direction", func(r *rig, p pair) {
			if back := newPair(p.to, p.from); back.Access {
				r.enable(back)
			}
		}},
		{"have no access after the runtime that enabled it is closed", func(r *rig, p pair) {
			if p.Access {
				second, same := r.twin().onPair(p)
				second.enable(same)
				Expect(second.rt.Close()).To(Succeed())
			}
		}},
	} {
		t.multi(c.text, func(r *rig) {
			r.need(ur.CapabilityKernels)
			r.eachPair(func(p pair) {
				// A fault lasts, so each pair gets an adapter of its own.
				own, p := r.fresh().onPair(p)
				c.prepare(own, p)
				own.expectNoAccess(p)
				Expect(own.close()).To(Succeed())
			})
		})
	}
}

// expectNoAccess checks that a link is shut. Only a device that checks access is
// made to prove it by a kernel: a real fault spoils the GPU for the whole process.
func (r *rig) expectNoAccess(p pair) {
	GinkgoHelper()
	r.expectRoute(p, ur.RouteStaged)
	if !p.from.Info().ChecksAccess {
		return
	}
	// The address is hidden in memory, so that it is the device that refuses.
	q, far := r.queueOf[p.from], r.alloc(ur.MemoryDevice, p.to, 64)
	near, pointer := r.alloc(ur.MemoryDevice, p.from, 64), r.buffer(ur.MemoryDevice, p.from, 8)
	pointer.set(encode(uint64(far.Addr())))
	r.expectFault(q, q.Launch(r.kernel("copy_indirect"), ur.Range(1), ur.Ptr(near), ur.Ptr(pointer.Memory), ur.Val(uint32(16))))
}
