package stress

import (
	"context"
	"errors"
	"flag"
	"path"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/internal/kernels"
	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/internal/testing/testbed"
	"github.com/urgo-project/urgo/ur"
	"github.com/urgo-project/urgo/ur/driver"
)

var holdLimit = flag.Duration("hold", 20*time.Second, "how long a kernel holds a queue if a call wrongly waits for it")

const (
	mebibyte = 1 << 20
	gibibyte = 1 << 30

	// roomy and cramped are sizes of simulated devices. On the first an allocation meets
	// the runtime's bound before the end of the memory, and on the second after it.
	roomy, cramped = 16 * gibibyte, 256 * mebibyte

	// overhead is what a driver may count beside the memory under test: staging buffers,
	// code, streams and rounding.
	overhead = 64 * mebibyte
)

// bound is the most that a context may hold, pending memory included, for a peak of allocated bytes.
func bound(peak int) int { return peak + peak/4 + 512*mebibyte }

// kinds returns the GPU that URGO_ADAPTER names, whose size is what it is, or else every simulated machine.
func kinds(tb testing.TB) []testbed.Kind {
	adapter := chosenAdapter()
	if adapter.Info().Simulated {
		return testbed.All()
	}
	// A GPU takes long to start, so one runtime keeps it going from subtest to subtest.
	(&site{tb: tb, Machine: &testbed.Machine{Adapter: adapter}}).another(ur.Config{})
	return []testbed.Kind{{Name: "gpu", Sized: func(testing.TB, int) *testbed.Machine {
		return &testbed.Machine{Adapter: chosenAdapter()}
	}}}
}

// everywhere runs a test on each of the [kinds] of machine.
func everywhere(t *testing.T, memory int, test func(*site)) {
	everyCase(t, memory, []named[int]{{}}, func(s *site, _ int) { test(s) })
}

type named[T any] struct {
	name  string
	value T
}

// everyCase is everywhere for several cases, each with a machine of its own.
func everyCase[T any](t *testing.T, memory int, cases []named[T], test func(*site, T)) {
	for _, kind := range kinds(t) {
		for _, c := range cases {
			t.Run(path.Join(kind.Name, c.name), func(t *testing.T) { test(newSite(t, kind, memory), c.value) })
		}
	}
}

// A site is a runtime with one context, one queue and the test kernels, all closed when the test ends.
type site struct {
	*testbed.Machine
	tb  testing.TB
	ctx context.Context

	rt      *ur.Runtime
	d       *ur.Device
	c       *ur.Context
	q       *ur.Queue
	program *ur.Program
	spin    *ur.Kernel
	count   *ur.Kernel
	word    ur.Memory // of the device, for commands whose memory does not matter
}

func newSite(tb testing.TB, kind testbed.Kind, memory int) *site {
	m := kind.Sized(tb, memory)
	m.ForbidLeaks(tb)
	return (&site{tb: tb, Machine: m}).another(ur.Config{})
}

// another opens a further runtime on the same machine.
func (s *site) another(config ur.Config) *site {
	rt := Must(config.Open(s.Adapter))
	s.tb.Cleanup(func() {
		err := rt.Close()
		if err != nil {
			NewWithT(s.tb).Expect(err).To(MatchError(ur.ErrInvalidRuntime))
		}
	})
	return (&site{Machine: s.Machine, tb: s.tb, ctx: s.tb.Context(), rt: rt, d: rt.Devices()[0]}).beside()
}

// beside makes a further context in the same runtime.
func (s site) beside() *site {
	s.c = Must(s.rt.NewContext(s.d))
	s.program = Must(s.c.LoadProgram(kernels.Images()...))
	s.spin, s.count = Must(s.program.Kernel("spin")), Must(s.program.Kernel("count"))
	s.word = Must(s.c.AllocDevice(s.d, 8))
	s.q = s.newQueue()
	return &s
}

// newQueue returns a queue that has worked already, since a driver may wait for running
// kernels in what it makes on first use.
func (s *site) newQueue() *ur.Queue {
	q, data := Must(s.c.NewQueue(s.d)), make([]byte, s.word.Size())
	Check(errors.Join(q.Write(s.word, data), s.touch(q, s.word), q.Read(s.ctx, data, s.word)))
	return q
}

