package ur_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/adapters/null"
	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/ur"
	"github.com/urgo-project/urgo/ur/driver"
)

func TestAStagedCopyKeepsOffALinkThatIsEnabled(t *testing.T) {
	r := newRig(t, ur.Config{}, null.New(null.Devices(2), null.LinkFault(0, 1, null.Corrupt)))
	peer, want := r.rt.Devices()[1], []byte("sound")
	Check(r.d.EnablePeerAccess(peer))
	near, far := Must(r.c.AllocDevice(r.d, len(want))), Must(r.c.AllocDevice(peer, len(want)))
	for route, arrives := range map[ur.Route]bool{ur.RouteStaged: true, ur.RouteDirect: false} {
		got := make([]byte, len(want))
		Check(r.q.Write(near, want))
		Check(r.q.CopyVia(route, far, near))
		Check(r.q.CopyVia(route, near, far))
		Check(r.q.Read(t.Context(), got, near))
		NewWithT(t).Expect(bytes.Equal(got, want)).To(Equal(arrives), "by the %v route, %q came back", route, got)
	}
}

// The queue stops waiting for the peer when it is canceled, but the peer's copy can go on for a moment.
func TestACanceledStagedCopyKeepsItsBufferWhileThePeerUsesIt(t *testing.T) {
	topology := filepath.Join(t.TempDir(), "hung.yml")
	Check(os.WriteFile(topology, []byte("devices: [{}, {fault: hang}]"), 0o600))
	adapter := null.New(null.Topology(topology))
	r := newRig(t, ur.Config{}, adapter)
	near, far := Must(r.c.AllocDevice(r.d, 192)), Must(r.c.AllocDevice(r.rt.Devices()[1], 192))
	Check(r.q.Copy(near, far))
	adapter.Fail(driver.OpCancelQueueCancel, 1, driver.ErrUnknown) // the peer's, so the moment lasts
	_ = r.q.Cancel()
	Check(r.q.Finish(t.Context()))
	stats := Must(r.c.HostPoolStats())
	NewWithT(t).Expect(stats.Pending).NotTo(BeZero(), "the buffer is free: %+v", stats)
}
