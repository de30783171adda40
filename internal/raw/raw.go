// Package raw reaches memory that Go does not manage, and the bytes of plain values.
package raw

import (
	"fmt"
	"reflect"
	"runtime"
	"sync"
	"unsafe"
)

// Pointer converts the address of memory outside Go's heap.
func Pointer(addr uintptr) unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&addr)) }

// Bytes returns size bytes of memory outside Go's heap.
func Bytes(addr uintptr, size int) []byte { return unsafe.Slice((*byte)(Pointer(addr)), size) }

// BytesOf returns the bytes of values, whose type must be Plain.
func BytesOf[T any](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*SizeOf[T]())
}

// SizeOf returns the size of T in bytes.
func SizeOf[T any]() int {
	var value T
	return int(unsafe.Sizeof(value))
}

var verdicts sync.Map // reflect.Type to error, for the types that take a walk

// Plain returns an error unless t has a size and holds no Go pointers, so that
// its bytes mean the same outside Go's heap.
func Plain(t reflect.Type) error {
	if isNumeric(t) {
		return nil
	}
	verdict, ok := verdicts.Load(t)
	if !ok {
		switch {
		case hasPointers(t):
			verdict = fmt.Errorf("type %v holds Go pointers", t)
		case t.Size() == 0:
			verdict = fmt.Errorf("type %v has no size", t)
		}
		verdicts.Store(t, verdict)
	}
	err, _ := verdict.(error)
	return err
}

func isNumeric(t reflect.Type) bool {
	kind := t.Kind()
	return reflect.Bool <= kind && kind <= reflect.Complex128
}

func hasPointers(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return t.Len() > 0 && hasPointers(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if hasPointers(field.Type) {
				return true
			}
		}
		return false
	}
	return !isNumeric(t)
}

// InGo reports whether p points at memory that Go manages: its heap, or a package variable.
func InGo(p *byte) (managed bool) {
	// The runtime offers no way to ask this. It does refuse, with a panic, to attach a cleanup to
	// any other memory.
	defer func() { managed = recover() == nil }()
	runtime.AddCleanup(p, func(int) {}, 0).Stop()
	return true
}
