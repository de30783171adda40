package corpus

import (
	"encoding/binary"
	"fmt"
	"runtime"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/adapters/null"
	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/ur"
)

// A command reads or writes all of x on q. A write gives each word a value, and other is
// pinned memory that holds it. A read may overwrite other.
type command struct {
	name string
	run  func(r *rig, q *ur.Queue, x, other buffer, value int)
}

var rows = ur.Rect{Width: 32, Height: words / 8, DstPitch: 32, SrcPitch: 32}

// remote returns a copy of other on the last device, made by q.
func remote(r *rig, q *ur.Queue, other buffer) buffer {
	x := r.fresh(3, words)
	Check(ur.Copy(q, x, other))
	return x
}

func replay(r *rig, q *ur.Queue, record func(*ur.CommandBuffer) error) {
	commands := Must(r.NewCommandBuffer(q.Device()))
	Check(record(commands))
	Check(q.Replay(commands))
}

var writers = []command{
	{"copy", func(_ *rig, q *ur.Queue, x, other buffer, _ int) { Check(ur.Copy(q, x, other)) }},
	{"2D copy", func(_ *rig, q *ur.Queue, x, other buffer, _ int) { Check(q.Copy2D(x.Memory, other.Memory, rows)) }},
	{"staged copy", func(r *rig, q *ur.Queue, x, other buffer, _ int) {
		Check(q.CopyVia(ur.RouteStaged, x.Memory, remote(r, q, other).Memory))
	}},
	{"PTX", func(r *rig, q *ur.Queue, x, _ buffer, value int) { r.launch(q, "set", words, ur.Ptr(x), word(value)) }},
	{"Go", func(r *rig, q *ur.Queue, x, _ buffer, value int) {
		r.launch(q, "go_set", words, ur.Ptr(x), word(value))
	}},
	{"replay", func(r *rig, q *ur.Queue, x, other buffer, _ int) {
		replay(r, q, func(b *ur.CommandBuffer) error { return b.Copy(x.Memory, other.Memory) })
	}},
	{"Write", func(_ *rig, q *ur.Queue, x, _ buffer, value int) {
		Check(ur.Write(q, x, slices.Repeat([]uint32{uint32(value)}, words)))
	}},
	{"fill", func(_ *rig, q *ur.Queue, x, _ buffer, value int) { Check(ur.Fill(q, x, uint32(value))) }},
}

// readers has Read last. It waits for its own end, so it can only be the second of a race.
var readers = []command{
	{"copy", func(_ *rig, q *ur.Queue, x, other buffer, _ int) { Check(ur.Copy(q, other, x)) }},
	{"2D copy", func(_ *rig, q *ur.Queue, x, other buffer, _ int) { Check(q.Copy2D(other.Memory, x.Memory, rows)) }},
	{"staged copy", func(r *rig, q *ur.Queue, x, _ buffer, _ int) {
		Check(q.CopyVia(ur.RouteStaged, r.fresh(3, words).Memory, x.Memory))
	}},
	{"PTX", func(r *rig, q *ur.Queue, x, other buffer, _ int) {
		r.launch(q, "move", words, ur.Ptr(other), ur.Ptr(x))
	}},
	{"Go", func(r *rig, q *ur.Queue, x, other buffer, _ int) {
		r.launch(q, "go_move", words, ur.Ptr(other), ur.Ptr(x))
	}},
	{"replay", func(r *rig, q *ur.Queue, x, other buffer, _ int) {
		replay(r, q, func(b *ur.CommandBuffer) error {
			return ErrOf(b.Launch(r.kernel("move"), ur.Range(words), ur.Ptr(other), ur.Ptr(x)))
		})
	}},
	{"Read", func(r *rig, q *ur.Queue, x, _ buffer, _ int) { Check(ur.Read(r.ctx, q, make([]uint32, words), x)) }},
}

