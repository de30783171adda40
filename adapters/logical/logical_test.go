package logical_test

import (
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"weak"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/adapters/cuda"
	"github.com/urgo-project/urgo/adapters/logical"
	"github.com/urgo-project/urgo/adapters/null"
	"github.com/urgo-project/urgo/internal/testing/standin"
	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/internal/testing/testbed"
	"github.com/urgo-project/urgo/internal/wrap"
	"github.com/urgo-project/urgo/ur"
	"github.com/urgo-project/urgo/ur/driver"
)

const mebibyte = 1 << 20

func TestEveryNameSaysLogical(t *testing.T) {
	g := NewWithT(t)
	machine := null.New(null.Devices(2), null.MemorySize(96*mebibyte))
	r, whole := newRig(t, logical.Split(machine, 3)), newRig(t, machine)
	g.Expect(r.devices).To(HaveLen(6))
	g.Expect(r.rt.Platforms()[0].Info().Name).To(ContainSubstring("logical"))
	d, gpu := r.devices[4], whole.devices[1].Info()
	info := d.Info()
	g.Expect(d.String()).To(Equal("null-logical:4"), "%+v", d)
	g.Expect(info.Name).To(Equal(gpu.Name+" (logical 2 of 3)"), "%+v", d)
	g.Expect(info.Logical).To(BeTrue(), "%+v", d)
	g.Expect(gpu.Logical).To(BeFalse(), "%+v", d)
	g.Expect(info.PCIAddress).To(Equal(gpu.PCIAddress), "%+v, %+v", info, gpu)
	g.Expect(info.UUID).NotTo(Equal(gpu.UUID), "%+v, %+v", info, gpu)
	g.Expect(info.MemorySize).To(Equal(32*mebibyte), "%+v, %+v", info, gpu)
	g.Expect(info.ChecksAccess).To(BeFalse(), "%+v, %+v", info, gpu)
}

func TestBadArguments(t *testing.T) {
	g := NewWithT(t)
	for _, count := range []int{-1, 0, logical.MaxCount + 1} {
		g.Expect(ErrOf(ur.Open(logical.Split(null.New(), count)))).To(FailWith(ur.ErrInvalidValue, "1 to 64 logical devices"))
	}
	g.Expect(ErrOf(ur.Open(logical.Split(nil, 2)))).To(MatchError(ur.ErrInvalidNullHandle))
	g.Expect(ErrOf(ur.Open(logical.Split(null.New(null.Devices(-1)), 2)))).To(FailWith(ur.ErrInvalidValue, "Devices"))
}

func TestComputeUnits(t *testing.T) {
	g := NewWithT(t)
	for _, c := range []struct {
		version      standin.Version
		count, units int
		says         string
	}{
		{standin.CUDA130, 4, 24, "24 compute units of its own"}, // not 26, which the driver makes 32, and then only two
		{standin.CUDA130, 26, 4, "cannot make 26 green contexts"},
		{standin.CUDA120, 4, 26, "need CUDA 12.4"},
	} {
		lib := standin.Build(t, standin.Config{Version: c.version, Devices: 1})
		rt := Must(ur.Open(logical.Split(cuda.New(cuda.Library(lib.Path)), c.count)))
		quirks, units := strings.Join(rt.Adapters()[0].Info().Quirks, "\n"), rt.Devices()[c.count-1].Info().ComputeUnits
		g.Expect(units).To(Equal(c.units), "count %v, %+v", c.count, c.version)
		g.Expect(quirks).To(ContainSubstring(c.says), "count %v, %+v", c.count, c.version)
		Check(rt.Close())
	}
}

func TestAQueueIsOfItsOwnGreenContext(t *testing.T) {
	m := testbed.CUDA.New(t, 1)
	m.ForbidLeaks(t)
	r, whole := newRig(t, logical.Split(m.Adapter, 2)), newRig(t, m.Adapter)
	for _, q := range []*ur.Queue{r.queues[0], Must(r.c.NewQueueWithPriority(r.devices[0], ur.PriorityHigh))} {
		Must(r.c.AdoptQueue(r.devices[0], Must(q.Native())))
		NewWithT(t).Expect(ErrOf(r.c.AdoptQueue(r.devices[1], Must(q.Native())))).To(MatchError(ur.ErrInvalidQueue))
	}
	// A stream of the primary context, such as a framework's, serves any of them.
	Check(Must(r.c.AdoptQueue(r.devices[1], Must(whole.queues[0].Native()))).Close())
}

