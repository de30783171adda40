package abi

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/urgo-project/urgo/internal/yamlfile"
	"github.com/urgo-project/urgo/tools/gen/internal/api"
)

// ABI is the declarations of all files, and the releases whose tables they state.
type ABI struct {
	Declarations
	Shared   `json:"-"`
	Releases []*Release `json:"releases,omitempty"`

	declared map[string]any // by name, or by symbol for a variant
	problems yamlfile.Problems
}

// Load reads and checks the abi folder of a spec, which need not have one.
func Load(specDir string) (*ABI, error) {
	dir := filepath.Join(specDir, "abi")
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var releases, additions []*file
	for _, entry := range entries {
		if !api.IsSpecFile(entry.Name()) {
			continue
		}
		f := &file{}
		if err := yamlfile.Load(filepath.Join(dir, entry.Name()), f); err != nil {
			return nil, err
		}
		if f.isRelease() {
			releases = append(releases, f)
		} else {
			additions = append(additions, f)
		}
	}
	a := &ABI{declared: map[string]any{}}
	for _, f := range slices.Concat(releases, additions) {
		a.add(f)
	}
	a.check()
	return a, a.problems.Err()
}

func (f *file) isRelease() bool { return f.Name != "" || len(f.Tables) > 0 }

func (a *ABI) add(f *file) {
	later := !f.isRelease()
	if !later {
		a.Releases = append(a.Releases, &f.Release)
	}
	a.Unsupported = append(a.Unsupported, f.Unsupported...)
	pool(a, &a.Handles, f.Handles, later)
	pool(a, &a.Aliases, f.Aliases, later)
	pool(a, &a.Structs, f.Structs, later)
	pool(a, &a.Groups, f.Groups, later)
	pool(a, &a.Functions, f.Functions, later)
	pool(a, &a.SharedEnums, f.SharedEnums, later)
	pool(a, &a.SharedStructs, f.SharedStructs, later)
	for _, e := range f.Enums {
		a.addEnum(e, later)
	}
}

func (a *ABI) addEnum(e *Enum, later bool) {
	for _, v := range e.Values {
		v.Later = later
	}
	first := find[Enum](a, e.Name)
	if first == nil || first.File == e.File {
		pool(a, &a.Enums, []*Enum{e}, later)
		if e.Flags != "" {
			a.declare(e.Pos, e.Flags, e)
		}
		return
	}
	if cmp.Or(e.Prefix, first.Prefix) != first.Prefix || cmp.Or(e.Flags, first.Flags) != first.Flags {
		a.problems.Add(e.Pos, "%s has another prefix or other flags at %s", e.Name, first.Where())
	}
	for _, v := range e.Values {
		// A query is answered by its number. Other enumerators may be new names for old numbers.
		for _, old := range first.Values {
			if old.Name == v.Name || first.IsQuery() && old.Value == v.Value {
				a.problems.Add(v.Pos, "%s repeats the name or the number of %s at %s", v.Name, old.Name, old.Where())
			}
		}
		first.Values = append(first.Values, v)
	}
}

// A declaration is anything that [pool] takes.
type declaration interface {
	named() *Named
	key() string
}

func (n *Named) named() *Named { return n }
func (n *Named) key() string   { return n.Name }
func (v *Varied) key() string  { return v.Symbol() }

func pool[T declaration](a *ABI, all *[]T, more []T, later bool) {
	for _, item := range more {
		item.named().Later = later
		a.declare(item.named().Pos, item.key(), item)
	}
	*all = append(*all, more...)
}

func (a *ABI) declare(pos yamlfile.Pos, key string, item any) {
	if a.declared[key] != nil {
		a.problems.Add(pos, "%s is declared twice", key)
	}
	a.declared[key] = item
}

func find[T any](a *ABI, name string) *T {
	item, _ := a.declared[name].(*T)
	return item
}

func (a *ABI) check() {
	for _, h := range a.Handles {
		a.checkResult(h.Pos, h.Invalid)
	}
	for _, alias := range a.Aliases {
		if _, ok := scalars[alias.Type]; !ok {
			a.problems.Add(alias.Pos, "%s is not a scalar type", alias.Type)
		}
	}
	for _, e := range a.Enums {
		for _, v := range e.Values {
			if v.Type != "" {
				a.checkType(v.Pos, v.Type)
			}
		}
	}
	for _, s := range a.Structs {
		a.checkSignature(s.Pos, Signature{Params: s.Fields}, nil)
		a.checkVariant(&s.Varied, s.Fields)
	}
	for _, s := range a.Structs {
		if a.contains(s, s, len(a.Structs)) {
			a.problems.Add(s.Pos, "%s contains itself", s.Name)
		}
	}
	for i, g := range a.Groups {
		a.checkSignature(g.Pos, g.Signature, a.Groups[:i])
	}
	for _, f := range a.Functions {
		a.checkSignature(f.Pos, f.Signature, a.Groups)
		a.checkVariant(&f.Varied, f.Params)
		if len(f.Params) == 0 {
			a.problems.Add(f.Pos, "%s has no parameters", f.Name)
		}
		f.By = cmp.Or(f.By, "go")
		if !slices.Contains(implementers, f.By) {
			a.problems.Add(f.At("by"), "by is %q, but must be one of %v", f.By, implementers)
		}
	}
	for _, r := range a.Releases {
		a.checkTables(r)
	}
	a.checkShared()
	// Go learns which variant of a structure it is given only from the function that is called.
	for _, s := range a.Structs {
		if s.Variant != "" && !slices.ContainsFunc(a.Functions, func(f *Function) bool { return f.Variant == s.Variant }) {
			a.problems.Add(s.Pos, "no function has the variant %s, which would take this structure", s.Variant)
		}
	}
}

