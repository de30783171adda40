package ur_test

import (
	"math/rand/v2"
	"testing"

	. "github.com/onsi/gomega"

	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/internal/testing/testbed"
	"github.com/urgo-project/urgo/ur"
	"github.com/urgo-project/urgo/ur/driver"
)

func TestLookUpsAmongManyAllocations(t *testing.T) {
	g := NewWithT(t)
	m := testbed.SimulatePooled()
	r, random := rigOn(t, m), rand.New(rand.NewPCG(3, 4))
	all := make([]ur.Memory, 50_000)
	for i := range all {
		all[i] = Must(r.c.AllocDevice(r.d, 1+random.IntN(600)))
	}
	for range 50_000 {
		at := random.IntN(len(all))
		x := all[at]
		offset := random.IntN(x.Size())
		addr := x.Addr() + uintptr(offset)
		want := ur.PointerInfo{Kind: ur.MemoryDevice, Device: r.d, Base: x.Addr(), Size: x.Size()}
		g.Expect(Must(r.c.PointerInfo(addr))).To(BeIdenticalTo(want), "offset %v, %+v", offset, x)
		g.Expect(Must(r.c.MemoryAt(addr, x.Size()-offset))).To(BeIdenticalTo(x.Slice(offset, x.Size())), "offset %v, %+v", offset, x)
		g.Expect(ErrOf(r.c.MemoryAt(addr, x.Size()-offset+1))).To(MatchError(ur.ErrInvalidSize))
		if random.IntN(4) > 0 {
			continue
		}
		// The driver still knows the address, as a part of the pool's segment.
		Check(x.Free())
		g.Expect(Must(r.c.PointerInfo(addr))).To(BeIdenticalTo(ur.PointerInfo{}), "%+v", x)
		g.Expect(ErrOf(r.c.MemoryAt(addr, 0))).To(MatchError(ur.ErrInvalidMemObject))
		all[at] = Must(r.c.AllocDevice(r.d, []int{x.Size(), 1 + random.IntN(600)}[random.IntN(2)]))
	}
	g.Expect(m.Simulator.Calls(driver.OpPointerDevicePointerInfo)).To(BeZero())
}

func TestAnExportOfAdoptedPooledMemoryKeepsItsOffset(t *testing.T) {
	testbed.Each(t, func(t *testing.T, kind testbed.Kind) {
		r, importer := rigOn(t, kind.New(t, 1)), rigOn(t, kind.New(t, 1))
		if !r.d.Supports(ur.CapabilityIPC) {
			t.Skip("the system has no IPC")
		}
		r.filled(t, r.d, 1024) // takes the start of the segment
		x, data := r.filled(t, r.d, 1024)
		adopted := Must(Must(r.rt.NewContext(r.d)).AdoptMemory(x.Addr()+24, 1000))
		opened, _, err := importer.c.OpenIPC(importer.d, Must(adopted.ExportIPC(ur.ExportWithNeighbors)))
		Check(err)
		wantBytes(t, importer.q, opened, data[24:])
	}, testbed.Pooled)
}
