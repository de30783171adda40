package abi

import (
	"bytes"
	"embed"
	"slices"
	"text/template"

	"github.com/urgo-project/urgo/tools/gen/internal/gofile"
)

//go:embed templates/*.tmpl
var templates embed.FS

const library = "cmd/libur_adapter/"

// Files returns the generated part of the library, which is none without a release.
func (a *ABI) Files(module string) ([]gofile.File, error) {
	if len(a.Releases) == 0 {
		return nil, nil
	}
	header, err := a.render("header.tmpl", a)
	if err != nil {
		return nil, err
	}
	entries, err := a.Plain().Entries()
	if err != nil {
		return nil, err
	}
	files := []gofile.File{{Path: library + "shim/abi_gen.h", Data: header}, {Path: library + "shim/entries_gen.c", Data: entries}}
	for _, g := range [][2]string{{"internal/abi/abi_gen.go", "types.tmpl"}, {"internal/adapter/dispatch_gen.go", "dispatch.tmpl"}} {
		file, err := gofile.Render(library+g[0], a.templates(), g[1], a, "fmt", "sync/atomic", "unsafe", module+"/"+library+"internal/abi")
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

// Entries returns the C source of the target's entry points and tables.
func (t *Target) Entries() ([]byte, error) { return t.abi.render("entries.tmpl", t) }

func (a *ABI) render(name string, data any) ([]byte, error) {
	var text bytes.Buffer
	err := a.templates().ExecuteTemplate(&text, name, data)
	return text.Bytes(), err
}

func (a *ABI) templates() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"banner": func() string { return gofile.Banner }, "exported": exported,
		"stamp": a.stamp, "prototype": a.prototype, "names": a.names, "words": a.words,
		"goType": a.goType, "goField": a.goField, "goCall": a.goCall, "layouts": a.layouts, "comment": gofile.Comment,
		"id":      func(f *Function) int { return slices.Index(a.Functions, f) },
		"subject": func(f *Function) string { return f.Params[0].Name },
		"getters": (*Target).getters, "renumberings": (*Target).renumberings, "renumbered": (*Target).renumbered,
	}).ParseFS(templates, "templates/*.tmpl"))
}

// getters lists the tables of all the target's releases.
func (t *Target) getters() (names []string) {
	for _, r := range t.Releases {
		for _, table := range r.Tables {
			if !slices.Contains(names, table.Name) {
				names = append(names, table.Name)
			}
		}
	}
	return names
}
