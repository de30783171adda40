//go:build interop

package examples_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// TestInteropWalkthrough follows the page with the real nvcc in an empty folder, up to the step
// that needs a GPU, and then makes the two mistakes that it describes.
func TestInteropWalkthrough(t *testing.T) {
	toolkit, _, _ := strings.Cut(os.Getenv("URGO_INTEROP_CUDA"), ":")
	if toolkit == "" {
		t.Fatal("URGO_INTEROP_CUDA is not set; run make interop")
	}
	checkout, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("URGO", checkout)
	t.Setenv("PATH", toolkit+"/bin:"+os.Getenv("PATH"))
	top := t.TempDir()
	module := filepath.Join(top, "squares")
	shell := func(dir, script string) {
		cmd := exec.Command("sh", "-ec", script)
		cmd.Dir = dir
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s%v\n%s", script, err, output)
		}
	}
	write := func(name, text string) {
		if err := os.WriteFile(filepath.Join(module, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}

	steps, files := blocks(walkthrough, "sh"), listings()
	shell(top, steps[0])
	for name, text := range files {
		write(name, text)
	}
	shell(module, strings.Join(steps[1:], ""))

	reports := blocks(walkthrough, "console")
	for i, mistake := range []*strings.Replacer{
		strings.NewReplacer("\t\tqa.WaitForQueue(qb),\n", ""),
		strings.NewReplacer("a.EnablePeerAccess(b)", "b.EnablePeerAccess(a)"),
	} {
		write("squares.go", mistake.Replace(files["squares.go"]))
		shell(module, "go test -c")
		failsWith(t, reports[i], filepath.Join(module, "squares.test"))
	}
}
