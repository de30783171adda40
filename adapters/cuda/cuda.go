// Package cuda is the adapter for NVIDIA GPUs. It loads the driver's own library,
// version 11.0 or later, and needs neither cgo nor the CUDA toolkit.
//
//	rt, err := ur.Open(cuda.New())
//
// It works in each device's primary context, which it shares with the CUDA runtime.
package cuda

import (
	"cmp"

	"github.com/urgo-project/urgo/adapters/internal/gpu"
	"github.com/urgo-project/urgo/ur/driver"
)

// Option changes the adapter that [New] returns.
type Option struct{ library string }

// Library names the driver library to load. Without it, the adapter takes
// $URGO_CUDA_LIBRARY if that is set, and otherwise searches for libcuda.so.1.
func Library(path string) Option { return Option{library: path} }

// New returns the adapter. Nothing is loaded until a runtime opens it.
func New(options ...Option) driver.Adapter {
	var library string
	for _, option := range options {
		library = cmp.Or(option.library, library)
	}
	return gpu.New(&vendor, library)
}

var vendor = gpu.Vendor{
	Adapter:    "cuda",
	Platform:   "CUDA",
	Maker:      "NVIDIA",
	Variable:   "URGO_CUDA_LIBRARY",
	Oldest:     oldest,
	Codes:      codes,
	Search:     search,
	Decode:     func(number int) gpu.Version { return gpu.Release(number/1000, number%1000/10) },
	NewBackend: func(lib *gpu.Library) gpu.Backend { return &backend{lib: lib} },
}

// search adds to the loader's path the places where WSL, containers and NixOS put the driver.
func search() []string {
	return []string{
		"libcuda.so.1",
		"/usr/lib/wsl/lib/libcuda.so.1",
		"/usr/local/nvidia/lib64/libcuda.so.1",
		"/run/opengl-driver/lib/libcuda.so.1",
	}
}
