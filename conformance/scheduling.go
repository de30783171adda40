package conformance

import (
	"errors"
	"fmt"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/ur"
)

func schedulingSpecs(t *topic) {
	t.it("counts fewer groups at once as they grow", func(r *rig) {
		r.need(ur.CapabilityOccupancy)
		k, device := r.kernel("reverse_groups"), r.d.Info()
		info := must(k.Info(r.d))
		local := device.LocalMemorySize - info.LocalMemorySize
		small, wide, hungry := must(k.Occupancy(r.d, 1, 0)), must(k.Occupancy(r.d, info.MaxGroupSize, 0)), must(k.Occupancy(r.d, 1, local))
		for _, o := range []ur.Occupancy{small, wide, hungry} {
			Expect(o.GroupsPerComputeUnit).To(And(BeNumerically(">=", 1), BeNumerically("<=", small.GroupsPerComputeUnit)))
			Expect(o.Groups).To(Equal(o.GroupsPerComputeUnit * device.ComputeUnits))
		}
		if small.GroupsPerComputeUnit > 2 {
			Expect(hungry.Groups).To(BeNumerically("<", small.Groups), "groups that each take all the local memory")
		}
	})

	t.it("has no occupancy for a group that cannot be launched", func(r *rig) {
		k := r.kernel("count")
		Expect(errOf(k.Occupancy(r.d, must(k.Info(r.d)).MaxGroupSize+1, 0))).To(MatchError(ur.ErrInvalidWorkGroupSize))
		Expect(errOf(k.Occupancy(r.d, 1, r.d.Info().LocalMemorySize+1))).To(MatchError(ur.ErrOutOfResources))
	})

	t.it("runs a cooperative launch that fills the device, and refuses one group more", func(r *rig) {
		r.need(ur.CapabilityCooperativeLaunch)
		const group = 8
		count, counter := r.kernel("count"), r.counter(r.d)
		local := r.d.Info().LocalMemorySize / 3
		most := must(count.Occupancy(r.d, group, local)).Groups
		launch := func(size ur.NDRange) error {
			return r.q.Launch(count, size.LocalMemory(local).Cooperative(), ur.Ptr(counter.Memory))
		}
		Expect(launch(ur.Range((most + 1) * group).Group(group))).To(MatchError(ur.ErrCooperativeLaunchTooLarge))
		Expect(launch(ur.Range(most*group, 1, 2).Group(group, 1, 1))).To(MatchError(ur.ErrCooperativeLaunchTooLarge))
		Expect(errOf(count.Prepare(r.d, ur.Range((most+1)*group).Group(group).LocalMemory(local).Cooperative(), ur.Later()))).
			To(MatchError(ur.ErrCooperativeLaunchTooLarge))
		Expect(launch(ur.Range(0))).To(Succeed())
		Expect(launch(ur.Range(most * group).Group(group))).To(Succeed())
		counter.expectCount(most * group)
	})

	t.it("gives a cooperative launch its shape and its local memory, in the queue's order", func(r *rig) {
		r.need(ur.CapabilityCooperativeLaunch)
		launch := func(k *ur.Kernel, size ur.NDRange, args ...ur.Arg) error {
			return r.q.Launch(k, size.Cooperative(), args...)
		}
		r.checkGeometry(launch, []int{8, 6, 2}, []int{4, 3, 2})
		r.checkLocalMemory(launch, min(5, r.d.Info().ComputeUnits)) // a group with all local memory fills a unit
	})

	t.it("holds a cooperative launch back behind earlier commands, and later ones behind it", func(r *rig) {
		r.need(ur.CapabilityCooperativeLaunch)
		k, dst, src := r.kernel("copy_words"), r.buffer(ur.MemoryHost, r.d, 256), r.buffer(ur.MemoryDevice, r.d, 256)
		launch := func(words uint32) error {
			return r.q.Launch(k, ur.Range(64).Cooperative(), ur.Ptr(dst.Memory), ur.Ptr(src.Memory), ur.Val(words))
		}
		Expect(launch(0)).To(Succeed()) // the first one may make a driver set things up
		r.finish(r.q)
		g := r.gate(r.q)
		Expect(r.q.Fill(src.Memory, []byte{7})).To(Succeed())
		Expect(g.promptly(r, func() error { return launch(64) })).To(Succeed())
		Expect(r.q.Fill(src.Memory, []byte{9})).To(Succeed())
		g.release()
		r.finish(r.q)
		Expect(must(dst.Host())).To(HaveEach(BeEquivalentTo(7)))
	})

	t.it("replays a cooperative launch, which an update can make plain and cooperative again", func(r *rig) {
		r.need(ur.CapabilityCooperativeLaunch)
		count, counter, b := r.kernel("count"), r.counter(r.d), r.commands(r.d)
		tooLarge, arg := ur.Range(must(count.Occupancy(r.d, 1, 0)).Groups+1).Group(1).Cooperative(), ur.Ptr(counter.Memory)
		Expect(errOf(b.Launch(count, tooLarge, arg))).To(MatchError(ur.ErrCooperativeLaunchTooLarge))
		launch := must(b.Launch(count, ur.Range(1).Cooperative(), arg))
		Expect(r.q.Replay(b)).To(Succeed())
		for _, size := range []ur.NDRange{ur.Range(2), ur.Range(4).Cooperative(), ur.Range(8)} {
			Expect(b.Update(launch, size, arg)).To(Succeed())
			Expect(b.Update(launch, tooLarge, arg)).To(MatchError(ur.ErrCooperativeLaunchTooLarge))
			Expect(r.q.Replay(b)).To(Succeed())
		}
		counter.expectCount(1 + 2 + 4 + 8)
	})

	t.it("captures a cooperative launch or refuses to, and never runs it at once", func(r *rig) {
		r.need(ur.CapabilityCooperativeLaunch, ur.CapabilityGraphCapture)
		count, counter, b := r.kernel("count"), r.counter(r.d), r.commands(r.d)
		err := r.q.Capture(b, func(uintptr) error { return r.q.Launch(count, ur.Range(3).Cooperative(), ur.Ptr(counter.Memory)) })
		counter.expectCount(0)
		if !errors.Is(err, ur.ErrCaptureUnsupported) {
			Expect(errors.Join(err, r.q.Replay(b), r.q.Replay(b))).To(Succeed())
			counter.expectCount(6)
		}
	})

	t.it("makes a cooperative launch unsupported exactly where that is not declared, after checking it", func(r *rig) {
		for _, r := range []*rig{r, r.basic()} {
			count, counter := r.kernel("count"), r.counter(r.d)
			launch := func(size ur.NDRange) error { return r.q.Launch(count, size.Cooperative(), ur.Ptr(counter.Memory)) }
			Expect(launch(ur.Range(10).Group(4))).To(MatchError(ur.ErrInvalidWorkGroupSize))
			if r.d.Supports(ur.CapabilityCooperativeLaunch) {
				Expect(launch(ur.Range(1))).To(Succeed())
				counter.expectCount(1)
			} else {
				Expect(launch(ur.Range(1))).To(MatchError(ur.ErrUnsupportedFeature))
				counter.expectCount(0)
			}
		}
	})

	t.it("chooses groups of which the grid has room for enough", func(r *rig) {
		nop, device := r.kernel("nop"), r.d.Info()
		tall := 2 * min(device.MaxGroups[1], 1<<16)
		if device.MaxGroupDims[1] > 1 && must(nop.Info(r.d)).MaxGroupSize > 1 {
			group := must(nop.GroupSize(r.d, ur.Range(256, tall)))
			Expect(tall / group[1]).To(BeNumerically("<=", device.MaxGroups[1]))
			Expect([]int{256 % group[0], tall % group[1]}).To(HaveEach(0))
		}
	})

	for _, priority := range []ur.Priority{ur.PriorityLow, ur.PriorityNormal, ur.PriorityHigh} {
		t.it(fmt.Sprintf("runs a queue of %v priority in order, beside a busy one", priority), func(r *rig) {
			r.need(ur.CapabilityQueuePriorities)
			q := r.keepQueue(must(r.c.NewQueueWithPriority(r.d, priority)))
			Expect(q.Device()).To(BeIdenticalTo(r.d))
			count, counter := r.kernel("count"), r.counter(r.d)
			r.finish(r.q)
			r.warmUp(q)
			g := r.gate(r.q)
			Expect(q.Fill(counter.Memory, []byte{5, 0, 0, 0})).To(Succeed())
			Expect(q.Launch(count, ur.Range(3), ur.Ptr(counter.Memory))).To(Succeed())
			r.finish(q)
			g.release()
			counter.expectCount(8)
		})
	}
}
