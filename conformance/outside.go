package conformance

import (
	"errors"
	"os"
	"unsafe"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/ur"
	"github.com/urgo-project/urgo/ur/driver"
)

// This file plays what lies outside the runtime: other code, and the system.

// driverOf retains the driver's own device, which is how a spec acts as other code.
func (r *rig) driverOf(d *ur.Device) driver.Device {
	GinkgoHelper()
	device := must(r.adapter.Open())[0].Devices()[d.Index()]
	Expect(device.Retain()).To(Succeed())
	r.later(device.Release)
	return device
}

// foreignMemory allocates behind the runtime's back.
func (r *rig) foreignMemory(kind ur.MemoryKind, d *ur.Device, size int) uintptr {
	GinkgoHelper()
	if kind == ur.MemoryShared {
		r.need(ur.CapabilityUSMShared)
	}
	device := r.driverOf(d)
	addr := must(device.Alloc(driver.AllocRequest{Kind: kind, Size: size}))
	r.later(func() error { return device.Free(driver.Span{Addr: addr, Size: size, Kind: kind}) })
	return addr
}

// system is must for a call of the system, which skips the spec where there is no such call.
func system[T any](value T, err error) T {
	GinkgoHelper()
	if errors.Is(err, errors.ErrUnsupported) {
		Skip(err.Error())
	}
	return must(value, err)
}

// pages returns memory as C would allocate it. It outlasts the spec's runtimes.
func (t *trial) pages(size int) []byte {
	GinkgoHelper()
	pages, unmap, err := mapPages(size)
	t.last = append(t.last, system(unmap, err))
	return pages
}

func addressOf(data []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(data))) }

func (r *rig) keepFile(file *os.File) *os.File {
	r.later(file.Close, os.ErrClosed)
	return file
}

// expectPrivate checks that a file is open, and that a child would not inherit it.
func expectPrivate(file *os.File) {
	GinkgoHelper()
	Expect(system(descriptors())).To(HaveKeyWithValue(int(file.Fd()), false), "whether a child inherits each descriptor")
}
