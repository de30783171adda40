//go:build interop

package hip

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/adapters/internal/ffi"
	"github.com/urgo-project/urgo/adapters/internal/gpu"
	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/ur/driver"
)

// eachRealLibrary runs a test for each real libamdhip64, with no GPU visible.
func eachRealLibrary(t *testing.T, test func(t *testing.T, version, path string)) {
	t.Helper()
	g := NewWithT(t)
	t.Setenv("ROCR_VISIBLE_DEVICES", "-1")
	for entry := range strings.SplitSeq(os.Getenv("URGO_INTEROP_HIP_LIBS"), ",") {
		release, path, ok := strings.Cut(entry, "=")
		parts := strings.Split(release, ".")
		g.Expect(ok).To(BeTrue(), entry)
		g.Expect(len(parts)).To(BeNumerically(">=", 2), entry)
		t.Run(release, func(t *testing.T) { test(t, parts[0]+"."+parts[1], path) })
	}
}

func TestInteropRealLibraries(t *testing.T) {
	const inChild = "URGO_TEST_LOADS_HIP"
	eachRealLibrary(t, func(t *testing.T, version, path string) {
		g := NewWithT(t)
		if os.Getenv(inChild) != "" {
			checkRealLibrary(t, version, path)
			return
		}
		// Releases share sonames, as do the libraries below them, so each needs a process.
		child := exec.Command(os.Args[0], "-test.run=^"+strings.ReplaceAll(t.Name(), "/", "$/^")+"$", "-test.v")
		child.Env = append(os.Environ(), inChild+"=1")
		output, err := child.CombinedOutput()
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(string(output)).To(ContainSubstring("--- PASS: " + t.Name()))
	})
}

func checkRealLibrary(t *testing.T, version, path string) {
	g := NewWithT(t)
	adapter := New(Library(path))
	g.Expect(ErrOf(adapter.Open())).To(MatchError(driver.ErrDeviceNotFound))
	info := adapter.Info()
	g.Expect(info.Version).To(Equal(version))
	g.Expect(info.Library).To(Equal(path))
	library, err := ffi.Open(path)
	g.Expect(err).NotTo(HaveOccurred())
	var major, minor int
	g.Expect(ErrOf(fmt.Sscanf(version, "%d.%d", &major, &minor))).To(Succeed())
	for _, symbol := range new(functions).Symbols(new(gpu.Functions)) {
		promised := !symbol.Probed && symbol.Versions.Contain(gpu.Release(major, minor))
		proc := library.Find(symbol.Name)
		if promised {
			g.Expect(proc.Found()).To(BeTrue(), "the library lacks %s", symbol.Name)
		}
	}
}

func TestInteropDevicesCommand(t *testing.T) {
	urgo := buildProgram(t, "build", "../../cmd/urgo")
	eachRealLibrary(t, func(t *testing.T, version, path string) {
		g := NewWithT(t)
		t.Setenv("URGO_HIP_LIBRARY", path)
		command := exec.Command(urgo, "devices", "--adapter", "hip")
		output, _ := command.CombinedOutput()
		g.Expect(command.ProcessState.ExitCode()).To(Equal(2))
		rest := strings.ReplaceAll(string(output), path, "")
		g.Expect(rest).NotTo(Equal(string(output)), "%v, %s", path, output)
		g.Expect(rest).To(ContainSubstring(version), "%v, %s", path, output)
	})
}