// orderings are the ways to put the next command of q after those of first.
var orderings = []func(r *rig, q, first *ur.Queue){
	(*rig).wait,
	func(r *rig, _, first *ur.Queue) { r.finish(first) },
	func(r *rig, _, first *ur.Queue) { Check(Must(first.Record()).Wait(r.ctx)) },
	func(r *rig, q, first *ur.Queue) {
		between := r.queue(2)
		r.wait(between, first)
		r.wait(q, between)
	},
	func(r *rig, _, first *ur.Queue) {
		Check(ur.Read(r.ctx, first, make([]uint32, words), r.fresh(0, words)))
	},
}

// Each kind of command meets two others in each role. The cases take turns with where the
// queues are, and with how the twin orders them.
func TestTwoCommandsWithoutAWait(t *testing.T) {
	n := 0
	pairs := func(hazard string, firsts, seconds []command) {
		for i := range 2 * max(len(firsts), len(seconds)) {
			first, second := firsts[i/2%len(firsts)], seconds[(i/2+i%2*3)%len(seconds)]
			n++
			oneDevice, order := n%3 == 0, orderings[n%len(orderings)]
			check(t, schedules, program{fmt.Sprintf("%s/%s then %s", hazard, first.name, second.name), race, func(r *rig) {
				x, q := r.zeros(0), r.b
				if oneDevice {
					q = r.a2
				}
				ones, _ := r.pinned(words, 1)
				twos, _ := r.pinned(words, 2)
				first.run(r, r.a, x, ones, 1)
				if r.fixed {
					order(r, q, r.a)
				}
				second.run(r, q, x, twos, 2)
			}})
		}
	}
	pairs("read after write", writers, readers)
	pairs("write after read", readers[:len(readers)-1], writers)
	pairs("write after write", writers, writers)
}

func (r *rig) write(q *ur.Queue, x buffer, value uint32) { Check(ur.Fill(q, x, value)) }
func (r *rig) read(q *ur.Queue, x buffer)                { Check(ur.Copy(q, r.fresh(2, x.Len()), x)) }

// writeThenRead is a program in which b reads what a writes, and between may order them.
func writeThenRead(name string, between func(r *rig)) program {
	return program{name, race, func(r *rig) {
		x := r.zeros(0)
		r.write(r.a, x, 1)
		between(r)
		r.read(r.b, x)
	}}
}

// onTwoQueues is a race on any kind of memory.
func onTwoQueues(name string, alloc func(r *rig) buffer) program {
	return program{name, race, func(r *rig) {
		x := r.zeroed(alloc(r))
		r.write(r.a, x, 1)
		r.fix(r.a2, r.a)
		r.read(r.a2, x)
	}}
}

