//go:build interop

package rtc_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/adapters/rtc"
	"github.com/urgo-project/urgo/internal/image"
	"github.com/urgo-project/urgo/internal/settings"
	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/ur"
	"github.com/urgo-project/urgo/ur/driver"
)

const source = `extern "C" __global__ void add(int *x) { x[threadIdx.x] += STEP * threadIdx.x; }`

func TestInteropNVRTC(t *testing.T) {
	for prefix := range strings.SplitSeq(os.Getenv("URGO_INTEROP_CUDA"), ":") {
		found, _ := filepath.Glob(filepath.Join(prefix, "lib", "libnvrtc.so.1?"))
		NewWithT(t).Expect(found).To(HaveLen(1), "no NVRTC in %q; run make interop", prefix)
		t.Run(filepath.Base(found[0]), func(t *testing.T) {
			t.Setenv("URGO_NVRTC_LIBRARY", found[0])
			checkImage(t, "sm_90", image.Cubin)
			checkImage(t, "sm_990", image.PTX)
			checkLog(t, "sm_90")
			compileAndRun(t, settings.Selection{Adapter: "null"})
		})
	}
}

// NVRTC 13 is found first, and has dropped what 12 still compiles for.
func TestInteropNVRTCSuitsTheDeviceAndItsDriver(t *testing.T) {
	g := NewWithT(t)
	old, current, _ := strings.Cut(os.Getenv("URGO_INTEROP_CUDA"), ":")
	t.Setenv("CUDA_PATH", current)
	t.Setenv("CUDA_HOME", old)
	for _, c := range []struct{ architecture, driver, release, refusal string }{
		{"sm_90", "13.0", "13.0", ""},
		{"sm_70", "13.0", "12.9", "starts at sm_75"},
		{"sm_90", "12.2", "12.9", "too new for a CUDA 12.2 driver"},
		{"sm_990", "12.9", "12.9", "too new for a CUDA 12.9 driver"},
	} {
		device := ur.DeviceInfo{Architecture: c.architecture, DriverVersion: c.driver}
		check := "static_assert(__CUDACC_VER_MAJOR__ == " + c.release[:2] + `, "");` + source
		t.Setenv("URGO_NVRTC_LIBRARY", "")
		g.Expect(ErrOf(rtc.Compile(device, check, "-DSTEP=3"))).To(Succeed(), "%+v", c)
		if c.refusal != "" {
			t.Setenv("URGO_NVRTC_LIBRARY", filepath.Join(current, "lib", "libnvrtc.so.13"))
			g.Expect(ErrOf(rtc.Compile(device, source, "-DSTEP=3"))).To(FailWith(ur.ErrUnsupportedVersion, c.refusal))
		}
	}
	t.Setenv("URGO_NVRTC_LIBRARY", "")
	_, err := rtc.Compile(ur.DeviceInfo{Architecture: "sm_990", DriverVersion: "12.2"}, source, "-DSTEP=3")
	g.Expect(err).To(FailWith(ur.ErrUnsupportedVersion, "NVRTC 13.0 is too new", "its PTX is too new"))
}

func TestInteropHIPRTC(t *testing.T) {
	libraries := strings.Split(os.Getenv("URGO_INTEROP_HIP_LIBS"), ",")
	_, newest, _ := strings.Cut(libraries[len(libraries)-1], "=")
	t.Setenv("URGO_HIPRTC_LIBRARY", strings.Replace(newest, "libamdhip64", "libhiprtc", 1))
	checkImage(t, "gfx90a", image.CodeObject)
	checkLog(t, "gfx90a")
}

// TestInstalledCompiler is for a machine with a GPU and its compiler, which it finds by the search.
func TestInstalledCompiler(t *testing.T) {
	selection, err := settings.Resolve(settings.Selection{})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	compileAndRun(t, selection)
}

func checkImage(t *testing.T, architecture string, want image.Format) {
	t.Helper()
	g := NewWithT(t)
	data, err := rtc.Compile(ur.DeviceInfo{Architecture: architecture}, source, "-DSTEP=3")
	g.Expect(err).NotTo(HaveOccurred())
	module, err := image.Select(data, architecture)
	g.Expect(err).NotTo(HaveOccurred(), architecture)
	g.Expect(module.Format).To(Equal(want), architecture)
	g.Expect(module.Kernels).To(HaveLen(1), architecture)
	g.Expect(module.Kernels[0].Name).To(Equal("add"), architecture)
}

func checkLog(t *testing.T, architecture string) {
	t.Helper()
	g := NewWithT(t)
	_, err := rtc.Compile(ur.DeviceInfo{Architecture: architecture}, source)
	failed, ok := errors.AsType[*driver.Error](err)
	g.Expect(ok).To(BeTrue(), "%+v", err)
	g.Expect(failed.Result).To(Equal(ur.ErrProgramBuildFailure), "%+v", err)
	g.Expect(failed.BuildLog).To(ContainSubstring("STEP"), "%+v", err)
}

func compileAndRun(t *testing.T, selection settings.Selection) {
	t.Helper()
	g := NewWithT(t)
	rt := Must(ur.Open(selection.Adapters()...))
	d := rt.Devices()[0]
	c := Must(rt.NewContext(d))
	q, x, values := Must(c.NewQueue(d)), Must(ur.AllocDevice[int32](c, d, 3)), []int32{10, 20, 30}
	add := Must(Must(c.LoadProgram(Must(rtc.Compile(d.Info(), source, "-DSTEP=3")))).Kernel("add"))
	err := errors.Join(ur.Write(q, x, values), q.Launch(add, ur.Range(3), ur.Ptr(x)), ur.Read(t.Context(), q, values, x), rt.Close())
	want := []int32{10, 23, 36}
	g.Expect(err).NotTo(HaveOccurred(), "%+v", d)
	g.Expect(values).To(Equal(want), "%+v", d)
}
