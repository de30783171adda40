//go:build interop && linux

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/internal/testing/hsa"
	"github.com/urgo-project/urgo/internal/testing/standin"
	"github.com/urgo-project/urgo/internal/testing/terse"
)

func TestInteropOneDevice(t *testing.T) {
	t.Parallel()
	p := syclProgram(t, "device").with(simulated)
	p.passesEach(t)
	t.Run("sanitized", func(t *testing.T) { p.with(sanitized).passesEach(t) })
	t.Run("direct dispatch", func(t *testing.T) { p.with(direct(t, cudaLibrary)).passes(t, p.cases(t)...) })
	t.Run("the loader's validation", func(t *testing.T) {
		p.with("UR_ENABLE_LAYERS=UR_LAYER_PARAMETER_VALIDATION,UR_LAYER_BOUNDS_CHECKING").passes(t, "usm", "buffers", "reductions")
	})
}

func TestInteropScheduling(t *testing.T) {
	t.Parallel()
	p := syclProgram(t, "scheduling").with(simulated, "URGO_SANITIZE=1")
	p.passes(t, "cooperative")
	_, trace := p.with("URGO_TRACE=1").run(t, "priorities")
	NewWithT(t).Expect(trace).To(And(ContainSubstring("priority=low"), ContainSubstring("priority=high")))
}

// toolkit lays CUDA out as its installer does, for DPC++'s run-time compiler. That follows the path to the real ptxas.
func toolkit(t *testing.T) string {
	g, root := NewWithT(t), t.TempDir()
	cuda, _, _ := strings.Cut(os.Getenv("URGO_INTEROP_CUDA"), ":")
	for _, part := range []string{"nvvm", "targets/x86_64-linux/include"} {
		g.Expect(os.Symlink(filepath.Join(cuda, part), filepath.Join(root, filepath.Base(part)))).To(Succeed())
	}
	bin := filepath.Join(root, "bin")
	g.Expect(os.Mkdir(bin, 0o755)).To(Succeed())
	write(t, bin, "ptxas", terse.TextOf(filepath.Join(cuda, "bin/ptxas")))
	return "PATH=" + bin
}

func TestInteropFourDevices(t *testing.T) {
	t.Parallel()
	p := syclProgram(t, "machine").with(simulated, "OCL_ICD_VENDORS="+dpcpp(t, "etc/OpenCL/vendors"), toolkit(t))
	p.passesEach(t, "missing_links")
	t.Run("sanitized", func(t *testing.T) { p.with(sanitized).passesEach(t, "missing_links") })
	topology := write(t, t.TempDir(), "links.yml", "devices: 4\nlinks: [{from: 0, to: 1, access: false}, {from: 0, to: 2, atomics: false}]")
	p.with("URGO_TOPOLOGY="+topology).passes(t, "missing_links", "buffer_migration")
}

func TestInteropMistakesAreReported(t *testing.T) {
	t.Parallel()
	p := syclProgram(t, "mistakes").with(simulated)
	for name, finding := range map[string]string{
		"queues_race": "data race", "commands_of_an_unordered_queue_race": "data race", "items_race": "data race",
		"sum_starts_unset": "use of unset memory", "host_reads_device_memory": "host access",
	} {
		t.Run(name, func(t *testing.T) {
			_, stderr := p.with("URGO_SANITIZE=warn").run(t, name)
			NewWithT(t).Expect(stderr).To(ContainSubstring(finding))
			_, stderr = p.run(t, name)
			NewWithT(t).Expect(stderr).To(BeEmpty())
		})
	}
}

// oldCodeObject is the compiler's flag for code that every release of HIP loads.
const oldCodeObject = "-mcode-object-version=4"

