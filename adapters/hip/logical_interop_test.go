//go:build interop

package hip

import (
	"regexp"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/internal/testing/hsa"
)

// TestInteropLogicalDevices runs the whole suite on one GPU that acts as four.
func TestInteropLogicalDevices(t *testing.T) {
	g := NewWithT(t)
	suite := buildProgram(t, "test -c", "../../conformance")
	t.Setenv("URGO_LOGICAL_DEVICES", "4")
	status, stdout, stderr := runOn(t, hsa.Config{Release: newest, GPUs: 1}, suite, "-ginkgo.no-color")
	g.Expect(status).To(BeZero(), stderr)
	g.Expect(stdout).To(ContainSubstring("(logical 1 of 4)"), stderr)
	t.Log(regexp.MustCompile(`SUCCESS! .*`).FindString(stdout))
}
