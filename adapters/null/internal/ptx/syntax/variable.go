package syntax

import (
	"math"
	"slices"

	"github.com/urgo-project/urgo/internal/ptx/lex"
)

const (
	maxAlign      = 1 << 20
	maxDimensions = 16
	// valueCharge pays for reading a value and its comma twice more, to check it and to store it.
	valueCharge = 4
)

func (p *parser) atSpace() bool {
	return p.Is(".reg") || p.Is(".param") || p.Is(".local") || p.Is(".shared") || p.Is(".const") || p.Is(".global")
}

// values is what it takes to parse a variable's initial values again.
type values struct {
	from  lex.Lexer
	sizes []int // see declarator
}

// variables reads a declaration such as ".reg .b32 a, b;".
func (p *parser) variables(extern, keepValues bool, visit func(Variable)) {
	common := p.variableType()
	common.Extern = extern
	p.each(func() {
		v := common
		p.declarator(&v, keepValues)
		visit(v)
	})
	p.Expect(";")
}

// variableType reads what comes before the names.
func (p *parser) variableType() Variable {
	if !p.atSpace() {
		p.Unexpected("a state space")
	}
	v := Variable{Line: p.Line(), Vector: 1}
	v.Space = p.Take()
	pointer := false // what follows .ptr describes the memory pointed to
	for p.AtDirective() {
		size, isType := lex.TypeSize(p.Token())
		switch {
		case isType && v.Type == "":
			v.Type, v.Size = p.Take(), size
		case p.Is(".v2"), p.Is(".v4"), p.Is(".v8"):
			v.Vector = int(p.Take()[2] - '0')
		case p.Accept(".align"):
			if n := p.number("an alignment", maxAlign); n == 0 || n&(n-1) != 0 {
				p.Fail("alignment %d is not a power of two", n)
			} else if !pointer {
				v.Align = n
			}
		case p.Accept(".ptr"):
			pointer = true
		case pointer && p.atSpace():
			p.Advance()
		case p.Accept(".attribute"):
			p.Expect("(")
			p.Expect(".managed")
			p.Expect(")")
			v.Managed = true
		default:
			p.Unexpected("a variable's name")
		}
	}
	if v.Type == "" {
		p.Unexpected("a type")
	}
	v.Align = max(v.Align, v.Size*v.Vector, 1)
	return v
}

// declarator reads a name, its dimensions and its initialiser.
func (p *parser) declarator(v *Variable, keepValues bool) {
	v.Name = p.Name("a variable's name")
	if p.Accept("<") {
		v.Count = p.number("the number of registers", math.MaxInt32)
		p.Expect(">")
	}
	if v.Vector == 1 && !p.Is("[") && !p.Is("=") {
		return
	}
	lengths := make([]int, 0, maxDimensions+1) // only the first may be 0, for one that is not stated
	for p.Accept("[") {
		if len(lengths) == maxDimensions {
			p.Fail("%s has more dimensions than the limit of %d", v.Name, maxDimensions)
		}
		length := 0
		if !p.Is("]") || len(lengths) > 0 {
			length = p.number("an array's length", MaxVariableSize)
		}
		lengths = append(lengths, length)
		p.Expect("]")
	}
	if v.Vector > 1 {
		lengths = append(lengths, v.Vector)
	}
	// sizes[i] is the size of what i pairs of braces enclose an element of.
	sizes := make([]int, maxDimensions+3)[:len(lengths)+1]
	sizes[len(lengths)] = v.Size
	for i := len(lengths) - 1; i >= 0; i-- {
		if lengths[i] > MaxVariableSize/max(sizes[i+1], 1) {
			p.Fail("%s is larger than the limit of %d bytes", v.Name, MaxVariableSize)
			return
		}
		sizes[i] = sizes[i+1] * lengths[i]
	}
	v.Size = sizes[0]
	v.Initialized = p.Accept("=")
	if !v.Initialized {
		return
	}
	if keepValues {
		v.values = &values{p.Lexer, slices.Clone(sizes)}
	}
	switch end := p.initializer(v.Name, 0, sizes, nil); {
	case len(lengths) > 0 && lengths[0] == 0:
		v.Size = end
	case end > v.Size:
		p.Fail("%s has more initial values than elements", v.Name)
	}
}

// initializer reads the value of the part of a variable at offset, and returns where the
// values end. It passes each to yield, unless that is nil.
func (p *parser) initializer(name string, offset int, sizes []int, yield func(Initializer) bool) (end int) {
	if len(sizes) == 1 {
		p.Charge(valueCharge)
		init := Initializer{Offset: offset}
		p.initialValue(&init)
		if yield != nil && !yield(init) {
			p.Fail("the caller has read enough")
		}
		return offset + sizes[0]
	}
	p.Expect("{")
	p.until("}", func() {
		if p.initializer(name, offset, sizes[1:], yield) > offset+sizes[1] || offset+sizes[1] > MaxVariableSize {
			p.Fail("%s has more initial values than elements", name)
		}
		offset += sizes[1]
	})
	return offset
}

// initialValue reads a value such as "5", "generic(table)+8" or "0xff00(table)".
func (p *parser) initialValue(init *Initializer) {
	var value term
	value, init.Generic = p.addressOrNumber()
	if value.kind == Integer && p.Accept("(") {
		init.Mask = value.bits
		value, init.Generic = p.addressOrNumber()
		p.Expect(")")
	}
	init.Value = value.operand()
}

func (p *parser) addressOrNumber() (value term, generic bool) {
	if !p.Accept("generic") {
		return p.expression(0), false
	}
	p.Expect("(")
	value.name = p.Name("a variable's name")
	p.Expect(")")
	return p.operators(value, 0), true
}
