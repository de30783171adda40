package conformance

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/ur"
)

// window is how much of a mapping a spec fills and checks.
const window = 4096

// unit returns a size that every device of the context can map.
func (r *rig) unit() (size int) {
	GinkgoHelper()
	r.need(ur.CapabilityVirtualMemory)
	for _, d := range r.devices {
		size = max(size, must(d.Granularity()).Minimum)
	}
	return size
}

func (r *rig) reserve(units int) ur.Memory {
	GinkgoHelper()
	return r.keep(must(r.c.Reserve(units * r.unit())))
}

func (r *rig) physical(d *ur.Device, units int) *ur.PhysicalMemory {
	GinkgoHelper()
	return r.keepPhysical(must(r.c.NewPhysicalMemory(d, units*r.unit())))
}

func (r *rig) keepPhysical(p *ur.PhysicalMemory) *ur.PhysicalMemory {
	r.later(p.Close, ur.ErrInvalidMemObject)
	return p
}

// attach maps physical memory, and opens it to its owner.
func attach(at ur.Memory, p *ur.PhysicalMemory) {
	GinkgoHelper()
	Expect(at.Map(p)).To(Succeed())
	Expect(at.SetAccess(p.Device(), ur.AccessReadWrite)).To(Succeed())
}

// mapped attaches physical memory to a new reservation.
func (r *rig) mapped(p *ur.PhysicalMemory) ur.Memory {
	GinkgoHelper()
	m := r.keep(must(r.c.Reserve(p.Size())))
	attach(m, p)
	return m
}

// tail returns the last window of m.
func tail(m ur.Memory) ur.Memory { return m.Slice(m.Size()-window, m.Size()) }

func virtualSpecs(t *topic) {
	t.it("has a granularity that reservations follow", func(r *rig) {
		unit := r.unit()
		Expect(unit).To(And(BeNumerically(">=", window), Satisfy(func(n int) bool { return n&(n-1) == 0 })))
		Expect(must(r.d.Granularity()).Recommended).To(Satisfy(func(n int) bool { return n > 0 && n%unit == 0 }))
		m, p := r.reserve(3), r.physical(r.d, 2)
		Expect(m.Size()).To(Equal(3 * unit))
		Expect(m.Addr() % uintptr(unit)).To(BeZero())
		Expect(m.Kind()).To(Equal(ur.MemoryDevice))
		Expect(p.Size()).To(Equal(2 * unit))
		Expect(p.Device()).To(BeIdenticalTo(r.d))
		Expect(errOf(r.c.Reserve(unit + 1))).To(MatchError(ur.ErrInvalidSize))
		Expect(errOf(r.c.NewPhysicalMemory(r.d, unit/2))).To(MatchError(ur.ErrInvalidSize))
	})

	t.it("works like any memory once it is mapped", func(r *rig) {
		m := r.mapped(r.physical(r.d, 2))
		r.exercise(r.q, r.scrambled(m.Slice(0, window)))
		r.exercise(r.q, r.scrambled(tail(m)))
		Expect(must(r.c.PointerInfo(m.Addr() + 5)).Kind).To(Equal(ur.MemoryDevice))
	})

	t.it("has views that span two mappings", func(r *rig) {
		unit, m := r.unit(), r.reserve(2)
		Expect(m.Slice(0, unit).Map(r.physical(r.d, 1))).To(Succeed())
		Expect(m.Slice(unit, 2*unit).Map(r.physical(r.d, 1))).To(Succeed())
		Expect(m.SetAccess(r.d, ur.AccessReadWrite)).To(Succeed())
		r.exercise(r.q, r.scrambled(m.Slice(unit-window/2, unit+window/2)))
		Expect(m.Unmap(r.ctx)).To(Succeed())
	})

	t.it("shows the same bytes wherever it is mapped", func(r *rig) {
		p := r.physical(r.d, 1)
		first, second := r.scrambled(tail(r.mapped(p))), tail(r.mapped(p))
		r.expecting(second, first.want).check()
		r.expecting(first.Memory, r.scrambled(second).want).check()
	})

	t.it("keeps its contents in the physical memory, not at the address", func(r *rig) {
		m, contents := r.reserve(1), map[*ur.PhysicalMemory]buffer{}
		for range 2 {
			p := r.physical(r.d, 1)
			attach(m, p)
			contents[p] = r.scrambled(tail(m))
			Expect(m.Unmap(r.ctx)).To(Succeed())
		}
		for p, b := range contents {
			attach(m, p)
			b.check()
			Expect(m.Unmap(r.ctx)).To(Succeed())
		}
	})

	t.it("lives on while it is mapped, and Free unmaps it", func(r *rig) {
		p := r.physical(r.d, 1)
		first, second := r.mapped(p), r.mapped(p)
		b := r.scrambled(tail(first))
		Expect(p.Close()).To(Succeed())
		r.exercise(r.q, b)
		Expect(first.Free()).To(Succeed())
		r.expecting(tail(second), b.want).check()
	})

	t.it("is unmapped only after the work submitted before", func(r *rig) {
		m, dst := r.mapped(r.physical(r.d, 1)), r.buffer(ur.MemoryDevice, r.d, window)
		src := r.scrambled(tail(m))
		g := r.gate(r.q)
		Expect(r.q.Copy(dst.Memory, src.Memory)).To(Succeed())
		r.expectBlocked(m.Unmap)
		Expect(m.Access(r.d)).To(Equal(ur.AccessReadWrite), "after an Unmap that gave up")
		g.releaseSoon(r)
		Expect(m.Unmap(r.ctx)).To(Succeed())
		g.expectPassed()
		r.expecting(dst.Memory, src.want).check()
	})

	// Other processes change AvailableMemory, so this takes more in all than there is.
	t.it("gives the device its memory back, whether or not it was mapped", func(r *rig) {
		const parts = 4
		units := must(r.d.AvailableMemory())/parts/r.unit() + 1
		for round := range 2 * (parts + 1) {
			p := r.physical(r.d, units)
			if round%2 == 0 {
				Expect(r.mapped(p).Free()).To(Succeed())
			}
			Expect(p.Close()).To(Succeed())
		}
	})

	t.it("runs out, and the device goes on working", func(r *rig) {
		unit := r.unit()
		m := r.mapped(r.physical(r.d, 1))
		Expect(errOf(r.c.NewPhysicalMemory(r.d, r.d.Info().MemorySize/unit*unit))).To(MatchError(ur.ErrOutOfDeviceMemory))
		r.scrambled(tail(m)).check()
	})

	adjacencySpecs(t)
	mappingErrorSpecs(t)
	accessSpecs(t)
}

