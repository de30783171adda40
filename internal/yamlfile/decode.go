package yamlfile

import (
	"encoding"
	"maps"
	"reflect"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// A Shorthand is a list or mapping that may also be written as one scalar.
type Shorthand interface {
	SetShorthand(text string) error
}

// List is a list that may be written as its only entry.
type List[T any] []T

// SetShorthand reads that entry.
func (l *List[T]) SetShorthand(text string) error {
	*l = make(List[T], 1)
	return setScalar(reflect.ValueOf(*l).Index(0), text)
}

// Lenient makes a struct that embeds it skip the keys that it does not know. It is for
// files that a later version may have written.
type Lenient struct{}

func (Lenient) lenient() {}

// mostProblems ends the decoding of a file that is wrong throughout.
const mostProblems = 1000

type decoder struct {
	Problems
	file string
}

func (d *decoder) fail(n *yaml.Node, format string, args ...any) {
	if len(d.found) < mostProblems {
		d.Add(Pos{File: d.file, Line: n.Line}, format, args...)
	}
}

func isNull(n *yaml.Node) bool { return n.ShortTag() == "!!null" }

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func (d *decoder) value(n *yaml.Node, v reflect.Value, key string) {
	n = resolve(n)
	if isNull(n) || len(d.found) >= mostProblems {
		return
	}
	if v.Kind() == reflect.Pointer {
		v.Set(reflect.New(v.Type().Elem()))
		v = v.Elem()
	}
	_, textual := v.Addr().Interface().(encoding.TextUnmarshaler)
	short, shortened := v.Addr().Interface().(Shorthand)
	switch {
	case shortened && n.Kind == yaml.ScalarNode:
		if err := short.SetShorthand(n.Value); err != nil {
			d.fail(n, "%s: %v", key, err)
		}
	case !textual && v.Kind() == reflect.Struct:
		d.mapping(n, v, key)
	case !textual && v.Kind() == reflect.Slice:
		d.sequence(n, v, key)
	case n.Kind != yaml.ScalarNode:
		d.fail(n, "%s must be a single value", key)
	default:
		if err := setScalar(v, n.Value); err != nil {
			d.fail(n, "%s: %v", key, err)
		}
	}
}

func (d *decoder) sequence(n *yaml.Node, v reflect.Value, key string) {
	if n.Kind != yaml.SequenceNode {
		d.fail(n, "%s must be a list", key)
		return
	}
	v.Set(reflect.MakeSlice(v.Type(), len(n.Content), len(n.Content)))
	entry := "an entry of " + key
	for i, item := range n.Content {
		if isNull(item) {
			d.fail(item, "%s has an empty entry", key)
		}
		d.value(item, v.Index(i), entry)
	}
}

func (d *decoder) mapping(n *yaml.Node, v reflect.Value, key string) {
	if n.Kind != yaml.MappingNode {
		d.fail(n, "%s must be a mapping of keys to values%s", key, spaceHint(n.Value))
		return
	}
	m := target{layout: layoutOf(v.Type()), value: v}
	m.keys = make([]keyState, len(m.fields))
	d.keys(n, &m)
	if m.pos != nil {
		*v.FieldByIndex(m.pos).Addr().Interface().(*Pos) = Pos{File: d.file, Line: n.Line, slots: m.slots, keys: m.keys}
	}
}

// A target is the struct that a mapping, and those merged into it, go to.
type target struct {
	*layout
	value   reflect.Value
	keys    []keyState // by slot
	sources int        // counts the mappings so far
}

// A keyState is what has been read of one key of a target.
type keyState struct {
	// valueLine is where the key got a value that is not null, or 0.
	valueLine int
	// source is the last mapping that had the key, counted from 1, and line is where.
	source, line int
}

// keys decodes the mapping's own keys, and then what its "<<" adds to them.
func (d *decoder) keys(n *yaml.Node, m *target) {
	var merged []*yaml.Node
	m.sources++
	for pair := range slices.Chunk(n.Content, 2) {
		key, value := pair[0], resolve(pair[1])
		name := resolve(key).Value
		slot, known := m.slots[name]
		switch {
		case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		case key.Tag == "!!merge":
			merged = append(merged, value)
		case !known && (m.lenient || len(d.found) >= mostProblems):
		case !known:
			d.fail(key, "unknown key %q%s (known: %s)", name, spaceHint(name), strings.Join(slices.Sorted(maps.Keys(m.slots)), ", "))
		case m.keys[slot].source == m.sources:
			d.fail(key, "duplicate key %q, first on line %d", name, m.keys[slot].line)
		default:
			state := &m.keys[slot]
			if state.source == 0 { // the first mapping to have a key wins
				d.field(key, value, m.value.FieldByIndex(m.fields[slot]), state)
			}
			state.source, state.line = m.sources, key.Line
		}
	}
	for _, other := range merged {
		if resolve(other).Kind == yaml.MappingNode {
			d.keys(resolve(other), m)
		} else {
			d.fail(other, "<< takes a mapping or a list of mappings")
		}
	}
}

func (d *decoder) field(key, value *yaml.Node, field reflect.Value, state *keyState) {
	name := resolve(key).Value
	switch {
	case !isNull(value):
		state.valueLine = key.Line
		d.value(value, field, name)
	case value.Value == "" && !mayBeBlank(field):
		d.fail(key, "%s has no value", name)
	}
}

// mayBeBlank is false where a key with nothing after it is more likely unfinished than empty.
func mayBeBlank(field reflect.Value) bool {
	if _, shortened := field.Addr().Interface().(Shorthand); shortened {
		return false
	}
	return slices.Contains([]reflect.Kind{reflect.String, reflect.Slice, reflect.Struct, reflect.Pointer}, field.Kind())
}

func spaceHint(text string) string {
	if strings.Contains(text, ":") {
		return ": a colon needs a space after it"
	}
	return ""
}
