package conformance

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/ur"
)

// These specs make calls while a kernel keeps a queue busy. A call that waits for the queue
// is more than slow: if the kernel waits for the caller in turn, the program hangs.
//
// They use at most two queues of a device. A driver may share a few hardware queues among
// its streams, and streams that share one do wait for each other.

const busySize = 256

// A call is one that must return while the queue is busy.
type call struct {
	name string
	do   func() error
}

// expectPrompt makes each call on the idle queue, since a driver may wait in what it
// makes on first use, and then again behind a gate. Each has a gate of its own, because
// a call may wait for room in a full queue, and that of HIP 5.2 holds only 32 copies and events.
func (r *rig) expectPrompt(calls ...call) {
	GinkgoHelper()
	for _, c := range calls {
		Expect(c.do()).To(Succeed(), c.name)
	}
	r.finish(r.q)
	for _, c := range calls {
		g := r.gate(r.q)
		Expect(g.promptly(r, c.do)).To(Succeed(), c.name)
		g.release()
		r.finish(r.q)
	}
}

// A location is one kind of memory that commands can work on.
type location struct {
	name   string
	needs  []ur.Capability
	labels []string
	alloc  func(*rig) ur.Memory
}

// localLocations lists the memory that needs no second device.
func localLocations() []location {
	allocated := func(kind ur.MemoryKind, needs ...ur.Capability) location {
		return location{kind.String() + " memory", needs, nil, func(r *rig) ur.Memory { return r.alloc(kind, r.d, busySize) }}
	}
	all := []location{
		allocated(ur.MemoryDevice), allocated(ur.MemoryHost), allocated(ur.MemoryShared, ur.CapabilityUSMShared),
		{"virtual memory", []ur.Capability{ur.CapabilityVirtualMemory}, []string{labelVirtualMemory}, func(r *rig) ur.Memory {
			return r.mapped(r.physical(r.d, 1)).Slice(0, busySize)
		}},
	}
	if runtime.GOOS == "linux" {
		all = append(all, location{"registered memory", []ur.Capability{ur.CapabilityHostRegistration}, nil, func(r *rig) ur.Memory {
			return r.keep(must(r.c.RegisterHost(r.pages(4096)[100:][:busySize])))
		}})
	}
	return all
}

func peerLocations() []location {
	labels := []string{labelMultiGPU, labelP2P}
	far := func(r *rig) ur.Memory { return r.alloc(ur.MemoryDevice, r.devices[1], busySize) }
	return []location{
		{"a peer's memory without access", nil, labels, far},
		{"a peer's memory with access", []ur.Capability{ur.CapabilityUSMP2P}, labels, func(r *rig) ur.Memory {
			if p := newPair(r.d, r.devices[1]); p.Access {
				Expect(except(r.tryEnable(p), ur.ErrPeerAccessAlreadyEnabled)).To(Succeed())
			}
			return far(r)
		}},
	}
}

func busySpecs(t *topic) {
	for _, at := range append(localLocations(), peerLocations()...) {
		busyMemorySpecs(t, at)
	}
	for _, at := range peerLocations() {
		t.it("do not hold back another queue when both copy within "+at.name, func(r *rig) {
			r.need(at.needs...)
			r.checkIndependentCopies(at)
		}, at.labels...)
	}

	t.it("take prefetches", func(r *rig) {
		r.need(ur.CapabilityUSMHints)
		m := r.alloc(ur.MemoryShared, r.d, window)
		r.expectPrompt(
			call{"a prefetch to the device", func() error { return r.q.Prefetch(m, ur.MigrateToDevice) }},
			call{"a prefetch to the host", func() error { return r.q.Prefetch(m, ur.MigrateToHost) }},
		)
	})

	t.it("take advice", func(r *rig) {
		r.need(ur.CapabilityUSMHints)
		m := r.alloc(ur.MemoryShared, r.d, window)
		var calls []call
		for advice := ur.AdviceSetReadMostly; advice <= ur.AdviceClearAccessedByHost; advice++ {
			calls = append(calls, call{advice.String(), func() error { return r.q.Advise(m, advice) }})
		}
		r.expectPrompt(calls...)
	})

	t.it("take launches, direct and replayed", func(r *rig) {
		commands, counter := r.counting()
		count := r.kernel("count")
		r.expectPrompt(
			call{"a launch", func() error { return r.q.Launch(count, ur.Range(1), ur.Ptr(counter.Memory)) }},
			call{"a replay", func() error { return r.q.Replay(commands) }},
		)
	})

	t.it("take events and waits for events", func(r *rig) {
		other := r.newQueue(r.d)
		r.expectPrompt(
			call{"an event that another queue waits for", func() error { return follow(other, r.q) }},
			call{"a wait for another queue's event", func() error { return follow(r.q, other) }},
		)
	})

	busyQuerySpecs(t)
}

