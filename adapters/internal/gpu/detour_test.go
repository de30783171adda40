package gpu_test

import (
	"bytes"
	"runtime"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/internal/testing/standin"
	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/ur"
)

// The conformance suite fails on a stand-in if a detour is missing. These tests
// show that none is taken without need, and what happens where none can be.

func (m *machine) virtualOn(owner, user *ur.Device) ur.Memory {
	const size = 2 << 20
	memory := Must(m.Reserve(size))
	Check(memory.Map(Must(m.NewPhysicalMemory(owner, size))))
	Check(memory.SetAccess(user, ur.AccessReadWrite))
	return memory.Slice(0, 64)
}

func TestCopiesThatStayOnTheirStreamAreOneCall(t *testing.T) {
	each(t, newest, func(t *testing.T, v standin.Version) {
		m := start(t, standin.Config{Version: v, Devices: 3})
		first, second, third := m.devices[0], m.devices[1], m.devices[2]
		Check(second.EnablePeerAccess(first))
		Check(second.EnablePeerAccess(third))
		on := func(d *ur.Device) ur.Memory { return Must(m.AllocDevice(d, 64)) }
		host, symbol := Must(m.AllocHost(64)), pick(v, "cuMemcpyAsync", "hipMemcpyAsync")
		for name, c := range map[string]struct {
			by       *ur.Device
			dst, src ur.Memory
			hipCalls int
		}{
			"host to own":                 {second, on(second), host, 1},
			"own to host":                 {second, host, on(second), 1},
			"own to peer":                 {second, on(first), on(second), 1},
			"peer to another":             {second, on(first), on(third), 1},
			"within a peer":               {second, on(first), on(first), 1},
			"own to a peer's virtual":     {second, m.virtualOn(first, second), on(second), 1},
			"within own virtual":          {second, m.virtualOn(second, second), m.virtualOn(second, second), 1},
			"host to the first's virtual": {first, m.virtualOn(first, first), host, 1},
			"host to a later's virtual":   {second, m.virtualOn(second, second), host, 2},
			"host to peer":                {second, on(third), host, 2},
		} {
			q, before := Must(m.NewQueue(c.by)), m.Calls(symbol)
			Check(q.Copy(c.dst, c.src))
			Check(q.Finish(t.Context()))
			NewWithT(t).Expect(m.Calls(symbol)-before).To(Equal(pick(v, 1, c.hipCalls)), name)
		}
	})
}

func TestAFullDeviceRefusesOnlyCopiesThatCouldFault(t *testing.T) {
	g := NewWithT(t)
	m := start(t, standin.Config{Version: standin.ROCm63, Devices: 2, Memory: 16 << 20})
	first, second := m.devices[0], m.devices[1]
	Check(second.EnablePeerAccess(first))
	far, virtual, q := Must(m.AllocDevice(first, 64)), m.virtualOn(second, second), Must(m.NewQueue(second))
	Must(m.AllocDevice(second, Must(second.AvailableMemory()), ur.AllocUnpooled))

	data, got := bytes.Repeat([]byte{7}, 64), make([]byte, 64)
	Check(q.Write(far, data))
	Check(q.Read(t.Context(), got, far))
	g.Expect(got).To(Equal(data))
	g.Expect(q.Write(virtual, data)).To(MatchError(ur.ErrOutOfDeviceMemory))
}

func TestACaptureGetsCommandsAsTheyAre(t *testing.T) {
	g := NewWithT(t)
	const relaxed = 2
	m := start(t, standin.Config{Version: standin.ROCm63})
	d := m.devices[0]
	q, host, shared := Must(m.NewQueue(d)), Must(m.AllocHost(64)), Must(m.AllocShared(d, 64))
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	stream, graph := Must(q.Native()), uintptr(0)
	m.Call("hipStreamBeginCapture", stream, relaxed)
	Check(q.Fill(host, []byte{1}))
	Check(q.Copy(shared, host))
	Check(q.Prefetch(shared, ur.MigrateToDevice))
	g.Expect(m.Call("hipStreamEndCapture", stream, &graph)).To(BeZero())
	m.Call("hipGraphDestroy", graph)
	for _, symbol := range []string{"hipMemsetD8Async", "hipMemcpyAsync", "hipMemPrefetchAsync"} {
		g.Expect(m.Calls(symbol)).To(Equal(1), symbol)
	}
}

func TestOnlyABusyHIPQueueLeavesAPrefetchOut(t *testing.T) {
	each(t, newest, func(t *testing.T, v standin.Version) {
		m := start(t, standin.Config{Version: v})
		q, shared := Must(m.NewQueue(m.devices[0])), Must(m.AllocShared(m.devices[0], 64))
		Check(q.Prefetch(shared, ur.MigrateToDevice))
		m.hold(t, q)
		Check(q.Prefetch(shared, ur.MigrateToHost))
		NewWithT(t).Expect(m.Calls(pick(v, "cuMemPrefetchAsync", "hipMemPrefetchAsync"))).To(Equal(pick(v, 2, 1)))
	})
}
