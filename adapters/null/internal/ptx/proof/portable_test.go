package proof

import (
	"os"
	"os/exec"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/adapters/null/internal/ptx/vm/simd"
)

// The vector routines are chosen when a process starts, so the others take a new one.
func TestThePortableRoutinesMatchTheGPUToo(t *testing.T) {
	g := NewWithT(t)
	const portable = "cpu.avx2=off"
	switch {
	case !simd.Accelerated():
		t.Skip("the other tests use the portable routines")
	case os.Getenv("GODEBUG") == portable:
		t.Fatal("GODEBUG does not turn the vector routines off")
	}
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run", "MatchTheGPU")
	cmd.Env = append(os.Environ(), "GODEBUG="+portable)
	output, err := cmd.CombinedOutput()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(string(output)).To(ContainSubstring("--- PASS: TestInstructionsMatchTheGPU"))
}
