package stress

import (
	"errors"
	"fmt"
	"strconv"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/internal/kernels"
	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/internal/testing/testbed"
	"github.com/urgo-project/urgo/ur"
	"github.com/urgo-project/urgo/ur/driver"
)

// share returns some eighths of the memory that is available, in a GPU's whole pages.
func (s *site) share(eighths int) int {
	return Must(s.d.AvailableMemory()) / 8 * eighths &^ (2*mebibyte - 1)
}

func TestTableEighthsWithNoWait(t *testing.T) {
	type steps struct {
		habit
		vary, twoQueues, besideNative bool
	}
	everyCase(t, cramped, []named[steps]{
		{"pooled", steps{habit: pooledMemory}},
		{"unpooled", steps{habit: unpooledMemory}},
		{"ordered", steps{habit: orderedMemory}},
		{"sizes-vary", steps{habit: orderedMemory, vary: true}},
		{"two-queues", steps{habit: orderedMemory, twoQueues: true}},
		{"beside-native", steps{habit: orderedMemory, besideNative: true}},
	}, func(s *site, c steps) {
		queues := []*ur.Queue{s.q}
		if c.twoQueues {
			queues = append(queues, s.newQueue())
		}
		if c.besideNative {
			Must(s.newQueue().Native())
		}
		g, size := s.newGate(queues...), s.share(1)
		for step := range 24 {
			q := queues[step%len(queues)]
			m, err := c.alloc(q, size)
			s.ok(fmt.Sprint("step ", step+1), err)
			Check(errors.Join(g.launch(q, pick(s, 30*time.Millisecond, 2*time.Millisecond)), s.touch(q, m), c.free(q, m)))
			if c.vary {
				size += size / 64
			}
		}
	})
}

func TestTableAllocationGivesUpWithoutProgress(t *testing.T) {
	timeouts := []named[time.Duration]{{"after-its-timeout", 50 * time.Millisecond}, {"at-once", -1}}
	everyCase(t, cramped, timeouts, func(s *site, timeout time.Duration) {
		s = s.another(ur.Config{AllocTimeout: timeout})
		size := s.share(5)
		m := Must(s.c.AllocDevice(s.d, size))
		g := s.hold(s.q)
		Check(m.Free())
		start := time.Now()
		var err error
		g.during("the allocation", func() error {
			_, err = s.c.AllocDevice(s.d, size)
			return nil
		})
		took, pending := time.Since(start), s.stats().Pending
		NewWithT(s.tb).Expect(err).To(FailWith(ur.ErrOutOfDeviceMemory, "pending", strconv.Itoa(pending)))
		NewWithT(s.tb).Expect(pending).To(BeNumerically(">=", size))
		NewWithT(s.tb).Expect(took).To(BeNumerically(">=", timeout))
		g.open()
		s.ok("the allocation after the kernel", ErrOf(s.c.AllocDevice(s.d, size)))
	})
}

func TestTableHopelessAllocationDoesNotWait(t *testing.T) {
	everywhere(t, cramped, func(s *site) {
		s = s.another(ur.Config{AllocTimeout: time.Hour})
		small, large := s.share(1), s.share(5)
		Must(s.c.AllocDevice(s.d, large))
		m := Must(s.c.AllocDevice(s.d, small))
		g := s.hold(s.q)
		Check(m.Free())
		g.during("the allocation", func() error {
			NewWithT(s.tb).Expect(ErrOf(s.c.AllocDevice(s.d, large))).To(MatchError(ur.ErrOutOfDeviceMemory))
			return nil
		})
	})
}

// A program may release a kernel only after it has allocated, so the bound must not fail it.
func TestTableBoundYieldsWhenWorkIsStuck(t *testing.T) {
	everywhere(t, roomy, func(s *site) {
		s = s.another(ur.Config{AllocTimeout: 10 * time.Millisecond})
		size, g := s.share(1), s.hold(s.q)
		for range 4 {
			g.during("an allocation past the bound", func() error {
				m, err := s.c.AllocDevice(s.d, size)
				if err != nil {
					return err
				}
				return m.Free()
			})
		}
	})
}

// fillPool leaves the whole device in the pool, with nothing live.
func (s *site) fillPool() {
	var all []ur.Memory
	for size := s.share(1); size >= mebibyte; size /= 2 {
		for {
			m, err := s.c.AllocDevice(s.d, size)
			if errors.Is(err, ur.ErrOutOfDeviceMemory) {
				break
			}
			all = append(all, Must(m, err))
		}
	}
	for _, m := range all {
		Check(m.Free())
	}
}

// refuse has a simulated driver run out of memory in its next call of one kind. A GPU needs no help.
func (s *site) refuse(op driver.Op, symbols ...string) {
	const outOfMemory = 2 // for both vendors
	if s.Simulator != nil {
		s.Simulator.Fail(op, 1, driver.ErrOutOfDeviceMemory)
	}
	for _, symbol := range symbols {
		if s.Library != nil && s.Library.Has(symbol) {
			s.Library.Fail(symbol, 1, outOfMemory)
		}
	}
}

