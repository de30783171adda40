package null

import (
	"cmp"
	"context"
	"encoding/binary"

	"github.com/urgo-project/urgo/adapters/null/internal/fabric"
	"github.com/urgo-project/urgo/adapters/null/internal/stream"
	"github.com/urgo-project/urgo/ur/driver"
)

type queue struct {
	object
	stream *stream.Stream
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
	return q, nil
}

func (q *queue) Copy(dst, src driver.Span) error {
	return q.copyRows(driver.OpQueueCopy, dst, src, driver.Rect{Width: dst.Size, Height: 1})
}

func (q *queue) Copy2D(dst, src driver.Span, rect driver.Rect) error {
	return q.copyRows(driver.OpQueueCopy2D, dst, src, rect)
}

func (q *queue) copyRows(op driver.Op, dst, src driver.Span, rect driver.Rect) error {
	to, from := q.route(dst), q.route(src)
	check := func() error {
		return cmp.Or(to.Check(fabric.Write, dst.Addr, dst.Size), from.Check(fabric.Read, src.Addr, src.Size))
	}
	return q.transfer(op, check, func(ctx context.Context) (err error) {
		for row := 0; row < rect.Height && err == nil; row++ {
			err = to.Copy(ctx, dst.Addr+uintptr(row*rect.DstPitch), &from, src.Addr+uintptr(row*rect.SrcPitch), rect.Width)
		}
		return err
	})
}

func (q *queue) Fill(dst driver.Span, pattern uint32, width int) error {
	to := q.route(dst)
	check := func() error { return to.Check(fabric.Write, dst.Addr, dst.Size) }
	return q.transfer(driver.OpQueueFill, check, func(ctx context.Context) error {
		return to.Fill(ctx, dst.Addr, dst.Size, binary.LittleEndian.AppendUint32(nil, pattern)[:width])
	})
}

// Prefetch takes its turn in the queue and moves nothing: all memory is the host's.
func (q *queue) Prefetch(memory driver.Span, _ driver.Migration) error {
	to := q.route(memory)
	check := func() error { return to.Check(fabric.Read, memory.Addr, memory.Size) }
	return q.transfer(driver.OpHintQueuePrefetch, check, func(context.Context) error { return nil })
}

// Advise only checks the memory: advice changes speed, which is not simulated.
func (q *queue) Advise(memory driver.Span, _ driver.Advice) error {
	if err := q.device.enterWorking(driver.OpHintQueueAdvise); err != nil {
		return err
	}
	to := q.route(memory)
	return to.Check(fabric.Read, memory.Addr, memory.Size)
}

func (q *queue) route(memory driver.Span) fabric.Route {
	return q.device.machine.fabric.Route(q.device.index, memory.Addr)
}

// transfer submits work if check passes. It must pass again when the work starts,
// so that memory freed or a link disabled too early is a fault.
func (q *queue) transfer(op driver.Op, check func() error, work stream.Work) error {
	if err := cmp.Or(q.device.enterWorking(op), check()); err != nil {
		return err
	}
	q.stream.Submit(func(ctx context.Context) error {
		if err := check(); err != nil {
			return q.device.fault(op.String(), err)
		}
		return work(ctx)
	})
	return nil
}

func (q *queue) Launch(k driver.Kernel, grid driver.Grid, args []byte) error {
	if err := q.device.enterWorking(driver.OpLaunchQueueLaunch); err != nil {
		return err
	}
	q.stream.Submit(newLaunch(q.device, k.(*kernel), grid, args).run)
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
	q.stream.Submit(func(ctx context.Context) error {
		// However the other queue's work ends, this one goes on: a fault stays on its device.
		_ = mark.Wait(ctx)
		return nil
	})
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
	q.stream.Close()
	return q.close(driver.OpQueueClose)
}
