//go:build interop

package null_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestInteropGridSync(t *testing.T) {
	roots := filepath.SplitList(os.Getenv("URGO_INTEROP_CUDA"))
	NewWithT(t).Expect(roots).NotTo(BeEmpty(), "URGO_INTEROP_CUDA is not set: run make interop")
	for _, root := range roots {
		// Before sm_70 the barrier is made of fences and volatile loads. CUDA 13 has dropped that target.
		builds := []string{"-arch=sm_80", "-arch=sm_90", "-arch=sm_80 -G"}
		if strings.Contains(filepath.Base(root), "12.") {
			builds = append(builds, "-arch=sm_60")
		}
		for _, flags := range builds {
			t.Run(filepath.Base(root)+" "+flags, func(t *testing.T) {
				ptx := filepath.Join(t.TempDir(), "mirror.ptx")
				args := append(strings.Fields(flags), "-ptx", "-o", ptx, "testdata/mirror.cu")
				output, err := exec.CommandContext(t.Context(), filepath.Join(root, "bin", "nvcc"), args...).CombinedOutput()
				NewWithT(t).Expect(err).NotTo(HaveOccurred(), "%s", output)
				newMirror(t, got(os.ReadFile(ptx))).checkGridBarrier(33, 256)
			})
		}
	}
}
