// Package terse has what tests need beside Gomega, with which they assert: short forms for the
// steps that a test is not about, and a matcher for urgo's errors. They import it with a dot.
package terse

import (
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
)

// Must is for a step that the test is not about. It panics, so that it can wrap any
// call, and the trace names the line.
func Must[T any](value T, err error) T {
	Check(err)
	return value
}

// Check is Must for a call that returns only an error.
func Check(err error) {
	if err != nil {
		panic(err)
	}
}

// ErrOf drops a call's value.
func ErrOf[T any](_ T, err error) error { return err }

// TextOf returns the contents of a file that must exist.
func TextOf(path string) string { return string(Must(os.ReadFile(path))) }

// FailWith matches an error that is result, as errors.Is sees it, and that says each of the phrases.
func FailWith(result error, phrases ...string) types.GomegaMatcher {
	all := []types.GomegaMatcher{gomega.MatchError(result)}
	for _, phrase := range phrases {
		all = append(all, gomega.MatchError(gomega.ContainSubstring(phrase)))
	}
	return gomega.And(all...)
}

// Need skips the test if one of the programs is not installed. With CI set it fails instead,
// so that a full run cannot pass by leaving tests out.
func Need(tb testing.TB, programs ...string) {
	tb.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") == "" {
			tb.Skip(err)
		} else if err != nil {
			tb.Fatal(err)
		}
	}
}

// Await ends the test unless a condition comes true within half a minute.
func Await(tb testing.TB, what string, condition func() bool) {
	tb.Helper()
	for start := time.Now(); !condition(); time.Sleep(time.Millisecond) {
		if time.Since(start) > 30*time.Second {
			tb.Fatal("gave up waiting until", what)
		}
	}
}