// touch launches a short kernel that uses m.
func (s *site) touch(q *ur.Queue, m ur.Memory) error {
	return q.Launch(s.count, ur.Range(1), ur.Ptr(m))
}

// ok ends the test if a step that it is about has failed.
func (s *site) ok(what string, err error) {
	s.tb.Helper()
	NewWithT(s.tb).Expect(err).NotTo(HaveOccurred(), what)
}

// atMost fails the test if a number of bytes is over its limit, and logs it otherwise.
func (s *site) atMost(what string, got, limit int) {
	s.tb.Helper()
	report := s.tb.Logf
	if got > limit {
		report = s.tb.Errorf
	}
	report("%s: %.1f MiB, of at most %.1f", what, float64(got)/mebibyte, float64(limit)/mebibyte)
}

// pick chooses between the value for a real GPU and a cheaper one.
func pick[T any](s *site, onGPU, simulated T) T {
	if s.Real() {
		return onGPU
	}
	return simulated
}

func (s *site) stats() ur.PoolStats { return Must(s.c.PoolStats(s.d)) }

// meter returns a function that gives the growth of the driver's own count of bytes. A GPU
// counts no host memory, and of shared memory only the pages that it has touched.
func (s *site) meter() (taken func() int) {
	used := func() int {
		if s.Real() {
			return -Must(s.d.AvailableMemory())
		} else if s.Simulator != nil {
			return s.Simulator.Usage().Bytes
		}
		return int(s.Library.Live().Bytes)
	}
	before := used()
	return func() int { return used() - before }
}

// driverDevice returns the device as other code in the process has it.
func (s *site) driverDevice() driver.Device { return Must(s.Adapter.Open())[0].Devices()[0] }

// A gate launches kernels that run until it opens, or for a given time.
type gate struct {
	s      *site
	memory ur.USM[uint32]
	flags  []uint32
	queues []*ur.Queue
}

// The words that the kernel spin shares with the host.
const (
	flagRelease = iota
	flagStarted
	flagOutcome
	flagCount
)

// newGate returns a gate for some queues of s. It opens at the end of the test at the latest.
func (s *site) newGate(queues ...*ur.Queue) *gate {
	g := &gate{s: s, memory: Must(ur.AllocHost[uint32](s.c, flagCount)), queues: queues}
	g.flags = Must(g.memory.Host())
	clear(g.flags)
	s.tb.Cleanup(g.open)
	return g
}

// hold returns once a kernel is running on each of the queues.
func (s *site) hold(queues ...*ur.Queue) *gate { return s.newGate(queues...).hold() }

func (g *gate) hold() *gate {
	for _, q := range g.queues {
		atomic.StoreUint32(&g.flags[flagStarted], 0)
		Check(g.launch(q, *holdLimit))
		Must(q.Idle()) // makes a driver that batches launches submit this one
		Await(g.s.tb, "the kernel starts", func() bool { return atomic.LoadUint32(&g.flags[flagStarted]) != 0 })
	}
	return g
}

func (g *gate) launch(q *ur.Queue, limit time.Duration) error {
	return q.Launch(g.s.spin, ur.Range(1), ur.Ptr(g.memory), ur.Val(uint64(limit)))
}

// release ends the gate's kernels, and those still to come.
func (g *gate) release() { atomic.StoreUint32(&g.flags[flagRelease], 1) }

// open is release, and waits for the queues.
func (g *gate) open() {
	g.release()
	for _, q := range g.queues {
		Check(q.Finish(context.Background()))
	}
}

// during ends the test unless a call succeeds while the kernels are still held.
func (g *gate) during(what string, call func() error) {
	g.s.tb.Helper()
	err := call()
	NewWithT(g.s.tb).Expect(atomic.LoadUint32(&g.flags[flagOutcome])).To(BeZero(), "%s waited for the kernel", what)
	g.s.ok(what, err)
}
