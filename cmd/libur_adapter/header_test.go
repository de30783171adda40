//go:build interop && linux

package main

import (
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/internal/testing/terse"
)

// A function is an entry point as ur_api.h declares and documents it.
type function struct {
	name       string
	params     []param
	conditions []condition
}

type param struct {
	ctype, name string
	optional    bool
}

// A condition is a C expression under which a call must fail.
type condition struct{ result, when string }

var outOfScope = regexp.MustCompile(`Image|Sampler|Pipe|MemoryExport`)

// functions lists the entry points that an adapter has.
func functions(t *testing.T) (all []function) {
	header := terse.TextOf(dpcpp(t, "include/ur_api.h"))
	for _, m := range matches(`(?m)((?:^///.*\n)+)UR_APIEXPORT ur_result_t UR_APICALL\s+(\w+)\(((?:\s*///.*\n|[^;])*)\);`, header) {
		f := function{name: m[2]}
		if strings.HasPrefix(f.name, "urLoader") || f.name == "urDeviceGetSelected" {
			continue
		}
		for _, p := range matches(`((?:\s*///.*\n)+)\s*([^,]*?)\s*(\w+)(?:,|$)`, m[3]) {
			f.params = append(f.params, param{strings.Join(strings.Fields(p[2]), " "), p[3], strings.Contains(p[1], "[optional]")})
		}
		for _, section := range strings.Split(strings.Join(strings.Fields(strings.ReplaceAll(m[1], "///", "")), " "), "- ::UR_RESULT_ERROR_")[1:] {
			for _, c := range matches("\\+ `([^`]*)`(?: |$)(\\w?)", section) {
				if result, _, _ := strings.Cut(section, " "); c[2] == "" { // else it starts a sentence
					f.conditions = append(f.conditions, condition{result, c[1]})
				}
			}
		}
		all = append(all, f)
	}
	NewWithT(t).Expect(all).To(HaveLen(211))
	return all
}

// One program prints every number of the generated header, once with that and once with the real one.
func TestInteropNumbers(t *testing.T) {
	ours, _, _ := strings.Cut(terse.TextOf("shim/abi_gen.h"), "(*urgo_slot)") // what follows is urgo's own
	theirs, later := terse.TextOf(dpcpp(t, "include/ur_api.h")), terse.TextOf("../../spec/abi/later.yml")
	var shown []string
	show := func(expression string) {
		if name := matches(`UR_\w+|ur_\w+_t`, expression)[0][0]; !strings.Contains(theirs, name+" ") && !strings.Contains(theirs, name+";") {
			isLater := slices.ContainsFunc(matches(`(?:name|flags): (\w+)`, later), func(m []string) bool { return strings.HasSuffix(name, m[1]) })
			NewWithT(t).Expect(isLater).To(BeTrue(), name)
			return
		}
		shown = append(shown, expression)
	}
	for _, m := range matches(`(?m)^\t(UR_\w+) =`, ours) {
		show(m[1])
	}
	for _, m := range matches(`(ur_\w+_t)[,;]`, ours) {
		show("sizeof(" + m[1] + ")")
	}
	for _, m := range matches(`typedef struct \{([^}]*)\} (\w+);`, ours) {
		for _, field := range matches(`(\w+);`, m[1]) {
			show(fmt.Sprintf("offsetof(%s, %s)", m[2], field[1]))
			show(fmt.Sprintf("sizeof(((%s *)0)->%s)", m[2], field[1]))
		}
	}
	sameNumbers(t, shown, "-I.", "shim/abi_gen.h")
}

// sameNumbers prints some expressions once with one of our headers and once with Intel's.
func sameNumbers(t *testing.T, expressions []string, include, header string) {
	var prints strings.Builder
	for _, expression := range expressions {
		fmt.Fprintf(&prints, "printf(\"%%s %%zu\\n\", %q, (size_t)(%s));\n", expression, expression)
	}
	source := write(t, t.TempDir(), "numbers.c", "#include <stdbool.h>\n#include <stdio.h>\n#include HEADER\nint main(void) {\n"+prints.String()+"}\n")
	numbers := func(header string) []string {
		stdout, _ := outputs(t, exec.Command(cc(t, include, "-DHEADER=<"+header+">", source)))
		return strings.Split(stdout, "\n")
	}
	got, want := numbers(header), numbers("ur_api.h")
	g := NewWithT(t)
	g.Expect(len(want)).To(BeNumerically(">", 800))
	for i := range want {
		g.Expect(got[i]).To(Equal(want[i]))
	}
}

func TestInteropPrototypesAndChecks(t *testing.T) {
	g, entries := NewWithT(t), terse.TextOf("shim/entries_gen.c")
	redeclared := "#include <stdbool.h>\n#include <ur_api.h>\n"
	// The walk of malformed calls covers these.
	implied := regexp.MustCompile(`^NULL == \w+$|::|^NULL == pUpdateKernelLaunch->hCommand$`)
	for _, f := range functions(t) {
		if outOfScope.MatchString(f.name) {
			continue
		}
		entry := matches(`(?s)URGO_ENTRY (ur_result_t `+f.name+`\(.*?\)) \{(.*?)\n\}`, entries)
		g.Expect(entry).To(HaveLen(1), f.name)
		redeclared += entry[0][1] + ";\n"
		for _, c := range f.conditions {
			if !implied.MatchString(c.when) {
				g.Expect(entry[0][2]).To(ContainSubstring("if (%s)\n\t\treturn urgo_refuse(UR_RESULT_ERROR_%s,", c.when, c.result), f.name)
			}
		}
	}
	cc(t, "-c", "-Werror", write(t, t.TempDir(), "prototypes.c", redeclared))
}

func TestInteropSlots(t *testing.T) {
	var want, got []string
	for _, m := range matches(`(?m)^_UR_API\((\w+)\)`, terse.TextOf(dpcpp(t, "include/ur_api_funcs.def"))) {
		if !strings.HasPrefix(m[1], "urLoader") && m[1] != "urDeviceGetSelected" {
			want = append(want, m[1])
		}
	}
	for _, m := range matches(`\(urgo_slot\)(\w+),`, terse.TextOf("shim/entries_gen.c")) {
		got = append(got, m[1])
	}
	NewWithT(t).Expect(slices.DeleteFunc(got, func(slot string) bool { return slot == "reserved" })).To(Equal(want))
}
