package gpu_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/internal/testing/standin"
	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/ur"
)

func TestRDMAVisibilityFollowsTheAttributes(t *testing.T) {
	each(t, append(newest, standin.CUDA113), func(t *testing.T, v standin.Version) {
		g := NewWithT(t)
		for attributes, want := range map[standin.RDMA][2]ur.RDMAVisibility{
			{}:                                 {ur.RDMAImpossible, ur.RDMAImpossible},
			{Supported: true}:                  {ur.RDMAImpossible, ur.RDMAImpossible},
			{Supported: true, FlushOptions: 2}: {ur.RDMAImpossible, ur.RDMAImpossible},
			{Supported: true, FlushOptions: 3}: {ur.RDMANeedsFlush, ur.RDMANeedsFlush},
			{Supported: true, Ordering: 200}:   {ur.RDMAVisible, ur.RDMAVisible},

			{Supported: true, FlushOptions: 1, Ordering: 100}: {ur.RDMAVisible, ur.RDMANeedsFlush},
		} {
			d := start(t, standin.Config{Version: v, RDMA: &attributes}).devices[0]
			info := d.Info().RDMA
			g.Expect((standin.RDMA{Supported: info.Supported, FlushOptions: int(info.FlushOptions), Ordering: int(info.Ordering)})).To(Equal(attributes))
			g.Expect([2]ur.RDMAVisibility{Must(d.RDMAVisibility(ur.RDMAScopeOwner)), Must(d.RDMAVisibility(ur.RDMAScopeAllDevices))}).To(Equal(want), "%+v", attributes)
			g.Expect(d.Supports(ur.CapabilityRDMAFlush)).To(Equal(attributes.FlushOptions&1 != 0), "%+v", attributes)
			if d.Supports(ur.CapabilityDMABuf) {
				g.Expect(attributes.Supported).To(BeTrue(), "%+v claims dma-buf", attributes)
			}
		}
	})
}

func TestOldDriversCannotFlush(t *testing.T) {
	each(t, []standin.Version{standin.CUDA112, standin.ROCm72}, func(t *testing.T, v standin.Version) {
		d := start(t, standin.Config{Version: v}).devices[0]
		NewWithT(t).Expect(d.FlushRDMAWrites(ur.RDMATargetDevice, ur.RDMAScopeOwner)).To(FailWith(ur.ErrUnsupportedFeature,
			pick(v, "needs CUDA 11.3", "lacks hipDeviceFlushGPUDirectRDMAWrites")))
	})
}

func TestAFlushReachesTheDriverWhileAKernelSpins(t *testing.T) {
	each(t, newest, func(t *testing.T, v standin.Version) {
		g := NewWithT(t)
		m := start(t, standin.Config{Version: v})
		q := Must(m.NewQueue(m.devices[0]))
		m.hold(t, q)
		Check(m.devices[0].FlushRDMAWrites(ur.RDMATargetDevice, ur.RDMAScopeAllDevices))
		g.Expect(Must(q.Idle())).To(BeFalse(), "the flush waited for the kernel")
		g.Expect(m.Calls(pick(v, "cuFlushGPUDirectRDMAWrites", "hipDeviceFlushGPUDirectRDMAWrites"))).To(Equal(1))
	})
}