// contains reports whether a structure holds another by value, at most so many levels down.
func (a *ABI) contains(outer, inner *Struct, levels int) bool {
	return levels > 0 && slices.ContainsFunc(outer.Fields, func(field *Param) bool {
		s := find[Struct](a, field.Base)
		return s != nil && field.Stars == 0 && (s == inner || a.contains(s, inner, levels-1))
	})
}

var variantLabel = regexp.MustCompile(`^[A-Z][A-Za-z0-9]*$`)

// checkVariant also points the variant's parameters or fields at the structures of its label.
func (a *ABI) checkVariant(v *Varied, params []*Param) {
	switch {
	case v.Variant == "":
		return
	case !variantLabel.MatchString(v.Variant):
		a.problems.Add(v.At("variant"), "a variant's label ends a Go name, such as WithFlags; %q cannot", v.Variant)
	case a.declared[v.Name] == nil:
		a.problems.Add(v.Pos, "%s has only variants; leave the label off one", v.Name)
	case !v.Later:
		a.problems.Add(v.Pos, "a variant belongs in a file without a release")
	}
	for _, p := range params {
		if s := find[Struct](a, symbol(p.Base, v.Variant)); s != nil {
			p.C, p.Base = strings.Replace(p.C, p.Base, s.Symbol(), 1), s.Symbol()
		}
	}
}

// checkSignature lets it use only the given groups, which rules out a cycle.
func (a *ABI) checkSignature(pos yamlfile.Pos, s Signature, groups []*Group) {
	for _, p := range s.Params {
		if p.Group != "" {
			if !slices.Contains(groups, find[Group](a, p.Group)) {
				a.problems.Add(pos, "no group %s is declared before this", p.Group)
			}
			continue
		}
		if err := p.parse(); err != nil {
			a.problems.Add(pos, "%v", err)
			continue
		}
		a.checkType(pos, p.Base)
		if p.Count != "" && !slices.ContainsFunc(s.Params, p.countedBy) {
			a.problems.Add(pos, "the count of %s, %s, is no parameter", p.Name, p.Count)
		}
		if p.Invalid != "" {
			a.checkResult(pos, p.Invalid)
		}
	}
	for _, c := range s.Checks {
		a.checkResult(c.Pos, c.Result)
	}
}

func (p *Param) countedBy(other *Param) bool { return other.parse() == nil && other.Name == p.Count }

func (a *ABI) checkType(pos yamlfile.Pos, name string) {
	if a.goType(name) == "" {
		a.problems.Add(pos, "unknown type %s", name)
	}
}

func (a *ABI) checkResult(pos yamlfile.Pos, name string) {
	results := find[Enum](a, resultType)
	if results == nil || !slices.ContainsFunc(results.Values, func(v *Value) bool { return v.Name == name }) {
		a.problems.Add(pos, "unknown result %q", name)
	}
}

func (a *ABI) checkTables(r *Release) {
	seen := map[string]bool{}
	for _, t := range r.Tables {
		for _, slot := range t.Slots {
			switch {
			case slot == Reserved:
			case seen[slot]:
				a.problems.Add(t.Pos, "%s has two slots", slot)
			case find[Function](a, slot) == nil && !slices.Contains(a.Unsupported, slot):
				a.problems.Add(t.Pos, "%s is neither among the functions nor unsupported", slot)
			}
			seen[slot] = true
		}
	}
}

// Flatten replaces the uses of groups with their contents. Its own checks come first.
func (a *ABI) Flatten(s Signature) Signature {
	flat := Signature{Checks: slices.Clone(s.Checks)}
	for _, p := range s.Params {
		if p.Group == "" {
			flat.Params = append(flat.Params, p)
			continue
		}
		inner := a.Flatten(find[Group](a, p.Group).Signature)
		flat.Params, flat.Checks = append(flat.Params, inner.Params...), append(flat.Checks, inner.Checks...)
	}
	return flat
}

// stamp changes with the numbers and the arguments of the calls from C to Go, and with the memory that they share.
func (a *ABI) stamp() uint32 {
	hash := sha256.New()
	for _, f := range a.Functions {
		hash.Write([]byte(f.Symbol() + "(" + a.prototype(f) + ")"))
	}
	for _, l := range a.layouts() {
		for _, field := range l.Fields {
			_, _ = fmt.Fprintln(hash, l.C, field.C, field.Offset, field.Size) // a hash takes everything
		}
	}
	return binary.BigEndian.Uint32(hash.Sum(nil))
}
