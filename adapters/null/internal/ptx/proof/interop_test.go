//go:build interop

package proof

import (
	"bytes"
	"encoding/binary"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/adapters/null"
	"github.com/urgo-project/urgo/internal/image"
	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/ur/driver"
)

func prefixes(t *testing.T, variable string) []string {
	t.Helper()
	list := filepath.SplitList(os.Getenv(variable))
	NewWithT(t).Expect(list).NotTo(BeEmpty(), "%s is not set: run make interop", variable)
	return list
}

// compile runs a compiler, and returns the file that it writes.
func compile(t *testing.T, compiler string, args ...string) []byte {
	t.Helper()
	output := filepath.Join(t.TempDir(), "output")
	log, err := exec.CommandContext(t.Context(), compiler, append(args, "-o", output)...).CombinedOutput()
	NewWithT(t).Expect(err).NotTo(HaveOccurred(), "%v, %+v, %s", compiler, args, log)
	return Must(os.ReadFile(output))
}

func eachNVCC(t *testing.T, variants []string, test func(t *testing.T, nvcc string, flags []string)) {
	for _, prefix := range prefixes(t, "URGO_INTEROP_CUDA") {
		for _, flags := range variants {
			t.Run(filepath.Base(prefix)+" "+flags, func(t *testing.T) {
				test(t, filepath.Join(prefix, "bin", "nvcc"), strings.Fields(flags))
			})
		}
	}
}

// The fat binaries are compressed with LZ4 by CUDA 12 and with zstd by CUDA 13.
func TestInteropSamplesFromNVCC(t *testing.T) {
	eachNVCC(t, []string{"-G -ptx -arch=sm_80", "-lineinfo -fatbin -arch=sm_90", "-ptx -arch=sm_120"}, func(t *testing.T, nvcc string, flags []string) {
		built := compile(t, nvcc, append(flags, "-w", "-fmad=false", "samples/samples.cu")...)
		checkSuite(t, goldens(), Suite{Name: "samples", PTX: built, Cases: Must(SampleCases())})
		checkSuite(t, goldens(), Suite{Name: "sanitized", PTX: built, Cases: Must(SampleCases())}, noFindings(t))
	})
}

func TestInteropProbesAreValidPTX(t *testing.T) {
	ptxas := filepath.Join(prefixes(t, "URGO_INTEROP_CUDA")[0], "bin", "ptxas")
	for _, suite := range append(Probes(), Exercises()...) {
		path := filepath.Join(t.TempDir(), suite.Name+".ptx")
		NewWithT(t).Expect(os.WriteFile(path, suite.PTX, 0o600)).To(Succeed())
		compile(t, ptxas, "-arch=sm_90", path)
	}
}

func TestInteropInstructionsMatchTheGPUWhenSanitized(t *testing.T) {
	g := goldens()
	for _, suite := range append(Probes(), Exercises()...) {
		checkSuite(t, g, suite, noFindings(t))
	}
}

func TestInteropCUDALibraries(t *testing.T) {
	eachNVCC(t, []string{"-arch=sm_75", "-arch=sm_90", "-arch=sm_90 -G"}, func(t *testing.T, nvcc string, flags []string) {
		checkLibrary(t, 27, compile(t, nvcc, append(flags, "-ptx", "testdata/library.cu")...))
	})
}

func TestInteropTensorCoresAndPipelines(t *testing.T) {
	eachNVCC(t, []string{"-arch=sm_80", "-arch=sm_90", "-arch=sm_90 -G"}, func(t *testing.T, nvcc string, flags []string) {
		checkLibrary(t, 9, compile(t, nvcc, append(flags, "-w", "-ptx", "testdata/ampere.cu")...))
	})
}

