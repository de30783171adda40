package api

import (
	"cmp"
	"math"
	"math/bits"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/urgo-project/urgo/internal/yamlfile"
	"github.com/urgo-project/urgo/tools/gen/internal/gofile"
)

// A checker finds the mistakes in a spec and resolves its names. It goes on after a mistake, so that
// one run shows them all, but it skips the checks that would only repeat one.
type checker struct {
	yamlfile.Problems
	spec       *Spec
	declared   map[nameKey]declaration
	types      map[string]Type // the built-in ones too
	driverOnly map[string]bool // by the name of a type
	interfaces map[string]*Interface
}

// check first collects the declarations of all files, since any file may refer to any other,
// and then resolves the references.
func check(spec *Spec) error {
	c := &checker{
		spec:       spec,
		declared:   map[nameKey]declaration{},
		types:      map[string]Type{"Capability": {Kind: KindEnum}},
		driverOnly: map[string]bool{},
		interfaces: map[string]*Interface{},
	}
	for name := range Builtins {
		c.types[name] = Type{Kind: KindBuiltin}
	}
	c.header()
	for _, t := range spec.Topics {
		c.declarations(t)
	}
	for _, o := range spec.Objects() {
		c.object(o)
	}
	for _, s := range spec.Structs() {
		c.structure(s)
	}
	for _, i := range spec.Interfaces() {
		c.driverInterface(i)
	}
	for _, call := range spec.Calls() {
		c.call(call)
	}
	if c.Err() == nil { // these need resolved names, and would repeat other mistakes
		c.cycles()
		c.goNames()
	}
	return c.Err()
}

var modulePath = regexp.MustCompile(`^\w[\w.~-]*(/[\w.~-]+)*$`)

// header finds the one file that has the key "api".
func (c *checker) header() {
	for _, t := range c.spec.Topics {
		if t.Header == nil {
			continue
		}
		c.unique(t.At("api"), "key", "api")
		c.spec.Header = *t.Header
		if c.require(t.Header.Pos, "api", "format") && t.Header.Format != Format {
			c.Add(t.Header.At("format"), "spec format %d is not supported; this generator reads format %d", t.Header.Format, Format)
		}
		if c.require(t.Header.Pos, "api", "module") && !modulePath.MatchString(t.Header.Module) {
			c.Add(t.Header.At("module"), "%q is not a module path", t.Header.Module)
		}
	}
	if c.spec.File == "" {
		c.Add(c.spec.Topics[0].Pos, `no file has the header "api: {format: %d, module: ...}"`, Format)
	}
}

// require reports whether a mapping has the key. If not, that is the mistake, and the caller
// skips the checks that the missing value would fail.
func (c *checker) require(pos yamlfile.Pos, owner, key string) bool {
	if !pos.Has(key) {
		c.Add(pos, "%s is missing the key %q", cmp.Or(owner, "the entry"), key)
	}
	return pos.Has(key)
}

// entry declares a name within a space, such as "result" or "Device.Dim parameter", and checks
// its spelling and its description. Exported says which case its first letter must have.
func (c *checker) entry(e *Entry, space string, exported bool) {
	if !c.require(e.Pos, "the "+space, "name") {
		return
	}
	c.unique(e.At("name"), space+" name", e.Name)
	for part := range strings.SplitSeq(e.Name, ".") {
		if !isIdentifier(part, exported) || part != e.Name && space != "call" {
			start := map[bool]string{true: "an upper", false: "a lower"}[exported]
			c.Add(e.At("name"), "%s name %q must be a Go identifier in ASCII that starts with %s-case letter", space, e.Name, start)
		}
	}
	if !exported {
		c.local(e.At("name"), e.Name)
	}
	c.doc(e.Pos, space, e.Name, e.Doc)
}

// doc refuses an empty description, and one with a character that would spoil a comment.
func (c *checker) doc(pos yamlfile.Pos, space, name, doc string) {
	if strings.TrimSpace(doc) == "" {
		c.Add(pos, "%s %s is missing its description (doc)", space, name)
	}
	for _, r := range doc {
		if !unicode.IsGraphic(r) && !unicode.IsSpace(r) && !unicode.Is(unicode.Join_Control, r) { // emoji and Persian need joiners
			c.Add(pos.At("doc"), "the description of %s holds the character %U", name, r)
			return
		}
	}
}

// id claims an entry's number within a space.
func (c *checker) id(e *Entry, space string, id, least int) {
	if !c.require(e.Pos, e.Name, "id") {
		return
	}
	c.unique(e.At("id"), space+" id", strconv.Itoa(id))
	if id < least || id > math.MaxInt32 {
		c.Add(e.At("id"), "id %d of %s is not between %d and %d", id, e.Name, least, math.MaxInt32)
	}
}

func (c *checker) enumerators(values []*Enumerator, space string, least int) {
	for _, v := range values {
		_, repeated := c.lookUp(space, v.Name)
		c.entry(&v.Entry, space, true)
		c.id(&v.Entry, space, v.ID, least)
		v.Text = cmp.Or(v.Text, gofile.Words(v.Name, "-"))
		if v.Has("text") || v.Has("name") && !repeated { // else the name's mistake explains the text's
			c.unique(v.At("text"), space+" text", v.Text)
		}
	}
}

func (c *checker) declareType(e *Entry, t Type) {
	c.entry(e, "type", true)
	c.types[e.Name] = t
}

