package api

import (
	"fmt"
	"regexp"
)

// Kind says what a type's name refers to.
type Kind string

// The kinds of type.
const (
	KindBuiltin   Kind = "builtin"
	KindObject    Kind = "object"
	KindEnum      Kind = "enum"
	KindStruct    Kind = "struct"
	KindOpaque    Kind = "opaque"
	KindInterface Kind = "interface"
)

// Builtins maps the spec's own types to Go's.
var Builtins = map[string]string{
	"address":  "uintptr",
	"bool":     "bool",
	"bytes":    "[]byte",
	"dims":     "[3]int",
	"duration": "time.Duration",
	"file":     "*os.File",
	"float32":  "float32",
	"float64":  "float64",
	"int":      "int",
	"int8":     "int8",
	"int16":    "int16",
	"int32":    "int32",
	"int64":    "int64",
	"native":   "uintptr",
	"string":   "string",
	"uint":     "uint",
	"uint8":    "uint8",
	"uint16":   "uint16",
	"uint32":   "uint32",
	"uint64":   "uint64",
	"uuid":     "UUID",
}

// Type is written T, []T, ...T or map[K]T.
type Type struct {
	Name     string `json:"name"`
	Kind     Kind   `json:"kind"`
	List     bool   `json:"list,omitempty"`
	Variadic bool   `json:"variadic,omitempty"`
	Key      string `json:"key,omitempty"`

	Object *Object `json:"-"`
	Enum   *Enum   `json:"-"`
}

var typeSyntax = regexp.MustCompile(`^(\[\]|\.\.\.|(?i:map)\[(\w+)\])?(\w+)$`)

// UnmarshalText reads the type as a spec spells it.
func (t *Type) UnmarshalText(text []byte) error {
	m := typeSyntax.FindStringSubmatch(string(text))
	if m == nil {
		return fmt.Errorf("unknown type %q: write T, []T, ...T or map[K]T", text)
	}
	*t = Type{Name: m[3], Key: m[2], Variadic: m[1] == "...", List: m[1] == "..." || m[1] == "[]"}
	return nil
}

// Is reports whether t is exactly one value of the named type.
func (t Type) Is(name string) bool { return t.Name == name && !t.List && t.Key == "" }

// Sized reports whether values of t have a length.
func (t Type) Sized() bool { return t.List || t.Is("bytes") || t.Is("string") || t.Is("Memory") }

// The rules that a Check can name.
const (
	RuleMin      = "min"
	RuleNotZero  = "not_zero"
	RuleNotEmpty = "not_empty"
	RuleSameSize = "same_size"
	RuleDivides  = "divides"
	RuleKind     = "kind"
	RuleDiffers  = "differs"
	RuleUnique   = "unique"
)

// rules gives the one operand that each rule takes, and the types that it suits.
var rules = map[string]struct {
	operand string
	suits   func(Type) bool
}{
	RuleMin:      {"value", Type.IsNumber},
	RuleNotZero:  {"", func(t Type) bool { return t.Is("address") || t.Is("native") || t.Is("file") }},
	RuleNotEmpty: {"", Type.Sized},
	RuleSameSize: {"other", isData},
	RuleDivides:  {"other", isData},
	RuleKind:     {"kind", func(t Type) bool { return t.Is("Memory") }},
	RuleDiffers:  {"other", func(t Type) bool { return t.Kind == KindObject && !t.List }},
	RuleUnique:   {"", func(t Type) bool { return t.Kind == KindObject && t.List }},
}

func isData(t Type) bool { return t.Is("bytes") || t.Is("Memory") }
