package fabric

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/adapters/null/internal/space"
	"github.com/urgo-project/urgo/adapters/null/internal/topology"
	"github.com/urgo-project/urgo/ur/driver"
)

func TestAWindowOpensOnlyWhereNothingRefusesOrChangesAnAccess(t *testing.T) {
	g, s, machine := NewWithT(t), space.New(), topology.New(2)
	defer s.Trim()
	g.Expect(machine.Edit(topology.Pair{From: 0, To: 1}, func(l *topology.Link) {
		l.Faults[topology.ByStore][topology.Plain] = topology.Drop
	})).To(Succeed())
	f := New(machine, s, []string{"a", "b"})
	a, err := s.Alloc(64, driver.MemoryDevice, 1)
	g.Expect(err).NotTo(HaveOccurred())
	owner, peer := f.Route(1, a.Base), f.Route(0, a.Base)
	open := func(r Route, addr uintptr) (accesses []Access) {
		for _, access := range []Access{Read, Write, Atomic} {
			if base, end := r.Window(access, addr); base != end {
				g.Expect([]uintptr{base, end}).To(Equal([]uintptr{a.Base, a.End()}))
				accesses = append(accesses, access)
			}
		}
		return accesses
	}

	g.Expect(open(owner, a.Base+63)).To(ConsistOf(Read, Write, Atomic))
	g.Expect(open(owner, a.End())).To(BeEmpty())
	g.Expect(open(peer, a.Base)).To(BeEmpty())
	g.Expect(f.Enable(0, 1)).To(Succeed())
	g.Expect(open(peer, a.Base)).To(ConsistOf(Read, Atomic))

	g.Expect(f.InboundWrite(a.Base, []byte{1})).To(Succeed())
	f.Flush(1, driver.RDMAScopeOwner)
	g.Expect(open(peer, a.Base)).To(ConsistOf(Atomic))
	f.Flush(1, driver.RDMAScopeAllDevices)
	g.Expect(open(peer, a.Base)).To(ConsistOf(Read, Atomic))

	s.Free(a.Base, a.Size)
	g.Expect(open(owner, a.Base)).To(BeEmpty())
}

func TestHiddenWritesDoNotPileUp(t *testing.T) {
	g, s := NewWithT(t), space.New()
	defer s.Trim()
	f := New(topology.New(1), s, []string{"a"})
	a, err := s.Alloc(1, driver.MemoryDevice, 0)
	g.Expect(err).NotTo(HaveOccurred())
	defer s.Free(a.Base, a.Size)
	for range 2000 {
		g.Expect(f.InboundWrite(a.Base, []byte{1})).To(Succeed())
		f.Flush(0, driver.RDMAScopeOwner)
	}
	g.Expect(f.inbound[0].hidden).To(HaveLen(1024))
}
