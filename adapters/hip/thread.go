package hip

import (
	"runtime"

	"github.com/urgo-project/urgo/adapters/internal/ffi"
)

// HIP has no contexts to make or count: a device's ordinal serves as one.

func (*backend) Retain(device int32) (uintptr, error) { return uintptr(device), nil }
func (*backend) Release(int32) error                  { return nil }

func (b *backend) Enter(context uintptr, next ffi.Caller) ffi.Caller {
	return &guarded{b, int32(context), next}
}

func (b *backend) Imply(context uintptr, next ffi.Caller) ffi.Caller { return b.Enter(context, next) }

func (b *backend) Push(context uintptr) (uintptr, ffi.Status) {
	if b.lib.Exit.Begun() {
		return 0, ffi.Status{Code: deinitialized, Proc: &b.setDeviceProc}
	}
	previous, status := b.currentDevice(direct)
	if status.OK() {
		status = b.setDevice(direct, int32(context))
	}
	if !status.OK() {
		b.takeError(direct)
	}
	return uintptr(previous), status
}

func (b *backend) Pop(previous uintptr) ffi.Status {
	_, status := b.Push(previous)
	return status
}

func (b *backend) Owns(context, stream uintptr) (bool, error) {
	return b.streamDevice(b.rules.Anywhere, stream) == int32(context), nil
}

// direct serves the calls that read and restore a thread's state.
var direct ffi.Direct

const anyDevice = -1

// deinitialized is hipErrorDeinitialized.
const deinitialized = 4

// guarded makes a device current for the length of one call, and leaves the
// thread's current device and last error as other code left them.
type guarded struct {
	backend *backend
	device  int32
	next    ffi.Caller
}

func (g *guarded) Call(frame *ffi.Frame) ffi.Status {
	// CUDA refuses a call after its exit handlers. HIP would crash.
	if g.backend.lib.Exit.Begun() {
		return frame.Refuse(deinitialized)
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if g.backend.peekError(direct).OK() {
		return g.callHere(frame)
	}
	// HIP has no call that restores a thread's last error. To keep other code's, our call runs on
	// another thread.
	var status ffi.Status
	ffi.Elsewhere(func() { status = g.callHere(frame) })
	return status
}

func (g *guarded) callHere(frame *ffi.Frame) ffi.Status {
	status := g.callOnDevice(frame)
	if !status.OK() {
		g.backend.takeError(direct)
	}
	return status
}

func (g *guarded) callOnDevice(frame *ffi.Frame) ffi.Status {
	if g.device == anyDevice {
		return g.next.Call(frame)
	}
	b := g.backend
	previous, status := b.currentDevice(direct)
	if !status.OK() {
		return status
	}
	if previous == g.device {
		return g.next.Call(frame)
	}
	status = b.setDevice(direct, g.device)
	if status.OK() {
		status = g.next.Call(frame)
	}
	if !b.setDevice(direct, previous).OK() { // the call's own outcome matters more: it may have made something
		b.takeError(direct)
	}
	return status
}
