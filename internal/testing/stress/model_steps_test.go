package stress

import (
	"cmp"
	"context"
	"errors"
	"slices"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/ur"
)

// These are the model's steps for scattered copies, for ordering without the host, and for other code's work.

func (m *model) supports(capability ur.Capability) bool {
	return m.rt.Devices()[0].Supports(capability)
}

// copyBlocks cuts two views into pages, and copies each to another place.
func (m *model) copyBlocks(t *rapid.T) {
	views := m.drawViews(t, 2, 1, 4096)
	dst, src := views[0], views[1]
	places := rapid.Permutation([]int{0, 1, 2, 3}).Draw(t, "places")
	page := dst.size / len(places)
	pageOf := func(v view, i int) view { return view{v.of, v.offset + i*page, page} }
	var blocks []ur.Block
	overlap := false
	for i, place := range places {
		blocks = append(blocks, ur.Block{Dst: place * page, Src: i * page, Size: page})
		overlap = overlap || slices.ContainsFunc(places, func(j int) bool { return pageOf(dst, j).overlaps(pageOf(src, i)) })
	}
	err := m.chained(drawDevice(t), func(q *ur.Queue) error { return q.CopyBlocks(dst.memory(), src.memory(), blocks) })
	if expect(t, err, cmp.Or(refusal(dst, src), when(overlap, ur.ErrMemCopyOverlap))) {
		for i, place := range places {
			copy(pageOf(dst, place).bytes(), pageOf(src, i).bytes())
		}
	}
}

// handOver makes one link of the chain by other means than a plain event.
func (m *model) handOver(t *rapid.T) {
	device := drawDevice(t)
	first, second := m.queues[device], m.queues[(device+1)%modelDevices]
	Check(first.WaitFor(m.last))
	switch how := rapid.SampledFrom([]string{"queue", "counter", "IPC event"}).Draw(t, "how"); {
	case how == "counter" && m.supports(ur.CapabilityCounters):
		counter := Must(m.c.AllocHost(8))
		clear(Must(counter.Host()))
		expect(t, errors.Join(first.WriteValue(counter, 2), second.WaitValue(counter, 1), counter.Free()), nil)
	case how == "IPC event" && m.supports(ur.CapabilityIPCEvents):
		event := Must(m.c.NewIPCEvent(first.Device()))
		alias := Must(m.c.OpenIPCEvent(second.Device(), Must(event.ExportIPC())))
		expect(t, errors.Join(first.RecordIPCEvent(event), second.WaitFor(alias), alias.Close(), event.Close()), nil)
	default:
		expect(t, second.WaitForQueue(first), nil)
	}
	Check(m.last.Close())
	m.last = Must(second.Record())
}

// callHost has a Go function write to host memory when its turn comes.
func (m *model) callHost(t *rapid.T) {
	dst := m.drawViews(t, 1, 1, 4096)[0]
	if dst.of.unusable || dst.memory().Kind() != ur.MemoryHost || !m.supports(ur.CapabilityHostFunctions) {
		t.Skip("the host cannot write there")
	}
	host, data := Must(dst.memory().Host()), noise(rapid.Uint64().Draw(t, "contents"), dst.size)
	write := ur.HostFunc(func(context.Context) error {
		copy(host, data)
		return nil
	})
	expect(t, m.chained(drawDevice(t), func(q *ur.Queue) error { return q.CallHost(write) }), nil)
	copy(dst.bytes(), data)
}

// drawLaunch returns one of the ways to have a kernel copy words.
func (m *model) drawLaunch(t *rapid.T) func(q *ur.Queue, dst, src ur.Memory) error {
	how := rapid.SampledFrom([]string{"plain", "prepared", "native", "captured"}).Draw(t, "how")
	return func(q *ur.Queue, dst, src ur.Memory) error {
		launch := func(uintptr) error { return copyWords(q, m.kernel, dst, src) }
		switch {
		case how == "prepared":
			prepared, err := m.kernel.Prepare(q.Device(), ur.Range(32), ur.Ptr(dst), ur.Later(), ur.Val(uint32(dst.Size()/4)))
			if err != nil {
				return err
			}
			return q.LaunchPrepared(prepared, ur.Ptr(src))
		case how == "native":
			return q.Do(launch)
		case how == "captured" && m.supports(ur.CapabilityGraphCapture):
			b := Must(m.c.NewCommandBuffer(q.Device()))
			Must(b.AddNativeGraph())
			return cmp.Or(q.Capture(b, launch), q.Replay(b), b.Close())
		}
		return launch(0)
	}
}

// drawQueue makes a queue of any of the kinds whose progress the runtime follows in its own way.
func (m *model) drawQueue(t *rapid.T, d *ur.Device) *ur.Queue {
	q := Must(m.c.NewQueueWithPriority(d, rapid.SampledFrom([]ur.Priority{ur.PriorityLow, ur.PriorityNormal, ur.PriorityHigh}).Draw(t, "priority")))
	switch rapid.SampledFrom([]string{"private", "exposed", "trusted"}).Draw(t, "kind") {
	case "exposed":
		Must(q.Native())
		Check(askForNativeCalls(q))
	case "trusted":
		Check(q.IgnoreForeignWork())
	}
	return q
}

func (m *model) enableAll(t *rapid.T) {
	links, err := m.c.EnablePeerAccess()
	expect(t, err, nil)
	for _, link := range links {
		enabled := &m.enabled[link.From.Index()][link.To.Index()]
		expect(t, link.Err, when(*enabled, ur.ErrPeerAccessAlreadyEnabled))
		*enabled = true
	}
}

// ask makes calls that must change nothing. Later steps find out if they have.
func (m *model) ask(t *rapid.T) {
	g := NewWithT(t)
	b, d := m.drawBuffer(t), m.rt.Devices()[drawDevice(t)]
	g.Expect(Must(m.program.Kernels())).To(ContainElement("copy_words"))
	occupancy := Must(m.kernel.Occupancy(d, 1, 0))
	g.Expect(occupancy.Groups).To(BeNumerically(">=", 1), "the occupancy is %+v", occupancy)
	unit := Must(d.Granularity()).Minimum
	hint := b.memory.Addr() - b.memory.Addr()%uintptr(unit)
	reserved := Must(m.c.ReserveAt(hint, unit))
	if reserved.Addr() == hint {
		g.Expect(b.unusable).To(BeTrue(), "a reservation lies over %v", b.memory)
	}
	expect(t, reserved.Free(), nil)
}

// askForNativeCalls takes a refusal for an answer, since no capability promises them.
func askForNativeCalls(q *ur.Queue) error {
	if _, err := q.NativeCalls(); !errors.Is(err, ur.ErrUnsupportedFeature) {
		return err
	}
	return nil
}
