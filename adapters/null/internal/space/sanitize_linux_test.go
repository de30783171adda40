//go:build amd64 || arm64

package space

import (
	"bytes"
	"encoding/binary"
	"math"
	"os"
	"testing"
	"unsafe"

	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"

	"github.com/urgo-project/urgo/adapters/null/internal/shm"
	"github.com/urgo-project/urgo/adapters/null/internal/space/watch"
	"github.com/urgo-project/urgo/internal/raw"
	"github.com/urgo-project/urgo/ur/driver"
)

var kinds = []driver.MemoryKind{driver.MemoryDevice, driver.MemoryHost, driver.MemoryShared}

func got[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func sanitizing(t *testing.T) (*WithT, *Space) {
	g, s := NewWithT(t), New()
	g.Expect(s.Sanitize()).To(Succeed())
	t.Cleanup(s.Trim)
	return g, s
}

func fresh(t *testing.T, s *Space, kind driver.MemoryKind, size int) *Allocation {
	a := got(s.AllocFor(driver.AllocRequest{Kind: kind, Size: size}, 0))
	t.Cleanup(func() { s.Free(a.Base, a.Size) })
	return a
}

//go:noinline
func hostRead(addr uintptr) byte { return raw.Bytes(addr, 1)[0] }

func hostWrite(addr uintptr, value byte) { raw.Bytes(addr, 1)[0] = value }

func isJunk(data []byte) bool {
	return bytes.Count(data, []byte{0xf7})+bytes.Count(data, []byte{0x7f}) == len(data)
}

func TestFreshMemoryIsJunkAndVariablesAreZeros(t *testing.T) {
	g, s := sanitizing(t)
	for _, kind := range kinds {
		for _, size := range []int{8, 4097, 1 << 20} {
			a := fresh(t, s, kind, size)
			g.Expect(isJunk(a.Bytes(a.Base, size))).To(BeTrue())
			word := binary.LittleEndian.Uint64(a.Bytes(a.Base, 8))
			g.Expect(math.IsNaN(math.Float64frombits(word)) && math.IsNaN(float64(math.Float32frombits(uint32(word))))).To(BeTrue())

			clear(a.Bytes(a.Base, size))
			g.Expect(bytes.Count(a.Bytes(a.Base, size), []byte{0})).To(Equal(size), "junk comes once")
		}
		variable := mustAlloc(t, s, 8, kind)
		g.Expect(variable.Bytes(variable.Base, 8)).To(HaveEach(byte(0)))
		s.Free(variable.Base, variable.Size)
	}
	g.Expect(s.Touches()).To(BeEmpty())
}

func TestJunkCostsOnlyWhatIsUsed(t *testing.T) {
	g, s := sanitizing(t)
	for _, kind := range kinds {
		a := fresh(t, s, kind, 16<<30)
		middle := a.Base + 8<<30
		from, to := a.Ready(middle, a.Base, a.End())
		if kind == driver.MemoryDevice {
			g.Expect([]uintptr{from, to}).To(Equal([]uintptr{middle, middle + pieceSize}))
			g.Expect(isJunk(a.Bytes(from, 3*pieceSize))).To(BeTrue())
			from, to = a.Ready(middle+pieceSize, a.Base, a.End())
			g.Expect([]uintptr{from, to}).To(Equal([]uintptr{middle, middle + 3*pieceSize}))
		}
		resident := make([]byte, uintptr(a.Size)/pageSize)
		_, _, errno := unix.Syscall(unix.SYS_MINCORE, a.Base+a.shift, uintptr(a.Size), uintptr(unsafe.Pointer(&resident[0])))
		g.Expect(errno).To(BeZero())
		g.Expect(bytes.Count(resident, []byte{1}) * int(pageSize)).To(BeNumerically("~", settledJunk, settledJunk))
	}
}

func TestTheHostMayTouchOnlyLivePinnedAndSharedMemory(t *testing.T) {
	g, s := sanitizing(t)
	for _, kind := range kinds {
		before, a, after := fresh(t, s, kind, 100), fresh(t, s, kind, 100), fresh(t, s, kind, 100)
		hostWrite(a.Base+7, 9)
		g.Expect(a.Bytes(a.Base+7, 1)).To(Equal([]byte{9}))
		s.Free(a.Base, a.Size)
		hostRead(a.Base + 8)
		touches := s.Touches()
		if kind == driver.MemoryDevice {
			g.Expect(touches[0].Allocation == a && !touches[0].Freed && touches[0].Addr == a.Base+7).To(BeTrue())
			touches = touches[1:]
		} else {
			hostWrite(before.End()-1, 1)
			hostWrite(after.Base, 1)
		}
		g.Expect(touches).To(HaveLen(1))
		g.Expect(touches[0].Allocation == a && touches[0].Freed && touches[0].Addr == a.Base+8).To(BeTrue())
		g.Expect(s.Touches()).To(BeEmpty())
	}
}

func TestForbidCoversWholePagesAndTheAllocationsEnd(t *testing.T) {
	g, s := sanitizing(t)
	a := fresh(t, s, driver.MemoryHost, 3*int(pageSize)+10)
	caught := func(access func(uintptr)) (pages []uintptr) {
		for page := range uintptr(4) {
			access(a.Base + page*pageSize)
			if len(s.Touches()) > 0 {
				pages = append(pages, page)
			}
		}
		return pages
	}
	read, write := func(addr uintptr) { hostRead(addr) }, func(addr uintptr) { hostWrite(addr, 1) }

	liftSource := s.Forbid(a.Base+1, 3*int(pageSize), watch.Writes)
	liftTarget := s.Forbid(a.Base+2*pageSize, int(pageSize)+10, watch.All)
	clear(a.Bytes(a.Base, a.Size))
	g.Expect(caught(read)).To(Equal([]uintptr{2, 3}))
	g.Expect(caught(write)).To(Equal([]uintptr{1, 2, 3}))
	liftSource()
	g.Expect(caught(write)).To(Equal([]uintptr{2, 3}))

	read(a.End() - 1)
	liftTarget()
	g.Expect(s.Touches()).To(HaveExactElements(HaveField("Addr", a.End()-1)))
	g.Expect(caught(write)).To(BeEmpty())
}

func TestAnImportIsTheSameBytesAsItsExport(t *testing.T) {
	g, s := sanitizing(t)
	_, other := sanitizing(t)
	a := fresh(t, s, driver.MemoryDevice, 2*settledJunk+8)
	token := got(s.Export(a.Base, a.Size))
	here, there := got(s.Import(token, 0)), got(other.Import(token, 0))
	defer s.Remove(Imported, here.Base, here.Size)
	defer other.Remove(Imported, there.Base, there.Size)

	g.Expect(here.backing == a.backing && a.backing.External() && there.backing.External()).To(BeTrue())
	g.Expect(isJunk(there.Bytes(there.Base, 64))).To(BeTrue())
	clear(there.Bytes(there.End()-8, 8))
	g.Expect(a.Bytes(a.End()-8, 8)).To(HaveEach(byte(0)), "no junk lands on what another process wrote")

	g.Expect(hostRead(there.Base)).To(BeEquivalentTo(0xf7))
	g.Expect(other.Touches()).To(HaveLen(1))
	g.Expect(s.Touches()).To(BeEmpty())
}

func TestMappingsOfOnePhysicalMemoryAreTheSameBytes(t *testing.T) {
	g, s := sanitizing(t)
	file := got(shm.Create("test", Granularity))
	defer file.Close()
	p, r := s.NewPhysical(file, Granularity, 0), got(s.Reserve(0, 4*Granularity, 0, 0))
	defer s.Remove(Reserved, r.Base, r.Size)
	g.Expect(s.Map(p, r.Base)).To(Succeed())
	g.Expect(s.Map(p, r.Base+Granularity)).To(Succeed())
	g.Expect(isJunk(r.Bytes(r.Base+Granularity-8, 16))).To(BeTrue())
	clear(r.Bytes(r.Base+5000, 8))

	exported := got(s.ExportPhysical(p))
	defer exported.Close()
	g.Expect(s.Map(got(s.ImportPhysical(exported, Granularity, 1)), r.Base+2*Granularity)).To(Succeed())
	for i := range uintptr(3) {
		addr := r.Base + i*Granularity + 5000
		b, offset := r.Backing(addr)
		g.Expect(b == p.backing && offset == 5000).To(BeTrue())
		g.Expect(r.Bytes(addr-1, 2)).To(Equal([]byte{0x7f, 0}))
		g.Expect(s.Touches()).To(BeEmpty())
		g.Expect(hostRead(addr - 1)).To(BeEquivalentTo(0x7f))
		g.Expect(s.Touches()).To(HaveLen(1))
	}
	unmapped, _ := r.Backing(r.End() - 1)
	g.Expect(unmapped).To(BeNil())
}

func TestManyFreesLeaveTheProcessItsMappings(t *testing.T) {
	g, s := sanitizing(t)
	mappings := func() int { return bytes.Count(got(os.ReadFile("/proc/self/maps")), []byte("\n")) }
	before, all := mappings(), make([]*Allocation, 20_000)
	for i := range all {
		all[i] = mustAlloc(t, s, 1, driver.MemoryHost)
	}
	for first, most := range []int{17_000, 100} {
		for i := first; i < len(all); i += 2 {
			s.Free(all[i].Base, 1)
		}
		g.Expect(mappings() - before).To(BeNumerically("<", most))
	}
	hostRead(all[len(all)-2].Base)
	g.Expect(s.Touches()).To(HaveLen(1))
}