func TestWaitsThatDoNotOrder(t *testing.T) {
	check(t, schedules,
		writeThenRead("the event of another queue", func(r *rig) { r.wait(r.b, either(r, r.a2, r.a)) }),
		writeThenRead("another queue waits", func(r *rig) { r.wait(either(r, r.a2, r.b), r.a) }),
		writeThenRead("the wrong way round", func(r *rig) { r.wait(either(r, r.a, r.b), either(r, r.b, r.a)) }),
		writeThenRead("the host finishes another queue", func(r *rig) { r.finish(either(r, r.a2, r.a)) }),
		writeThenRead("a chain in the wrong order", func(r *rig) {
			r.fix(r.a2, r.a)
			r.wait(r.b, r.a2)
			r.wait(r.a2, r.a)
		}),
		writeThenRead("closing a queue", func(r *rig) {
			r.fix(r.b, r.a)
			Check(r.a.Close())
			r.queues = r.queues[1:]
		}),
		program{"the event precedes the write", race, func(r *rig) {
			x, early := r.zeros(0), Must(r.a.Record())
			r.write(r.a, x, 1)
			Check(r.b.WaitFor(either(r, early, Must(r.a.Record()))))
			r.read(r.b, x)
		}},
		program{"the host waits for the first of two writes", race, func(r *rig) {
			x, y := r.zeros(0), r.zeros(0)
			r.write(r.a, x, 1)
			first := Must(r.a.Record())
			r.write(r.a, y, 1)
			Check(first.Wait(r.ctx))
			r.read(r.b, either(r, y, x))
		}},
		program{"the wait follows the read", race, func(r *rig) {
			x := r.zeros(0)
			r.write(r.a, x, 1)
			r.fix(r.b, r.a)
			r.read(r.b, x)
			r.wait(r.b, r.a)
		}},
		program{"a write waits for only the last of two readers", race, func(r *rig) {
			x := r.zeros(0)
			r.read(r.a2, x)
			r.read(r.b, x)
			r.wait(r.a, r.b)
			r.fix(r.a, r.a2)
			r.write(r.a, x, 1)
		}},
		program{"a write waits for all but one of many readers", race, func(r *rig) {
			x := r.zeros(0)
			for i := range 12 {
				q := r.queue(i % 4)
				r.launch(q, "move", words, ur.Ptr(r.fresh(0, words)), ur.Ptr(x))
				if r.fixed || i != 5 {
					r.wait(r.a, q)
				}
			}
			r.write(r.a, x, 1)
		}},
		program{"a double buffer comes round too early", race, func(r *rig) {
			halves := []buffer{r.zeros(1), r.zeros(1)}
			var consumed []*ur.Event
			for i := range 4 {
				if i >= 2 && (r.fixed || i == 2) {
					Check(r.a.WaitFor(consumed[i-2]))
				}
				r.write(r.a, halves[i%2], uint32(i))
				r.wait(r.b, r.a)
				r.read(r.b, halves[i%2])
				consumed = append(consumed, Must(r.b.Record()))
			}
		}},
		program{"a counter is not reset for the second round", race, func(r *rig) {
			x, counter := r.zeros(0), r.zeroed(r.fresh(0, 2))
			for range 2 {
				r.write(r.a, x, 1)
				Check(r.a.WriteValue(counter.Memory, 1))
				Check(r.a2.WaitValue(counter.Memory, 1))
				r.read(r.a2, x)
				r.finish(r.a)
				r.finish(r.a2)
				if r.fixed {
					r.zeroed(counter)
				}
			}
		}},
		program{"one command buffer on two queues", race, func(r *rig) {
			commands := Must(r.NewCommandBuffer(r.devices[0]))
			Must(commands.Launch(r.kernel("add"), ur.Range(words), ur.Ptr(r.zeros(0)), ur.Ptr(r.zeros(0))))
			Check(r.a.Replay(commands))
			r.fix(r.a2, r.a)
			Check(r.a2.Replay(commands))
		}},
		program{"an update points a replay at a buffer in use", race, func(r *rig) {
			x, y, z := r.zeros(0), r.zeros(0), r.zeros(0)
			commands := Must(r.NewCommandBuffer(r.devices[0]))
			launch := Must(commands.Launch(r.kernel("set"), ur.Range(words), ur.Ptr(y), word(1)))
			Check(r.a.Replay(commands))
			r.read(r.b, x)
			Check(commands.Update(launch, ur.Range(words), ur.Ptr(either(r, x, z)), word(2)))
			Check(r.a.Replay(commands))
		}},
	)
}

