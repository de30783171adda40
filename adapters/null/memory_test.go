package null_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/adapters/null"
	"github.com/urgo-project/urgo/ur/driver"
)

func TestDeviceMemoryRunsOutAndComesBack(t *testing.T) {
	r := newRig(t, null.MemorySize(1000))
	d := r.devices[0]
	x := r.alloc(0, 600, 0)
	r.Expect(d.AvailableMemory()).To(Equal(400))
	r.Expect(r.devices[1].AvailableMemory()).To(Equal(1000))
	r.fails(failure(d.Alloc(driver.AllocRequest{Kind: driver.MemoryDevice, Size: 401})), driver.ErrOutOfDeviceMemory)
	r.fails(failure(d.Alloc(driver.AllocRequest{Kind: driver.MemoryHost, Size: 1 << 50})), driver.ErrOutOfHostMemory)
	r.fails(failure(d.Alloc(driver.AllocRequest{Kind: driver.MemoryShared, Size: 1 << 62})), driver.ErrOutOfHostMemory)
	r.fails(d.Free(part(x, 0, 599)), driver.ErrInvalidMemObject)
	r.ok(r.devices[1].Free(x))
	r.fails(d.Free(x), driver.ErrInvalidMemObject)
	r.Expect(d.AvailableMemory()).To(Equal(1000))
}

func TestAnOverrunIsRefusedWithItsPlace(t *testing.T) {
	r := newRig(t)
	x := r.alloc(0, 100, 0)
	r.fails(r.queues[0].Fill(part(x, 96, 104), 0, 4), driver.ErrInvalidMemObject, "out of bounds at offset 96")
	r.fails(r.queues[0].Fill(part(x, 104, 108), 0, 4), driver.ErrInvalidMemObject, "out of bounds at offset 104")
	r.fails(r.queues[0].Advise(driver.Span{Addr: 8, Size: 1}, driver.AdviceSetReadMostly), driver.ErrInvalidMemObject, "outside every allocation")
}

func TestPointerInfoKnowsEveryByteOfAnAllocationAndNoOther(t *testing.T) {
	r := newRig(t)
	for _, kind := range []driver.MemoryKind{driver.MemoryHost, driver.MemoryDevice, driver.MemoryShared} {
		x := r.allocFor(2, driver.AllocRequest{Kind: kind, Size: 1000})
		want := driver.Pointer{Kind: kind, Device: r.devices[2], Base: x.Addr, Size: 1000}
		r.Expect(r.devices[0].PointerInfo(x.Addr)).To(BeIdenticalTo(want))
		r.Expect(r.devices[0].PointerInfo(x.Addr + 999)).To(BeIdenticalTo(want))
		for _, addr := range []uintptr{0, x.Addr - 1, x.Addr + 1000, ^uintptr(0)} {
			r.Expect(r.devices[0].PointerInfo(addr)).To(BeZero())
		}
		r.ok(r.devices[2].Free(x))
		r.Expect(r.devices[0].PointerInfo(x.Addr)).To(BeZero())
	}
}

func TestRegisteredMemoryIsHostMemoryOfEveryDevice(t *testing.T) {
	r := newRig(t)
	foreign := paint(newRig(t).allocFor(0, driver.AllocRequest{Kind: driver.MemoryHost, Size: 100}), 1)
	d, first, second := r.devices[0], part(foreign, 3, 50), part(foreign, 50, 60)
	r.fails(r.queues[1].Fill(first, 2, 1), driver.ErrInvalidMemObject)
	r.Expect(d.Register(first)).To(Equal(first.Addr))
	r.Expect(d.Register(second)).To(Equal(second.Addr))
	for _, overlap := range []driver.Span{foreign, part(foreign, 0, 4), part(foreign, 59, 70), part(foreign, 10, 11), r.alloc(0, 1, 0)} {
		r.fails(failure(d.Register(overlap)), driver.ErrInvalidOperation)
	}
	r.Expect(d.PointerInfo(second.Addr)).To(And(HaveField("Kind", driver.MemoryHost), HaveField("Base", second.Addr), HaveField("Size", 10)))
	r.ok(r.copy(1, first, r.alloc(1, first.Size, 2)))

	r.fails(d.Free(first), driver.ErrInvalidMemObject)
	r.ok(d.Unregister(first))
	r.ok(d.Unregister(second))
	r.fails(d.Unregister(first), driver.ErrInvalidMemObject)
	r.Expect([]int{only(foreign, 1), only(foreign, 2)}).To(Equal([]int{53, 47}), "it stays its owner's")
}
