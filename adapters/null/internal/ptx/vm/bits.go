package vm

import (
	"math/bits"

	"github.com/urgo-project/urgo/adapters/null/internal/ptx/syntax"
	"github.com/urgo-project/urgo/adapters/null/internal/ptx/vm/simd"
)

func (d *decoder) logic() {
	switch d.opcode {
	case "lop3":
		d.truthTable()
		return
	case "cnot":
		t := d.typ(bitTypes)
		d.plain(func(a, _, _ uint64) uint64 { return truth(a&ones(t.bits) == 0) }, t, t)
		return
	}
	t, name := d.typ(".pred "+bitTypes), d.opcode
	out, a := d.out(t), d.in(t)
	var b operand
	if name == "not" {
		name, b = "xor", d.constant(^uint64(0))
	} else {
		b = d.in(t)
	}
	if op := bitwise(name, t); t == pred {
		d.connect(op.each, out, a, b)
	} else {
		d.operate(op, out, a, b)
	}
}

var bitwiseOps = map[string]simd.IntegerOp{"and": simd.And, "or": simd.Or, "xor": simd.Xor}

func bitwise(name string, t typ) operation {
	f := combiner("."+name, t)
	return operation{f, t.extension().bitwise(f), bitwiseOps[name].Of(t.integer())}
}

func shiftLeft(t typ) operation {
	return operation{func(a, b, _ uint64) uint64 { return a << uint32(b) }, lineShiftedLeft, simd.ShiftLeft.Of(t.integer())}
}

func shiftRight(t typ) operation {
	e := t.extension()
	f := func(a, b, _ uint64) uint64 { return a & e.mask >> uint32(b) }
	if t.kind == signed {
		f = func(a, b, _ uint64) uint64 { return uint64(int64(e.of(a)) >> uint32(b)) }
	}
	return operation{f, e.shiftingRight(f), simd.ShiftRight.Of(t.integer())}
}

func (d *decoder) truthTable() {
	t := d.typ(".b32")
	d.finishModifiers()
	out, in := d.signature(t, t, t, t)
	table := d.next()
	if table.Kind == syntax.List && len(table.Elements) == 1 {
		table = table.Elements[0]
	}
	if table.Kind != syntax.Integer {
		d.invalid("the truth table is not a number")
	}
	d.compute(func(a, b, c uint64) (result uint64) {
		for row := range uint64(8) {
			result |= -(table.Bits >> row & 1) & (a ^ (row>>2&1 - 1)) & (b ^ (row>>1&1 - 1)) & (c ^ (row&1 - 1))
		}
		return result
	}, out, in...)
}

func (d *decoder) shift() {
	switch d.opcode {
	case "shl":
		t := d.typ(bitTypes)
		d.quick(shiftLeft(t), t, t, u32)
	case "shr":
		t := d.typ(bitTypes + integerTypes)
		d.quick(shiftRight(t), t, t, u32)
	default:
		d.funnelShift()
	}
}

func (d *decoder) funnelShift() {
	left, amount, t := d.need(".l .r") == ".l", d.amount(), d.typ(".b32")
	out, in := d.signature(t, t, t, u32)
	both, lower := d.temp(), d.temp()
	d.operate(shiftLeft(b64), both, in[1], d.constant(32))
	d.operate(bitwise("and", b64), lower, in[0], d.constant(ones(32)))
	d.operate(bitwise("or", b64), both, both, lower)
	d.operate(shiftRight(b64), out, both, d.derive(func(n, _, _ uint64) uint64 { return choose(left, 32-amount(n), amount(n)) }, in[2]))
}

// amount takes the modifier that says what becomes of a bit count past 31.
func (d *decoder) amount() func(uint64) uint64 {
	if d.need(".clamp .wrap") == ".clamp" {
		return func(n uint64) uint64 { return min(n&ones(32), 32) }
	}
	return func(n uint64) uint64 { return n % 32 }
}

