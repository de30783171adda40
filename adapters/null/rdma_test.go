package null_test

import (
	"os"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/adapters/null"
	"github.com/urgo-project/urgo/ur/driver"
)

func (r *rig) flush(device int, scope driver.RDMAScope) {
	r.ok(r.devices[device].FlushRDMAWrites(driver.RDMATargetDevice, scope))
}

// seen returns the first byte of x as the copies and then the kernels of a device see it.
func (r *rig) seen(device int, x driver.Span) []byte {
	loaded := r.alloc(device, 4, 0)
	r.ok(r.launch(device, "move", loaded, x))
	return []byte{r.read(device, x)[0], bytesAt(loaded)[0]}
}

func TestAnInboundWriteShowsOnlyWithinTheOrderingOrAFlush(t *testing.T) {
	const old, written = 1, 2
	for ordering, want := range map[string][2]byte{"none": {old, old}, "owner": {written, old}, "all-devices": {written, written}} {
		t.Run(ordering, func(t *testing.T) {
			r := newRig(t, topologyFile(t, "rdma: {ordering: "+ordering+"}"))
			r.enable(1, 0)
			x, data := r.alloc(0, 4, old), repeated(written, 4)
			r.ok(r.adapter.InboundWrite(x.Addr, data))
			clear(data)
			r.flush(1, driver.RDMAScopeAllDevices) // not the owner
			r.Expect(r.seen(0, x)).To(HaveEach(want[0]))
			r.Expect(r.seen(1, x)).To(HaveEach(want[1]))
			r.flush(0, driver.RDMAScopeOwner)
			r.Expect(r.seen(0, x)).To(HaveEach(byte(written)))
			r.Expect(r.seen(1, x)).To(HaveEach(want[1]))
			r.flush(0, driver.RDMAScopeAllDevices)
			r.Expect(r.seen(1, x)).To(HaveEach(byte(written)))
		})
	}
}

func TestInboundWritesLandInOrderAndPeersSeeLaterChanges(t *testing.T) {
	r := newRig(t)
	r.enable(1, 0)
	x, freed := r.alloc(0, 5, 0), r.alloc(0, 1, 0)
	r.ok(r.adapter.InboundWrite(x.Addr, []byte{1, 1, 1}))
	r.ok(r.adapter.InboundWrite(freed.Addr, []byte{1}))
	r.ok(r.adapter.InboundWrite(x.Addr+2, []byte{2, 2}))
	r.ok(r.devices[0].Free(freed))
	r.flush(0, driver.RDMAScopeOwner)
	r.ok(r.queues[0].Fill(part(x, 1, 2), 9, 1))
	r.Expect(r.read(0, x)).To(Equal([]byte{1, 9, 2, 2, 0}))
	r.Expect(r.read(1, part(x, 1, 5))).To(Equal([]byte{9, 0, 0, 0}))
}

func TestAFlushReleasesAKernelThatSpinsOnTheWrite(t *testing.T) {
	r := newRig(t, null.Lag(0))
	flags := r.alloc(0, 8, 0)
	r.start(0, "await", flags, part(flags, 4, 8))
	r.ok(r.adapter.InboundWrite(flags.Addr+4, []byte{1}))
	r.Eventually(func() uint32 { return wordAt(flags) }, patience).Should(Equal(uint32(1)))
	r.Expect(r.queues[0].Idle()).To(BeFalse())
	r.flush(0, driver.RDMAScopeOwner)
	r.ok(r.queues[0].Finish(r.ctx))
}

func TestAnInboundWriteToVirtualMemoryWaitsForEachOwner(t *testing.T) {
	r := newRig(t)
	v := r.reserve(3)
	r.mapNew(part(v, 0, granule), 0)
	r.mapNew(part(v, granule, 2*granule), 1)
	seam := paint(part(v, granule-1, granule+1), 0)
	r.fails(r.adapter.InboundWrite(v.Addr+2*granule-1, []byte{1, 2}), driver.ErrInvalidMemObject)
	r.ok(r.adapter.InboundWrite(seam.Addr, []byte{1, 2}))
	r.flush(1, driver.RDMAScopeAllDevices)
	r.Expect(bytesAt(seam)).To(Equal([]byte{0, 2}))
}

func TestAnInboundWriteNeedsDeviceMemoryAndRDMA(t *testing.T) {
	r := newRig(t, topologyFile(t, "devices: [{rdma: {flush: mem-ops}}, {rdma: no}]"))
	r.Expect(r.devices[0].Info().RDMA).To(Equal(driver.RDMAInfo{Supported: true, FlushOptions: driver.RDMAFlushByMemOps}))
	r.Expect(r.devices[1].Info().RDMA).To(BeZero())
	for _, d := range r.devices {
		r.Expect(d.Info().Unsupported).To(HaveKey(driver.CapabilityRDMAFlush))
	}
	host := r.allocFor(0, driver.AllocRequest{Kind: driver.MemoryHost, Size: 4})
	r.fails(r.adapter.InboundWrite(host.Addr, []byte{1}), driver.ErrInvalidMemObject)
	r.fails(r.adapter.InboundWrite(r.alloc(0, 1, 0).Addr, []byte{1, 2}), driver.ErrInvalidMemObject)
	r.fails(r.adapter.InboundWrite(r.alloc(1, 1, 0).Addr, []byte{1}), driver.ErrUnsupportedFeature)
	r.fails(null.New().InboundWrite(host.Addr, []byte{1}), driver.ErrInvalidOperation)
}

func TestADMABufHasItsSizeAndServesOnlyTheSimulatedNIC(t *testing.T) {
	r := newRig(t)
	r.needs(driver.CapabilityDMABuf)
	page := os.Getpagesize()
	x := r.alloc(0, 3*page, 0)
	file := got(r.devices[0].ExportDMABuf(part(x, page, 3*page)))
	r.Expect(got(file.Stat()).Size()).To(BeEquivalentTo(2 * page))
	r.Expect(failure(file.Read(make([]byte, 1)))).To(HaveOccurred())
	r.Expect(failure(file.Write([]byte{1}))).To(HaveOccurred())

	r.ok(r.adapter.InboundWriteDMABuf(file, 1, []byte{5}))
	r.fails(r.adapter.InboundWriteDMABuf(file, 2*page, []byte{5}), driver.ErrInvalidSize)
	r.flush(0, driver.RDMAScopeOwner)
	r.Expect(r.read(0, part(x, page, page+3))).To(Equal([]byte{0, 5, 0}))

	r.ok(file.Close())
	r.fails(r.adapter.InboundWriteDMABuf(file, 0, []byte{5}), driver.ErrInvalidValue)
	r.fails(failure(r.devices[0].ExportDMABuf(part(x, 1, page+1))), driver.ErrInvalidValue)
	r.fails(failure(r.devices[0].ExportDMABuf(r.reserve(1))), driver.ErrInvalidMemObject)
}