// declarations checks what a topic declares, as far as that needs no other topic.
func (c *checker) declarations(t *Topic) {
	c.require(t.Pos, "the file", "topic")
	c.doc(t.Pos, "topic", t.Title, t.Doc)
	c.enumerators(t.Capabilities, "capability", 1)
	c.enumerators(t.Results, "result", 1)
	for _, o := range t.Objects {
		c.declareType(&o.Entry, Type{Kind: KindObject, Object: o})
	}
	for _, e := range t.Types {
		c.declareType(e, Type{Kind: KindOpaque})
	}
	for _, s := range t.Structs {
		c.declareType(&s.Entry, Type{Kind: KindStruct})
		c.driverOnly[s.Name] = s.DriverOnly
	}
	for _, i := range t.Interfaces {
		c.entry(&i.Entry, "interface", true)
		c.interfaces[i.Name] = i
	}
	for _, e := range t.Enums {
		c.declareType(&e.Entry, Type{Kind: KindEnum, Enum: e})
		c.driverOnly[e.Name] = e.DriverOnly
		if e.Prefix != "" && !isIdentifier(e.Prefix, true) {
			c.Add(e.At("prefix"), "prefix %q must be a Go identifier that starts with an upper-case letter", e.Prefix)
		}
		e.Prefix = cmp.Or(e.Prefix, e.Name)
		c.enumerators(e.Values, e.Name, 0)
		if len(e.Values) == 0 {
			c.Add(e.Pos, "enum %s has no values", e.Name)
		}
		for _, v := range e.Values {
			if e.Flags && v.ID >= 0 && v.Has("id") && bits.OnesCount(uint(v.ID)) != 1 {
				c.Add(v.At("id"), "id %d of flag %s is not a single bit", v.ID, v.Name)
			}
		}
	}
}

func (c *checker) object(o *Object) {
	c.resultOrDefault(o.At("invalid"), &o.Invalid)
	if o.Receiver == "" && o.Name != "" {
		o.Receiver = strings.ToLower(o.Name[:1])
	} else if o.Has("receiver") && !isIdentifier(o.Receiver, false) {
		c.Add(o.At("receiver"), "receiver %q must be a Go identifier that starts with a lower-case letter", o.Receiver)
	}
	c.local(o.At("receiver"), o.Receiver)
	if o.DriverType != "" {
		c.known(o.At("driver_type"), "type", &o.DriverType)
		if kind := c.types[o.DriverType].Kind; kind != "" && kind != KindStruct {
			c.Add(o.At("driver_type"), "%s is not a struct", o.DriverType)
		}
	}
}

// A side is where a type is used: the public API, the driver interface, or both.
type side int

const (
	public side = 1 << iota
	driver
)

// resolve finds the type of a value, and refuses one that cannot be used where the value is.
func (c *checker) resolve(v *Value, where side) {
	if !c.require(v.Pos, v.Name, "type") {
		return
	}
	t, pos := &v.Type, v.At("type")
	t.Name, t.Key = c.typeName(t.Name), c.typeName(t.Key)
	if where == driver && Builtins[t.Name] == "" {
		t.Name = c.spelling("interface", t.Name)
	}
	found, ok := c.types[t.Name]
	if where == driver && c.interfaces[t.Name] != nil {
		found, ok = Type{Kind: KindInterface}, true
	}
	t.Kind, t.Object, t.Enum = found.Kind, found.Object, found.Enum
	switch {
	case !ok:
		c.Add(pos, "unknown type %q", t.Name)
	case t.Key != "" && c.types[t.Key].Kind != KindEnum:
		c.Add(pos, "unknown type %q: a map's key must be an enum", t.Key)
	case where&public != 0 && c.driverOnly[t.Name]:
		c.Add(pos, "type %s is for drivers only", t.Name)
	case where&driver != 0 && (t.Kind == KindOpaque || t.Kind == KindObject && t.Object.DriverType == ""):
		c.Add(pos, "type %s is not visible to drivers", t.Name)
	case where == public|driver && t.Kind == KindObject:
		c.Add(pos, "type %s cannot be a field of a public struct", t.Name)
	}
}

// values checks fields or returns, which take neither checks nor "...".
func (c *checker) values(values []*Value, space string, where side, exported bool) {
	for _, v := range values {
		c.entry(&v.Entry, space, exported)
		c.resolve(v, where)
		if len(v.Checks) > 0 || v.Type.Variadic {
			c.Add(v.Pos, `%s: only a call's parameters take checks or "..."`, v.Name)
		}
	}
}

// structure checks a struct. One with info also claims the name of its object's Info method.
func (c *checker) structure(s *Struct) {
	where := public | driver
	if s.DriverOnly {
		where = driver
	}
	c.values(s.Fields, s.Name+" field", where, true)
	if s.Info != "" {
		s.Info = c.typeName(s.Info)
		if c.types[s.Info].Kind != KindObject {
			c.Add(s.At("info"), "unknown object %q", s.Info)
			return
		}
		c.unique(s.At("info"), "call name", s.Info+".Info")
	}
}

func (c *checker) driverInterface(i *Interface) {
	if i.Extends != "" {
		c.known(i.At("extends"), "interface", &i.Extends)
	}
	if i.Capability != "" {
		c.known(i.At("capability"), "capability", &i.Capability)
	}
	for _, m := range i.Methods {
		c.entry(&m.Entry, i.Name+" method", true)
		c.id(&m.Entry, "call", m.ID, 1)
		c.values(slices.Concat(m.Params, m.Returns), "driver "+i.Name+"."+m.Name+" parameter", driver, false)
	}
}