// neighbors returns two reservations of a unit each, the second asked for at the end of the first.
// A driver may put it elsewhere.
func (r *rig) neighbors() (low, high ur.Memory, adjacent bool) {
	GinkgoHelper()
	unit := r.unit()
	room := must(r.c.Reserve(2 * unit))
	Expect(room.Free()).To(Succeed())
	Expect(r.c.TrimPools(r.ctx)).To(Succeed())
	low = r.keep(must(r.c.ReserveAt(room.Addr(), unit)))
	high = r.keep(must(r.c.ReserveAt(low.Addr()+uintptr(unit), unit)))
	return low, high, high.Addr() == low.Addr()+uintptr(unit)
}

func adjacencySpecs(t *topic) {
	t.it("is reserved elsewhere if the address that is asked for is taken or odd", func(r *rig) {
		unit, taken := r.unit(), r.reserve(2)
		for _, hint := range []uintptr{0, 1, taken.Addr(), taken.Addr() + uintptr(unit), taken.Addr() + uintptr(2*unit+1)} {
			m := r.keep(must(r.c.ReserveAt(hint, unit)))
			Expect(m.Addr() % uintptr(unit)).To(BeZero())
			Expect(uint64(m.Addr()-taken.Addr())).To(BeNumerically(">=", taken.Size()), "with the hint %#x", hint)
			attach(m, r.physical(r.d, 1))
			r.scrambled(tail(m)).check()
		}
		Expect(errOf(r.c.ReserveAt(0, unit+1))).To(MatchError(ur.ErrInvalidSize))
	})

	t.it("has views that span two reservations exactly if those are adjacent", func(r *rig) {
		unit := r.unit()
		low, high, adjacent := r.neighbors()
		both, err := r.c.MemoryAt(low.Addr(), 2*unit)
		if !adjacent {
			Expect(err).To(MatchError(ur.ErrInvalidSize))
			return
		}
		Expect(err).NotTo(HaveOccurred())
		Expect(both.Map(r.physical(r.d, 2))).To(MatchError(ur.ErrInvalidSize))
		Expect(both.Free()).NotTo(Succeed())
		seam := both.Slice(unit-window/2, unit+window/2)
		attach(low, r.physical(r.d, 1))
		Expect(r.q.Fill(seam, []byte{1})).To(MatchError(ur.ErrInvalidOperation))
		Expect(both.Slice(unit, 2*unit).Map(r.physical(r.d, 1))).To(Succeed())
		Expect(both.Slice(unit, unit+1).Device()).To(BeIdenticalTo(r.d))
		Expect(seam.Access(r.d)).To(Equal(ur.AccessNone))
		Expect(both.SetAccess(r.d, ur.AccessReadWrite)).To(Succeed())
		b := r.scrambled(seam)
		r.exercise(r.q, b)
		r.expecting(high.Slice(0, window/2), b.want[window/2:]).check()

		Expect(high.Free()).To(Succeed())
		Expect(r.q.Fill(seam, []byte{1})).To(MatchError(ur.ErrInvalidMemObject))
		Expect(errOf(r.c.MemoryAt(low.Addr(), unit+1))).To(MatchError(ur.ErrInvalidSize))
	})
}

