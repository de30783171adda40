package space

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/internal/raw"
	"github.com/urgo-project/urgo/ur/driver"
)

func mustAlloc(t testing.TB, s *Space, size int, kind driver.MemoryKind) *Allocation {
	a, err := s.Alloc(size, kind, 0)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return a
}

// Frees give pages back to the host, and must spare those that a neighbour shares.
func TestRandomFreesKeepNeighboursAndNeverReuseAnAddress(t *testing.T) {
	g, s, random := NewWithT(t), New(), rand.New(rand.NewPCG(1, 2))
	defer s.Trim()
	var live []*Allocation
	ends := map[driver.MemoryKind]uintptr{}
	value := func(a *Allocation) []byte { return []byte{byte(a.Size%255 + 1)} }
	for step := 0; step < 5000 || len(live) > 0; step++ {
		if step < 5000 && (len(live) == 0 || random.IntN(5) < 3) {
			kind := []driver.MemoryKind{driver.MemoryHost, driver.MemoryDevice}[random.IntN(2)]
			a := mustAlloc(t, s, 1+random.IntN(1<<random.IntN(15)), kind)
			g.Expect(a.Base > ends[kind] && a.Base%Alignment == 0).To(BeTrue())
			copy(raw.Bytes(a.Base, a.Size), bytes.Repeat(value(a), a.Size))
			live, ends[kind] = append(live, a), a.End()
			continue
		}
		i := len(live) - 1 - random.IntN(min(len(live), 20))
		a := live[i]
		g.Expect(bytes.Count(raw.Bytes(a.Base, a.Size), value(a))).To(Equal(a.Size))
		g.Expect(s.Find(a.Base+uintptr(random.IntN(a.Size))) == a && s.Free(a.Base, a.Size) == a).To(BeTrue())
		g.Expect(s.Find(a.Base) == nil && s.Blame(a.Base) == a).To(BeTrue())
		live = slices.Delete(live, i, i+1)
	}
	allocations, size := s.Live()
	g.Expect([]int{allocations, size}).To(HaveEach(0))
}

func TestUsedUpAddressesGoBackToTheHost(t *testing.T) {
	g, s := NewWithT(t), New()
	kept := mustAlloc(t, s, 1, driver.MemoryDevice)
	raw.Bytes(kept.Base, 1)[0] = 7
	for range 3 * quarantined {
		a := mustAlloc(t, s, arenaSize/2, driver.MemoryDevice)
		s.Free(a.Base, a.Size)
	}
	g.Expect(s.device.spent).To(HaveLen(quarantined))
	s.Trim()
	g.Expect(s.device.spent).To(BeEmpty())
	g.Expect(raw.Bytes(kept.Base, 1)).To(Equal([]byte{7}))
	s.Free(kept.Base, 1)
	s.Trim()
	g.Expect(s.device.heap).To(BeNil())
}

// BenchmarkFind shows that a look-up grows with the logarithm of the live allocations.
func BenchmarkFind(b *testing.B) {
	for _, n := range []int{100, 10_000, 1_000_000} {
		b.Run(strconv.Itoa(n), func(b *testing.B) {
			s, addrs := New(), make([]uintptr, n)
			for i := range addrs {
				addrs[i] = mustAlloc(b, s, 64, driver.MemoryDevice).Base + 9
			}
			for i := 0; b.Loop(); i += 7919 {
				if s.Find(addrs[i%n]) == nil {
					b.Fatal("an allocation is lost")
				}
			}
		})
	}
}
