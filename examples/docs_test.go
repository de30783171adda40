package examples_test

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/urgo-project/urgo/internal/testing/terse"
)

const walkthrough = "../docs/walkthrough.md"

func TestWalkthroughShowsTheExample(t *testing.T) {
	shown := listings()
	files, _ := filepath.Glob("walkthrough/*.go")
	files = append(files, "walkthrough/kernels.cu")
	for _, path := range files {
		if shown[filepath.Base(path)] != terse.TextOf(path) {
			t.Errorf("%s does not show %s as it is", walkthrough, path)
		}
	}
	if len(shown) != len(files) {
		t.Errorf("%s shows %d files, and the example has %d", walkthrough, len(shown), len(files))
	}
}

// listings returns the files that the walk-through shows, by name.
func listings() map[string]string {
	files := map[string]string{}
	for _, m := range regexp.MustCompile("(?s)\n`([a-z_.]+)`:\n\n```[a-z]+\n(.*?)```").FindAllStringSubmatch(terse.TextOf(walkthrough), -1) {
		files[m[1]] = m[2]
	}
	return files
}

// blocks returns a page's code in one language.
func blocks(page, language string) (all []string) {
	for _, m := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(terse.TextOf(page), -1) {
		all = append(all, m[1])
	}
	return all
}

// failsWith checks that a program with a mistake always fails, and that it gives the report that a
// page shows. Which of two racing commands runs first changes the report, so that can take some runs.
func failsWith(t *testing.T, report, program string, args ...string) {
	t.Helper()
	const leastRuns, mostRuns = 5, 500
	var output []byte
	seen := false
	for run := 0; run < leastRuns || !seen && run < mostRuns; run++ {
		var err error
		if output, err = exec.Command(program, args...).CombinedOutput(); err == nil {
			t.Fatalf("the mistake was not found:\n%s", output)
		}
		seen = seen || isExcerpt(report, string(output))
	}
	if !seen {
		t.Errorf("the page shows\n%s\nbut the last run gave\n%s", report, output)
	}
}

var address = regexp.MustCompile(`0x[0-9a-f]+`)

// isExcerpt reports whether text has the excerpt, in which "..." stands for anything.
// White space and addresses may differ.
func isExcerpt(excerpt, text string) bool {
	plain := func(s string) string { return strings.Join(strings.Fields(address.ReplaceAllString(s, "0x")), " ") }
	rest := plain(text)
	for part := range strings.SplitSeq(excerpt, "...") {
		var found bool
		if _, rest, found = strings.Cut(rest, plain(part)); !found {
			return false
		}
	}
	return true
}
