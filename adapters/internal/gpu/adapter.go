package gpu

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/urgo-project/urgo/adapters/internal/ffi"
	"github.com/urgo-project/urgo/ur/driver"
)

type adapter struct {
	vendor  *Vendor
	library string

	mu   sync.Mutex
	info driver.AdapterInfo
}

// New returns an adapter, and does no work. A library replaces the environment variable and the search.
func New(vendor *Vendor, library string) driver.Adapter {
	return &adapter{vendor: vendor, library: library, info: driver.AdapterInfo{Name: vendor.Adapter}}
}

func (a *adapter) Info() driver.AdapterInfo {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.info.Clone()
}

func (a *adapter) Open() (platforms []driver.Platform, err error) {
	if !ffi.Supported {
		return nil, driver.Errorf(driver.ErrUnsupportedFeature, "%s needs Linux on amd64 or arm64, not %s/%s",
			a.vendor.Platform, runtime.GOOS, runtime.GOARCH)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.info = driver.AdapterInfo{Name: a.vendor.Adapter}
	// The caller's thread loads the library, as a C program's main thread would have. HIP 6.3
	// crashes at exit on any thread that has called it but did not load it.
	handle, err := a.find()
	if err != nil {
		return nil, err
	}
	ffi.Elsewhere(func() { platforms, err = a.start(handle) })
	return platforms, err
}

func (a *adapter) start(handle ffi.Library) ([]driver.Platform, error) {
	lib, err := a.vendor.load(handle)
	if !strings.Contains(a.info.Library, "/") && lib.VersionProc.Found() {
		a.info.Library = cmp.Or(lib.VersionProc.File(), a.info.Library)
	}
	place := a.info.Library
	if lib.Release != 0 {
		a.info.Version = lib.Release.String()
		place = fmt.Sprintf("%s %v in %s", a.vendor.Platform, lib.Release, place)
	}
	a.info.Quirks, a.info.LostDevices = lib.rules.Quirks, lib.lost
	if err != nil {
		return nil, within(place, err)
	}
	return []driver.Platform{platform{lib}}, nil
}

// find loads the first candidate that the loader accepts.
func (a *adapter) find() (ffi.Library, error) {
	candidates := []string{cmp.Or(a.library, os.Getenv(a.vendor.Variable))}
	if candidates[0] == "" {
		candidates = a.vendor.Search()
		// Handles mix with other code's only if both use one library.
		if i := slices.IndexFunc(candidates, ffi.IsOpen); i >= 0 {
			candidates = candidates[i:]
		}
	}
	var tried []string
	for _, path := range candidates {
		a.info.Searched = append(a.info.Searched, path)
		handle, err := ffi.Open(path)
		if err == nil {
			a.info.Library = path
			return handle, nil
		}
		// A file that is there but does not load, say for want of a dependency, is news.
		if reason := strings.TrimPrefix(err.Error(), path+": "); reason != noSuchLibrary {
			path += " (" + reason + ")"
		}
		tried = append(tried, path)
	}
	return 0, driver.Errorf(driver.ErrLibraryNotFound, "tried %s", strings.Join(tried, ", "))
}

const noSuchLibrary = "cannot open shared object file: No such file or directory"

type platform struct{ lib *Library }

func (p platform) Info() driver.PlatformInfo {
	return driver.PlatformInfo{Name: p.lib.vendor.Platform, Vendor: p.lib.vendor.Maker, Version: p.lib.Release.String()}
}

func (p platform) Devices() []driver.Device {
	var devices []driver.Device
	for _, d := range p.lib.devices {
		if d != nil {
			devices = append(devices, d)
		}
	}
	return devices
}
