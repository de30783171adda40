package null

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/urgo-project/urgo/adapters/null/internal/sanitizer"
	"github.com/urgo-project/urgo/adapters/null/internal/stream"
	"github.com/urgo-project/urgo/ur/driver"
)

type queue struct {
	object
	*sequence
	adopted bool
}

// A sequence is what a queue shares with those that adopt it.
type sequence struct {
	stream *stream.Stream
	// order is nil unless the machine sanitizes. Mu keeps it in step with the stream.
	order *sanitizer.Queue
	mu    sync.Mutex
	// capture is nil unless commands go into a graph. Mu guards it.
	capture *graph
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
	return d.newQueue(), nil
}

func (d *device) newQueue() *queue {
	q := &queue{}
	q.open(d, &d.machine.queues)
	q.sequence = d.newSequence(q.handle)
	d.streams.Store(q.handle, q)
	return q
}

func (d *device) newSequence(handle uintptr) *sequence {
	s := &sequence{stream: d.engine.Load().NewStream()}
	if k := d.machine.checker; k != nil {
		s.order = k.NewQueue(d.index, fmt.Sprintf("stream %#x on %v", handle, d))
	}
	return s
}

func (s *sequence) end() {
	s.stream.Close()
	if s.order != nil {
		s.order.Close()
	}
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
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.capture != nil {
		q.capture.captured = append(q.capture.captured, commands...)
		return nil
	}
	for _, c := range commands {
		if q.device.hung {
			c.work = stall
		}
		q.stream.Submit(c.cost, q.workOf(c))
		if c.submitted != nil {
			c.submitted()
		}
	}
	if k := q.device.machine.checker; k != nil {
		k.backlog.add(q.stream)
	}
	return nil
}

// stall is what a hung device does in place of any command.
func stall(ctx context.Context, _ *sanitizer.Command) error {
	<-ctx.Done()
	return ctx.Err()
}

// workOf makes a command known to the sanitizer, if any, and returns what the stream is to do.
func (q *queue) workOf(c command) stream.Work {
	k, work := q.device.machine.checker, c.work
	if k == nil {
		return func(ctx context.Context) error { return work(ctx, nil) }
	}
	k.collectTouches()
	checked := q.order.Submit(c.kernel)
	k.watchHost(checked, c)
	if c.opening {
		checked.Open()
	}
	return func(ctx context.Context) error {
		defer k.backlog.run(checked)()
		checked.Start()
		defer checked.End()
		return work(ctx, checked)
	}
}

func (q *queue) Record(e driver.Event) error {
	if err := q.device.enterWorking(driver.OpQueueRecord); err != nil {
		return err
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	at := &recording{Mark: q.stream.Mark()}
	if q.order != nil {
		at.point = q.order.End()
	}
	if l := e.(*event).ipc; l != nil {
		l.record(at)
	} else {
		e.(*event).recorded.Store(at)
	}
	return nil
}

func (q *queue) WaitFor(e driver.Event) error {
	if l := e.(*event).ipc; l != nil {
		return q.waitForIPC(l)
	}
	at, err := e.(*event).place(q.device, driver.OpQueueWaitFor)
	if err != nil {
		return err
	}
	q.follow(at)
	return nil
}

// follow holds later commands back until a place in a queue is reached.
func (q *queue) follow(at *recording) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.stream.WaitFor(at.Mark)
	if q.order != nil {
		q.order.WaitFor(at.point)
	}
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
		q.end()
	}
	return q.close(driver.OpQueueClose)
}
