package main

import (
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/cmd/urgo/internal/bench"
	"github.com/urgo-project/urgo/internal/testing/standin"
)

func TestBenchMeasuresEveryWork(t *testing.T) {
	g := NewWithT(t)
	var doc bench.Report
	urgo(t, "bench", "--adapter", "null", "--size", "64KiB", "--repeats", "2", "--json").exits(exitOK).decode(&doc)
	g.Expect(doc.Simulated).To(BeTrue(), "%+v", doc)
	g.Expect(doc.Results).To(HaveLen(30), "%+v", doc)
	for _, r := range doc.Results {
		g.Expect(r.Time).NotTo(BeNil())
		g.Expect(r.Time.Samples).To(Equal(2))
		g.Expect(r.Time.Median).To(BeNumerically(">", 0))
		g.Expect(r.Comparison).To(BeNil())
	}
	urgo(t, "bench", "--adapter", "null", "--size", "1MiB", "--repeats", "1", "--only", "^write, 1").exits(exitOK).
		prints("SIMULATED", "write, 16 KiB", "write, 1 MiB", "GB/s")
}

func TestBenchRefusesBadUsage(t *testing.T) {
	for complaint, args := range map[string][]string{
		"--device is 4":   {"--device", "4"},
		"--repeats is 0":  {"--repeats", "0"},
		"--only:":         {"--only", "("},
		"matches no work": {"--only", "nothing"},
		"calls CUDA":      {"--reference", "program"},
	} {
		urgo(t, append([]string{"bench", "--adapter", "null", "--size", "4KiB"}, args...)...).exits(exitCannotRun).complains(complaint)
	}
}

// The times on a stand-in mean nothing, so this checks only that both sides take turns.
func TestBenchBesideC(t *testing.T) {
	g := NewWithT(t)
	lib := standin.Build(t, standin.Config{Version: standin.CUDA130})
	t.Setenv(lib.Variable(), lib.Path)
	t.Setenv("LD_LIBRARY_PATH", filepath.Dir(lib.Path))
	build := func(flags ...string) string {
		built := filepath.Join(t.TempDir(), "reference")
		flags = append(flags, "-Wall", "-Wextra", "-Werror", "-pthread", "internal/bench/reference/reference.c", lib.Path, "-o", built)
		output, err := exec.Command("cc", flags...).CombinedOutput()
		g.Expect(err).NotTo(HaveOccurred(), "%s", output)
		return built
	}
	library, program := build("-shared", "-fPIC"), build()
	run := func(reference, only string) outcome {
		return urgo(t, "bench", "--adapter", "cuda", "--size", "4KiB", "--repeats", "1", "--json", "--reference", reference, "--only", only)
	}
	for reference, rows := range map[string]string{library: "^launch$|goroutines|^fill with 8", program: "^launch$|goroutines|^pinned"} {
		var doc bench.Report
		result, want := run(reference, rows), exitOK
		result.decode(&doc)
		for _, r := range doc.Results {
			g.Expect(r.Comparison).NotTo(BeNil())
			g.Expect(math.Abs(r.Ratio*r.Reference.Median/r.Time.Median - 1)).To(BeNumerically("<=", 0.02))
			if r.Met {
				g.Expect(r.Ratio).To(BeNumerically("<=", r.Limit))
			}
			if !r.Met {
				want = exitCheckFailed
			}
		}
		result.exits(want)
		g.Expect(doc.Results).To(HaveLen(3), "got %+v", doc)
	}
	var fills bench.Report
	run(program, "^fill with 8").exits(exitOK).decode(&fills)
	g.Expect(fills.Results[0].Comparison).To(BeNil(), "a program of the first release would fail on %+v", fills)

	// The stand-in has no batch of copies, so only the first row can be compared.
	var blocks bench.Report
	urgo(t, "bench", "--adapter", "cuda", "--size", "128KiB", "--repeats", "1", "--json", "--reference", library, "--only", "blocks").decode(&blocks)
	rows := blocks.Results
	g.Expect(rows).To(HaveLen(3), "%+v", blocks)
	g.Expect(rows[0].Comparison).NotTo(BeNil(), "%+v", blocks)
	g.Expect(rows[1].Comparison).To(BeNil(), "%+v", blocks)
	g.Expect(rows[1].Time).NotTo(BeNil(), "%+v", blocks)

	broken := tempFile(t, "#!/bin/sh\necho no GPU >&2; exit 3\n")
	g.Expect(os.Chmod(broken, 0o700)).To(Succeed())
	run(broken, "^launch$").exits(exitCannotRun).complains("exit status 3: no GPU")
	run(lib.Path, "^launch$").exits(exitCannotRun).complains("reference_open")
}
