package abi

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/urgo-project/urgo/internal/yamlfile"
)

// Shared is what the shim and the Go half share, apart from Unified Runtime's own types.
type Shared struct {
	SharedEnums   []*SharedEnum   `yaml:"shared_enums"`
	SharedStructs []*SharedStruct `yaml:"shared_structs"`
}

// SharedEnum is some constants. They have no type in Go unless Go names one.
type SharedEnum struct {
	Named  `yaml:",inline"`
	Go     string `yaml:"go"`
	Doc    string `yaml:"doc"`
	Values []struct {
		C     string `yaml:"c"`
		Go    string `yaml:"go"`
		Value int    `yaml:"value"`
	} `yaml:"values"`
}

// SharedStruct is a structure that both languages read and write.
type SharedStruct struct {
	Named  `yaml:",inline"`
	Go     string         `yaml:"go"`
	Doc    string         `yaml:"doc"`
	Fields []*SharedField `yaml:"fields"`
}

// SharedField is one declaration in each language.
type SharedField struct {
	yamlfile.Pos
	C string `yaml:"c"`
	// Or is a second declaration of the same memory.
	Or string `yaml:"or"`
	// Go is empty if the field before covers this one too, as a slice covers its length.
	Go  string `yaml:"go"`
	Doc string `yaml:"doc"`
}

var sharedDeclarator = regexp.MustCompile(`^(?:const |_Atomic |struct )*(\w+) (\**)(\w+)(?:\[(\d{1,6})\])?$`)

func (a *ABI) checkShared() {
	for at, s := range a.SharedStructs {
		for i, f := range s.Fields {
			switch parts := sharedDeclarator.FindStringSubmatch(f.C); {
			case parts == nil:
				a.problems.Add(f.Pos, "%q is not the declaration of a field", f.C)
			case i == 0 && f.Go == "":
				a.problems.Add(f.Pos, "the first field needs a declaration in Go")
			case parts[2] == "" && sharedNamed(a.SharedStructs[:at], parts[1]) == nil: // as in C, it can hold only an earlier one
				a.checkType(f.Pos, parts[1])
			}
		}
	}
}

func sharedNamed(all []*SharedStruct, name string) *SharedStruct {
	if i := slices.IndexFunc(all, func(s *SharedStruct) bool { return s.Name == name }); i >= 0 {
		return all[i]
	}
	return nil
}

func (a *ABI) sharedLayout(s *SharedStruct) *layout {
	l := &layout{C: "struct " + s.Name, Go: s.Go, align: 1}
	for _, f := range s.Fields {
		parts := sharedDeclarator.FindStringSubmatch(f.C)
		size, align := a.measure(parts[1], len(parts[2]))
		if inner := sharedNamed(a.SharedStructs, parts[1]); inner != nil && parts[2] == "" {
			nested := a.sharedLayout(inner)
			size, align = nested.Size(), nested.align
		}
		if length, err := strconv.Atoi(parts[4]); err == nil {
			size *= length
		}
		goName, _, _ := strings.Cut(f.Go, " ")
		l.add(parts[3], goName, size, align)
	}
	return l
}
