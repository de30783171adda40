package ffi

import "github.com/ebitengine/purego"

func (f *Frame) invoke() { f.returned, _, _ = purego.SyscallN(f.proc.Addr, f.Args[:f.nArgs]...) }
