package corpus

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/ur"
)

func (r *rig) counter(device int) ur.Memory { return r.zeroed(r.fresh(device, 2)).Memory }

// do has a queue run a function that cannot fail.
func do(q *ur.Queue, function func()) {
	Check(q.CallHost(func(context.Context) error {
		function()
		return nil
	}))
}

// sink keeps the compiler from dropping a read.
var sink atomic.Uint32

func TestCountersOrderNoMoreThanOnAGPU(t *testing.T) {
	check(t, schedules,
		program{"the wait is for the round before", race, func(r *rig) {
			x, y, ready := r.zeros(0), r.zeros(1), r.counter(1)
			Check(r.a.WriteValue(ready, 1))
			Check(ur.Fill(r.a, x, 1))
			Check(r.a.WriteValue(ready, 2))
			time.Sleep(5 * time.Millisecond) // so that in some schedules the wait finds 2
			Check(r.b.WaitValue(ready, either(r, 1, 2)))
			Check(ur.Copy(r.b, y, x))
		}},
		program{"the value is written before the data", race, func(r *rig) {
			x, y, ready := r.zeros(0), r.zeros(1), r.counter(0)
			Check(r.b.WaitValue(ready, 1))
			Check(ur.Copy(r.b, y, x))
			Check(r.a.WriteValue(ready, either(r, 1, 0)))
			Check(ur.Fill(r.a, x, 1))
			Check(r.a.WriteValue(ready, 1))
		}},
		program{"the producer does not wait for the consumer", race, func(r *rig) {
			x, y, ready, taken := r.zeros(0), r.zeros(1), r.counter(1), r.counter(0)
			for round := range 3 {
				Check(r.a.WaitValue(taken, either(r, 0, round)))
				Check(ur.Fill(r.a, x, 1))
				Check(r.a.WriteValue(ready, round+1))
				Check(r.b.WaitValue(ready, round+1))
				Check(ur.Copy(r.b, y, x))
				Check(r.b.WriteValue(taken, round+1))
			}
		}},
		program{"a kernel raises the counter before another writes the data", race, func(r *rig) {
			x, other, y, ready := r.zeros(0), r.zeros(0), r.zeros(1), r.zeroed(r.fresh(1, 2))
			r.launch(r.a, "go_send", 1, ur.Ptr(either(r, other, x)), ur.Ptr(ready))
			r.launch(r.a, "go_set", 1, ur.Ptr(either(r, x, other)), word(1))
			Check(r.b.WaitValue(ready.Memory, 1))
			Check(ur.Copy(r.b, y, x))
		}},
		program{"a kernel polls a counter that is written before the data", race, func(r *rig) {
			x, y, ready := r.zeros(0), r.zeros(1), r.zeroed(r.fresh(1, 2))
			Check(r.a.WriteValue(ready.Memory, either(r, 1, 0)))
			Check(ur.Fill(r.a, x, 1))
			if r.fixed {
				Check(r.a.WriteValue(ready.Memory, 1))
			}
			r.launch(r.b, "go_receive", 1, ur.Ptr(y), ur.Ptr(x), ur.Ptr(ready))
		}},
		program{"another queue than the data's writes the value", race, func(r *rig) {
			x, y, ready := r.zeros(0), r.zeros(1), r.counter(1)
			Check(ur.Fill(r.a, x, 1))
			Check(either(r, r.a2, r.a).WriteValue(ready, 1))
			Check(r.b.WaitValue(ready, 1))
			Check(ur.Copy(r.b, y, x))
		}},
		program{"the counter has no first value", unset, func(r *rig) {
			ready := either(r, r.fresh(0, 2).Memory, r.counter(0))
			Check(r.a.WaitValue(ready, 0))
		}},
		program{"the host fills pinned memory for a queue that does not wait", touch, func(r *rig) {
			input, host := r.pinned(words, 0)
			ready, flag := r.pinned(2, 0)
			x := r.zeros(0)
			Check(either(r, r.a2, r.a).WaitValue(ready.Memory, 1))
			Check(ur.Copy(r.a, x, input))
			host[0] = 1
			atomic.StoreUint32(&flag[0], 1)
		}},
	)
}

func TestIPCEventsOrderNoMoreThanOnAGPU(t *testing.T) {
	check(t, schedules,
		program{"the wait meets the record before", race, func(r *rig) {
			x, y, e := r.zeros(0), r.zeros(1), Must(r.NewIPCEvent(r.devices[0]))
			alias := Must(r.OpenIPCEvent(r.devices[1], Must(e.ExportIPC())))
			Check(r.a.RecordIPCEvent(e))
			Check(r.b.WaitFor(alias))
			Check(ur.Fill(r.a, x, 1))
			Check(r.a.RecordIPCEvent(e))
			if r.fixed {
				Check(r.b.WaitFor(alias))
			}
			Check(ur.Copy(r.b, y, x))
		}},
		program{"the host waits for an event that was never recorded", race, func(r *rig) {
			x, y, e := r.zeros(0), r.zeros(1), Must(r.NewIPCEvent(r.devices[0]))
			Check(ur.Fill(r.a, x, 1))
			if r.fixed {
				Check(r.a.RecordIPCEvent(e))
			}
			Check(e.Wait(r.ctx))
			Check(ur.Copy(r.b, y, x))
		}},
	)
}

func TestHostFunctionsOrderNoMoreThanOnAGPU(t *testing.T) {
	check(t, schedules,
		program{"the function reads a result before its copy", touch, func(r *rig) {
			output, host := r.pinned(words, 0)
			x, submitted := r.zeros(0), make(chan struct{})
			Check(ur.Copy(either(r, r.a2, r.a), output, x))
			do(r.a, func() {
				<-submitted
				sink.Store(host[0])
			})
			close(submitted)
			r.finish(r.a) // a wait for the other queue would order the copy, if it came first
		}},
		program{"the function writes the input of another queue", touch, func(r *rig) {
			input, host := r.pinned(words, 0)
			x, submitted, written := r.zeros(0), make(chan struct{}), make(chan struct{})
			do(r.a, func() {
				<-submitted
				host[0] = 1
				close(written)
			})
			time.Sleep(5 * time.Millisecond) // so that in some schedules the function has begun
			Check(ur.Copy(either(r, r.a2, r.a), x, input))
			close(submitted)
			r.finish(r.a)
			<-written
		}},
	)
}

func TestAWaitThatTimesOutOrdersNothing(t *testing.T) {
	check(t, schedules, program{"Finish", race, func(r *rig) {
		x, y, held := r.zeros(0), r.zeros(1), r.counter(0)
		Check(r.a.WaitValue(held, 1))
		Check(ur.Fill(r.a, x, 1))
		ended, cancel := context.WithCancel(r.ctx)
		cancel()
		_ = r.a.Finish(ended)
		r.fix(r.b, r.a)
		Check(ur.Copy(r.b, y, x))
		Check(r.a2.WriteValue(held, 1))
	}})
}
