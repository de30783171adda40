package stress

import (
	"context"
	"flag"
	"fmt"
	"os"
	"runtime"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/internal/testing/testbed"
	"github.com/urgo-project/urgo/ur"
	"github.com/urgo-project/urgo/ur/driver"
)

var soakOperations = flag.Int("soak", 20_000, "how many operations the soak makes")

const (
	soakGoroutines = 64
	soakQueues     = 16
	soakStages     = 10
)

// A footprint is the memory in use at a pause of the soak, in bytes.
type footprint struct {
	heap, resident int
	live, held     int // in all pools
	peak           int // the sum of each pool's own
	pools          int
	goroutines     int
}

func (f footprint) String() string {
	mib := func(bytes int) float64 { return float64(bytes) / mebibyte }
	return fmt.Sprintf("Go heap %.2f MiB, resident %.0f MiB, pools hold %.0f MiB for a peak use of %.0f, %d goroutines",
		mib(f.heap), mib(f.resident), mib(f.held), mib(f.peak), f.goroutines)
}

func measure(ctx context.Context, s *shop) (f footprint) {
	for i := range s.queues {
		Check(s.queues[i].Load().Finish(ctx))
	}
	pools := []ur.PoolStats{Must(s.c.HostPoolStats())}
	for _, d := range s.c.Devices() {
		pools = append(pools, Must(s.c.PoolStats(d)))
	}
	for _, pool := range pools {
		f.live, f.held, f.peak, f.pools = f.live+pool.Live, f.held+pool.Held, f.peak+pool.PeakLive, f.pools+1
	}
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	statm, _ := os.ReadFile("/proc/self/statm") // other systems report 0
	_, _ = fmt.Sscan(string(statm), new(int), &f.resident)
	f.heap, f.resident, f.goroutines = int(stats.HeapAlloc), f.resident*os.Getpagesize(), runtime.NumGoroutine()
	return f
}

func TestSoak(t *testing.T) { soak(t, chosenAdapter()) }

// Null bypasses the pools, and a GPU does not.
func TestSoakWithPools(t *testing.T) {
	if !chosenAdapter().Info().Simulated {
		t.Skip("TestSoak has pools on a GPU")
	}
	testbed.Each(t, func(t *testing.T, kind testbed.Kind) {
		m := kind.New(t, 2)
		m.ForbidLeaks(t)
		soak(t, m.Adapter)
	}, testbed.Pooled, testbed.CUDA)
}

func soak(t *testing.T, adapter driver.Adapter) {
	rt := Must(ur.Open(adapter))
	defer func() { Check(rt.Close()) }()
	s := Must(newShop(t.Context(), rt, soakQueues))
	t.Logf("on %d of %s (%v), with %d goroutines", len(s.c.Devices()), s.device(0).Info().Name, s.device(0), soakGoroutines)
	workers := make([]*worker, soakGoroutines)
	for i := range workers {
		workers[i] = newWorker(1, i)
	}
	open, empty := len(rt.Leaks()), measure(t.Context(), s)

	var first footprint
	var took time.Duration
	var collections int
	for stage := 1; stage <= soakStages && !t.Failed(); stage++ {
		start := time.Now()
		collections += whileCollecting(func() { work(t, s, workers, stage**soakOperations/soakStages) })
		took += time.Since(start)
		now := measure(t.Context(), s)
		t.Logf("%3d %%: %v", 100*stage/soakStages, now)
		if stage == 1 {
			first = now
		}
		g := NewWithT(t)
		g.Expect(now.live).To(Equal(empty.live), "the bytes that are left of the rounds")
		g.Expect(rt.Leaks()).To(HaveLen(open))
		// The workers free while other queues are busy, so the bound is that of a busy device.
		g.Expect(now.held).To(BeNumerically("<=", now.peak+now.peak/4+now.pools*512*mebibyte), "the pools hold too much for a peak of %d bytes", now.peak)
		g.Expect(now.heap).To(BeNumerically("<=", first.heap+2*mebibyte), "Go's heap grows")
	}
	Check(s.c.TrimPools(t.Context()))
	NewWithT(t).Expect(measure(t.Context(), s).held).To(BeNumerically("<=", empty.held), "the pools hold what they cannot give back")
	var operations, verified int
	for _, w := range workers {
		operations, verified = operations+w.operations, verified+w.verified
	}
	t.Logf("%d operations in %.1f s, %.0f a second; %.0f MiB verified; %d garbage collections",
		operations, took.Seconds(), float64(operations)/took.Seconds(), float64(verified)/mebibyte, collections)
}

// work runs the workers until they have made this many operations since their start.
func work(t *testing.T, s *shop, workers []*worker, operations int) {
	var all sync.WaitGroup
	for _, w := range workers {
		all.Go(func() {
			for w.operations*len(workers) < operations && !t.Failed() {
				NewWithT(t).Expect(w.round(t.Context(), s)).To(Succeed())
			}
		})
	}
	all.Wait()
}

// whileCollecting starts one garbage collection after another until work returns, and counts them.
func whileCollecting(work func()) (collections int) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()
	for {
		select {
		case <-done:
			return collections
		default:
			runtime.GC()
			collections++
		}
	}
}
