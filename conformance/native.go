package conformance

import (
	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/ur"
)

func nativeSpecs(t *topic) {
	t.it("of a device and its context are the same in every runtime", func(r *rig) {
		r.need(ur.CapabilityNativeHandles)
		other := r.fresh().like(r)
		Expect(other.d.Native()).To(Equal(must(r.d.Native())))
		Expect(other.c.Native(other.d)).To(Equal(must(r.c.Native(r.d))))
	})

	t.it("tell queues and events apart", func(r *rig) {
		r.need(ur.CapabilityNativeHandles)
		expectDistinct(r.q.Native, r.newQueue(r.d).Native)
		expectDistinct(r.record(r.q).Native, r.record(r.q).Native)
	})

	t.it("tell programs and kernels apart", func(r *rig) {
		r.need(ur.CapabilityNativeHandles)
		native := func(name string) func() (uintptr, error) {
			kernel := r.kernel(name)
			return func() (uintptr, error) { return kernel.Native(r.d) }
		}
		expectDistinct(native("nop"), native("scale"))
		Expect(r.program.Native(r.d)).NotTo(BeElementOf(uintptr(0), must(r.load().Native(r.d))))
	})

	t.it("let a queue adopt a stream, which outlives it", func(r *rig) {
		r.need(ur.CapabilityNativeHandles)
		stream, b := must(r.q.Native()), r.buffer(ur.MemoryDevice, r.d, 64)
		adopted := r.keepQueue(must(r.c.AdoptQueue(r.d, stream)))
		Expect(adopted.Native()).To(Equal(stream))
		r.checkFill(adopted, b, 0, 1, 32)
		Expect(adopted.Close()).To(Succeed())
		r.checkFill(r.q, b, 16, 1, 32)
	})

	t.it("let an event adopt another's, which outlives it", func(r *rig) {
		r.need(ur.CapabilityNativeHandles)
		other := r.newQueue(r.d)
		g := r.gate(r.q)
		e := r.record(r.q)
		adopted := must(r.c.AdoptEvent(r.d, must(e.Native())))
		r.later(adopted.Close, ur.ErrInvalidEvent)
		Expect(adopted.Native()).To(Equal(must(e.Native())))
		Expect(adopted.Status()).To(Equal(ur.EventSubmitted))
		Expect(other.WaitFor(adopted)).To(Succeed())
		r.expectBlocked(other.Finish)
		g.release()
		Expect(adopted.Wait(r.ctx)).To(Succeed())
		g.expectPassed()
		Expect(adopted.Close()).To(Succeed())

		// The runtime must not have taken it for its own, to record again.
		g = r.gate(r.q)
		r.record(r.q)
		Expect(e.Status()).To(Equal(ur.EventComplete))
		g.release()
	})

	t.it("let an adopted queue see the work of its stream's owner", func(r *rig) {
		r.need(ur.CapabilityNativeHandles)
		adopted := r.keepQueue(must(r.c.AdoptQueue(r.d, must(r.q.Native()))))
		g := r.gate(r.q)
		Expect(adopted.Idle()).To(BeFalse())
		r.expectBlocked(adopted.Finish)
		g.release()
		r.finish(adopted)
		g.expectPassed()
	})
}

// expectDistinct checks that two objects each have a lasting handle of their own.
func expectDistinct(a, b func() (uintptr, error)) {
	first, second := must(a()), must(b())
	Expect(first).NotTo(BeElementOf(uintptr(0), second))
	Expect(second).NotTo(BeZero())
	Expect(a()).To(Equal(first))
}
