package emit

import (
	"regexp"
	"slices"
	"strings"

	"github.com/urgo-project/urgo/tools/gen/internal/api"
	"github.com/urgo-project/urgo/tools/gen/internal/gofile"
)

// This file words what godoc and the reference say of a call below its description. The text
// marks code with backquotes, which the reference keeps and godoc drops.

// guessable matches a description that adds nothing to a name and a type, such as "the kernel".
var guessable = regexp.MustCompile(`^(the )?[\w-]+\.?$`)

// valueNotes has a line for each parameter and returned value that is worth one.
func valueNotes(s api.Signature) (notes []string) {
	for _, v := range slices.Concat(s.Params, s.Returns) {
		label := "`" + v.Name + "`"
		if slices.Contains(s.Returns, v) {
			label = "returns " + label
		}
		if !guessable.MatchString(strings.TrimSpace(v.Doc)) {
			notes = append(notes, label+": "+v.Doc)
		}
	}
	return notes
}

// A failure is one result that a call gives, and when.
type failure struct{ Result, When string }

// Failures lists the call's own errors first, since they tell the most, and then those of
// its checks, its capability and its handles.
func (m method) Failures() (all []failure) {
	for _, f := range m.Call.Failures {
		all = append(all, failure{f.Error, "if " + f.When})
	}
	if m.Waits {
		all = append(all, failure{api.Canceled, "if `ctx` ends first"})
	}
	for _, g := range m.Guards() {
		all = append(all, failure{g.Result, "unless `" + g.Param + "` " + g.Rule})
	}
	if m.Needs != nil {
		all = append(all, failure{api.UnsupportedFeature, "without `Capability" + m.Needs.Capability + "`"})
	}
	return append(all, m.handleFailures()...)
}

// handleFailures has one line for all the handles that share a result.
func (m method) handleFailures() (all []failure) {
	all = []failure{{m.Object.Invalid, "if `" + m.Self() + "` " + ended(m.Object)}}
	names := []string{m.Self()}
	for rest := m.Handles(); len(rest) > 0; {
		object := rest[0].Type.Object
		var same []string
		rest = slices.DeleteFunc(rest, func(p *api.Value) bool {
			if p.Type.Object == object {
				same = append(same, p.Name)
			}
			return p.Type.Object == object
		})
		all, names = append(all, failure{object.Invalid, "if " + m.anyOf(same) + " is foreign or " + ended(object)}), append(names, same...)
	}
	return append(all, failure{api.InvalidNullHandle, "if " + m.anyOf(names) + " is nil"})
}

// ended says that a handle's life is over.
func ended(o *api.Object) string {
	switch {
	case !o.Closable:
		return "has outlived its owner"
	case o.DriverType != "": // only memory is a value
		return "has been freed"
	}
	return "has been closed"
}

// anyOf joins the names of handles with "or".
func (m method) anyOf(names []string) string {
	var parts []string
	for _, name := range names {
		if p := m.Param(name); p != nil && p.Type.List {
			parts = append(parts, "one of `"+name+"`")
		} else {
			parts = append(parts, "`"+name+"`")
		}
	}
	if last := len(parts) - 1; last > 0 {
		return strings.Join(parts[:last], ", ") + " or " + parts[last]
	}
	return parts[0]
}

// bullet is one entry of a list in a Go comment.
func bullet(parts ...string) string {
	return gofile.Wrap("//   - ", "//     ", strings.ReplaceAll(strings.Join(parts, " "), "`", ""))
}
