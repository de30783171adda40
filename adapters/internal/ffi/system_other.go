//go:build !linux || !(amd64 || arm64)

package ffi

import (
	"errors"
	"time"
)

// Supported reports whether this system can load GPU drivers.
const Supported = false

// Open fails on this system.
func Open(string) (Library, error) { return 0, errors.ErrUnsupported }

// IsOpen is false on this system.
func IsOpen(string) bool { return false }

// Find finds nothing on this system.
func (Library) Find(name string) Proc { return Proc{Name: name} }

// File knows no file on this system.
func (*Proc) File() string { return "" }

// Collect collects nothing on this system.
func Collect(iterate *Proc) ([]uintptr, Status) { return nil, Status{Proc: iterate} }

// Invoke is never reached, since no library loads.
func (f *Frame) Invoke() { panic("ffi: no library can be loaded on this system") }

// Watch does nothing on this system.
func (*Exit) Watch() {}

// Alloc fails on this system.
func Alloc(int) ([]byte, error) { return nil, errors.ErrUnsupported }

// Free fails on this system.
func Free([]byte) error { return errors.ErrUnsupported }

// Duplicate fails on this system.
func Duplicate(int) (int, error) { return -1, errors.ErrUnsupported }

// Descriptor only calls create on this system.
func Descriptor(create func() (int32, Status)) (int32, Status) { return create() }

// Nap sleeps for about d.
func Nap(d time.Duration) { time.Sleep(d) }
