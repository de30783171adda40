// Package vendors turns spec/drivers into bindings for the vendors' libraries. See docs/drivers.md.
//
// CUDA and HIP share one hand-written logic, which knows a function, constant or struct only by its
// role. Each driver's file says which symbol plays a role in which versions. The checks make sure that
// all who play one role have the same shape, so that one Go declaration serves them. The types in this
// file are both the YAML schema and the JSON model.
package vendors

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/urgo-project/urgo/internal/yamlfile"
)

// Driver is one file: what an adapter uses of one vendor's library.
type Driver struct {
	yamlfile.Pos `json:"-"`
	Name         string      `yaml:"driver" json:"driver"`
	Header       string      `yaml:"header" json:"header"`
	Since        Version     `yaml:"since" json:"since"`
	Status       string      `yaml:"status" json:"status"`
	Types        []*Types    `yaml:"types" json:"types"`
	Functions    []*Function `yaml:"functions" json:"functions"`
	Constants    []*Constant `yaml:"constants" json:"constants,omitempty"`
	Codes        []*Code     `yaml:"codes" json:"codes,omitempty"`
	Structs      []*Struct   `yaml:"structs" json:"structs,omitempty"`
}

// Types says how some of the header's scalar types are passed.
type Types struct {
	yamlfile.Pos `json:"-"`
	ABI          string   `yaml:"abi" json:"abi"`
	Names        []string `yaml:"names" json:"names"`
}

// Entry is what functions, constants and structs have in common. Role is the Go
// name in the shared logic; Local is the one in the vendor's own package.
// Entries of one driver with the same Go name are versions of one thing.
// Probed marks an entry whose first release is not known, so that no version promises it.
type Entry struct {
	yamlfile.Pos `json:"-"`
	Name         string  `yaml:"name" json:"name"`
	Role         string  `yaml:"role" json:"role,omitempty"`
	Local        string  `yaml:"local" json:"local,omitempty"`
	Since        Version `yaml:"since" json:"since,omitempty"`
	Until        Version `yaml:"until" json:"until,omitempty"`
	Optional     bool    `yaml:"optional" json:"optional,omitempty"`
	Probed       bool    `yaml:"probed" json:"probed,omitempty"`
}

// GoName returns the role or the local name.
func (e *Entry) GoName() string { return cmp.Or(e.Role, e.Local) }

func (e *Entry) entry() *Entry { return e }

// Function is one exported symbol. Out names the parameters through which it
// returns a scalar, and Memory those that point to Go memory during the call.
// Packed names a list of pointers to values, which Go gives as bytes and offsets.
type Function struct {
	Entry      `yaml:",inline"`
	Capability string   `yaml:"capability" json:"capability,omitempty"`
	Returns    string   `yaml:"returns" json:"returns"`
	Params     []*Decl  `yaml:"params" json:"params"`
	Out        []string `yaml:"out" json:"out,omitempty"`
	InOut      []string `yaml:"inout" json:"inout,omitempty"`
	Memory     []string `yaml:"memory" json:"memory,omitempty"`
	Packed     string   `yaml:"packed" json:"packed,omitempty"`

	signature signature
}

// Constant is an enumerator or a macro.
type Constant struct {
	Entry `yaml:",inline"`
	Value int `yaml:"value" json:"value"`
}

// Code maps one of the vendor's failures to a portable result.
type Code struct {
	yamlfile.Pos `json:"-"`
	Name         string  `yaml:"name" json:"name"`
	Value        int     `yaml:"value" json:"value"`
	Result       string  `yaml:"result" json:"result"`
	Since        Version `yaml:"since" json:"since,omitempty"`
}

// Struct is a layout. It lists only the fields that an adapter uses.
type Struct struct {
	Entry  `yaml:",inline"`
	Size   int      `yaml:"size" json:"size"`
	Fields []*Field `yaml:"fields" json:"fields"`

	layout []member
}

// Field is a member of a struct, or of a struct within it: "int location.id".
// As is its Go name, if not the C name capitalised.
type Field struct {
	yamlfile.Pos `json:"-"`
	Decl         Decl   `yaml:"field" json:"field"`
	Offset       int    `yaml:"offset" json:"offset"`
	As           string `yaml:"as" json:"as,omitempty"`
}

// Decl is a C declaration, written as in the header: "char name[256]".
type Decl struct {
	Type   string `json:"type"`
	Name   string `json:"name"`
	Length int    `json:"length,omitempty"`
}

var declaration = regexp.MustCompile(`^(\w[\w *]*[ *])([A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*)(?:\[([1-9]\d{0,5})\])?$`)

// SetShorthand reads a declaration.
func (d *Decl) SetShorthand(text string) error {
	m := declaration.FindStringSubmatch(strings.TrimSpace(text))
	if m == nil {
		return fmt.Errorf("%q is not a C type and a name", text)
	}
	d.Type, d.Name = strings.TrimSpace(m[1]), m[2]
	d.Length, _ = strconv.Atoi(m[3]) // no digits: not an array
	return nil
}

// Version is a release as major*1000 + minor. Zero leaves a range open.
type Version int

var majorMinor = regexp.MustCompile(`^([1-9]\d{0,2})\.(\d{1,3})$`)

// UnmarshalText reads major.minor.
func (v *Version) UnmarshalText(text []byte) error {
	m := majorMinor.FindStringSubmatch(string(text))
	if m == nil {
		return fmt.Errorf("%q is not a version such as 12.0", text)
	}
	major, _ := strconv.Atoi(m[1])
	minor, _ := strconv.Atoi(m[2])
	*v = Version(major*1000 + minor)
	return nil
}

// MarshalText returns the same as String.
func (v Version) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// String returns major.minor.
func (v Version) String() string { return fmt.Sprintf("%d.%d", v/1000, v%1000) }
