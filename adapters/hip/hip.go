// Package hip is the adapter for AMD GPUs. One binary loads the HIP runtime of any
// ROCm release from 5.2 on, and needs neither cgo nor ROCm's headers.
//
//	rt, err := ur.Open(hip.New())
package hip

import (
	"cmp"

	"github.com/urgo-project/urgo/adapters/internal/gpu"
	"github.com/urgo-project/urgo/adapters/internal/rocm"
	"github.com/urgo-project/urgo/ur/driver"
)

// Option changes the adapter that [New] returns.
type Option struct{ library string }

// Library names the runtime library to load. Without it, the adapter takes
// $URGO_HIP_LIBRARY if that is set, and otherwise searches for libamdhip64.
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
	Adapter:  "hip",
	Platform: "HIP",
	Maker:    "AMD",
	Variable: "URGO_HIP_LIBRARY",
	Oldest:   oldest,
	Codes:    codes,
	Search:   func() []string { return rocm.Search("libamdhip64") },
	// The rest of the number counts builds, and says nothing about their order.
	Decode:     func(number int) gpu.Version { return gpu.Release(number/10_000_000, number/100_000%100) },
	NewBackend: func(lib *gpu.Library) gpu.Backend { return &backend{lib: lib} },
}
