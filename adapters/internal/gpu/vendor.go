// Package gpu implements ur/driver once for CUDA and HIP. Calls that the two have
// in common go through the generated [Functions]; the rest through a [Backend].
package gpu

import (
	"fmt"
	"math"
	"sync"
	"unsafe"

	"github.com/urgo-project/urgo/adapters/internal/ffi"
	"github.com/urgo-project/urgo/ur/driver"
)

// Vendor describes one vendor's library, and remembers those that the process has loaded.
type Vendor struct {
	Adapter  string // the adapter's name
	Platform string // the API's name
	Maker    string // the company's name
	Variable string // the environment variable that replaces the search
	Oldest   Version
	Codes    []Code

	// Search lists the paths and sonames to try, in order.
	Search func() []string
	// Decode reads the number that the library gives as its version.
	Decode func(number int) Version
	// NewBackend returns the vendor's half of a library that is not yet resolved.
	NewBackend func(*Library) Backend

	loaded sync.Map // ffi.Library to *Library
}

// Backend is what the vendors do differently. A context is what a thread makes
// current to work on a device.
type Backend interface {
	// Symbols and SetConstants are generated.
	Symbols(shared *Functions) []Symbol
	SetConstants(shared *Constants, version Version)

	// Rules is called once, when symbols and constants are in place.
	Rules() Rules
	// ErrorName returns the library's name for a code, if it has one.
	ErrorName(code int32) string
	// Identify sets the architecture, and corrects what else it must.
	Identify(device int32, info *driver.DeviceInfo) error

	Retain(device int32) (context uintptr, err error)
	Release(device int32) error
	// Enter returns the Caller that makes a context current for each call, and
	// has next make the call on that thread.
	Enter(context uintptr, next ffi.Caller) ffi.Caller
	// Imply is the fastest form of Enter for calls on a created stream or event.
	Imply(context uintptr, next ffi.Caller) ffi.Caller
	// Push makes a context current on a locked thread, until Pop is given what it returns.
	Push(context uintptr) (previous uintptr, status ffi.Status)
	Pop(previous uintptr) ffi.Status
	// Owns reports whether a created stream belongs to a context.
	Owns(context, stream uintptr) (bool, error)

	Copy(on ffi.Caller, dst, src uintptr, size int, stream uintptr) ffi.Status
	Copy2D(on ffi.Caller, dst, src uintptr, rect driver.Rect, stream uintptr) ffi.Status
	// WaitValue has a stream wait until a counter holds at least a value.
	WaitValue(on ffi.Caller, stream, counter uintptr, value int) ffi.Status
	// Pointer describes any address but 0. An unknown one is no error.
	Pointer(addr uintptr) (Pointer, error)

	EnablePeer(on ffi.Caller, peerContext uintptr) ffi.Status
	DisablePeer(on ffi.Caller, peerContext uintptr) ffi.Status

	// Load loads an image that ends with NUL and stays valid until the unload.
	Load(on ffi.Caller, image uintptr) (module uintptr, err error)

	// LaunchNode describes a launch for a graph. params is the address of its argument list.
	LaunchNode(function uintptr, grid driver.Grid, params uintptr) unsafe.Pointer
	AddCopy(on ffi.Caller, at NodePosition, dst, src driver.Span) (node uintptr, status ffi.Status)
	AddFill(on ffi.Caller, at NodePosition, dst driver.Span, pattern uint32, width int) (node uintptr, status ffi.Status)
}

// Version is a release as major*1000 + minor.
type Version int

// Release returns the version major.minor.
func Release(major, minor int) Version { return Version(major*1000 + minor) }

// String returns major.minor.
func (v Version) String() string { return fmt.Sprintf("%d.%d", v/1000, v%1000) }

// Versions is the releases from Since up to but not including Until. Zero leaves an end open.
type Versions struct{ Since, Until Version }

// Contain reports whether v is in the range.
func (r Versions) Contain(v Version) bool { return r.Since <= v && (r.Until == 0 || v < r.Until) }

// Symbol is one name under which some versions export a function.
type Symbol struct {
	Proc       *ffi.Proc
	Name       string
	Versions   Versions
	Optional   bool
	Probed     bool              // no version promises it
	Capability driver.Capability // what is lost without the function
}

// Code maps a vendor's failure to a portable result.
type Code struct {
	Value  int32
	Name   string
	Result driver.Result
}

// Absent is the value of a constant that a library does not have.
const Absent = math.MinInt32 + 1
