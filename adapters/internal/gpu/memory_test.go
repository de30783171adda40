package gpu_test

import (
	"testing"
	"unsafe"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/adapters/internal/ffi"
	"github.com/urgo-project/urgo/internal/kernels"
	"github.com/urgo-project/urgo/internal/testing/standin"
	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/ur"
	"github.com/urgo-project/urgo/ur/driver"
)

const outOfMemory = 2 // for both vendors

func plainMemory(t *testing.T, size int) ([]byte, uintptr) {
	t.Helper()
	memory := Must(ffi.Alloc(size))
	t.Cleanup(func() { Check(ffi.Free(memory)) })
	return memory, uintptr(unsafe.Pointer(&memory[0]))
}

// The runtime answers for its own allocations, so these are another runtime's.
func TestEveryReleaseClassesPointersAlike(t *testing.T) {
	each(t, standin.Versions(), func(t *testing.T, v standin.Version) {
		g := NewWithT(t)
		owner := start(t, standin.Config{Version: v, Devices: 2})
		rt := Must(ur.Open(adapterFor(v, owner.Path)))
		defer rt.Close()
		asker := Must(rt.NewContext(rt.Devices()...))
		const size = 8192
		pinned, atHost := plainMemory(t, size)
		registered := Must(owner.RegisterHost(pinned))
		for _, m := range []ur.Memory{
			Must(owner.AllocHost(size, ur.AllocUnpooled)),
			Must(owner.AllocDevice(owner.devices[1], size, ur.AllocUnpooled)),
			Must(owner.AllocShared(owner.devices[1], size, ur.AllocUnpooled)),
			registered,
		} {
			want := ur.PointerInfo{Kind: m.Kind(), Device: rt.Devices()[1], Base: m.Addr(), Size: size}
			if m.Kind() == ur.MemoryHost {
				want.Device = nil
			}
			g.Expect(Must(asker.PointerInfo(m.Addr() + size - 1))).To(BeIdenticalTo(want))
		}
		// On HIP, registered memory has one address for the host and another for the devices.
		g.Expect(Must(asker.PointerInfo(atHost + 5))).To(BeIdenticalTo((ur.PointerInfo{Kind: ur.MemoryHost, Base: atHost, Size: size})))
		for _, addr := range []uintptr{atHost + 5, registered.Addr() + 5} {
			adopted := Must(asker.AdoptMemory(addr, 10))
			g.Expect(adopted.Addr()).To(Equal(registered.Addr()+5), "addr %v", addr)
			g.Expect(&Must(adopted.Host())[0]).To(BeIdenticalTo(&pinned[5]), "addr %v", addr)
		}
		_, unpinned := plainMemory(t, size)
		for _, addr := range []uintptr{0, unpinned, uintptr(unsafe.Pointer(owner))} {
			g.Expect(Must(asker.PointerInfo(addr))).To(BeIdenticalTo(ur.PointerInfo{}), "addr %v", addr)
		}
	})
}

func TestRunningOutNamesTheKindOfMemory(t *testing.T) {
	each(t, newest, func(t *testing.T, v standin.Version) {
		g := NewWithT(t)
		lib, d := startRaw(t, standin.Config{Version: v, Memory: 1 << 20})
		g.Expect(ErrOf(d.Alloc(driver.AllocRequest{Kind: driver.MemoryDevice, Size: 2 << 20}))).To(MatchError(ur.ErrOutOfDeviceMemory))
		lib.Fail(pick(v, "cuMemHostAlloc", "hipHostMalloc"), 1, outOfMemory)
		g.Expect(ErrOf(d.Alloc(driver.AllocRequest{Kind: driver.MemoryHost, Size: 1}))).To(MatchError(ur.ErrOutOfHostMemory))
	})
}

func TestACallOfManyStepsLeavesNothingWhenOneFails(t *testing.T) {
	each(t, newest, func(t *testing.T, v standin.Version) {
		g := NewWithT(t)
		lib, d := startRaw(t, standin.Config{Version: v})
		_, addr := plainMemory(t, 4096)
		buffer := driver.Span{Addr: Must(d.Alloc(driver.AllocRequest{Kind: driver.MemoryDevice, Size: 64})), Size: 32, Kind: driver.MemoryDevice}
		rest := driver.Span{Addr: buffer.Addr + 32, Size: 32, Kind: driver.MemoryDevice}
		nop := Must(Must(d.LoadProgram(kernels.Images())).Kernel("nop"))
		graph := func() error {
			return ErrOf(d.NewGraph([]driver.Command{
				{Kind: driver.CommandFill, Dst: buffer, Width: 4},
				{Kind: driver.CommandCopy, Dst: rest, Src: buffer},
				{Kind: driver.CommandLaunch, Kernel: nop, Grid: oneItem, Args: make([]byte, 16)},
			}))
		}
		register := func() error { return ErrOf(d.Register(driver.Span{Addr: addr, Size: 4096, Kind: driver.MemoryHost})) }
		for _, c := range []struct {
			cuda, hip string
			call      func() error
		}{
			{"cuGraphAddMemsetNode", "hipGraphAddMemsetNode", graph},
			{"cuGraphAddMemcpyNode", "hipGraphAddMemcpyNode1D", graph},
			{"cuGraphAddKernelNode", "hipGraphAddKernelNode", graph},
			{"cuGraphInstantiate_v2", "hipGraphInstantiate", graph},
			{"cuMemHostGetDevicePointer_v2", "hipHostGetDevicePointer", register},
		} {
			before, symbol := lib.Live(), pick(v, c.cuda, c.hip)
			lib.Fail(symbol, 1, 999)
			g.Expect(c.call()).To(FailWith(ur.ErrUnknown, symbol))
			g.Expect(lib.Live()).To(Equal(before), symbol)
		}
	})
}

