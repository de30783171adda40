package policy

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	. "github.com/urgo-project/urgo/internal/testing/terse"
)

// offenders lists the places where a rule is broken in the hand-written Go files that it applies to.
// Examples are exempt from every rule, since users copy them and cannot import internal packages.
func offenders(applies func(file string) bool, breaks func(ast.Node) bool) (places []string) {
	files := token.NewFileSet()
	Check(filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		name := filepath.ToSlash(Must(filepath.Rel(root, path)))
		if err == nil && entry.IsDir() && slices.Contains([]string{".git", "build", "examples", "testdata"}, entry.Name()) {
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(name, ".go") || strings.Contains(name, "_gen") || !applies(name) {
			return err
		}
		for node := range ast.Preorder(Must(parser.ParseFile(files, path, nil, parser.SkipObjectResolution))) {
			if breaks(node) {
				places = append(places, files.Position(node.Pos()).String())
			}
		}
		return nil
	}))
	return places
}

// hotLoops check millions of values each, for which Gomega is too slow.
var hotLoops = []string{
	"adapters/null/internal/ptx/float/elementary_test.go",
	"adapters/null/internal/ptx/float/float_test.go",
	"adapters/null/internal/ptx/vm/line_test.go",
	"adapters/null/internal/ptx/vm/shortcuts_test.go",
	"adapters/null/internal/sanitizer/model_test.go",
	"ur/internal/pool/rig_test.go",
	"ur/internal/pool/workload_test.go",
	"ur/internal/staging/uncached_test.go",
}

// failure does not match the b of a benchmark, whose loop Gomega would slow down.
var failure = regexp.MustCompile(`\b(t|tb|f)\.(Error|Fatal)f?$`)

func isBareAssertion(node ast.Node) bool {
	test, ok := node.(*ast.IfStmt)
	return ok && slices.ContainsFunc(test.Body.List, func(s ast.Stmt) bool {
		statement, ok := s.(*ast.ExprStmt)
		if !ok {
			return false
		}
		call, ok := statement.X.(*ast.CallExpr)
		return ok && failure.MatchString(types.ExprString(call.Fun))
	})
}

func TestTestsAssertWithGomega(t *testing.T) {
	applies := func(file string) bool { return strings.HasSuffix(file, "_test.go") && !slices.Contains(hotLoops, file) }
	NewWithT(t).Expect(offenders(applies, isBareAssertion)).To(BeEmpty())
}

var roundingName = regexp.MustCompile(`(?i)^(round|align)(up|down)`)

// roundsUp finds a function with such a name, (n + unit - 1) / unit * unit, and (n + unit - 1) &^ (unit - 1).
func roundsUp(node ast.Node) bool {
	switch node := node.(type) {
	case *ast.FuncDecl:
		return roundingName.MatchString(node.Name.Name)
	case *ast.BinaryExpr:
		if node.Op == token.MUL || node.Op == token.AND_NOT {
			left, right := types.ExprString(node.X), types.ExprString(node.Y)
			return strings.HasSuffix(left, " + "+right+" - 1) / "+right) || strings.HasSuffix(left, " + "+strings.TrimPrefix(right, "("))
		}
	}
	return false
}

func TestOnlyPackageRoundRoundsUp(t *testing.T) {
	applies := func(file string) bool { return !within(file, "internal/round") }
	NewWithT(t).Expect(offenders(applies, roundsUp)).To(BeEmpty())
}

func TestTheRulesOfStyleCanBeBroken(t *testing.T) {
	g := NewWithT(t)
	g.Expect(roundsUp(Must(parser.ParseExpr("(n + page - 1) / page * page")))).To(BeTrue())
	g.Expect(roundsUp(Must(parser.ParseExpr("(n + page - 1) &^ (page - 1)")))).To(BeTrue())
	bare := Must(parser.ParseExpr(`func() { if got != want { t.Errorf("got %v", got) } }`))
	g.Expect(slices.ContainsFunc(slices.Collect(ast.Preorder(bare)), isBareAssertion)).To(BeTrue())
	g.Expect(offenders(func(file string) bool { return slices.Contains(hotLoops, file) }, isBareAssertion)).NotTo(BeEmpty())
}
