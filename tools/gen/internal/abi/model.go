// Package abi generates the C tables, the argument checks and the Go bindings of
// cmd/libur_adapter from spec/abi.
//
// The spec is the union of all that urgo knows of Unified Runtime, with variants where releases
// differ. The Go half and the shim's header are generated from that union, so they are the same
// for every release. Only the shim's entry points are generated for a [Target]: either the
// release whose tables the spec states ([ABI.Plain]), or an installation ([ABI.Fit]).
package abi

import (
	"fmt"
	"regexp"
	"strconv"

	"github.com/urgo-project/urgo/internal/yamlfile"
)

// Reserved is the name of a slot that no header declares.
const Reserved = "reserved"

// A file is one file of the spec. Without a release it holds what other releases add.
type file struct {
	yamlfile.Pos
	Release      `yaml:",inline"`
	Declarations `yaml:",inline"`
	Shared       `yaml:",inline"`
}

// Release is the tables of one loader.
type Release struct {
	Name        string   `yaml:"release" json:"release,omitempty"`
	Version     int      `yaml:"version" json:"version,omitempty"`
	LoaderLacks []string `yaml:"loader_lacks" json:"loader_lacks,omitempty"`
	Tables      []*Table `yaml:"tables" json:"tables,omitempty"`
	// Fingerprint identifies the one loader that was measured. It is 0 for a release of the spec.
	Fingerprint uint64 `yaml:"-" json:"-"`
}

// Declarations are shared by all releases.
type Declarations struct {
	Unsupported []string    `yaml:"unsupported" json:"unsupported,omitempty"`
	Handles     []*Handle   `yaml:"handles" json:"handles,omitempty"`
	Aliases     []*Alias    `yaml:"aliases" json:"aliases,omitempty"`
	Enums       []*Enum     `yaml:"enums" json:"enums,omitempty"`
	Structs     []*Struct   `yaml:"structs" json:"structs,omitempty"`
	Groups      []*Group    `yaml:"groups" json:"groups,omitempty"`
	Functions   []*Function `yaml:"functions" json:"functions,omitempty"`
}

// Named is the part that all declarations have.
type Named struct {
	yamlfile.Pos `json:"-"`
	Name         string `yaml:"name" json:"name"`
	// Later is true if the file that declares it has no release.
	Later bool `yaml:"-" json:"later,omitempty"`
}

// Varied is the part of a function or a structure that tells it from others of its name.
type Varied struct {
	Named `yaml:",inline"`
	// Variant is empty for the first. Within a variant, the name of a structure means that
	// structure's variant of the same label, if it has one.
	Variant string `yaml:"variant" json:"variant,omitempty"`
}

// Symbol is the name that tells it from the other variants in C.
func (v *Varied) Symbol() string { return symbol(v.Name, v.Variant) }

func symbol(name, variant string) string {
	if variant == "" {
		return name
	}
	return name + "_" + variant
}

// Table is the functions that one getter hands to the loader.
type Table struct {
	Named `yaml:",inline"`
	Slots []string `yaml:"slots" json:"slots,omitempty"`
}

// Handle is an opaque type, and the Go type behind it.
type Handle struct {
	Named   `yaml:",inline"`
	Go      string `yaml:"go" json:"go,omitempty"`
	Invalid string `yaml:"invalid" json:"invalid,omitempty"`
}

// Alias is another name for a scalar.
type Alias struct {
	Named `yaml:",inline"`
	Type  string `yaml:"type" json:"type,omitempty"`
	// Callback is true for the address of a function.
	Callback bool `yaml:"callback" json:"callback,omitempty"`
	// Takes lists the types of that function's parameters.
	Takes []string `yaml:"takes" json:"takes,omitempty"`
}

