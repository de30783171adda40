// Package api loads the API spec and checks it.
//
// The types in this file are both the YAML schema and the JSON model. Checking changes them in
// place: it respells references as their declarations are, fills in defaults, and adds each
// forwarded call to its driver interface. So code that is given a [Spec] can trust every name in it.
package api

import (
	"slices"

	"github.com/urgo-project/urgo/internal/yamlfile"
)

// Format is the version of the spec files that this generator reads.
const Format = 1

// Spec is a whole, checked API.
type Spec struct {
	Header
	Topics []*Topic `json:"topics"`
	// ImpliedResults are those that the spec's checks give by default, and that no topic declares.
	ImpliedResults []*Enumerator `json:"implied_results,omitempty"`
}

// Header stands in exactly one file, under the key "api".
type Header struct {
	yamlfile.Pos `json:"-"`
	Format       int    `yaml:"format" json:"format"`
	Module       string `yaml:"module" json:"module"`
}

// Topic is one file.
type Topic struct {
	yamlfile.Pos `json:"-"`
	Header       *Header       `yaml:"api" json:"-"`
	Title        string        `yaml:"topic" json:"topic"`
	Doc          string        `yaml:"doc" json:"doc"`
	Capabilities []*Enumerator `yaml:"capabilities" json:"capabilities,omitempty"`
	Objects      []*Object     `yaml:"objects" json:"objects,omitempty"`
	Types        []*Entry      `yaml:"types" json:"types,omitempty"`
	Results      []*Enumerator `yaml:"results" json:"results,omitempty"`
	Enums        []*Enum       `yaml:"enums" json:"enums,omitempty"`
	Structs      []*Struct     `yaml:"structs" json:"structs,omitempty"`
	Calls        []*Call       `yaml:"calls" json:"calls,omitempty"`
	Interfaces   []*Interface  `yaml:"interfaces" json:"interfaces,omitempty"`
}

// Entry is what everything named in a spec has. Doc continues a sentence that
// starts with the name; UR is Unified Runtime's name for the same thing.
type Entry struct {
	yamlfile.Pos `json:"-"`
	Name         string `yaml:"name" json:"name"`
	Doc          string `yaml:"doc" json:"doc"`
	UR           string `yaml:"ur" json:"ur,omitempty"`
}

// Object is a kind of handle.
type Object struct {
	Entry    `yaml:",inline"`
	Receiver string `yaml:"receiver" json:"receiver"`
	// Invalid is the result for a closed or foreign handle.
	Invalid string `yaml:"invalid" json:"invalid"`
	// DriverType makes the handle a value, which drivers see as this struct.
	DriverType string `yaml:"driver_type" json:"driver_type,omitempty"`
	// Forwards says that one driver object stands behind the handle.
	Forwards bool `yaml:"forwards" json:"forwards,omitempty"`

	// Closable is false for an object that no call closes, and that so ends with its owner.
	Closable bool `json:"-"`
}

// Enumerator is a member of an enumeration, a result or a capability.
type Enumerator struct {
	Entry `yaml:",inline"`
	ID    int    `yaml:"id" json:"id"`
	Text  string `yaml:"text" json:"text"`
}

// Enum is an enumeration or, with Flags, a set of bits.
type Enum struct {
	Entry      `yaml:",inline"`
	Prefix     string        `yaml:"prefix" json:"prefix"`
	Flags      bool          `yaml:"flags" json:"flags,omitempty"`
	DriverOnly bool          `yaml:"driver_only" json:"driver_only,omitempty"`
	Values     []*Enumerator `yaml:"values" json:"values"`
}

// Struct is plain data. With Info, its fields are that object's info queries.
type Struct struct {
	Entry      `yaml:",inline"`
	Info       string   `yaml:"info" json:"info,omitempty"`
	DriverOnly bool     `yaml:"driver_only" json:"driver_only,omitempty"`
	Fields     []*Value `yaml:"fields" json:"fields"`
}

// Value is a field, a parameter or a return value.
type Value struct {
	Entry  `yaml:",inline"`
	Type   Type     `yaml:"type" json:"type"`
	Checks []*Check `yaml:"checks" json:"checks,omitempty"`
}

// Check is a rule that an argument must meet.
type Check struct {
	yamlfile.Pos `json:"-"`
	Rule         string `yaml:"rule" json:"rule"`
	Value        *int   `yaml:"value" json:"value,omitempty"`
	Other        string `yaml:"other" json:"other,omitempty"`
	Kind         string `yaml:"kind" json:"kind,omitempty"`
	Error        string `yaml:"error" json:"error"`
}

// Signature is what calls and driver methods share. Their ids are one series.
type Signature struct {
	Entry   `yaml:",inline"`
	ID      int      `yaml:"id" json:"id"`
	Waits   bool     `yaml:"waits" json:"waits,omitempty"`
	Params  []*Value `yaml:"params" json:"params,omitempty"`
	Returns []*Value `yaml:"returns" json:"returns,omitempty"`
}

