package abi

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A guard is a check as the C code makes it.
type guard struct{ When, Result, Why string }

// guards lists the checks of a function, in an order in which each is safe to make.
func (a *ABI) guards(f *Function) []guard {
	flat := a.flatten(f.Signature)
	var nulls, ranges, stated, lives []guard
	for _, p := range flat.Params {
		nulls = append(nulls, a.nullGuards(p)...)
		ranges = append(ranges, a.rangeGuards(p)...)
		lives = append(lives, a.lifeGuards(p)...)
	}
	for _, c := range flat.Checks {
		stated = append(stated, guard{c.When, c.Result, "refused because " + c.When})
	}
	return slices.Concat(nulls, ranges, stated, lives)
}

func (a *ABI) nullGuards(p *Param) []guard {
	when, why := p.name+" == NULL", p.name+" is null"
	switch alias := find[Alias](a, p.base); {
	case p.Optional:
	case alias != nil && alias.Callback:
		return []guard{{p.name + " == 0", "INVALID_NULL_POINTER", why}}
	case p.stars > 0:
		return []guard{{when, "INVALID_NULL_POINTER", why}}
	case find[Handle](a, p.base) != nil:
		return []guard{{when, "INVALID_NULL_HANDLE", why}}
	}
	return nil
}

// rangeGuards covers an enumeration, flags, and the flags in a structure that is read.
func (a *ABI) rangeGuards(p *Param) (guards []guard) {
	if e := find[Enum](a, p.base); e != nil && p.stars == 0 && !e.Partial {
		return []guard{{e.outside(p.name), "INVALID_ENUMERATION", p.name + " is not a " + p.base}}
	}
	if s := find[Struct](a, p.base); s != nil && p.stars == 1 && p.Count == "" {
		for _, field := range s.Fields {
			if e, name := find[Enum](a, field.base), p.name+"->"+field.name; e != nil && e.Flags != "" {
				guards = append(guards, guard{p.name + " != NULL && " + e.outside(name), "INVALID_ENUMERATION", name + " is not a " + field.base})
			}
		}
	}
	return guards
}

// outside is the condition that a value is not of the enumeration.
func (e *Enum) outside(name string) string {
	last, mask := 0, 0
	for _, v := range e.Values {
		last, mask = max(last, v.Value), mask|v.Value
	}
	if e.Flags != "" {
		return fmt.Sprintf("(%s & ~%#xu)", name, mask)
	}
	return fmt.Sprintf("%s > %du", name, last)
}

func (a *ABI) lifeGuards(p *Param) []guard {
	h := find[Handle](a, p.base)
	if h == nil || p.Out {
		return nil
	}
	result, kind := cmp.Or(p.Invalid, h.Invalid), h.Kind()
	switch {
	case p.Count != "":
		return []guard{
			{fmt.Sprintf("%s == NULL && %s > 0", p.name, p.Count), "INVALID_NULL_POINTER", p.name + " is null"},
			{fmt.Sprintf("!urgo_all_alive(%s, %s, %s)", p.name, p.Count, kind), result, p.name + " holds what is not a live " + p.base},
		}
	case p.stars == 0:
		when := fmt.Sprintf("!urgo_alive(%s, %s)", p.name, kind)
		if p.Optional {
			when = p.name + " != NULL && " + when
		}
		return []guard{{when, result, p.name + " is not a live " + p.base}}
	}
	return nil
}

// Kind is the C constant that marks the objects of the type.
func (h *Handle) Kind() string {
	return "URGO_" + strings.ToUpper(strings.TrimSuffix(strings.TrimPrefix(h.Name, "ur_"), "_handle_t"))
}

func (a *ABI) prototype(f *Function) string {
	return a.join(f, func(p *Param) string { return p.C })
}

func (a *ABI) names(f *Function) string { return a.join(f, func(p *Param) string { return p.name }) }

// words spells each argument as one machine word. A structure goes by its address.
func (a *ABI) words(f *Function) string {
	return a.join(f, func(p *Param) string {
		if p.stars == 0 && find[Struct](a, p.base) != nil {
			return "(uintptr_t)&" + p.name
		}
		return "(uintptr_t)" + p.name
	})
}

func (a *ABI) join(f *Function, spell func(*Param) string) string {
	var parts []string
	for _, p := range a.flatten(f.Signature).Params {
		parts = append(parts, spell(p))
	}
	return strings.Join(parts, ", ")
}
