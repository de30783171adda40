//go:build linux

package main

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/internal/kernels"
	"github.com/urgo-project/urgo/internal/testing/record"
	"github.com/urgo-project/urgo/internal/testing/standin"
	"github.com/urgo-project/urgo/internal/testing/terse"
)

const (
	examples = "../../examples/"
	demoPTX  = examples + "internal/demo/kernels.ptx"
	doubled  = "2 4 6 8\n" // what the examples print
)

// An installation is the folder that `make liburgo` has filled.
type installation string

func install(t *testing.T) installation {
	terse.Need(t, "cc", "make")
	// The go command reruns a test only for a change to a file that the test itself has read.
	for _, name := range []string{"../../Makefile", "shim", "testdata", examples + "c", examples + "python", examples + "generator"} {
		terse.Check(filepath.WalkDir(name, func(path string, _ fs.DirEntry, _ error) error { return terse.ErrOf(os.Stat(path)) }))
	}
	built, moved := t.TempDir(), filepath.Join(t.TempDir(), "moved")
	outputs(t, exec.Command("make", "-C", "../..", "liburgo", "PREFIX="+built, "CFLAGS=-O0"))
	terse.Check(os.Rename(built, moved)) // nothing in it may depend on where it was built
	return installation(moved)
}

func (i installation) path(name string) string { return filepath.Join(string(i), name) }

// compile links a program with the library, and returns its path.
func (i installation) compile(t *testing.T, compiler string, args ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "program")
	outputs(t, exec.Command(compiler, append(args, "-o", path, "-I"+i.path("include"), "-L"+i.path("lib"), "-lurgo")...))
	return path
}

// command has only the given settings, and finds the library as docs/c.md says.
func (i installation) command(settings []string, program string, args ...string) *exec.Cmd {
	command := exec.Command(program, args...)
	command.Env = append([]string{"LD_LIBRARY_PATH=" + i.path("lib"), "PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME")}, settings...)
	return command
}

func (i installation) output(t *testing.T, settings []string, program string, args ...string) string {
	t.Helper()
	stdout, stderr := outputs(t, i.command(settings, program, args...))
	NewWithT(t).Expect(stderr).To(BeEmpty())
	return stdout
}

func TestLiburgo(t *testing.T) {
	lib, null, strict := install(t), []string{simulated, sanitized}, []string{"-pedantic", "-Wall", "-Wextra", "-Werror"}
	example := lib.compile(t, "cc", append(strict, "-std=c99", examples+"c/peer.c")...)

	t.Run("the C example runs on each adapter", func(t *testing.T) {
		g, dir := NewWithT(t), t.TempDir()
		g.Expect(lib.output(t, null, example, demoPTX)).To(Equal(doubled))
		for version, image := range map[standin.Version][]byte{standin.CUDA130: kernels.PTX(), standin.ROCm72: kernels.AMD()} {
			settings := slices.Concat(noDrivers, []string{driver(t, version, 2)}) // the last setting wins
			g.Expect(lib.output(t, settings, example, write(t, dir, "image", string(image)))).To(Equal(doubled), version.Name)
		}
	})

	t.Run("the C example says what it lacks", func(t *testing.T) {
		for cause, settings := range map[string][]string{
			"needs two GPUs":                      noDrivers,
			"liburgo: no adapter found a device":  append(noDrivers, "URGO_ADAPTER=hip"),
			"has no path to the memory of null:1": {"URGO_TOPOLOGY=no-peer"},
		} {
			output, err := lib.command(settings, example, demoPTX).CombinedOutput()
			NewWithT(t).Expect(err).To(MatchError("exit status 1"), "%s", output)
			NewWithT(t).Expect(string(output)).To(ContainSubstring(cause))
		}
	})

	t.Run("from C", func(t *testing.T) {
		g, smoke := NewWithT(t), lib.compile(t, "cc", append(strict, "-std=c99", "testdata/liburgo.c")...)
		g.Expect(lib.output(t, null, smoke)).To(Equal("adapter 3\nplatform 3 simulated, 4 devices\n"))
		g.Expect(lib.output(t, noDrivers, smoke)).To(Equal("adapter 0\n"))
		both := []string{driver(t, standin.CUDA130, 1), driver(t, standin.ROCm72, 2)}
		g.Expect(lib.output(t, both, smoke)).To(Equal("adapter 0\nplatform 3 CUDA 13.0, 1 devices\nplatform 4 HIP 7.2, 2 devices\n"))
	})

	t.Run("from C++", func(t *testing.T) {
		terse.Need(t, "c++")
		smoke := lib.compile(t, "c++", append(strict, "-std=c++11", "-xc++", "testdata/liburgo.c")...)
		NewWithT(t).Expect(lib.output(t, null, smoke)).To(ContainSubstring("4 devices"))
	})

	t.Run("with pkg-config", func(t *testing.T) {
		terse.Need(t, "pkg-config")
		program := filepath.Join(t.TempDir(), "peer")
		lib.output(t, []string{"PKG_CONFIG_PATH=" + lib.path("lib/pkgconfig")},
			"sh", "-ec", `cc "$0" $(pkg-config --cflags --libs urgo) -o "$1"`, examples+"c/peer.c", program)
		NewWithT(t).Expect(lib.output(t, []string{simulated, "LD_LIBRARY_PATH="}, program, demoPTX)).To(Equal(doubled))
	})

	t.Run("every declared call links", func(t *testing.T) {
		var names []string
		for _, m := range matches(`(?m)^ur_result_t (\w+)\(`, terse.TextOf(lib.path("include/urgo.h"))) {
			names = append(names, m[1])
		}
		record.Check(t, "testdata/liburgo.txt", names)
		source := "#include <urgo.h>\nvoid *all[] = {" + strings.Join(names, ", ") + "};\nint main(void) {}\n"
		lib.compile(t, "cc", write(t, t.TempDir(), "all.c", source))
	})

	t.Run("the ctypes example", func(t *testing.T) {
		terse.Need(t, "python3")
		NewWithT(t).Expect(lib.output(t, null, "python3", examples+"python/peer.py", demoPTX)).To(Equal(doubled))
	})

	t.Run("settings that the program makes", func(t *testing.T) {
		terse.Need(t, "python3")
		const script = `import os, runpy, sys
sys.argv.pop(0)
del os.environ["URGO_TOPOLOGY"]
os.environ["URGO_ADAPTER"] = "null"
runpy.run_path(sys.argv[0])`
		settings := append([]string{"URGO_TOPOLOGY=no-peer"}, noDrivers...)
		NewWithT(t).Expect(lib.output(t, settings, "python3", "-c", script, examples+"python/peer.py", demoPTX)).To(Equal(doubled))
	})

	t.Run("the generated Python binding", func(t *testing.T) {
		terse.Need(t, "python3")
		dir := t.TempDir()
		outputs(t, exec.Command("go", "run", "../../tools/gen", "--spec", "../../spec", "--templates", examples+"generator", "--out", dir))
		NewWithT(t).Expect(lib.output(t, append(null, "PYTHONPATH="+dir), "python3", "testdata/binding.py", demoPTX)).To(Equal(doubled))
	})
}
