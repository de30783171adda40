package abi

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/urgo-project/urgo/internal/yamlfile"
	"github.com/urgo-project/urgo/tools/gen/internal/api"
)

// ABI is every release, with their declarations pooled.
type ABI struct {
	Declarations
	Releases []*Release

	declared map[string]any
	problems yamlfile.Problems
}

// Load reads and checks the abi folder of a spec, which need not have one.
func Load(specDir string) (*ABI, error) {
	dir := filepath.Join(specDir, "abi")
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	a := &ABI{declared: map[string]any{}}
	for _, entry := range entries {
		if !api.IsSpecFile(entry.Name()) {
			continue
		}
		r := &Release{}
		if err := yamlfile.Load(filepath.Join(dir, entry.Name()), r); err != nil {
			return nil, err
		}
		a.add(r)
	}
	a.check()
	return a, a.problems.Err()
}

func (a *ABI) add(r *Release) {
	a.Releases = append(a.Releases, r)
	a.Unsupported = append(a.Unsupported, r.Unsupported...)
	pool(a, &a.Handles, r.Handles)
	pool(a, &a.Aliases, r.Aliases)
	pool(a, &a.Enums, r.Enums)
	pool(a, &a.Structs, r.Structs)
	pool(a, &a.Groups, r.Groups)
	pool(a, &a.Functions, r.Functions)
	for _, e := range r.Enums {
		if e.Flags != "" {
			a.declare(Named{e.Pos, e.Flags}, e)
		}
	}
}

func (n *Named) named() Named { return *n }

func pool[T interface{ named() Named }](a *ABI, all *[]T, more []T) {
	for _, item := range more {
		a.declare(item.named(), item)
	}
	*all = append(*all, more...)
}

func (a *ABI) declare(n Named, item any) {
	if a.declared[n.Name] != nil {
		a.problems.Add(n.Pos, "%s is declared twice", n.Name)
	}
	a.declared[n.Name] = item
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
	}
	for i, g := range a.Groups {
		a.checkSignature(g.Pos, g.Signature, a.Groups[:i])
	}
	for _, f := range a.Functions {
		a.checkSignature(f.Pos, f.Signature, a.Groups)
		if len(f.Params) == 0 {
			a.problems.Add(f.Pos, "%s has no parameters", f.Name)
		}
		if f.By = cmp.Or(f.By, "go"); !slices.Contains(implementers, f.By) {
			a.problems.Add(f.At("by"), "by is %q, but must be one of %v", f.By, implementers)
		}
	}
	for _, r := range a.Releases {
		a.checkTables(r)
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
		a.checkType(pos, p.base)
		if p.Count != "" && !slices.ContainsFunc(s.Params, p.countedBy) {
			a.problems.Add(pos, "the count of %s, %s, is no parameter", p.name, p.Count)
		}
		if p.Invalid != "" {
			a.checkResult(pos, p.Invalid)
		}
	}
	for _, c := range s.Checks {
		a.checkResult(c.Pos, c.Result)
	}
}

func (p *Param) countedBy(other *Param) bool { return other.parse() == nil && other.name == p.Count }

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

// flatten replaces the uses of groups with their contents. Its own checks come first.
func (a *ABI) flatten(s Signature) Signature {
	flat := Signature{Checks: slices.Clone(s.Checks)}
	for _, p := range s.Params {
		if p.Group == "" {
			flat.Params = append(flat.Params, p)
			continue
		}
		inner := a.flatten(find[Group](a, p.Group).Signature)
		flat.Params, flat.Checks = append(flat.Params, inner.Params...), append(flat.Checks, inner.Checks...)
	}
	return flat
}

// stamp changes with the numbers and the arguments of the calls from C to Go.
func (a *ABI) stamp() uint32 {
	hash := sha256.New()
	for _, f := range a.Functions {
		hash.Write([]byte(f.Name + "(" + a.prototype(f) + ")"))
	}
	return binary.BigEndian.Uint32(hash.Sum(nil))
}