// The runtime asks whether work has ended, to reuse staging buffers and freed memory. What it
// learns so is no wait of the program's.
func TestTheRuntimeNeitherHidesNorCausesARace(t *testing.T) {
	settle := func() { time.Sleep(15 * time.Millisecond) } // the default lag, and then some
	// The broken promise can show as a race with the next owner, or as a use after free.
	freeExclusive := func(name string, pause func()) program {
		return program{name, ur.ErrDeviceFault.Error(), func(r *rig) {
			x := r.zeroed(r.queueAlloc())
			r.read(r.b, x)
			pause()
			r.fix(r.a, r.b)
			Check(r.a.FreeExclusive(x.Memory))
			r.write(r.a, r.queueAlloc(), 2)
		}}
	}
	check(t, schedules,
		writeThenRead("sleeping", func(r *rig) {
			settle()
			r.fix(r.b, r.a)
		}),
		writeThenRead("staging buffers change queues", func(r *rig) {
			for _, q := range []*ur.Queue{r.a, r.b} {
				Check(ur.Write(q, r.fresh(0, words), make([]uint32, words)))
				settle()
			}
			Check(ur.Read(r.ctx, r.b, make([]uint32, words), r.fresh(0, words)))
			r.fix(r.b, r.a)
		}),
		writeThenRead("freed memory changes queues", func(r *rig) {
			for _, q := range []*ur.Queue{r.a, r.b} {
				scratch := r.fresh(0, words)
				r.write(q, scratch, 1)
				Check(scratch.Free())
				settle()
				Must(r.PoolStats(r.devices[0]))
			}
			r.fix(r.b, r.a)
		}),
		program{"another queue uses what Queue.Alloc took over", race, func(r *rig) {
			x := r.queueAlloc()
			r.write(r.a, x, 1)
			Check(r.a.Free(x.Memory))
			y := r.queueAlloc()
			r.fix(r.a2, r.a)
			r.write(r.a2, y, 2)
		}},
		freeExclusive("FreeExclusive while another queue reads", func() {}),
		freeExclusive("FreeExclusive after another queue happens to have read", settle),
		program{"FreeExclusive speaks only for the present owner", harmless, func(r *rig) {
			gate, x := r.zeroed(r.fresh(0, 2)), r.queueAlloc()
			r.wait(r.a2, r.a)
			r.write(r.a2, x, 1)
			settle()
			Check(r.a.WaitValue(gate.Memory, 1))
			Check(r.a.Free(x.Memory))
			y := r.queueAlloc()
			r.write(r.a, y, 2)
			Check(r.a.FreeExclusive(y.Memory))
			Check(r.b.WriteValue(gate.Memory, 1))
			r.finish(r.b)
		}},
		program{"queues take turns with freed memory", harmless, func(r *rig) {
			for i := range 30 {
				q, x := r.queues[i%3], r.fresh(0, words)
				pinned, _ := r.pinned(words, uint32(i))
				Check(ur.Copy(q, x, pinned))
				Check(ur.Write(q, x, make([]uint32, words)))
				Check(q.CopyVia(ur.RouteStaged, r.fresh(3, words).Memory, x.Memory))
				Check(x.Free())
				Check(pinned.Free())
				time.Sleep(time.Millisecond / 2)
			}
		}},
	)
}

// What the program itself learns by asking is a wait. With a long lag it would ask for that long.
func TestPollingOrders(t *testing.T) {
	check(t, prompt(),
		writeThenRead("Idle", func(r *rig) {
			Await(t, "the queue is idle", func() bool { return Must(either(r, r.a2, r.a).Idle()) })
		}),
		writeThenRead("Status", func(r *rig) {
			event := Must(either(r, r.a2, r.a).Record())
			Await(t, "the event is complete", func() bool { return Must(event.Status()) == ur.EventComplete })
		}),
	)
}

