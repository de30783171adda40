//go:build unix

// Package adapter is the smallest adapter that passes the conformance suite: one device
// made of host memory, with no optional capability. It runs each command as it is
// submitted. Package ur does all the checking, so an adapter only translates.
package adapter

import (
	"context"
	"encoding/binary"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/urgo-project/urgo/ur/driver"
)

// New returns the adapter.
func New() driver.Adapter { return adapter{} }

type (
	adapter  struct{}
	platform struct{}
	device   struct{}
	queue    struct{}
	event    struct{}
)

func (adapter) Open() ([]driver.Platform, error) { return []driver.Platform{platform{}}, nil }
func (adapter) Info() driver.AdapterInfo         { return driver.AdapterInfo{Name: "host", Simulated: true} }

func (platform) Devices() []driver.Device { return []driver.Device{device{}} }
func (platform) Info() driver.PlatformInfo {
	return driver.PlatformInfo{Name: "Host memory", Vendor: "Example", Version: "1"}
}

const memorySize = 1 << 30

func (device) Info() driver.DeviceInfo {
	unsupported := map[driver.Capability]string{}
	for _, c := range driver.CapabilityValues() {
		unsupported[c] = "the example has only the core"
	}
	return driver.DeviceInfo{
		Name: "Host memory (simulated)", Vendor: "Example", Architecture: "host", Simulated: true, MemorySize: memorySize,
		PCIAddress: "0000:00:00.0", UUID: driver.UUID{1},
		ComputeUnits: 1, SubGroupSize: 1, MaxGroupSize: 1, MaxGroupDims: [3]int{1, 1, 1}, MaxGroups: [3]int{1, 1, 1},
		Unsupported: unsupported,
	}
}

func (device) Retain() error                       { return nil }
func (device) Release() error                      { return nil }
func (device) AvailableMemory() (int, error)       { return memorySize - int(allocated.Load()), nil }
func (device) NewQueue() (driver.Queue, error)     { return queue{}, nil }
func (device) NewEvent(bool) (driver.Event, error) { return event{}, nil }

var allocated atomic.Int64

// charge counts device memory, and reports whether it all fits.
func charge(kind driver.MemoryKind, size int) bool {
	return kind != driver.MemoryDevice || allocated.Add(int64(size)) < memorySize
}

func (device) Alloc(request driver.AllocRequest) (uintptr, error) {
	if !charge(request.Kind, request.Size) {
		charge(request.Kind, -request.Size)
		return 0, driver.Errorf(driver.ErrOutOfDeviceMemory, "no room for %d bytes", request.Size)
	}
	memory, err := unix.MmapPtr(-1, 0, nil, uintptr(request.Size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		charge(request.Kind, -request.Size)
		return 0, driver.Errorf(driver.ErrOutOfHostMemory, "mmap: %v", err)
	}
	return uintptr(memory), nil
}

func (device) Free(memory driver.Span) error {
	charge(memory.Kind, -memory.Size)
	return unix.MunmapPtr(unsafe.Pointer(&bytesOf(memory)[0]), uintptr(memory.Size))
}

func bytesOf(span driver.Span) []byte {
	return unsafe.Slice(*(**byte)(unsafe.Pointer(&span.Addr)), span.Size)
}

func (queue) Copy(dst, src driver.Span) error {
	copy(bytesOf(dst), bytesOf(src))
	return nil
}

func (queue) Copy2D(dst, src driver.Span, rect driver.Rect) error {
	for row := range rect.Height {
		copy(bytesOf(dst)[row*rect.DstPitch:], bytesOf(src)[row*rect.SrcPitch:][:rect.Width])
	}
	return nil
}

func (queue) Fill(dst driver.Span, pattern uint32, width int) error {
	unit := binary.LittleEndian.AppendUint32(nil, pattern)[:width]
	for rest := bytesOf(dst); len(rest) > 0; {
		rest = rest[copy(rest, unit):]
	}
	return nil
}

// Every command has finished by the time that its call returns, so nothing ever waits.

func (queue) Record(driver.Event) error    { return nil }
func (queue) WaitFor(driver.Event) error   { return nil }
func (queue) Finish(context.Context) error { return nil }
func (queue) Idle() (bool, error)          { return true, nil }
func (queue) Close() error                 { return nil }

func (event) Done() (bool, error)        { return true, nil }
func (event) Wait(context.Context) error { return nil }
func (event) Close() error               { return nil }
