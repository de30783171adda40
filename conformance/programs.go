package conformance

import (
	"bytes"
	"slices"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/ur"
)

func programSpecs(t *topic) {
	const notAnImage = "\x01\x02 these bytes are no program for any device"

	t.it("take the image that fits and keep no reference to it", func(r *rig) {
		r.need(ur.CapabilityKernels)
		images := [][]byte{[]byte(notAnImage)}
		for _, image := range r.suite.Images {
			images = append(images, bytes.Clone(image))
		}
		r.program = must(r.c.LoadProgram(images...))
		r.later(r.program.Close)
		for _, image := range images {
			clear(image)
		}
		r.checkKernelCopy(r.q, r.buffer(ur.MemoryDevice, r.d, 256), r.buffer(ur.MemoryDevice, r.d, 256))
	})

	t.it("are refused if no image fits", func(r *rig) {
		r.need(ur.CapabilityKernels)
		Expect(errOf(r.c.LoadProgram([]byte(notAnImage)))).To(MatchError(ur.ErrInvalidBinary))
	})

	t.it("fail to build from a truncated image, and the device goes on working", func(r *rig) {
		r.need(ur.CapabilityKernels)
		var images [][]byte
		for _, image := range r.suite.Images {
			images = append(images, image[:len(image)/2])
		}
		Expect(errOf(r.c.LoadProgram(images...))).To(MatchError(ur.ErrProgramBuildFailure))
		Expect(errOf(r.c.LoadProgramOn(r.d, images...))).To(MatchError(ur.ErrProgramBuildFailure))
		r.checkKernelCopy(r.q, r.buffer(ur.MemoryDevice, r.d, 256), r.buffer(ur.MemoryDevice, r.d, 256))
	})

	t.it("find a kernel by its exact name", func(r *rig) {
		p := r.load()
		for _, name := range []string{"no_such_kernel", "scal", "Scale", "scale\x00"} {
			Expect(errOf(p.Kernel(name))).To(MatchError(ur.ErrInvalidKernelName), "%q", name)
		}
		Expect(must(p.Kernel("scale")).Name()).To(Equal("scale"))
	})

	t.it("list their kernels, and suggest them for a wrong name", func(r *rig) {
		r.need(ur.CapabilityKernelNames)
		p := r.load()
		names := must(p.Kernels())
		Expect(names).To(And(ContainElements("copy_words", "count", "scale"), Not(ContainElement("primes"))))
		Expect(slices.IsSorted(names)).To(BeTrue(), "whether %v is sorted", names)
		for _, name := range names {
			Expect(must(p.Kernel(name)).Name()).To(Equal(name))
		}
		clear(names)
		Expect(p.Kernels()).To(ContainElement("scale"), "after a change to the last list")
		Expect(errOf(p.Kernel("sacle"))).To(And(MatchError(ur.ErrInvalidKernelName), MatchError(ContainSubstring(`did you mean "scale"`))))
	})

	t.it("have no variable of an unknown name", func(r *rig) {
		p := r.load()
		for _, name := range []string{"no_such_variable", "prime", "primes\x00"} {
			Expect(errOf(p.Global(r.d, name))).To(MatchError(ur.ErrInvalidValue), "%q", name)
		}
	})

	t.it("each have their own copy of a variable", checkVariables)
	t.multi("have a copy of a variable on each device", checkVariables)

	t.it("own their variables, which end with them", func(r *rig) {
		p := r.load()
		primes := must(p.Global(r.d, "primes"))
		Expect(must(p.Global(r.d, "primes")).Addr()).To(Equal(primes.Addr()))
		Expect(primes.Free()).NotTo(Succeed())
		Expect(r.q.Fill(primes, []byte{1})).To(Succeed())
		Expect(p.Close()).To(Succeed())
		Expect(r.q.Fill(primes, []byte{1})).To(MatchError(ur.ErrInvalidMemObject))
	})

	t.it("describe their kernels", func(r *rig) {
		info := must(r.kernel("echo_args").Info(r.d))
		Expect(info.MaxGroupSize).To(And(BeNumerically(">", 0), BeNumerically("<=", r.d.Info().MaxGroupSize)))
		Expect(info.RequiredGroupSize).To(BeZero())
		Expect(info.LocalMemorySize).To(BeZero())

		var layout [][2]int
		for i, param := range info.Params {
			layout = append(layout, [2]int{param.Offset, param.Size})
			kind := ur.ParamValue
			if i == 0 {
				kind = ur.ParamPointer
			}
			Expect(param.Kind).To(BeElementOf(kind, ur.ParamUnknown), "parameter %d", i)
		}
		Expect(layout).To(Equal([][2]int{{0, 8}, {8, 1}, {10, 2}, {12, 4}, {16, 8}, {24, 4}, {32, 8}, {40, 32}}))
	})

	t.it("run earlier launches after Close, which does not wait", func(r *rig) {
		p, counter := r.load(), r.counter(r.d)
		count := must(p.Kernel("count"))
		g := r.gate(r.q)
		Expect(r.q.Launch(count, ur.Range(5), ur.Ptr(counter.Memory))).To(Succeed())
		Expect(p.Close()).To(Succeed())
		g.release()
		counter.expectCount(5)
	})

	t.it("can be loaded on one device", checkLoadOn)
	t.multi("loaded on one device run on no other", checkLoadOn)

	t.multi("run on every device of the context", func(r *rig) {
		for _, d := range r.devices {
			Expect(must(r.kernel("copy_words").Info(d)).Params).To(HaveLen(3))
			r.checkKernelCopy(r.queueOf[d], r.buffer(ur.MemoryDevice, d, 256), r.buffer(ur.MemoryDevice, d, 256))
		}
	})
}

