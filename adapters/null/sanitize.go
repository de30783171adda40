package null

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/urgo-project/urgo/adapters/null/internal/sanitizer"
	"github.com/urgo-project/urgo/ur/driver"
)

// Sanitize has the devices look for data races, uses of unset memory, integers passed for floats
// and stray accesses of the host. The first finding stops every device, and fails the program's
// next wait with an error that matches [driver.ErrDeviceFault]. See docs/sanitizer.md.
func Sanitize() Option {
	return editing("Sanitize", func(c *config) error {
		c.sanitize, c.warn = true, nil
		return nil
	})
}

// SanitizeWarn is [Sanitize], but prints each distinct finding once to w and goes on. So does a PTX kernel
// that reads out of bounds. Of the two options, the later one counts.
func SanitizeWarn(w io.Writer) Option {
	return editing("SanitizeWarn", func(c *config) error {
		if w == nil {
			return errors.New("the writer is nil")
		}
		c.sanitize, c.warn = true, w
		return nil
	})
}

// SanitizeSilence drops the findings of [Sanitize] and [SanitizeWarn] that involve certain kernels, and lets those
// read out of bounds. A pattern is for [path.Match] on the name in the image, such as "*cuda_parallel*".
func SanitizeSilence(kernels ...string) Option {
	kernels = slices.Clone(kernels)
	return editing("SanitizeSilence", func(c *config) error {
		for _, pattern := range kernels {
			if _, err := path.Match(pattern, ""); err != nil {
				return fmt.Errorf("%q: %w", pattern, err)
			}
		}
		c.silenced = append(c.silenced, kernels...)
		return nil
	})
}

// A checker connects a machine to its sanitizer. It holds a finding back until the program waits,
// so that the call which fails does not depend on timing.
type checker struct {
	*sanitizer.Sanitizer
	machine *machine
	backlog backlog
	// collecting is held while the host's stray accesses so far are judged, so that no other wait
	// returns before they have been.
	collecting sync.Mutex

	waiting  atomic.Int64 // counts the program's waits that are under way
	mu       sync.Mutex
	reported bool // the pending finding has stopped the devices
}

var (
	_ driver.SanitizingDevice = (*device)(nil)
	_ driver.Sanitizer        = (*checker)(nil)
)

func newChecker(m *machine, c *config) *checker {
	k := &checker{machine: m}
	found := func() {
		if k.waiting.Load() > 0 {
			_ = k.stop()
		}
	}
	k.Sanitizer = sanitizer.New(sanitizer.Options{Locate: k.locate, Warn: c.warn, Found: found, Silenced: c.silenced})
	_ = m.space.Sanitize() // on a system without page protection, all else works
	return k
}

func (d *device) Sanitizer() driver.Sanitizer {
	if d.machine.checker == nil {
		return nil
	}
	return d.machine.checker
}

// stop returns the pending finding, if any, and makes it the fault of every device.
func (k *checker) stop() error {
	if k.Pending() == "" {
		return nil
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	text := k.Pending()
	if text == "" {
		return nil
	}
	err := driver.Errorf(driver.ErrDeviceFault, "%s", text)
	for _, d := range k.machine.devices {
		d.engine.Load().Fail(err)
	}
	k.reported = true
	return err
}

// restart forgets a finding that the program has had, when a device gets a new engine.
func (k *checker) restart() {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.reported {
		k.reported = false
		k.Forget()
	}
}

// unreported returns a finding that no wait has followed, when the last device is released.
func (k *checker) unreported() error {
	k.collectTouches()
	k.mu.Lock()
	reported := k.reported
	k.mu.Unlock()
	if reported {
		return nil
	}
	return k.stop()
}

func (k *checker) NameQueue(q driver.Queue, name string) {
	if q := q.(*queue); !q.adopted {
		q.order.SetName(name)
	}
}

func (k *checker) WaitingForQueue(impl driver.Queue) driver.EndWait {
	q := impl.(*queue)
	end := q.order.End()
	// A Read submits its copies after the wait has begun, so the wait also covers what has ended
	// since.
	return k.wait(q.device, func() sanitizer.Point { return slices.Concat(end, q.order.Ended()) })
}

func (k *checker) WaitingForEvent(impl driver.Event) driver.EndWait {
	e := impl.(*event)
	if e.ipc != nil {
		return k.waitingForIPC(e)
	}
	at := e.recorded.Load()
	return k.wait(e.device, func() sanitizer.Point { return cmp.Or(at, &recording{}).point })
}

func (k *checker) wait(d *device, reached func() sanitizer.Point) driver.EndWait {
	k.waiting.Add(1)
	k.collectTouches()
	_ = k.stop()
	k.backlog.hurry() // the awaited kernel may be polling for another queue's write
	return func(ctx context.Context, complete bool) error {
		defer k.waiting.Add(-1)
		k.collectTouches()
		if complete {
			k.Waited(reached())
			k.backlog.settle(ctx)
		}
		if err := k.stop(); err != nil {
			_ = d.engine.Load().Err() // a fault promises that nothing is running
			return err
		}
		return nil
	}
}

func (k *checker) PassedInteger(impl driver.Kernel, param int) {
	if kernel := impl.(*kernel); kernel.takesFloat(param) {
		k.IntegerForFloat(kernel.name, param)
	}
}