// hungryPTX has a variable of the given size, and a kernel whose items each have so much
// private memory. The compiler cannot know the indexes, so it must keep the whole array.
func hungryPTX(variable, private int) []byte {
	return fmt.Appendf(nil, `.version 7.0
.target sm_60
.address_size 64
.visible .global .align 4 .b8 table[%d];
.visible .entry hungry(.param .u64 word)
{
	.local .align 4 .b8 scratch[%d];
	.reg .b32 %%r<5>;
	.reg .b64 %%rd<8>;
	ld.param.u64 %%rd1, [word];
	cvta.to.global.u64 %%rd1, %%rd1;
	ld.global.u32 %%r1, [%%rd1];
	ld.global.u32 %%r2, [%%rd1+4];
	and.b32 %%r1, %%r1, %[3]d;
	and.b32 %%r2, %%r2, %[3]d;
	cvt.u64.u32 %%rd2, %%r1;
	cvt.u64.u32 %%rd3, %%r2;
	mov.u64 %%rd4, scratch;
	add.u64 %%rd5, %%rd4, %%rd2;
	add.u64 %%rd6, %%rd4, %%rd3;
	st.local.u32 [%%rd5], %%r1;
	ld.local.u32 %%r3, [%%rd6];
	st.global.u32 [table], %%r3;
	st.global.u32 [%%rd1], %%r3;
	ret;
}
`, variable, private, private-4)
}

// loadHungry loads hungryPTX, or an ordinary kernel where that cannot run.
func (s *site) loadHungry(variable, private int) (*ur.Kernel, error) {
	images, name := [][]byte{hungryPTX(variable, private)}, "hungry"
	if s.Library != nil || s.Adapter.Info().Name == "hip" {
		images, name = kernels.Images(), "count"
	}
	program, err := s.c.LoadProgram(images...)
	if err != nil {
		return nil, err
	}
	return program.Kernel(name)
}

func TestTableFullPoolMakesRoom(t *testing.T) {
	// Each need is prepared while there is room, and met when there is none.
	type need func(*site) (meet func() error)
	needs := []named[need]{
		{"load", func(s *site) func() error {
			return func() error {
				s.refuse(driver.OpProgramDeviceLoadProgram, "cuModuleLoadDataEx", "hipModuleLoadData")
				return ErrOf(s.loadHungry(pick(s, 64*mebibyte, 4), 16))
			}
		}},
		{"launch", func(s *site) func() error {
			kernel := Must(s.loadHungry(4, 16<<10))
			return func() error {
				s.refuse(driver.OpLaunchQueueLaunch, "cuLaunchKernel", "hipModuleLaunchKernel")
				return s.q.Launch(kernel, ur.Range(1), ur.Ptr(s.word))
			}
		}},
		{"replay", func(s *site) func() error {
			// CUDA keeps the private memory of earlier launches, so this one needs more.
			b := Must(s.c.NewCommandBuffer(s.d))
			Must(b.Launch(Must(s.loadHungry(4, 32<<10)), ur.Range(1), ur.Ptr(s.word)))
			return func() error {
				s.refuse(driver.OpGraphQueueLaunchGraph, "cuGraphLaunch", "hipGraphLaunch")
				return s.q.Replay(b)
			}
		}},
		{"second-runtime", func(s *site) func() error {
			other, size := s.another(ur.Config{}), s.share(2)
			return func() error { return ErrOf(other.c.AllocDevice(other.d, size)) }
		}},
	}
	everyCase(t, cramped, needs, func(s *site, prepare need) {
		meet, half := prepare(s), s.share(4)
		s.fillPool()
		s.ok("with the device in the pool", meet())
		s.ok("the work", s.q.Finish(s.ctx))
		// A simulated driver refuses only once, so a second try alone would get this far.
		held := s.stats().Held
		if !s.Real() {
			NewWithT(s.tb).Expect(held).To(BeNumerically("<=", half), "the pool still holds %d bytes", held)
		}
	})
}

func TestTableSharedLimitIsForTheProcess(t *testing.T) {
	testbed.Each(t, func(t *testing.T, kind testbed.Kind) { // never on a GPU, which too much shared memory can hang
		const size = 48 * mebibyte
		first := newSite(t, kind, 64*mebibyte)
		second, third := first.another(ur.Config{}), first.another(ur.Config{})
		m := Must(first.c.AllocShared(first.d, size))
		for _, s := range []*site{second, third} {
			NewWithT(t).Expect(ErrOf(s.c.AllocShared(s.d, size))).To(MatchError(ur.ErrOutOfDeviceMemory))
		}
		Check(m.Free())
		second.ok("after the first has freed", ErrOf(second.c.AllocShared(second.d, size)))
	})
}

func TestTableHostCopiesLeaveNothing(t *testing.T) {
	everywhere(t, roomy, func(s *site) {
		const size = 4096
		dst, src := Must(s.c.AllocHost(size)), Must(s.c.AllocHost(size))
		// CUDA keeps half a megabyte for each stream that there has been at once, copies or not.
		queues := make([]*ur.Queue, 200)
		for i := range queues {
			queues[i] = Must(s.c.NewQueue(s.d))
		}
		for _, q := range queues {
			Check(q.Close())
		}
		taken := s.meter()
		for i := range queues {
			queues[i] = Must(s.c.NewQueue(s.d))
			copy(Must(src.Host()), noise(uint64(i), size))
			Check(errors.Join(queues[i].Copy(dst, src), queues[i].Finish(s.ctx), mismatch(Must(dst.Host()), Must(src.Host()))))
		}
		for _, q := range queues {
			Check(q.Close())
		}
		Check(s.c.TrimPools(s.ctx))
		s.atMost("the driver's count", taken(), overhead)
	})
}
