package adapter

import (
	"slices"
	"strings"

	"github.com/urgo-project/urgo/cmd/libur_adapter/internal/abi"
	"github.com/urgo-project/urgo/internal/settings"
)

// A backend is a vendor as Unified Runtime sees it. DPC++ wants a library for each, so its shims
// name theirs. The plain C library names none, and gets the platforms of all.
type backend struct {
	id       abi.Backend
	name     string // in URGO_ADAPTER
	target   string // of the images that it takes
	vendorID int
}

var backends = map[abi.Backend]backend{
	abi.BackendCUDA: {abi.BackendCUDA, settings.CUDA, "nvptx64", 0x10de},
	abi.BackendHIP:  {abi.BackendHIP, settings.HIP, "amdgcn", 0x1002},
}

// backendOf takes the name of one of urgo's adapters. Simulated devices run PTX, so they count as CUDA's.
func backendOf(name string) backend {
	if name == settings.HIP {
		return backends[abi.BackendHIP]
	}
	return backends[abi.BackendCUDA]
}

// title is what the adapter calls itself in a message.
func (a *adapter) title() string {
	if own, ok := backends[a.link.Backend]; ok {
		return "urgo's " + strings.ToUpper(own.name) + " adapter"
	}
	return "liburgo"
}

// backendID is the shim's backend or, if it names none, the one that all platforms share.
func (a *adapter) backendID() abi.Backend {
	if len(a.platforms) == 0 || slices.ContainsFunc(a.platforms, func(p *platform) bool { return p.backend != a.platforms[0].backend }) {
		return a.link.Backend
	}
	return a.platforms[0].backend.id
}