// busyMemorySpecs adds a spec for each kind of command on one kind of memory.
func busyMemorySpecs(t *topic, at location) {
	it := func(commands string, calls func(r *rig, m ur.Memory) []call) {
		t.it(fmt.Sprintf("take %s %s", commands, at.name), func(r *rig) {
			r.need(at.needs...)
			r.expectPrompt(calls(r, at.alloc(r))...)
		}, at.labels...)
	}

	// copies lists copies in both directions between m and other memory: more of its own kind, and
	// each kind that has no label. A run that leaves out a label must not meet that kind of memory in
	// the specs of another.
	copies := func(prepare func(r *rig, dst, src ur.Memory) func() error) func(*rig, ur.Memory) []call {
		return func(r *rig, m ur.Memory) []call {
			calls := []call{{"within " + at.name, prepare(r, m, at.alloc(r))}}
			for _, other := range localLocations() {
				if other.name != at.name && other.labels == nil && r.allSupport(other.needs...) {
					end := other.alloc(r)
					calls = append(calls, call{"from " + other.name, prepare(r, m, end)}, call{"to " + other.name, prepare(r, end, m)})
				}
			}
			return calls
		}
	}
	it("copies of", copies(func(r *rig, dst, src ur.Memory) func() error {
		return func() error { return r.q.Copy(dst, src) }
	}))
	it("2-D copies of", copies(func(r *rig, dst, src ur.Memory) func() error {
		return func() error { return r.q.Copy2D(dst, src, ur.Rect{Width: 16, Height: 4, DstPitch: 64, SrcPitch: 32}) }
	}))
	it("replayed copies of", copies(func(r *rig, dst, src ur.Memory) func() error {
		commands := r.commands(r.d)
		Expect(commands.Copy(dst, src)).To(Succeed())
		return func() error { return r.q.Replay(commands) }
	}))

	fills := func(prepare func(r *rig, dst ur.Memory, pattern []byte) func() error) func(*rig, ur.Memory) []call {
		return func(r *rig, m ur.Memory) (calls []call) {
			for _, width := range []int{1, 2, 4, 16} {
				calls = append(calls, call{fmt.Sprintf("a pattern of %d bytes", width), prepare(r, m, r.noise(width))})
			}
			return calls
		}
	}
	it("fills of", fills(func(r *rig, dst ur.Memory, pattern []byte) func() error {
		return func() error { return r.q.Fill(dst, pattern) }
	}))
	it("replayed fills of", fills(func(r *rig, dst ur.Memory, pattern []byte) func() error {
		commands := r.commands(r.d)
		Expect(commands.Fill(dst, pattern)).To(Succeed())
		return func() error { return r.q.Replay(commands) }
	}))

	it("writes and staged copies to", func(r *rig, m ur.Memory) []call {
		data, src := r.noise(busySize), r.alloc(ur.MemoryDevice, r.d, busySize)
		return []call{
			{"a write", func() error { return r.q.Write(m, data) }},
			{"a staged copy", func() error { return r.q.CopyVia(ur.RouteStaged, m, src) }},
		}
	})
}

// checkIndependentCopies finds a driver that passes the copies of all queues within
// a peer's memory through one stream of that peer.
func (r *rig) checkIndependentCopies(at location) {
	const half = busySize / 2
	other, first, second := r.newQueue(r.d), r.scrambled(at.alloc(r)), r.scrambled(at.alloc(r))
	copyHalf := func(q *ur.Queue, b buffer) error {
		copy(b.want[half:], b.want)
		return q.Copy(b.Slice(half, busySize), b.Slice(0, half))
	}
	for _, q := range []*ur.Queue{r.q, other} { // for what a driver makes on first use
		Expect(copyHalf(q, first)).To(Succeed())
		r.finish(q)
	}
	first.scramble()

	g := r.gate(r.q)
	Expect(g.promptly(r, func() error { return copyHalf(r.q, first) })).To(Succeed(), "the busy queue's copy")
	Expect(g.promptly(r, func() error { return copyHalf(other, second) })).To(Succeed(), "the other queue's copy")
	Expect(g.promptly(r, func() error { return other.Finish(r.ctx) })).To(Succeed(), "the other queue's Finish")
	g.release()
	r.finish(r.q)
	first.check()
	second.check()
}

// busyQuerySpecs finds a driver that holds the lock of an event or a stream while it waits.
func busyQuerySpecs(t *topic) {
	// givesUp turns the error of a wait that ends at its deadline into success.
	givesUp := func(wait func(context.Context) error) error {
		ctx, cancel := context.WithTimeout(context.Background(), time.Millisecond)
		defer cancel()
		if err := wait(ctx); err != nil {
			return except(err, context.DeadlineExceeded)
		}
		return errors.New("the wait ended before the work")
	}

	for _, c := range []struct {
		name string
		wait func(r *rig, e *ur.Event) error
	}{
		// An adapter may poll if the context can end, and sleep in the driver if it cannot.
		{"their event with a deadline", func(r *rig, e *ur.Event) error { return e.Wait(r.ctx) }},
		{"their event without a deadline", func(_ *rig, e *ur.Event) error { return e.Wait(context.Background()) }},
		{"them with a deadline", func(r *rig, _ *ur.Event) error { return r.q.Finish(r.ctx) }},
		{"them without a deadline", func(r *rig, _ *ur.Event) error { return r.q.Finish(context.Background()) }},
	} {
		t.it("answer while another goroutine waits for "+c.name, func(r *rig) {
			other, m := r.newQueue(r.d), r.alloc(ur.MemoryDevice, r.d, busySize)
			Expect(follow(other, r.q)).To(Succeed()) // for what a driver makes on first use
			g := r.gate(r.q)
			e := r.record(r.q)
			waiter := background(func() error { return c.wait(r, e) })
			time.Sleep(moment) // Nothing shows when the waiter has reached the driver.
			for _, query := range []call{
				{"Status", func() error { return errOf(e.Status()) }},
				{"Idle", func() error { return errOf(r.q.Idle()) }},
				{"WaitFor", func() error { return other.WaitFor(e) }},
				{"Wait with a deadline", func() error { return givesUp(e.Wait) }},
				{"Finish with a deadline", func() error { return givesUp(r.q.Finish) }},
				{"Fill", func() error { return r.q.Fill(m, []byte{1}) }},
				{"Record", func() error { return follow(other, r.q) }},
			} {
				Expect(g.promptly(r, query.do)).To(Succeed(), query.name)
			}
			g.release()
			Expect(r.await(waiter)).To(Succeed())
			g.expectPassed()
		})
	}
}
