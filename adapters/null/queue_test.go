package null_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/adapters/null"
	"github.com/urgo-project/urgo/ur/driver"
)

func TestAMissingWaitShows(t *testing.T) {
	r := newRig(t, null.Lag(time.Hour))
	x, q := r.alloc(0, 100, 1), r.queues[0]
	r.ok(q.Fill(x, 2, 1))
	first := r.record(q, 0)
	r.ok(q.Fill(x, 3, 1))
	r.Consistently(func() int { return only(x, 1) }, 20*time.Millisecond).Should(Equal(100))
	r.Expect(q.Idle()).To(BeFalse())
	r.Expect(first.Done()).To(BeFalse())

	r.ok(first.Wait(r.ctx))
	r.Consistently(func() int { return only(x, 2) }, 20*time.Millisecond).Should(Equal(100), "a wait for too little shows too")
	r.ok(q.Finish(r.ctx))
	r.Expect(only(x, 3)).To(Equal(100))
}

func TestCommandsRunWithoutAWaitAfterTheLag(t *testing.T) {
	r := newRig(t)
	x := r.alloc(0, 8, 0)
	r.ok(r.queues[0].Fill(x, 9, 1))
	r.Eventually(r.queues[0].Idle, patience).Should(BeTrue())
	r.Expect(only(x, 9)).To(Equal(8))
}

func TestWaitForKeepsThePlaceOfAnEventThatMoves(t *testing.T) {
	r := newRig(t, null.Lag(time.Hour))
	shared := paint(r.allocFor(0, driver.AllocRequest{Kind: driver.MemoryShared, Size: 4}), 0)
	r.ok(r.queues[0].Fill(shared, 5, 1))
	e := r.record(r.queues[0], 0)
	r.ok(r.queues[1].WaitFor(e))
	r.ok(r.queues[0].Fill(shared, 6, 1))
	r.ok(r.queues[0].Record(e))
	r.ok(e.Close())
	r.Expect(r.read(1, shared)).To(Equal(repeated(5, 4)))
}

func TestFillsAndRowsTouchOnlyTheirBytes(t *testing.T) {
	r := newRig(t)
	x, y, q := r.alloc(0, 12, 0), r.alloc(0, 9, 0), r.queues[0]
	r.ok(q.Fill(part(x, 0, 8), 0x04030201, 4))
	r.ok(q.Fill(part(x, 6, 10), 0xffff0605, 2))
	r.ok(q.Copy2D(part(y, 0, 8), part(x, 1, 11), driver.Rect{Width: 2, Height: 3, DstPitch: 3, SrcPitch: 4}))
	r.Expect(r.read(0, x)).To(Equal([]byte{1, 2, 3, 4, 1, 2, 5, 6, 5, 6, 0, 0}))
	r.Expect(r.read(0, y)).To(Equal([]byte{2, 3, 0, 2, 5, 0, 6, 0, 0}))
}

func TestLargeUnalignedTransfersAreWhole(t *testing.T) {
	r := newRig(t)
	const size = 2*granule + 1234
	x, y := r.alloc(0, size, 0), r.alloc(0, size+9, 0)
	r.ok(r.queues[0].Fill(part(x, 2, size), 0x0201, 2))
	r.ok(r.copy(0, part(y, 7, size+7), x))
	r.Expect([]int{only(y, 0), only(y, 1), only(y, 2)}).To(Equal([]int{11, size/2 - 1, size/2 - 1}))
}

func TestMemoryFreedUnderACommandFaultsOnlyThatDevice(t *testing.T) {
	r := newRig(t, null.Lag(time.Hour))
	x, after := r.alloc(0, 64, 1), r.alloc(0, 64, 1)
	r.ok(r.queues[0].Fill(x, 2, 1))
	r.ok(r.queues[0].Fill(after, 2, 1))
	r.ok(r.devices[0].Free(x))
	r.fails(r.queues[0].Finish(r.ctx), driver.ErrDeviceFault, "fill on null:0", "after free")
	r.Expect(only(after, 1)).To(Equal(64))
	r.fails(failure(r.devices[0].NewQueue()), driver.ErrDeviceFault)
	r.Expect(r.read(1, r.alloc(1, 2, 7))).To(Equal(repeated(7, 2)))

	r.ok(r.devices[0].Release())
	r.ok(r.devices[0].Retain())
	r.queues[0] = r.newQueue(r.devices[0])
	r.Expect(r.read(0, after)).To(Equal(repeated(1, 64)), "the last release clears the fault")
}

func TestCancelEndsAHangAndTheQueueGoesOn(t *testing.T) {
	r := newRig(t, null.LinkFault(0, 1, null.Hang))
	r.enable(0, 1)
	x, q := r.alloc(0, 4, 1), r.queues[0]
	r.ok(q.Copy(r.alloc(1, 4, 0), x))
	r.ok(q.Fill(x, 2, 1))
	e := r.record(q, 0)
	brief, cancel := context.WithTimeout(r.ctx, 20*time.Millisecond)
	defer cancel()
	r.fails(q.Finish(brief), context.DeadlineExceeded)
	r.ok(q.Cancel())
	r.fails(e.Wait(r.ctx), driver.ErrCanceled)
	r.Expect(r.read(0, x)).To(Equal(repeated(1, 4)))
}

func TestTimedEventsSeeKernelsAndLongPausesInRealTime(t *testing.T) {
	const pause = 20 * time.Millisecond
	r := newRig(t)
	q, began := r.queues[0], time.Now()
	first := r.record(q, 0)
	time.Sleep(pause)
	second := r.record(q, 0)
	release := r.spin(0)
	third := r.record(q, 0)
	r.fails(failure(third.Since(second)), driver.ErrNotReady)
	time.Sleep(pause)
	release()
	r.ok(third.Wait(r.ctx))
	elsewhere := r.record(r.newQueue(r.devices[0]), 0)

	r.Expect(second.Since(first)).To(BeNumerically(">=", pause))
	r.Expect(third.Since(second)).To(BeNumerically(">=", pause))
	r.Expect(third.Since(first)).To(BeNumerically("<=", time.Since(began)))
	r.Expect(third.Since(elsewhere)).To(BeNumerically("<", 0))
}

func TestAnEventNeedsARecordAndTimingNeedsATimedOne(t *testing.T) {
	r := newRig(t)
	e := got(r.devices[0].NewEvent(false))
	r.later(e.Close)
	r.fails(e.Wait(r.ctx), driver.ErrInvalidEvent)
	r.ok(r.queues[0].Record(e))
	r.fails(failure(r.record(r.queues[0], 0).Since(e)), driver.ErrProfilingInfoNotAvailable)
}

func TestManyGoroutinesShareTwoDevices(t *testing.T) {
	g := NewWithT(t)
	r := newRig(t, null.Devices(2))
	r.enable(0, 1)
	r.enable(1, 0)
	var all sync.WaitGroup
	for i := range 200 {
		all.Go(func() {
			x, y, q := r.alloc(i%2, 1000+i, 0), r.alloc(1-i%2, 1000+i, 0), r.queues[i%2]
			err := errors.Join(q.Fill(x, uint32(i), 1), q.Copy(y, x), q.Finish(r.ctx), r.devices[i%2].Free(x))
			g.Expect(err).NotTo(HaveOccurred(), "i %v", i)
			g.Expect(only(y, byte(i))).To(Equal(y.Size), "i %v", i)
		})
	}
	all.Wait()
}
