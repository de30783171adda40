package emit

import (
	"fmt"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"github.com/urgo-project/urgo/tools/gen/internal/api"
	"github.com/urgo-project/urgo/tools/gen/internal/gofile"
)

// method gives templates the pieces of a call's public method.
type method struct{ *api.Call }

// Self is the receiver's name.
func (m method) Self() string { return m.Object.Receiver }

// Noun is what errors call the receiver.
func (m method) Noun() string { return gofile.Words(m.Object.Name, " ") }

// Head is the declaration up to the results.
func (m method) Head() string {
	return fmt.Sprintf("func (%s %s) %s%s", m.Self(), publicType(objectType(m.Object)), m.Method, parameterList(&m.Signature, publicType))
}

// HeadInFull is Head for the method to which a quick one leaves every unusual call.
func (m method) HeadInFull() string {
	return strings.Replace(m.Head(), ") "+m.Method+"(", ") "+m.Implementation()+"InFull(", 1)
}

// Passed is the parameters as the arguments of a method with the same signature.
func (m method) Passed() string {
	var list []string
	if m.Waits {
		list = append(list, "ctx")
	}
	for _, p := range m.Params {
		list = append(list, p.Name)
		if p.Type.Variadic {
			list[len(list)-1] += "..."
		}
	}
	return strings.Join(list, ", ")
}

// Held is the receiver and the first n of Handles, in the order in which they are left.
func (m method) Held(n int) []string {
	names := []string{m.Self()}
	for _, h := range m.Handles()[:n] {
		names = slices.Insert(names, 0, h.Name)
	}
	return names
}

// Results is the result list.
func (m method) Results() string { return resultList(&m.Signature, publicType, true) }

// Values is the names of the returned values, each followed by a comma.
func (m method) Values() (list string) {
	for _, r := range m.Returns {
		list += r.Name + ", "
	}
	return list
}

// Handles is the parameters that are held for the length of the call.
func (m method) Handles() []*api.Value {
	return slices.DeleteFunc(slices.Clone(m.Params), func(p *api.Value) bool { return p.Type.Kind != api.KindObject })
}

// Implementation names the hand-written method that does the work. That is the public name in
// lower case, or doName where the lower case would be one of Go's own words.
func (m method) Implementation() string {
	name := gofile.Unexported(m.Method)
	if token.IsKeyword(name) || types.Universe.Lookup(name) != nil && !m.Closes {
		return "do" + m.Method
	}
	return name
}

// Arguments is what the implementation or the driver is given.
func (m method) Arguments() string {
	var list []string
	if m.Waits {
		list = append(list, "ctx")
	}
	for _, p := range m.Params {
		switch {
		case m.Forward != "" && p.Type.Kind == api.KindObject:
			list = append(list, p.Name+".driver()")
		case p.Type.Variadic && p.Type.Enum != nil && p.Type.Enum.Flags:
			list = append(list, "union("+p.Name+")")
		default:
			list = append(list, p.Name)
		}
	}
	return strings.Join(list, ", ")
}

// Attrs is the Go expressions that put some parameters or results into a trace.
func (method) Attrs(values []*api.Value) string {
	var list []string
	for _, v := range values {
		attr := "slog.Any"
		switch {
		case v.Type.Name == "bytes":
			attr = "sizeAttr" // data is neither logged nor kept
			if v.Type.List {
				attr = "sizesAttr"
			}
		case v.Type.List:
			attr = "listAttr"
		}
		list = append(list, fmt.Sprintf("%s(%q, %s)", attr, v.Name, v.Name))
	}
	return strings.Join(list, ", ")
}

// guard is one generated argument check.
type guard struct {
	Param  string
	Broken string // the Go condition under which the argument is wrong
	Result string
	Cause  string // the format and arguments that say why
	Rule   string // for the reference
}

// Guards is the checks that follow those of the handles, in order.
func (m method) Guards() (guards []guard) {
	if m.Waits {
		guards = append(guards, guard{"ctx", "ctx == nil", api.InvalidNullPointer, `"is nil"`, "is not nil"})
	}
	for _, p := range m.Params {
		if p.Type.Kind == api.KindEnum {
			broken := "!" + p.Name + ".Valid()"
			if p.Type.List {
				broken = "!allValid(" + p.Name + ")"
			}
			cause := fmt.Sprintf(`"is %%v, which is not a valid %s", %s`, p.Type.Name, p.Name)
			if p.Type.List {
				cause = strconv.Quote("holds a value that is not a valid " + p.Type.Name)
			}
			guards = append(guards, guard{p.Name, broken, api.InvalidEnumeration, cause, "is a valid " + p.Type.Name})
		}
		for _, check := range p.Checks {
			guards = append(guards, m.guard(p, check))
		}
	}
	return guards
}

func (m method) guard(p *api.Value, check *api.Check) guard {
	g := guard{Param: p.Name, Result: check.Error}
	name, other := p.Name, check.Other
	switch check.Rule {
	case api.RuleMin:
		g.Rule = fmt.Sprintf("is at least %d", *check.Value)
		g.Broken = fmt.Sprintf("%s < %d", name, *check.Value)
		g.Cause = fmt.Sprintf(`"is %%d, but must be at least %d", %s`, *check.Value, name)
		if p.Type.IsFloat() { // NaN must fail too
			g.Broken = fmt.Sprintf("!(%s >= %d)", name, *check.Value)
			g.Cause = strings.Replace(g.Cause, "%d", "%g", 1)
		}
	case api.RuleNotZero:
		g.Rule, g.Broken, g.Cause = "is not zero", name+" == 0", `"is zero"`
		if p.Type.Is("file") {
			g.Rule, g.Broken, g.Cause = "is not nil", name+" == nil", `"is nil"`
		}
	case api.RuleNotEmpty:
		g.Rule, g.Broken, g.Cause = "is not empty", m.size(name)+" == 0", `"is empty"`
	case api.RuleSameSize:
		g.Rule = "has the size of " + other
		g.Broken = m.size(name) + " != " + m.size(other)
		g.Cause = fmt.Sprintf(`"has %%d bytes, but %s has %%d", %s, %s`, other, m.size(name), m.size(other))
	case api.RuleDivides:
		g.Rule = "fits a whole number of times into " + other
		g.Broken = fmt.Sprintf("!divides(%s, %s)", m.size(name), m.size(other))
		g.Cause = fmt.Sprintf(`"has %%d bytes, which does not divide the %%d of %s", %s, %s`, other, m.size(name), m.size(other))
	case api.RuleKind:
		kind := strings.ToLower(check.Kind)
		g.Rule = "is " + kind + " memory"
		g.Broken = name + ".Kind() != Memory" + check.Kind
		g.Cause = fmt.Sprintf(`"is %%v memory, not %s memory", %s.Kind()`, kind, name)
	case api.RuleDiffers:
		noun := other
		if other == m.Self() {
			noun = "the " + m.Noun() + " itself"
		}
		g.Rule, g.Broken, g.Cause = "is not "+noun, name+" == "+other, strconv.Quote("is "+noun)
	case api.RuleUnique:
		g.Rule, g.Broken, g.Cause = "has no duplicates", "hasDuplicates("+name+")", `"has a duplicate"`
	}
	return g
}

// size is the Go expression for the length of a parameter, or of the receiver.
func (m method) size(name string) string {
	if name == m.Self() || m.Param(name).Type.Is("Memory") {
		return name + ".Size()"
	}
	return "len(" + name + ")"
}
