package corpus

import (
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/adapters/null"
	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/ur"
)

// A build is one compiler's PTX of testdata/corpus.cu, cut up so that a run loads only its own kernel.
type build struct {
	entries    map[string]string
	head, tail string // all else, from before and after the last kernel
}

func (b build) module(kernel string) []byte { return []byte(b.head + b.entries[kernel] + b.tail) }

var builds = sync.OnceValue(func() map[string]build {
	all := map[string]build{}
	for _, compiler := range []string{"nvcc", "clang"} {
		file := Must(os.Open("testdata/" + compiler + ".ptx.gz"))
		defer file.Close()
		parts := strings.Split(string(Must(io.ReadAll(Must(gzip.NewReader(file))))), ".visible .entry ")
		b := build{entries: map[string]string{}, tail: parts[0]}
		for _, part := range parts[1:] {
			name, _, _ := strings.Cut(part, "(")
			entry, rest, _ := strings.Cut(part, "\n}\n")
			b.entries[name] = ".visible .entry " + entry + "\n}\n"
			b.head, b.tail = b.head+b.tail, rest
		}
		b.head = comment.ReplaceAllString(b.head, "")
		b.tail, _, _ = strings.Cut(b.tail, ".section") // the names of inlined functions, which take long to load
		all[compiler] = b
	}
	return all
})

var (
	comment     = regexp.MustCompile(`\s*//.*`)
	declaration = regexp.MustCompile(`(?m)^(MISTAKE|HARMLESS|ACROSS)\((.*?)\)`)
)

// A kernelCase is one declaration of testdata/corpus.cu, which explains them.
type kernelCase struct {
	name, finding   string
	blocks, threads int
	across          string // "queues" or "devices" for two launches
}

var kernelCases = sync.OnceValue(func() (cases []kernelCase) {
	for _, file := range Must(filepath.Glob("testdata/*.cuh")) {
		for _, match := range declaration.FindAllStringSubmatch(string(Must(os.ReadFile(file))), -1) {
			f := strings.Split(match[2], ", ")
			c := kernelCase{name: f[0], finding: race, blocks: 1, threads: 32}
			if match[1] == "ACROSS" {
				c.across = f[1]
			} else {
				c.finding = map[string]string{"race": race, "unset": unset, "bounds": bounds}[f[1]]
				c.blocks, c.threads = Must(strconv.Atoi(f[len(f)-2])), Must(strconv.Atoi(f[len(f)-1]))
			}
			cases = append(cases, c)
		}
	}
	return cases
})

func kernelNamed(name string) kernelCase {
	return kernelCases()[slices.IndexFunc(kernelCases(), func(c kernelCase) bool { return c.name == name })]
}

// body returns the program that launches the case as one compiler built it.
func (c kernelCase) body(compiler string) func(*rig) {
	return func(r *rig) {
		const n = 1024
		name := c.name + either(r, "_wrong", "_fixed")
		kernel := Must(Must(r.LoadProgram(builds()[compiler].module(name))).Kernel(name))
		pinned, counting := r.pinned(n, 0)
		for i := range counting {
			counting[i] = uint32(i + 1)
		}
		alloc := func() buffer { return r.fresh(0, n) }
		in := alloc()
		Check(ur.Copy(r.a, in, pinned))
		args := []ur.Arg{ur.Ptr(r.zeroed(alloc())), ur.Ptr(r.zeroed(alloc())), ur.Ptr(r.zeroed(alloc())), ur.Ptr(alloc()), ur.Ptr(in)}

		queues := map[string][]*ur.Queue{"": {r.a}, "queues": {r.a, r.a2}, "devices": {r.a, r.b}}[c.across]
		for side, q := range queues {
			size := ur.Range(c.blocks * c.threads).Group(c.threads).LocalMemory(512)
			Check(q.Launch(kernel, size, append(args, word(side))...))
		}
	}
}

func TestMistakesInKernels(t *testing.T) {
	for _, c := range kernelCases() {
		// Side 1 spins until side 0 has run, which at a long lag takes a wait for side 0.
		all := slices.DeleteFunc(slices.Clone(schedules), func(s schedule) bool { return s == schedule{time.Hour, backward} })
		check(t, all, program{c.name + "/nvcc", c.finding, c.body("nvcc")})
		check(t, all[:len(all)/2], program{c.name + "/clang", c.finding, c.body("clang")})
	}
}

// byDesign lists the correct kernels that a tool of compute-sanitizer reports, and why we do not.
var byDesign = map[string]string{
	"shared_flag_without_fences_fixed":     "a volatile flag with fences orders",
	"warp_barriers_chain_fixed":            "PTX's order is transitive",
	"unset_is_only_copied_fixed":           "a copy is no use",
	"unset_is_not_selected_fixed":          "a load is no use",
	"unset_pads_a_vector_fixed":            "a load is no use",
	"unset_pads_a_word_fixed":              "a load is no use",
	"unset_passes_through_a_shuffle_fixed": "a load is no use",
	"unset_result_is_dropped_fixed":        "nothing depends on the result",
}

func TestWhatComputeSanitizerReportsIsReported(t *testing.T) {
	findings := map[string]string{"racecheck": race, "initcheck": unset, "memcheck": bounds}
	excused := 0
	for line := range strings.Lines(string(Must(os.ReadFile("testdata/verdicts.txt")))) {
		fields := strings.Fields(line)
		if fields[0] == "#" {
			continue
		}
		name, fixed := strings.CutSuffix(strings.TrimSuffix(fields[0], "_wrong"), "_fixed")
		for _, tool := range fields[1:] {
			err := play(kernelNamed(name).body("nvcc"), schedules[0], fixed, null.Sanitize())
			NewWithT(t).Expect(findings[tool]).NotTo(BeEmpty(), "%s has no verdict: %s", fields[0], tool)
			if err == nil && byDesign[fields[0]] != "" {
				excused++
				continue
			}
			NewWithT(t).Expect(err).To(MatchError(ContainSubstring(findings[tool])), "%s reports %s", tool, fields[0])
		}
	}
	NewWithT(t).Expect(excused).To(Equal(len(byDesign)), "%d of the %d differences by design are left", excused, len(byDesign))
}
