package null_test

import (
	"os"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/adapters/null"
	"github.com/urgo-project/urgo/ur/driver"
)

func TestCopiesAndKernelsObeyTheAccessOfTheirDevice(t *testing.T) {
	r := newRig(t)
	v := r.reserve(1)
	r.mapNew(v, 1)
	word := paint(part(v, 0, 4), 7)
	r.enable(0, 1)
	r.fails(r.copy(0, r.alloc(0, 4, 0), word), driver.ErrInvalidOperation, "null:0", "null:1", "is none")
	r.fails(r.launch(1, "bump", word, word), driver.ErrDeviceFault, "is none")

	r.ok(r.devices[2].SetAccess(v, driver.AccessRead))
	own := r.alloc(2, 4, 0)
	r.ok(r.launch(2, "move", own, word))
	r.Expect(only(own, 7)).To(Equal(4))
	r.fails(r.queues[2].Fill(word, 0, 1), driver.ErrInvalidOperation, "is read")
	r.fails(r.launch(2, "move", word, own), driver.ErrDeviceFault, "write of 4 bytes", "is read")

	r.ok(r.devices[3].SetAccess(v, driver.AccessReadWrite))
	r.ok(r.launch(3, "bump", word, word))
	r.Expect(r.read(3, word)).To(Equal([]byte{8, 7, 7, 7}))
	r.ok(r.devices[3].SetAccess(v, driver.AccessNone))
	r.fails(r.queues[3].Fill(word, 0, 1), driver.ErrInvalidOperation)
}

func TestEachMappingOfASpanHasItsOwnLink(t *testing.T) {
	r := newRig(t, null.LinkFault(0, 1, null.Corrupt), null.NoAtomics(0, 1), null.NoAccess(2, 1))
	v := r.reserve(3)
	remote := part(v, granule, 2*granule)
	r.mapNew(part(v, 0, granule), 0, 0)
	r.mapNew(remote, 1, 0)
	seam := part(v, granule-2, granule+2)
	r.ok(r.queues[0].Fill(seam, 1, 1))
	r.Expect(r.read(0, seam)).To(Equal([]byte{1, 1, 3, 3}))
	r.fails(r.queues[0].Fill(v, 0, 1), driver.ErrInvalidMemObject, "nothing is mapped at offset 4194304")
	r.fails(r.devices[2].SetAccess(remote, driver.AccessRead), driver.ErrPeerAccessUnsupported)

	r.Expect(r.devices[0].PointerInfo(remote.Addr + 5)).To(And(HaveField("Device", BeIdenticalTo(r.devices[1])), HaveField("Base", remote.Addr)))
	r.Expect(r.devices[0].PointerInfo(v.Addr + 2*granule)).To(BeZero())
	r.ok(r.launch(0, "bump", v, v))
	r.fails(r.launch(0, "bump", remote, remote), driver.ErrDeviceFault, "has no atomics")
}

func TestPhysicalMemoryKeepsItsContentsAndHasAliases(t *testing.T) {
	r := newRig(t)
	v := r.reserve(2)
	low, high := part(v, 0, granule), part(v, granule, 2*granule)
	p := r.mapNew(low, 0, 0)
	r.mapAt(high, p, 0)
	r.ok(r.queues[0].Fill(low, 9, 1))
	r.Expect(r.read(0, part(high, granule-4, granule))).To(Equal(repeated(9, 4)))

	r.ok(p.Unmap(low))
	r.ok(p.Unmap(high))
	r.ok(p.Map(low))
	r.fails(r.queues[0].Fill(low, 0, 1), driver.ErrInvalidOperation, "is none")
	r.Expect(only(low, 9)).To(Equal(granule))
}

func TestAnUnmapUnderACommandIsAFault(t *testing.T) {
	r := newRig(t, null.Lag(time.Hour))
	v := r.reserve(1)
	p := r.mapNew(v, 0, 0)
	r.ok(r.queues[0].Fill(v, 1, 1))
	r.ok(p.Unmap(v))
	r.fails(r.queues[0].Finish(r.ctx), driver.ErrDeviceFault, "nothing is mapped")
}

