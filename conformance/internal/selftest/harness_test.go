//go:build linux

package selftest

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/onsi/ginkgo/v2/types"
	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/adapters/null"
	"github.com/urgo-project/urgo/conformance"
	"github.com/urgo-project/urgo/conformance/internal/nulltest"
	"github.com/urgo-project/urgo/ur/driver"
)

// innerVariable marks the process in which a test runs its suite.
const innerVariable = "URGO_SELFTEST_INNER"

// result is what came of a run of Ginkgo.
type result struct {
	passed bool
	specs  types.SpecReports
	output string
}

// isolate runs the calling test again in a new process, since Ginkgo runs once in each.
// There it calls inner and ends the test; here it returns what came of that.
func isolate(t *testing.T, inner func(), flags ...string) result {
	t.Helper()
	if os.Getenv(innerVariable) != "" {
		inner()
		t.SkipNow()
	}
	command := exec.Command(os.Args[0], "-test.run=^"+strings.ReplaceAll(t.Name(), "/", "$/^")+"$")
	command.Env = append(os.Environ(), innerVariable+"=1")
	return runGinkgo(t, command, flags...)
}

func runGinkgo(t *testing.T, command *exec.Cmd, flags ...string) result {
	t.Helper()
	path := filepath.Join(t.TempDir(), "report.json")
	command.Args = append(command.Args, "-ginkgo.no-color", "-ginkgo.json-report="+path)
	command.Args = append(command.Args, flags...)
	output, err := command.CombinedOutput()
	r := result{passed: err == nil, output: string(output)}
	if data, err := os.ReadFile(path); err == nil {
		var reports []types.Report
		NewWithT(t).Expect(json.Unmarshal(data, &reports)).To(Succeed())
		r.specs = reports[0].SpecReports.WithLeafNodeType(types.NodeTypeIt)
	}
	return r
}

// runSuite runs the suite in a new process.
func runSuite(t *testing.T, config conformance.Config, flags ...string) result {
	t.Helper()
	return isolate(t, func() { conformance.Run(t, config) }, flags...)
}

func onNull(options ...null.Option) conformance.Config {
	return conformance.Config{Adapter: func() driver.Adapter { return null.New(options...) }, Leaks: nulltest.Leaks}
}

func focus(pattern string) string { return "-ginkgo.focus=" + pattern }

func labeled(filter string) string { return "-ginkgo.label-filter=" + filter }

// mustPass checks that the run passed, and not for lack of specs.
func (r result) mustPass(t *testing.T) {
	t.Helper()
	g := NewWithT(t)
	g.Expect(r.passed).To(BeTrue(), r.output)
	g.Expect(r.specs.CountWithState(types.SpecStatePassed)).NotTo(BeZero(), r.output)
}

// mustFail checks that the run failed and says why.
func (r result) mustFail(t *testing.T, cause string) {
	t.Helper()
	g := NewWithT(t)
	g.Expect(r.passed).To(BeFalse())
	g.Expect(r.output).To(ContainSubstring(cause))
}

func hasLabel(spec types.SpecReport, label string) bool { return slices.Contains(spec.Labels(), label) }
