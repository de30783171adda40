package conformance

import (
	"io"
	"os"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/ur"
)

func rdmaScopes() []ur.RDMAScope { return []ur.RDMAScope{ur.RDMAScopeOwner, ur.RDMAScopeAllDevices} }

func rdmaSpecs(t *topic) {
	t.it("says what it takes to see a NIC's write, or that nothing can", func(r *rig) {
		for _, d := range r.rt.Devices() {
			info, flushes := d.Info().RDMA, d.Supports(ur.CapabilityRDMAFlush)
			Expect(info.Ordering.Valid()).To(BeTrue(), "%v", info.Ordering)
			Expect(flushes && info.FlushOptions&ur.RDMAFlushByHost == 0).To(BeFalse(), "a flush without a host path on %v", d)
			for _, scope := range rdmaScopes() {
				want := ur.RDMAImpossible
				switch {
				case info.Supported && int(info.Ordering) >= int(scope):
					want = ur.RDMAVisible
				case info.Supported && flushes:
					want = ur.RDMANeedsFlush
				}
				Expect(d.RDMAVisibility(scope)).To(Equal(want), "scope %v on %v", scope, d)
			}
		}
	})

	t.it("calls a bad enumerator an invalid value, even where it cannot flush", func(r *rig) {
		Expect(r.d.FlushRDMAWrites(ur.RDMATargetDevice+1, ur.RDMAScopeOwner)).To(MatchError(ur.ErrInvalidValue))
		Expect(r.d.FlushRDMAWrites(ur.RDMATargetDevice, ur.RDMAScopeOwner+1)).To(MatchError(ur.ErrInvalidValue))
	})

	t.it("flushes at each scope, with or without a context", func(r *rig) {
		r.need(ur.CapabilityRDMAFlush)
		b := r.buffer(ur.MemoryDevice, r.d, 64)
		for _, scope := range rdmaScopes() {
			Expect(r.d.FlushRDMAWrites(ur.RDMATargetDevice, scope)).To(Succeed())
			Expect(r.fresh().device(r.d).FlushRDMAWrites(ur.RDMATargetDevice, scope)).To(Succeed())
		}
		b.check()
	})

	t.it("flushes without waiting for a kernel", func(r *rig) {
		r.need(ur.CapabilityRDMAFlush)
		g := r.gate(r.q)
		for _, scope := range rdmaScopes() {
			Expect(r.d.FlushRDMAWrites(ur.RDMATargetDevice, scope)).To(Succeed())
		}
		g.release()
	})

	t.it("exports the pages of any view as a dma-buf", func(r *rig) {
		r.need(ur.CapabilityDMABuf)
		page := os.Getpagesize()
		b := r.buffer(ur.MemoryDevice, r.d, 4*page+1, ur.AllocExportable)
		for _, view := range [][2]int{{0, b.Size()}, {page, 2 * page}, {page - 1, page + 1}, {b.Size() - 1, b.Size()}} {
			r.checkDMABuf(b.Slice(view[0], view[1]))
		}
		r.checkDMABuf(r.alloc(ur.MemoryDevice, r.d, 100), ur.ExportWithNeighbors)
		b.check()
	})

	t.it("exports mapped virtual memory as a dma-buf", func(r *rig) {
		r.need(ur.CapabilityDMABuf)
		r.checkDMABuf(tail(r.mapped(r.physical(r.d, 1))))
	}, labelVirtualMemory)

	t.it("exports only device memory, and its neighbors only on request", func(r *rig) {
		r.need(ur.CapabilityDMABuf)
		r.checkExportRules(func(m ur.Memory, flags ...ur.ExportFlags) error {
			file, _, err := m.ExportDMABuf(flags...)
			if err != nil {
				return err
			}
			return file.Close()
		})
	})
}

func (r *rig) checkDMABuf(view ur.Memory, flags ...ur.ExportFlags) {
	GinkgoHelper()
	file, offset, err := view.ExportDMABuf(flags...)
	expectPrivate(r.keepFile(must(file, err)))
	Expect(offset).To(BeEquivalentTo(view.Addr() % uintptr(os.Getpagesize())))
	if size, err := file.Seek(0, io.SeekEnd); err == nil { // Some sandboxes do not pass this call on.
		Expect(size).To(BeNumerically(">=", offset+view.Size()), "the size of the dma-buf")
	}
}
