package examples_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const walkthrough = "../docs/walkthrough.md"

func TestWalkthroughShowsTheExample(t *testing.T) {
	shown := listings(t)
	files, _ := filepath.Glob("walkthrough/*.go")
	files = append(files, "walkthrough/kernels.cu")
	for _, path := range files {
		if shown[filepath.Base(path)] != read(t, path) {
			t.Errorf("%s does not show %s as it is", walkthrough, path)
		}
	}
	if len(shown) != len(files) {
		t.Errorf("%s shows %d files, and the example has %d", walkthrough, len(shown), len(files))
	}
}

// listings returns the files that the walk-through shows, by name.
func listings(t *testing.T) map[string]string {
	files := map[string]string{}
	for _, m := range regexp.MustCompile("(?s)\n`([a-z_.]+)`:\n\n```[a-z]+\n(.*?)```").FindAllStringSubmatch(read(t, walkthrough), -1) {
		files[m[1]] = m[2]
	}
	return files
}

// blocks returns a page's code in one language.
func blocks(t *testing.T, page, language string) (all []string) {
	for _, m := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(read(t, page), -1) {
		all = append(all, m[1])
	}
	return all
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(data), "\r", "")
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
