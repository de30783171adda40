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
	t, err := template.New("").Funcs(template.FuncMap{
		"banner": func() string { return gofile.Banner }, "exported": exported,
		"stamp": a.stamp, "guards": a.guards, "prototype": a.prototype, "names": a.names, "words": a.words,
		"goType": a.goType, "goField": a.goField, "goCall": a.goCall, "getters": a.getters,
		"subject": func(f *Function) string { return f.Params[0].name },
	}).ParseFS(templates, "templates/*.tmpl")
	if err != nil {
		return nil, err
	}
	var files []gofile.File
	for _, c := range [][2]string{{"shim/abi_gen.h", "header.tmpl"}, {"shim/entries_gen.c", "entries.tmpl"}} {
		var text bytes.Buffer
		if err := t.ExecuteTemplate(&text, c[1], a); err != nil {
			return nil, err
		}
		files = append(files, gofile.File{Path: library + c[0], Data: text.Bytes()})
	}
	for _, g := range [][2]string{{"internal/abi/abi_gen.go", "types.tmpl"}, {"internal/adapter/dispatch_gen.go", "dispatch.tmpl"}} {
		file, err := gofile.Render(library+g[0], t, g[1], a, "fmt", "unsafe", module+"/"+library+"internal/abi")
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

// getters lists the tables of all releases.
func (a *ABI) getters() (names []string) {
	for _, r := range a.Releases {
		for _, t := range r.Tables {
			if !slices.Contains(names, t.Name) {
				names = append(names, t.Name)
			}
		}
	}
	return names
}
