package ur

import (
	"context"

	"github.com/urgo-project/urgo/ur/driver"
	"github.com/urgo-project/urgo/ur/internal/stream"
)

const counterSize = 8

func (q *Queue) writeValue(counter Memory, value int) error {
	return q.counting(counter, func(s *stream.Stream, word operand) error {
		return submitAs(s, func(impl driver.CounterQueue) error { return impl.WriteValue(word.span, value) })
	})
}

func (q *Queue) waitValue(counter Memory, value int) error {
	return q.counting(counter, func(s *stream.Stream, word operand) error {
		r, err := q.scope.context.holdRescuer(word.by)
		if err != nil {
			return err
		}
		defer r.leave()
		if err := submitAs(s, func(impl driver.CounterQueue) error { return impl.WaitValue(word.span, value) }); err != nil {
			return err
		}
		r.watch(s, word.span)
		return nil
	})
}

// counting checks a counter, and calls submit with a stream whose device can reach it, in the queue's
// order. Even a wait needs write access, because a closing context ends the wait by raising the
// counter: see rescue.go.
func (q *Queue) counting(counter Memory, submit func(*stream.Stream, operand) error) error {
	switch {
	case counter.size != counterSize:
		return argumentf("counter", ErrInvalidSize, "has %d bytes, not %d", counter.size, counterSize)
	case counter.Addr()%counterSize != 0:
		return argumentf("counter", ErrInvalidValue, "at %#x is not aligned to %d bytes", counter.Addr(), counterSize)
	case counter.Kind() == MemoryShared:
		return argumentf("counter", ErrInvalidMemObject, "is shared memory, which can move; use device or host memory")
	}
	if err := q.admit(CapabilityCounters); err != nil {
		return err
	}
	word, s, err := q.reach(counter, AccessReadWrite)
	if err != nil {
		return err
	}
	defer word.leave()
	if err := word.by.require(CapabilityCounters); err != nil {
		return err
	}
	return q.inOrder(s, func() error { return submit(s, word) })
}

// admit checks that the queue's device has a capability, and that its stream is not being captured. It
// is for commands that have a part on the host, which a graph would not repeat.
func (q *Queue) admit(capability Capability) error {
	if err := q.scope.device.require(capability); err != nil {
		return err
	}
	return q.stream.RefuseCapture()
}

// submitAs submits a command through I, one of the optional interfaces of a driver's queue.
func submitAs[I any](s *stream.Stream, command func(I) error) error {
	impl, err := extension[I](s.Impl())
	if err != nil {
		return err
	}
	return s.Submit(context.Background(), func(driver.Queue) error { return command(impl) })
}