func TestEachHasItsShareOfTheMemory(t *testing.T) {
	g := NewWithT(t)
	r := newRig(t, logical.Split(null.New(null.Devices(1), null.MemorySize(64*mebibyte)), 2))
	first, second := r.devices[0], r.devices[1]
	m, physical := Must(r.c.AllocDevice(first, 20*mebibyte, ur.AllocUnpooled)), Must(r.c.NewPhysicalMemory(first, 8*mebibyte))
	a, b := Must(first.AvailableMemory()), Must(second.AvailableMemory())
	g.Expect(a).To(Equal(4 * mebibyte))
	g.Expect(b).To(Equal(32 * mebibyte))
	g.Expect(ErrOf(r.c.AllocDevice(first, 6*mebibyte, ur.AllocUnpooled))).To(FailWith(ur.ErrOutOfDeviceMemory, "share"))
	g.Expect(ErrOf(r.c.NewPhysicalMemory(first, 6*mebibyte))).To(FailWith(ur.ErrOutOfDeviceMemory, "share"))
	Must(r.c.AllocDevice(second, 32*mebibyte, ur.AllocUnpooled))
	Check(m.Free())
	Check(physical.Close())
	Must(r.c.AllocDevice(first, 32*mebibyte, ur.AllocUnpooled))
}

func TestSharedMemoryCountsAgainstTheWholeGPU(t *testing.T) {
	g := NewWithT(t)
	m := testbed.Pooled.Sized(t, 64*mebibyte)
	r, whole := newRig(t, logical.Split(m.Adapter, 2)), newRig(t, m.Adapter)
	large := Must(whole.c.AllocShared(whole.devices[0], 40*mebibyte))
	Must(r.c.AllocShared(r.devices[0], 20*mebibyte))
	g.Expect(ErrOf(r.c.AllocShared(r.devices[1], 20*mebibyte))).To(MatchError(ur.ErrOutOfDeviceMemory))
	Check(large.Free())
	Must(r.c.AllocShared(r.devices[1], 32*mebibyte))
	g.Expect(ErrOf(r.c.AllocShared(r.devices[1], 1))).To(MatchError(ur.ErrOutOfDeviceMemory))
}

// hold has a kernel spin on a queue until the result is called, or else the test ends.
func (r *rig) hold(t *testing.T, q *ur.Queue) (release func()) {
	spin, flags := r.kernel("spin"), Must(ur.AllocHost[uint32](r.c, 3))
	words := Must(flags.Host())
	clear(words)
	Check(q.Launch(spin, ur.Range(1), ur.Ptr(flags), ur.Val(uint64(2*testbed.Patience))))
	release = func() {
		atomic.StoreUint32(&words[0], 1)
		Check(q.Finish(t.Context()))
	}
	t.Cleanup(func() { atomic.StoreUint32(&words[0], 1) })
	return release
}

// The stand-in's free waits for every kernel of the GPU, as CUDA's does.
func TestAFreeDoesNotWaitForTheKernelOfASibling(t *testing.T) {
	g := NewWithT(t)
	m := testbed.CUDA.New(t, 1)
	// Two runtimes, so that only what the process knows of the hardware connects them.
	spinner, freer := newRig(t, logical.Split(m.Adapter, 2)), newRig(t, logical.Split(m.Adapter, 2))
	memory := Must(freer.c.AllocDevice(freer.devices[1], mebibyte, ur.AllocUnpooled))
	release := spinner.hold(t, spinner.queues[0])
	testbed.Promptly(t, "the free", func() { Check(memory.Free()) })
	g.Expect(Must(freer.c.PoolStats(freer.devices[1])).Pending).To(Equal(mebibyte))
	release()
	Check(freer.c.TrimPools(t.Context()))
	g.Expect(Must(freer.c.PoolStats(freer.devices[1])).Total).To(BeZero())
}

func TestARealLinkLastsWhileAnyLogicalOneUsesIt(t *testing.T) {
	g := NewWithT(t)
	machine := null.New(null.Devices(2), null.NoAccess(1, 0))
	r := newRig(t, logical.Split(machine, 2))
	d := r.devices
	wantCalls := func(enables, disables int) {
		t.Helper()
		got := []int{machine.Calls(driver.OpPeerDeviceEnablePeerAccess), machine.Calls(driver.OpPeerDeviceDisablePeerAccess)}
		g.Expect(got).To(Equal([]int{enables, disables}), "the driver has had %v enables and disables, want %d and %d", got, enables, disables)
	}
	Check(d[0].EnablePeerAccess(d[1]))
	wantCalls(0, 0)
	g.Expect(d[2].EnablePeerAccess(d[0])).To(MatchError(ur.ErrPeerAccessUnsupported))
	Check(d[0].EnablePeerAccess(d[2]))
	Check(d[1].EnablePeerAccess(d[3]))
	Check(d[0].DisablePeerAccess(d[2]))
	wantCalls(1, 0)

	// The link that is left still lets the first GPU's kernels hold up the second one's frees.
	alone := Must(r.rt.NewContext(d[2]))
	memory := Must(alone.AllocDevice(d[2], mebibyte, ur.AllocUnpooled))
	release := r.hold(t, r.queues[0])
	Check(memory.Free())
	g.Expect(Must(alone.PoolStats(d[2])).Pending).To(Equal(mebibyte))
	release()
	Check(d[1].DisablePeerAccess(d[3]))
	wantCalls(1, 1)
}

