package main

import (
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/urgo-project/urgo/cmd/urgo/internal/bench"
	"github.com/urgo-project/urgo/internal/testing/standin"
)

func TestBenchMeasuresEveryWork(t *testing.T) {
	var doc bench.Report
	urgo(t, "bench", "--adapter", "null", "--size", "64KiB", "--repeats", "2", "--json").exits(exitOK).decode(&doc)
	if !doc.Simulated || len(doc.Results) != 30 {
		t.Fatalf("got %+v", doc)
	}
	for _, r := range doc.Results {
		if r.Time == nil || r.Time.Samples != 2 || r.Time.Median <= 0 || r.Comparison != nil {
			t.Errorf("got %+v", r)
		}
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
	lib := standin.Build(t, standin.Config{Version: standin.CUDA130})
	t.Setenv(lib.Variable(), lib.Path)
	t.Setenv("LD_LIBRARY_PATH", filepath.Dir(lib.Path))
	build := func(flags ...string) string {
		built := filepath.Join(t.TempDir(), "reference")
		flags = append(flags, "-Wall", "-Wextra", "-Werror", "-pthread", "internal/bench/reference/reference.c", lib.Path, "-o", built)
		if output, err := exec.Command("cc", flags...).CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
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
			if r.Comparison == nil || math.Abs(r.Ratio*r.Reference.Median/r.Time.Median-1) > 0.02 || r.Met && r.Ratio > r.Limit {
				t.Fatalf("got %+v with %+v", r, r.Comparison)
			}
			if !r.Met {
				want = exitCheckFailed
			}
		}
		if result.exits(want); len(doc.Results) != 3 {
			t.Errorf("got %+v", doc)
		}
	}
	var fills bench.Report
	if run(program, "^fill with 8").exits(exitOK).decode(&fills); fills.Results[0].Comparison != nil {
		t.Errorf("a program of the first release would fail on %+v", fills)
	}

	// The stand-in has no batch of copies, so only the first row can be compared.
	var blocks bench.Report
	urgo(t, "bench", "--adapter", "cuda", "--size", "128KiB", "--repeats", "1", "--json", "--reference", library, "--only", "blocks").decode(&blocks)
	if rows := blocks.Results; len(rows) != 3 || rows[0].Comparison == nil || rows[1].Comparison != nil || rows[1].Time == nil {
		t.Errorf("got %+v", blocks)
	}

	broken := tempFile(t, "#!/bin/sh\necho no GPU >&2; exit 3\n")
	if err := os.Chmod(broken, 0o700); err != nil {
		t.Fatal(err)
	}
	run(broken, "^launch$").exits(exitCannotRun).complains("exit status 3: no GPU")
	run(lib.Path, "^launch$").exits(exitCannotRun).complains("reference_open")
}
