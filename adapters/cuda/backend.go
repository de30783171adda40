package cuda

import (
	"fmt"
	"slices"
	"sync"
	"unsafe"

	"github.com/urgo-project/urgo/adapters/internal/ffi"
	"github.com/urgo-project/urgo/adapters/internal/gpu"
	"github.com/urgo-project/urgo/ur/driver"
)

type backend struct {
	functions
	constants
	lib *gpu.Library
}

// direct serves the calls that need no context.
var direct ffi.Direct

func (b *backend) Rules() gpu.Rules {
	rules := gpu.Rules{Anywhere: direct, HasAtomics: 1, RecordKeepsIdle: true}
	rules.PlainCopy = b.memcpyProc.Addr
	if b.lib.Release < impliedSince {
		rules.Quirks = []string{"before CUDA 12.0 a stream does not imply its context, so every call enters it"}
	}
	return rules
}

func (b *backend) ErrorName(code int32) string {
	name, _ := b.errorName(direct, code) // null for an unknown code
	return ffi.TextAt(name)
}

func (b *backend) Identify(device int32, info *driver.DeviceInfo) error {
	major, status := b.lib.DeviceAttribute(direct, b.attrMajor, device)
	if !status.OK() {
		return b.lib.Fail(status)
	}
	minor, status := b.lib.DeviceAttribute(direct, b.attrMinor, device)
	info.Architecture = fmt.Sprintf("sm_%d%d", major, minor)
	concurrent, _ := b.lib.DeviceAttribute(direct, b.lib.AttrConcurrentManaged, device) // 0, the careful answer, if it fails
	info.ExclusiveSharedAccess = concurrent == 0 && slices.Contains(info.Capabilities, driver.CapabilityUSMShared)
	return b.lib.Check(status)
}

func (b *backend) Copy(on ffi.Caller, dst, src uintptr, size int, stream uintptr) ffi.Status {
	return b.memcpy(on, dst, src, uintptr(size), stream)
}

func (b *backend) Copy2D(on ffi.Caller, dst, src uintptr, rect driver.Rect, stream uintptr) ffi.Status {
	return b.memcpy2D(on, unsafe.Pointer(&copy2D{
		SrcMemoryType: b.memoryUnified, SrcDevice: src, SrcPitch: uintptr(rect.SrcPitch),
		DstMemoryType: b.memoryUnified, DstDevice: dst, DstPitch: uintptr(rect.DstPitch),
		WidthInBytes: uintptr(rect.Width), Height: uintptr(rect.Height),
	}), stream)
}

// A pointerQuery is all the memory that one question about an address needs. Queries are kept,
// because SYCL asks about the pageable end of every copy.
type pointerQuery struct {
	found   gpu.Pointer
	managed int32
	asked   [5]int32
	answers [5]unsafe.Pointer
}

var pointerQueries = sync.Pool{New: func() any {
	q := new(pointerQuery)
	p := &q.found
	q.answers = [...]unsafe.Pointer{
		unsafe.Pointer(&p.Type), unsafe.Pointer(&q.managed), unsafe.Pointer(&p.Ordinal), unsafe.Pointer(&p.Base), unsafe.Pointer(&p.Size),
	}
	return q
}}

func (b *backend) Pointer(addr uintptr) (gpu.Pointer, error) {
	q := pointerQueries.Get().(*pointerQuery)
	defer pointerQueries.Put(q)
	q.found, q.managed = gpu.Pointer{}, 0
	q.asked = [...]int32{b.pointerType, b.pointerManaged, b.pointerOrdinal, b.pointerBase, b.pointerSize}
	// An unknown address is no failure: it gets zeros, and 0 is not a memory type.
	status := b.pointerAttributes(direct, int32(len(q.asked)), unsafe.Pointer(&q.asked), unsafe.Pointer(&q.answers), addr)
	q.found.Managed = q.managed != 0
	return q.found, b.lib.Check(status)
}

func (b *backend) EnablePeer(on ffi.Caller, peerContext uintptr) ffi.Status {
	return b.enablePeer(on, peerContext, 0)
}

func (b *backend) DisablePeer(on ffi.Caller, peerContext uintptr) ffi.Status {
	return b.disablePeer(on, peerContext)
}

func (b *backend) WaitValue(on ffi.Caller, stream, counter uintptr, value int) ffi.Status {
	return b.waitValue(on, stream, counter, uintptr(value), b.lib.WaitAtLeast)
}