func TestMisuseOfVirtualMemoryIsRefused(t *testing.T) {
	r := newRig(t, null.MemorySize(3*granule))
	d, v := r.devices[0], r.reserve(4)
	at := part(v, granule, 3*granule)
	p := r.mapNew(at, 0)
	r.Expect(d.AvailableMemory()).To(Equal(granule))
	r.fails(failure(d.NewPhysicalMemory(2*granule)), driver.ErrOutOfDeviceMemory)
	r.fails(failure(d.NewPhysicalMemory(4096)), driver.ErrInvalidSize)
	r.fails(failure(d.Reserve(1<<62, granule)), driver.ErrOutOfDeviceMemory)
	r.fails(p.Map(part(v, 0, 2*granule)), driver.ErrInvalidOperation, "mapped already")
	r.fails(p.Map(part(v, 3*granule, 5*granule)), driver.ErrInvalidMemObject)
	r.fails(p.Map(part(v, 0, granule)), driver.ErrInvalidSize)
	r.fails(p.Unmap(part(v, 2*granule, 4*granule)), driver.ErrInvalidOperation)
	r.fails(d.SetAccess(part(at, 0, granule), driver.AccessRead), driver.ErrInvalidOperation)
	r.fails(d.Free(v), driver.ErrInvalidMemObject)
	r.fails(p.Close(), driver.ErrInvalidOperation, "closed with 1 mappings")
	r.fails(p.Close(), driver.ErrInvalidOperation, "twice")
	r.Expect(d.AvailableMemory()).To(Equal(3 * granule))
}

func TestAReservationIsAlignedAndMayExceedAllMemory(t *testing.T) {
	r := newRig(t)
	r.needs(driver.CapabilityVirtualMemory)
	v := driver.Span{Addr: got(r.devices[0].Reserve(1<<38, 1<<30)), Size: 1 << 38}
	r.later(func() error { return r.devices[0].Unreserve(v) })
	r.Expect(v.Addr % (1 << 30)).To(BeZero())
	last := part(v, v.Size-granule, v.Size)
	r.mapNew(last, 0, 0)
	r.Expect(r.read(0, paint(part(last, granule-2, granule), 4))).To(Equal(repeated(4, 2)))
}

func TestOnlyPhysicalMemoryOfTheRightSizeImports(t *testing.T) {
	r := newRig(t)
	d, v := r.devices[0], r.reserve(1)
	exported := got(d.ExportPhysicalMemory(r.mapNew(v, 0)))
	defer exported.Close()
	dmaBuf := got(d.ExportDMABuf(v))
	defer dmaBuf.Close()
	ordinary := got(os.Create(t.TempDir() + "/ordinary"))
	defer ordinary.Close()
	r.ok(ordinary.Truncate(granule))
	for _, fd := range []int{int(dmaBuf.Fd()), int(ordinary.Fd()), -1} {
		r.fails(failure(d.ImportPhysicalMemory(fd, granule)), driver.ErrInvalidValue, "is not physical memory")
	}
	r.fails(failure(d.ImportPhysicalMemory(int(exported.Fd()), 2*granule)), driver.ErrInvalidValue, "has 2097152 bytes")
	r.Expect(exported.Truncate(0)).NotTo(Succeed(), "no holder can pull the memory from under another")
}

func TestReservationsLieSideBySideOnlyOnRequest(t *testing.T) {
	r := newRig(t)
	low := r.reserve(1)
	end, d := low.Addr+granule, r.devices[0].(driver.PlacingDevice)
	apart := r.reserve(1)
	r.Expect(apart.Addr).NotTo(Equal(end))
	high := driver.Span{Addr: got(d.ReserveAt(end, granule, granule)), Size: granule, Kind: low.Kind}
	r.Expect(high.Addr).To(Equal(end))
	r.ok(r.devices[0].Unreserve(high))
	r.Expect(d.ReserveAt(end, granule, granule)).To(Equal(end), "once it is free again")
	t.Cleanup(func() { r.ok(r.devices[0].Unreserve(high)) })

	r.mapNew(low, 0, 0)
	seam := driver.Span{Addr: end - 2, Size: 4, Kind: low.Kind}
	r.fails(r.queues[0].Fill(seam, 1, 1), driver.ErrInvalidMemObject, "out of bounds")
	r.mapNew(high, 0, 0)
	r.ok(r.queues[0].Fill(seam, 1, 1))
	r.Expect(r.read(0, seam)).To(Equal([]byte{1, 1, 1, 1}))
}
