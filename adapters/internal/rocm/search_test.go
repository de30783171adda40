package rocm

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestSearchOrder(t *testing.T) {
	g := NewWithT(t)
	opt := t.TempDir()
	for _, dir := range []string{"rocm/core-7.11", "rocm/core-10.0", "rocm-5.7.1", "rocm-6.10.0", "rocm-6.3.3", "other"} {
		g.Expect(os.MkdirAll(filepath.Join(opt, dir), 0o700)).To(Succeed())
	}
	t.Setenv("HIP_PATH", filepath.Join(opt, "hip"))
	t.Setenv("ROCM_PATH", filepath.Join(opt, "mine"))

	var dirs []string
	for group := range slices.Chunk(search(opt, "libamdhip64"), 3) {
		dir := filepath.Dir(group[0])
		for i, major := range []string{"7", "6", "5"} {
			g.Expect(group[i]).To(Equal(filepath.Join(dir, "libamdhip64.so."+major)), "%s is searched for %q", dir, group)
		}
		dirs = append(dirs, filepath.ToSlash(strings.TrimPrefix(dir, opt)))
	}
	want := []string{
		"/hip/lib", "/mine/lib", ".", "/rocm/lib", "/rocm/core-10.0/lib", "/rocm/core-7.11/lib",
		"/rocm-6.10.0/lib", "/rocm-6.3.3/lib", "/rocm-5.7.1/lib",
	}
	g.Expect(dirs).To(HaveExactElements(want))
}
