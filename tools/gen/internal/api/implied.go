package api

import (
	"slices"

	"github.com/urgo-project/urgo/internal/yamlfile"
	"github.com/urgo-project/urgo/tools/gen/internal/gofile"
)

// The results that checks give when a spec names no other.
const (
	InvalidValue       = "InvalidValue"
	InvalidNullHandle  = "InvalidNullHandle"
	InvalidNullPointer = "InvalidNullPointer"
	InvalidEnumeration = "InvalidEnumeration"
	Canceled           = "Canceled"
	UnsupportedFeature = "UnsupportedFeature"
)

// defaultResults stand in where a spec relies on one of them without declaring it. Their ids
// are negative so that no declared result, present or future, can have the same.
var defaultResults = map[string]struct {
	id  int
	doc string
}{
	InvalidValue:       {-1, "an argument has a value that the call does not accept"},
	InvalidNullHandle:  {-2, "a handle is missing"},
	InvalidNullPointer: {-3, "a pointer is missing"},
	InvalidEnumeration: {-4, "an argument is not a member of its enumeration"},
	Canceled:           {-5, "a wait was given up"},
	UnsupportedFeature: {-6, "a capability is missing"},
}

// implied returns the spec's own spelling of a default result, which it adds if the spec lacks it.
func (c *checker) implied(name string) string {
	if spelled, declared := c.lookUp("result", name); declared {
		return spelled
	}
	if !slices.ContainsFunc(c.spec.ImpliedResults, func(r *Enumerator) bool { return r.Name == name }) {
		result := defaultResults[name]
		entry := Entry{Name: name, Doc: result.doc}
		c.spec.ImpliedResults = append(c.spec.ImpliedResults, &Enumerator{entry, result.id, gofile.Words(name, "-")})
		slices.SortFunc(c.spec.ImpliedResults, func(a, b *Enumerator) int { return b.ID - a.ID })
	}
	return name
}

// resultOrDefault resolves a key that names a result, and that means InvalidValue when left out.
func (c *checker) resultOrDefault(pos yamlfile.Pos, name *string) {
	if *name == "" {
		*name = c.implied(InvalidValue)
		return
	}
	c.known(pos, "result", name)
}

// implyResultsOf covers the checks that a call has without asking: of handles, ctx, enums and its capability.
func (c *checker) implyResultsOf(call *Call) {
	c.implied(InvalidNullHandle)
	if call.Waits {
		c.implied(InvalidNullPointer)
		c.implied(Canceled)
	}
	if call.Needs != nil {
		c.implied(UnsupportedFeature)
	}
	if slices.ContainsFunc(call.Params, func(p *Value) bool { return p.Type.Kind == KindEnum }) {
		c.implied(InvalidEnumeration)
	}
}
