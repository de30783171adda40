package standin_test

import (
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/internal/kernels"
	"github.com/urgo-project/urgo/internal/testing/standin"
)

// Result codes, which both vendors number alike.
const (
	invalidValue   = 1
	outOfMemory    = 2
	notInitialized = 3
	noDevice       = 100
	invalidDevice  = 101
	invalidContext = 201
	invalidHandle  = 400
	notFound       = 500
	notReady       = 600
	illegalAddress = 700
	alreadyEnabled = 704
	notEnabled     = 705
	notSupported   = 801
)

// A driver calls either vendor's stand-in, as a C program would, on one thread.
// Its methods take symbols as "cudaName|hipName", or as the two's common end.
type driver struct {
	*standin.Library
	t       *testing.T
	version standin.Version
	hip     bool
}

// load builds a driver and makes no call.
func load(t *testing.T, config standin.Config) driver {
	t.Helper()
	runtime.LockOSThread()
	t.Cleanup(runtime.UnlockOSThread)
	return driver{standin.Build(t, config), t, config.Version, config.Version.Vendor == standin.HIP}
}

// start builds a driver and makes its first device current.
func start(t *testing.T, config standin.Config) driver {
	t.Helper()
	d := load(t, config)
	d.ok("Init", 0)
	d.use(0)
	return d
}

func each(t *testing.T, versions []standin.Version, test func(*testing.T, standin.Version)) {
	for _, v := range versions {
		t.Run(v.Name, func(t *testing.T) { test(t, v) })
	}
}

// newest holds one version of each vendor, for tests of the common core.
var newest = []standin.Version{standin.CUDA130, standin.ROCm10}

func pick[T any](d driver, cuda, hip T) T {
	if d.hip {
		return hip
	}
	return cuda
}

func (d driver) symbol(name string) string {
	if cuda, hip, both := strings.Cut(name, "|"); both {
		return pick(d, cuda, hip)
	}
	if strings.HasPrefix(name, "cu") || strings.HasPrefix(name, "hip") {
		return name
	}
	if !d.hip && d.Has("cu"+name+"_v2") {
		return "cu" + name + "_v2"
	}
	return pick(d, "cu", "hip") + name
}

func (d driver) want(code int, name string, args ...any) {
	d.t.Helper()
	NewWithT(d.t).Expect(d.Call(d.symbol(name), args...)).To(Equal(code))
}

func (d driver) ok(name string, args ...any) {
	d.t.Helper()
	d.want(0, name, args...)
}

// get calls a function whose first parameter is its result.
func get[T any](d driver, name string, args ...any) T {
	d.t.Helper()
	var out T
	d.ok(name, append([]any{&out}, args...)...)
	return out
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	NewWithT(t).Expect(got).To(BeIdenticalTo(want), what)
}

func (d driver) wantViolation(part string) {
	d.t.Helper()
	got := d.Violations()
	NewWithT(d.t).Expect(got).To(HaveLen(1))
	NewWithT(d.t).Expect(got[0]).To(ContainSubstring(part))
}

// peer returns how the driver's peer calls name a device.
func (d driver) peer(ordinal int) uintptr {
	if d.hip {
		return uintptr(ordinal)
	}
	return get[uintptr](d, "cuDevicePrimaryCtxRetain", ordinal)
}

func (d driver) use(ordinal int) {
	d.t.Helper()
	d.ok("cuCtxSetCurrent|hipSetDevice", d.peer(ordinal))
}

func (d driver) count() int {
	d.t.Helper()
	return int(get[int32](d, "cuDeviceGetCount|hipGetDeviceCount"))
}

func (d driver) alloc(size int) uintptr {
	d.t.Helper()
	return get[uintptr](d, "cuMemAlloc_v2|hipMalloc", size)
}

func (d driver) pinned(words int) []uint32 {
	d.t.Helper()
	p := unsafe.Slice(get[*uint32](d, "cuMemHostAlloc|hipHostMalloc", 4*words, 0), words)
	clear(p)
	return p
}

func address[T any](s []T) uintptr { return uintptr(unsafe.Pointer(&s[0])) }

func (d driver) stream() uintptr {
	d.t.Helper()
	return get[uintptr](d, "cuStreamCreate|hipStreamCreateWithFlags", 1)
}

// copy copies in the default stream and waits. CUDA ignores the last argument.
func (d driver) copy(to, from any, size int) {
	d.t.Helper()
	d.ok("Memcpy", to, from, size, 4)
}

func (d driver) upload(words ...uint32) uintptr {
	d.t.Helper()
	p := d.alloc(4 * len(words))
	d.copy(p, words, 4*len(words))
	return p
}

func (d driver) wantWords(p uintptr, want ...uint32) {
	d.t.Helper()
	got := make([]uint32, len(want))
	d.copy(got, p, 4*len(got))
	NewWithT(d.t).Expect(got).To(Equal(want))
}

func (d driver) module(image []byte) uintptr {
	d.t.Helper()
	return get[uintptr](d, "ModuleLoadData", append(image, 0))
}

func (d driver) image() []byte { return pick(d, kernels.PTX(), kernels.AMD()) }

func (d driver) kernel(name string) uintptr {
	d.t.Helper()
	return get[uintptr](d, "ModuleGetFunction", d.module(d.image()), name)
}

// params lists arguments of up to 64 bits each, as kernelParams.
func params(args ...uintptr) []*uintptr {
	list := make([]*uintptr, len(args))
	for i := range args {
		list[i] = &args[i]
	}
	return list
}

const launchKernel = "cuLaunchKernel|hipModuleLaunchKernel"

// launch runs one group of so many items, with a word of local memory for each.
func (d driver) launch(kernel, stream uintptr, items int, args ...uintptr) {
	d.t.Helper()
	d.ok(launchKernel, kernel, 1, 1, 1, items, 1, 1, 4*items, stream, params(args...), nil)
}

// hold keeps a stream busy until release is called.
func (d driver) hold(stream uintptr) (release func()) {
	d.t.Helper()
	flags := d.pinned(3)
	d.launch(d.kernel("spin"), stream, 1, address(flags), uintptr(time.Minute))
	release = func() { atomic.StoreUint32(&flags[0], 1) }
	d.t.Cleanup(release)
	return release
}
