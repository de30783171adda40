// Package nearest finds the symbols that someone may have meant by a wrong name.
//
// A name is wrong in one of three ways: it has a typo, it is a part of the symbol, or it is spelled
// as in C++ source while the symbol is mangled. So each side is cut down to the function's own
// name, without namespaces, template arguments and parameters, and those are compared.
// The work for each symbol is bounded, however long it and the name are.
package nearest

import (
	"cmp"
	"iter"
	"slices"
	"strings"
)

const (
	// maxLength is how much of a name or a symbol is looked at.
	maxLength = 512
	// maxTypos is the most that a long name can have.
	maxTypos = 3
	// minPart is the shortest text that counts as a part of another.
	minPart = 3
)

// The distance of a symbol is twice its typos, or one of these.
const (
	elsewhere = 1 // added if the match is not the function's own name, but a namespace or a type
	partial   = 2*maxTypos + 2
	far       = partial + elsewhere + 1
)

type match struct {
	symbol   string
	distance int
	affinity int // tells overloads, and functions of different namespaces, apart
}

func (a match) compare(b match) int {
	return cmp.Or(a.distance-b.distance, b.affinity-a.affinity, len(a.symbol)-len(b.symbol), strings.Compare(a.symbol, b.symbol))
}

// Symbols returns at most limit of the symbols, the nearest to name first.
func Symbols(name string, symbols []string, limit int) []string {
	name = clip(name)
	own, qualifiers := split(name)
	var best []match
	for _, symbol := range symbols {
		m := match{symbol: symbol, distance: distance(own, clip(symbol))}
		if m.distance >= far {
			continue
		}
		m.affinity = affinity(name, qualifiers, clip(symbol))
		if at, _ := slices.BinarySearchFunc(best, m, match.compare); at < limit {
			best = slices.Insert(best, at, m)
			best = best[:min(len(best), limit)]
		}
	}
	var near []string
	for _, m := range best {
		if best[0].distance > 0 || m.distance == 0 { // beside the very name, others are noise
			near = append(near, m.symbol)
		}
	}
	return near
}

func clip(text string) string { return text[:min(len(text), maxLength)] }

// split returns the function's own name and its namespaces, from a symbol or from C++ such as
// "void ns::scale<float>(float *)".
func split(name string) (own string, qualifiers []string) {
	if mangled(name) {
		for word, isOwn := range identifiers(name) {
			if isOwn {
				return word, nil
			}
		}
		return name, nil
	}
	if end := strings.IndexAny(name, "<("); end > 0 {
		name = name[:end]
	}
	words := strings.FieldsFunc(name, func(r rune) bool { return r == ':' || r == ' ' })
	if len(words) == 0 {
		return name, nil
	}
	return words[len(words)-1], words[:len(words)-1]
}

func mangled(symbol string) bool { return strings.HasPrefix(symbol, "_Z") }

// identifiers lists the words of a symbol, and says which is the function's own name. In the
// Itanium C++ ABI each word follows its length. The first words that stand side by side are the
// namespaces and the function: _ZN2ns5scaleIfEEvPT_ has "ns" and "scale".
func identifiers(symbol string) iter.Seq2[string, bool] {
	return func(yield func(string, bool) bool) {
		if !mangled(symbol) {
			yield(symbol, true)
			return
		}
		nested, named := strings.HasPrefix(symbol, "_ZN"), false
		for rest := symbol; rest != ""; {
			length, digits := 0, 0
			for ; startsWithDigit(rest[digits:]) && length <= len(rest); digits++ {
				length = 10*length + int(rest[digits]-'0')
			}
			if length == 0 || digits+length > len(rest) {
				rest = rest[max(digits, 1):]
				continue
			}
			word := rest[digits : digits+length]
			rest = rest[digits+length:]
			isOwn := !named && (!nested || !startsWithDigit(strings.TrimPrefix(rest, "L")))
			named = named || isOwn
			if !yield(word, isOwn) {
				return
			}
		}
	}
}

func startsWithDigit(text string) bool { return text != "" && '0' <= text[0] && text[0] <= '9' }

func distance(name, symbol string) int {
	best, allowed := far, min(len(name)/3, maxTypos)
	for word, isOwn := range identifiers(symbol) {
		d := far
		if n := typos(name, word, allowed); n <= allowed {
			d = 2 * n
		} else if len(name) >= minPart && strings.Contains(word, name) || isOwn && len(word) >= minPart && strings.Contains(name, word) {
			d = partial
		}
		if !isOwn {
			d += elsewhere
		}
		best = min(best, d)
	}
	return best
}

// typos counts the letters to add, drop, change or swap to make a into b, whatever their case.
// It returns more than allowed if that is too few.
func typos(a, b string, allowed int) int {
	if max(len(a)-len(b), len(b)-len(a)) > allowed {
		return allowed + 1
	}
	for a != "" && b != "" && lower(a[0]) == lower(b[0]) {
		a, b = a[1:], b[1:]
	}
	switch {
	case a == "" || b == "":
		return len(a) + len(b)
	case allowed == 0:
		return 1
	}
	rest := min(typos(a[1:], b[1:], allowed-1), typos(a[1:], b, allowed-1), typos(a, b[1:], allowed-1))
	if len(a) > 1 && len(b) > 1 && lower(a[0]) == lower(b[1]) && lower(a[1]) == lower(b[0]) {
		rest = min(rest, typos(a[2:], b[2:], allowed-1))
	}
	return 1 + rest
}

func lower(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c + 'a' - 'A'
	}
	return c
}

// affinity counts the bytes that a symbol shares with the start of a name, and with its namespaces.
func affinity(name string, qualifiers []string, symbol string) (shared int) {
	for shared < min(len(name), len(symbol)) && name[shared] == symbol[shared] {
		shared++
	}
	for _, qualifier := range qualifiers {
		if strings.Contains(symbol, qualifier) {
			shared += len(qualifier)
		}
	}
	return shared
}
