package conformance

import (
	. "github.com/onsi/ginkgo/v2"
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

	t.it("come with all of the driver's functions for a stream, or are refused", func(r *rig) {
		calls, err := r.q.NativeCalls()
		if err != nil {
			Expect(err).To(MatchError(ur.ErrUnsupportedFeature))
			Expect(calls).To(BeZero())
			return
		}
		Expect(r.q.Native()).To(Equal(calls.Stream))
		Expect([]uintptr{calls.Launch, calls.Copy, calls.Record}).NotTo(ContainElement(BeZero()))
	})

	t.it("let a queue adopt a stream, which outlives it", func(r *rig) {
		r.need(ur.CapabilityNativeHandles)
		stream, b := must(r.q.Native()), r.buffer(ur.MemoryDevice, r.d, 64)
		adopted := r.adopt(stream)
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
		adopted := r.adopt(must(r.q.Native()))
		g := r.gate(r.q)
		Expect(adopted.Idle()).To(BeFalse())
		r.expectBlocked(adopted.Finish)
		g.release()
		r.finish(adopted)
		g.expectPassed()
	})

	foreignWorkSpecs(t)
}

// In these specs a second runtime plays the other code that shares a stream.
func foreignWorkSpecs(t *topic) {
	const size = 4096
	live := func(r *rig) func() int { return func() int { return r.stats(ur.MemoryDevice).Live } }

	t.it("make freed memory wait for other code's work on the stream", func(r *rig) {
		r.need(ur.CapabilityNativeHandles)
		other, m := r.twin().like(r), r.alloc(ur.MemoryDevice, r.d, size)
		g := other.gate(other.adopt(must(r.q.Native())))
		Expect(m.Free()).To(Succeed())
		Consistently(live(r), moment, moment/4).Should(Equal(size))
		g.release()
		r.eventually(live(r)).Should(BeZero())
	})

	t.it("make freed memory wait for the queue's own work alone, if it ignores the rest", func(r *rig) {
		r.need(ur.CapabilityNativeHandles)
		other, unused, used := r.twin().like(r), r.alloc(ur.MemoryDevice, r.d, size), r.alloc(ur.MemoryDevice, r.d, size)
		foreign := other.adopt(must(r.q.Native()))
		Expect(r.q.IgnoreForeignWork()).To(Succeed())
		Expect(r.q.Fill(used, []byte{1})).To(Succeed())
		r.finish(r.q)

		g := other.gate(foreign)
		Expect(unused.Free()).To(Succeed())
		r.eventually(live(r)).Should(Equal(size))
		Expect(r.q.Fill(used, []byte{1})).To(Succeed())
		Expect(used.Free()).To(Succeed())
		Consistently(live(r), moment, moment/4).Should(Equal(size))
		g.release()
		r.eventually(live(r)).Should(BeZero())
	})

	t.it("let a finished stream end before a queue that ignores other code's work", func(r *rig) {
		r.need(ur.CapabilityNativeHandles)
		owner, b := r.twin().like(r), r.buffer(ur.MemoryDevice, r.d, size)
		adopted := r.adopt(must(owner.q.Native()))
		Expect(adopted.IgnoreForeignWork()).To(Succeed())
		r.checkFill(adopted, b, 0, 1, 32)
		Expect(owner.close()).To(Succeed())

		Expect(b.Free()).To(Succeed())
		Expect(r.c.TrimPools(r.ctx)).To(Succeed())
		Expect(adopted.Close()).To(Succeed())
	})
}

// adopt makes a queue of a stream on the first device.
func (r *rig) adopt(stream uintptr) *ur.Queue {
	GinkgoHelper()
	return r.keepQueue(must(r.c.AdoptQueue(r.d, stream)))
}

// expectDistinct checks that two objects each have a lasting handle of their own.
func expectDistinct(a, b func() (uintptr, error)) {
	first, second := must(a()), must(b())
	Expect(first).NotTo(BeElementOf(uintptr(0), second))
	Expect(second).NotTo(BeZero())
	Expect(a()).To(Equal(first))
}
