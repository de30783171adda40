package api

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// reserved are the names that a generated method uses for itself.
var reserved = []string{"call", "ctx", "driver", "err", "fault", "impl", "slog", "time"}

func (c *checker) call(call *Call) {
	c.entry(&call.Entry, "call", true)
	c.id(&call.Entry, "call", call.ID, 1)
	object, method, _ := strings.Cut(call.Name, ".")
	call.Object, call.Method = c.types[object].Object, method
	if call.Object == nil || method == "" || strings.Contains(method, ".") {
		c.Add(call.At("name"), "unknown object in %q: a call is named Object.Method", call.Name)
		return
	}
	space := call.Name + " parameter"
	for i, p := range call.Params {
		c.entry(&p.Entry, space, false)
		c.resolve(p, public)
		if p.Type.Variadic && i != len(call.Params)-1 {
			c.Add(p.At("type"), `only the last parameter can be "..."`)
		}
	}
	c.values(call.Returns, space, public, false)
	for _, v := range slices.Concat(call.Params, call.Returns) {
		if v.Name == call.Object.Receiver || slices.Contains(reserved, v.Name) {
			c.Add(v.At("name"), "the name %q is taken by the generated method", v.Name)
		}
	}
	for _, p := range call.Params {
		for _, check := range p.Checks {
			c.rule(call, p, check)
		}
	}
	for _, name := range call.Errors {
		c.known(call.At("errors"), "result", name)
	}
	if call.Closes && (call.Waits || call.Needs != nil || call.Forward != "" || len(call.Params)+len(call.Returns) > 0) {
		c.Add(call.At("closes"), "a call that closes takes nothing, returns nothing and needs nothing")
	}
	if call.Enqueues && (call.Forward == "" || object != "Queue") {
		c.Add(call.At("enqueues"), "only a forwarded call of Queue can say that it enqueues")
	}
	if call.Needs != nil {
		c.needs(call)
	}
	if call.Forward != "" {
		c.forward(call)
	}
}

func (c *checker) needs(call *Call) {
	n := call.Needs
	c.known(n.Pos, "capability", n.Capability)
	if p := call.Param(n.Of); n.Of != "" && (p == nil || !p.Type.Is("Device")) {
		c.Add(n.At("of"), "%q is not a Device parameter of %s", n.Of, call.Name)
	}
}

func (c *checker) rule(call *Call, p *Value, check *Check) {
	check.Error = cmp.Or(check.Error, "InvalidValue")
	c.known(check.At("error"), "result", check.Error)
	rule, ok := rules[check.Rule]
	if !ok {
		c.Add(check.At("rule"), "unknown rule %q (known: %s)", check.Rule, strings.Join(slices.Sorted(maps.Keys(rules)), ", "))
		return
	}
	if p.Type.Kind != "" && !rule.suits(p.Type) {
		c.Add(check.At("rule"), "rule %s does not suit the type of %s", check.Rule, p.Name)
	}
	for _, operand := range []string{"value", "other", "kind"} {
		if operand == rule.operand {
			c.require(check.Pos, "rule "+check.Rule, operand)
		} else if check.Has(operand) {
			c.Add(check.At(operand), "rule %s takes no %q", check.Rule, operand)
		}
	}
	if check.Kind != "" {
		c.known(check.At("kind"), "MemoryKind", check.Kind)
	}
	if check.Other == "" {
		return
	}
	other := Type{Name: call.Object.Name, Kind: KindObject}
	if o := call.Param(check.Other); o != nil {
		other = o.Type
	} else if check.Other != call.Object.Receiver {
		c.Add(check.At("other"), "unknown parameter %q", check.Other)
		return
	}
	if check.Other == p.Name || !rule.suits(other) || check.Rule == RuleDiffers && other.Name != p.Type.Name {
		c.Add(check.At("other"), "rule %s cannot compare %s with %s", check.Rule, p.Name, check.Other)
	}
}

// forward adds the call to its driver interface.
func (c *checker) forward(call *Call) {
	pos, target := call.At("forward"), c.interfaces[call.Forward]
	switch {
	case target == nil:
		c.Add(pos, "unknown interface %q", call.Forward)
		return
	case !call.Object.Forwards || cmp.Or(target.Extends, target.Name) != call.Object.Name:
		c.Add(pos, "a call of %s cannot be forwarded to %s", call.Object.Name, target.Name)
	}
	for _, v := range slices.Concat(call.Params, call.Returns) {
		t := v.Type
		converted := t.Kind == KindObject && t.Object.DriverType != "" && !t.List && !slices.Contains(call.Returns, v)
		if t.Variadic || t.Kind == KindOpaque || t.Kind == KindObject && !converted {
			c.Add(v.At("type"), "%s cannot be forwarded to a driver: implement the call in package ur", v.Name)
		}
	}
	if call.Needs == nil && target.Capability != "" {
		call.Needs = &Needs{Capability: target.Capability}
	}
	method := &Method{Signature: call.Signature}
	method.Name = call.Method
	c.unique(call.At("name"), target.Name+" method name", method.Name)
	target.Methods = append(target.Methods, method)
}
