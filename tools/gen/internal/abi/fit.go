package abi

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Header is what an installation's ur_api.h declares.
type Header struct {
	Functions map[string][]Declared
	Records   map[string]Record // structures and unions
	// Enums has each enumeration's numbers by their full names.
	Enums map[string]map[string]int
	// Callbacks has the parameter types of each type of function pointer.
	Callbacks map[string][]string
	// Sizes has the size of each named type.
	Sizes map[string]int
	// Answers has the type of the elements that each info query is documented to give.
	Answers map[string]string
}

// Record is a structure or a union.
type Record struct {
	Union  bool
	Fields []Declared
}

// Declared is a parameter or a field.
type Declared struct {
	C        string
	Optional bool // of a parameter
	Offset   int  // of a field
}

// Fit returns the target for an installation, whose loader has the given tables. Whatever the
// spec and the header both name must mean the same to both, or else the error names it. The
// exception is the number of an info query, which the shim translates.
func (a *ABI) Fit(h *Header, loader *Release) (*Target, error) {
	t := &Target{abi: a, Releases: []*Release{loader}, enumerators: map[*Enum]map[string]int{}, optional: map[use]bool{}}
	f := &fitter{Target: t, header: h}
	for _, alias := range a.Aliases {
		f.compareAlias(alias)
	}
	for _, e := range a.Enums {
		t.enumerators[e] = h.Enums[e.Name]
		f.compareEnum(e)
	}
	for _, s := range a.Structs {
		f.compareStruct(s)
	}
	t.take(f.choose)
	slots := loader.slots()
	for _, function := range a.Functions {
		if _, declared := h.Functions[function.Name]; declared && function.Variant == "" && !slices.Contains(slots, function.Name) {
			f.fail("%s is in the header, but the loader never calls it", function.Name)
		}
	}
	return t, errors.Join(f.mismatches...)
}

type fitter struct {
	*Target
	header     *Header
	mismatches []error
}

func (f *fitter) fail(format string, args ...any) {
	f.mismatches = append(f.mismatches, fmt.Errorf(format, args...))
}

var tokens = regexp.MustCompile(`\w+|\S`)

// sameC compares declarations or types, without regard to spaces or to const.
func sameC(ours, theirs string) bool {
	essence := func(c string) []string {
		return slices.DeleteFunc(tokens.FindAllString(c, -1), func(token string) bool { return token == "const" })
	}
	return slices.Equal(essence(ours), essence(theirs))
}

func spell(list []Declared) string {
	parts := make([]string, len(list))
	for i, d := range list {
		parts[i] = d.C
		if d.Optional {
			parts[i] += " /* optional */"
		}
	}
	return strings.Join(parts, ", ")
}

func (f *fitter) compareSize(name string) {
	if theirs, declared := f.header.Sizes[name]; declared {
		if ours, _ := f.abi.measure(name, 0); ours != theirs {
			f.fail("%s has %d bytes, not %d", name, theirs, ours)
		}
	}
}

func (f *fitter) compareAlias(alias *Alias) {
	f.compareSize(alias.Name)
	if theirs, declared := f.header.Callbacks[alias.Name]; declared && !slices.EqualFunc(alias.Takes, theirs, sameC) {
		f.fail("%s has an unknown prototype: (%s)", alias.Name, strings.Join(theirs, ", "))
	}
}

func (f *fitter) compareEnum(e *Enum) {
	f.compareSize(e.Name)
	f.compareSize(e.Flags)
	theirs := f.header.Enums[e.Name]
	for _, name := range slices.Sorted(maps.Keys(theirs)) {
		number, ours := theirs[name], e.value(name)
		switch {
		case e.IsQuery():
			if ours != nil {
				f.compareAnswer(name, ours)
			}
		case ours != nil:
			if ours.Value != number {
				f.fail("%s is %d, not %d", name, number, ours.Value)
			}
		default:
			if taken := e.namesOf(number); len(taken) > 0 && !slices.ContainsFunc(taken, func(name string) bool { _, kept := theirs[name]; return kept }) {
				f.fail("%s is unknown, and has taken the number of %s", name, taken[0])
			}
		}
	}
}

