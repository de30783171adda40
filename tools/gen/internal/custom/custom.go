// Package custom runs a user's templates over the model. docs/generators.md is their manual.
//
// Templates see the model under its JSON names and not as Go types, so that one promised
// shape serves them and the readers of --json, and the generator's own types stay free to change.
package custom

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"text/template"

	"github.com/urgo-project/urgo/internal/yamlfile"
	"github.com/urgo-project/urgo/tools/gen/internal/gofile"
)

const extension = ".tmpl"

// Files runs each template in dir and its folders, which gives the file of the same path
// without ".tmpl". One whose name starts with "_" gives no file, and only serves the others.
func Files(dir string, model any) ([]gofile.File, error) {
	names, err := templatesIn(dir)
	if err != nil {
		return nil, err
	}
	data := plain(reflect.ValueOf(model)).(map[string]any)
	set := template.New("").Option("missingkey=error").Funcs(functions(data))
	// A template is named by its whole path, which its errors then start with.
	pathOf := func(name string) string { return filepath.Join(dir, filepath.FromSlash(name)) }
	var mistakes []error
	for _, name := range names {
		mistakes = append(mistakes, parse(set, pathOf(name)))
	}
	if err := errors.Join(mistakes...); err != nil {
		return nil, err
	}
	var files []gofile.File
	for _, name := range names {
		if strings.HasPrefix(path.Base(name), "_") {
			continue
		}
		var text bytes.Buffer
		if err := set.ExecuteTemplate(&text, pathOf(name), data); err != nil {
			return nil, located(err)
		}
		files = append(files, gofile.File{Path: name[:len(name)-len(extension)], Data: text.Bytes()})
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("%s: no templates (*%s) that give a file", dir, extension)
	}
	return files, nil
}

// templatesIn leaves out hidden files, which editors make.
func templatesIn(dir string) (names []string, err error) {
	if _, err := os.ReadDir(dir); err != nil {
		return nil, err // this names dir, which the errors of the walk do not
	}
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.EqualFold(path.Ext(name), extension) && !strings.HasPrefix(entry.Name(), ".") {
			names = append(names, name)
		}
		return err
	})
	return names, err
}

func parse(set *template.Template, file string) error {
	data, err := yamlfile.Read(file, yamlfile.MaxSize)
	if err != nil {
		return err
	}
	if err := yamlfile.CheckSize(file, data, yamlfile.MaxSize); err != nil {
		return err
	}
	if _, err := set.New(file).Parse(string(yamlfile.Text(data))); err != nil {
		return located(err)
	}
	return nil
}

// located makes an error of text/template start with its file and line, as those of a spec do.
func located(err error) error {
	return errors.New(executing.ReplaceAllString(strings.TrimPrefix(err.Error(), "template: "), ": at "))
}

var executing = regexp.MustCompile(`: executing ".*?" at `)
