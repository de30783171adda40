package emit

import (
	"bytes"
	"go/ast"
	"go/doc"
	"go/format"
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/urgo-project/urgo/tools/gen/internal/api"
	"github.com/urgo-project/urgo/tools/gen/internal/gofile"
)

// A declaration is a function, a method or a struct of package ur that has no entry in the spec.
type declaration struct{ Name, Code, Doc string }

// beyondSpec reads package ur, so that the reference also has its accessors and typed helpers.
// The package's hand-written files come from the project's folder, and the others from generated.
func beyondSpec(spec *api.Spec, project fs.FS, generated []gofile.File) ([]declaration, error) {
	positions := token.NewFileSet()
	pkg, err := readPackage(positions, project, generated)
	if err != nil {
		return nil, err
	}
	var all []declaration
	add := func(name, comment string, node ast.Node) {
		if slices.ContainsFunc(spec.Calls(), func(c *api.Call) bool { return c.Name == name }) {
			return
		}
		var code bytes.Buffer
		_ = format.Node(&code, positions, node) // it fails only for another kind of node
		text := docLink.ReplaceAllString(strings.TrimSpace(comment), "$1`$2`")
		all = append(all, declaration{name, code.String(), text})
	}
	for _, f := range pkg.Funcs {
		add(f.Name, f.Doc, f.Decl)
	}
	for _, t := range pkg.Types {
		if tellsMore(t.Decl.Specs[0].(*ast.TypeSpec)) {
			add(t.Name, t.Doc, t.Decl)
		}
		for _, f := range t.Funcs {
			add(f.Name, f.Doc, f.Decl)
		}
		for _, f := range t.Methods {
			add(t.Name+"."+f.Name, f.Doc, f.Decl)
		}
	}
	return all, nil
}

// docLink matches a name in brackets, such as [Queue.Copy], but not the brackets of USM[T].
var docLink = regexp.MustCompile(`(^|\W)\[(\*?[A-Za-z][\w.]*)\]`)

// tellsMore is false for an alias of the spec's types, and for a handle, which shows no field.
func tellsMore(t *ast.TypeSpec) bool {
	fields, isStruct := t.Type.(*ast.StructType)
	return !t.Assign.IsValid() && (!isStruct || fields.Fields.NumFields() > 0)
}

func readPackage(positions *token.FileSet, project fs.FS, generated []gofile.File) (*doc.Package, error) {
	sources := slices.DeleteFunc(slices.Clone(generated), func(f gofile.File) bool { return path.Dir(f.Path) != "ur" })
	names, _ := fs.Glob(project, "ur/[^._]*.go") // as the go command, without hidden files; only a malformed pattern is an error
	for _, name := range names {
		if strings.HasSuffix(name, "_gen.go") || strings.HasSuffix(name, "_test.go") {
			continue
		}
		data, err := fs.ReadFile(project, name)
		if err != nil {
			return nil, err
		}
		sources = append(sources, gofile.File{Path: name, Data: data})
	}
	var files []*ast.File
	for _, source := range sources {
		file, err := parser.ParseFile(positions, source.Path, source.Data, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return doc.NewFromFiles(positions, files, "ur")
}