func TestALinkOfOtherCodeStaysOpen(t *testing.T) {
	machine := null.New(null.Devices(2))
	whole, r := newRig(t, machine), newRig(t, logical.Split(machine, 2))
	Check(whole.devices[0].EnablePeerAccess(whole.devices[1]))
	Check(r.devices[0].EnablePeerAccess(r.devices[2]))
	Check(r.devices[0].DisablePeerAccess(r.devices[2]))
	Check(whole.devices[0].DisablePeerAccess(whole.devices[1]))
}

func TestSiblingsArePeersOnAGPUWithoutPeerAccess(t *testing.T) {
	r := newRig(t, logical.Split(null.New(null.Devices(2), null.Without(driver.CapabilityUSMP2P)), 2))
	Check(r.devices[0].EnablePeerAccess(r.devices[1]))
	NewWithT(t).Expect(r.devices[0].EnablePeerAccess(r.devices[2])).To(MatchError(ur.ErrPeerAccessUnsupported))
}

func TestASiblingKeepsItsAccessToAMapping(t *testing.T) {
	r := newRig(t, logical.Split(null.New(null.Devices(1)), 2))
	m := Must(r.c.Reserve(2 * mebibyte))
	Check(m.Map(Must(r.c.NewPhysicalMemory(r.devices[0], m.Size()))))
	Check(m.SetAccess(r.devices[0], ur.AccessReadWrite))
	for _, access := range []ur.Access{ur.AccessRead, ur.AccessNone} {
		Check(m.SetAccess(r.devices[1], access))
		Check(r.queues[0].Fill(m, []byte{1}))
		Check(r.queues[0].Finish(t.Context()))
	}
}

// countedImports is a device that opens any token, and counts what is open.
type countedImports struct {
	wrap.Device
	open *int
}

func (d countedImports) OpenMemory([]byte) (driver.Span, error) {
	*d.open++
	return driver.Span{Addr: 0x1000, Size: 0x1000, Kind: driver.MemoryDevice}, nil
}

func (d countedImports) CloseMemory(driver.Span) error {
	*d.open--
	return nil
}

func TestAGPUImportsMemoryOnce(t *testing.T) {
	g := NewWithT(t)
	var open int
	layer := &wrap.Layer{Device: func(d wrap.Device) driver.Device { return countedImports{d, &open} }}
	devices := Must(logical.Split(layer.WrapAdapter(null.New(null.Devices(1))), 2).Open())[0].Devices()
	first, second := devices[0].(driver.IPCDevice), devices[1].(driver.IPCDevice)
	memory := Must(first.OpenMemory([]byte("token")))
	again := Must(second.OpenMemory([]byte("token")))
	g.Expect(again).To(Equal(memory))
	g.Expect(open).To(Equal(1))
	var left []int
	for _, d := range []driver.IPCDevice{first, second} {
		Check(d.CloseMemory(memory))
		left = append(left, open)
	}
	g.Expect(left).To(Equal([]int{1, 0}), "after each close the driver had %v open", left)
}

func TestSplittingTwiceKeepsTheHardware(t *testing.T) {
	machine := null.New(null.Devices(1))
	devices := Must(logical.Split(logical.Split(machine, 2), 2).Open())[0].Devices()
	got := devices[3].(driver.LogicalDevice).Hardware()
	NewWithT(t).Expect(got).To(BeIdenticalTo(Must(machine.Open())[0].Devices()[0]))
}

func TestASplitEndsWithItsLastUser(t *testing.T) {
	counts := new([8]int) // too large to share its block with other objects
	open, witness := &counts[0], weak.Make(counts)
	layer := &wrap.Layer{Device: func(d wrap.Device) driver.Device { return countedImports{d, open} }}
	Check(Must(ur.Open(logical.Split(layer.WrapAdapter(null.New()), 2))).Close())
	Await(t, "the machine is collected", func() bool {
		runtime.GC()
		return witness.Value() == nil
	})
}
