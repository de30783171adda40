//go:build linux

package selftest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/types"
	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/adapters/null"
	"github.com/urgo-project/urgo/conformance"
)

const (
	module       = "github.com/urgo-project/urgo"
	twoProcesses = "IPC finds the owner"
)

func TestImportRegistersNothing(t *testing.T) {
	t.Parallel()
	r := isolate(t, func() {
		It("is the only spec", func() {})
		RunSpecs(t, "another suite")
	})
	r.mustPass(t)
	NewWithT(t).Expect(r.specs).To(HaveLen(1))
}

// TestRegister puts two machines in one suite. A second process that served the wrong
// one would export from too many devices.
func TestRegister(t *testing.T) {
	t.Parallel()
	r := isolate(t, func() {
		releaseLarge := conformance.Register(onNull())
		var releaseSmall func()
		Describe("a small machine", func() { releaseSmall = conformance.Register(onNull(null.Devices(2))) })
		AfterSuite(func() {
			releaseLarge()
			releaseSmall()
		})
		RegisterFailHandler(Fail)
		RunSpecs(t, "another suite")
	}, focus(twoProcesses))
	r.mustPass(t)
	NewWithT(t).Expect(r.specs.CountWithState(types.SpecStatePassed)).To(Equal(2))
}

// TestAnotherModule builds the example of the manual as a module of its own.
func TestAnotherModule(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	root, err := filepath.Abs("../../..")
	g.Expect(err).NotTo(HaveOccurred())
	read := func(name string) string {
		data, err := os.ReadFile(filepath.Join(root, name))
		g.Expect(err).NotTo(HaveOccurred())
		return string(data)
	}
	_, example, _ := strings.Cut(read("docs/conformance.md"), "```go\n")
	example, _, _ = strings.Cut(example, "```")

	dir := t.TempDir()
	for name, text := range map[string]string{
		"go.mod": strings.Replace(read("go.mod"), module, "example.com/adapter", 1) +
			fmt.Sprintf("\nrequire %s v0.0.0\nreplace %[1]s => %q\n", module, root),
		"go.sum":          read("go.sum"),
		"adapter_test.go": example,
	} {
		g.Expect(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600)).To(Succeed())
	}
	binary := filepath.Join(dir, "adapter.test.exe")
	build := exec.Command("go", "test", "-C", dir, "-c", "-vet=off", "-ldflags=-s", "-o", binary)
	build.Env = append(os.Environ(), "GOWORK=off")
	output, err := build.CombinedOutput()
	g.Expect(err).NotTo(HaveOccurred(), "%s", output)
	runGinkgo(t, exec.Command(binary), focus(twoProcesses+"|Launches compute")).mustPass(t)
}
