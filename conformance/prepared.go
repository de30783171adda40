package conformance

import (
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/ur"
)

func (s *samples) preparedLaunch(st state) *ur.PreparedLaunch {
	var owner *ur.Program
	return sample(s, "prepared launch", st, func(r *rig) *ur.PreparedLaunch {
		owner = r.load()
		return must(must(owner.Kernel("nop")).Prepare(r.d, ur.Range(1), ur.Addr(0), ur.Val(float32(0)), ur.Val(int32(0))))
	}, func(*ur.PreparedLaunch) error { return owner.Close() })
}

func preparedSpecs(t *topic) {
	t.it("have the shape and the local memory of a plain launch, whichever arguments come later", func(r *rig) {
		for _, later := range []bool{false, true} {
			launch := func(k *ur.Kernel, size ur.NDRange, args ...ur.Arg) error {
				if later {
					return r.q.LaunchPrepared(must(k.Prepare(r.d, size, ur.Later())), args...)
				}
				return r.q.LaunchPrepared(must(k.Prepare(r.d, size, args...)))
			}
			r.checkGeometry(launch, []int{20, 9}, nil)
			r.checkLocalMemory(launch, 2)
		}
	})

	t.it("keep the values that Prepare was given, and take each launch's own", func(r *rig) {
		x := must(ur.AllocDevice[float32](r.c, r.d, 4))
		r.keep(x.Memory)
		values, three := []float32{1, 2, 3, 4}, encode(int32(3))
		launch := must(r.kernel("scale").Prepare(r.d, ur.Range(4), ur.Ptr(x), ur.Later(), ur.Raw(three)))
		clear(three)
		Expect(ur.Write(r.q, x, values)).To(Succeed())
		g := r.gate(r.q)
		for _, factor := range []float32{2, 5} {
			Expect(r.q.LaunchPrepared(launch, ur.Val(factor))).To(Succeed())
		}
		g.release()
		Expect(ur.Read(r.ctx, r.q, values, x)).To(Succeed())
		Expect(values).To(Equal([]float32{10, 20, 30, 4}))
	})

	t.it("serve many goroutines at once, on one queue or several", func(r *rig) {
		const each = 25
		launch := must(r.kernel("count").Prepare(r.d, ur.Range(2), ur.Later()))
		var group sync.WaitGroup
		var checks []func()
		for _, q := range []*ur.Queue{r.q, r.q, r.q, r.newQueue(r.d)} {
			counter := r.counter(r.d)
			r.finish(r.q)
			checks = append(checks, func() { r.finish(q); counter.expectCount(2 * each) })
			group.Go(func() {
				defer GinkgoRecover()
				for range each {
					Expect(q.LaunchPrepared(launch, ur.Ptr(counter.Memory))).To(Succeed())
				}
			})
		}
		group.Wait()
		for _, check := range checks {
			check()
		}
	})

	t.it("refuse later arguments that do not match the open parameters", func(r *rig) {
		scale, b := r.kernel("scale"), r.buffer(ur.MemoryDevice, r.d, 64)
		x, f, n := ur.Ptr(b.Memory), ur.Val(float32(2)), ur.Val(int32(16))
		Expect(r.q.Launch(scale, ur.Range(16), x, ur.Later(), n)).To(MatchError(ur.ErrInvalidKernelArgs))
		Expect(errOf(scale.Prepare(r.d, ur.Range(16), x, f, n, ur.Later()))).To(MatchError(ur.ErrInvalidKernelArgs))
		launch := must(scale.Prepare(r.d, ur.Range(16), ur.Later(), f, ur.Later()))
		for _, args := range [][]ur.Arg{nil, {x}, {x, f, n}, {n, x}, {x, ur.Val(int64(16))}, {x, ur.Later()}} {
			Expect(r.q.LaunchPrepared(launch, args...)).To(MatchError(ur.ErrInvalidKernelArgs), "%v", args)
		}
		b.check()
	})

	t.it("let their memory be freed, and refuse to run after that", func(r *rig) {
		kept, freed := r.alloc(ur.MemoryDevice, r.d, 4), r.alloc(ur.MemoryDevice, r.d, 4)
		copyWords, none := r.kernel("copy_words"), ur.Val(uint32(0))
		known := must(copyWords.Prepare(r.d, ur.Range(1), ur.Ptr(kept), ur.Ptr(freed), none))
		open := must(copyWords.Prepare(r.d, ur.Range(1), ur.Ptr(kept), ur.Later(), none))
		Expect(r.q.LaunchPrepared(known)).To(Succeed())
		r.finish(r.q)
		Expect(freed.Free()).To(Succeed())
		again := r.alloc(ur.MemoryDevice, r.d, 4) // most likely at the same address
		Expect(r.q.LaunchPrepared(known)).To(MatchError(ur.ErrInvalidMemObject))
		Expect(r.q.LaunchPrepared(open, ur.Ptr(freed))).To(MatchError(ur.ErrInvalidMemObject))
		Expect(kept.Free()).To(Succeed())
		Expect(again.Free()).To(Succeed())
		Expect(r.stats(ur.MemoryDevice).Live).To(BeZero(), "a refused launch still holds memory")
	})

	t.it("are captured with their memory", func(r *rig) {
		r.need(ur.CapabilityGraphCapture)
		counter, b := r.counter(r.d), r.commands(r.d)
		launch := must(r.kernel("count").Prepare(r.d, ur.Range(3), ur.Ptr(counter.Memory)))
		Expect(r.q.Capture(b, func(uintptr) error { return r.q.LaunchPrepared(launch) })).To(Succeed())
		counter.expectCount(0)
		Expect(r.q.Replay(b)).To(Succeed())
		counter.expectCount(3)
		Expect(counter.Free()).To(Succeed())
		Expect(r.q.Replay(b)).To(MatchError(ur.ErrInvalidMemObject))
	})
}
