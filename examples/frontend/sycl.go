package main

import (
	"context"
	"errors"

	"github.com/urgo-project/urgo/ur"
)

// A buffer is data with no fixed home. Like SYCL's, it moves to whichever device uses
// it, and orders its users.
type buffer[T any] struct {
	memory  ur.USM[T]
	lastUse *ur.Event
}

func newBuffer[T any](q *ur.Queue, values []T) (*buffer[T], error) {
	memory, err := ur.AllocDevice[T](q.Context(), q.Device(), len(values))
	if err != nil {
		return nil, err
	}
	b := &buffer[T]{memory: memory}
	if err = ur.Write(q, memory, values); err == nil {
		err = b.release(q)
	}
	if err != nil {
		return nil, errors.Join(err, memory.Free())
	}
	return b, nil
}

// An accessor is a buffer of any type, as an argument of a kernel.
type accessor interface {
	acquire(q *ur.Queue) (ur.Arg, error)
	release(q *ur.Queue) error
}

// acquire puts q behind the buffer's last user, and the data on its device.
func (b *buffer[T]) acquire(q *ur.Queue) (ur.Arg, error) {
	if err := q.WaitFor(b.lastUse); err != nil || b.memory.Device() == q.Device() {
		return ur.Ptr(b.memory), err
	}
	moved, err := ur.AllocDevice[T](q.Context(), q.Device(), b.memory.Len())
	if err != nil {
		return ur.Arg{}, err
	}
	if err := ur.Copy(q, moved, b.memory); err != nil {
		return ur.Arg{}, errors.Join(err, moved.Free())
	}
	old := b.memory
	b.memory = moved
	return ur.Ptr(moved), old.Free() // the runtime keeps it until the copy has ended
}

// release makes q the buffer's last user.
func (b *buffer[T]) release(q *ur.Queue) error {
	event, err := q.Record()
	if err != nil {
		return err
	}
	if event, b.lastUse = b.lastUse, event; event == nil {
		return nil
	}
	return event.Close()
}

func (b *buffer[T]) read(ctx context.Context, q *ur.Queue) ([]T, error) {
	if err := q.WaitFor(b.lastUse); err != nil {
		return nil, err
	}
	values := make([]T, b.memory.Len())
	return values, ur.Read(ctx, q, values, b.memory)
}

// parallelFor launches a kernel whose parameters are the buffers, then the values.
func parallelFor(q *ur.Queue, kernel *ur.Kernel, n int, buffers []accessor, values ...ur.Arg) error {
	var args []ur.Arg
	for _, b := range buffers {
		arg, err := b.acquire(q)
		if err != nil {
			return err
		}
		args = append(args, arg)
	}
	err := q.Launch(kernel, ur.Range(n), append(args, values...)...)
	for _, b := range buffers {
		err = errors.Join(err, b.release(q))
	}
	return err
}
