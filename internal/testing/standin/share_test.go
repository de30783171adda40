package standin_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"runtime"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/internal/testing/standin"
	. "github.com/urgo-project/urgo/internal/testing/terse"
)

const (
	granule = 2 << 20
	posixFD = 1
	// errandVariable makes the test binary the second process of a test.
	errandVariable = "STANDIN_TEST_ERRAND"
)

type ipcHandle [8]uint64

// An errand tells a child to add 1 to the first word of some memory: that of
// the handle, or else that of its descriptor 3.
type errand struct {
	Path    string
	Version standin.Version
	Handle  *ipcHandle
}

// send runs the errand in a process that sees only the machine's second device.
func (d driver) send(handle *ipcHandle, files ...*os.File) {
	d.t.Helper()
	text, err := json.Marshal(errand{d.Path, d.version, handle})
	Check(err)
	child := exec.Command(os.Args[0], "-test.run=^TestErrand$")
	child.Env = append(os.Environ(), errandVariable+"="+string(text), "CUDA_VISIBLE_DEVICES=1")
	child.ExtraFiles = files
	output, err := child.CombinedOutput()
	NewWithT(d.t).Expect(err).NotTo(HaveOccurred(), "%s", output)
}

func TestErrand(t *testing.T) {
	text := os.Getenv(errandVariable)
	if text == "" {
		t.Skip("only runs as another test's child")
	}
	var e errand
	Check(json.Unmarshal([]byte(text), &e))
	runtime.LockOSThread()
	d := driver{standin.Open(e.Path), t, e.Version, e.Version.Vendor == standin.HIP}
	d.ok("Init", 0)
	d.use(0)
	equal(t, "count", d.count(), 1)

	var p uintptr
	if e.Handle != nil {
		d.want(invalidValue, "IpcOpenMemHandle", openArgs(&p, e.Handle, 1-d.ipcFlags())...)
		d.ok("IpcOpenMemHandle", openArgs(&p, e.Handle, d.ipcFlags())...)
	} else {
		p = d.mapped(get[uintptr](d, "MemImportFromShareableHandle", descriptor(3, d.byValue()), posixFD), 0)
	}
	equal(t, "kernel", d.touch(p), 0)
}

func (d driver) ipcFlags() int {
	if d.hip && !d.version.AtLeast(6, 0) {
		return 0
	}
	return 1
}

// openArgs passes the handle by value: on the stack on amd64, and by address on arm64.
func openArgs(out *uintptr, h *ipcHandle, flags int) []any {
	if runtime.GOARCH == "arm64" {
		return []any{out, h, flags}
	}
	return []any{out, flags, 0, 0, 0, 0, h[0], h[1], h[2], h[3], h[4], h[5], h[6], h[7]}
}

func TestIPCWithAnotherProcess(t *testing.T) {
	each(t, standin.Versions(), func(t *testing.T, v standin.Version) {
		d := start(t, standin.Config{Version: v, Devices: 2})
		x := d.upload(10, 20)
		handle := get[ipcHandle](d, "IpcGetMemHandle", x+4)
		d.send(&handle)
		d.wantWords(x, 11, 20) // an interior pointer opens at the base
		if d.hip {
			d.wantViolation("but this version wants") // the child's
		}
		if v != standin.ROCm52 {
			d.want(invalidContext, "IpcOpenMemHandle", openArgs(new(uintptr), &handle, d.ipcFlags())...)
		}
	})
}

func TestIPCHandleEndsWithItsMemory(t *testing.T) {
	config := standin.Config{Version: standin.CUDA130}
	exporter, importer := start(t, config), start(t, config)
	x := exporter.upload(7)
	handle := get[ipcHandle](exporter, "IpcGetMemHandle", x)
	var p uintptr
	importer.ok("IpcOpenMemHandle", openArgs(&p, &handle, 1)...)
	exporter.ok("cuMemFree_v2", x)
	exporter.upload(8)
	importer.wantWords(p, 7)
	importer.ok("IpcCloseMemHandle", p)
	importer.want(invalidHandle, "IpcOpenMemHandle", openArgs(&p, &handle, 1)...)
}

func (d driver) physical(ordinal int32) uintptr {
	d.t.Helper()
	return get[uintptr](d, "MemCreate", granule, &[8]int32{1, posixFD, 1, ordinal}, 0)
}

func (d driver) mapped(physical uintptr, ordinal int32) uintptr {
	d.t.Helper()
	p := get[uintptr](d, "MemAddressReserve", granule, 0, nil, 0)
	d.ok("MemMap", p, granule, 0, physical, 0)
	d.ok("MemSetAccess", p, granule, &[3]int32{1, ordinal, 3}, 1)
	return p
}

func (d driver) export(physical uintptr) *os.File {
	d.t.Helper()
	file := os.NewFile(uintptr(get[int32](d, "MemExportToShareableHandle", physical, posixFD, 0)), "physical memory")
	d.t.Cleanup(func() { file.Close() })
	return file
}

func (d driver) byValue() bool { return !d.hip || d.version.AtLeast(7, 1) }

func descriptor(fd uintptr, byValue bool) any {
	if byValue {
		return fd
	}
	return &[]int32{int32(fd)}[0]
}

func TestDescriptorWithAnotherProcess(t *testing.T) {
	versions := []standin.Version{standin.CUDA112, standin.ROCm63, standin.ROCm70, standin.ROCm71, standin.ROCm10}
	each(t, versions, func(t *testing.T, v standin.Version) {
		d := start(t, standin.Config{Version: v, Devices: 2})
		physical := d.physical(1)
		p, file := d.mapped(physical, 0), d.export(physical)
		d.copy(p, []uint32{10}, 4)
		d.send(nil, file)
		d.wantWords(p, 11)

		d.want(invalidValue, "MemImportFromShareableHandle", new(uintptr), descriptor(file.Fd(), !d.byValue()), posixFD)
		d.wantViolation("but this version")

		d.ok("MemRelease", physical)
		d.want(invalidValue, "MemAddressFree", p, granule)
		d.ok("MemUnmap", p, granule)
		d.ok("MemAddressFree", p, granule)
		equal(t, "live", d.Live(), standin.Live{Contexts: pick[int64](d, 1, 0)})
	})
}

func TestVirtualMemoryOfOldAndNewROCm(t *testing.T) {
	d := start(t, standin.Config{Version: standin.ROCm60})
	equal(t, "attribute", get[int32](d, "DeviceGetAttribute", 89, 0), 0)
	d.want(notSupported, "MemAddressReserve", new(uintptr), granule, 0, nil, 0)
	d.want(notSupported, "MemImportFromShareableHandle", new(uintptr), new(int32), posixFD)

	d = start(t, standin.Config{Version: standin.ROCm10})
	file := d.export(d.physical(0))
	imported := get[uintptr](d, "MemImportFromShareableHandle", file.Fd(), posixFD)
	p := d.mapped(imported, 0)
	file.Close()
	d.want(invalidValue, "MemSetAccess", p, granule, &[3]int32{1, 0, 3}, 1)
}

func TestMappingsIgnorePeerAccess(t *testing.T) {
	each(t, newest, func(t *testing.T, v standin.Version) {
		d := start(t, standin.Config{Version: v, Devices: 3})
		p := d.mapped(d.physical(0), 1)
		d.use(1)
		equal(t, "on the access list", d.touch(p), 0)
		d.use(2)
		d.ok(enablePeer, d.peer(0), 0)
		equal(t, "only a peer", d.touch(p), illegalAddress)
	})
}
