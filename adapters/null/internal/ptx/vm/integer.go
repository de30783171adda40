package vm

import (
	"math"
	"math/bits"

	"github.com/urgo-project/urgo/adapters/null/internal/ptx/vm/simd"
)

func sum(t typ) operation {
	return operation{func(a, b, _ uint64) uint64 { return a + b }, sumOfLines, simd.Add.Of(t.integer())}
}

func difference(t typ) operation {
	return operation{func(a, b, _ uint64) uint64 { return a - b }, differenceOfLines, simd.Subtract.Of(t.integer())}
}

func lowProduct(t typ) operation {
	return operation{func(a, b, c uint64) uint64 { return a*b + c }, productOfLines, simd.MultiplyLow.Of(t.integer())}
}

func wideProduct(t typ) operation {
	e := t.extension()
	return operation{func(a, b, c uint64) uint64 { return e.of(a)*e.of(b) + c }, e.wideProductOfLines, simd.MultiplyWide.Of(t.integer())}
}

// quotient and remainder give what the hardware does for a zero divisor, which PTX leaves open.
func quotient(t typ) operation {
	e := t.extension()
	f := func(a, b, _ uint64) uint64 { return e.quotient(a, b) }
	return operation{each: f, lines: e.monotone(f)}
}

func remainder(t typ) operation {
	e := t.extension()
	return operation{
		each:  func(a, b, _ uint64) uint64 { return choose(e.of(b) == 0, ^uint64(0), a-e.quotient(a, b)*b) },
		lines: e.leaving(quotient(t).each),
	}
}

func (e extension) quotient(a, b uint64) uint64 {
	a, b = e.of(a), e.of(b)
	switch {
	case b == 0:
		return ^uint64(0)
	case e.sign != 0:
		return uint64(int64(a) / int64(b))
	default:
		return a / b
	}
}

func extreme(name string, t typ) operation {
	if name == "min" {
		return operation{combiner(".min", t), t.extension().picking(true), simd.Least.Of(t.integer())}
	}
	return operation{combiner(".max", t), t.extension().picking(false), simd.Greatest.Of(t.integer())}
}

func (d *decoder) integerArithmetic() {
	switch d.opcode {
	case "add", "sub":
		d.addition()
	case "addc", "subc", "madc":
		d.carrying(d.flag(".cc"))
	case "mul", "mad":
		d.multiplication()
	case "mul24", "mad24":
		d.multiplication24()
	case "div":
		t := d.typ(integerTypes)
		d.quick(quotient(t), t, t, t)
	case "rem":
		t := d.typ(integerTypes)
		d.quick(remainder(t), t, t, t)
	case "min", "max":
		d.extreme()
	case "abs":
		t := d.typ(signedTypes)
		out, in := d.signature(t, t)
		negated := d.temp()
		d.operate(difference(t), negated, d.constant(0), in[0])
		d.operate(extreme("max", t), out, in[0], negated)
	case "neg":
		t := d.typ(signedTypes)
		out, in := d.signature(t, t)
		d.operate(difference(t), out, d.constant(0), in[0])
	case "sad":
		t := d.typ(integerTypes)
		e := t.extension()
		d.plain(func(a, b, c uint64) uint64 { return c + choose(e.key(a) < e.key(b), b-a, a-b) }, t, t, t, t)
	default:
		d.dotProduct()
	}
}

// saturated adds numbers that fit 33 bits, and clamps the sum to an s32.
func saturated(a, b uint64) uint64 {
	return uint64(min(max(int64(a+b), math.MinInt32), math.MaxInt32))
}

func signed32(x uint64) uint64 { return uint64(int32(x)) }

func (d *decoder) addition() {
	subtracts := d.opcode == "sub"
	switch {
	case d.flag(".cc"):
		d.carrying(true)
	case d.flag(".sat"):
		t := d.typ(".s32")
		d.plain(func(a, b, _ uint64) uint64 {
			return saturated(signed32(a), choose(subtracts, -signed32(b), signed32(b)))
		}, t, t, t)
	case subtracts:
		t := d.typ(integerTypes)
		d.quick(difference(t), t, t, t)
	case d.has(packedTypes):
		t := d.typ(packedTypes)
		d.plain(t.elementwise(combiner(".add", t)), t, t, t)
	default:
		t := d.typ(integerTypes)
		d.add(t, d.out(t), d.in(t), d.in(t))
	}
}

