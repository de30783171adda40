// Package abi generates the C tables, the argument checks and the Go bindings of
// cmd/libur_adapter from spec/abi.
package abi

import (
	"fmt"
	"regexp"
	"strconv"

	"github.com/urgo-project/urgo/internal/yamlfile"
)

// Reserved is the name of a slot that no header declares.
const Reserved = "reserved"

// Release is one file: the tables of one loader, and what no other file declares.
type Release struct {
	yamlfile.Pos
	Name        string   `yaml:"release"`
	Version     int      `yaml:"version"`
	LoaderLacks []string `yaml:"loader_lacks"`
	Tables      []*Table `yaml:"tables"`

	Declarations `yaml:",inline"`
}

// Declarations are shared by all releases.
type Declarations struct {
	Unsupported []string    `yaml:"unsupported"`
	Handles     []*Handle   `yaml:"handles"`
	Aliases     []*Alias    `yaml:"aliases"`
	Enums       []*Enum     `yaml:"enums"`
	Structs     []*Struct   `yaml:"structs"`
	Groups      []*Group    `yaml:"groups"`
	Functions   []*Function `yaml:"functions"`
}

// Named is the part that all declarations have.
type Named struct {
	yamlfile.Pos
	Name string `yaml:"name"`
}

// Table is the functions that one getter hands to the loader.
type Table struct {
	Named `yaml:",inline"`
	Slots []string `yaml:"slots"`
}

// Handle is an opaque type, and the Go type behind it.
type Handle struct {
	Named   `yaml:",inline"`
	Go      string `yaml:"go"`
	Invalid string `yaml:"invalid"`
}

// Alias is another name for a scalar.
type Alias struct {
	Named `yaml:",inline"`
	Type  string `yaml:"type"`
	// Callback is true for the address of a function.
	Callback bool `yaml:"callback"`
}

// Enum is an enumeration, or a set of flags if Flags names the type of their union.
type Enum struct {
	Named   `yaml:",inline"`
	Prefix  string   `yaml:"prefix"`
	Flags   string   `yaml:"flags"`
	Partial bool     `yaml:"partial"`
	Values  []*Value `yaml:"values"`
}

// Value is an enumerator. That of an info query has the Type of its answer's elements.
type Value struct {
	Named `yaml:",inline"`
	Value int    `yaml:"value"`
	Type  string `yaml:"type"`
}

// Struct is a structure, or a union of so many 8-byte words.
type Struct struct {
	Named      `yaml:",inline"`
	Fields     []*Param `yaml:"fields"`
	UnionWords int      `yaml:"union_words"`
}

// Signature is parameters and the checks on them.
type Signature struct {
	Params []*Param `yaml:"params"`
	Checks []*Check `yaml:"checks"`
}

// Group is a run of parameters that many functions share.
type Group struct {
	Named     `yaml:",inline"`
	Signature `yaml:",inline"`
	// Bundle passes them to Go as one struct, which has the group's name.
	Bundle bool `yaml:"bundle"`
	// Query is Bundle for the three parameters that receive the answer of an info call.
	Query bool `yaml:"query"`
}

// Function is an entry point.
type Function struct {
	Named     `yaml:",inline"`
	Signature `yaml:",inline"`
	// By says who answers once the checks have passed. It is one of implementers.
	By string `yaml:"by"`
}

var implementers = []string{"go", "shim", "both", "retain", "release", "unsupported"}

// Check refuses a call with a result when a C condition holds.
type Check struct {
	yamlfile.Pos
	Result string `yaml:"result"`
	When   string `yaml:"when"`
}

// Param is a parameter, a field, or the use of a group.
type Param struct {
	yamlfile.Pos
	C        string `yaml:"c"`
	Group    string `yaml:"group"`
	Optional bool   `yaml:"optional"`
	// Count names the parameter that holds the length of this array.
	Count string `yaml:"count"`
	// Out is true for an array that the call fills.
	Out bool `yaml:"out"`
	// Invalid replaces the result for a handle that is not alive.
	Invalid string `yaml:"invalid"`

	name, base string
	stars      int
}

// SetShorthand reads a bare C declaration.
func (p *Param) SetShorthand(text string) error {
	p.C = text
	return nil
}

var declaration = regexp.MustCompile(`^(?:const )?(\w+) (\**)(\w+)$`)

func (p *Param) parse() error {
	parts := declaration.FindStringSubmatch(p.C)
	if parts == nil {
		return fmt.Errorf("%s is not a declaration such as \"const size_t *pSize\"", strconv.Quote(p.C))
	}
	p.base, p.stars, p.name = parts[1], len(parts[2]), parts[3]
	return nil
}
