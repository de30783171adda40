package liburgo

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/urgo-project/urgo/internal/yamlfile"
	"github.com/urgo-project/urgo/tools/gen/internal/abi"
)

type file struct {
	StructureTypes []*Value   `yaml:"structure_types"`
	Sections       []*Section `yaml:"sections"`
}

// Load returns the library that a spec describes, or nil if it describes none.
func Load(specDir string, all *abi.ABI) (*Library, error) {
	var f file
	if err := yamlfile.Load(filepath.Join(specDir, "abi", "liburgo", "header.yml"), &f); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	plain := all.Plain()
	l := &Library{Sections: f.Sections, Undeclared: plain.Unsupported}
	l.addTypes(plain, f.StructureTypes)
	return l, l.resolveFunctions(all, plain)
}

func (l *Library) addTypes(plain *abi.Target, structureTypes []*Value) {
	for _, h := range plain.Handles {
		l.Handles = append(l.Handles, h.Name)
	}
	for _, a := range plain.Aliases {
		if a.Callback {
			l.Callbacks = append(l.Callbacks, &Callback{a.Name, parse(a.Takes)})
		} else {
			l.Aliases = append(l.Aliases, &Alias{a.Name, a.Type})
		}
	}
	for _, e := range plain.Enums {
		l.Enums = append(l.Enums, completeEnum(e, structureTypes))
	}
	for _, s := range plain.Structs {
		l.Structs = append(l.Structs, &Struct{s.Name, s.UnionWords, append(decls(s.Fields), parse(s.Members)...)})
	}
}

// completeEnum adds the values that a program needs, and that the shim does not.
func completeEnum(e *abi.Enum, structureTypes []*Value) *Enum {
	enum := &Enum{Name: e.Name, Prefix: e.Prefix, Flags: e.Flags}
	for _, v := range e.Values {
		enum.Values = append(enum.Values, &Value{e.Prefix + v.Name, v.Value, v.Type})
	}
	switch e.Name {
	case "ur_result_t":
		enum.Prefix = "UR_RESULT_"
		enum.Values = slices.Insert(enum.Values, 0, &Value{Name: "UR_RESULT_SUCCESS"})
	case "ur_structure_type_t":
		for _, v := range structureTypes {
			if !slices.ContainsFunc(e.Values, func(known *abi.Value) bool { return known.Name == v.Name }) {
				enum.Values = append(enum.Values, &Value{Name: e.Prefix + v.Name, Value: v.Value})
			}
		}
		slices.SortStableFunc(enum.Values, func(a, b *Value) int { return cmp.Compare(a.Value, b.Value) })
	}
	return enum
}

func (l *Library) resolveFunctions(all *abi.ABI, plain *abi.Target) error {
	var problems yamlfile.Problems
	listed := map[string]bool{}
	for _, s := range l.Sections {
		for _, f := range s.Functions {
			switch i := slices.IndexFunc(plain.Functions, func(known *abi.Function) bool { return known.Name == f.Name }); {
			case i < 0:
				problems.Add(f.Pos, "no release's tables have a function %q with a prototype", f.Name)
			case listed[f.Name]:
				problems.Add(f.Pos, "%s is listed twice", f.Name)
			case f.Doc == "":
				problems.Add(f.Pos, "%s is missing its description (doc)", f.Name)
			default:
				f.Params, f.Unsupported = decls(all.Flatten(plain.Functions[i].Signature).Params), plain.Functions[i].By == "unsupported"
			}
			listed[f.Name] = true
		}
	}
	return problems.Err()
}

func decls(params []*abi.Param) (all []*Decl) {
	for _, p := range params {
		all = append(all, &Decl{p.C, p.Name, p.Base, p.Stars, p.Optional})
	}
	return all
}

// declarator matches any text, since package abi leaves it to the compiler to judge these.
var declarator = regexp.MustCompile(`^(?:const )?(\w*) ?(\**)((?s:.*))$`)

// parse takes apart the parameters of a callback, which have no names, or the members of a union.
func parse(texts []string) (all []*Decl) {
	for _, text := range texts {
		parts := declarator.FindStringSubmatch(text)
		all = append(all, &Decl{C: text, Base: parts[1], Stars: len(parts[2]), Name: parts[3]})
	}
	return all
}
