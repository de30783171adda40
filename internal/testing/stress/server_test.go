package stress

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/internal/testing/testbed"
	"github.com/urgo-project/urgo/ur"
)

// A habit is a way to allocate and free.
type habit struct {
	alloc  func(q *ur.Queue, size int) (ur.Memory, error)
	free   func(*ur.Queue, ur.Memory) error
	shared bool
}

func freeAnywhere(_ *ur.Queue, m ur.Memory) error { return m.Free() }

func fromContext(alloc func(*ur.Context, *ur.Device, int, ...ur.AllocFlags) (ur.Memory, error), flags ur.AllocFlags) habit {
	return habit{alloc: func(q *ur.Queue, size int) (ur.Memory, error) { return alloc(q.Context(), q.Device(), size, flags) }, free: freeAnywhere}
}

var (
	pooledMemory    = fromContext((*ur.Context).AllocDevice, 0)
	unpooledMemory  = fromContext((*ur.Context).AllocDevice, ur.AllocUnpooled)
	sharedMemory    = habit{alloc: fromContext((*ur.Context).AllocShared, 0).alloc, free: freeAnywhere, shared: true}
	orderedMemory   = habit{alloc: (*ur.Queue).Alloc, free: (*ur.Queue).Free}
	exclusiveMemory = habit{alloc: (*ur.Queue).Alloc, free: (*ur.Queue).FreeExclusive}

	serverHabits = []named[habit]{{"pooled", pooledMemory}, {"unpooled", unpooledMemory}, {"shared", sharedMemory}, {"exclusive", exclusiveMemory}}
)

// A load is the kernels that keep a server's device busy, and how long the server runs.
type load struct {
	kernel   time.Duration
	batch    int // between one and two batches of kernels are always unfinished
	duration time.Duration
	requests int // the fewest, however long they take
	// steady says that each tenth of the run must serve a request. A simulated run is too short to
	// tell a stall from an overloaded machine, and behind a full queue memory comes back in bursts.
	steady bool
}

func shallowLoad(s *site, onGPU time.Duration) load {
	return load{kernel: 2 * time.Millisecond, batch: 2, duration: pick(s, onGPU, 0), requests: pick(s, 0, 500), steady: s.Real()}
}

// fullLoad has more kernels in a batch than a CUDA stream takes.
func fullLoad(s *site) load {
	return load{kernel: pick(s, 2*time.Millisecond, 20*time.Microsecond), batch: 1100, duration: pick(s, 6*time.Second, 200*time.Millisecond)}
}

func TestTableNeverIdleServer(t *testing.T) {
	everyCase(t, roomy, serverHabits, func(s *site, h habit) { serve(s, h, shallowLoad(s, 2*time.Second), 1) })
}

func TestSoakServer(t *testing.T) {
	everyCase(t, roomy, serverHabits, func(s *site, h habit) { serve(s, h, shallowLoad(s, 2500*time.Millisecond), 8) })
}

func TestSoakServerWithAFullQueue(t *testing.T) {
	everyCase(t, roomy, serverHabits, func(s *site, h habit) { serve(s, h, fullLoad(s), 8) })
}

// A gauge is a number of bytes and the most that it has been.
type gauge struct {
	mu        sync.Mutex
	now, peak int
}

func (g *gauge) add(size int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.now += size
	g.peak = max(g.peak, g.now)
}

func (g *gauge) highest() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.peak
}

// A pace notes when each request of a run ended.
type pace struct {
	start time.Time
	mu    sync.Mutex
	ends  []time.Duration
}

func newPace() *pace { return &pace{start: time.Now()} }

func (p *pace) tick() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.ends = append(p.ends, time.Since(p.start))
}

func (p *pace) count() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.ends)
}

// rates returns the requests a second in each tenth of the time until now.
func (p *pace) rates() []int {
	p.mu.Lock()
	defer p.mu.Unlock()
	tenth, rates := time.Since(p.start)/10+1, make([]int, 10)
	for _, end := range p.ends {
		rates[end/tenth]++
	}
	for i, count := range rates {
		rates[i] = int(float64(count) / tenth.Seconds())
	}
	return rates
}

