package conformance

import (
	"bytes"
	"errors"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/ur"
)

// In these specs a second runtime plays a library: it adopts the stream that Do gives it.

// library returns that runtime's rig, and its queue over the stream of q, which stays unexposed.
func (r *rig) library(q *ur.Queue) (other *rig, foreign *ur.Queue) {
	GinkgoHelper()
	r.need(ur.CapabilityNativeCommands, ur.CapabilityNativeHandles)
	other = r.twin().like(r)
	Expect(q.Do(func(stream uintptr) error {
		foreign = other.adopt(stream)
		return nil
	})).To(Succeed())
	return other, foreign
}

// countOn launches a kernel of r that counts to n, in memory that may be another runtime's.
func (r *rig) countOn(q *ur.Queue, counter ur.Memory, n int) error {
	return q.Launch(r.kernel("count"), ur.Range(n), ur.Addr(counter.Addr()))
}

func (*samples) nativeFunc() ur.NativeFunc { return func(uintptr) error { return nil } }

func nativeCommandSpecs(t *topic) {
	const size = 4096
	live := func(r *rig) func() int { return func() int { return r.stats(ur.MemoryDevice).Live } }

	t.it("run on the queue's stream, between its other commands", func(r *rig) {
		other, foreign := r.library(r.q)
		counter, result := r.counter(r.d), r.counter(r.d)
		var given uintptr
		Expect(r.countOn(r.q, counter.Memory, 2)).To(Succeed())
		Expect(r.q.Do(func(stream uintptr) error {
			given = stream
			return other.countOn(foreign, counter.Memory, 3)
		})).To(Succeed())
		Expect(r.q.Copy(result.Memory, counter.Memory)).To(Succeed())
		result.expectCount(5)
		Expect(r.q.Native()).To(Equal(given))
	})

	for _, when := range []string{"during", "after"} {
		inside := when == "during"
		t.it("hold back memory that is freed "+when+" the call", func(r *rig) {
			other, foreign := r.library(r.q)
			m := r.alloc(ur.MemoryDevice, r.d, size)
			r.finish(r.q)
			var g *gate
			Expect(r.q.Do(func(uintptr) error {
				g = other.gate(foreign)
				if inside {
					return m.Free()
				}
				return nil
			})).To(Succeed())
			if !inside {
				Expect(m.Free()).To(Succeed())
			}
			Consistently(live(r), moment, moment/4).Should(Equal(size))
			r.expectBlocked(r.q.Finish)
			g.release()
			r.eventually(live(r)).Should(BeZero())
		})
	}

	t.it("leave the stream as private as it was", func(r *rig) {
		other, foreign := r.library(r.q)
		m := r.alloc(ur.MemoryDevice, r.d, size)
		r.finish(r.q)
		g := other.gate(foreign) // which only a runtime that still watches the stream would wait for
		Expect(m.Free()).To(Succeed())
		Expect(live(r)()).To(BeZero())
		g.release()
	})

	t.it("pass on an error or a panic, and the queue goes on", func(r *rig) {
		r.need(ur.CapabilityNativeCommands)
		own := errors.New("the library's own")
		Expect(r.q.Do(nil)).To(MatchError(ur.ErrInvalidNullPointer))
		Expect(r.q.Do(func(uintptr) error { return own })).To(MatchError(own))
		both := r.q.Do(func(uintptr) error { return fmt.Errorf("%w: %w", own, r.q.Fill(ur.Memory{}, []byte{1})) })
		Expect(both).To(And(MatchError(own), MatchError(ur.ErrInvalidNullHandle)))
		Expect(func() { _ = r.q.Do(func(uintptr) error { panic(own) }) }).To(PanicWith(own))
		r.checkFill(r.q, r.buffer(ur.MemoryDevice, r.d, 64), 0, 1, 32)
		r.finish(r.q)
		Expect(r.q.Idle()).To(BeTrue())
	})

	t.it("may use and wait for their own queue", func(r *rig) {
		r.need(ur.CapabilityNativeCommands)
		b := r.buffer(ur.MemoryDevice, r.d, 64)
		Expect(r.q.Do(func(uintptr) error {
			return r.q.Do(func(uintptr) error {
				r.checkFill(r.q, b, 0, 1, 32)
				return r.q.Finish(r.ctx)
			})
		})).To(Succeed())
	})

	t.it("share the default stream with all who adopt stream 0", func(r *rig) {
		if !r.d.Supports(ur.CapabilityDefaultStream) {
			Expect(errOf(r.c.AdoptQueue(r.d, 0))).To(MatchError(ur.ErrUnsupportedFeature))
		}
		r.need(ur.CapabilityDefaultStream)
		q, other := r.adopt(0), r.twin().like(r)
		Expect(q.Native()).To(BeZero())
		r.exercise(q, r.buffer(ur.MemoryDevice, r.d, size))
		g := other.gate(other.adopt(0))
		Expect(q.Idle()).To(BeFalse())
		r.expectBlocked(q.Finish)
		g.release()
		r.finish(q)
		g.expectPassed()
	})
}

