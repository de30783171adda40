package cuda

import (
	"runtime"

	"github.com/urgo-project/urgo/adapters/internal/ffi"
	"github.com/urgo-project/urgo/adapters/internal/gpu"
)

// impliedSince is the release from which a launch takes its context from its stream.
const impliedSince gpu.Version = 12000

func (b *backend) Retain(device int32) (uintptr, error) {
	context, status := b.retainPrimary(direct, device)
	return context, b.lib.Check(status)
}

func (b *backend) Release(device int32) error { return b.lib.Check(b.releasePrimary(direct, device)) }

func (b *backend) Enter(context uintptr, next ffi.Caller) ffi.Caller {
	return &entered{b, context, next}
}

func (b *backend) Imply(context uintptr, next ffi.Caller) ffi.Caller {
	if b.lib.Release >= impliedSince {
		return &implied{entered{b, context, next}}
	}
	return b.Enter(context, next)
}

// Push returns 0 as the previous context, since CUDA keeps a stack of them itself.
func (b *backend) Push(context uintptr) (uintptr, ffi.Status) {
	return 0, b.pushContext(direct, context)
}

func (b *backend) Pop(uintptr) ffi.Status {
	_, status := b.popContext(direct)
	return status
}

func (b *backend) Owns(context, stream uintptr) (bool, error) {
	owner, status := b.streamContext(b.Enter(context, direct), stream)
	return owner == context, b.lib.Check(status)
}

// entered is the Caller that makes a context current for the length of one call.
type entered struct {
	backend *backend
	context uintptr
	next    ffi.Caller
}

func (e *entered) Call(frame *ffi.Frame) ffi.Status {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if status := e.backend.pushContext(direct, e.context); !status.OK() {
		return status
	}
	status := e.next.Call(frame)
	e.backend.popContext(direct) // the call's own outcome matters more: it may have made something
	return status
}

// implied is the Caller that makes no context current, and lets the driver take it from the call's
// stream or event, which is faster. A driver that wants one all the same, as for a copy across two
// mappings, refuses the call before doing anything. The call is then made again with the context.
type implied struct{ entered }

func (i *implied) Call(frame *ffi.Frame) ffi.Status { return i.Retry(frame, i.next.Call(frame)) }

func (i *implied) Retry(frame *ffi.Frame, status ffi.Status) ffi.Status {
	switch b := i.backend; status.Code {
	case b.invalidContext, b.contextDestroyed, b.invalidHandle, b.lib.InvalidValue:
		return i.entered.Call(frame)
	default:
		return status
	}
}
