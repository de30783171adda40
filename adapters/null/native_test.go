package null_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/adapters/null"
	"github.com/urgo-project/urgo/ur/driver"
)

func TestAnAdoptedQueueSharesItsStreamAndLeavesItAlive(t *testing.T) {
	r := newRig(t, null.Lag(time.Hour))
	x, handle := r.alloc(0, 4, 0), r.queues[0].Native()
	r.fails(failure(r.devices[1].AdoptQueue(handle)), driver.ErrInvalidQueue)
	r.fails(failure(newRig(t).devices[0].AdoptQueue(handle)), driver.ErrInvalidQueue)

	adopted := got(r.devices[0].AdoptQueue(handle))
	r.ok(r.queues[0].Fill(x, 1, 1))
	r.ok(adopted.Finish(r.ctx))
	r.Expect(only(x, 1)).To(Equal(4))
	r.ok(adopted.Close())
	r.Expect(r.read(0, x)).To(Equal(repeated(1, 4)))

	r.ok(r.queues[0].Close())
	r.fails(failure(r.devices[0].AdoptQueue(handle)), driver.ErrInvalidQueue)
}

func TestAnAdoptedEventWaitsForItsOwnersWorkAndLeavesItAlive(t *testing.T) {
	r := newRig(t, null.Lag(time.Hour))
	x := r.alloc(0, 4, 0)
	r.ok(r.queues[0].Fill(x, 1, 1))
	owner := r.record(r.queues[0], 0)
	handle := owner.(driver.NativeHandle).Native()
	for range 2 {
		adopted := got(r.devices[0].AdoptEvent(handle))
		r.ok(adopted.Wait(r.ctx))
		r.Expect(only(x, 1)).To(Equal(4))
		r.ok(adopted.Close())
	}
	r.ok(owner.Close())
	r.fails(failure(r.devices[0].AdoptEvent(handle)), driver.ErrInvalidEvent)
}
