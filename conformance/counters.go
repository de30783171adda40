package conformance

import (
	"bytes"
	"context"
	"math"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/ur"
)

const (
	counterSize = 8
	rounds      = 8
)

// counters returns a buffer of n counters that hold 0.
func (r *rig) counters(kind ur.MemoryKind, d *ur.Device, n int, flags ...ur.AllocFlags) buffer {
	GinkgoHelper()
	r.need(ur.CapabilityCounters)
	b := r.buffer(kind, d, n*counterSize, flags...)
	b.set(make([]byte, b.Size()))
	return b
}

func (b buffer) counter(i int) ur.Memory { return b.Slice(i*counterSize, (i+1)*counterSize) }

// counter supplies the counter of a generated call. A wait for it ends at once.
func (s *samples) counter() ur.Memory {
	b := s.r.buffer(ur.MemoryHost, s.r.d, counterSize)
	b.set(encode(int64(sampleSize)))
	return b.Memory
}

// stall has a queue wait for a counter in host memory, and returns what raises that. Unlike a
// gate, it needs no kernel. The clean-up raises it at the latest.
func (r *rig) stall(q *ur.Queue) (release func()) {
	GinkgoHelper()
	counter := r.counters(ur.MemoryHost, r.d, 1)
	words := must(ur.View[int64](counter.Memory))
	release = func() {
		if word, err := words.Host(); err == nil {
			atomic.StoreInt64(&word[0], 1)
		}
	}
	r.releases = append(r.releases, release)
	r.warmUp(q)
	Expect(q.WaitValue(counter.Memory, 1)).To(Succeed())
	return release
}

// expectHeld is expectBlocked for a wait that may ignore its context. It then calls release, so
// that the spec can end.
func (r *rig) expectHeld(wait func(context.Context) error, release func()) {
	GinkgoHelper()
	ctx, cancel := context.WithTimeout(r.ctx, moment)
	defer cancel()
	patient, giveUp := context.WithTimeout(r.ctx, moment+r.suite.Patience/4)
	defer giveUp()
	defer context.AfterFunc(patient, release)()
	Expect(wait(ctx)).To(And(MatchError(ur.ErrCanceled), MatchError(context.DeadlineExceeded)), "the wait must end with its context, and not before")
}

