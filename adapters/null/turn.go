package null

import (
	"context"

	"github.com/urgo-project/urgo/adapters/null/internal/sanitizer"
	"github.com/urgo-project/urgo/adapters/null/internal/stream"
	"github.com/urgo-project/urgo/ur/driver"
)

var _ driver.HostFunctionQueue = (*queue)(nil)

// A turn is a command that hands its queue to the host.
type turn struct {
	device *device
	end    *stream.Mark
	begun  chan struct{} // the command sends here, and from then on nothing stops it
	ended  chan struct{}
}

func (q *queue) NewHostTurn() (driver.HostTurn, error) {
	t := &turn{device: q.device, begun: make(chan struct{}), ended: make(chan struct{})}
	c := command{check: func() error { return nil }, work: t.run, submitted: func() { t.end = q.stream.Mark() }}
	if err := q.submit(driver.OpHostFunctionQueueNewHostTurn, c); err != nil {
		return nil, err
	}
	return t, nil
}

func (t *turn) run(ctx context.Context, checked *sanitizer.Command) error {
	if k := t.device.machine.checker; k != nil {
		k.collectTouches()
		checked.HandToHost()
		defer k.closeOpening(checked)
	}
	select {
	case t.begun <- struct{}{}:
		<-t.ended // the memory that the host is using must not look free before that
	case <-t.ended:
	case <-ctx.Done():
	}
	return nil
}

// Wait does not hurry the queue, since it is the runtime that waits and not the program.
func (t *turn) Wait(ctx context.Context) error {
	if err := t.device.enterWorking(driver.OpHostTurnWait); err != nil {
		return err
	}
	select {
	case <-t.begun:
		return nil
	case <-t.end.Done(): // it was dropped
		if err := t.end.Wait(ctx); err != nil {
			return err
		}
		return driver.Errorf(driver.ErrCanceled, "the queue has passed the host's turn")
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (t *turn) End() { close(t.ended) }
