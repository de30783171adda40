// Package abi is the memory that C and Go share: the types of Unified Runtime, which are
// generated, and those of shim/shim.h.
package abi

import (
	"sync/atomic"
	"unsafe"

	"github.com/urgo-project/urgo/internal/raw"
)

// Success is the result of a call that did not fail.
const Success Result = 0

// The calls from the shim that are not entry points.
const (
	CallPrepareThread = -1 - iota
	CallOpen
	CallDestroy
)

// Handle is the address of an [Object], or 0.
type Handle uintptr

// Kind tells the types of handle apart.
type Kind uint32

// Object is struct urgo_object.
type Object struct {
	Table      uintptr
	References atomic.Int32
	Kind       Kind
	// Extra is the address of a kernel's Signature, or of the next released event.
	Extra uintptr
}

// ArgumentKind is enum urgo_argument_kind.
type ArgumentKind uint32

// The values of ArgumentKind.
const (
	ArgumentUnset ArgumentKind = iota
	ArgumentValue
	ArgumentLocal
	ArgumentBuffer
)

// Argument is struct urgo_argument.
type Argument struct {
	Kind      ArgumentKind
	Access    MemFlags
	Size      int
	Value     *byte
	LocalSize Size
	Buffer    Handle
}

// Bytes returns the value.
func (a *Argument) Bytes() []byte { return unsafe.Slice(a.Value, a.Size) }

// Signature is struct urgo_signature.
type Signature struct {
	RequiredGroup [3]int
	// Arguments starts with a pointer and a length, which is all that C reads.
	Arguments []Argument
}

// Link is struct urgo_link.
type Link struct {
	Stamp    uint32
	Backend  Backend
	Table    uintptr
	Adapter  Handle
	Released atomic.Uintptr
	NoText   Text
	Trace    bool
}

// Failure is struct urgo_failure.
type Failure struct {
	Code    int32
	Message [2044]byte
}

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
