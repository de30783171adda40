package gpu_test

import (
	"runtime"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/internal/testing/standin"
	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/ur"
)

func TestLinksAreDescribedByDirection(t *testing.T) {
	each(t, standin.Versions(), func(t *testing.T, v standin.Version) {
		g := NewWithT(t)
		d := start(t, standin.Config{Version: v, Devices: 3, Links: []standin.Link{
			{From: 0, To: 1, NoAccess: true},
			{From: 0, To: 2, NoAtomics: true},
		}}).devices
		for pair, want := range map[[2]int]ur.PeerInfo{
			{0, 1}: {},
			{0, 2}: {Access: true},
			{1, 0}: {Access: true, Atomics: true},
		} {
			g.Expect(Must(d[pair[0]].PeerInfo(d[pair[1]]))).To(Equal(want), "%+v", pair)
		}
		g.Expect(d[0].EnablePeerAccess(d[1])).To(MatchError(ur.ErrPeerAccessUnsupported))
		Check(d[1].EnablePeerAccess(d[0]))
	})
}

// HIP has no such limit, and no code for one.
func TestAPeerLimitHasAnErrorOfItsOwn(t *testing.T) {
	g := NewWithT(t)
	m := start(t, standin.Config{Version: standin.CUDA130, Devices: 3, MaxPeers: 1})
	g.Expect(m.Live().Peers).To(BeZero())
	d := m.devices
	Check(d[0].EnablePeerAccess(d[1]))
	g.Expect(d[0].EnablePeerAccess(d[2])).To(MatchError(ur.ErrTooManyPeers))
	Check(d[0].DisablePeerAccess(d[1]))
	Check(d[0].EnablePeerAccess(d[2]))
}

func TestAccessThatOtherCodeEnabledIsLeftToIt(t *testing.T) {
	each(t, append(ends, standin.ROCm70), func(t *testing.T, v standin.Version) {
		g := NewWithT(t)
		runtime.LockOSThread() // for good, so that the thread ends with the test
		lib := standin.Build(t, standin.Config{Version: v, Devices: 2})
		if v.Vendor == standin.CUDA {
			var from, to uintptr
			lib.Call("cuInit", 0)
			lib.Call("cuDevicePrimaryCtxRetain", &from, 0)
			lib.Call("cuDevicePrimaryCtxRetain", &to, 1)
			lib.Call("cuCtxSetCurrent", from)
			lib.Call("cuCtxEnablePeerAccess", to, 0)
		} else {
			lib.Call("hipDeviceEnablePeerAccess", 1, 0)
		}
		m := startOn(t, v, lib, ur.Config{})
		Check(m.devices[0].EnablePeerAccess(m.devices[1]))
		state := stateOf(v, lib)
		g.Expect(state.lastError).To(BeZero())
		Check(m.devices[0].DisablePeerAccess(m.devices[1]))
		Check(m.rt.Close())
		g.Expect(lib.PeerEnabled(0, 1)).To(BeTrue(), "the other code's access changed")
		g.Expect(lib.PeerEnabled(1, 0)).To(BeFalse(), "the other code's access changed")
	})
}
