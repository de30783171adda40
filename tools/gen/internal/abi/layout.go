package abi

import "github.com/urgo-project/urgo/internal/round"

// wordSize is that of a pointer on every platform that the library is built for.
const wordSize = 8

var scalarSizes = map[string]int{
	"bool": 1, "char": 1, "void": 1, "uint8_t": 1, "int32_t": 4, "uint32_t": 4, "uint64_t": 8, "size_t": wordSize, "uintptr_t": wordSize,
}

// A layout is where a structure's fields must lie. The generated code has each language's
// compiler confirm it, and a fit compares it with the installation's.
type layout struct {
	C, Go  string // the names of the type
	Fields []*place

	end, align int
}

// A place is one field's bytes. Go is empty if the field has no name of its own there.
type place struct {
	C, Go                string
	Offset, Size, GoSize int
}

// Size includes the padding at the end.
func (l *layout) Size() int { return round.Up(l.end, l.align) }

func (l *layout) add(cName, goName string, size, align int) {
	offset := round.Up(l.end, align)
	l.end, l.align = offset+size, max(l.align, align)
	l.Fields = append(l.Fields, &place{C: cName, Go: goName, Offset: offset, Size: size})
	for i := len(l.Fields) - 1; i >= 0; i-- {
		if covering := l.Fields[i]; covering.Go != "" {
			covering.GoSize = l.end - covering.Offset
			break
		}
	}
}

// measure returns the size and the alignment of a type.
func (a *ABI) measure(base string, stars int) (size, align int) {
	if stars > 0 {
		return wordSize, wordSize
	}
	switch declared := a.declared[base].(type) {
	case *Handle:
		return wordSize, wordSize
	case *Alias:
		base = declared.Type
	case *Enum:
		base = "uint32_t"
	case *Struct:
		l := a.layoutOf(declared)
		return l.Size(), l.align
	}
	return scalarSizes[base], scalarSizes[base]
}

func (a *ABI) layoutOf(s *Struct) *layout {
	l := &layout{C: s.Symbol(), Go: a.goType(s.Symbol()), align: 1}
	for _, f := range s.Fields {
		size, align := a.measure(f.Base, f.Stars)
		l.add(f.Name, goFieldName(f), size, align)
	}
	if len(s.Fields) == 0 {
		l.add("words", "Words", s.UnionWords*wordSize, wordSize)
	}
	return l
}

func (a *ABI) layouts() (all []*layout) {
	for _, s := range a.Structs {
		all = append(all, a.layoutOf(s))
	}
	for _, s := range a.SharedStructs {
		all = append(all, a.sharedLayout(s))
	}
	return all
}
