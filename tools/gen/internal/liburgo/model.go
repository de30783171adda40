// Package liburgo generates the header and the list of exports of the plain C library.
//
// The declarations are those of the release that a plain build of the shim serves. One more file,
// spec/abi/liburgo/header.yml, chooses the functions and describes them. The result is the
// [Library], which has neither variants nor groups, and so also suits a user's bindings.
package liburgo

import "github.com/urgo-project/urgo/internal/yamlfile"

// Library is all that urgo.h declares, in an order in which C can read it.
type Library struct {
	Handles   []string    `json:"handles"`
	Aliases   []*Alias    `json:"aliases"`
	Enums     []*Enum     `json:"enums"`
	Callbacks []*Callback `json:"callbacks"`
	Structs   []*Struct   `json:"structs"`
	Sections  []*Section  `json:"sections"`
	// Undeclared are exported so that a program for Intel's header links. They are all unsupported.
	Undeclared []string `json:"-"`
}

// Alias is another name for a type of C's.
type Alias struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

// Enum is an enumeration of 32 bits. If its values are flags, Flags names the type of a set of them.
type Enum struct {
	Name   string   `json:"name"`
	Prefix string   `json:"-"`
	Flags  string   `json:"flags,omitempty"`
	Values []*Value `json:"values"`
}

// Value is an enumerator. That of a query has the type of its answer, or of that array's elements.
type Value struct {
	Name   string `yaml:"name" json:"name"`
	Value  int    `yaml:"value" json:"value"`
	Answer string `json:"answer,omitempty"`
}

// Callback is the type of a pointer to a function of the program's, which returns nothing.
type Callback struct {
	Name   string  `json:"name"`
	Params []*Decl `json:"params"`
}

// Struct is a structure or, if UnionWords is set, a union of that many 8-byte words.
type Struct struct {
	Name       string  `json:"name"`
	UnionWords int     `json:"union_words,omitempty"`
	Fields     []*Decl `json:"fields"`
}

// Decl is a parameter or a field: its C text, and the parts of that.
type Decl struct {
	C        string `json:"c"`
	Name     string `json:"name,omitempty"`
	Base     string `json:"base"`
	Stars    int    `json:"stars,omitempty"`
	Optional bool   `json:"optional,omitempty"`
}

// Section is the functions of one topic.
type Section struct {
	Title     string      `yaml:"title" json:"title"`
	Doc       string      `yaml:"doc" json:"doc"`
	Functions []*Function `yaml:"functions" json:"functions"`
}

// Function is an entry point. Each returns a ur_result_t.
type Function struct {
	yamlfile.Pos `json:"-"`
	Name         string  `yaml:"name" json:"name"`
	Doc          string  `yaml:"doc" json:"doc"`
	Params       []*Decl `json:"params"`
	Unsupported  bool    `json:"unsupported,omitempty"`
}
