package stress

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"

	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/internal/testing/testbed"
	"github.com/urgo-project/urgo/ur"
)

var races = flag.Int("races", 20, "how many runtimes to close under their users, on each kind of machine")

// closedResults are all that a call may return because something was closed under it.
var closedResults = []ur.Result{
	ur.ErrInvalidRuntime, ur.ErrInvalidDevice, ur.ErrInvalidContext, ur.ErrInvalidQueue, ur.ErrInvalidEvent, ur.ErrInvalidProgram,
	ur.ErrInvalidKernel, ur.ErrInvalidMemObject, ur.ErrInvalidCommandBuffer, ur.ErrInvalidIPCHandle, ur.ErrCanceled,
}

// A race is one runtime, used by many goroutines while others close its parts and then all of it.
type race struct {
	*testing.T
	rt              *ur.Runtime
	shop            atomic.Pointer[shop]
	rounds, refused atomic.Int64
	over            atomic.Bool
}

func TestCloseRacesWithUse(t *testing.T) {
	testbed.Each(t, func(t *testing.T, kind testbed.Kind) {
		g := NewWithT(t)
		machine := kind.New(t, 2)
		before := machine.Census()
		var rounds, refused int64
		for seed := range *races {
			r := &race{T: t, rt: Must(ur.Open(machine.Adapter))}
			testbed.Promptly(t, "the race", func() { r.run(seed) })
			g.Expect(machine.Settle(before)).To(Succeed(), "seed %v", seed)
			rounds, refused = rounds+r.rounds.Load(), refused+r.refused.Load()
		}
		t.Logf("%d rounds were verified and %d met something closed", rounds, refused)
		g.Expect(refused).NotTo(BeZero(), "no Close raced with a use")
	})
}

// tolerate accepts only the runtime's own refusals. A driver must never see what is closed.
func (r *race) tolerate(err error) {
	if err == nil {
		return
	}
	r.refused.Add(1)
	e, ok := errors.AsType[*ur.Error](err)
	if !ok || !slices.Contains(closedResults, e.Result) || e.Result != ur.ErrCanceled && len(e.Unwrap()) > 1 {
		r.Error(err)
		r.over.Store(true)
	}
	runtime.Gosched()
}

func (r *race) run(seed int) {
	ctx := r.Context()
	r.shop.Store(Must(newShop(ctx, r.rt, 3)))
	var all sync.WaitGroup
	repeat := func(index int, step func(*worker) error) {
		all.Go(func() {
			for w := newWorker(seed, index); !r.over.Load(); {
				r.tolerate(step(w))
			}
		})
	}
	for i := range 8 {
		repeat(i, func(w *worker) error {
			err := w.round(ctx, r.shop.Load())
			if err == nil {
				r.rounds.Add(1)
			}
			return err
		})
	}
	for i := range 2 {
		repeat(100+i, func(w *worker) error {
			// Keeping step with the workers leaves them time to finish rounds.
			for next := r.rounds.Load() + 2; r.rounds.Load() < next && r.refused.Load()%64 != 63 && !r.over.Load(); {
				runtime.Gosched()
			}
			return r.meddle(ctx, w)
		})
	}
	testbed.Eventually(func() bool { return r.rounds.Load() > int64(20+seed*7%100) || r.over.Load() })
	var closers sync.WaitGroup
	for range 2 {
		closers.Go(func() { r.tolerate(r.rt.Close()) })
	}
	closers.Go(func() { r.tolerate(r.shop.Load().c.Close()) })
	closers.Wait()
	r.over.Store(true)
	all.Wait()
}

// meddle closes and replaces something, or makes a call that walks over everything.
func (r *race) meddle(ctx context.Context, w *worker) error {
	s := r.shop.Load()
	common := *s.common[w.IntN(len(s.common))].Load()
	switch w.IntN(12) {
	case 0:
		fresh, err := newShop(ctx, r.rt, len(s.queues))
		if err != nil {
			return err
		}
		return r.shop.Swap(fresh).c.Close()
	case 1:
		return s.replaceCode()
	case 2, 3:
		return s.replaceQueue(w.IntN(len(s.queues)))
	case 4, 5, 6:
		return s.replaceCommon(ctx, w.IntN(len(s.common)))
	case 7:
		return s.c.TrimPools(ctx)
	case 8:
		r.rt.Leaks()
		return cmp.Or(ErrOf(s.c.PoolStats(s.device(0))), ErrOf(s.c.MemoryAt(common.Addr(), 1)), ErrOf(s.c.PointerInfo(common.Addr())))
	case 9:
		// Access is never disabled, because copies under way may depend on it.
		if err := s.device(0).EnablePeerAccess(s.device(1)); !errors.Is(err, ur.ErrPeerAccessAlreadyEnabled) {
			return err
		}
		return s.c.SetPoolLimit(w.IntN(2) << 22)
	case 10:
		return r.alias(ctx, s, common)
	}
	return r.mapAndLeave(ctx, s)
}

// alias reads common memory through another context, whatever becomes of the first.
func (r *race) alias(ctx context.Context, s *shop, common ur.Memory) error {
	d := s.device(0)
	if !d.Supports(ur.CapabilityIPC) {
		return nil
	}
	handle, err := common.ExportIPC(ur.ExportWithNeighbors)
	if err != nil {
		return err
	}
	c, err := r.rt.NewContext(d)
	if err != nil {
		return err
	}
	defer func() { r.tolerate(c.Close()) }()
	q, err := c.NewQueue(d)
	if err != nil {
		return err
	}
	alias, _, err := c.OpenIPC(d, handle)
	if err != nil {
		return err
	}
	got := make([]byte, alias.Size())
	return cmp.Or(q.Read(ctx, got, alias), mismatch(got, noise(uint64(len(got)), len(got))))
}

// mapAndLeave frees a reservation while commands on it are unfinished.
func (r *race) mapAndLeave(ctx context.Context, s *shop) error {
	d, q := s.device(0), s.queues[1].Load()
	if !d.Supports(ur.CapabilityVirtualMemory) {
		return nil
	}
	unit, err := d.Granularity()
	if err != nil {
		return err
	}
	space, err := s.c.Reserve(unit.Minimum)
	if err != nil {
		return err
	}
	physical, err := s.c.NewPhysicalMemory(d, unit.Minimum)
	if err != nil {
		return err
	}
	for _, step := range []func() error{
		func() error { return space.Map(physical) },
		func() error { return space.SetAccess(d, ur.AccessReadWrite) },
		func() error { return q.Fill(space.Slice(0, 64), []byte{1}) },
		func() error { return space.Unmap(ctx) },
		func() error { return space.Map(physical) },
		physical.Close,
		func() error { return space.SetAccess(d, ur.AccessReadWrite) },
		func() error { return q.Fill(space.Slice(0, 64), []byte{2}) },
		space.Free,
	} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}
