package null_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/adapters/null"
	"github.com/urgo-project/urgo/ur/driver"
)

func TestTheDefaultMachineIsFourHealthyLabelledDevices(t *testing.T) {
	r := newRig(t)
	r.Expect(r.adapter.Info().Simulated).To(BeTrue())
	r.Expect(r.devices).To(HaveLen(4))
	uuids := map[driver.UUID]bool{}
	for _, d := range r.devices {
		info := d.Info()
		uuids[info.UUID] = true
		r.Expect(info.Simulated).To(BeTrue())
		r.Expect(info.Name).To(HaveSuffix("(simulated)"))
		r.Expect(info.RDMA).To(Equal(driver.RDMAInfo{Supported: true, FlushOptions: driver.RDMAFlushByHost}))
		r.Expect(len(info.Capabilities) + len(info.Unsupported)).To(Equal(len(driver.CapabilityValues())))
		for _, peer := range r.devices {
			if peer != d {
				r.Expect(d.PeerInfo(peer)).To(Equal(driver.PeerInfo{Access: true, Atomics: true}))
			}
		}
	}
	r.Expect(uuids).To(HaveLen(4))
	r.Expect(r.devices[0].Info().UUID.String()).To(Equal("de33cf46-978f-9fad-4f21-f55443e299f2"), "stored baselines name devices by UUID")
	r.Expect(got(r.adapter.Open())[0].Devices()[2]).To(BeIdenticalTo(r.devices[2]))
}

func TestEveryOneOfManyDevicesWorks(t *testing.T) {
	r := newRig(t, null.Devices(256))
	for i := range r.devices {
		r.Expect(r.read(i, r.alloc(i, 3, byte(i)))).To(Equal(repeated(byte(i), 3)))
	}
}

func TestAMistakeInAnOptionFailsOpenAndNamesTheOption(t *testing.T) {
	for cause, option := range map[string]null.Option{
		"null.Devices: a machine has 1 to 256 devices, not 0":      null.Devices(0),
		"null.Devices: a machine has 1 to 256 devices, not 257":    null.Devices(257),
		"nowhere: no such topology file or preset":                 null.Topology("nowhere"),
		"null.MemorySize: 0 is not positive":                       null.MemorySize(0),
		"null.Without: 99 is not a capability":                     null.Without(99),
		"null.MaxPeers: -1 is negative":                            null.MaxPeers(-1),
		"null.Lag: -1ns is negative":                               null.Lag(-1),
		"null.NoAccess(0, 4): device 4 is out of range":            null.NoAccess(0, 4),
		"null.NoAtomics(1, 1): device 1 cannot have a link to its": null.NoAtomics(1, 1),
		"null.LinkFault(0, 1): 9 is not a fault":                   null.LinkFault(0, 1, 9),
		"null.LinkFault(0, 1): 0 is not a filter":                  null.LinkFault(0, 1, null.Drop, 0),
		"null.Bandwidth(0, 1): 0 is not positive":                  null.Bandwidth(0, 1, 0),
		"null.Visible: at least one device":                        null.Visible(),
		"null.Visible: device 2 is listed twice":                   null.Visible(2, 0, 2),
		"null.Visible: device -1 is out of range":                  null.Visible(-1),
		"null.RDMA: ": null.RDMA(driver.RDMAInfo{Ordering: 7}),
	} {
		adapter := null.New(option)
		for range 2 {
			NewWithT(t).Expect(failure(adapter.Open())).To(And(MatchError(driver.ErrInvalidValue), MatchError(ContainSubstring(cause))))
		}
		NewWithT(t).Expect(adapter.Usage()).To(BeZero())
	}
}

func TestOptionsEditTheTopologyWhereverItStands(t *testing.T) {
	r := newRig(t, null.NoAtomics(5, 6), null.Devices(2), null.Topology("switch8"), null.MemorySize(1<<20))
	r.Expect(r.devices).To(HaveLen(8))
	r.Expect(r.devices[5].PeerInfo(r.devices[6])).To(Equal(driver.PeerInfo{Access: true}))
	r.Expect(r.devices[7].Info().MemorySize).To(Equal(1 << 20))
}

func TestVisibleDevicesKeepTheirIdentityAndLinks(t *testing.T) {
	all := newRig(t)
	for _, options := range [][]null.Option{
		{null.Visible(3, 1), null.NoAccess(3, 1)},
		{topologyFile(t, "visible: [3, 1]\nlinks: [{from: 3, to: 1, access: false}]")},
	} {
		r := newRig(t, options...)
		r.Expect(r.devices).To(HaveLen(2))
		r.Expect(r.devices[0].Info()).To(Equal(all.devices[3].Info()))
		r.Expect(r.devices[1].Info()).To(Equal(all.devices[1].Info()))
		r.Expect(r.devices[0].PeerInfo(r.devices[1])).To(BeZero())
		r.Expect(got(r.devices[1].PeerInfo(r.devices[0])).Access).To(BeTrue())
	}
}

func TestWithoutAlsoTakesWhatDependsOnACapability(t *testing.T) {
	r := newRig(t, null.Without(driver.CapabilityUSMShared, driver.CapabilityVirtualMemory, driver.CapabilityRDMAFlush, driver.CapabilityUSMP2P))
	info := r.devices[0].Info()
	r.Expect(info.Unsupported).To(HaveKeyWithValue(driver.CapabilityUSMShared, "removed by null.Without"))
	r.Expect(info.Unsupported).To(And(HaveKey(driver.CapabilityUSMHints), HaveKey(driver.CapabilityPhysicalSharing)))
	r.Expect(info.Capabilities).To(And(ContainElement(driver.CapabilityGraphs), Not(ContainElement(driver.CapabilityUSMHints))))
	r.Expect(info.RDMA).To(Equal(driver.RDMAInfo{Supported: true}))
	r.Expect(r.devices[0].PeerInfo(r.devices[1])).To(BeZero())
}
