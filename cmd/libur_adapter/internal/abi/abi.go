// Package abi is the memory that C and Go share: the types of Unified Runtime and those of
// the shim. Both are generated from spec/abi, with checks of their layouts.
package abi

import (
	"unsafe"

	"github.com/urgo-project/urgo/internal/raw"
)

// Success is the result of a call that did not fail.
const Success Result = 0

// Handle is the address of an [Object], or 0.
type Handle uintptr

// Kind tells the types of handle apart.
type Kind uint32

// Bytes returns the value.
func (a *Argument) Bytes() []byte { return unsafe.Slice(a.Value, a.Size) }

// Set stores as much of the message as fits.
func (f *Failure) Set(code int, message string) {
	f.Code = int32(code)
	f.Message[copy(f.Message[:len(f.Message)-1], message)] = 0
}

// Size is size_t.
type Size uint64

// MaxSize is more than any memory holds, and small enough to add to itself many times.
const MaxSize = 1 << 56

// Int returns the size, or MaxSize if it is larger.
func (s Size) Int() int { return int(min(s, MaxSize)) }

// Text is the address of a C string, or 0.
type Text uintptr

// String returns a copy of the text.
func (t Text) String() string {
	length := 0
	for t != 0 && *At[byte](uintptr(t) + uintptr(length)) != 0 {
		length++
	}
	return string(raw.Bytes(uintptr(t), length))
}

// At returns the value at an address that C gave.
func At[T any](addr uintptr) *T { return (*T)(raw.Pointer(addr)) }

// AddressOf returns the address to give C, for a value that is pinned.
func AddressOf[T any](value *T) uintptr { return uintptr(unsafe.Pointer(value)) }

// As returns the member of a union that has a type.
func As[Member, Union any](union *Union) *Member { return (*Member)(unsafe.Pointer(union)) }

// Array returns the values at an address that C gave, or nil for a null pointer.
func Array[T any](addr, count uintptr) []T { return Slice(At[T](addr), int(count)) }

// Slice is Array for a typed pointer.
func Slice[T any](first *T, count int) []T {
	if first == nil {
		return nil
	}
	return unsafe.Slice(first, count)
}

func sizeOf[T any]() uintptr { return uintptr(raw.SizeOf[T]()) }
