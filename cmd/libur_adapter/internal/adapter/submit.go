package adapter

import (
	"cmp"

	"github.com/urgo-project/urgo/cmd/libur_adapter/internal/abi"
	"github.com/urgo-project/urgo/ur"
)

// An order is what every enqueue call says about its command, apart from the work.
type order struct {
	command  abi.Command
	after    []*event
	event    *abi.Handle // nil if none is wanted
	blocking bool
}

// submit runs some work on one of the queue's lanes. It holds no lock of the queue's
// meanwhile, so work that blocks delays no other thread.
func (q *queue) submit(o order, work func(*lane) error) error { return q.submitWork(o, false, work) }

// submitWork is submit. With waits, the work returns only once the lane's commands so far have ended.
// Its event is then born complete, and a wait for the queue may need no driver.
func (q *queue) submitWork(o order, waits bool, work func(*lane) error) error {
	if err := noneFailed(o.after); err != nil {
		return err
	}
	q.adapter.collectEvents()
	l := q.pickLane(o.after)
	if err := l.begin(); err != nil {
		return err
	}
	var e *event
	if o.event != nil {
		e = q.context.newEvent(l, o.command)
	}
	timed := e != nil && (q.flags&abi.QueueFlagProfilingEnable != 0 || o.command == abi.CommandTimestampRecordingExp)
	err := q.waitFor(l, o.after)
	if err == nil && timed {
		err = e.startTiming()
	}
	waits = waits && !timed && !l.adopted // those need a mark
	if err == nil && waits {
		_, err = l.settle(func() (bool, error) { return true, work(l) })
	} else if err == nil {
		err = work(l)
	}
	if err != nil || !waits {
		if err = cmp.Or(err, l.conclude(only(err == nil, e))); err == nil && o.blocking {
			err = l.finish()
		}
	} else if e != nil {
		e.complete.Store(true)
	}
	switch {
	case e == nil:
	case err == nil:
		*o.event = e.handle()
	default:
		err = cmp.Or(err, release(e))
	}
	return err
}

// pickLane continues a chain of commands where it ended. Other commands take the lanes in turn, in one
// rotation with the shortcut's, but skip ahead to a lane that is known to be idle.
func (q *queue) pickLane(after []*event) *lane {
	if q.shared.Single.Load() {
		return q.lanes[0]
	}
	for _, e := range after {
		if e.lane.queue == q && e.lane.shared.Tip.Load() == uintptr(e.handle()) {
			return e.lane
		}
	}
	const lanes = uint32(outOfOrderLanes)
	turn := q.shared.Turn.Load()
	for ahead := range lanes {
		if q.lanes[(turn+ahead)%lanes].idle() {
			turn += ahead
			break
		}
	}
	q.shared.Turn.Store(turn + 1)
	return q.lanes[turn%lanes]
}

func (q *queue) waitFor(l *lane, events []*event) error {
	for _, e := range events {
		var mark *ur.Event
		var err error
		switch {
		case e.lane == l:
		case e.is(signal):
			err = q.waitForSignal(l, e)
		case e.context != q.context:
			err = e.wait()
		default:
			mark, err = e.recorded()
		}
		if mark != nil {
			err = l.WaitFor(mark)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// join is the work of a marker, which waits for all earlier commands if it lists none.
func (q *queue) join(l *lane, after []*event) (err error) {
	if len(after) == 0 {
		for _, other := range q.lanes {
			err = cmp.Or(err, l.follow(other))
		}
	}
	return err
}

func enqueueEventsWait(q *queue, after []*event, out *abi.Handle) error {
	return q.submit(order{abi.CommandEventsWait, after, out, false}, func(l *lane) error { return q.join(l, after) })
}

// barrier is join, after which the queue's other lanes wait for this one.
func (q *queue) barrier(l *lane, after []*event) error {
	if err := q.join(l, after); err != nil || len(q.lanes) == 1 {
		return err
	}
	mark, err := l.Record()
	if err != nil {
		return err
	}
	defer mark.Close()
	for _, other := range q.lanes {
		if other != l {
			err = cmp.Or(err, other.begin(), other.WaitFor(mark), other.conclude(nil))
		}
	}
	return err
}

func enqueueEventsWaitWithBarrier(q *queue, after []*event, out *abi.Handle) error {
	return q.submit(order{abi.CommandEventsWaitWithBarrier, after, out, false}, func(l *lane) error { return q.barrier(l, after) })
}

func enqueueTimestampRecordingExp(q *queue, blocking bool, after []*event, out *abi.Handle) error {
	return q.submit(order{abi.CommandTimestampRecordingExp, after, out, blocking}, func(*lane) error { return nil })
}
