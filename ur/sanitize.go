package ur

import (
	"cmp"
	"context"
	"errors"

	"github.com/urgo-project/urgo/ur/driver"
	"github.com/urgo-project/urgo/ur/internal/stream"
)

// A device that checks for data races must tell the program's waits from those of the runtime, which
// would hide a missing one. So the calls that wait or poll go through this file on such a device.

func sanitizerOf(impl driver.Device) driver.Sanitizer {
	if sanitizing, ok := impl.(driver.SanitizingDevice); ok {
		return sanitizing.Sanitizer()
	}
	return nil
}

// nameStream has a stream's commands reported as the queue's.
func (q *Queue) nameStream(s *stream.Stream) {
	if sanitizer := q.scope.device.sanitizer; sanitizer != nil {
		sanitizer.NameQueue(s.Impl(), q.String())
	}
}

// waitingFor tells the sanitizer that the program begins to wait for a stream, and returns the
// function that ends the wait. That is nil on a device with no sanitizer.
func (d *Device) waitingFor(s *stream.Stream) driver.EndWait {
	if d.sanitizer == nil {
		return nil
	}
	return d.sanitizer.WaitingForQueue(s.Impl())
}

func (e *Event) waiting() driver.EndWait {
	if sanitizer := e.scope.device.sanitizer; sanitizer != nil {
		return sanitizer.WaitingForEvent(e.recorded.Impl)
	}
	return nil
}

// waited tells the sanitizer the outcome of a wait. If it has found a mistake, that replaces the
// wait's error, which the mistake may have caused.
func waited(ctx context.Context, end driver.EndWait, err error) error {
	if end == nil {
		return err
	}
	return cmp.Or(end(ctx, err == nil || endedBadly(ctx, err)), err)
}

// endedBadly reports whether a wait's error means that the work is over, and not only that ctx has
// ended.
func endedBadly(ctx context.Context, err error) bool {
	return errors.Is(err, ErrHostFunctionFailed) || errors.Is(err, ErrCanceled) && !errors.Is(err, ctx.Err())
}

// polled does for a query what waited does for a wait. The sanitizer gets a context that has ended, so
// that it does not block.
func polled(end driver.EndWait, done bool, err error) (bool, error) {
	if end == nil {
		return done, err
	}
	ended, cancel := context.WithCancel(context.Background())
	cancel()
	err = cmp.Or(end(ended, done || endedBadly(context.Background(), err)), err)
	return done && err == nil, err
}
