package conformance

import (
	"context"
	"errors"
	"math"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/ur"
)

// failureSpecs brings about the errors that a call's godoc lists and that no other spec meets.
// The selftest compares those lists with what the whole suite sees.
func failureSpecs(t *topic) {
	t.it("of a launch are those of preparing, recording and updating one", func(r *rig) {
		r = r.basic()
		p, at, freed := r.load(), ur.Ptr(r.counter(r.d).Memory), r.alloc(ur.MemoryDevice, r.d, 4)
		count, commands := must(p.Kernel("count")), r.commands(r.d)
		Expect(freed.Free()).To(Succeed())
		Expect(commands.Launch(count, ur.Range(1), at)).To(BeZero())
		for _, c := range []struct {
			size ur.NDRange
			arg  ur.Arg
			want error
		}{
			{ur.Range(1), ur.Ptr(freed), ur.ErrInvalidMemObject},
			{ur.Range(), at, ur.ErrInvalidWorkDimension},
			{ur.Range(-1), at, ur.ErrInvalidGlobalWorkSize},
			{ur.Range(10).Group(4), at, ur.ErrInvalidWorkGroupSize},
			{ur.Range(1).LocalMemory(-1), at, ur.ErrInvalidValue},
			{ur.Range(1).LocalMemory(r.d.Info().LocalMemorySize + 1), at, ur.ErrOutOfResources},
			{ur.Range(1).Cooperative(), at, ur.ErrUnsupportedFeature},
		} {
			Expect(r.q.Launch(count, c.size, c.arg)).To(MatchError(c.want))
			Expect(errOf(count.Prepare(r.d, c.size, c.arg))).To(MatchError(c.want))
			Expect(errOf(commands.Launch(count, c.size, c.arg))).To(MatchError(c.want))
			Expect(commands.Update(0, c.size, c.arg)).To(MatchError(c.want))
		}
		Expect(p.Close()).To(Succeed())
		Expect(commands.Update(0, ur.Range(1), at)).To(MatchError(ur.ErrInvalidKernel))
	})

	t.it("of a host function reach every call that looks past it", func(r *rig) {
		r.need(ur.CapabilityHostFunctions)
		q, m := r.newQueue(r.d), r.alloc(ur.MemoryDevice, r.d, 4)
		Expect(q.CallHost(func(context.Context) error { return errors.New("the cause") })).To(Succeed())
		r.expectAfter(q, r.record(q), m, ur.ErrHostFunctionFailed)
		Expect(q.Close()).To(Succeed())
	})

	t.it("of a kernel reach every call that looks past it, where the device checks access", func(r *rig) {
		count, m := r.kernel("count"), r.alloc(ur.MemoryDevice, r.d, 4)
		if !r.checksAccess() {
			Skip(r.d.String() + " lacks ChecksAccess")
		}
		g := r.gate(r.q)
		Expect(r.q.Launch(count, ur.Range(1), ur.Addr(0))).To(Succeed())
		after := r.record(r.q)
		r.doomed = true
		g.open()
		r.expectAfter(r.q, after, m, ur.ErrDeviceFault)
	})

	t.it("tell of more host memory than any host has", func(r *rig) {
		Expect(errOf(r.c.AllocHost(math.MaxInt))).To(MatchError(ur.ErrOutOfHostMemory))
	})
}

// expectAfter checks that each way to learn of a queue's progress up to an event gives an error.
func (r *rig) expectAfter(q *ur.Queue, event *ur.Event, m ur.Memory, want error) {
	GinkgoHelper()
	Expect(event.Wait(r.ctx)).To(MatchError(want))
	Expect(errOf(event.Status())).To(MatchError(want))
	Expect(q.Read(r.ctx, make([]byte, m.Size()), m)).To(MatchError(want))
}
