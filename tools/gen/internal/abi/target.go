package abi

import (
	"maps"
	"slices"
)

// A Target is the part of the spec that one build of the shim serves, with one variant of each function.
type Target struct {
	Declarations
	Releases []*Release

	abi *ABI
	// enumerators has the target's own numbers by their full names, known to the spec or not.
	enumerators map[*Enum]map[string]int
	// optional has the parameters that are optional here, but not in every release.
	optional map[use]bool
}

// A use is a parameter of one function. Functions share those of a group.
type use struct {
	*Function
	*Param
}

// Plain is the target of the releases whose tables the spec states.
func (a *ABI) Plain() *Target {
	t := &Target{abi: a, Releases: a.Releases, enumerators: map[*Enum]map[string]int{}}
	t.Handles, t.Aliases, t.Structs, t.Groups = released(a.Handles), released(a.Aliases), released(a.Structs), released(a.Groups)
	for _, e := range a.Enums {
		part := *e
		part.Values = released(e.Values)
		if e.Later { // only a function that a release's table takes from another file can use it
			part.Values = e.Values
		} else {
			t.Enums = append(t.Enums, &part)
		}
		t.enumerators[e] = map[string]int{}
		for _, v := range part.Values {
			t.enumerators[e][e.Prefix+v.Name] = v.Value
		}
	}
	t.take(func(name string) *Function { return find[Function](a, name) })
	return t
}

func released[T declaration](all []T) []T {
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return item.named().Later })
}

// take gives the target the function for each slot of its tables. A slot without one is unsupported.
func (t *Target) take(choose func(name string) *Function) {
	seen := map[string]bool{Reserved: true}
	for _, r := range t.Releases {
		for _, name := range r.slots() {
			if seen[name] {
				continue
			}
			seen[name] = true
			if f := choose(name); f != nil {
				t.Functions = append(t.Functions, f)
			} else {
				t.Unsupported = append(t.Unsupported, name)
			}
		}
	}
}

func (r *Release) slots() (all []string) {
	for _, table := range r.Tables {
		all = append(all, table.Slots...)
	}
	return all
}

// value returns the enumerator with a full name, or nil.
func (e *Enum) value(fullName string) *Value {
	if i := slices.IndexFunc(e.Values, func(v *Value) bool { return e.Prefix+v.Name == fullName }); i >= 0 {
		return e.Values[i]
	}
	return nil
}

// A renumbering turns the target's numbers for an enumeration into the spec's, which are Go's.
type renumbering struct {
	Name  string
	Cases []numberPair
}

// A numberPair has the To of -1 for a number that must not reach Go.
type numberPair struct{ From, To int }

// differences lists the numbers that do not mean to the target what they mean to Go. Those past
// the target's last are left out, since a guard has refused them.
func (t *Target) differences(e *Enum) (pairs []numberPair) {
	meaning, last := map[int]int{}, 0
	for _, v := range e.Values {
		meaning[v.Value] = -1
	}
	for name, number := range t.enumerators[e] {
		last = max(last, number)
		if e.value(name) == nil {
			meaning[number] = -1
		}
	}
	for _, v := range e.Values {
		if number, ok := t.enumerators[e][e.Prefix+v.Name]; ok {
			meaning[number] = v.Value
		}
	}
	for _, from := range slices.Sorted(maps.Keys(meaning)) {
		if from <= last && meaning[from] != from {
			pairs = append(pairs, numberPair{from, meaning[from]})
		}
	}
	return pairs
}

// renumbered lists the parameters of a function that need a renumbering.
func (t *Target) renumbered(f *Function) (params []*Param) {
	for _, p := range t.abi.Flatten(f.Signature).Params {
		if e := find[Enum](t.abi, p.Base); e != nil && p.Stars == 0 && e.Flags == "" && !e.Partial && len(t.differences(e)) > 0 {
			params = append(params, p)
		}
	}
	return params
}

func (t *Target) renumberings() (all []renumbering) {
	for _, f := range t.Functions {
		for _, p := range t.renumbered(f) {
			if !slices.ContainsFunc(all, func(r renumbering) bool { return r.Name == p.Base }) {
				all = append(all, renumbering{p.Base, t.differences(find[Enum](t.abi, p.Base))})
			}
		}
	}
	return all
}
