package emit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/urgo-project/urgo/tools/gen/internal/api"
)

// This file works out the wrapper kit, internal/wrap. Each kind of driver object gets one struct
// with the methods of every interface that such an object can have. Objects among a method's
// arguments are unwrapped, and those among its results are wrapped, wherever their types put them.

// kit is the whole of the generated part.
type kit struct {
	spec *api.Spec
	// Wrappers has an entry for each kind of object.
	Wrappers []wrapper
	// Converters has the functions that the methods need for structs that hold objects.
	Converters []*converter
}

// A wrapper stands for one kind of driver object, such as a queue.
type wrapper struct {
	Name       string
	Interfaces []string
	Methods    []wrapperMethod
}

// A wrapperMethod passes one driver method on to the object that is wrapped.
type wrapperMethod struct {
	Name, Signature string
	Interface       string   // the one that has the method
	Absent          string   // what to do if the inner object lacks that; empty if it cannot
	Body            []string // statements
}

// A converter is a function that wraps, or else unwraps, the objects in the fields of a struct.
type converter struct {
	Name, Struct string
	Wraps        bool
	Body         []string
}

func newKit(spec *api.Spec) *kit {
	k := &kit{spec: spec}
	for _, core := range spec.Interfaces() {
		if core.Extends != "" || k.fitsAll(core) {
			continue
		}
		w := wrapper{Name: core.Name}
		for _, i := range spec.Interfaces() {
			if k.core(i.Name) != core && !k.fitsAll(k.core(i.Name)) {
				continue
			}
			w.Interfaces = append(w.Interfaces, i.Name)
			for _, m := range i.Methods {
				if !slices.ContainsFunc(w.Methods, func(p wrapperMethod) bool { return p.Name == m.Name }) {
					w.Methods = append(w.Methods, k.method(i, m, i != core))
				}
			}
		}
		k.Wrappers = append(k.Wrappers, w)
	}
	return k
}

// core follows an interface's extends to the end, where the interface of its kind of object is.
func (k *kit) core(name string) *api.Interface {
	all := k.spec.Interfaces()
	i := all[slices.IndexFunc(all, func(i *api.Interface) bool { return i.Name == name })]
	if i.Extends == "" {
		return i
	}
	return k.core(i.Extends)
}

// fitsAll reports whether objects of any kind can have an interface, as with NativeHandle. Such a
// one is optional, extends nothing, and is not what any method returns.
func (k *kit) fitsAll(i *api.Interface) bool {
	for _, other := range k.spec.Interfaces() {
		for _, m := range other.Methods {
			if slices.ContainsFunc(m.Returns, func(v *api.Value) bool { return v.Type.Name == i.Name }) {
				return false
			}
		}
	}
	return i.Extends == "" && i.Capability != ""
}

// method writes one method of a wrapper. If its interface is optional, the inner object may lack it.
func (k *kit) method(i *api.Interface, m *api.Method, optional bool) wrapperMethod {
	var args, results, declared, wraps []string
	if m.Waits {
		args = append(args, "ctx")
	}
	for _, p := range m.Params {
		arg := k.convert(p.Type, p.Name, false)
		if p.Type.Variadic {
			arg += "..."
		}
		args = append(args, arg)
	}
	for _, r := range m.Returns {
		results, declared = append(results, r.Name), append(declared, r.Name+" "+qualified(r.Type))
		wraps = append(wraps, k.convert(r.Type, r.Name, true))
	}
	p := wrapperMethod{Name: m.Name, Interface: i.Name}
	failure := slices.Clone(results)
	if !m.Infallible {
		results, declared, wraps = append(results, "err"), append(declared, "err error"), append(wraps, "err")
		failure = append(failure, fmt.Sprintf("lacks(wrapper.Inner, %q)", i.Name))
	}
	p.Signature = parameterList(&m.Signature, qualified) + " (" + strings.Join(declared, ", ") + ")"
	target := "wrapper.Inner"
	if optional {
		if i.Capability == "" && len(m.Returns) == 1 && m.Returns[0].Type.Is("bool") {
			failure = results // a question to which a driver without the interface would say no
		}
		target, p.Absent = "inner", "return "+strings.Join(failure, ", ")
	}
	call := fmt.Sprintf("%s.%s(%s)", target, m.Name, strings.Join(args, ", "))
	switch assign := strings.Join(results, ", ") + " = " + call; {
	case len(results) == 0:
		p.Body = []string{call}
	case slices.Equal(wraps, results):
		p.Body = []string{"return " + call}
	case m.Infallible:
		p.Body = []string{assign, "return " + strings.Join(wraps, ", ")}
	default:
		p.Body = []string{"if " + assign + "; err != nil {", "return " + strings.Join(results, ", "), "}", "return " + strings.Join(wraps, ", ")}
	}
	return p
}

// convert returns an expression for a value with the objects in it wrapped, or else unwrapped.
func (k *kit) convert(t api.Type, value string, wraps bool) string {
	function := k.converter(t, wraps)
	switch {
	case function == "":
		return value
	case t.List:
		return fmt.Sprintf("each(%s, %s)", value, function)
	case t.Key != "":
		return fmt.Sprintf("eachValue(%s, %s)", value, function)
	}
	return fmt.Sprintf("%s(%s)", function, value)
}

// converter names the function for one element of a type, or is empty if that holds no object.
func (k *kit) converter(t api.Type, wraps bool) string {
	if t.Kind == api.KindInterface {
		switch core := k.core(t.Name).Name; {
		case !wraps:
			return "Unwrap[driver." + t.Name + "]"
		case core != t.Name:
			return fmt.Sprintf("as[driver.%s](wrapper.wrap%s)", t.Name, core)
		}
		return "wrapper.wrap" + t.Name
	}
	if !k.holdsObjects(t, map[string]bool{}) {
		return ""
	}
	c := &converter{Name: "unwrap" + t.Name, Struct: t.Name, Wraps: wraps}
	function := c.Name
	if wraps {
		c.Name = "wrap" + t.Name
		function = "wrapper." + c.Name
	}
	if slices.ContainsFunc(k.Converters, func(known *converter) bool { return known.Name == c.Name }) {
		return function
	}
	k.Converters = append(k.Converters, c) // before its fields, which may be lists of the struct itself
	for _, f := range k.fields(t) {
		field := "value." + f.Name
		if converted := k.convert(f.Type, field, wraps); converted != field {
			c.Body = append(c.Body, field+" = "+converted)
		}
	}
	return function
}

// holdsObjects reports whether a driver's object lies in a value at any depth. Seen has the structs met so far.
func (k *kit) holdsObjects(t api.Type, seen map[string]bool) bool {
	if t.Kind != api.KindStruct || seen[t.Name] {
		return t.Kind == api.KindInterface
	}
	seen[t.Name] = true
	return slices.ContainsFunc(k.fields(t), func(f *api.Value) bool { return k.holdsObjects(f.Type, seen) })
}

// fields returns the fields of a type that is a struct.
func (k *kit) fields(t api.Type) []*api.Value {
	all := k.spec.Structs()
	return all[slices.IndexFunc(all, func(s *api.Struct) bool { return s.Name == t.Name })].Fields
}

// qualified spells a driver's type outside package driver.
func qualified(t api.Type) string {
	name := cmp.Or(api.Builtins[t.Name], t.Name)
	if t.Kind == api.KindObject {
		name = t.Object.DriverType
	}
	if t.Kind != api.KindBuiltin || t.Name == "uuid" {
		name = "driver." + name
	}
	if t.Key != "" {
		t.Key = "driver." + t.Key
	}
	return compose(t, name)
}
