package conformance

import (
	"context"
	"errors"
	"runtime"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/ur"
)

func (*samples) hostFunc() ur.HostFunc { return func(context.Context) error { return nil } }

// block has a queue run a function that lasts until release is called, or the clean-up begins.
func (r *rig) block(q *ur.Queue) (release func()) {
	GinkgoHelper()
	r.need(ur.CapabilityHostFunctions)
	released := make(chan struct{})
	release = sync.OnceFunc(func() { close(released) })
	r.releases = append(r.releases, release)
	Expect(q.CallHost(func(context.Context) error {
		<-released
		return nil
	})).To(Succeed())
	return release
}

func hostFunctionSpecs(t *topic) {
	t.it("run between the commands around them, and can use their memory", func(r *rig) {
		r.need(ur.CapabilityHostFunctions)
		device, host := r.buffer(ur.MemoryDevice, r.d, 256), r.buffer(ur.MemoryHost, r.d, 256)
		data := must(host.Host())
		for range rounds {
			Expect(r.q.Copy(host.Memory, device.Memory)).To(Succeed())
			Expect(r.q.CallHost(func(context.Context) error {
				scrambleBytes(data)
				return nil
			})).To(Succeed())
			Expect(r.q.Copy(device.Memory, host.Memory)).To(Succeed())
			scrambleBytes(device.want)
		}
		device.check()
	})

	t.it("do not start before an earlier kernel has ended", func(r *rig) {
		r.need(ur.CapabilityHostFunctions)
		g := r.gate(r.q)
		var outcome uint32
		Expect(r.q.CallHost(func(context.Context) error {
			outcome = g.flag(flagOutcome)
			return nil
		})).To(Succeed())
		g.releaseSoon(r)
		r.finish(r.q)
		Expect(outcome).To(BeEquivalentTo(outcomeReleased), "what the kernel had reported when the function ran")
	})

	t.it("run in order, and with nobody waiting", func(r *rig) {
		release, order := r.block(r.q), make(chan int, rounds)
		for i := range rounds {
			Expect(r.q.CallHost(func(context.Context) error {
				order <- i
				return nil
			})).To(Succeed())
		}
		Expect(r.q.Close()).To(Succeed())
		release()
		for i := range rounds {
			r.eventually(order).Should(Receive(Equal(i)))
		}
	})

	t.it("hold their own queue, whose waits still end with their context", func(r *rig) {
		release := r.block(r.q)
		e := r.record(r.q)
		Expect(r.q.Idle()).To(BeFalse())
		r.expectHeld(r.q.Finish, release)
		r.expectHeld(e.Wait, release)
		release()
		r.finish(r.q)
	})

	t.it("hold up no other queue's function, and can wait for another queue", func(r *rig) {
		second, third := r.newQueue(r.d), r.newQueue(r.d)
		b, got := r.buffer(ur.MemoryDevice, r.d, 256), make([]byte, 256)
		r.warmUp(third)
		release := r.block(r.q)
		Expect(second.CallHost(func(ctx context.Context) error { return third.Read(ctx, got, b.Memory) })).To(Succeed())
		r.finish(second)
		Expect(compare(got, b.want)).To(Succeed())
		Expect(r.q.Idle()).To(BeFalse())
		release()
	})

	t.it("fail their queue alone, by an error, a panic or an exit", func(r *rig) {
		r.need(ur.CapabilityHostFunctions)
		cause := errors.New("the cause")
		for text, function := range map[string]ur.HostFunc{
			"returned: the cause": func(context.Context) error { return cause },
			"panicked: the cause": func(context.Context) error { panic(cause) },
			"ended its goroutine": func(context.Context) error { runtime.Goexit(); return nil },
		} {
			q, ranOn := r.newQueue(r.d), false
			before := r.record(q)
			Expect(q.CallHost(function)).To(Succeed())
			Expect(q.CallHost(func(context.Context) error { ranOn = true; return nil })).To(Succeed())
			after := r.record(q)
			failed := And(MatchError(ur.ErrHostFunctionFailed), MatchError(ContainSubstring(text)))
			Expect(after.Wait(r.ctx)).To(failed)
			Expect(q.Finish(r.ctx)).To(failed)
			Expect(errOf(q.Idle())).To(failed)
			Expect(errors.Is(q.Finish(r.ctx), cause)).To(Equal(text != "ended its goroutine"))
			Expect(before.Wait(r.ctx)).To(Succeed())
			Expect(ranOn).To(BeFalse(), "whether a later function has run")
			Expect(q.Close()).To(Succeed())
		}
		r.checkFill(r.q, r.buffer(ur.MemoryDevice, r.d, 64), 0, 4, 16)
	})

	t.it("do not hold up Close, which tells the one that runs and leaves out the rest", func(r *rig) {
		r.need(ur.CapabilityHostFunctions)
		l := r.twin()
		closing := l.on(l.device(r.d))
		reports, release := make(chan string, 3), make(chan struct{})
		defer close(release)
		Expect(closing.q.CallHost(func(ctx context.Context) error {
			reports <- "begun"
			<-ctx.Done()
			reports <- "told"
			<-release
			return nil
		})).To(Succeed())
		Expect(closing.q.CallHost(func(context.Context) error { reports <- "the next has run"; return nil })).To(Succeed())
		closing.expectBlocked(closing.q.Finish)
		r.eventually(reports).Should(Receive(Equal("begun")))
		Expect(r.await(background(l.rt.Close))).To(Succeed())
		r.eventually(reports).Should(Receive(Equal("told")))
		release <- struct{}{}
		Consistently(reports, moment).ShouldNot(Receive())
	})

	t.it("cannot be nil", func(r *rig) { Expect(r.q.CallHost(nil)).To(MatchError(ur.ErrInvalidNullPointer)) })
}

// scrambleBytes changes data so that the result shows how often that was done.
func scrambleBytes(data []byte) {
	for i := range data {
		data[i] = data[i]*5 + 1
	}
}
