// Package yamlfile reads YAML that people write: it forgives how a value is
// spelled, refuses what it does not know, and names the line of every mistake.
package yamlfile

import (
	"bytes"
	"encoding"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"
)

const (
	// MaxSize is the largest file in bytes.
	MaxSize = 1 << 20
	// maxValues and maxDepth bound what aliases can expand to.
	maxValues = 1 << 20
	maxDepth  = 32
)

// A Shorthand is a list or mapping that may also be written as one scalar.
type Shorthand interface {
	SetShorthand(text string) error
}

// Load decodes the file at path into the struct that out points to.
func Load(path string, out any) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, MaxSize+1))
	if err != nil {
		return err
	}
	return Decode(path, data, out)
}

// Decode is Load for a file in memory. Fields are named by their yaml tags; one
// tagged ",inline" adds its own fields. A null value counts as an absent one.
func Decode(name string, data []byte, out any) error {
	if len(data) > MaxSize {
		return fmt.Errorf("%s:1: the file is larger than the limit of 1 MiB", name)
	}
	var doc, extra yaml.Node
	in := yaml.NewDecoder(bytes.NewReader(data))
	err := in.Decode(&doc)
	switch {
	case errors.Is(err, io.EOF), err == nil && isNull(doc.Content[0]):
		return fmt.Errorf("%s:1: the file is empty", name)
	case err != nil:
		return syntaxError(name, err)
	}
	if err := in.Decode(&extra); err == nil && !isNull(extra.Content[0]) {
		return fmt.Errorf("%s:%d: the file holds a second YAML document", name, extra.Line)
	} else if err != nil && !errors.Is(err, io.EOF) {
		return syntaxError(name, err)
	}
	d := decoder{file: name}
	d.value(doc.Content[0], reflect.ValueOf(out).Elem(), "the file", 0)
	return d.Err()
}

var yamlPrefix = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)

func syntaxError(name string, err error) error {
	line, text := "1", err.Error()
	if m := yamlPrefix.FindStringSubmatch(text); m != nil {
		text = text[len(m[0]):]
		if m[1] != "" {
			line = m[1]
		}
	}
	return fmt.Errorf("%s:%s: invalid YAML: %s", name, line, text)
}

func isNull(n *yaml.Node) bool { return n.ShortTag() == "!!null" }

type decoder struct {
	Problems
	file   string
	values int
}

func (d *decoder) fail(n *yaml.Node, format string, args ...any) {
	d.Add(Pos{File: d.file, Line: n.Line}, format, args...)
}

func (d *decoder) value(n *yaml.Node, v reflect.Value, key string, depth int) {
	if d.values > maxValues {
		return
	}
	if d.values++; d.values > maxValues || depth > maxDepth {
		d.values = maxValues + 1
		d.fail(n, "aliases or nesting expand past the limit")
		return
	}
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	if isNull(n) {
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
		d.mapping(n, v, key, depth)
	case !textual && v.Kind() == reflect.Slice:
		d.sequence(n, v, key, depth)
	case n.Kind != yaml.ScalarNode:
		d.fail(n, "%s must be a single value", key)
	default:
		if err := setScalar(v, n.Value); err != nil {
			d.fail(n, "%s: %v", key, err)
		}
	}
}

func (d *decoder) sequence(n *yaml.Node, v reflect.Value, key string, depth int) {
	if n.Kind != yaml.SequenceNode {
		d.fail(n, "%s must be a list", key)
		return
	}
	v.Set(reflect.MakeSlice(v.Type(), len(n.Content), len(n.Content)))
	for i, item := range n.Content {
		if isNull(item) {
			d.fail(item, "%s has an empty entry", key)
		}
		d.value(item, v.Index(i), "an entry of "+key, depth+1)
	}
}

func (d *decoder) mapping(n *yaml.Node, v reflect.Value, key string, depth int) {
	if n.Kind != yaml.MappingNode {
		d.fail(n, "%s must be a mapping of keys to values", key)
		return
	}
	fields := map[string]reflect.Value{}
	collectFields(v, fields)
	pos := Pos{File: d.file, Line: n.Line, keys: map[string]int{}}
	for pair := range slices.Chunk(n.Content, 2) {
		name := pair[0].Value
		field, known := fields[name]
		switch {
		case !known:
			d.values++
			d.fail(pair[0], "unknown key %q (known: %s)", name, strings.Join(slices.Sorted(maps.Keys(fields)), ", "))
		case pos.Has(name):
			d.fail(pair[0], "duplicate key %q, first on line %d", name, pos.keys[name])
		case !isNull(pair[1]):
			pos.keys[name] = pair[0].Line
			d.value(pair[1], field, name, depth+1)
		}
	}
	if f := v.FieldByName("Pos"); f.IsValid() && f.Type() == reflect.TypeFor[Pos]() {
		f.Set(reflect.ValueOf(pos))
	}
}

func collectFields(v reflect.Value, fields map[string]reflect.Value) {
	for field, value := range v.Fields() {
		switch tag := field.Tag.Get("yaml"); tag {
		case "", "-":
		case ",inline":
			collectFields(value, fields)
		default:
			fields[tag] = value
		}
	}
}

func setScalar(v reflect.Value, text string) error {
	if u, ok := v.Addr().Interface().(encoding.TextUnmarshaler); ok {
		return u.UnmarshalText([]byte(text))
	}
	switch {
	case v.Kind() == reflect.String:
		v.SetString(text)
	case v.Kind() == reflect.Bool:
		switch strings.ToLower(strings.TrimSpace(text)) {
		case "true", "yes", "on":
			v.SetBool(true)
		case "false", "no", "off":
			v.SetBool(false)
		default:
			return fmt.Errorf("%q is neither true nor false", text)
		}
	case v.CanInt():
		n, err := ParseInt(text)
		if err != nil {
			return err
		}
		v.SetInt(int64(n))
	default:
		return fmt.Errorf("cannot decode into %s", v.Type())
	}
	return nil
}

// ParseInt reads a decimal or 0x-prefixed integer. A leading zero does not mean octal.
func ParseInt(text string) (int, error) {
	digits, base := strings.ToLower(strings.TrimSpace(text)), 10
	if hex, ok := strings.CutPrefix(digits, "0x"); ok {
		digits, base = hex, 16
	}
	n, err := strconv.ParseInt(digits, base, 0)
	if err != nil {
		return 0, fmt.Errorf("%q is not a whole number in range", text)
	}
	return int(n), nil
}