// Param returns the parameter of that name, or nil.
func (s *Signature) Param(name string) *Value {
	if i := slices.IndexFunc(s.Params, func(p *Value) bool { return p.Name == name }); i >= 0 {
		return s.Params[i]
	}
	return nil
}

// Call is a public method, named "Object.Method".
type Call struct {
	Signature `yaml:",inline"`
	Closes    bool   `yaml:"closes" json:"closes,omitempty"`
	Needs     *Needs `yaml:"needs" json:"needs,omitempty"`
	// Quick asks for a method that passes a well-formed call on with as few steps as can be.
	Quick bool `yaml:"quick" json:"-"`
	// Forward names the driver interface that gets a method of the same shape.
	Forward  string     `yaml:"forward" json:"forward,omitempty"`
	Enqueues bool       `yaml:"enqueues" json:"enqueues,omitempty"`
	Failures []*Failure `yaml:"errors" json:"failures,omitempty"`

	Object *Object `json:"-"`
	Method string  `json:"method"`
	// Errors has the results of the Failures, each once.
	Errors []string `json:"errors,omitempty"`
}

// Failure is an error that a call's implementation gives. When continues a sentence after
// "if", and is by default the description of the result.
type Failure struct {
	yamlfile.Pos `json:"-"`
	Error        string `yaml:"error" json:"error"`
	When         string `yaml:"when" json:"when"`
}

// SetShorthand reads a bare result.
func (f *Failure) SetShorthand(text string) error {
	f.Error = text
	return nil
}

// Needs is the capability that a call requires: of the device parameter Of, or
// else of the receiver's devices.
type Needs struct {
	yamlfile.Pos `json:"-"`
	Capability   string `yaml:"capability" json:"capability"`
	Of           string `yaml:"of" json:"of,omitempty"`
	// ByHand leaves the test to the implementation, which has argument checks of its own to make first.
	ByHand bool `yaml:"by_hand" json:"by_hand,omitempty"`
}

// Interface is something that adapters implement. One with a Capability is optional.
type Interface struct {
	Entry      `yaml:",inline"`
	Extends    string    `yaml:"extends" json:"extends,omitempty"`
	Capability string    `yaml:"capability" json:"capability,omitempty"`
	Methods    []*Method `yaml:"methods" json:"methods"`
}

// Method is a method of a driver interface.
type Method struct {
	Signature  `yaml:",inline"`
	Infallible bool `yaml:"infallible" json:"infallible,omitempty"`

	from string // the name of the call that is forwarded to it, if any
}

// gather joins one list of every topic, in the order of their files.
func gather[T any](s *Spec, part func(*Topic) []T) (all []T) {
	for _, t := range s.Topics {
		all = append(all, part(t)...)
	}
	return all
}

// Capabilities returns the capabilities of every topic, by id.
func (s *Spec) Capabilities() []*Enumerator {
	return byID(gather(s, func(t *Topic) []*Enumerator { return t.Capabilities }))
}

// Results returns the results of every topic, and then the implied ones.
func (s *Spec) Results() []*Enumerator { return append(s.declaredResults(), s.ImpliedResults...) }

func (s *Spec) declaredResults() []*Enumerator {
	return byID(gather(s, func(t *Topic) []*Enumerator { return t.Results }))
}

func byID(all []*Enumerator) []*Enumerator {
	slices.SortStableFunc(all, func(a, b *Enumerator) int { return a.ID - b.ID })
	return all
}

// Objects returns the objects of every topic.
func (s *Spec) Objects() []*Object { return gather(s, func(t *Topic) []*Object { return t.Objects }) }

// Checked reports whether any call takes the object, as its receiver or as a parameter.
// Only then does it need the methods by which a call checks a handle.
func (s *Spec) Checked(o *Object) bool {
	return slices.ContainsFunc(s.Calls(), func(call *Call) bool {
		return call.Object == o || slices.ContainsFunc(call.Params, func(p *Value) bool { return p.Type.Object == o })
	})
}

// Enums returns the enums of every topic.
func (s *Spec) Enums() []*Enum { return gather(s, func(t *Topic) []*Enum { return t.Enums }) }

// Structs returns the structs of every topic.
func (s *Spec) Structs() []*Struct { return gather(s, func(t *Topic) []*Struct { return t.Structs }) }

// Calls returns the calls of every topic.
func (s *Spec) Calls() []*Call { return gather(s, func(t *Topic) []*Call { return t.Calls }) }

// Interfaces returns the driver interfaces of every topic.
func (s *Spec) Interfaces() []*Interface {
	return gather(s, func(t *Topic) []*Interface { return t.Interfaces })
}
