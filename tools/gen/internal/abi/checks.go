package abi

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A Guard is a check as the C code makes it.
type Guard struct{ When, Result, Why string }

// Guards lists the checks of a function, in an order in which each is safe to make.
func (t *Target) Guards(f *Function) []Guard {
	a := t.abi
	flat := a.Flatten(f.Signature)
	var nulls, ranges, stated, lives []Guard
	for _, p := range flat.Params {
		nulls = append(nulls, t.nullGuards(f, p)...)
		ranges = append(ranges, t.rangeGuards(p)...)
		lives = append(lives, a.lifeGuards(p)...)
	}
	for _, c := range flat.Checks {
		stated = append(stated, Guard{c.When, c.Result, "refused because " + c.When})
	}
	return slices.Concat(nulls, ranges, stated, lives)
}

func (t *Target) nullGuards(f *Function, p *Param) []Guard {
	a := t.abi
	when, why := p.Name+" == NULL", p.Name+" is null"
	switch alias := find[Alias](a, p.Base); {
	case p.Optional, t.optional[use{f, p}]:
	case alias != nil && alias.Callback:
		return []Guard{{p.Name + " == 0", "INVALID_NULL_POINTER", why}}
	case p.Stars > 0:
		return []Guard{{when, "INVALID_NULL_POINTER", why}}
	case find[Handle](a, p.Base) != nil:
		return []Guard{{when, "INVALID_NULL_HANDLE", why}}
	}
	return nil
}

// rangeGuards covers an enumeration, flags, and the flags in a structure that is read.
func (t *Target) rangeGuards(p *Param) (guards []Guard) {
	if e := find[Enum](t.abi, p.Base); e != nil && p.Stars == 0 && !e.Partial {
		return t.valueGuards("", p.Name, p.Base)
	}
	if s := find[Struct](t.abi, p.Base); s != nil && p.Stars == 1 && p.Count == "" {
		for _, field := range s.Fields {
			if e := find[Enum](t.abi, field.Base); e != nil && e.Flags != "" {
				guards = append(guards, t.valueGuards(p.Name+" != NULL && ", p.Name+"->"+field.Name, field.Base)...)
			}
		}
	}
	return guards
}

// valueGuards refuse what the target's enumeration lacks, and flags that only the target has.
func (t *Target) valueGuards(provided, value, typeName string) []Guard {
	e := find[Enum](t.abi, typeName)
	last, mask, unknown := 0, 0, 0
	for _, number := range t.enumerators[e] {
		last, mask = max(last, number), mask|number
		if len(e.namesOf(number)) == 0 {
			unknown |= number
		}
	}
	why := value + " is not a " + typeName
	if e.Flags == "" {
		return []Guard{{fmt.Sprintf("%s%s > %du", provided, value, last), "INVALID_ENUMERATION", why}}
	}
	guards := []Guard{{fmt.Sprintf("%s(%s & ~%#xu)", provided, value, mask), "INVALID_ENUMERATION", why}}
	if unknown != 0 {
		guards = append(guards, Guard{fmt.Sprintf("%s(%s & %#xu)", provided, value, unknown), "UNSUPPORTED_FEATURE", value + " has a flag that urgo does not know"})
	}
	return guards
}

func (a *ABI) lifeGuards(p *Param) []Guard {
	h := find[Handle](a, p.Base)
	if h == nil || p.Out {
		return nil
	}
	result, kind := cmp.Or(p.Invalid, h.Invalid), h.Kind()
	switch {
	case p.Count != "":
		return []Guard{
			{fmt.Sprintf("%s == NULL && %s > 0", p.Name, p.Count), "INVALID_NULL_POINTER", p.Name + " is null"},
			{fmt.Sprintf("!urgo_all_alive(%s, %s, %s)", p.Name, p.Count, kind), result, p.Name + " holds what is not a live " + p.Base},
		}
	case p.Stars == 0:
		when := fmt.Sprintf("!urgo_alive(%s, %s)", p.Name, kind)
		if p.Optional {
			when = p.Name + " != NULL && " + when
		}
		return []Guard{{when, result, p.Name + " is not a live " + p.Base}}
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

func (a *ABI) names(f *Function) string { return a.join(f, func(p *Param) string { return p.Name }) }

// words spells each argument as one machine word. A structure goes by its address.
func (a *ABI) words(f *Function) string {
	return a.join(f, func(p *Param) string {
		if p.Stars == 0 && find[Struct](a, p.Base) != nil {
			return "(uintptr_t)&" + p.Name
		}
		return "(uintptr_t)" + p.Name
	})
}

func (a *ABI) join(f *Function, spell func(*Param) string) string {
	var parts []string
	for _, p := range a.Flatten(f.Signature).Params {
		parts = append(parts, spell(p))
	}
	return strings.Join(parts, ", ")
}
