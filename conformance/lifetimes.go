package conformance

import (
	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/ur"
)

func lifetimeSpecs(t *topic) {
	for _, owner := range []struct {
		name  string
		close func(*rig) error
	}{
		{"context", func(r *rig) error { return r.c.Close() }},
		{"runtime", func(r *rig) error { return r.rt.Close() }},
	} {
		t.it("end with the "+owner.name+" that owns them", func(r *rig) {
			own := r.twin().like(r)
			host, device, e := own.alloc(ur.MemoryHost, own.d, 64), own.alloc(ur.MemoryDevice, own.d, 64), own.record(own.q)
			var kernel *ur.Kernel
			if own.d.Supports(ur.CapabilityKernels) {
				kernel = own.kernel("nop")
			}
			Expect(own.q.Copy(device, host)).To(Succeed())
			survivor := r.buffer(ur.MemoryDevice, r.d, 64)

			Expect(owner.close(own)).To(Succeed())
			Expect(own.rt.Leaks()).To(BeEmpty())
			Expect(errOf(own.c.AllocHost(64))).To(MatchError(ur.ErrInvalidContext))
			Expect(errOf(host.Host())).To(MatchError(ur.ErrInvalidMemObject))
			Expect(device.Free()).To(MatchError(ur.ErrInvalidMemObject))
			Expect(own.q.Finish(r.ctx)).To(MatchError(ur.ErrInvalidQueue))
			Expect(e.Wait(r.ctx)).To(MatchError(ur.ErrInvalidEvent))
			if kernel != nil {
				Expect(errOf(own.program.Kernel("nop"))).To(MatchError(ur.ErrInvalidProgram))
				Expect(errOf(kernel.Info(own.d))).To(MatchError(ur.ErrInvalidKernel))
			}
			r.checkFill(r.q, survivor, 8, 1, 8)
		})

		t.it("of running work do not hold up the Close of its "+owner.name, func(r *rig) {
			// The flags belong to the other runtime, so that they outlive the Close.
			own := r.twin().like(r)
			g := r.newGate()
			g.hold(own, own.q)
			Expect(owner.close(own)).To(Succeed())
			g.release()
			if !r.d.Supports(ur.CapabilityQueueCancel) {
				r.eventually(func() uint32 { return g.flag(flagOutcome) }).ShouldNot(BeZero())
				g.expectPassed()
			}
			r.checkFill(r.q, r.buffer(ur.MemoryDevice, r.d, 64), 8, 1, 8)
		})
	}

	t.it("in one context do not depend on another", func(r *rig) {
		other, b := r.on(r.d), r.buffer(ur.MemoryDevice, r.d, 64)
		other.buffer(ur.MemoryDevice, r.d, 64)
		Expect(other.c.Close()).To(Succeed())
		r.checkFill(r.q, b, 8, 1, 8)
	})
}
