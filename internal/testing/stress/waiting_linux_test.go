package stress

import (
	"context"
	"errors"
	"runtime"
	"runtime/pprof"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/internal/testing/testbed"
	"github.com/urgo-project/urgo/ur"
)

// A probe is the calls on one queue that must never wait for a kernel.
type probe struct {
	name             string
	s                *site
	q                *ur.Queue
	event            *ur.Event
	pooled, unpooled ur.Memory
}

func (s *site) newProbe(name string, q *ur.Queue) probe {
	return probe{name, s, q, Must(q.Record()), Must(pooledMemory.alloc(q, 4096)), Must(unpooledMemory.alloc(q, 4096))}
}

func (p probe) run(g *gate) {
	g.s.tb.Helper()
	wait := func(wait func(context.Context) error) func() error {
		return func() error { return p.s.within(5*time.Millisecond, wait) }
	}
	for _, call := range []named[func() error]{
		{"Free", p.pooled.Free},
		{"an unpooled Free", p.unpooled.Free},
		{"Idle", func() error { return ErrOf(p.q.Idle()) }},
		{"Status", func() error { return ErrOf(p.event.Status()) }},
		{"PoolStats", func() error { return ErrOf(p.s.c.PoolStats(p.s.d)) }},
		{"Wait", wait(p.event.Wait)},
		{"Finish", wait(p.q.Finish)},
		{"Read", wait(func(ctx context.Context) error { return p.q.Read(ctx, make([]byte, 8), p.s.word) })},
		{"TrimPools", wait(p.s.c.TrimPools)},
	} {
		g.during(call.name+" on "+p.name, call.value)
	}
}

func TestTableDeadlinesHold(t *testing.T) {
	// An obstacle holds the queue of s, and then frees something.
	type obstacle func(s, other *site) *gate
	register := func(s *site) ur.Memory {
		pages, release := mapPages()
		m := Must(s.c.RegisterHost(pages))
		s.tb.Cleanup(func() {
			Await(s.tb, "the pages are unregistered", func() bool { return Must(s.c.PointerInfo(m.Addr())) == ur.PointerInfo{} })
			release()
		})
		return m
	}
	everyCase(t, roomy, []named[obstacle]{
		{"registered-between-kernels", func(s, _ *site) *gate {
			m, first, second := register(s), s.newGate(s.q), s.newGate(s.q)
			first.hold().during("Free", m.Free)
			time.Sleep(settling) // for the runtime to mark the end of the first kernel
			Check(second.launch(s.q, *holdLimit))
			first.release()
			return second
		}},
		{"registered-in-another-context", func(s, other *site) *gate {
			m := register(other)
			g := s.hold(s.q)
			g.during("Free", m.Free)
			return g
		}},
		{"full-queue", func(s, _ *site) *gate {
			m := Must(s.c.AllocDevice(s.d, 4096))
			g := s.hold(s.q)
			s.overfill(g)
			g.during("Free", m.Free)
			return g
		}},
	}, func(s *site, obstruct obstacle) {
		other := s.beside()
		probes := []probe{s.newProbe("an idle queue", s.newQueue()), other.newProbe("another context", other.q), s.newProbe("the busy queue", s.q)}
		g := obstruct(s, other)
		time.Sleep(settling)
		for _, p := range probes {
			p.run(g)
		}
	})
}

// overfill launches behind a gate from another goroutine, until the driver takes no more.
func (s *site) overfill(g *gate) {
	var launched atomic.Int64
	var launcher sync.WaitGroup
	launcher.Go(func() {
		for range 1500 {
			Check(s.touch(s.q, s.word))
			launched.Add(1)
		}
	})
	s.tb.Cleanup(func() {
		g.release()
		launcher.Wait()
	})
	Await(s.tb, "the launches stop", func() bool {
		before := launched.Load()
		time.Sleep(settling)
		return before >= 500 && launched.Load() == before
	})
	s.tb.Logf("the queue took %d launches", launched.Load())
}

// cores measures how many the process keeps busy. An overloaded machine only lowers the figure.
func cores() float64 {
	used := func() time.Duration {
		var usage syscall.Rusage
		Check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	start, before := time.Now(), used()
	time.Sleep(100 * time.Millisecond)
	return float64(used()-before) / float64(time.Since(start))
}

func TestTableManyWaiters(t *testing.T) {
	everywhere(t, roomy, func(s *site) {
		g := s.hold(s.q)
		event, threads := Must(s.q.Record()), pprof.Lookup("threadcreate")
		waits := []func(context.Context) error{s.q.Finish, event.Wait}
		var waiting, ended atomic.Int64
		var all sync.WaitGroup
		defer func() {
			g.release()
			testbed.Promptly(s.tb, "a waiter", all.Wait)
		}()
		before := threads.Count()
		// The crowd grows in steps, so that a thread for each fails the test before it kills the process.
		for _, crowd := range []int64{16, 500, 10_500} {
			for i := waiting.Load(); i < crowd; i++ {
				all.Go(func() {
					waiting.Add(1)
					NewWithT(s.tb).Expect(waits[i%2](context.Background())).To(Succeed())
					ended.Add(1)
				})
			}
			Await(s.tb, "all have started", func() bool { return waiting.Load() == crowd })
			var busy float64
			g.during("getting under one core", func() error {
				// The simulator's held kernel takes a core by itself.
				testbed.Eventually(func() bool { busy = cores(); return busy < 0.9 || s.Simulator != nil })
				return nil
			})
			made := threads.Count() - before
			s.tb.Logf("%d waiters: %d more threads, %.2f cores", crowd, made, busy)
			NewWithT(s.tb).Expect(made).To(BeNumerically("<=", 32+2*runtime.GOMAXPROCS(0)))
			NewWithT(s.tb).Expect(ended.Load()).To(BeZero(), "waits that ended before the kernel")
		}
	})
}

func BenchmarkTableLoneWait(b *testing.B) {
	for _, kind := range kinds(b) {
		b.Run(kind.Name, func(b *testing.B) {
			s := newSite(b, kind, roomy)
			for b.Loop() {
				Check(errors.Join(s.touch(s.q, s.word), s.q.Finish(context.Background())))
			}
		})
	}
}
