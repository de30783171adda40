package syntax

import (
	"math"
	"strconv"
)

// A term is an operand without elements. It is small enough to travel in registers.
type term struct {
	name    string
	bits    uint64
	kind    OperandKind
	negated bool
}

func (t term) operand() Operand {
	return Operand{Kind: t.kind, Negated: t.negated, Name: t.name, Bits: t.bits}
}

// operandsUntil reads a list and the bracket that closes it.
func (p *parser) operandsUntil(closing string) []Operand {
	from := len(p.operands)
	p.until(closing, func() { p.operand() })
	return popped(&p.operands, from)
}

// push adds an operand to the list that is being read.
func (p *parser) push(t term, elements []Operand) {
	p.size.Operands++
	if p.building {
		p.operands = append(p.operands, t.operand())
		p.operands[len(p.operands)-1].Elements = elements
	}
}

// operand pushes what it reads, and returns that without its elements.
func (p *parser) operand() (t term) {
	p.nest()
	from := len(p.operands)
	var elements []Operand
	switch {
	case p.Accept("["):
		t.kind, elements = Address, p.operandsUntil("]")
	case p.Accept("{"):
		t.kind, elements = Vector, p.operandsUntil("}")
	case p.Accept("("):
		t, elements = p.listOrExpression()
	default:
		t = p.expression(0)
	}
	p.push(t, elements)
	if t.kind != Address && p.Accept("|") { // a predicate may follow a destination
		p.push(term{name: p.Name("a predicate")}, nil)
		t = term{kind: Pair}
		p.push(t, popped(&p.operands, from))
	}
	p.unnest()
	return t
}

// listOrExpression reads on from a "(". Only an operator after the ")" tells the two apart.
func (p *parser) listOrExpression() (term, []Operand) {
	var last term
	from, count := len(p.operands), 0
	p.until(")", func() {
		last = p.operand()
		count++
	})
	elements := popped(&p.operands, from)
	if count == 1 && precedence(p.Token()) > 0 {
		return p.operators(last, 0), nil
	}
	return term{kind: List}, elements
}

func precedence(operator string) int {
	switch operator {
	case "|":
		return 1
	case "^":
		return 2
	case "&":
		return 3
	case "<", ">": // half of a shift
		return 4
	case "+", "-":
		return 5
	case "*", "/":
		return 6
	default:
		return 0
	}
}

// expression reads a name with an offset, or a constant, whose operators bind tighter than above.
func (p *parser) expression(above int) term { return p.operators(p.unary(), above) }

func (p *parser) operators(left term, above int) term {
	for {
		level := precedence(p.Token())
		if level <= above || left.kind != Integer && p.Is("|") {
			return left
		}
		operator := p.Take()
		if operator == "<" || operator == ">" {
			p.Expect(operator)
		}
		right := p.expression(level)
		offset := left.kind == Name && (operator == "+" || operator == "-")
		if right.kind != Integer || left.kind != Integer && !offset {
			p.Fail("%s needs integers", operator)
		}
		left.bits = p.apply(operator, left.bits, right.bits)
	}
}

func (p *parser) apply(operator string, a, b uint64) uint64 {
	switch operator {
	case "|":
		return a | b
	case "^":
		return a ^ b
	case "&":
		return a & b
	case "<":
		return a << b
	case ">":
		return uint64(int64(a) >> b)
	case "+":
		return a + b
	case "-":
		return a - b
	case "*":
		return a * b
	}
	if b == 0 {
		p.Fail("a constant is divided by zero")
		return 0
	}
	return uint64(int64(a) / int64(b))
}

func (p *parser) unary() (t term) {
	switch {
	case p.AtName():
		t.name = p.Take()
		if p.AtDirective() {
			t.name = p.join(t.name, p.Take())
		}
	case p.AtNumber():
		t = p.literal()
		p.Advance()
	case p.Accept("("):
		p.nest()
		t = p.expression(0)
		p.Expect(")")
		p.unnest()
	case p.Is("-"), p.Is("+"), p.Is("~"), p.Is("!"):
		p.nest()
		operator := p.Take()
		t = p.prefix(operator, p.unary())
		p.unnest()
	default:
		p.Unexpected("an operand")
	}
	return t
}

// join returns a name that is made of two tokens, if it will be kept.
func (p *parser) join(first, second string) string {
	if !p.building {
		return ""
	}
	return first + second
}

func (p *parser) prefix(operator string, o term) term {
	switch {
	case operator == "+":
	case operator == "-" && o.kind == Integer:
		o.bits = -o.bits
	case operator == "-" && o.kind == Single:
		o.bits ^= 1 << 31
	case operator == "-" && o.kind == Double:
		o.bits ^= 1 << 63
	case operator == "~" && o.kind == Integer:
		o.bits = ^o.bits
	case operator == "!" && o.kind == Integer:
		o.bits = 1 - min(o.bits, 1)
	case operator == "!" && o.kind == Name:
		o.negated = !o.negated
	case operator == "-" && o.kind == Name: // only video instructions take this, and no register has the name
		o.name = p.join("-", o.name)
	default:
		p.Fail("%s does not apply to this operand", operator)
	}
	return o
}

// literal tries only the forms that the token can have, since a failed try allocates an error.
func (p *parser) literal() term {
	text := p.Token()
	var prefix byte
	if len(text) > 2 && text[0] == '0' {
		prefix = text[1] | 0x20
	}
	switch {
	case prefix == 'f' && len(text) == 2+8, prefix == 'd' && len(text) == 2+16:
		if bits, err := strconv.ParseUint(text[2:], 16, 64); err == nil && prefix == 'f' {
			return term{kind: Single, bits: bits}
		} else if err == nil {
			return term{kind: Double, bits: bits}
		}
	case prefix != 'x' && isFraction(text):
		if f, err := strconv.ParseFloat(text, 64); err == nil {
			// Compilers write floats in hexadecimal. Rounding a decimal one can take a step
			// for each digit and each power of two.
			_, exponent := math.Frexp(f)
			steps := 4*len(text) + 2*max(exponent, -exponent)
			p.Charge(steps)
			p.size.Operands += steps / 64
			return term{kind: Double, bits: math.Float64bits(f)}
		}
	default:
		if n, ok := p.Integer(); ok {
			return term{kind: Integer, bits: n}
		}
	}
	p.Unexpected("a number")
	return term{}
}

func isFraction(number string) bool {
	for i := range len(number) {
		if c := number[i]; c == '.' || c|0x20 == 'e' {
			return true
		}
	}
	return false
}
