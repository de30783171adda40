package abi

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/urgo-project/urgo/tools/gen/internal/gofile"
)

const resultType = "ur_result_t"

// scalars are the Go types of C's own. Void is only ever pointed to.
var scalars = map[string]string{
	"bool": "bool", "char": "byte", "void": "byte", "size_t": "Size", "uintptr_t": "uintptr",
	"uint8_t": "uint8", "int32_t": "int32", "uint32_t": "uint32", "uint64_t": "uint64",
}

var initialisms = strings.Fields("2D 3D 1D API CPU CUDA EU FP GPU HIP ID IL IP IPC P2P PCI USM UUID")

// exported turns UR_USM_TYPE_HOST or ur_usm_type_t into Go's spelling.
func exported(name string) string {
	var out strings.Builder
	for word := range strings.SplitSeq(strings.TrimPrefix(strings.ToUpper(strings.TrimSuffix(name, "_t")), "UR_"), "_") {
		if !slices.Contains(initialisms, word) {
			word = word[:1] + strings.ToLower(word[1:])
		}
		out.WriteString(word)
	}
	return out.String()
}

// goType returns the name of a C type in package abi, or "" if there is no such type.
func (a *ABI) goType(name string) string {
	switch declared := a.declared[name].(type) {
	case *Handle:
		return "Handle"
	case *Alias:
		return scalars[declared.Type]
	case *Enum:
		return declared.GoName()
	case *Struct:
		return exported(declared.Name) + declared.Variant
	}
	return scalars[name]
}

// GoName is the Go type of the enumerators.
func (e *Enum) GoName() string {
	if e.Flags != "" {
		return exported(e.Flags)
	}
	return exported(e.Name)
}

// Constant is the Go name of an enumerator.
func (e *Enum) Constant(v *Value) string {
	if e.Name == resultType {
		return "Err" + exported(v.Name)
	}
	return exported(e.Prefix + v.Name)
}

// IsQuery reports whether the enumerators name what an info call can be asked.
func (e *Enum) IsQuery() bool { return len(e.Values) > 0 && e.Values[0].Type != "" }

// goTypeOf is goType with pointers. Those to untyped bytes stay addresses.
func (a *ABI) goTypeOf(base string, stars int) string {
	switch {
	case stars == 0:
		return a.goType(base)
	case stars == 1 && base == "char":
		return "Text"
	case stars == 1 && (base == "void" || base == "uint8_t"):
		return "uintptr"
	}
	return "*" + a.goTypeOf(base, stars-1)
}

var hungarian = regexp.MustCompile(`^(?:p|h)([A-Z])`)

func goFieldName(p *Param) string {
	var name strings.Builder
	for word := range strings.FieldsFuncSeq(hungarian.ReplaceAllString(p.Name, "$1"), func(r rune) bool { return r == '_' }) {
		name.WriteString(strings.ToUpper(word[:1]) + word[1:])
	}
	return name.String()
}

func (a *ABI) goField(p *Param) string { return goFieldName(p) + " " + a.goTypeOf(p.Base, p.Stars) }

var ownType = regexp.MustCompile(`^(\**)([A-Z])`)

func qualified(goType string) string { return ownType.ReplaceAllString(goType, "${1}abi.$2") }

var respell = strings.NewReplacer("UsmP2P", "", "Api", "API")

// goCall is the Go expression that answers a function whose arguments are the words w.
func (a *ABI) goCall(f *Function) string {
	c := caller{a, a.Flatten(f.Signature).Params}
	name := gofile.Unexported(respell.Replace(strings.TrimPrefix(f.Name, "ur"))) + f.Variant
	args := c.arguments(f.Params)
	last := f.Params[len(f.Params)-1]
	if g := find[Group](a, last.Group); g != nil && g.Query {
		property := c.argument(c.params[c.index("propName")])
		query := args[len(args)-1]
		return fmt.Sprintf("%s.of(%s).answer(%s(%s))", query, property, name, strings.Join(args[:len(args)-1], ", "))
	}
	return fmt.Sprintf("%s(%s)", name, strings.Join(args, ", "))
}

// A caller converts the words of one function.
type caller struct {
	*ABI
	params []*Param
}

func (c caller) index(name string) int {
	return slices.IndexFunc(c.params, func(p *Param) bool { return p.Name == name })
}

func (c caller) word(name string) string { return fmt.Sprintf("w[%d]", c.index(name)) }

// arguments leaves out the counts, which become the lengths of slices.
func (c caller) arguments(params []*Param) (args []string) {
	for _, p := range params {
		switch g := find[Group](c.ABI, p.Group); {
		case g != nil && (g.Bundle || g.Query):
			args = append(args, fmt.Sprintf("%s{%s}", gofile.Unexported(exported(g.Name)), strings.Join(c.arguments(g.Params), ", ")))
		case g != nil:
			args = append(args, c.arguments(g.Params)...)
		case !slices.ContainsFunc(params, func(array *Param) bool { return array.Count == p.Name }):
			args = append(args, c.argument(p))
		}
	}
	return args
}

func (c caller) argument(p *Param) string {
	w, handle, goType := c.word(p.Name), find[Handle](c.ABI, p.Base), qualified(c.goTypeOf(p.Base, p.Stars))
	switch {
	case p.Count != "" && handle != nil && !p.Out:
		return fmt.Sprintf("lookupAll[*%s](%s, %s)", handle.Go, w, c.word(p.Count))
	case p.Count != "":
		return fmt.Sprintf("abi.Array[%s](%s, %s)", goType[1:], w, c.word(p.Count))
	case goType[0] == '*':
		return fmt.Sprintf("abi.At[%s](%s)", goType[1:], w)
	case handle != nil:
		return fmt.Sprintf("lookup[*%s](abi.Handle(%s))", handle.Go, w)
	case find[Struct](c.ABI, p.Base) != nil:
		return fmt.Sprintf("*abi.At[%s](%s)", goType, w)
	}
	switch goType {
	case "uintptr":
		return w
	case "bool":
		return w + " != 0"
	case "uint32":
		return "int(" + w + ")"
	case "abi.Size":
		return "abi.Size(" + w + ").Int()"
	case "abi.Text":
		return "abi.Text(" + w + ").String()"
	}
	return goType + "(" + w + ")"
}
