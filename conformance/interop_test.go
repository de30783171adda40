//go:build interop

package conformance_test

import (
	"os"
	"os/exec"
	"testing"

	. "github.com/onsi/gomega"
)

// Ginkgo runs one suite in a process, so this takes a new one.
func TestInteropTheSanitizerFindsNothing(t *testing.T) {
	g := NewWithT(t)
	suite := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run", "^TestConformance$")
	suite.Env = append(os.Environ(), "URGO_ADAPTER=null", "URGO_SANITIZE=1")
	output, err := suite.CombinedOutput()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(string(output)).To(ContainSubstring("--- PASS: TestConformance"))
}
