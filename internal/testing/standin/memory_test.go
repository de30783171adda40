package standin_test

import (
	"os"
	"testing"
	"unsafe"

	"github.com/urgo-project/urgo/internal/testing/standin"
	. "github.com/urgo-project/urgo/internal/testing/terse"
)

func (d driver) managed(size int) uintptr {
	d.t.Helper()
	return get[uintptr](d, "cuMemAllocManaged|hipMallocManaged", size, 1)
}

func TestMemoryHasBoundsAndALimit(t *testing.T) {
	each(t, newest, func(t *testing.T, v standin.Version) {
		const free = "cuMemFree_v2|hipFree"
		d := start(t, standin.Config{Version: v, Memory: 100})
		x := d.alloc(60)
		d.want(outOfMemory, "cuMemAlloc_v2|hipMalloc", new(uintptr), 41)
		d.want(invalidValue, "Memcpy", x+1, make([]byte, 60), 60, 4)
		d.want(invalidValue, "MemsetD32Async", x, 0, 16, nil)
		d.want(invalidValue, free, x+4)
		d.ok(free, x)
		d.want(invalidValue, free, x)
		d.want(invalidValue, "Memcpy", x, make([]byte, 4), 4, 4)
		equal(t, "a kernel past the end", d.touch(d.alloc(100)+100), illegalAddress)
	})
}

func TestHostRegistration(t *testing.T) {
	each(t, newest, func(t *testing.T, v standin.Version) {
		const register, unregister = "cuMemHostRegister_v2|hipHostRegister", "cuMemHostUnregister|hipHostUnregister"
		d := start(t, standin.Config{Version: v})
		words := make([]uint32, 1024)
		d.ok(register, words, 4096, 0)
		d.want(712, register, &words[1], 4, 0)
		p := get[uintptr](d, "cuMemHostGetDevicePointer_v2|hipHostGetDevicePointer", words, 0)
		equal(t, "the devices use the host's address", p == address(words), pick(d, true, false))
		equal(t, "registered", d.touch(p), 0)
		equal(t, "word", words[0], 1)
		d.ok("MemsetD32Async", words, 7, 1, nil)
		d.ok("StreamSynchronize", nil)
		equal(t, "filled at the host's address", words[0], 7)
		d.ok(unregister, words)
		d.want(713, unregister, words)
		equal(t, "unregistered", d.touch(p), illegalAddress)
	})
}

func TestCUDAPointerAttributes(t *testing.T) {
	d := start(t, standin.Config{Version: standin.CUDA112, Devices: 2})
	type info struct {
		kind, managed, device int32
		base, size            uintptr
	}
	query := func(p uintptr) info {
		i := new(info)
		outputs := []unsafe.Pointer{unsafe.Pointer(&i.kind), unsafe.Pointer(&i.managed), unsafe.Pointer(&i.device), unsafe.Pointer(&i.base), unsafe.Pointer(&i.size)}
		d.ok("cuPointerGetAttributes", 5, []int32{2, 8, 9, 11, 12}, outputs, p)
		return *i
	}
	d.use(1)
	device, host, managed := d.alloc(100), address(d.pinned(4)), d.managed(8)
	equal(t, "device", query(device+99), info{2, 0, 1, device, 100})
	equal(t, "host", query(host+1), info{1, 0, 1, host, 16})
	equal(t, "managed", query(managed), info{2, 1, 1, managed, 8})
	equal(t, "unknown", query(device+100), info{device: -2})
	d.want(invalidValue, "cuPointerGetAttribute", new(int32), 2, device+100)
}

func TestHIPMemoryTypes(t *testing.T) {
	type attributes struct {
		kind, device int32
		_            [2]uintptr
		managed, _   int32
	}
	for v, want := range map[standin.Version]struct {
		host, device, managed int32
		plain, null           int
	}{
		standin.ROCm52:  {0, 1, 0, invalidValue, invalidValue},
		standin.ROCm570: {0, 1, 0, invalidValue, invalidValue},
		standin.ROCm571: {0, 1, 4, invalidValue, invalidValue},
		standin.ROCm60:  {1, 2, 3, 0, invalidValue},
		standin.ROCm70:  {1, 2, 3, 0, 0},
	} {
		d := start(t, standin.Config{Version: v, Devices: 2})
		query := func(p any) attributes { return get[attributes](d, "hipPointerGetAttributes", p) }
		d.use(1)
		equal(t, v.Name+" host", query(d.pinned(1)), attributes{kind: want.host, device: 1})
		equal(t, v.Name+" device", query(d.alloc(8)+7), attributes{kind: want.device, device: 1})
		equal(t, v.Name+" managed", query(d.managed(8)), attributes{kind: want.managed, device: 1, managed: 1})
		d.want(want.plain, "hipPointerGetAttributes", new(attributes), new(int))
		d.want(want.null, "hipPointerGetAttributes", new(attributes), nil)

		d.want(invalidValue, "hipMemGetAddressRange", new(uintptr), nil, d.alloc(8))
		d.wantViolation("null output")
	}
}

func TestDMABuf(t *testing.T) {
	each(t, newest, func(t *testing.T, v standin.Version) {
		const export = "MemGetHandleForAddressRange"
		d, page := start(t, standin.Config{Version: v}), os.Getpagesize()
		x := d.alloc(page + 1)
		file := os.NewFile(uintptr(get[int32](d, export, x+uintptr(page), page, 1, 0)), "dma-buf")
		defer file.Close()
		info, err := file.Stat()
		Check(err)
		equal(t, "size", info.Size(), int64(page))
		d.want(invalidValue, export, new(int32), x+1, page, 1, 0)
		d.want(invalidValue, export, new(int32), x, 3*page, 1, 0)
		d.want(invalidValue, export, new(int32), d.pinned(page), page, 1, 0)
		d.want(invalidValue, export, new(int32), d.mapped(d.physical(0), 0), granule+page, 1, 0)

		d = start(t, standin.Config{Version: v, RDMA: &standin.RDMA{}})
		d.want(notSupported, export, new(int32), d.alloc(page), page, 1, 0)
	})
}
