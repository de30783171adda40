package liburgo

import (
	"bytes"
	"embed"
	"strings"
	"text/template"

	"github.com/urgo-project/urgo/tools/gen/internal/gofile"
)

//go:embed templates
var templateFiles embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"banner":   func() string { return gofile.Banner },
	"comment":  gofile.Comment,
	"list":     list,
	"optional": optional,
}).ParseFS(templateFiles, "templates/*"))

// Files returns the generated part of the library, which is none for nil.
func (l *Library) Files() (files []gofile.File, err error) {
	if l == nil {
		return nil, nil
	}
	for _, target := range []struct{ name, template string }{{"urgo_gen.h", "header.tmpl"}, {"exports_gen.map", "exports.tmpl"}} {
		var text bytes.Buffer
		if err := templates.ExecuteTemplate(&text, target.template, l); err != nil {
			return nil, err
		}
		files = append(files, gofile.File{Path: "cmd/libur_adapter/shim/liburgo/" + target.name, Data: text.Bytes()})
	}
	return files, nil
}

// list is a parameter list, with a line for each parameter if it would be long.
func list(params []*Decl) string {
	const longest = 64
	var texts []string
	for _, p := range params {
		texts = append(texts, p.C)
	}
	if line := strings.Join(texts, ", "); len(line) <= longest {
		return line
	}
	return "\n\t" + strings.Join(texts, ",\n\t")
}

// optional names the parameters that may be null.
func optional(params []*Decl) string {
	var names []string
	for _, p := range params {
		if p.Optional {
			names = append(names, p.Name)
		}
	}
	return strings.Join(names, ", ")
}
