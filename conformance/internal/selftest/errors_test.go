//go:build linux

package selftest

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/conformance"
	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/ur"
)

// This file holds the errors that each call's godoc lists to those that the suite sees, both ways.
// It adds no run of the suite, but listens to those that other tests make. No one machine shows
// every error, so each run says which of the listed ones it must see.

type callError struct {
	call   ur.Call
	result ur.Result
}

// neverSeen has the listed errors that the suite cannot bring about, and why.
var neverSeen = map[callError]string{
	{ur.CallQueueCapture, ur.ErrCaptureInvalidated}: "it takes a call of the vendor's own; adapters/internal/gpu tests it",
	{ur.CallQueueCapture, ur.ErrCaptureUnmatched}:   "it takes a call of the vendor's own; adapters/internal/gpu tests it",
}

// needsMissingLink reports whether only a machine with fewer links than the default one gives an error.
func needsMissingLink(e callError) bool {
	return e.result == ur.ErrPeerAccessUnsupported || e.result == ur.ErrTooManyPeers
}

// ofAnyCall reports whether the godoc of ur.Error covers an error, so that no call need list it.
func ofAnyCall(e *ur.Error) bool {
	switch e.Result {
	case ur.ErrInvalidSize:
		return strings.Contains(e.Detail, "sliced out of range")
	case ur.ErrInvalidOperation:
		return strings.Contains(e.Detail, "see SetAccess") || strings.Contains(e.Detail, "nothing is mapped")
	}
	return slices.Contains([]ur.Result{
		ur.ErrDeviceFault, ur.ErrDeviceLost, ur.ErrInvalidContext, ur.ErrInvalidRuntime, ur.ErrCanceled, ur.ErrCaptureUnsupported,
	}, e.Result)
}

// An errorSet collects the errors of one run.
type errorSet struct {
	mu   sync.Mutex
	seen map[callError]*ur.Error // one that the call must list, if there was such a one
}

func (s *errorSet) note(trace *ur.Trace) {
	err, failed := errors.AsType[*ur.Error](trace.Err)
	if !failed {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.seen == nil {
		s.seen = map[callError]*ur.Error{}
	}
	if key := (callError{trace.Call, err.Result}); s.seen[key] == nil || !ofAnyCall(err) {
		s.seen[key] = err
	}
}

func (s *errorSet) check(t *testing.T, mustSee func(callError) bool) {
	g := NewWithT(t)
	s.mu.Lock()
	defer s.mu.Unlock()
	listed := listedErrors()
	for e, err := range s.seen {
		if !listed[e] {
			g.Expect(ofAnyCall(err)).To(BeTrue(), "%v gives an error that its entry in spec/ does not list: %v", e.call, err)
		}
		g.Expect(neverSeen[e]).To(BeEmpty(), "%v gives %q, which the suite is said never to see", e.call, e.result)
	}
	for e := range listed {
		// A nil receiver has no runtime, and so no tracer. The generated specs try one for every call.
		if mustSee(e) && neverSeen[e] == "" && e.result != ur.ErrInvalidNullHandle {
			g.Expect(s.seen[e]).To(HaveOccurred(), "%v lists %q, but the suite never sees that; add a case to conformance/failures.go", e.call, e.result)
		}
	}
}

// runCheckingErrors is runSuite with an errorSet.
func runCheckingErrors(t *testing.T, config conformance.Config, mustSee func(callError) bool, flags ...string) result {
	t.Helper()
	return isolate(t, func() {
		var failed errorSet
		config.Tracer = failed.note
		conformance.Run(t, config)
		failed.check(t, mustSee)
	}, flags...)
}

var listedResult = regexp.MustCompile(`(?m)^\s+- \[Err(\w+)\]`)

// listedErrors reads the godoc, which is what users rely on.
func listedErrors() map[callError]bool {
	letters := func(name string) string { return strings.ToLower(strings.ReplaceAll(name, "-", "")) }
	results := map[string]ur.Result{}
	for result := range ur.Result(10000) {
		if result.Valid() {
			results[letters(result.String())] = result
		}
	}
	listed := map[callError]bool{}
	for _, decl := range Must(parser.ParseFile(token.NewFileSet(), "../../../ur/calls_gen.go", nil, parser.ParseComments)).Decls {
		if method, ok := decl.(*ast.FuncDecl); ok && method.Name.IsExported() {
			var call ur.Call
			Check(call.UnmarshalText([]byte(strings.TrimPrefix(types.ExprString(method.Recv.List[0].Type), "*") + "." + method.Name.Name)))
			for _, m := range listedResult.FindAllStringSubmatch(method.Doc.Text(), -1) {
				listed[callError{call, results[letters(m[1])]}] = true
			}
		}
	}
	return listed
}