func mappingErrorSpecs(t *topic) {
	t.it("refuses a mapping that does not fit or is in the way of another", func(r *rig) {
		unit, m, p := r.unit(), r.reserve(4), r.physical(r.d, 2)
		Expect(m.Map(p)).To(MatchError(ur.ErrInvalidSize))
		Expect(m.Slice(0, unit).Map(p)).To(MatchError(ur.ErrInvalidSize))
		Expect(m.Slice(256, 256+2*unit).Map(p)).To(MatchError(ur.ErrInvalidSize))
		Expect(m.Slice(unit, 3*unit).Map(p)).To(Succeed())
		for _, start := range []int{0, unit, 2 * unit} {
			Expect(m.Slice(start, start+2*unit).Map(p)).To(MatchError(ur.ErrInvalidOperation))
		}
	})

	t.it("changes only whole mappings", func(r *rig) {
		unit, m := r.unit(), r.reserve(3)
		attach(m.Slice(0, 2*unit), r.physical(r.d, 2))
		b := r.scrambled(m.Slice(0, window))
		for i, view := range []ur.Memory{m, m.Slice(0, unit), m.Slice(unit, 2*unit), m.Slice(2*unit, 3*unit)} {
			Expect(view.Unmap(r.ctx)).To(MatchError(ur.ErrInvalidOperation), "view %d", i)
			Expect(view.SetAccess(r.d, ur.AccessNone)).To(MatchError(ur.ErrInvalidOperation), "view %d", i)
		}
		b.check()
	})

	t.it("is not what an ordinary allocation is", func(r *rig) {
		p := r.physical(r.d, 1)
		m := r.alloc(ur.MemoryDevice, r.d, p.Size())
		Expect(m.Map(p)).To(MatchError(ur.ErrInvalidMemObject))
		Expect(m.Unmap(r.ctx)).To(MatchError(ur.ErrInvalidMemObject))
		Expect(m.SetAccess(r.d, ur.AccessRead)).To(MatchError(ur.ErrInvalidMemObject))
		Expect(errOf(m.Access(r.d))).To(MatchError(ur.ErrInvalidMemObject))
	})
}

