// Package emit turns the API spec into Go code and the reference.
//
// Each output has one template. A template holds the shape of its file, and calls into this package
// for whatever needs a decision: method.go for the public methods, notes.go for their godoc,
// arguments.go for the conformance specs, and wrappers.go for the wrapper kit.
package emit

import (
	"bytes"
	"embed"
	"io/fs"
	"strings"
	"text/template"

	"github.com/urgo-project/urgo/tools/gen/internal/api"
	"github.com/urgo-project/urgo/tools/gen/internal/gofile"
)

//go:embed templates
var templateFiles embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"comment":    gofile.Comment,
	"sentence":   gofile.Sentence,
	"words":      gofile.Words,
	"unexported": gofile.Unexported,
	"undot":      undot,
	"cell":       func(s string) string { return strings.ReplaceAll(gofile.Sentence(s), "|", `\|`) },
	"anchor":     strings.NewReplacer(" ", "-", ",", "").Replace,
	"lower":      strings.ToLower,
	"bullet":     bullet,
	"notes":      valueNotes,
	"publicType": publicType,
	"driverType": driverType,
	"method":     func(c *api.Call) method { return method{c} },
	"driverSig":  driverSignature,
	"invalid":    invalidCalls,
	"gated":      gatedCalls,
	"enums":      allEnums,
	"kit":        newKit,
}).ParseFS(templateFiles, "templates/*"))

// Files renders everything that the spec defines. The reference also describes the hand-written
// part of package ur, if the project has one.
func Files(spec *api.Spec, project fs.FS) ([]gofile.File, error) {
	imports := []string{"context", "log/slog", "maps", "os", "slices", "time", spec.Module + "/ur", spec.Module + "/ur/driver"}
	var files []gofile.File
	for _, target := range []struct{ path, template string }{
		{"ur/driver/enums_gen.go", "enums.tmpl"},
		{"ur/driver/interfaces_gen.go", "interfaces.tmpl"},
		{"ur/driver/structs_gen.go", "structs.tmpl"},
		{"ur/calls_gen.go", "calls.tmpl"},
		{"ur/handles_gen.go", "handles.tmpl"},
		{"ur/types_gen.go", "aliases.tmpl"},
		{"conformance/arguments_gen.go", "arguments.tmpl"},
		{"internal/wrap/wrap_gen.go", "wrappers.tmpl"},
	} {
		file, err := gofile.Render(target.path, templates, target.template, spec, imports...)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	declarations, err := beyondSpec(spec, project, files)
	if err != nil {
		return nil, err
	}
	page := struct {
		*api.Spec
		Declarations []declaration
	}{spec, declarations}
	reference := bytes.NewBufferString("<!-- " + gofile.Banner + " -->\n")
	if err := templates.ExecuteTemplate(reference, "reference.tmpl", page); err != nil {
		return nil, err
	}
	return append(files, gofile.File{Path: "docs/api_gen.md", Data: reference.Bytes()}), nil
}

func undot(name string) string { return strings.ReplaceAll(name, ".", "") }

// enum is an enumeration of the spec, or one that follows from it.
type enum struct {
	*api.Enum
	Listed bool // has a function that returns every value
}

// Described reports whether its values have descriptions, as all do but the names of calls.
func (e enum) Described() bool { return len(e.Values) > 0 && e.Values[0].Doc != "" }

// allEnums adds four enumerations to the spec's own: its results, capabilities, calls and driver methods.
func allEnums(spec *api.Spec) []enum {
	derived := func(name, prefix, doc string, values []*api.Enumerator) *api.Enum {
		return &api.Enum{Entry: api.Entry{Name: name, Doc: doc}, Prefix: prefix, Values: values}
	}
	member := func(name, doc string, id int) *api.Enumerator {
		return &api.Enumerator{Entry: api.Entry{Name: undot(name), Doc: doc}, ID: id, Text: name}
	}
	var results, calls, ops []*api.Enumerator
	for _, r := range spec.Results() {
		result := *r
		result.Doc = "means that " + r.Doc
		results = append(results, &result)
	}
	for _, c := range spec.Calls() {
		calls = append(calls, member(c.Name, "", c.ID))
	}
	for _, i := range spec.Interfaces() {
		for _, m := range i.Methods {
			if !m.Infallible {
				ops = append(ops, member(i.Name+"."+m.Name, "", m.ID))
			}
		}
	}
	op := derived("Op", "Op", "names a driver method that can fail", ops)
	op.DriverOnly = true
	all := []enum{
		{Enum: derived("Result", "Err", "is a portable error code. Test for one with errors.Is", results)},
		{Enum: derived("Capability", "Capability", "is an optional feature of a device", spec.Capabilities()), Listed: true},
		{Enum: derived("Call", "Call", "names a method of the public API", calls), Listed: true},
		{Enum: op, Listed: true},
	}
	for _, e := range spec.Enums() {
		all = append(all, enum{Enum: e})
	}
	return all
}