func checkVariables(r *rig) {
	var copies []buffer
	for _, p := range []*ur.Program{r.load(), r.load()} {
		for _, d := range r.devices {
			primes := r.expecting(must(p.Global(d, "primes")), encode([]uint32{2, 3, 5, 7}))
			Expect(primes.Kind()).To(Equal(ur.MemoryDevice))
			Expect(primes.Device()).To(BeIdenticalTo(d))
			primes.check("the initial value")
			r.exercise(r.queueOf[d], primes)
			copies = append(copies, primes)
		}
	}
	for _, primes := range copies {
		primes.check("after the other copies were written")
	}
}

func checkLoadOn(r *rig) {
	r.need(ur.CapabilityKernels)
	last := len(r.devices) - 1
	chosen := r.devices[last]
	p := must(r.c.LoadProgramOn(chosen, r.suite.Images...))
	r.later(p.Close)
	count, counter := must(p.Kernel("count")), r.counter(chosen)
	Expect(r.queueOf[chosen].Launch(count, ur.Range(5), ur.Ptr(counter.Memory))).To(Succeed())
	counter.expectCount(5)
	for _, d := range r.devices[:last] {
		Expect(r.queueOf[d].Launch(count, ur.Range(5), ur.Ptr(r.counter(d).Memory))).To(MatchError(ur.ErrInvalidDevice))
		Expect(errOf(r.commands(d).Launch(count, ur.Range(5), ur.Ptr(r.counter(d).Memory)))).To(MatchError(ur.ErrInvalidDevice))
		Expect(errOf(count.Prepare(d, ur.Range(5), ur.Later()))).To(MatchError(ur.ErrInvalidDevice))
		Expect(r.queueOf[d].LaunchPrepared(must(count.Prepare(chosen, ur.Range(5), ur.Addr(0))))).To(MatchError(ur.ErrInvalidDevice))
		Expect(errOf(count.Info(d))).To(MatchError(ur.ErrInvalidDevice))
		Expect(errOf(p.Global(d, "primes"))).To(MatchError(ur.ErrInvalidDevice))
	}
}
