package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// asProgram makes the test binary act as urgo, for workers and for tests of signals.
const asProgram = "URGO_TEST_AS_PROGRAM"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		main()
	}
	for name, value := range map[string]string{
		asProgram: "1", "URGO_ADAPTER": "", "URGO_TOPOLOGY": "", "URGO_TRACE": "", "URGO_LOGICAL_DEVICES": "", "URGO_SANITIZE": "",
		// No test may find this machine's own GPUs.
		"URGO_CUDA_LIBRARY": "/absent/libcuda.so.1", "URGO_HIP_LIBRARY": "/absent/libamdhip64.so",
		// The race detector would hold each worker's exit back for a second.
		"GORACE": "atexit_sleep_ms=0 halt_on_error=1",
	} {
		os.Setenv(name, value)
	}
	os.Exit(m.Run())
}

// outcome is how one command line ended.
type outcome struct {
	t              *testing.T
	status         int
	stdout, stderr string
}

// urgo runs a command line in this process.
func urgo(t *testing.T, args ...string) outcome {
	var stdout, stderr strings.Builder
	status := newApp(&stdout, &stderr).run(t.Context(), args)
	return outcome{t, status, stdout.String(), stderr.String()}
}

func (o outcome) exits(status int) outcome {
	o.t.Helper()
	NewWithT(o.t).Expect(o.status).To(Equal(status), "the exit status is %d, not %d:\n%s%s", o.status, status, o.stdout, o.stderr)
	return o
}

func (o outcome) prints(wanted ...string) {
	o.t.Helper()
	mustContain(o.t, o.stdout, wanted...)
}

func (o outcome) complains(wanted ...string) outcome {
	o.t.Helper()
	mustContain(o.t, o.stderr, wanted...)
	return o
}

// decode reads standard output, which must be one JSON document and nothing else.
func (o outcome) decode(document any) {
	o.t.Helper()
	NewWithT(o.t).Expect(json.Unmarshal([]byte(o.stdout), document)).To(Succeed(), o.stdout)
}

func mustContain(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		NewWithT(t).Expect(text).To(ContainSubstring(want))
	}
}

func tempFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	NewWithT(t).Expect(os.WriteFile(path, []byte(text), 0o600)).To(Succeed())
	return path
}
