//go:build interop

package hsa

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"unsafe"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/internal/kernels"
	"github.com/urgo-project/urgo/internal/testing/standin"
	. "github.com/urgo-project/urgo/internal/testing/terse"
)

// hip calls the real library directly, since urgo would refuse most of these misuses.
type hip struct {
	*testing.T
	*standin.Library
}

// onMachine runs body in a child process, and expects one violation to match each pattern.
func onMachine(t *testing.T, config Config, body func(hip), patterns ...string) {
	t.Helper()
	g := NewWithT(t)
	if os.Getenv("URGO_HSA_MACHINE") != "" {
		runtime.LockOSThread() // HIP's current device belongs to the thread.
		body(hip{t, standin.Open(os.Getenv("URGO_HIP_LIBRARY"))})
		return
	}
	t.Parallel()
	config.Release = headersRelease
	machine := Build(t, config)
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$", "-test.v", "-test.timeout=2m")
	child.Env = machine.Environ()
	output, err := child.CombinedOutput()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(string(output)).To(ContainSubstring("--- PASS: " + t.Name()))
	matches := func(violation, pattern string) bool { return regexp.MustCompile(pattern).MatchString(violation) }
	got := machine.Violations()
	g.Expect(slices.EqualFunc(got, patterns, matches)).To(BeTrue(), "got the violations %q, want %q", got, patterns)
}

func (h hip) do(symbol string, args ...any) {
	h.Helper()
	if code := h.Call(symbol, args...); code != 0 {
		h.Fatalf("%s gave %d", symbol, code)
	}
}

const (
	page       = 4096
	anyKind    = 4 // hipMemcpyDefault
	readOnly   = 1 // hipMemAccessFlagsProtRead
	readWrite  = 3 // hipMemAccessFlagsProtReadWrite
	onDevice   = 1 // hipMemLocationTypeDevice
	pinnedType = 1 // hipMemAllocationTypePinned
)

// alloc makes a GPU current, and returns a page of its memory that starts with the word.
func (h hip) alloc(gpu int, word uint32) (p uintptr) {
	h.do("hipSetDevice", gpu)
	h.do("hipMalloc", &p, page)
	h.do("hipMemcpy", p, &word, 4, anyKind)
	return p
}

func (h hip) expect(p uintptr, want uint32) {
	h.Helper()
	var got uint32
	h.do("hipMemcpy", &got, p, 4, anyKind)
	if got != want {
		h.Errorf("the memory holds %#x, want %#x", got, want)
	}
}

// run launches a kernel on the current GPU and waits for it. Each argument fits in a word.
func (h hip) run(image []byte, name string, groups int, args ...uintptr) {
	var module, function uintptr
	var pinned runtime.Pinner
	defer pinned.Unpin()
	pointers := make([]*uintptr, len(args))
	for i := range args {
		pointers[i] = &args[i]
		pinned.Pin(pointers[i])
	}
	h.do("hipModuleLoadData", &module, image)
	h.do("hipModuleGetFunction", &function, module, name)
	h.do("hipModuleLaunchKernel", function, groups, 1, 1, 1, 1, 1, 0, nil, pointers, nil)
	h.do("hipDeviceSynchronize")
}

func (h hip) copyWord(to, from uintptr) { h.run(kernels.AMD(), "copy_words", 1, to, from, 1) }

// mapped returns a page of virtual memory of GPU 0, which has the given access to it.
func (h hip) mapped(access int32) (p uintptr) {
	var handle uintptr
	h.do("hipMemAddressReserve", &p, page, 0, nil, 0)
	h.do("hipMemCreate", &handle, page, &[8]int32{pinnedType, 0, onDevice, 0}, 0)
	h.do("hipMemMap", p, page, 0, handle, 0)
	h.do("hipMemSetAccess", p, page, &[3]int32{onDevice, 0, access}, 1)
	return p
}

func TestInteropKernelNeedsPeerAccess(t *testing.T) {
	onMachine(t, Config{}, func(h hip) {
		theirs, ours := h.alloc(1, 7), h.alloc(0, 1)
		h.copyWord(ours, theirs)
		h.expect(ours, 1)
		h.do("hipDeviceEnablePeerAccess", 1, 0)
		h.copyWord(ours, theirs)
		h.expect(ours, 7)
	}, `kernel copy_words on GPU 0 read 0x\w+: it has no access to that memory of GPU 1`)
}