func accessSpecs(t *topic) {
	t.it("reports the least access to any part of a view", func(r *rig) {
		unit, m := r.unit(), r.reserve(3)
		low, high, both := m.Slice(0, unit), m.Slice(unit, 2*unit), m.Slice(unit-1, unit+1)
		attach(low, r.physical(r.d, 1))
		Expect(high.Map(r.physical(r.d, 1))).To(Succeed())
		Expect(high.Access(r.d)).To(Equal(ur.AccessNone))
		for _, access := range []ur.Access{ur.AccessRead, ur.AccessNone, ur.AccessReadWrite} {
			Expect(high.SetAccess(r.d, access)).To(Succeed())
			Expect(both.Access(r.d)).To(Equal(access))
			Expect(low.Access(r.d)).To(Equal(ur.AccessReadWrite))
			Expect(m.Access(r.d)).To(Equal(ur.AccessNone))
		}
		Expect(low.Unmap(r.ctx)).To(Succeed())
		Expect(low.Access(r.d)).To(Equal(ur.AccessNone))
	})

	t.it("is opened to mappings of different sizes, one by one and all at once", func(r *rig) {
		unit, m, size := r.unit(), r.reserve(10), 0
		var parts []buffer
		for _, units := range []int{1, 2, 4, 3} { // as an array grows
			added := m.Slice(size, size+units*unit)
			attach(added, r.physical(r.d, units))
			parts, size = append(parts, r.scrambled(tail(added))), size+units*unit
		}
		for _, view := range []ur.Memory{m, m.Slice(unit, size), m.Slice(unit, 3*unit), m.Slice(7*unit, size)} {
			for _, access := range []ur.Access{ur.AccessRead, ur.AccessReadWrite} {
				Expect(view.SetAccess(r.d, access)).To(Succeed(), "%v to %v", access, view)
				Expect(view.Access(r.d)).To(Equal(access))
			}
		}
		for i, b := range parts {
			b.check("mapping %d", i)
			r.exercise(r.q, b)
		}
	})

	t.it("can be read while it is read-only", func(r *rig) {
		m, dst := r.mapped(r.physical(r.d, 1)), r.buffer(ur.MemoryDevice, r.d, window)
		src := r.scrambled(tail(m))
		Expect(m.SetAccess(r.d, ur.AccessRead)).To(Succeed())
		r.checkCopies(r.q, dst, src, []extent{{1, 2, 1001}}, r.q.Copy)
		r.checkKernelCopy(r.q, dst, src)
	})

	for _, c := range []struct {
		state string
		shut  func(*rig, ur.Memory) error
	}{
		{"read-only", func(r *rig, m ur.Memory) error { return m.SetAccess(r.d, ur.AccessRead) }},
		{"without access", func(r *rig, m ur.Memory) error { return m.SetAccess(r.d, ur.AccessNone) }},
		{"unmapped", func(r *rig, m ur.Memory) error { return m.Unmap(r.ctx) }},
	} {
		t.it("cannot be written while it is "+c.state, func(r *rig) {
			p := r.physical(r.d, 1)
			m, witness := r.mapped(p), r.scrambled(tail(r.mapped(p)))
			Expect(c.shut(r, m)).To(Succeed())
			Expect(r.q.Fill(tail(m), []byte{1})).NotTo(Succeed())
			Expect(r.q.Copy(tail(m), r.alloc(ur.MemoryDevice, r.d, window))).NotTo(Succeed())
			Expect(r.q.Write(tail(m), make([]byte, window))).NotTo(Succeed())
			witness.check()
			if r.checksAccess() {
				r.expectFault(r.q, r.q.Launch(r.kernel("count"), ur.Range(1), ur.Addr(m.Addr())))
			}
		})
	}

	t.multi("is opened to a peer by SetAccess, without peer access", func(r *rig) {
		r.eachPair(func(p pair) {
			m := r.mapped(r.physical(p.to, 1))
			far := r.scrambled(tail(m))
			Expect(m.Access(p.from)).To(Equal(ur.AccessNone))
			if !p.Access {
				Expect(m.SetAccess(p.from, ur.AccessReadWrite)).To(MatchError(ur.ErrPeerAccessUnsupported))
				return
			}
			Expect(m.SetAccess(p.from, ur.AccessReadWrite)).To(Succeed())
			Expect(m.Access(p.from)).To(Equal(ur.AccessReadWrite))
			r.exercise(r.queueOf[p.from], far)
			Expect(m.SetAccess(p.from, ur.AccessNone)).To(Succeed())
			far.check("the owner's access")
			Expect(m.Free()).To(Succeed())
		})
	}, labelP2P)

	t.multi("keeps each device's access when another's changes", func(r *rig) {
		r.eachPair(func(p pair) {
			if !p.Access {
				return
			}
			m := r.mapped(r.physical(p.to, 1))
			Expect(m.SetAccess(p.from, ur.AccessReadWrite)).To(Succeed())
			for _, c := range []struct{ changed, kept *ur.Device }{{p.from, p.to}, {p.to, p.from}} {
				for _, access := range []ur.Access{ur.AccessRead, ur.AccessNone, ur.AccessReadWrite} {
					Expect(m.SetAccess(c.changed, access)).To(Succeed())
					q, src, dst := r.queueOf[c.kept], r.buffer(ur.MemoryDevice, c.kept, window), r.alloc(ur.MemoryDevice, c.kept, window)
					Expect(r.copyWords(q, tail(m), src.Memory)).To(Succeed())
					Expect(r.copyWords(q, dst, tail(m))).To(Succeed())
					Expect(q.Finish(r.ctx)).To(Succeed())
					r.expecting(dst, src.want).check("through %v, after %v got access %v", c.kept, c.changed, access)
				}
			}
			Expect(m.Free()).To(Succeed())
		})
	}, labelP2P)

	t.multi("is not opened to a peer by peer access", func(r *rig) {
		r.need(ur.CapabilityUSMP2P)
		p := newPair(r.d, r.devices[1])
		m := r.mapped(r.physical(p.to, 1))
		if p.Access {
			r.enable(p)
		}
		Expect(m.Access(p.from)).To(Equal(ur.AccessNone))
		Expect(r.q.CopyVia(ur.RouteDirect, r.alloc(ur.MemoryDevice, r.d, window), tail(m))).NotTo(Succeed())
		if r.checksAccess() {
			r.expectFault(r.q, r.q.Launch(r.kernel("count"), ur.Range(1), ur.Addr(m.Addr())))
		}
	}, labelP2P)
}
