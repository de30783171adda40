package null_test

import "github.com/urgo-project/urgo/ur/driver"

func (w *workload) order(r *rig, d driver.Device, q driver.Queue, counter driver.Span) {
	w.do(q.(driver.CounterQueue).WriteValue(counter, 1))
	w.do(q.(driver.CounterQueue).WaitValue(counter, 1))
	turn, err := q.(driver.HostFunctionQueue).NewHostTurn()
	w.do(err)
	err = turn.Wait(r.ctx)
	turn.End()
	w.do(err)
	w.do(q.Finish(r.ctx))
	made, token, err := d.(driver.IPCEventDevice).NewIPCEvent()
	w.do(err, func() error { return made.Close() })
	opened, err := d.(driver.IPCEventDevice).OpenIPCEvent(token)
	w.do(err, func() error { return opened.Close() })
}