func TestFootprintsAreExact(t *testing.T) {
	interleave := func(kernel string) program {
		return program{"interleaved bytes of " + kernel, race, func(r *rig) {
			x := r.zeros(0)
			r.launch(r.a, kernel, words, ur.Ptr(x), word(2), word(1))
			r.launch(r.b, kernel, words, ur.Ptr(x.Memory.Slice(either(r, 126, 1), x.Size())), word(2), word(2))
		}}
	}
	count := func(kernel string) program {
		return program{"a fill beside the atomics of " + kernel, race, func(r *rig) {
			x := r.zeros(0)
			r.launch(r.a, kernel, words, ur.Ptr(x))
			r.launch(r.b, kernel, words, ur.Ptr(x))
			r.write(r.a2, x.Slice(either(r, 0, 1), words), 1)
		}}
	}
	check(t, schedules,
		interleave("set_bytes"), interleave("go_set_bytes"), count("count"), count("go_count"),
		program{"fills share one byte", race, func(r *rig) {
			x := r.zeros(0).Memory
			Check(r.a.Fill(x.Slice(0, 101), []byte{1}))
			Check(r.b.Fill(x.Slice(either(r, 100, 101), 200), []byte{2}))
		}},
		program{"large copies share one word", race, func(r *rig) {
			const half = 100_000
			x := r.fresh(0, 2*half)
			Check(ur.Write(r.a, x.Slice(0, half+either(r, 1, 0)), make([]uint32, half+either(r, 1, 0))))
			r.write(r.b, x.Slice(half, 2*half), 2)
		}},
		program{"2D copies share one column", race, func(r *rig) {
			x, columns := r.zeros(0).Memory, ur.Rect{Width: 15, Height: 8, DstPitch: 32, SrcPitch: 15}
			ones, _ := r.pinned(words, 0x01010101)
			twos, _ := r.pinned(words, 0x02020202)
			Check(r.a.Copy2D(x, ones.Memory, columns))
			Check(r.b.Copy2D(x.Slice(either(r, 14, 15), x.Size()), twos.Memory, columns))
		}},
		program{"a kernel follows a stored pointer", race, func(r *rig) {
			x, y, table := r.zeros(0), r.zeros(0), r.fresh(0, 2)
			Check(r.a.Write(table.Memory, binary.LittleEndian.AppendUint64(nil, uint64(either(r, x, y).Addr()))))
			r.launch(r.a, "set_through", words, ur.Ptr(table), word(1))
			r.read(r.b, x)
		}},
		program{"a module's variable", race, func(r *rig) {
			r.launch(r.a, "count_in_variable", 1)
			r.launch(either(r, r.a2, r.b), "count_in_variable", 1) // each device has its own
		}},
		program{"a kernel's argument that it does not touch", harmless, func(r *rig) {
			x := r.zeros(0)
			r.launch(r.a, "scale_double", words, ur.Ptr(x), word(0), ur.Val(2.0))
			r.write(r.b, x, 1)
		}},
		onTwoQueues("pinned memory", func(r *rig) buffer { return Must(ur.AllocHost[uint32](r.Context, words)) }),
		onTwoQueues("shared memory", func(r *rig) buffer { return Must(ur.AllocShared[uint32](r.Context, r.devices[0], words)) }),
	)
}

// Both commands were submitted before the wait, so it must not matter which one it is for.
func TestTheVeryNextWaitFails(t *testing.T) {
	waits := map[string]func(r *rig, q *ur.Queue) error{
		"Finish":     func(r *rig, q *ur.Queue) error { return q.Finish(r.ctx) },
		"Event.Wait": func(r *rig, q *ur.Queue) error { return Must(q.Record()).Wait(r.ctx) },
	}
	for _, w := range writers {
		for name, wait := range waits {
			t.Run(w.name+"/"+name, func(t *testing.T) {
				for _, s := range schedules {
					expect(t, s, play(func(r *rig) {
						x := r.zeros(0)
						for i, q := range []*ur.Queue{r.a, r.b} {
							values, _ := r.pinned(words, uint32(i))
							w.run(r, q, x, values, i)
						}
						q := r.a
						if s.order == backward {
							q = r.b
						}
						Check(wait(r, q))
						r.queues = nil
					}, s, false, null.Sanitize()), race)
				}
			})
		}
	}
}

func TestNarrowRowsCostMemoryInProportion(t *testing.T) {
	heap := func() int {
		runtime.GC()
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	check(t, schedules[:1], program{"", harmless, func(r *rig) {
		for _, width := range []int{8, 12} {
			const height = 1 << 16
			x, y := r.zeroed(r.fresh(0, 4*height)), r.zeroed(r.fresh(0, 4*height))
			before := heap()
			Check(r.a.Copy2D(y.Memory, x.Memory, ur.Rect{Width: width, Height: height, DstPitch: 16, SrcPitch: 16}))
			r.finish(r.a)
			grown := heap() - before
			NewWithT(t).Expect(grown).To(BeNumerically("<=", 4*(x.Size()+y.Size())), "width %v", width)
		}
	}})
}