func captureSpecs(t *topic) {
	t.it("records a library's work and the queue's own, among a buffer's other commands", func(r *rig) {
		r.need(ur.CapabilityGraphCapture)
		other, foreign := r.library(r.q)
		commands, counter := r.counting()
		during, after := r.counter(r.d), r.counter(r.d)
		other.kernel("count")
		Expect(r.q.Capture(commands, func(uintptr) error {
			return errors.Join(
				r.countOn(r.q, counter.Memory, 10),
				r.q.Do(func(uintptr) error { return other.countOn(foreign, counter.Memory, 100) }),
				r.q.Copy(during.Memory, counter.Memory),
				r.q.Fill(counter.Memory, []byte{0}))
		})).To(Succeed())
		last := must(commands.Launch(r.kernel("count"), ur.Range(1), ur.Ptr(counter.Memory)))
		Expect(commands.Copy(after.Memory, counter.Memory)).To(Succeed())
		counter.expectCount(0)
		during.expectCount(0)

		Expect(r.q.Replay(commands)).To(Succeed())
		during.expectCount(113)
		after.expectCount(1)
		Expect(commands.Update(last, ur.Range(7), ur.Ptr(counter.Memory))).To(Succeed())
		second := r.newQueue(r.d)
		Expect(second.Replay(commands)).To(Succeed())
		r.finish(second)
		during.expectCount(114)
		after.expectCount(7)
	})

	t.it("records replays and scattered copies", func(r *rig) {
		r.need(ur.CapabilityGraphCapture)
		inner, counter := r.counting()
		commands := r.commands(r.d)
		dst, src := r.buffer(ur.MemoryDevice, r.d, 1024), r.buffer(ur.MemoryDevice, r.d, 1024)
		blocks := shuffledBlocks(8, 100, 128)
		Expect(r.q.Capture(commands, func(uintptr) error {
			return errors.Join(r.q.Replay(inner), r.q.CopyBlocks(dst.Memory, src.Memory, blocks))
		})).To(Succeed())
		dst.check()
		for range 2 {
			src.scramble()
			Expect(r.q.Replay(commands)).To(Succeed())
			dst.expectBlocks(src, blocks)
		}
		counter.expectCount(6)
		Expect(r.q.Capture(inner, func(uintptr) error { return r.q.Replay(commands) })).To(MatchError(ur.ErrCaptureUnsupported))
	})

	t.it("refuses what a graph could not repeat, and goes on", func(r *rig) {
		r.need(ur.CapabilityGraphCapture)
		commands, b, earlier := r.commands(r.d), r.buffer(ur.MemoryDevice, r.d, 64), r.record(r.q)
		Expect(r.q.Capture(commands, func(uintptr) error {
			for call, err := range map[string]error{
				"Finish": r.q.Finish(r.ctx), "Idle": errOf(r.q.Idle()), "Record": errOf(r.q.Record()), "WaitFor": r.q.WaitFor(earlier),
				"Read": r.q.Read(r.ctx, make([]byte, 64), b.Memory), "Write": r.q.Write(b.Memory, make([]byte, 64)),
				"Capture": r.q.Capture(commands, func(uintptr) error { return nil }),
			} {
				Expect(err).To(And(MatchError(ur.ErrCaptureUnsupported), MatchError(ur.ErrInvalidOperation)), call)
			}
			return r.q.Fill(b.Memory, []byte{7})
		})).To(Succeed())
		Expect(r.q.Replay(commands)).To(Succeed())
		r.expecting(b.Memory, bytes.Repeat([]byte{7}, 64)).check()
	})

	t.it("appends nothing if the work fails, panics or submits nothing", func(r *rig) {
		r.need(ur.CapabilityGraphCapture)
		commands, counter := r.counting()
		own := errors.New("the library's own")
		Expect(r.q.Capture(commands, nil)).To(MatchError(ur.ErrInvalidNullPointer))
		Expect(r.q.Capture(commands, func(uintptr) error { return nil })).To(Succeed())
		Expect(r.q.Capture(commands, func(uintptr) error { return errors.Join(r.countOn(r.q, counter.Memory, 10), own) })).To(MatchError(own))
		Expect(func() {
			_ = r.q.Capture(commands, func(uintptr) error { panic(r.countOn(r.q, counter.Memory, 100) == nil) })
		}).To(PanicWith(true))
		Expect(r.q.Replay(commands)).To(Succeed())
		counter.expectCount(3)
	})

	t.it("makes a replay refuse memory that the queue's commands used and that is freed", func(r *rig) {
		r.need(ur.CapabilityGraphCapture)
		kept, count := r.alloc(ur.MemoryDevice, r.d, 64), r.kernel("count")
		for name, use := range map[string]func(m ur.Memory) error{
			"Launch":     func(m ur.Memory) error { return r.q.Launch(count, ur.Range(1), ur.Ptr(m)) },
			"Fill":       func(m ur.Memory) error { return r.q.Fill(m, []byte{1}) },
			"Copy":       func(m ur.Memory) error { return r.q.Copy(kept, m) },
			"CopyBlocks": func(m ur.Memory) error { return r.q.CopyBlocks(m, kept, []ur.Block{{Size: 8}}) },
		} {
			commands, m := r.commands(r.d), r.alloc(ur.MemoryDevice, r.d, 64)
			Expect(r.q.Capture(commands, func(uintptr) error { return use(m) })).To(Succeed(), name)
			Expect(m.Free()).To(Succeed())
			Expect(r.q.Replay(commands)).To(MatchError(ur.ErrInvalidMemObject), name)
		}
	})

	t.it("leaves other queues, allocations and frees alone", func(r *rig) {
		r.need(ur.CapabilityGraphCapture)
		commands, counter := r.counting()
		second := r.newQueue(r.d)
		Expect(r.q.Capture(commands, func(uintptr) error {
			m := r.alloc(ur.MemoryDevice, r.d, 64, ur.AllocUnpooled)
			return errors.Join(second.Write(m, make([]byte, 64)), second.Finish(r.ctx), m.Free(), r.countOn(r.q, counter.Memory, 10))
		})).To(Succeed())
		Expect(r.q.Replay(commands)).To(Succeed())
		counter.expectCount(13)
	})

	t.it("has its like in a graph that other code fills, which may stay empty", func(r *rig) {
		r.need(ur.CapabilityNativeGraphs)
		commands, counter := r.counting()
		first := must(commands.AddNativeGraph())
		Expect(must(commands.AddNativeGraph())).NotTo(Or(BeZero(), Equal(first)))
		must(commands.Launch(r.kernel("count"), ur.Range(10), ur.Ptr(counter.Memory)))
		for range 2 {
			Expect(r.q.Replay(commands)).To(Succeed())
		}
		counter.expectCount(26)
		alone := r.commands(r.d)
		must(alone.AddNativeGraph())
		Expect(r.q.Replay(alone)).To(Succeed())
		r.finish(r.q)
	})

	t.it("refuses the default stream", func(r *rig) {
		r.need(ur.CapabilityGraphCapture, ur.CapabilityDefaultStream)
		Expect(r.adopt(0).Capture(r.commands(r.d), func(uintptr) error { return nil })).To(MatchError(ur.ErrCaptureUnsupported))
	})

	t.multi("refuses another device's buffer, and a copy through the host", func(r *rig) {
		r.need(ur.CapabilityGraphCapture)
		near, far := r.alloc(ur.MemoryDevice, r.d, 64), r.alloc(ur.MemoryDevice, r.devices[1], 64)
		relay := func(uintptr) error { return r.q.Copy(far, near) }
		Expect(r.q.Capture(r.commands(r.devices[1]), relay)).To(MatchError(ur.ErrInvalidCommandBuffer))
		Expect(r.q.Capture(r.commands(r.d), relay)).To(MatchError(ur.ErrCaptureUnsupported))
	})
}