// A server has workers that allocate, write, read and free, beside a queue that is never idle.
type server struct {
	*site
	habit
	largest int
	live    gauge
	pace    *pace
	closing atomic.Bool
}

func serve(s *site, h habit, l load, workers int) {
	// A run ends at the first excess, so it never comes near the end of the device's memory.
	v := &server{site: s, habit: h, largest: min(256*mebibyte, Must(s.d.AvailableMemory())/32)}
	queues := make([]*ur.Queue, workers)
	for i := range queues {
		queues[i] = s.newQueue()
	}
	g, taken := s.newGate(s.q), s.meter()
	var all sync.WaitGroup
	start := func(work func() error) {
		all.Go(func() {
			NewWithT(s.tb).Expect(work()).To(Succeed())
		})
	}
	Check(g.launch(s.q, l.kernel))
	start(func() error { return v.keepBusy(g, l) })
	v.pace = newPace()
	for i, q := range queues {
		start(func() error { return v.work(q, uint64(i)) })
	}

	var mostTaken, mostTotal, peak int
	for over := false; !over; time.Sleep(2 * time.Millisecond) {
		mostTaken = max(mostTaken, taken())
		mostTotal = max(mostTotal, s.stats().Total)
		peak = max(v.live.highest(), s.stats().PeakAllocated) // last, so that it covers both
		elapsed := time.Since(v.pace.start)
		over = elapsed >= l.duration && v.pace.count() >= l.requests || elapsed > testbed.Patience ||
			s.tb.Failed() || mostTotal > bound(peak) || mostTaken > bound(peak)+overhead
	}
	rates, served := v.pace.rates(), v.pace.count()
	v.closing.Store(true)
	g.release()
	testbed.Promptly(s.tb, "a worker", all.Wait)
	g.open()

	s.tb.Logf("%d requests; a second, in each tenth: %v; peak live %d MiB", served, rates, peak/mebibyte)
	s.atMost("the driver's count", mostTaken, bound(peak)+overhead)
	s.atMost("PoolStats.Total", mostTotal, bound(peak))
	if s.tb.Failed() {
		return
	}
	NewWithT(s.tb).Expect(served).To(BeNumerically(">=", l.requests), "the server stalled")
	if l.steady {
		NewWithT(s.tb).Expect(slices.Contains(rates, 0)).To(BeFalse(), "the server stalled")
	}
	got := s.stats().PeakAllocated
	NewWithT(s.tb).Expect(got).To(BeNumerically(">=", v.live.highest()))
	NewWithT(s.tb).Expect(got).To(BeNumerically("<=", workers*v.largest+mebibyte))
	if s.Real() && h.shared {
		return // the driver keeps some pages of freed shared memory for its next use
	}
	Await(s.tb, "PoolStats shows all that the driver counts", func() bool { return taken() <= s.stats().Total+overhead })
}

// keepBusy submits each batch of kernels while the one before is still running.
func (v *server) keepBusy(g *gate, l load) error {
	for !v.closing.Load() {
		earlier, err := v.q.Record()
		for i := 0; i < l.batch && err == nil; i++ {
			err = g.launch(v.q, l.kernel)
		}
		if err != nil {
			return err
		}
		if err := errors.Join(earlier.Wait(v.ctx), earlier.Close()); err != nil {
			return err
		}
	}
	return nil
}

// work uses one page of each allocation, so that a simulated machine commits no more.
func (v *server) work(q *ur.Queue, seed uint64) error {
	const page = 4096
	random, got := rand.New(rand.NewPCG(seed, 0)), make([]byte, page)
	for !v.closing.Load() {
		size := int(page * math.Pow(float64(v.largest/page), random.Float64())) // as many of each order of magnitude
		m, err := v.alloc(q, size)
		if err != nil {
			return fmt.Errorf("request %d: %w", v.pace.count(), err)
		}
		v.live.add(size)
		data, part := noise(random.Uint64(), page), m.Slice(0, page)
		err = errors.Join(q.Write(part, data), q.Read(v.ctx, got, part), mismatch(got, data))
		v.live.add(-size)
		if err := errors.Join(err, v.free(q, m)); err != nil {
			return err
		}
		v.pace.tick()
	}
	return nil
}
