package null

import (
	"context"
	"time"

	"github.com/urgo-project/urgo/adapters/null/internal/fabric"
	"github.com/urgo-project/urgo/adapters/null/internal/sanitizer"
	"github.com/urgo-project/urgo/adapters/null/internal/stream"
	"github.com/urgo-project/urgo/ur/driver"
)

var _ driver.CounterQueue = (*queue)(nil)

func (q *queue) WriteValue(counter driver.Span, value int) error {
	d := q.device
	to := d.route(counter)
	check := func() error { return to.Check(fabric.Write, counter.Addr, counter.Size) }
	return q.submit(driver.OpCounterQueueWriteValue, d.transfer("write of a value", stream.Cost{}, check, func(ctx context.Context, checked *sanitizer.Command) error {
		if checked != nil {
			checked.WriteValue(counter.Addr, uint64(value))
		}
		return to.StoreWord(ctx, counter.Addr, counter.Size, uint64(value))
	}))
}

func (q *queue) WaitValue(counter driver.Span, value int) error {
	d := q.device
	from := d.route(counter)
	check := func() error { return from.Check(fabric.Read, counter.Addr, counter.Size) }
	c := d.transfer("wait for a value", stream.Cost{}, check, func(ctx context.Context, checked *sanitizer.Command) error {
		defer d.machine.checker.closeOpening(checked)
		var seen uint64
		err := d.machine.poll(ctx, checked, func() (done bool, err error) {
			if err = check(); err == nil {
				seen, err = from.Update(ctx, counter.Addr, counter.Size, nil)
			}
			return int64(seen-uint64(value)) >= 0, err // as CUDA compares
		})
		if err == nil && checked != nil {
			checked.SawValue(counter.Addr, uint64(value), seen)
		}
		return err
	})
	c.opening = counter.Kind == driver.MemoryHost
	return q.submit(driver.OpCounterQueueWaitValue, c)
}

// stuck is how long a wait for a counter goes on before all other queues are hurried. The write that
// would end it may be held back in any of them.
const stuck = 20 * time.Millisecond

// poll waits for something that another process may do. Checked may be nil.
func (m *machine) poll(ctx context.Context, checked *sanitizer.Command, ready func() (bool, error)) error {
	for began, hurried := time.Now(), time.Now(); ; {
		if done, err := ready(); done || err != nil {
			return err
		}
		if checked != nil {
			checked.Spin()
		}
		if time.Since(hurried) > stuck {
			m.hurry()
			hurried = time.Now()
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(min(time.Since(began)/4+10*time.Microsecond, 2*time.Millisecond)):
		}
	}
}

// hurry starts every command that is being held back.
func (m *machine) hurry() {
	for _, d := range m.devices {
		for _, q := range d.streams.Range {
			q.(*queue).stream.Hurry()
		}
	}
}

// closeOpening ends the time in which the host's accesses count as coming before a command's end.
// K may be nil.
func (k *checker) closeOpening(checked *sanitizer.Command) {
	if k != nil {
		k.collectTouches()
		checked.CloseOpening()
	}
}