func TestProgramsAndLaunchesRunOutOfDeviceMemory(t *testing.T) {
	each(t, newest, func(t *testing.T, v standin.Version) {
		g := NewWithT(t)
		_, d := startRaw(t, standin.Config{Version: v, Memory: 3 << 20, ModuleMemory: 2 << 20, PrivateMemory: map[string]int64{"nop": 2 << 20}})
		q, nop := Must(d.NewQueue()), Must(Must(d.LoadProgram(kernels.Images())).Kernel("nop"))
		launch := driver.Command{Kind: driver.CommandLaunch, Kernel: nop, Grid: oneItem, Args: make([]byte, 16)}
		g.Expect(ErrOf(d.LoadProgram(kernels.Images()))).To(MatchError(ur.ErrOutOfDeviceMemory))
		g.Expect(q.(driver.LaunchQueue).Launch(nop, oneItem, launch.Args)).To(MatchError(ur.ErrOutOfDeviceMemory))
		g.Expect(q.(driver.GraphQueue).LaunchGraph(Must(d.NewGraph([]driver.Command{launch})))).To(MatchError(ur.ErrOutOfDeviceMemory))
	})
}

func TestOnlyCopiesWithinTheHostTakeADetour(t *testing.T) {
	each(t, newest, func(t *testing.T, v standin.Version) {
		_, d := startRaw(t, standin.Config{Version: v})
		q := Must(d.NewQueue()).(driver.DetourQueue)
		defer q.Close()
		for kind, want := range map[driver.MemoryKind]bool{driver.MemoryHost: true, driver.MemoryShared: v.Vendor == standin.HIP, driver.MemoryDevice: false} {
			command := driver.Command{Kind: driver.CommandCopy, Dst: driver.Span{Kind: kind}, Src: driver.Span{Kind: driver.MemoryHost}}
			NewWithT(t).Expect(q.NeedsDetour(command, false)).To(Equal(want), "a copy to %v memory needs a detour: %v", kind, !want)
		}
	})
}

func TestOnlyAStreamOfTheDeviceIsAdopted(t *testing.T) {
	const perThreadStream = 2
	each(t, ends, func(t *testing.T, v standin.Version) {
		g := NewWithT(t)
		m := start(t, standin.Config{Version: v, Devices: 2})
		stream := Must(Must(m.NewQueue(m.devices[1])).Native())
		g.Expect(ErrOf(m.AdoptQueue(m.devices[0], stream))).To(FailWith(ur.ErrInvalidQueue, "another device"))
		g.Expect(ErrOf(m.AdoptQueue(m.devices[0], perThreadStream))).To(FailWith(ur.ErrInvalidValue, "per-thread"))
		Check(Must(m.AdoptQueue(m.devices[1], stream)).Close())
	})
}

func TestSharedMemoryWithoutConcurrentAccess(t *testing.T) {
	g := NewWithT(t)
	g.Expect(start(t, standin.Config{Version: standin.CUDA130}).devices[0].Info().ExclusiveSharedAccess).To(BeFalse(), "an ordinary device claims the limit")
	m := start(t, standin.Config{Version: standin.CUDA130, NoConcurrentManaged: true})
	d := m.devices[0]
	g.Expect(d.Info().ExclusiveSharedAccess).To(BeTrue())
	g.Expect(d.Supports(ur.CapabilityUSMShared)).To(BeTrue())
	// The stand-in fails the test if a copy node names shared memory in the forbidden way.
	src, dst, between := Must(m.AllocShared(d, 4)), Must(m.AllocShared(d, 4)), Must(m.AllocDevice(d, 4))
	copy(Must(src.Host()), "data")
	buffer, q := Must(m.NewCommandBuffer(d)), Must(m.NewQueue(d))
	Check(buffer.Copy(between, src))
	Check(buffer.Copy(dst, between))
	Check(q.Replay(buffer))
	Check(q.Finish(t.Context()))
	got := string(Must(dst.Host()))
	g.Expect(got).To(Equal("data"))
	g.Expect(m.Calls("cuGraphLaunch")).To(Equal(1))
}