// carrying decodes the instructions that read or set the carry flag.
func (d *decoder) carrying(sets bool) {
	operation, reads := d.opcode[:3], len(d.opcode) > 3
	t := d.typ(wordTypes)
	out, a, b := d.out(t), d.in(t), d.in(t)
	if operation == "mad" {
		product := func(a, b, _ uint64) uint64 { return a * b }
		if d.need(".lo .hi") == ".hi" {
			product = t.highProduct()
		}
		a, b = d.derive(product, a, b), d.in(t)
	}
	carry := d.carry
	if operation == "sub" { // a + ^b + 1, so the flag means no borrow
		b = d.derive(func(b, _, _ uint64) uint64 { return ^b }, b)
	}
	if reads {
		carry = d.reading(d.mention(carry.register))
	} else {
		carry = d.constant(truth(operation == "sub"))
	}
	sum := d.derive(func(a, b, carry uint64) uint64 { return a + b + carry&1 }, a, b, carry)
	if sets {
		d.compute(func(a, b, sum uint64) uint64 { return (a&b | (a|b)&^sum) >> (t.bits - 1) }, d.writing(d.mention(d.carry.register)), a, b, sum)
	}
	d.move(out, sum)
}

// highProduct returns the upper half of a*b.
func (t typ) highProduct() formula {
	e := t.extension()
	if t.bits < 64 {
		return func(a, b, _ uint64) uint64 { return e.of(a) * e.of(b) >> t.bits }
	}
	return func(a, b, _ uint64) uint64 {
		high, _ := bits.Mul64(a, b)
		return high - choose(a&e.sign != 0, b, 0) - choose(b&e.sign != 0, a, 0)
	}
}

// factors takes the operands of a product, and the addend if the opcode has one.
func (d *decoder) factors(result, t typ) (out operand, in []operand) {
	if d.opcode[:3] == "mad" {
		return d.signature(result, t, t, result)
	}
	return d.signature(result, t, t)
}

// accumulate emits product + c, which the upper half of a signed word may saturate.
func (d *decoder) accumulate(product formula, t typ, high bool) {
	out, in := d.factors(t, t)
	if high && t == s32 && len(in) == 3 && d.flag(".sat") {
		d.compute(func(a, b, c uint64) uint64 { return saturated(signed32(product(a, b, 0)), signed32(c)) }, out, in...)
	} else {
		d.compute(func(a, b, c uint64) uint64 { return product(a, b, 0) + c }, out, in...)
	}
}

func (d *decoder) multiplication() {
	if d.opcode == "mad" && d.flag(".cc") {
		d.carrying(true)
		return
	}
	switch d.need(".lo .hi .wide") {
	case ".lo":
		t := d.typ(integerTypes)
		out, in := d.factors(t, t)
		d.operate(lowProduct(t), out, in...)
	case ".wide":
		t := d.typ(".u16 .s16 .u32 .s32")
		out, in := d.factors(typ{kind: t.kind, bits: 2 * t.bits}, t)
		d.operate(wideProduct(t), out, in...)
	default:
		t := d.typ(integerTypes)
		if t.bits != 32 || d.has(".sat") {
			d.accumulate(t.highProduct(), t, true)
			return
		}
		out, in := d.factors(t, t)
		high := t.highProduct()
		product := func(a, b, c uint64) uint64 { return high(a, b, 0) + c }
		d.operate(operation{product, t.extension().monotone(product), simd.MultiplyHigh.Of(t.integer())}, out, in...)
	}
}

func (d *decoder) multiplication24() {
	high, t := d.need(".lo .hi") == ".hi", d.typ(".u32 .s32")
	e := typ{kind: t.kind, bits: 24}.extension()
	d.accumulate(func(a, b, _ uint64) uint64 { return e.of(a) * e.of(b) >> (16 * truth(high)) }, t, high)
}

func (d *decoder) extreme() {
	types, relu := integerTypes+packedTypes, d.flag(".relu")
	if relu {
		types = ".s32 .s16x2"
	}
	t := d.typ(types)
	op, clears := extreme(d.opcode, t), t.extension().sign*truth(relu)
	if !relu && !t.packed {
		d.quick(op, t, t, t)
		return
	}
	d.plain(t.elementwise(func(a, b, _ uint64) uint64 {
		x := op.each(a, b, 0)
		return choose(x&clears != 0, 0, x)
	}), t, t, t)
}

// dotProduct decodes dp4a and dp2a.
func (d *decoder) dotProduct() {
	terms, skipped := uint64(4), uint64(0)
	if d.opcode == "dp2a" {
		terms, skipped = 2, 16*truth(d.need(".lo .hi") == ".hi")
	}
	left := typ{kind: d.typ(".u32 .s32").kind, bits: 32 / terms}.extension()
	right := typ{kind: d.typ(".u32 .s32").kind, bits: 8}.extension()
	d.plain(func(a, b, c uint64) uint64 {
		for i := range terms {
			c += left.of(a>>(i*32/terms)) * right.of(b>>(skipped+8*i))
		}
		return c
	}, b32, b32, b32, b32)
}
