package api

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// call checks a call, and links it to the object that its name starts with.
func (c *checker) call(call *Call) {
	written, method, _ := strings.Cut(call.Name, ".")
	object := c.spelling("type", written)
	call.Name = object + call.Name[len(written):]
	c.id(&call.Entry, "call", call.ID, 1)
	call.Object, call.Method = c.types[object].Object, method
	if call.Object == nil || method == "" || strings.Contains(method, ".") {
		if c.require(call.Pos, "the call", "name") {
			c.Add(call.At("name"), "unknown object in %q: a call is named Object.Method", call.Name)
		}
		return
	}
	c.entry(&call.Entry, "call", true)
	call.Object.Closable = call.Object.Closable || call.Closes
	space := call.Name + " parameter"
	for i, p := range call.Params {
		c.entry(&p.Entry, space, false)
		c.resolve(p, public)
		if p.Type.Variadic && i != len(call.Params)-1 {
			c.Add(p.At("type"), `only the last parameter can be "..."`)
		}
		if p.Type.Key != "" && (p.Type.Kind == KindObject || p.Type.Kind == KindEnum) {
			c.Add(p.At("type"), "a parameter cannot be a map of %s, since its values would go unchecked", p.Type.Name)
		}
	}
	c.values(call.Returns, space, public, false)
	for _, v := range slices.Concat(call.Params, call.Returns) {
		if v.Name == call.Object.Receiver {
			c.Add(v.At("name"), takenName+", as the receiver of %s", v.Name, object)
		}
	}
	for _, p := range call.Params {
		for _, check := range p.Checks {
			c.rule(call, p, check)
		}
	}
	for _, f := range call.Failures {
		c.failure(call, f)
	}
	if call.Closes && (call.Waits || call.Needs != nil || call.Forward != "" || len(call.Params)+len(call.Returns) > 0) {
		c.Add(call.At("closes"), "a call that closes takes nothing, returns nothing and needs nothing")
	}
	if call.Enqueues && (call.Forward == "" || object != "Queue") {
		c.Add(call.At("enqueues"), "only a forwarded call of Queue can say that it enqueues")
	}
	if call.Quick && (call.Needs != nil || call.Forward != "") {
		c.Add(call.At("quick"), "a quick call needs nothing and is not forwarded")
	}
	if call.Needs != nil {
		c.needs(call)
	}
	if call.Forward != "" {
		c.forward(call)
	}
	c.implyResultsOf(call)
}

// failure checks one entry of a call's errors.
func (c *checker) failure(call *Call, f *Failure) {
	pos := call.At("errors") // a bare result has no place of its own
	if f.File != "" {
		pos = f.At("error")
		if !c.require(f.Pos, "the entry of errors", "error") {
			return
		}
	}
	c.known(pos, "result", &f.Error)
	if f.Has("when") {
		c.doc(f.At("when"), "error", f.Error, f.When)
	}
	for _, result := range c.spec.Results() {
		if result.Name == f.Error {
			f.When = cmp.Or(f.When, result.Doc)
		}
	}
	if !slices.Contains(call.Errors, f.Error) {
		call.Errors = append(call.Errors, f.Error)
	}
}

// argument respells a reference to a parameter or to the receiver.
func (c *checker) argument(call *Call, name string) string {
	if strings.EqualFold(name, call.Object.Receiver) {
		return call.Object.Receiver
	}
	return c.spelling(call.Name+" parameter", name)
}

func (c *checker) needs(call *Call) {
	n := call.Needs
	if c.require(n.Pos, "needs", "capability") {
		c.known(n.At("capability"), "capability", &n.Capability)
	}
	n.Of = c.argument(call, n.Of)
	if p := call.Param(n.Of); n.Of != "" && (p == nil || !p.Type.Is("Device")) {
		c.Add(n.At("of"), "%q is not a Device parameter of %s", n.Of, call.Name)
	}
}

// rule checks one of a parameter's checks: that its rule suits the type, and has the right operand.
func (c *checker) rule(call *Call, p *Value, check *Check) {
	c.resultOrDefault(check.At("error"), &check.Error)
	if !c.require(check.Pos, "the check", "rule") {
		return
	}
	check.Rule, check.Other = strings.ToLower(check.Rule), c.argument(call, check.Other)
	rule, ok := rules[check.Rule]
	if !ok {
		c.Add(check.At("rule"), "unknown rule %q (known: %s)", check.Rule, strings.Join(slices.Sorted(maps.Keys(rules)), ", "))
		return
	}
	if p.Type.Kind != "" && !rule.suits(p.Type) {
		c.Add(check.At("rule"), "rule %s does not suit the type of %s", check.Rule, p.Name)
		return
	}
	for _, operand := range []string{"value", "other", "kind"} {
		if operand == rule.operand {
			c.require(check.Pos, "rule "+check.Rule, operand)
		} else if check.Has(operand) {
			c.Add(check.At(operand), "rule %s takes no %q", check.Rule, operand)
		}
	}
	switch {
	case !check.Has(rule.operand):
	case rule.operand == "value":
		c.minimum(p, check)
	case rule.operand == "kind":
		c.known(check.At("kind"), "MemoryKind", &check.Kind)
	case rule.operand == "other":
		c.comparison(call, p, check, rule.suits)
	}
}

// minimum refuses a bound that every value of the parameter's type meets, or that none does.
func (c *checker) minimum(p *Value, check *Check) {
	if n, ok := numbers[p.Type.Name]; ok && (*check.Value <= n.least || *check.Value > n.most) {
		c.Add(check.At("value"), "for the type %s, a minimum is from %d to %d", p.Type.Name, n.least+1, n.most)
	}
}

// comparison checks the operand of a rule that compares p with another parameter or the receiver.
func (c *checker) comparison(call *Call, p *Value, check *Check, suits func(Type) bool) {
	other := Type{Name: call.Object.Name, Kind: KindObject}
	if o := call.Param(check.Other); o != nil {
		other = o.Type
	} else if check.Other != call.Object.Receiver {
		c.Add(check.At("other"), "unknown parameter %q", check.Other)
		return
	}
	if p.Type.Kind == "" || other.Kind == "" {
		return // the unknown type has been reported
	}
	if check.Other == p.Name || !suits(other) || check.Rule == RuleDiffers && other.Name != p.Type.Name {
		c.Add(check.At("other"), "rule %s cannot compare %s with %s", check.Rule, p.Name, check.Other)
	}
}

// forward adds the call to its driver interface.
func (c *checker) forward(call *Call) {
	call.Forward = c.spelling("interface", call.Forward)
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
	method := &Method{Signature: call.Signature, from: call.Name}
	method.Name = call.Method
	if !slices.ContainsFunc(target.Methods, func(m *Method) bool { return m.from == call.Name }) { // a duplicate call is reported as that
		c.unique(call.At("name"), target.Name+" method name", method.Name)
	}
	target.Methods = append(target.Methods, method)
}