func TestInteropAMD(t *testing.T) {
	t.Parallel()
	p := syclProgram(t, "amd", oldCodeObject)
	for _, version := range []standin.Version{standin.ROCm52, standin.ROCm63, standin.ROCm72} {
		t.Run(version.Name, func(t *testing.T) {
			p.with(driver(t, version, 2), driver(t, standin.CUDA130, 1)).passesEach(t, "code_object_too_new", "kernel")
			p.with(driver(t, version, 2), direct(t, hipLibrary)).passes(t, "usm_and_peer_copies", "argument_bytes")
		})
	}
}

// Each case has a process of its own, which must also get through its exit.
func TestInteropRealHIP(t *testing.T) {
	t.Parallel()
	portable, newest := syclProgram(t, "amd", oldCodeObject), syclProgram(t, "amd")
	for _, release := range hsa.Releases() {
		t.Run(release, func(t *testing.T) {
			machine := hsa.Build(t, hsa.Config{Release: release, EmptyKernels: []string{"Plain"}}).Env()
			portable.with(machine...).passesEach(t, "argument_bytes", "both_libraries", "code_object_too_new")
			if release < "6.2" {
				newest.with(machine...).passes(t, "code_object_too_new")
			} else {
				newest.with(machine...).passes(t, "kernel")
			}
		})
	}
}

func TestInteropSYCLList(t *testing.T) {
	t.Parallel()
	list := program{dpcpp(t, "bin/sycl-ls"), noDrivers}
	cuda, hip := driver(t, standin.CUDA130, 3), driver(t, standin.ROCm71, 2)
	for name, c := range map[string]struct {
		env       []string
		cuda, hip int
		says      string
		complains string
	}{
		"simulated":           {env: []string{simulated, hip}, cuda: 4, says: "(simulated)"},
		"direct":              {env: []string{simulated, direct(t, cudaLibrary)}, cuda: 4, says: "Aspects"},
		"forced interception": {env: []string{simulated, direct(t, cudaLibrary), "UR_ENABLE_LOADER_INTERCEPT=1"}, cuda: 4, says: "Aspects"},
		"a topology":          {env: []string{"URGO_TOPOLOGY=" + write(t, t.TempDir(), "two.yml", "devices: 2")}, cuda: 2},
		"logical devices":     {env: []string{cuda, "URGO_LOGICAL_DEVICES=2"}, cuda: 6, says: "(logical 2 of 2)"},
		"both vendors":        {env: []string{cuda, hip}, cuda: 3, hip: 2, says: "amd_gpu_gfx90a"},
		"one vendor by name":  {env: []string{cuda, hip, "URGO_ADAPTER=hip"}, hip: 2},
		"no driver":           {},
		"no driver, by name":  {env: []string{"URGO_ADAPTER=cuda"}, complains: "/nonexistent"},
		"a wrong name":        {env: []string{cuda, hip, "URGO_ADAPTER=metal"}, complains: "must be cuda, hip or null"},
		"a wrong topology":    {env: []string{"URGO_TOPOLOGY=/nonexistent.yml"}, complains: "/nonexistent.yml"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			stdout, stderr := list.with(c.env...).run(t, "--verbose")
			g.Expect(strings.Count("\n"+stdout, "\n[cuda:gpu]")).To(Equal(c.cuda), stdout)
			g.Expect(strings.Count("\n"+stdout, "\n[hip:gpu]")).To(Equal(c.hip), stdout)
			g.Expect(stdout).To(ContainSubstring(c.says))
			g.Expect(stderr).To(ContainSubstring(c.complains))
			g.Expect(strings.Count(stderr, "urgo's")).To(Equal(min(1, len(c.complains))), stderr)
		})
	}

	t.Run("without the Go library", func(t *testing.T) {
		alone := write(t, t.TempDir(), cudaLibrary, terse.TextOf(built(t, cudaLibrary)))
		_, stderr := list.with(simulated, "UR_ADAPTERS_SEARCH_PATH="+filepath.Dir(alone)).run(t)
		NewWithT(t).Expect(strings.Count(stderr, "keep libur_adapter_urgo.so.0 beside this library")).To(Equal(1), stderr)
	})
}
