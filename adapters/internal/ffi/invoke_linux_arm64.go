package ffi

import "github.com/ebitengine/purego"

// Invoke is Run for a function that is known to exist.
func (f *Frame) Invoke() { f.returned, _, _ = purego.SyscallN(f.proc.Addr, f.Args[:f.nArgs]...) }
