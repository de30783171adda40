package policy

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	. "github.com/urgo-project/urgo/internal/testing/terse"
	"golang.org/x/tools/go/packages"
)

// pages returns the text of the hand-written docs, by path.
func pages(t *testing.T) map[string]string {
	t.Helper()
	top, _ := filepath.Glob(root + "/*.md")
	docs, _ := filepath.Glob(root + "/docs/*.md")
	texts := map[string]string{}
	for _, path := range slices.Concat(top, docs, []string{root + "/examples/README.md"}) {
		if !strings.HasSuffix(path, "_gen.md") {
			texts[path] = TextOf(path)
		}
	}
	return texts
}

var (
	goBlock = regexp.MustCompile("(?s)```go\n(.*?)```")
	link    = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notWord = regexp.MustCompile(`[^a-z0-9 _-]`)
)

// prelude declares what a fragment in the docs can take for granted.
const prelude = `package docs
import (
	"context"; "errors"; "fmt"; "log/slog"; "net"; "os"; "testing"
	"@adapters/cuda"; "@adapters/hip"; "@adapters/logical"; "@adapters/null"; "@adapters/rtc"; "@conformance"; "@internal/testing/standin"
	"@ur"; "@ur/share"; "@ur/timeline"
)
var (
	ctx context.Context; err error; t *testing.T; conn *net.UnixConn; file *os.File
	rt *ur.Runtime; a, b, d *ur.Device; c *ur.Context; q *ur.Queue; kernel *ur.Kernel; physical *ur.PhysicalMemory
	x ur.USM[float32]; dst, src ur.Memory; values []float32; ptx, hsaco []byte; n, size int; source string
)
func _() {
`

type importerFunc func(path string) (*types.Package, error)

func (f importerFunc) Import(path string) (*types.Package, error) { return f(path) }

func TestCodeInDocsCompiles(t *testing.T) {
	g := NewWithT(t)
	loaded := map[string]*types.Package{}
	for _, p := range project(t) {
		for imported := range packages.Postorder([]*packages.Package{p}) {
			loaded[imported.PkgPath] = imported.Types
		}
	}
	importer := importerFunc(func(path string) (*types.Package, error) {
		if loaded[path] == nil {
			return nil, errors.New("not a package that the project uses")
		}
		return loaded[path], nil
	})
	blocks := 0
	for path, text := range pages(t) {
		switch filepath.Base(path) {
		case "spec.md":
			continue // its code needs a changed spec, so the generator's tests build it
		case "walkthrough.md":
			continue // its files need each other, so the examples' tests hold them to examples/walkthrough
		}
		for _, block := range goBlock.FindAllStringSubmatch(text, -1) {
			blocks++
			g.Expect(typeCheck(block[1], importer)).To(Succeed(), "%s:\n%s", path, block[1])
		}
	}
	g.Expect(blocks).NotTo(BeZero(), "no code was found")
}

// typeCheck takes a file, or a fragment that may declare a name twice or not use it.
func typeCheck(code string, importer types.Importer) (problems error) {
	fragment := !strings.HasPrefix(code, "package ")
	if fragment {
		code = strings.ReplaceAll(prelude, "@", module) + code + "}"
	}
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "", code, 0)
	if err != nil {
		return err
	}
	config := types.Config{Importer: importer, Error: func(err error) {
		if e, _ := errors.AsType[types.Error](err); !fragment || !e.Soft {
			problems = errors.Join(problems, fmt.Errorf("%s", e.Msg))
		}
	}}
	_, _ = config.Check("docs", files, []*ast.File{file}, nil) // Error has seen them all
	return problems
}

func TestLinksInDocsLeadSomewhere(t *testing.T) {
	for path, text := range pages(t) {
		for _, m := range link.FindAllStringSubmatch(goBlock.ReplaceAllString(text, ""), -1) {
			target := path
			if m[1] != "" {
				target = filepath.Join(filepath.Dir(path), m[1])
			}
			NewWithT(t).Expect(ErrOf(os.Stat(target))).To(Succeed(), "a link in %s", path)
			if m[2] != "" {
				NewWithT(t).Expect(anchors(TextOf(target))).To(ContainElement(m[2]), "a link from %s to %s", path, target)
			}
		}
	}
}

func anchors(text string) (all []string) {
	for _, m := range heading.FindAllStringSubmatch(text, -1) {
		all = append(all, strings.ReplaceAll(notWord.ReplaceAllString(strings.ToLower(m[1]), ""), " ", "-"))
	}
	return all
}