func (e *Enum) namesOf(number int) (names []string) {
	for _, v := range e.Values {
		if v.Value == number {
			names = append(names, e.Prefix+v.Name)
		}
	}
	return names
}

func (f *fitter) compareAnswer(name string, query *Value) {
	documented, ok := f.header.Answers[name]
	if !ok || documented == query.Documented {
		return
	}
	theirs := f.header.Sizes[documented]
	if strings.HasSuffix(documented, "*") {
		theirs = wordSize
	}
	if ours, _ := f.abi.measure(query.Type, 0); ours != theirs || !f.typeFits(query.Type, nil) {
		f.fail("%s is answered with %s, which is not urgo's %s", name, documented, query.Type)
	}
}

func (f *fitter) compareStruct(s *Struct) {
	theirs, declared := f.header.Records[s.Name]
	if declared && s.Variant == "" && !slices.ContainsFunc(f.abi.Structs, func(v *Struct) bool { return v.Name == s.Name && f.fieldsFit(v) }) {
		f.fail("%s has an unknown layout: {%s}", s.Name, spell(theirs.Fields))
	}
}

// fieldsFit leaves the insides of the fields' own types to typeFits.
func (f *fitter) fieldsFit(s *Struct) bool {
	theirs, ours := f.header.Records[s.Name], f.abi.layoutOf(s)
	if f.header.Sizes[s.Name] != ours.Size() || theirs.Union != (len(s.Fields) == 0) {
		return false
	}
	if theirs.Union {
		return !slices.ContainsFunc(s.Members, func(member string) bool {
			return !slices.ContainsFunc(theirs.Fields, func(d Declared) bool { return sameC(member, d.C) })
		})
	}
	if len(theirs.Fields) != len(s.Fields) {
		return false
	}
	for i, field := range s.Fields {
		d := theirs.Fields[i]
		unread := field.Base == "void" && field.Stars == 1 && strings.HasSuffix(d.C, "*"+field.Name)
		if d.Offset != ours.Fields[i].Offset || !unread && !sameC(f.inHeader(field), d.C) {
			return false
		}
	}
	return true
}

// typeFits reports whether a type, and every structure that it leads to, is laid out as the header's.
func (f *fitter) typeFits(name string, visiting []*Struct) bool {
	s := find[Struct](f.abi, name)
	if s == nil || slices.Contains(visiting, s) {
		return true
	}
	return f.fieldsFit(s) && !slices.ContainsFunc(s.Fields, func(field *Param) bool { return !f.typeFits(field.Base, append(visiting, s)) })
}

// inHeader spells a declaration as a header does, which knows of no variants.
func (f *fitter) inHeader(p *Param) string {
	if s := find[Struct](f.abi, p.Base); s != nil {
		return strings.Replace(p.C, p.Base, s.Name, 1)
	}
	return p.C
}

// choose returns the variant of a function that the header declares, or nil if it is unsupported.
func (f *fitter) choose(name string) *Function {
	if find[Function](f.abi, name) == nil {
		return nil
	}
	theirs, declared := f.header.Functions[name]
	if !declared {
		f.fail("%s is in the loader, but not in the header", name)
		return nil
	}
	for _, variant := range f.abi.Functions {
		if params := f.abi.Flatten(variant.Signature).Params; variant.Name == name && slices.EqualFunc(params, theirs, f.paramFits) {
			for i, p := range params {
				f.optional[use{variant, p}] = theirs[i].Optional
			}
			return variant
		}
	}
	f.fail("%s has an unknown prototype, or takes a structure that has changed: (%s)", name, spell(theirs))
	return nil
}

// paramFits compares the names too, since two sizes can change places.
func (f *fitter) paramFits(ours *Param, theirs Declared) bool {
	nullable := ours.Stars > 0 || find[Handle](f.abi, ours.Base) != nil
	if theirs.Optional && nullable && !ours.Optional && !ours.OptionalLater {
		return false
	}
	return sameC(f.inHeader(ours), theirs.C) && f.typeFits(ours.Base, nil)
}
