package examples_test

import (
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// TestExamples runs each program as its comment says to, and again with the sanitizer.
func TestExamples(t *testing.T) {
	dir := t.TempDir()
	if output, err := exec.Command("go", "build", "-o", dir, "./...").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	t.Run("race", func(t *testing.T) {
		command, report, _ := strings.Cut(blocks("../README.md", "console")[0], "\n")
		args, ok := strings.CutPrefix(command, "$ go run ./examples/race ")
		if !ok {
			t.Fatalf("the README's command is %q", command)
		}
		failsWith(t, report, filepath.Join(dir, "race"), strings.Fields(args)...)
	})
	for _, c := range []struct{ name, devices, want string }{
		{"first", "1", "GPU 0 (simulated) computed [2 4 6 8]\n"},
		{"halo", "4", "4 of GPU 0 (simulated) agree with the host: the peak is 88.9\n"},
		{"allreduce", "3", "3 of GPU 0 (simulated) each hold the sum of 768 values\n"},
		{"frontend", "3", "doubling on GPU 0 (simulated)\ndoubling on GPU 1 (simulated)\ndoubling on GPU 2 (simulated)\n[8 16 24]\n"},
		{"ipc", "1", "the consumer opened 3 values, attributed to-owner\nthe producer on GPU 0 (simulated) reads [1 2 3 40 50 60]\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if c.name == "ipc" && runtime.GOOS != "linux" {
				t.Skip("simulated IPC needs Linux")
			}
			for _, sanitize := range []string{"-sanitize=false", "-sanitize"} {
				output, err := exec.Command(filepath.Join(dir, c.name), "-simulate", c.devices, sanitize).CombinedOutput()
				if err != nil || string(output) != c.want {
					t.Errorf("%s: got %v and\n%swant\n%s", sanitize, err, output, c.want)
				}
			}
		})
	}
}
