package ur_test

import (
	"errors"
	"math/rand/v2"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/adapters/null"
	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/ur"
)

func openBlocks(t *testing.T, devices int) (*ur.Context, *ur.Queue) {
	t.Helper()
	rt := Must(ur.Open(null.New(null.Devices(devices))))
	t.Cleanup(func() { Check(rt.Close()) })
	c := Must(rt.NewContext(rt.Devices()...))
	return c, Must(c.NewQueue(rt.Devices()[0]))
}

// The model compares every pair of blocks. The views overlap in every way, and the unit decides
// which of the runtime's two methods looks.
func TestCopyBlocksRefusesExactlyTheListsThatOverlap(t *testing.T) {
	g := NewWithT(t)
	const size, view = 1 << 16, 1 << 15
	c, q := openBlocks(t, 1)
	m, random, refused := Must(c.AllocDevice(q.Device(), size)), rand.New(rand.NewPCG(1, 2)), 0
	const rounds = 4000
	for range rounds {
		unit := 1 << random.IntN(10)
		below := func(limit int) int { return random.IntN(limit/unit+1) * unit }
		to, from, blocks := below(view), below(view), make([]ur.Block, 1+random.IntN(8))
		for i := range blocks {
			n := below(view / 8)
			blocks[i] = ur.Block{Dst: below(view - n), Src: below(view - n), Size: n}
		}
		want := false
		for i, a := range blocks {
			meets := func(start, n int) bool { return max(to+a.Dst, start) < min(to+a.Dst+a.Size, start+n) }
			for j, b := range blocks {
				want = want || meets(from+b.Src, b.Size) || i != j && meets(to+b.Dst, b.Size)
			}
		}
		err := q.CopyBlocks(m.Slice(to, to+view), m.Slice(from, from+view), blocks)
		g.Expect(want).To(Equal(errors.Is(err, ur.ErrMemCopyOverlap)), "to %v, from %v, %+v", to, from, blocks)
		if !want {
			g.Expect(err).NotTo(HaveOccurred(), "to %v, from %v, %+v", to, from, blocks)
		}
		if want {
			refused++
		}
	}
	g.Expect(refused).To(BeNumerically(">=", rounds/5))
	g.Expect(refused).To(BeNumerically("<=", rounds*4/5))
}

// The list has more pieces than a driver takes at once, a block that goes as a plain copy, and
// more bytes than the ring of a relay holds.
func TestCopyBlocksOfALongList(t *testing.T) {
	const tiny, large = 33_000, 7<<20 + 5
	blocks := []ur.Block{{Dst: 2 * tiny, Src: tiny, Size: large}}
	for i := range tiny {
		blocks = append(blocks, ur.Block{Dst: 2 * i, Src: tiny - 1 - i, Size: 1})
	}
	data, want, got := make([]byte, tiny+large), make([]byte, 2*tiny+large), make([]byte, 2*tiny+large)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	for _, b := range blocks {
		copy(want[b.Dst:], data[b.Src:][:b.Size])
	}
	c, q := openBlocks(t, 2)
	src := Must(c.AllocDevice(q.Device(), len(data)))
	for _, d := range c.Devices() {
		dst := Must(c.AllocDevice(d, len(want)))
		Check(errors.Join(q.Write(src, data), q.Fill(dst, []byte{0}), q.CopyBlocks(dst, src, blocks), q.Read(t.Context(), got, dst)))
		NewWithT(t).Expect(got).To(Equal(want), "wrong data on %v", d)
	}
}

func TestCopyBlocksInAPartlyMappedReservation(t *testing.T) {
	g := NewWithT(t)
	c, q := openBlocks(t, 1)
	d := q.Device()
	if !d.Supports(ur.CapabilityVirtualMemory) {
		t.Skip("simulated virtual memory needs Linux")
	}
	page := Must(d.Granularity()).Minimum
	cache, src, got := Must(c.Reserve(2*page)), Must(c.AllocDevice(d, 2)), make([]byte, 2)
	mapped := cache.Slice(0, page)
	Check(errors.Join(mapped.Map(Must(c.NewPhysicalMemory(d, page))), mapped.SetAccess(d, ur.AccessReadWrite), q.Write(src, []byte("ab"))))
	Check(q.CopyBlocks(cache, src, []ur.Block{{Dst: 0, Src: 1, Size: 1}, {Dst: 1, Src: 0, Size: 1}}))
	g.Expect(q.CopyBlocks(cache, src, []ur.Block{{Size: 2}, {Dst: page, Size: 1}})).To(HaveOccurred(), "a block in unmapped memory was accepted")
	Check(q.Read(t.Context(), got, cache.Slice(0, 2)))
	g.Expect(string(got)).To(Equal("ba"))
}