func counterSpecs(t *topic) {
	for _, kind := range []ur.MemoryKind{ur.MemoryHost, ur.MemoryDevice} {
		t.it("in "+kind.String()+" memory take all 64 bits of a value, and no more", func(r *rig) {
			r.need(ur.CapabilityCounters)
			b := r.buffer(kind, r.d, 3*counterSize)
			for _, value := range []int{0, 1, math.MaxInt / 3, math.MaxInt} {
				Expect(r.q.WriteValue(b.counter(1), value)).To(Succeed())
				Expect(r.q.WaitValue(b.counter(1), value)).To(Succeed())
				Expect(r.q.WaitValue(b.counter(1), value/2)).To(Succeed())
				r.finish(r.q)
				copy(b.want[counterSize:], encode(int64(value)))
				b.check()
			}
		})

		t.it("in "+kind.String()+" memory order two queues of one device", func(r *rig) {
			r.checkCounting(r.q, r.newQueue(r.d), r.counters(kind, r.d, 1).Memory)
		})
	}

	t.multi("order the queues of two devices, wherever the counter is and with or without peer access", func(r *rig) {
		a, b := r.d, r.devices[1]
		check := func() {
			for _, counter := range []buffer{r.counters(ur.MemoryDevice, a, 1), r.counters(ur.MemoryDevice, b, 1), r.counters(ur.MemoryHost, a, 1)} {
				r.checkCounting(r.queueOf[a], r.queueOf[b], counter.Memory)
			}
		}
		check()
		if r.allSupport(ur.CapabilityUSMP2P) {
			for _, p := range []pair{newPair(a, b), newPair(b, a)} {
				if p.Access {
					r.enable(p)
				}
			}
			check()
		}
	})

	t.it("let the host hold a queue, whose waits still end with their context", func(r *rig) {
		other, b := r.newQueue(r.d), r.buffer(ur.MemoryDevice, r.d, 64)
		release := r.stall(r.q)
		e := r.record(r.q)
		Expect(r.q.Idle()).To(BeFalse())
		r.expectHeld(r.q.Finish, release)
		r.expectHeld(e.Wait, release)
		r.checkFill(other, buffer{b.Memory, b.want, r, other}, 0, 4, 16)
		release()
		r.finish(r.q)
	})

	t.it("are 8 aligned bytes that cannot move", func(r *rig) {
		m := r.alloc(ur.MemoryDevice, r.d, 64)
		for _, call := range []func(ur.Memory, int) error{r.q.WriteValue, r.q.WaitValue} {
			Expect(call(m, 0)).To(MatchError(ur.ErrInvalidSize))
			Expect(call(m.Slice(0, 4), 0)).To(MatchError(ur.ErrInvalidSize))
			Expect(call(m.Slice(4, 12), 0)).To(MatchError(ur.ErrInvalidValue))
			if r.d.Supports(ur.CapabilityUSMShared) {
				Expect(call(r.alloc(ur.MemoryShared, r.d, counterSize), 0)).To(MatchError(ur.ErrInvalidMemObject))
			}
		}
	})

	t.across("order two processes for many rounds, with no wait of either host", func(r *rig) {
		r.need(ur.CapabilityIPC, ur.CapabilityCounters)
		offers := receive[[]offer](r.other())
		data, counters, all := r.take(offers[0]), r.take(offers[1]), r.buffer(ur.MemoryDevice, r.d, rounds*exportSize)
		for i := range rounds {
			part := all.slice(i*exportSize, (i+1)*exportSize)
			Expect(r.q.WaitValue(counters.counter(0), i+1)).To(Succeed())
			Expect(r.q.Copy(part.Memory, data.Memory)).To(Succeed())
			Expect(r.q.WriteValue(counters.counter(1), i+1)).To(Succeed())
			copy(part.want, bytes.Repeat([]byte{byte(i)}, exportSize))
		}
		r.expectBlocked(r.q.Finish)
		r.other().meet()
		all.check()
		r.other().meet()
	}, func(r *rig) {
		data, counters := r.exportable(r.d), r.counters(ur.MemoryDevice, r.d, 2, ur.AllocExportable)
		r.other().send([]offer{data.offer(), counters.offer()})
		r.other().meet()
		for i := range rounds {
			Expect(r.q.WaitValue(counters.counter(1), i)).To(Succeed())
			Expect(r.q.Fill(data.Memory, []byte{byte(i)})).To(Succeed())
			Expect(r.q.WriteValue(counters.counter(0), i+1)).To(Succeed())
		}
		r.other().meet()
	}, labelIPC)

	t.across("end a wait for a dead process with the caller's context, and leave the device usable after Close", func(r *rig) {
		r.need(ur.CapabilityIPC)
		counter := r.counters(ur.MemoryDevice, r.d, 1, ur.AllocExportable)
		l := r.twin()
		survivor := l.on(l.device(r.d))
		alias := survivor.take(counter.offer())
		r.other().send(counter.offer())
		r.other().meet()
		Expect(survivor.q.WaitValue(alias.Memory, 1)).To(Succeed())
		survivor.finish(survivor.q)
		Expect(survivor.q.WaitValue(alias.Memory, 2)).To(Succeed())
		Expect(r.suite.dismiss(0)).NotTo(Succeed())
		survivor.expectBlocked(survivor.q.Finish)
		Expect(r.await(background(l.rt.Close))).To(Succeed())

		// A driver takes memory back only from an idle device.
		Expect(r.alloc(ur.MemoryDevice, r.d, 64, ur.AllocUnpooled).Free()).To(Succeed())
		Expect(r.c.TrimPools(r.ctx)).To(Succeed())
		Expect(must(r.c.PoolStats(r.d)).Pending).To(BeZero())
	}, func(r *rig) {
		Expect(r.q.WriteValue(r.take(receive[offer](r.other())).Memory, 1)).To(Succeed())
		r.finish(r.q)
		r.other().meet()
		r.other().meet() // It is killed here.
	}, labelIPC)
}

// checkCounting has the consumer wait for a counter that holds 0, before the producer has even
// submitted what the consumer is to copy.
func (r *rig) checkCounting(producer, consumer *ur.Queue, counter ur.Memory) {
	GinkgoHelper()
	const wanted = math.MaxInt/2 + 1 // with no low bit set, which a comparison of 32 bits would take for 0
	src, middle := r.buffer(ur.MemoryDevice, producer.Device(), 256), r.buffer(ur.MemoryHost, r.d, 256)
	dst := r.buffer(ur.MemoryDevice, consumer.Device(), 256)
	Expect(consumer.WaitValue(counter, wanted)).To(Succeed())
	Expect(producer.WriteValue(counter, wanted-1)).To(Succeed())
	r.finish(producer)
	r.expectBlocked(consumer.Finish)

	Expect(producer.Copy(middle.Memory, src.Memory)).To(Succeed())
	Expect(producer.WriteValue(counter, wanted+1)).To(Succeed())
	// This comes last, or it could wait inside a copy engine that the producer's copy needs.
	Expect(consumer.Copy(dst.Memory, middle.Memory)).To(Succeed())
	r.finish(consumer)
	copy(dst.want, src.want)
	dst.check()
}
