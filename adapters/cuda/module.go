package cuda

import (
	"runtime"
	"unsafe"

	"github.com/urgo-project/urgo/adapters/internal/ffi"
	"github.com/urgo-project/urgo/adapters/internal/gpu"
)

const maxBuildLog = 64 << 10

// Load prefers a library, whose kernels launch in one call. If that fails, a
// module is tried: it concerns one context alone, and its build is never put
// off, so it gives the compiler's log.
func (b *backend) Load(on ffi.Caller, image uintptr) (gpu.Module, error) {
	if b.contextFree {
		if handle, status := b.libraryLoad(on, image, 0, 0, 0, 0, 0, 0); status.OK() {
			if module, status := b.libraryModule(on, handle); status.OK() { // builds now, not on first use
				return library{b.lib.Module(module), b, handle}, nil
			}
			b.libraryUnload(on, handle)
		}
	}
	log := make([]byte, maxBuildLog)
	var pinner runtime.Pinner
	pinner.Pin(&log[0])
	defer pinner.Unpin()
	options := [...]int32{b.jitErrorLog, b.jitErrorLogSize}
	values := [len(options)]uintptr{uintptr(unsafe.Pointer(&log[0])), maxBuildLog}
	handle, status := b.moduleLoad(on, image, int32(len(options)), unsafe.Pointer(&options), unsafe.Pointer(&values))
	if !status.OK() {
		err := b.lib.Fail(status)
		err.BuildLog = ffi.Text(log)
		return nil, err
	}
	return b.lib.Module(handle), nil
}

// library is a CUlibrary, and its module in one context.
type library struct {
	gpu.Module
	backend *backend
	handle  uintptr
}

func (l library) Function(on ffi.Caller, name string) (f gpu.Function, status ffi.Status) {
	if f.Portable, status = l.backend.libraryKernel(on, l.handle, ffi.CString(name)); status.OK() {
		f.Handle, status = l.backend.kernelFunction(on, f.Portable)
	}
	return f, status
}

func (l library) Unload(on ffi.Caller) ffi.Status { return l.backend.libraryUnload(on, l.handle) }
