package null

import (
	"cmp"
	"context"

	"github.com/urgo-project/urgo/adapters/null/internal/stream"
	"github.com/urgo-project/urgo/ur/driver"
)

type queue struct {
	object
	stream  *stream.Stream
	adopted bool
}

var (
	_ driver.LaunchQueue = (*queue)(nil)
	_ driver.CancelQueue = (*queue)(nil)
	_ driver.HintQueue   = (*queue)(nil)
)

func (d *device) NewQueue() (driver.Queue, error) {
	if err := d.enterWorking(driver.OpDeviceNewQueue); err != nil {
		return nil, err
	}
	q := &queue{stream: d.engine.Load().NewStream()}
	q.open(d, &d.machine.queues)
	d.streams.Store(q.handle, q)
	return q, nil
}

func (q *queue) Copy(dst, src driver.Span) error {
	return q.submit(driver.OpQueueCopy, q.device.copy(dst, src, row(dst)))
}

func (q *queue) Copy2D(dst, src driver.Span, rect driver.Rect) error {
	return q.submit(driver.OpQueueCopy2D, q.device.copy(dst, src, rect))
}

func (q *queue) Fill(dst driver.Span, pattern uint32, width int) error {
	return q.submit(driver.OpQueueFill, q.device.fill(dst, pattern, width))
}

// Prefetch takes its turn in the queue and moves nothing: all memory is the host's.
func (q *queue) Prefetch(memory driver.Span, _ driver.Migration) error {
	return q.submit(driver.OpHintQueuePrefetch, q.device.hint(memory))
}

// Advise only checks the memory: advice changes speed, which is not simulated.
func (q *queue) Advise(memory driver.Span, _ driver.Advice) error {
	return cmp.Or(q.device.enterWorking(driver.OpHintQueueAdvise), q.device.hint(memory).check())
}

func (q *queue) Launch(k driver.Kernel, grid driver.Grid, args []byte) error {
	return q.submit(driver.OpLaunchQueueLaunch, q.device.launchCommand(k, grid, args))
}

// submit enqueues all of the commands, or none if one fails its check.
func (q *queue) submit(op driver.Op, commands ...command) error {
	if err := q.device.enterWorking(op); err != nil {
		return err
	}
	for _, c := range commands {
		if err := c.check(); err != nil {
			return err
		}
	}
	for _, c := range commands {
		if c.cost > 0 {
			q.stream.SubmitCosting(c.cost, c.work)
		} else {
			q.stream.Submit(c.work)
		}
	}
	return nil
}

func (q *queue) Record(e driver.Event) error {
	if err := q.device.enterWorking(driver.OpQueueRecord); err != nil {
		return err
	}
	e.(*event).mark.Store(q.stream.Mark())
	return nil
}

func (q *queue) WaitFor(e driver.Event) error {
	mark, err := e.(*event).place(q.device, driver.OpQueueWaitFor)
	if err != nil {
		return err
	}
	q.stream.WaitFor(mark)
	return nil
}

func (q *queue) Finish(ctx context.Context) error {
	if err := q.device.enterWorking(driver.OpQueueFinish); err != nil {
		return err
	}
	return q.stream.Mark().Wait(ctx)
}

func (q *queue) Idle() (bool, error) {
	idle := q.stream.Idle() // first, or work that faults in between would pass for finished
	if err := q.device.enterWorking(driver.OpQueueIdle); err != nil {
		return false, err
	}
	return idle, nil
}

func (q *queue) Cancel() error {
	if err := q.device.enterWorking(driver.OpCancelQueueCancel); err != nil {
		return err
	}
	q.stream.Cancel()
	return nil
}

func (q *queue) Close() error {
	if !q.adopted {
		q.device.streams.Delete(q.handle)
		q.stream.Close()
	}
	return q.close(driver.OpQueueClose)
}
