package ffi

import "unsafe"

// This is how purego.SyscallN enters C, without its three copies of 32 arguments,
// which cost 3 % of a launch. purego still sets up the threads that C needs.
//
//go:linkname cgocall runtime.cgocall
func cgocall(function uintptr, arg unsafe.Pointer) int32

// trampolineAddr is set by the assembly.
var trampolineAddr uintptr

// Invoke is Run for a function that is known to exist. It is small enough to be inlined.
func (f *Frame) Invoke() { cgocall(trampolineAddr, unsafe.Pointer(f)) }