func (d *decoder) bitField() {
	switch d.opcode {
	case "popc":
		t := d.typ(".b32 .b64")
		d.plain(func(a, _, _ uint64) uint64 { return uint64(bits.OnesCount64(a & ones(t.bits))) }, u32, t)
	case "clz":
		t := d.typ(".b32 .b64")
		d.plain(func(a, _, _ uint64) uint64 { return t.bits - uint64(bits.Len64(a&ones(t.bits))) }, u32, t)
	case "brev":
		t := d.typ(".b32 .b64")
		d.plain(func(a, _, _ uint64) uint64 { return bits.Reverse64(a) >> (64 - t.bits) }, t, t)
	case "bfind":
		d.findTopBit()
	case "fns":
		t := d.typ(".b32")
		d.plain(findNthBit, t, t, t, t)
	case "bfe":
		d.extract()
	case "bfi":
		d.insert()
	case "bmsk":
		amount, t := d.amount(), d.typ(".b32")
		d.plain(func(a, b, _ uint64) uint64 { return ones(amount(b)) << amount(a) }, t, t, t)
	case "szext":
		amount, t := d.amount(), d.typ(".u32 .s32")
		d.plain(func(a, b, _ uint64) uint64 { return typ{kind: t.kind, bits: amount(b)}.extension().of(a) }, t, t, t)
	default:
		d.permute()
	}
}

func (d *decoder) findTopBit() {
	asShift, t := d.flag(".shiftamt"), d.typ(wordTypes)
	e := t.extension()
	d.plain(func(a, _, _ uint64) uint64 {
		length := uint64(bits.Len64(choose(a&e.sign != 0, ^a, a) & e.mask))
		return choose(asShift && length > 0, t.bits-length, length-1)
	}, u32, t)
}

func findNthBit(word, base, offset uint64) uint64 {
	n, direction := int64(int32(offset)), uint32(1)
	if n < 0 {
		n, direction = -n, ^uint32(0)
	}
	for at := uint32(base); at < 32; at += direction {
		n -= int64(word >> at & 1)
		if word>>at&1 == 1 && n <= 0 {
			return uint64(at)
		}
		if uint32(offset) == 0 {
			break
		}
	}
	return ^uint64(0)
}

func (d *decoder) extract() {
	t := d.typ(wordTypes)
	e := t.extension()
	d.plain(func(a, b, c uint64) uint64 {
		start, length := b&0xff, c&0xff
		if e.sign == 0 {
			return a & e.mask >> start & ones(length)
		}
		return typ{kind: signed, bits: min(length, 64)}.extension().of(uint64(int64(e.of(a)) >> start))
	}, t, t, u32, u32)
}

func (d *decoder) insert() {
	t := d.typ(".b32 .b64")
	out, in := d.signature(t, t, t, u32, u32)
	place := d.derive(func(start, length, _ uint64) uint64 { return start&0xff | length&0xff<<8 }, in[2], in[3])
	d.compute(func(a, b, place uint64) uint64 {
		start := place & 0xff
		field := ones(place>>8) << start
		return b&^field | a<<start&field
	}, out, in[0], in[1], place)
}

// permutations holds, for each mode of prmt, the plain selectors that its four choices stand for.
var permutations = map[string][4]uint64{
	".f4e":  {0x3210, 0x4321, 0x5432, 0x6543},
	".b4e":  {0x5670, 0x6701, 0x7012, 0x0123},
	".rc8":  {0x0000, 0x1111, 0x2222, 0x3333},
	".ecl":  {0x3210, 0x3211, 0x3222, 0x3333},
	".ecr":  {0x0000, 0x1110, 0x2210, 0x3210},
	".rc16": {0x1010, 0x3232, 0x1010, 0x3232},
}

func (d *decoder) permute() {
	t := d.typ(".b32")
	selectors, hasMode := permutations[d.choice(".f4e .b4e .rc8 .ecl .ecr .rc16")]
	d.plain(func(a, b, c uint64) (result uint64) {
		c = choose(hasMode, selectors[c&3], c)
		for i := range 4 {
			selector := c >> (4 * i)
			picked := (b<<32 | a&ones(32)) >> (selector & 7 * 8) & 0xff
			result |= choose(selector&8 != 0, picked>>7*0xff, picked) << (8 * i)
		}
		return result
	}, t, t, t, t)
}
