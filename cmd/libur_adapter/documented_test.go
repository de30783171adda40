//go:build interop && linux

package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/internal/testing/terse"
)

func TestInteropDocumentedErrorsAndQueries(t *testing.T) {
	t.Parallel()
	g, dir, header := NewWithT(t), t.TempDir(), terse.TextOf(dpcpp(t, "include/ur_api.h"))
	var calls, queries []string
	for _, f := range functions(t) {
		calls, queries = append(calls, f.malformedCalls()...), append(queries, f.queries(header)...)
	}
	t.Logf("%d malformed calls and %d queries", len(calls), len(queries))
	g.Expect(len(calls)).To(BeNumerically(">", 500))
	g.Expect(len(queries)).To(BeNumerically(">", 250))
	write(t, dir, "malformed.inc", strings.Join(calls, "\n"))
	write(t, dir, "queries.inc", strings.Join(queries, "\n"))
	// An intercepting loader would itself crash on a null handle.
	cProgram(t, "documented", "-I"+dir, "-w").with(simulated, direct(t, cudaLibrary)).passesEach(t)
}

// fixtures are the handles that testdata/fixture.h has, by their types' names.
var fixtures = regexp.MustCompile(`^ur_(adapter|platform|device|context|queue|event|program|kernel|mem|usm_pool|physical_mem|exp_command_buffer(?:_command)?)_handle_t$`)

// plausible is an argument that gets past the checks on it.
func (p param) plausible() string {
	switch {
	case p.name == "peerDevice":
		return "devices[1]"
	case fixtures.MatchString(p.ctype):
		return fixtures.FindStringSubmatch(p.ctype)[1]
	case strings.HasSuffix(p.ctype, "*") && p.optional:
		return "NULL"
	case strings.HasSuffix(p.ctype, "*"):
		return "blank()"
	case p.ctype == "size_t":
		return "16"
	case p.ctype == "ur_rect_region_t":
		return "(ur_rect_region_t){16, 1, 1}"
	case regexp.MustCompile(`(callback|deleter|function)_t$`).MatchString(p.ctype):
		return "(void *)ignore"
	}
	return "(" + p.ctype + "){0}"
}

// call spells a call with some arguments changed, which are given as names and values.
func (f function) call(changes ...string) string {
	var args []string
	for _, p := range f.params {
		if i := slices.Index(changes, p.name); i >= 0 {
			args = append(args, changes[i+1])
		} else {
			args = append(args, p.plausible())
		}
	}
	return f.name + "(" + strings.Join(args, ", ") + ")"
}

func (f function) param(name string) param {
	return f.params[slices.IndexFunc(f.params, func(p param) bool { return p.name == name })]
}

// malformedCalls makes each documented condition true that has one of a few regular forms.
func (f function) malformedCalls() (calls []string) {
	if outOfScope.MatchString(f.name) {
		return []string{"FAILS(UNSUPPORTED_FEATURE, " + f.call() + ");"}
	}
	for _, c := range f.conditions {
		var changes []string
		if m := matches(`^NULL == (\w+)$`, c.when); m != nil {
			changes = []string{m[0][1], "NULL"}
		} else if m := matches(`^::(\w+) < (\w+)$`, c.when); m != nil {
			changes = []string{m[0][2], m[0][1] + " + 1"}
		} else if m := matches(`::(\w+_MASK) & (\w+)(?:->(\w+))?$`, c.when); m != nil {
			lowest := fmt.Sprintf("%s & -%[1]s", m[0][1])
			if changes = []string{m[0][2], lowest}; m[0][3] != "" {
				changes[1] = fmt.Sprintf("&(%s){.%s = %s}", strings.TrimSuffix(f.param(m[0][2]).ctype, "*"), m[0][3], lowest)
			}
		} else if m := matches(`^(p\w+WaitList) (==|!=) NULL && (\w+) (?:> 0|== 0)$`, c.when); m != nil {
			changes = map[string][]string{"==": {m[0][3], "1"}, "!=": {m[0][1], "blank()"}}[m[0][2]]
		} else {
			// The checks state all other forms word for word.
			if strings.Contains(c.when, "::") {
				calls = append(calls, "#error no call is known for "+c.when)
			}
			continue
		}
		calls = append(calls, fmt.Sprintf("FAILS(%s, %s);", c.result, f.call(changes...)))
	}
	return calls
}

// queries asks for every property of an info call.
func (f function) queries(header string) (queries []string) {
	n := len(f.params)
	if n < 5 || f.params[n-4].name != "propName" || f.params[n-3].name != "propSize" || f.params[n-1].name != "pPropSizeRet" || outOfScope.MatchString(f.name) {
		return nil
	}
	enum := matches(`(?s)typedef enum `+f.params[n-4].ctype+` \{(.*?)\n\}`, header)[0][1]
	f.params = f.params[:n-3]
	for _, m := range matches(`((?:\s*///.*\n)+)\s*(UR_\w+)`, enum) {
		answer := matches(`^\s*/// \[(?:::)?(.*?)(\[\d*\])?\](\[optional-query\])?`, m[1])
		if answer == nil || m[2] == "UR_QUEUE_INFO_SIZE" { // which is documented to fail for a queue of the host's
			continue
		}
		call := strings.Replace(f.call("propName", m[2], "pMem", "shared", "pStart", "reserved"), "(", ", ", 1)
		queries = append(queries, fmt.Sprintf("QUERY(%s, %t, %t, %s;", answer[0][1], answer[0][2] != "", answer[0][3] != "", call))
	}
	return queries
}
