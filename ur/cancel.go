package ur

import (
	"cmp"
	"sync/atomic"

	"github.com/urgo-project/urgo/ur/driver"
)

// cancels counts those of one stream. A driver tells only the waits that began
// before a cancel, but a read submits its copy a moment before it waits.
type cancels struct{ begun, ended atomic.Uint32 }

// since reports whether a cancel can have dropped what was submitted after ended was read.
func (c *cancels) since(ended uint32) bool { return c.begun.Load() != ended }

// A canceler is the driver's queue as Queue.Cancel sees it: with its helpers.
type canceler struct {
	driver.Queue
	stream *stream
}

func (c *canceler) Cancel() (err error) {
	// A helper goes first, or it would start its work when the queue's own is dropped.
	for _, helper := range c.stream.helpers.list() {
		if helper.device.Supports(CapabilityQueueCancel) && helper.device.health() == nil {
			err = cmp.Or(err, helper.cancel())
		}
	}
	return cmp.Or(err, c.stream.cancel())
}

func (s *stream) cancel() error {
	impl, err := extension[driver.CancelQueue](s.impl)
	if err == nil {
		s.cancels.begun.Add(1)
		defer s.cancels.ended.Add(1)
		err = impl.Cancel()
	}
	return s.device.blame(err)
}

// abandon cancels the unfinished work of a closing context, if the device can.
func (s *stream) abandon() error {
	if s.adopted || !s.device.Supports(CapabilityQueueCancel) {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed || s.drained() {
		return nil
	}
	s.context.canceled.Store(true)
	return s.cancel()
}