func TestInteropCopyAndFillNeedWriteAccess(t *testing.T) {
	onMachine(t, Config{}, func(h hip) {
		var host uintptr
		h.do("hipHostMalloc", &host, page, 0)
		for access, want := range map[int32]uint32{readOnly: 0, readWrite: 0x05050505} {
			p := h.mapped(access)
			h.do("hipMemcpy", p, host, page, anyKind)
			h.do("hipMemset", p, 5, page)
			h.expect(p, want)
		}
	}, `(a copy|copyBuffer) on GPU 0 wrote 0x\w+: it has no access to that virtual memory of GPU 0`, `fillBufferAligned on GPU 0 wrote`)
}

func TestInteropKernelCannotUseFreedOrPlainMemory(t *testing.T) {
	onMachine(t, Config{}, func(h hip) {
		kept, freed := h.alloc(0, 1), h.alloc(0, 2)
		h.copyWord(freed, kept)
		h.do("hipFree", freed)
		h.copyWord(freed, kept)
		h.copyWord(kept, uintptr(unsafe.Pointer(&plainWord)))
		h.expect(kept, 1)
	}, `on GPU 0 wrote 0x\w+: (no memory is mapped there|it has no access)`, `on GPU 0 read 0x\w+: no memory is mapped there`)
}

var plainWord uint32 = 9

// To walk this whole grid would outlast the child's time limit.
func TestInteropRunawayKernelIsStopped(t *testing.T) {
	onMachine(t, Config{}, func(h hip) {
		h.run(kernels.AMD(), "geometry", 1<<31-1, h.alloc(0, 0))
	}, `kernel geometry on GPU 0 wrote 0x\w+000: no memory is mapped there`)
}

func TestInteropHostCannotTouchDeviceMemory(t *testing.T) {
	onMachine(t, Config{}, func(h hip) {
		defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
		faults := func(p uintptr) (faulted bool) {
			defer func() { faulted = recover() != nil }()
			plainWord = **(**uint32)(unsafe.Pointer(&p))
			return false
		}
		var host uintptr
		h.do("hipHostMalloc", &host, page, 0)
		got := []bool{faults(host), faults(h.alloc(0, 1)), faults(h.mapped(readWrite))}
		if want := []bool{false, true, true}; !slices.Equal(got, want) {
			h.Errorf("whether host, device and virtual memory fault: got %v, want %v", got, want)
		}
	})
}

func TestInteropBrokenLinksHarmOneDirection(t *testing.T) {
	links := []Link{{From: 0, To: 1, Fault: Corrupt}, {From: 0, To: 2, Fault: Drop}}
	onMachine(t, Config{GPUs: 3, Links: links}, func(h hip) {
		for _, c := range []struct {
			from, to       int
			loaded, stored uint32
		}{{0, 1, 0x01010121, 0x01010111}, {0, 2, 0xffffffff, 0x20}, {1, 0, 0x20, 0x10}} {
			theirs, loaded, source := h.alloc(c.to, 0x20), h.alloc(c.from, 0), h.alloc(c.from, 0x10)
			h.do("hipDeviceEnablePeerAccess", c.to, 0)
			h.copyWord(loaded, theirs)
			h.copyWord(theirs, source)
			h.expect(loaded, c.loaded)
			h.do("hipSetDevice", c.to)
			h.expect(theirs, c.stored)
		}
	})
}

func TestInteropOtherKernelsAreRefusedUnlessNamed(t *testing.T) {
	onMachine(t, Config{EmptyKernels: []string{"oun"}}, func(h hip) {
		// Names of the same length leave the image valid.
		image := []byte(strings.NewReplacer("geometry", "geometrY", "copy_words", "roundabout").Replace(string(kernels.AMD())))
		to, from := h.alloc(0, 1), h.alloc(0, 2)
		h.run(image, "roundabout", 1, to, from, 1)
		h.run(image, "geometrY", 1, to)
		h.expect(to, 1)
	}, `cannot run kernel geometrY`)
}

// failures stands in for a test that should fail.
type failures struct {
	testing.TB
	text string
}

func (f *failures) Errorf(format string, args ...any) { f.text += fmt.Sprintf(format, args...) }

func TestInteropUncollectedViolationFailsTheTest(t *testing.T) {
	var f failures
	t.Run("user", func(t *testing.T) {
		f.TB = t
		Check(os.WriteFile(Build(&f, Config{Release: headersRelease}).violationsPath(), []byte("a fault\n"), 0))
	})
	NewWithT(t).Expect(f.text).To(ContainSubstring("a fault"))
}

func TestInteropLayerCompilesWithoutWarnings(t *testing.T) {
	r := Must(recipe())
	r.Args = append(r.Args, "-Wall", "-Wextra", "-Werror")
	NewWithT(t).Expect(ErrOf(r.Library())).To(Succeed())
}
