//go:build interop && linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/internal/testing/standin"
	"github.com/urgo-project/urgo/internal/testing/terse"
)

var buildFitter = sync.OnceValues(func() ([]byte, error) {
	return exec.Command("go", "build", "-o", filepath.Join(buildDir, "fit"), "../../tools/gen/internal/fit").CombinedOutput()
})

// fit runs the first step of `make sycl DPCPP=PREFIX`. It returns the entry points, or what it has printed if it fails.
func fit(t *testing.T, prefix string) (string, error) {
	t.Helper()
	output, err := buildFitter()
	NewWithT(t).Expect(err).NotTo(HaveOccurred(), "%s", output)
	path := filepath.Join(t.TempDir(), "entries.c")
	if output, err := exec.Command(filepath.Join(buildDir, "fit"), "-spec", "../../spec", "-prefix", prefix, "-out", path).CombinedOutput(); err != nil {
		NewWithT(t).Expect(path).NotTo(BeAnExistingFile())
		return string(output), err
	}
	return terse.TextOf(path), nil
}

func TestInteropAFitFindsTheCommittedLayout(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	fitted, err := fit(t, dpcpp(t, ""))
	g.Expect(err).NotTo(HaveOccurred(), fitted)
	// They differ in how they know their loader: by its fingerprint, or by what it does not export.
	recognition := regexp.MustCompile(`.*lacks0.*`)
	lines := func(source string) []string { return strings.Split(recognition.ReplaceAllString(source, ""), "\n") }
	got, want := lines(fitted), lines(terse.TextOf("shim/entries_gen.c"))
	g.Expect(got).To(HaveLen(len(want)))
	for i := range want {
		g.Expect(got[i]).To(Equal(want[i]), "line %d", i+1)
	}
}

// edited replaces the first match of each pattern, which is followed by its replacement.
func edited(t *testing.T, text string, edits ...string) string {
	t.Helper()
	for edit := range slices.Chunk(edits, 2) {
		pattern := regexp.MustCompile(edit[0])
		at := pattern.FindStringSubmatchIndex(text)
		NewWithT(t).Expect(at).NotTo(BeNil(), edit[0])
		text = text[:at[0]] + string(pattern.ExpandString(nil, edit[1], text, at)) + text[at[1]:]
	}
	return text
}

// laterHeader is that of a made-up release. Its numbers for queries are not the spec's.
func laterHeader(t *testing.T) string {
	return edited(t, terse.TextOf(dpcpp(t, "include/ur_api.h")),
		`UR_DEVICE_INFO_NODE_MASK = 130,`, "$0 UR_DEVICE_INFO_MAX_WORK_GROUPS = 131, UR_DEVICE_INFO_IPC_EVENT_SUPPORT_EXP, UR_DEVICE_INFO_WEIGHT,",
		`UR_STRUCTURE_TYPE_PHYSICAL_MEM_PROPERTIES = 37,`, "$0 UR_STRUCTURE_TYPE_KERNEL_LAUNCH_WORKGROUP_PROPERTY = 41,",
		`UR_USM_MIGRATION_FLAG_DEFAULT =`, "UR_USM_MIGRATION_FLAG_DEVICE_TO_HOST = 2, UR_USM_MIGRATION_FLAG_HOST_TO_DEVICE =",
		`UR_PHYSICAL_MEM_FLAG_TBD = UR_BIT\(0\)`, "UR_PHYSICAL_MEM_FLAG_ENABLE_IPC = 2",
		`typedef uint8_t ur_bool_t;`, "$0 typedef uint32_t ur_exp_program_flags_t;",
		`(?s)UR_APICALL urProgramBuildExp\(.*?\*phDevices,`, "$0 ur_exp_program_flags_t flags,",
	) + terse.TextOf("testdata/later/additions.h")
}

// installLater makes that release's prefix. Its loader has the functions backwards, in three tables
// with slots that no header declares.
func installLater(t *testing.T, flags ...string) (prefix string) {
	prefix, header := t.TempDir(), laterHeader(t)
	for _, dir := range []string{"include", "lib"} {
		NewWithT(t).Expect(os.Mkdir(filepath.Join(prefix, dir), 0o755)).To(Succeed())
	}
	var slots strings.Builder
	count := 0
	for _, m := range slices.Backward(matches(`UR_APICALL\s+(ur\w+)\(`, header)) {
		if !strings.HasPrefix(m[1], "urLoader") {
			fmt.Fprintf(&slots, "FUNCTION(%s, %d)\n", m[1], count+count/50)
			count++
		}
	}
	fmt.Fprintf(&slots, "enum { ADAPTER = 5, NOVEL = 100, DEVICE = %d };\n", count-90)
	write(t, prefix, "slots.inc", slots.String())
	write(t, prefix, "include/ur_api.h", header)
	loader := cc(t, append([]string{"-shared", "-fPIC", "-w", "-DTEAR_DOWN=0", "-Wl,-soname,libur_loader.so.0", "-I" + prefix, "testdata/later/loader.c", "-ldl"}, flags...)...)
	write(t, prefix, "lib/libur_loader.so.0", terse.TextOf(loader))
	return prefix
}

