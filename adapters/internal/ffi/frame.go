// Package ffi loads C libraries and calls them without cgo and without allocating.
package ffi

import (
	"bytes"
	"runtime"
	"slices"
	"sync"
	"unsafe"

	"github.com/urgo-project/urgo/internal/raw"
)

const maxArgs = 16

// Library is a loaded C library.
type Library uintptr

// Proc is a C function. Its Addr is 0 if the library lacks it.
type Proc struct {
	Addr uintptr
	Name string
}

// Found reports whether the function can be called.
func (p *Proc) Found() bool { return p.Addr != 0 }

// Status is the code that a call returned, with 0 for success.
type Status struct {
	Code int32
	Proc *Proc
}

// OK reports whether the call succeeded.
func (s Status) OK() bool { return s.Code == 0 }

// A Caller runs a prepared call in the thread state that it needs. It returns
// the status of the call, or that of a failure to set that state up.
type Caller interface {
	Call(frame *Frame) Status
}

// An Optimist is a Caller that first tries a call without preparing the thread, and prepares it only
// if that fails. Code whose speed matters can make the first try itself, with Frame.Invoke.
type Optimist interface {
	Caller
	// Retry takes the status of a first try that has failed, and returns what Call would have.
	Retry(frame *Frame, status Status) Status
}

// Direct is the Caller that prepares nothing.
type Direct struct{}

// Call runs the frame.
func (Direct) Call(frame *Frame) Status { return frame.Run() }

// Frame holds one call's arguments and results. Frames are pooled, because all
// that C sees must be on the heap: a goroutine's stack can move.
type Frame struct {
	proc     *Proc
	nArgs    int
	nHeld    int
	returned uintptr
	list     []unsafe.Pointer
	// Args holds the words that the function gets.
	Args [maxArgs]uintptr
	outs [maxArgs]uintptr
	held [maxArgs]unsafe.Pointer
}

var frames = sync.Pool{New: func() any { return new(Frame) }}

// NewFrame returns a frame for one call of a function, whose Args the caller then sets.
func NewFrame(proc *Proc, nArgs int) *Frame {
	f := frames.Get().(*Frame)
	f.Bind(proc, nArgs)
	return f
}

// Bind sets the function that a frame calls. It is for code that keeps a frame of its own on the heap,
// and so saves taking one from the pool.
func (f *Frame) Bind(proc *Proc, nArgs int) { f.proc, f.nArgs, f.returned = proc, nArgs, 0 }

// Release ends the frame's use.
func (f *Frame) Release() {
	for ; f.nHeld > 0; f.nHeld-- {
		f.held[f.nHeld-1] = nil
	}
	frames.Put(f)
}

// Out returns the address of a zeroed slot for the result of parameter i.
func (f *Frame) Out(i int) uintptr { return f.InOut(i, 0) }

// InOut is Out for a slot that the call also reads.
func (f *Frame) InOut(i int, value uintptr) uintptr {
	f.outs[i] = value
	return uintptr(unsafe.Pointer(&f.outs[i]))
}

// Result returns what the call stored through Out(i).
func (f *Frame) Result(i int) uintptr { return f.outs[i] }

// Returned returns the call's whole return value.
func (f *Frame) Returned() uintptr { return f.returned }

// Hold keeps Go memory alive and in place until Release, and returns its address.
func (f *Frame) Hold(p unsafe.Pointer) uintptr {
	f.held[f.nHeld] = p
	f.nHeld++
	return uintptr(p)
}

// PointAt returns the address of a list of pointers, one to each offset of
// packed. The list lasts until Release.
func (f *Frame) PointAt(packed []byte, offsets []int) uintptr {
	f.list = Pointers(f.list[:0], packed, offsets)
	return uintptr(unsafe.Pointer(unsafe.SliceData(f.list)))
}

// Pointers appends to list a pointer to each offset of packed.
func Pointers(list []unsafe.Pointer, packed []byte, offsets []int) []unsafe.Pointer {
	for _, offset := range offsets {
		list = append(list, unsafe.Pointer(unsafe.SliceData(packed[offset:])))
	}
	return list
}

// InsertStruct passes a struct of more than 16 bytes by value, as the parameter
// at index. Args must hold all the others, which are at most five.
func (f *Frame) InsertStruct(index int, value []byte) {
	const registers = 6
	words := make([]uintptr, len(value)/8)
	copy(raw.BytesOf(words), value)
	if runtime.GOARCH == "arm64" { // the callee gets the address of a copy
		f.nArgs = len(slices.Insert(f.Args[:f.nArgs], index, f.Hold(unsafe.Pointer(&words[0]))))
		return
	}
	// On amd64 the struct goes on the stack, as do the words that find no register.
	f.nArgs = registers + copy(f.Args[registers:], words)
}

// Run makes the prepared call on the current thread.
func (f *Frame) Run() Status {
	if !f.proc.Found() {
		panic("ffi: call of the missing function " + f.proc.Name)
	}
	f.Invoke()
	return f.Status()
}

// Status returns the outcome of Invoke.
func (f *Frame) Status() Status { return Status{int32(f.returned), f.proc} }

// Refuse returns the status of a prepared call that must not be made.
func (f *Frame) Refuse(code int32) Status { return Status{code, f.proc} }

// Elsewhere runs work on another thread and waits for it, so that the caller's
// thread-local state stays as it is. No other code relies on the state of that
// thread, or it would have locked it.
func Elsewhere(work func()) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	done := make(chan struct{})
	go func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(done)
		work()
	}()
	<-done
}

// CString returns a copy of text that ends with NUL.
func CString(text string) unsafe.Pointer {
	return unsafe.Pointer(unsafe.StringData(text + "\x00"))
}

// Text returns what a buffer holds before its first NUL.
func Text(buffer []byte) string {
	text, _, _ := bytes.Cut(buffer, []byte{0})
	return string(text)
}

// TextAt copies the C string at an address, which may be 0.
func TextAt(addr uintptr) string {
	if addr == 0 {
		return ""
	}
	size := 0
	for *(*byte)(raw.Pointer(addr + uintptr(size))) != 0 {
		size++
	}
	return string(raw.Bytes(addr, size))
}