func TestInteropDPCPP(t *testing.T) {
	icpx, cuda, root := filepath.Join(prefixes(t, "URGO_INTEROP_DPCPP")[0], "bin", "icpx"), prefixes(t, "URGO_INTEROP_CUDA")[0], t.TempDir()
	// DPC++ wants a toolkit laid out as NVIDIA's installer does it.
	for name, target := range map[string]string{"bin": "bin", "nvvm": "nvvm", "include": "targets/x86_64-linux/include", "lib64": "targets/x86_64-linux/lib"} {
		NewWithT(t).Expect(os.Symlink(filepath.Join(cuda, target), filepath.Join(root, name))).To(Succeed())
	}
	for _, level := range []string{"-O0", "-O2"} {
		t.Run(level, func(t *testing.T) {
			library := compile(t, icpx, level, "-w", "-fp-model=precise", "-fsycl", "-fno-sycl-dead-args-optimization", "-fsycl-targets=nvptx64-nvidia-cuda", "-Xsycl-target-backend",
				"--cuda-gpu-arch=sm_90", "--cuda-path="+root, "-shared", "-fPIC", "testdata/kernels.cpp")
			checkLibrary(t, 14, fatBinaries(library)...)
		})
	}
}

func fatBinaries(host []byte) (images [][]byte) {
	const header = "\x50\xed\x55\xba\x01\x00\x10\x00"
	for at := bytes.Index(host, []byte(header)); at >= 0; at = bytes.Index(host, []byte(header)) {
		end := at + 16 + int(binary.LittleEndian.Uint64(host[at+len(header):]))
		images, host = append(images, host[at:end]), host[end:]
	}
	return images
}

var (
	libraryKernel = regexp.MustCompile(`^(?:_ZTS\d+)?(check|single|double|asserting)_?([a-z0-9_]*)$`)
	functions     = map[string]func(float64) float64{
		"sin": math.Sin, "tan": math.Tan, "exp": math.Exp, "log": math.Log, "atan": math.Atan,
		"tanh": math.Tanh, "cbrt": math.Cbrt, "erf": math.Erf, "tgamma": math.Gamma, "j0": math.J0,
	}
)

// checkLibrary decodes every kernel, and runs those whose names say what to expect.
// It does so twice, the second time with the sanitizer.
func checkLibrary(t *testing.T, runnable int, images ...[]byte) {
	runLibrary(t, runnable, images)
	runLibrary(t, runnable, images, noFindings(t))
}

func runLibrary(t *testing.T, runnable int, images [][]byte, options ...null.Option) {
	g := NewWithT(t)
	c := Must(SampleCases())[0]
	for _, built := range images {
		rig := open(t, built, options...)
		for _, k := range Must(image.Select(built, "")).Kernels {
			match := libraryKernel.FindStringSubmatch(k.Name)
			g.Expect(ErrOf(rig.program.Kernel(k.Name))).To(Succeed())
			if match == nil || strings.HasSuffix(k.Name, "_with_offset") {
				continue
			}
			runnable--
			c.Kernel = k.Name
			output, err := rig.Run(t.Context(), &c)
			if match[1] == "asserting" {
				g.Expect(err).To(FailWith(driver.ErrDeviceFault, "!= 130` failed", "thread (2, 0, 0) of block (1, 0, 0)"), k.Name)
				rig = open(t, built, options...)
				continue
			}
			g.Expect(err).NotTo(HaveOccurred(), k.Name)
			checkOutput(t, match[1], match[2], output)
		}
	}
	g.Expect(runnable).To(BeZero())
}

func checkOutput(t *testing.T, kind, name string, output []byte) {
	t.Helper()
	g := NewWithT(t)
	for id := range 256 {
		if kind == "check" {
			g.Expect(element(output, id, 4)).To(BeZero(), "check_%s: thread %d failed on this line", name, id)
			continue
		}
		got, want := math.Float64frombits(element(output, id, 8)), functions[name]((float64(id)+0.5)/64)
		tolerance := map[string]float64{"single": 1e-6, "double": 4e-15}[kind]
		g.Expect(got).To(BeNumerically("~", want, tolerance*max(math.Abs(want), 0.1)), "%s_%s: thread %d", kind, name, id)
	}
}