func TestInteropALaterRelease(t *testing.T) {
	t.Parallel()
	prefix, dir := installLater(t), filepath.Join(t.TempDir(), "new")
	outputs(t, exec.Command("make", "-C", "../..", "sycl", "DPCPP="+prefix, "SYCL_DIR="+dir))
	// A setting that comes later takes the place of an earlier one.
	under := func(prefix string) string { return "LD_LIBRARY_PATH=" + filepath.Join(prefix, "lib") }
	fitted := "UR_ADAPTERS_FORCE_LOAD=" + filepath.Join(dir, cudaLibrary)
	path := cc(t, "-I"+filepath.Join(prefix, "include"), "testdata/later.c", filepath.Join(prefix, "lib/libur_loader.so.0"))
	p := program{path: path}.with(simulated, under(prefix), fitted)
	p.passesEach(t, "importer_of_memory", "importer_of_physical_memory", "shortcut")
	program{path: path}.with(driver(t, standin.CUDA130, 4), standinKernels, under(prefix), fitted).passes(t, "shortcut")

	t.Run("the direction of a prefetch", func(t *testing.T) {
		_, trace := p.with("URGO_TRACE=1").run(t, "prefetch_to_the_host")
		NewWithT(t).Expect(trace).To(MatchRegexp(`Prefetch.*to-host`))
	})

	rebuilt := installLater(t, "-UTEAR_DOWN", "-DTEAR_DOWN=1")
	for name, c := range map[string]struct{ library, prefix string }{
		"the plain library refuses it":                   {direct(t, cudaLibrary), prefix},
		"its library refuses another build of its slots": {fitted, rebuilt},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			stdout, stderr := p.with(c.library, under(c.prefix)).run(t, "adapters")
			resolved, err := filepath.EvalSymlinks(c.prefix)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(stdout).To(HavePrefix("0 adapters"))
			g.Expect(stderr).To(HaveSuffix("make sycl DPCPP=%s\n", resolved))
			g.Expect(strings.Count(stderr, "\n")).To(Equal(1), stderr)
		})
	}
}

func TestInteropAMismatchStopsTheBuild(t *testing.T) {
	t.Parallel()
	g, prefix := NewWithT(t), installLater(t)
	changes := map[string][]string{
		"urQueueFinish":                     {`UR_APICALL urQueueFinish\(`, "$0 bool gently,"},
		"urEnqueueMemBufferCopy":            {`(?s)size_t srcOffset,(.*?)size_t dstOffset,`, "size_t dstOffset,${1}size_t srcOffset,"},
		"ur_usm_desc_t":                     {`uint32_t align;`, "uint64_t align;"},
		"ur_program_metadata_value_t":       {`uint32_t data32;`, "float data32;"},
		"ur_event_callback_t":               {`\(\*ur_event_callback_t\)\(`, "$0 int first,"},
		"UR_RESULT_ERROR_DEVICE_LOST":       {`UR_RESULT_ERROR_DEVICE_LOST = 20`, "${0}0"},
		"UR_DEVICE_INFO_MAX_MEM_ALLOC_SIZE": {`\[uint64_t\]( max memory allocation size)`, "[uint32_t]$1"},
	}
	header := laterHeader(t)
	for _, edit := range changes {
		header = edited(t, header, edit...)
	}
	write(t, prefix, "include/ur_api.h", header)
	printed, err := fit(t, prefix)
	g.Expect(err).To(HaveOccurred())
	for name := range changes {
		g.Expect(printed).To(ContainSubstring("\n%s ", name))
	}

	printed, err = fit(t, t.TempDir())
	g.Expect(err).To(HaveOccurred())
	g.Expect(printed).To(ContainSubstring("include/ur_api.h"))
}

func TestInteropTheSettingsOfGosRuntimeAreChecked(t *testing.T) {
	t.Parallel()
	g, p := NewWithT(t), cProgram(t, "objects").with(simulated)
	_, stderr := p.run(t, "reference_counts")
	g.Expect(stderr).To(BeEmpty())
	for _, setting := range []string{"asyncpreemptoff", "gcshrinkstackoff"} {
		_, stderr := p.with("GODEBUG="+setting+"=0").run(t, "reference_counts")
		g.Expect(stderr).To(ContainSubstring("lacks the setting %s=1", setting))
		g.Expect(strings.Count(stderr, "\n")).To(Equal(1), stderr)
	}
}
