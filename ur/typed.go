package ur

import (
	"context"
	"math"
	"reflect"
	"unsafe"

	"github.com/urgo-project/urgo/internal/raw"
)

// USM is a view of memory as elements of T. Its Len, Slice and Host count elements, and the
// methods that it takes from [Memory], such as Size, still count bytes.
//
// T must have no Go pointers. The functions that allocate, view, write, read or fill a USM give
// [ErrInvalidValue] if it has.
type USM[T any] struct{ Memory }

// Len returns the number of elements.
func (u USM[T]) Len() int { return u.size / max(raw.SizeOf[T](), 1) }

// Slice returns the view of elements i up to j. If that is out of range, every call
// refuses the view with [ErrInvalidSize].
func (u USM[T]) Slice(i, j int) USM[T] {
	if i < 0 || j < i || j > u.Len() {
		return USM[T]{u.Memory.Slice(-1, -1)}
	}
	return USM[T]{u.Memory.Slice(i*raw.SizeOf[T](), j*raw.SizeOf[T]())}
}

// Host returns host or shared memory as a slice of Len elements, which must not be used after Free.
// It gives [ErrInvalidMemObject] for device memory and for freed memory.
func (u USM[T]) Host() ([]T, error) {
	if _, err := View[T](u.Memory); err != nil {
		return nil, err
	}
	data, err := u.Memory.Host()
	if err != nil {
		return nil, err
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), u.Len()), nil
}

// View treats memory as elements of T, without copying. It gives [ErrInvalidSize] unless the memory
// holds a whole number of them, [ErrInvalidValue] unless its address is aligned for T, and
// [ErrInvalidMemObject] if it has been freed.
func View[T any](m Memory) (USM[T], error) {
	if err := checkElement[T](); err != nil {
		return USM[T]{}, err
	}
	if flaw := m.hold(m.where()); flaw != flawless {
		return USM[T]{}, flaw.explain("memory", ErrInvalidMemObject)
	}
	m.leave()
	switch t := reflect.TypeFor[T](); {
	case m.size%int(t.Size()) != 0:
		return USM[T]{}, argumentf("memory", ErrInvalidSize, "has %d bytes, which is no whole number of %v", m.size, t)
	case m.Addr()%uintptr(t.Align()) != 0:
		return USM[T]{}, argumentf("memory", ErrInvalidValue, "at %#x is not aligned for %v", m.Addr(), t)
	}
	return USM[T]{m}, nil
}

func checkElement[T any]() error {
	if err := raw.Plain(reflect.TypeFor[T]()); err != nil {
		return failf(ErrInvalidValue, "%v", err)
	}
	return nil
}

// AllocHost is [Context.AllocHost] for n elements, not bytes.
func AllocHost[T any](c *Context, n int, flags ...AllocFlags) (USM[T], error) {
	return allocTyped[T](CallContextAllocHost, c.where(), n, func(size int) (Memory, error) { return c.AllocHost(size, flags...) })
}

// AllocDevice is [Context.AllocDevice] for n elements, not bytes.
func AllocDevice[T any](c *Context, device *Device, n int, flags ...AllocFlags) (USM[T], error) {
	return allocTyped[T](CallContextAllocDevice, c.where(), n, func(size int) (Memory, error) { return c.AllocDevice(device, size, flags...) })
}

// AllocShared is [Context.AllocShared] for n elements, not bytes.
func AllocShared[T any](c *Context, device *Device, n int, flags ...AllocFlags) (USM[T], error) {
	return allocTyped[T](CallContextAllocShared, c.where(), n, func(size int) (Memory, error) { return c.AllocShared(device, size, flags...) })
}

// Alloc is [Queue.Alloc] for n elements, not bytes.
func Alloc[T any](q *Queue, n int) (USM[T], error) {
	return allocTyped[T](CallQueueAlloc, q.where(), n, q.Alloc)
}

func allocTyped[T any](call Call, in *scope, n int, allocate func(size int) (Memory, error)) (USM[T], error) {
	err := checkElement[T]()
	if err == nil && (n < 1 || n > math.MaxInt/raw.SizeOf[T]()) {
		err = argumentf("n", ErrInvalidUSMSize, "is %d, but must be from 1 to %d", n, math.MaxInt/raw.SizeOf[T]())
	}
	if err != nil {
		return USM[T]{}, invocation{call, in}.failed(err)
	}
	m, err := allocate(n * raw.SizeOf[T]())
	return USM[T]{m}, err
}

// Write is [Queue.Write] for elements. It gives [ErrInvalidSize] unless len(src) is dst.Len().
func Write[T any](q *Queue, dst USM[T], src []T) error {
	if err := checkElement[T](); err != nil {
		return invocation{CallQueueWrite, q.where()}.failed(err)
	}
	return q.Write(dst.Memory, raw.BytesOf(src))
}

// Read is [Queue.Read] for elements. It gives [ErrInvalidSize] unless len(dst) is src.Len().
func Read[T any](ctx context.Context, q *Queue, dst []T, src USM[T]) error {
	if err := checkElement[T](); err != nil {
		return invocation{CallQueueRead, q.where()}.failed(err)
	}
	return q.Read(ctx, raw.BytesOf(dst), src.Memory)
}

// Copy is [Queue.Copy] for elements. It gives [ErrInvalidSize] unless both have the same Len.
func Copy[T any](q *Queue, dst, src USM[T]) error { return q.Copy(dst.Memory, src.Memory) }

// Fill is [Queue.Fill] that sets every element of dst to value.
func Fill[T any](q *Queue, dst USM[T], value T) error {
	if err := checkElement[T](); err != nil {
		return invocation{CallQueueFill, q.where()}.failed(err)
	}
	return q.Fill(dst.Memory, raw.BytesOf([]T{value}))
}
