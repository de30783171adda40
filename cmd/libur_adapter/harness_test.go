//go:build interop && linux

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

const (
	cudaLibrary = "libur_adapter_cuda.so.0"
	hipLibrary  = "libur_adapter_hip.so.0"
)

var buildDir string

func TestMain(m *testing.M) {
	var err error
	if buildDir, err = os.MkdirTemp("", "urgo-sycl"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(buildDir)
	m.Run()
}

var makeLibraries = sync.OnceValues(func() ([]byte, error) {
	return exec.Command("make", "-C", "../..", "sycl", "SYCL_DIR="+buildDir).CombinedOutput()
})

// built returns the path of a file that `make sycl` makes, or of their folder.
func built(t *testing.T, name string) string {
	t.Helper()
	output, err := makeLibraries()
	NewWithT(t).Expect(err).NotTo(HaveOccurred(), "%s", output)
	return filepath.Join(buildDir, name)
}

func dpcpp(t *testing.T, name string) string {
	t.Helper()
	prefix := os.Getenv("URGO_INTEROP_DPCPP")
	NewWithT(t).Expect(prefix).NotTo(BeEmpty(), "URGO_INTEROP_DPCPP is not set; run `make interop`")
	return filepath.Join(prefix, name)
}

// direct has the loader call one library's tables itself. With several it intercepts.
func direct(t *testing.T, library string) string {
	return "UR_ADAPTERS_FORCE_LOAD=" + built(t, library)
}

// A program is an executable, and the settings that it runs with.
type program struct {
	path string
	env  []string
}

func (p program) with(env ...string) program { return program{p.path, slices.Concat(p.env, env)} }

// run needs the program to succeed. No setting of the test's own environment reaches it.
func (p program) run(t *testing.T, args ...string) (stdout, stderr string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, p.path, args...)
	command.Env = append([]string{"LD_LIBRARY_PATH=" + dpcpp(t, "lib"), "UR_ADAPTERS_SEARCH_PATH=" + built(t, "")}, p.env...)
	return outputs(t, command)
}

// passes runs some cases in one process.
func (p program) passes(t *testing.T, cases ...string) {
	t.Helper()
	stdout, _ := p.run(t, cases...)
	for _, name := range cases {
		NewWithT(t).Expect(stdout).To(ContainSubstring("ok %s\n", name))
	}
}

func (p program) cases(t *testing.T, except ...string) []string {
	t.Helper()
	stdout, _ := p.run(t)
	names := slices.DeleteFunc(strings.Fields(stdout), func(name string) bool { return slices.Contains(except, name) })
	NewWithT(t).Expect(names).NotTo(BeEmpty())
	return names
}

// passesEach gives each case a process of its own.
func (p program) passesEach(t *testing.T, except ...string) {
	t.Helper()
	for _, name := range p.cases(t, except...) {
		t.Run(name, func(t *testing.T) { p.passes(t, name) })
	}
}

func syclProgram(t *testing.T, name string, flags ...string) program {
	t.Helper()
	path, _ := outputs(t, exec.Command("testdata/compile.sh", append([]string{name}, flags...)...))
	return program{path: strings.TrimSpace(path)}
}

// cc compiles against DPC++'s headers, and returns the path of the result.
func cc(t *testing.T, args ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "out")
	// The headers are searched last, since a conda prefix has many others.
	flags := []string{"-std=gnu11", "-Wno-deprecated-declarations", "-idirafter", dpcpp(t, "include"), "-o", path}
	outputs(t, exec.Command("cc", append(flags, args...)...))
	return path
}

func cProgram(t *testing.T, name string, flags ...string) program {
	t.Helper()
	link := []string{fmt.Sprintf("testdata/%s.c", name), dpcpp(t, "lib/libur_loader.so"), "-Wl,--allow-shlib-undefined", "-pthread"}
	return program{path: cc(t, append(flags, link...)...)}
}
