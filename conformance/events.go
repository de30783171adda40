package conformance

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/ur"
)

func eventSpecs(t *topic) {
	t.it("complete on an idle queue", func(r *rig) {
		e := r.record(r.q)
		Expect(e.Wait(r.ctx)).To(Succeed())
		Expect(e.Status()).To(Equal(ur.EventComplete))
		Expect(r.q.WaitFor(e)).To(Succeed())
		Expect(r.q.WaitFor()).To(Succeed())
		r.finish(r.q)
	})

	t.it("complete after the work before them, whatever follows", func(r *rig) {
		before := r.record(r.q)
		g := r.gate(r.q)
		after := r.record(r.q)
		Expect(before.Wait(r.ctx)).To(Succeed())
		Expect(before.Status()).To(Equal(ur.EventComplete))
		r.expectBlocked(after.Wait)
		Expect(after.Status()).To(Equal(ur.EventSubmitted))

		g.releaseSoon(r)
		Expect(after.Wait(r.ctx)).To(Succeed())
		g.expectPassed()
		Expect(after.Status()).To(Equal(ur.EventComplete))
	})

	t.it("complete with nobody waiting", func(r *rig) {
		g := r.gate(r.q)
		e := r.record(r.q)
		g.release()
		r.eventually(e.Status).Should(Equal(ur.EventComplete))
		g.expectPassed()
	})

	t.it("do not inherit the state of a closed event", func(r *rig) {
		old := r.record(r.q)
		Expect(old.Wait(r.ctx)).To(Succeed())
		g := r.gate(r.q)
		Expect(old.Close()).To(Succeed())
		Expect(r.record(r.q).Status()).To(Equal(ur.EventSubmitted))
		Expect(errOf(old.Status())).To(MatchError(ur.ErrInvalidEvent))
		g.release()
	})

	t.it("order two queues of one device", func(r *rig) { r.checkOrdering(r.q, r.newQueue(r.d)) })

	t.multi("order the queues of two devices", func(r *rig) {
		for i, d := range r.devices {
			r.checkOrdering(r.queueOf[d], r.queueOf[r.devices[(i+1)%len(r.devices)]])
		}
	})

	timingSpecs(t)
}

// checkOrdering has the consumer copy what a gated producer is yet to write.
func (r *rig) checkOrdering(producer, consumer *ur.Queue) {
	GinkgoHelper()
	src := r.buffer(ur.MemoryDevice, producer.Device(), 256)
	middle, dst := r.buffer(ur.MemoryHost, r.d, 256), r.buffer(ur.MemoryDevice, consumer.Device(), 256)
	complete := r.record(producer)
	g := r.gate(producer)
	Expect(producer.Copy(middle.Memory, src.Memory)).To(Succeed())
	e := r.record(producer)
	Expect(consumer.WaitFor(complete, e, complete)).To(Succeed())
	// The wait outlives the event, even if the runtime records it again elsewhere.
	Expect(e.Close()).To(Succeed())
	r.record(consumer)
	Expect(consumer.Copy(dst.Memory, middle.Memory)).To(Succeed())
	r.expectBlocked(consumer.Finish)

	g.release()
	r.finish(consumer)
	g.expectPassed()
	copy(dst.want, src.want)
	dst.check()
}

func timingSpecs(t *topic) {
	t.it("measure the time of the work between them", func(r *rig) {
		r.kernel("spin")
		began := time.Now()
		start := r.recordTimed(r.q)
		g := r.gate(r.q)
		end := r.recordTimed(r.q)
		Expect(errOf(end.Since(start))).To(MatchError(ur.ErrNotReady))
		time.Sleep(moment)
		g.release()
		Expect(end.Wait(r.ctx)).To(Succeed())
		atMost := time.Since(began)

		// The host's clock brackets the device's under any load. The slack is for drift.
		elapsed := must(end.Since(start))
		Expect(elapsed).To(And(BeNumerically(">", moment*9/10), BeNumerically("<", atMost*11/10)))
		Expect(start.Since(end)).To(BeNumerically("~", -elapsed, 10*time.Microsecond))
		Expect(end.Since(end)).To(BeZero())
	})

	t.it("have a time only if they were recorded with one", func(r *rig) {
		plain, timed := r.record(r.q), r.recordTimed(r.q)
		Expect(timed.Wait(r.ctx)).To(Succeed())
		Expect(errOf(timed.Since(plain))).To(MatchError(ur.ErrProfilingInfoNotAvailable))
		Expect(errOf(plain.Since(timed))).To(MatchError(ur.ErrProfilingInfoNotAvailable))
	})

	t.multi("of two devices have no time between them", func(r *rig) {
		a, b := r.recordTimed(r.q), r.recordTimed(r.queueOf[r.devices[1]])
		Expect(a.Wait(r.ctx)).To(Succeed())
		Expect(b.Wait(r.ctx)).To(Succeed())
		Expect(errOf(b.Since(a))).To(MatchError(ur.ErrInvalidEvent))
	})
}
