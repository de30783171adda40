package gpu_test

import (
	"cmp"
	"context"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/internal/testing/standin"
	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/ur"
)

// copyScattered copies count blocks within the queue's device, and waits.
func copyScattered(c *ur.Context, q *ur.Queue, count int) error {
	const size = 16
	m, blocks := Must(c.AllocDevice(q.Device(), 2*count*size)), make([]ur.Block, count)
	for i := range blocks {
		blocks[i] = ur.Block{Dst: 2 * i * size, Src: (2*i + 1) * size, Size: size}
	}
	return cmp.Or(q.CopyBlocks(m, m, blocks), q.Finish(context.Background()), m.Free())
}

func TestScatteredCopyIsOneLaunchWithNoGarbage(t *testing.T) {
	each(t, newest, func(t *testing.T, v standin.Version) {
		g := NewWithT(t)
		m := start(t, standin.Config{Version: v})
		q := Must(m.NewQueue(m.devices[0]))
		launch, plain := pick(v, "cuLaunchKernel", "hipModuleLaunchKernel"), m.copySymbol()
		Check(copyScattered(m.Context, q, 2048))
		launches, copies := m.Calls(launch), m.Calls(plain)
		g.Expect(launches).To(Equal(1))
		g.Expect(copies).To(BeZero())
		garbage := func(count int) float64 {
			return testing.AllocsPerRun(5, func() { Check(copyScattered(m.Context, q, count)) })
		}
		// a wait that sleeps makes a few
		few, many := garbage(8), garbage(512)
		if many > few+20 {
			g.Expect(raceEnabled).To(BeTrue(), "8 blocks made %v allocations, and 512 made %v", few, many)
		}
	})
}

func (m *machine) copySymbol() string { return pick(m.version, "cuMemcpyAsync", "hipMemcpyAsync") }

func TestScatteredCopyWorksWithoutItsKernel(t *testing.T) {
	m := start(t, standin.Config{Version: standin.ROCm71, Archs: []string{"gfx900"}})
	Check(copyScattered(m.Context, Must(m.NewQueue(m.devices[0])), 8))
	NewWithT(t).Expect(m.Calls(m.copySymbol())).To(Equal(8))
}

func TestLargeWideFillIsAListOrElseDoubles(t *testing.T) {
	g := NewWithT(t)
	for arch, want := range map[string][2]int{"gfx90a": {1, 1}, "gfx900": {0, 10}} {
		m := start(t, standin.Config{Version: standin.ROCm71, Archs: []string{arch}})
		q, pattern := Must(m.NewQueue(m.devices[0])), []byte("8 bytes.")
		dst, got := Must(m.AllocDevice(m.devices[0], 16<<20)), make([]byte, 16)
		Check(cmp.Or(q.Fill(dst, pattern), q.Finish(context.Background())))
		g.Expect([2]int{m.Calls("hipModuleLaunchKernel"), m.Calls(m.copySymbol())}).To(Equal(want), arch)
		Check(q.Read(context.Background(), got, dst.Slice(dst.Size()-16, dst.Size())))
		g.Expect(string(got)).To(Equal("8 bytes.8 bytes."), "%s: the memory ends with %q", arch, got)
	}
}
