package gpu_test

import (
	"fmt"
	"runtime"
	"testing"
	"testing/fstest"
	"unsafe"

	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"

	"github.com/urgo-project/urgo/internal/numa"
	"github.com/urgo-project/urgo/internal/testing/standin"
	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/ur"
	"github.com/urgo-project/urgo/ur/driver"
)

// The modes of set_mempolicy(2), and hipHostMallocNumaUser.
const (
	policyDefault, policyPreferred, policyBind = 0, 1, 2
	hipFollowsPolicy                           = 0x20000000
)

// startOnNodes starts a machine with a device on each of the NUMA nodes. The kernel is the real one.
func startOnNodes(t *testing.T, v standin.Version, nodes ...int) *machine {
	lib, sys, before := standin.Build(t, standin.Config{Version: v, Devices: len(nodes)}), fstest.MapFS{}, numa.Sys
	for i, d := range Must(adapterFor(v, lib.Path).Open())[0].Devices() {
		sys["bus/pci/devices/"+d.Info().PCIAddress+"/numa_node"] = &fstest.MapFile{Data: fmt.Appendln(nil, nodes[i])}
	}
	numa.Sys = sys
	t.Cleanup(func() { numa.Sys = before })
	return startOn(t, v, lib, ur.Config{})
}

// lockPolicyThread keeps the test on one thread, and returns a function that sets that thread's policy for node 0.
func lockPolicyThread(t *testing.T) func(mode uintptr) {
	runtime.LockOSThread()
	set := func(mode uintptr) unix.Errno {
		nodes := min(mode, 1)
		_, _, errno := unix.RawSyscall(unix.SYS_SET_MEMPOLICY, mode, uintptr(unsafe.Pointer(&nodes)), 2)
		return errno
	}
	t.Cleanup(func() {
		_ = set(policyDefault)
		runtime.UnlockOSThread()
	})
	if set(policyPreferred) != 0 || set(policyDefault) != 0 {
		t.Skip("this process may not prefer node 0")
	}
	return func(mode uintptr) { _ = set(mode) }
}

func (m *machine) pin() standin.Pinning {
	Check(Must(m.AllocHost(4096, ur.AllocUnpooled)).Free())
	return m.LastPinning()
}

func TestCUDAPinsOnTheDevicesNodeUnlessTheUserHasAPolicy(t *testing.T) {
	g := NewWithT(t)
	m, setPolicy := startOnNodes(t, standin.CUDA130, 0), lockPolicyThread(t)
	p := m.pin()
	g.Expect(p.Policy).To(BeEquivalentTo(policyPreferred), "%+v", p)
	g.Expect(p.Nodes).To(Equal([16]uint64{1}), "%+v", p)
	g.Expect(numa.HasPolicy()).To(BeFalse(), "%+v", p)
	setPolicy(policyBind)
	p = m.pin()
	g.Expect(p.Policy).To(BeEquivalentTo(policyBind), "%+v", p)
	g.Expect(numa.HasPolicy()).To(BeTrue(), "%+v", p)
	setPolicy(policyDefault)
	// The kernel refuses a node that is absent as it refuses one outside the cpuset.
	for _, node := range []int{-1, 1000, 1 << 20} {
		p := startOnNodes(t, standin.CUDA130, node).pin()
		g.Expect(p.Policy).To(BeEquivalentTo(policyDefault), "node %d: got %+v", node, p)
	}
}

func TestHIPIsToldToFollowAPolicyOnlyIfThereIsOne(t *testing.T) {
	g := NewWithT(t)
	m, setPolicy := startOnNodes(t, standin.ROCm71, 0), lockPolicyThread(t)
	p := m.pin()
	g.Expect(p.Policy).To(BeEquivalentTo(policyDefault))
	g.Expect(p.Flags & hipFollowsPolicy).To(BeZero())
	setPolicy(policyBind)
	p = m.pin()
	g.Expect(p.Flags&hipFollowsPolicy).NotTo(BeZero(), "got %+v", p)
	m.Fail("hipHostMalloc", 1, 2) // as it does for a node without CPUs
	p = m.pin()
	g.Expect(p.Flags&hipFollowsPolicy).To(BeZero(), "got %+v", p)
}

func TestEachNodeHasItsOwnStagingBuffers(t *testing.T) {
	each(t, newest, func(t *testing.T, v standin.Version) {
		g := NewWithT(t)
		m, symbol := startOnNodes(t, v, 0, 1, 1), pick(v, "cuMemHostAlloc", "hipHostMalloc")
		// The third device finds what the second has left.
		for i, want := range []struct{ calls, ordinal int }{{1, 0}, {2, 1}, {2, 1}} {
			q, x := Must(m.NewQueue(m.devices[i])), Must(ur.AllocDevice[byte](m.Context, m.devices[i], 64))
			Check(ur.Read(t.Context(), q, make([]byte, 64), x))
			calls, p := m.Calls(symbol), m.LastPinning()
			g.Expect(calls).To(Equal(want.calls), "i %v, Ordinal %v", i, p.Ordinal)
			g.Expect(int(p.Ordinal)).To(Equal(want.ordinal), "i %v, Ordinal %v", i, p.Ordinal)
		}
		stats := Must(m.HostPoolStats())
		g.Expect(stats.Misses).To(Equal(2), "got %+v", stats)
		Check(m.TrimPools(t.Context()))
		stats, p := Must(m.HostPoolStats()), m.pin()
		g.Expect(stats.Total).To(BeZero())
		g.Expect(p.Ordinal).To(BeZero())
	})
}

func TestEveryRefusalToPinIsALackOfHostMemory(t *testing.T) {
	each(t, newest, func(t *testing.T, v standin.Version) {
		lib, d := startRaw(t, standin.Config{Version: v})
		if numa.HasPolicy() {
			t.Skip("HIP would be asked twice")
		}
		for _, code := range []int{1, 2, 304} {
			lib.Fail(pick(v, "cuMemHostAlloc", "hipHostMalloc"), 1, code)
			NewWithT(t).Expect(ErrOf(d.Alloc(driver.AllocRequest{Kind: driver.MemoryHost, Size: 1 << 20}))).To(FailWith(ur.ErrOutOfHostMemory, fmt.Sprint("code ", code)))
		}
	})
}
