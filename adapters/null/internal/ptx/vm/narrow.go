package vm

import (
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/urgo-project/urgo/adapters/null/internal/ptx/float"
)

// tf32Unused is how many low bits of a single a tf32 does without.
const tf32Unused = 13

// An eightBitFloat is a format small enough to list. A half holds each of its numbers exactly.
type eightBitFloat struct {
	halves [256]uint16
	finite []float64 // the numbers from zero up, by their bits
}

const eightBitSign, eightBitNaN = 0x80, 0x7f

var eightBitFloats = sync.OnceValue(func() map[string]*eightBitFloat {
	list := func(value func(x uint64) float64) *eightBitFloat {
		f := new(eightBitFloat)
		for x := range uint64(eightBitSign) {
			v := value(x)
			f.halves[x], f.halves[x|eightBitSign] = uint16(float.Half.Round(v, float.Nearest)), uint16(float.Half.Round(-v, float.Nearest))
			if v < math.Inf(1) {
				f.finite = append(f.finite, v)
			}
		}
		return f
	}
	return map[string]*eightBitFloat{
		".e5m2": list(func(x uint64) float64 { return float.Half.Value(x << 8) }),
		".e4m3": list(func(x uint64) float64 { // it has no infinity, and its bias is 8 less than a half's
			if x == eightBitNaN {
				return math.NaN()
			}
			return float.Half.Value(x<<7) * (1 << 8)
		}),
	}
})

// round returns the nearest finite number, or the even one of two.
func (f *eightBitFloat) round(v float64) uint64 {
	if math.IsNaN(v) {
		return eightBitNaN
	}
	size := math.Abs(v)
	x, _ := slices.BinarySearch(f.finite, size)
	if x == len(f.finite) {
		x--
	} else if x > 0 {
		if middle := (f.finite[x-1] + f.finite[x]) / 2; size < middle || size == middle && x%2 == 1 {
			x--
		}
	}
	return uint64(x) | truth(math.Signbit(v))*eightBitSign
}

const eightBitPairs = ".e4m3x2 .e5m2x2"

// convertEightBit decodes cvt to and from pairs of 8-bit floats.
func (d *decoder) convertEightBit() {
	const types = eightBitPairs + " .f16x2 .f32"
	to, from := d.need(types), d.need(types)
	d.need(".rn")
	relu, b16 := d.flag(".relu"), parseType(".b16")
	if to == ".f16x2" {
		f, rules := eightBitFloats()[strings.TrimSuffix(from, "x2")], floatRules{typ: parseType(".f16"), relu: relu}
		widen := func(x uint64) uint64 { return rules.finish(uint64(f.halves[uint8(x)])) }
		d.plain(func(a, _, _ uint64) uint64 { return widen(a>>8)<<16 | widen(a) }, b32, b16)
		return
	}
	if !listed(to, eightBitPairs) || listed(from, eightBitPairs) {
		d.unsupported("converting %s to %s", from, to)
	}
	d.need(".satfinite")
	f, source := eightBitFloats()[strings.TrimSuffix(to, "x2")], parseType(from)
	rules := floatRules{typ: source, relu: relu}
	narrow := func(x uint64) uint64 { return f.round(source.format.Value(rules.finish(x))) }
	if source.packed {
		d.plain(func(a, _, _ uint64) uint64 { return narrow(a>>16)<<8 | narrow(a) }, b16, source)
	} else {
		d.plain(func(a, b, _ uint64) uint64 { return narrow(a)<<8 | narrow(b) }, b16, source, source)
	}
}

func (d *decoder) convertToTF32() {
	const unit, unused = 1 << tf32Unused, 1<<tf32Unused - 1
	d.need(".tf32")
	f, mode := d.typ(".f32").format, d.need(".rna .rn .rz")
	finite, rules := d.flag(".satfinite"), floatRules{typ: f32, relu: mode != ".rna" && d.flag(".relu")}
	away, nearest := mode == ".rna", mode == ".rn"
	d.plain(func(a, _, _ uint64) uint64 {
		switch {
		case f.IsNaN(a) && away: // it is only cut short, which can make it an infinity
		case f.IsNaN(a):
			a = f.NaN()
		case away:
			a += unit / 2
		case nearest:
			a += unit/2 - 1 + a/unit%2
		}
		a &^= unused
		if finite && f.Abs(a) >= f.Inf() {
			a -= unit
		}
		return rules.finish(a)
	}, b32, f32)
}

// convertAndPack decodes cvt.pack, which saturates two integers and shifts them into a word.
func (d *decoder) convertAndPack() {
	d.need(".sat")
	name := d.need(".u16 .s16 .u8 .s8 .u4 .s4 .u2 .s2")
	to := typ{kind: kind(name[1]), bits: map[string]uint64{"16": 16, "8": 8, "4": 4, "2": 2}[name[2:]]}
	sources := []typ{d.typ(".s32"), s32}
	if to.bits < 16 {
		sources = append(sources, d.typ(".b32"))
	}
	least, most := to.limits()
	clamp := func(x uint64) uint64 { return uint64(min(max(int64(int32(x)), least), int64(most))) & ones(to.bits) }
	d.plain(func(a, b, c uint64) uint64 { return (c<<to.bits|clamp(a))<<to.bits | clamp(b) }, b32, sources...)
}