// Enum is an enumeration, or a set of flags if Flags names the type of their union.
// A further file that declares it adds values.
type Enum struct {
	Named   `yaml:",inline"`
	Prefix  string   `yaml:"prefix" json:"prefix,omitempty"`
	Flags   string   `yaml:"flags" json:"flags,omitempty"`
	Partial bool     `yaml:"partial" json:"partial,omitempty"`
	Values  []*Value `yaml:"values" json:"values,omitempty"`
}

// Value is an enumerator. That of an info query has the Type of its answer's elements.
type Value struct {
	Named `yaml:",inline"`
	Value int    `yaml:"value" json:"value"`
	Type  string `yaml:"type" json:"type,omitempty"`
	// Documented is the type that the header gives for the answer, if that has another size.
	Documented string `yaml:"documented" json:"documented,omitempty"`
}

// Struct is a structure, or a union of so many 8-byte words.
type Struct struct {
	Varied     `yaml:",inline"`
	Fields     []*Param `yaml:"fields" json:"fields,omitempty"`
	UnionWords int      `yaml:"union_words" json:"union_words,omitempty"`
	// Members are the declarations of those members of a union that urgo reads.
	Members []string `yaml:"members" json:"members,omitempty"`
}

// Signature is parameters and the checks on them.
type Signature struct {
	Params []*Param `yaml:"params" json:"params,omitempty"`
	Checks []*Check `yaml:"checks" json:"checks,omitempty"`
}

// Group is a run of parameters that many functions share.
type Group struct {
	Named     `yaml:",inline"`
	Signature `yaml:",inline"`
	// Bundle passes them to Go as one struct, which has the group's name.
	Bundle bool `yaml:"bundle" json:"bundle,omitempty"`
	// Query is Bundle for the three parameters that receive the answer of an info call.
	Query bool `yaml:"query" json:"query,omitempty"`
}

// Function is an entry point.
type Function struct {
	Varied    `yaml:",inline"`
	Signature `yaml:",inline"`
	// By says who answers once the checks have passed. It is one of implementers.
	By string `yaml:"by" json:"by,omitempty"`
}

var implementers = []string{"go", "shim", "both", "retain", "release", "unsupported"}

// Check refuses a call with a result when a C condition holds.
type Check struct {
	yamlfile.Pos `json:"-"`
	Result       string `yaml:"result" json:"result,omitempty"`
	When         string `yaml:"when" json:"when,omitempty"`
}

// Param is a parameter, a field, or the use of a group.
type Param struct {
	yamlfile.Pos `json:"-"`
	C            string `yaml:"c" json:"c,omitempty"`
	Group        string `yaml:"group" json:"group,omitempty"`
	Optional     bool   `yaml:"optional" json:"optional,omitempty"`
	// OptionalLater is Optional for an installation whose header says so.
	OptionalLater bool `yaml:"optional_later" json:"optional_later,omitempty"`
	// Count names the parameter that holds the length of this array.
	Count string `yaml:"count" json:"count,omitempty"`
	// Out is true for an array that the call fills.
	Out bool `yaml:"out" json:"out,omitempty"`
	// Invalid replaces the result for a handle that is not alive.
	Invalid string `yaml:"invalid" json:"invalid,omitempty"`

	// The parts of C. The Base of a structure is its Symbol.
	Name  string `yaml:"-" json:"name,omitempty"`
	Base  string `yaml:"-" json:"base,omitempty"`
	Stars int    `yaml:"-" json:"stars,omitempty"`
}

// SetShorthand reads a bare C declaration.
func (p *Param) SetShorthand(text string) error {
	p.C = text
	return nil
}

var declarator = regexp.MustCompile(`^(?:const )?(\w+) (\**)(\w+)$`)

func (p *Param) parse() error {
	parts := declarator.FindStringSubmatch(p.C)
	if parts == nil {
		return fmt.Errorf("%s is not a declaration such as \"const size_t *pSize\"", strconv.Quote(p.C))
	}
	p.Base, p.Stars, p.Name = parts[1], len(parts[2]), parts[3]
	return nil
}
