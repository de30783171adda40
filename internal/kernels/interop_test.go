//go:build interop

package kernels_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
)

func TestInteropImagesMatchTheirSource(t *testing.T) {
	g := NewWithT(t)
	for _, dir := range []string{".", "gather", "../../examples/internal/demo", "../../examples/walkthrough"} {
		fresh := t.TempDir()
		output, err := exec.Command("sh", dir+"/build.sh", fresh).CombinedOutput()
		g.Expect(err).NotTo(HaveOccurred(), "%s", output)
		for _, name := range []string{"kernels.ptx", "kernels.hipfb"} {
			if name == "kernels.hipfb" && filepath.Base(dir) == "walkthrough" {
				continue // it is only for NVIDIA
			}
			stored, _ := os.ReadFile(filepath.Join(dir, name))
			built, err := os.ReadFile(filepath.Join(fresh, name))
			g.Expect(err).NotTo(HaveOccurred(), "%v, %v", name, dir)
			g.Expect(stored).To(Equal(built), "%v, %v", name, dir)
		}
	}
}
