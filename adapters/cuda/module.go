package cuda

import (
	"runtime"
	"unsafe"

	"github.com/urgo-project/urgo/adapters/internal/ffi"
)

const maxBuildLog = 64 << 10

func (b *backend) Load(on ffi.Caller, image uintptr) (uintptr, error) {
	log := make([]byte, maxBuildLog)
	var pinner runtime.Pinner
	pinner.Pin(&log[0])
	defer pinner.Unpin()
	options := [...]int32{b.jitErrorLog, b.jitErrorLogSize}
	values := [len(options)]uintptr{uintptr(unsafe.Pointer(&log[0])), maxBuildLog}
	module, status := b.moduleLoad(on, image, int32(len(options)), unsafe.Pointer(&options), unsafe.Pointer(&values))
	if !status.OK() {
		err := b.lib.Fail(status)
		err.BuildLog = ffi.Text(log)
		return 0, err
	}
	return module, nil
}
