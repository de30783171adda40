package api

import (
	"go/token"
	"regexp"
	"slices"
	"strings"

	"github.com/urgo-project/urgo/internal/yamlfile"
)

// A nameKey is a name or an id within its space, such as "result name" or "call id". It ignores
// letter case, so that a reference may too.
type nameKey struct{ space, lower string }

// A declaration is the first use of a key: how it was spelled there, and where that is.
type declaration struct {
	name string
	pos  yamlfile.Pos
}

// unique declares a name or an id within a space, and reports a second use of it.
func (c *checker) unique(pos yamlfile.Pos, space, name string) {
	key := nameKey{space, strings.ToLower(name)}
	if first, taken := c.declared[key]; taken {
		c.Add(pos, "duplicate %s %s, first at %s", space, name, first.pos.Where())
		return
	}
	c.declared[key] = declaration{name, pos}
}

// lookUp finds a name in any letter case, and returns it as it was declared. An unknown one comes back unchanged.
func (c *checker) lookUp(space, name string) (spelled string, ok bool) {
	if d, ok := c.declared[nameKey{space + " name", strings.ToLower(name)}]; ok {
		return d.name, true
	}
	return name, false
}

// spelling is lookUp for a caller that reports an unknown name in its own words.
func (c *checker) spelling(space, name string) string {
	name, _ = c.lookUp(space, name)
	return name
}

// known respells a reference as its declaration does, and reports one that has none.
func (c *checker) known(pos yamlfile.Pos, space string, name *string) {
	var ok bool
	if *name, ok = c.lookUp(space, *name); !ok {
		c.Add(pos, "unknown %s %q", space, *name)
	}
}

// typeName returns a type's name as it was declared. The built-in types and Capability have no
// declaration, so they are tried apart.
func (c *checker) typeName(name string) string {
	// The first release had no other numbers than these two, so a spec may have its own Float32.
	if own, declared := c.lookUp("type", name); declared && (Type{Name: name}).IsNumber() && name != "int" && name != "uint32" {
		return own
	}
	for _, spelled := range []string{name, c.spelling("type", name), strings.ToLower(name)} {
		if _, ok := c.types[spelled]; ok {
			return spelled
		}
	}
	if strings.EqualFold(name, "Capability") {
		return "Capability"
	}
	return name
}

var identifier = regexp.MustCompile(`^[A-Za-z]\w*$`)

func isIdentifier(name string, exported bool) bool {
	return identifier.MatchString(name) && !token.IsKeyword(name) && token.IsExported(name) == exported
}

const takenName = "the name %q is taken by generated code"

// reservedLocals are the names that generated methods use, which a parameter or a receiver would hide.
var reservedLocals = []string{
	"allValid", "call", "ctx", "divides", "driver", "err", "flaw", "flawless", "forward", "hasDuplicates", "holdAll",
	"impl", "invocation", "leaveAll", "len", "listAttr", "nil", "sizeAttr", "sizesAttr", "slog", "time", "trace", "union",
}

// local refuses a name for a parameter or a receiver that the generated method needs itself.
func (c *checker) local(pos yamlfile.Pos, name string) {
	if slices.Contains(reservedLocals, name) {
		c.Add(pos, takenName, name)
	}
}

// reservedGlobals are declared in every generated API, whatever its spec says.
var reservedGlobals = []string{"Call", "CallValues", "Capability", "CapabilityValues", "Op", "OpValues", "Result", "UUID"}

// goNames finds entries of different kinds that would get one Go name, in package ur or in package driver.
func (c *checker) goNames() {
	first, reserved := map[string]yamlfile.Pos{}, slices.Clone(reservedGlobals)
	declare := func(e *Entry, name string, packages ...string) {
		if slices.Contains(reserved, name) {
			c.Add(e.At("name"), takenName, name)
		}
		for _, qualifier := range packages {
			if pos, taken := first[qualifier+name]; taken {
				c.Add(e.At("name"), "duplicate Go name %s%s, first at %s", qualifier, name, pos.Where())
				return
			}
			first[qualifier+name] = e.At("name")
		}
	}
	const inUR, inDriver = "", "driver."
	constants := func(prefix string, values []*Enumerator) {
		for _, v := range values {
			declare(&v.Entry, prefix+v.Name, inUR, inDriver)
		}
	}
	for _, r := range c.spec.ImpliedResults {
		reserved = append(reserved, "Err"+r.Name)
	}
	for _, t := range c.spec.Topics {
		constants("Err", t.Results)
		constants("Capability", t.Capabilities)
		for _, e := range t.Enums {
			declare(&e.Entry, e.Name, inUR, inDriver)
			constants(e.Prefix, e.Values)
		}
		for _, s := range t.Structs {
			declare(&s.Entry, s.Name, inUR, inDriver)
		}
		for _, o := range t.Objects {
			declare(&o.Entry, o.Name, inUR)
		}
		for _, e := range t.Types {
			declare(e, e.Name, inUR)
		}
		for _, call := range t.Calls {
			declare(&call.Entry, "Call"+call.Object.Name+call.Method, inUR, inDriver)
		}
		for _, i := range t.Interfaces {
			declare(&i.Entry, i.Name, inDriver)
			for _, m := range i.Methods {
				declare(&m.Entry, "Op"+i.Name+m.Name, inDriver)
			}
		}
	}
}
