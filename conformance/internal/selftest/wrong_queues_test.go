//go:build linux

package selftest

import (
	"bytes"
	"cmp"
	"context"
	"math/bits"
	"time"

	"github.com/urgo-project/urgo/ur/driver"
)

// finishAll waits for every queue of the machine.
func (m *machine) finishAll(ctx context.Context) (err error) {
	m.queues.Range(func(q, _ any) bool {
		err = q.(driver.Queue).Finish(ctx)
		return err == nil
	})
	return err
}

type shortCopy struct{ queue }

func (q shortCopy) Copy(dst, src driver.Span) error {
	if dst.Size > 1 && dst.Size%2 == 1 { // Sparing round sizes makes it harder to find.
		dst.Size--
		src.Size--
	}
	return q.queue.Copy(dst, src)
}

type blockingCopy struct{ queue }

func (q blockingCopy) Copy(dst, src driver.Span) error {
	return cmp.Or(q.queue.Copy(dst, src), q.Finish(context.Background()))
}

type shortRows struct{ queue }

func (q shortRows) Copy2D(dst, src driver.Span, rect driver.Rect) error {
	rect.Height--
	return q.queue.Copy2D(dst, src, rect)
}

type gaplessRows struct{ queue }

func (q gaplessRows) Copy2D(dst, src driver.Span, rect driver.Rect) error {
	if rect.DstPitch == rect.SrcPitch {
		return q.Copy(dst, src)
	}
	return q.queue.Copy2D(dst, src, rect)
}

type swappedFill struct{ queue }

func (q swappedFill) Fill(dst driver.Span, pattern uint32, width int) error {
	if width == 2 {
		pattern = uint32(bits.ReverseBytes16(uint16(pattern)))
	}
	return q.queue.Fill(dst, pattern, width)
}

type lossyPrefetch struct{ queue }

func (q lossyPrefetch) Prefetch(memory driver.Span, _ driver.Migration) error {
	return q.Fill(memory, 0, 1)
}

type flatLaunch struct{ queue }

func (q flatLaunch) Launch(k driver.Kernel, grid driver.Grid, args []byte) error {
	grid.Groups = [3]int{grid.Groups[0] * grid.Groups[1] * grid.Groups[2], 1, 1}
	return q.queue.Launch(k, grid, args)
}

type noLocalMemory struct{ queue }

func (q noLocalMemory) Launch(k driver.Kernel, grid driver.Grid, args []byte) error {
	grid.LocalMemory = 0
	return q.queue.Launch(k, grid, args)
}

type cutArguments struct{ queue }

func (q cutArguments) Launch(k driver.Kernel, grid driver.Grid, args []byte) error {
	args = bytes.Clone(args)
	clear(args[min(64, len(args)):])
	return q.queue.Launch(k, grid, args)
}

type earlyFinish struct{ queue }

func (q earlyFinish) Finish(ctx context.Context) error { return briefly(ctx, q.queue.Finish) }

// briefly gives a wait long enough for most work, and then claims success.
func briefly(ctx context.Context, wait func(context.Context) error) error {
	brief, cancel := context.WithTimeout(ctx, 5*time.Millisecond)
	defer cancel()
	_ = wait(brief)
	return nil
}

type deafFinish struct{ queue }

func (q deafFinish) Finish(context.Context) error { return q.queue.Finish(context.Background()) }

type globalFinish struct{ queue }

func (q globalFinish) Finish(ctx context.Context) error { return q.d.m.finishAll(ctx) }

type alwaysIdle struct{ queue }

func (alwaysIdle) Idle() (bool, error) { return true, nil }

type idleCancel struct{ queue }

func (idleCancel) Cancel() error { return nil }

type idleWaitFor struct{ queue }

func (idleWaitFor) WaitFor(driver.Event) error { return nil }

type blockingWaitFor struct{ queue }

func (blockingWaitFor) WaitFor(e driver.Event) error { return e.Wait(context.Background()) }

// aside runs a command at once, on a queue of its own.
func (q queue) aside(submit func(nullQueue) error) error {
	side, err := q.d.nullDevice.NewQueue()
	if err != nil {
		return err
	}
	return cmp.Or(submit(side.(nullQueue)), side.Finish(context.Background()), side.Close())
}

type impatientGraph struct{ queue }

func (q impatientGraph) LaunchGraph(g driver.Graph) error {
	return q.aside(func(side nullQueue) error { return side.LaunchGraph(inner(g)) })
}

type eagerHostCopy struct{ queue }

func (q eagerHostCopy) Copy(dst, src driver.Span) error {
	if dst.Kind == driver.MemoryDevice || src.Kind == driver.MemoryDevice {
		return q.queue.Copy(dst, src)
	}
	return q.aside(func(side nullQueue) error { return side.Copy(dst, src) })
}

type eagerRows struct{ queue }

func (q eagerRows) Copy2D(dst, src driver.Span, rect driver.Rect) error {
	return q.aside(func(side nullQueue) error { return side.Copy2D(dst, src, rect) })
}

type blockingPrefetch struct{ queue }

func (q blockingPrefetch) Prefetch(memory driver.Span, to driver.Migration) error {
	return cmp.Or(q.queue.Prefetch(memory, to), q.Finish(context.Background()))
}

type narrowLaunch struct{ queue }

func (q narrowLaunch) Launch(k driver.Kernel, grid driver.Grid, args []byte) error {
	grid.Groups[0] = int(uint16(grid.Groups[0]))
	return q.queue.Launch(k, grid, args)
}

type quietFinish struct{ queue }

func (q quietFinish) Finish(ctx context.Context) error {
	_ = q.queue.Finish(ctx)
	return ctx.Err()
}

type alwaysDone struct{ event }

func (alwaysDone) Done() (bool, error) { return true, nil }

type earlyWait struct{ event }

func (e earlyWait) Wait(ctx context.Context) error { return briefly(ctx, e.event.Wait) }

type wrongUnit struct{ event }

func (e wrongUnit) Since(start driver.Event) (time.Duration, error) {
	elapsed, err := e.event.Since(start)
	return elapsed / 1000, err
}

type immortalEvent struct{ event }

func (immortalEvent) Close() error { return nil }

type idleUpdate struct{ graph }

func (idleUpdate) Update(int, driver.Command) error { return nil }

type misplacedUpdate struct{ graph }

func (g misplacedUpdate) Update(_ int, command driver.Command) error {
	return g.graph.Update(0, command)
}
