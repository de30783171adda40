package simd

import (
	"math"
	"unsafe"

	"github.com/urgo-project/urgo/adapters/null/internal/ptx/float"
)

// portable holds the routines in plain Go.
var portable = routines{
	ramp: func(d *Lanes, first, step, rise uint64) {
		for i := range half {
			d[i], d[i+half], first = first, first+rise, first+step
		}
	},
	choose: func(d, a, b *Lanes, first uint32) {
		for i := range d {
			d[i] = b[i] ^ (a[i]^b[i])&-uint64(first>>i&1)
		}
	},
	odd: func(a *Lanes) (odd uint32) {
		for i, value := range a {
			odd |= uint32(value&1) << i
		}
		return odd
	},
	confine: func(d, a *Lanes, offset, width, shift, low, span, misaligned uint64) (outside uint32) {
		for i := range d {
			addr := (a[i]+offset)&width + shift
			d[i] = addr
			if addr-low > span || addr&misaligned != 0 {
				outside |= 1 << i
			}
		}
		return outside
	},
	widen: func(d *Lanes, lower, upper unsafe.Pointer) {
		for i := range half {
			d[i], d[i+half] = uint64((*[half]uint32)(lower)[i]), uint64((*[half]uint32)(upper)[i])
		}
	},
	narrow: func(lower, upper unsafe.Pointer, a *Lanes) {
		for i, value := range a[:half] {
			(*[half]uint32)(lower)[i] = uint32(value)
		}
		for i, value := range a[half:] {
			(*[half]uint32)(upper)[i] = uint32(value)
		}
	},
	integer: [integerOps]routine{
		Add:      func(d, a, b, c *Lanes, _, _ uint64) { each(d, a, b, c, func(a, b, _ uint64) uint64 { return a + b }) },
		Subtract: func(d, a, b, c *Lanes, _, _ uint64) { each(d, a, b, c, func(a, b, _ uint64) uint64 { return a - b }) },
		And:      func(d, a, b, c *Lanes, _, _ uint64) { each(d, a, b, c, func(a, b, _ uint64) uint64 { return a & b }) },
		Or:       func(d, a, b, c *Lanes, _, _ uint64) { each(d, a, b, c, func(a, b, _ uint64) uint64 { return a | b }) },
		Xor:      func(d, a, b, c *Lanes, _, _ uint64) { each(d, a, b, c, func(a, b, _ uint64) uint64 { return a ^ b }) },
		MultiplyLow: func(d, a, b, c *Lanes, _, _ uint64) {
			each(d, a, b, c, func(a, b, c uint64) uint64 { return a*b + c })
		},
		MultiplyWide: func(d, a, b, c *Lanes, mask, sign uint64) {
			each(d, a, b, c, func(a, b, c uint64) uint64 { return extend(a, mask, sign)*extend(b, mask, sign) + c })
		},
		ShiftLeft: func(d, a, b, c *Lanes, _, _ uint64) {
			each(d, a, b, c, func(a, b, _ uint64) uint64 { return a << uint32(b) })
		},
		ShiftRight: func(d, a, b, c *Lanes, mask, sign uint64) {
			each(d, a, b, c, func(a, b, _ uint64) uint64 {
				fill := -min(a&sign, 1)
				return (a^fill)&mask>>uint32(b) ^ fill
			})
		},
		Extend: func(d, a, b, c *Lanes, mask, sign uint64) {
			each(d, a, b, c, func(a, _, _ uint64) uint64 { return extend(a, mask, sign) })
		},
	},
	single: [floatOps]routine{Sum: addSingles, Difference: subtractSingles, Product: multiplySingles, Fused: fuseSingles},
	compareIntegers: func(a, b *Lanes, mask, sign uint64) (atMost, atLeast uint32) {
		for i := range a {
			x, y := a[i]&mask^sign, b[i]&mask^sign
			atMost, atLeast = atMost|bit(x <= y)<<i, atLeast|bit(x >= y)<<i
		}
		return atMost, atLeast
	},
}

// each applies f to every lane. Given a function literal, it compiles to a plain loop.
func each(d, a, b, c *Lanes, f func(a, b, c uint64) uint64) {
	_, _, _, _ = d[0], a[0], b[0], c[0] // checks for nil once
	for i := range d {
		d[i] = f(a[i], b[i], c[i])
	}
}

func extend(x, mask, sign uint64) uint64 { return x&mask ^ sign - sign }

func bit(set bool) uint32 {
	if set {
		return 1
	}
	return 0
}

// The routines for singles let the CPU compute where it can: when they round to nearest,
// the result is a number that is not tiny, and no operand is to be flushed.

func addSingles(d, a, b, _ *Lanes, rounding, _ uint64) {
	for i := range d {
		if x := single(a[i]) + single(b[i]); ordinary(x, a[i], b[i], 0, rounding) {
			d[i] = uint64(math.Float32bits(x))
		} else {
			d[i] = exactly(a[i], float.Single.One(), b[i], rounding)
		}
	}
}

func subtractSingles(d, a, b, _ *Lanes, rounding, _ uint64) {
	for i := range d {
		if x := single(a[i]) - single(b[i]); ordinary(x, a[i], b[i], 0, rounding) {
			d[i] = uint64(math.Float32bits(x))
		} else {
			d[i] = exactly(a[i], float.Single.One(), b[i]^signBit, rounding)
		}
	}
}

func multiplySingles(d, a, b, _ *Lanes, rounding, _ uint64) {
	for i := range d {
		if x := single(a[i]) * single(b[i]); ordinary(x, a[i], b[i], 0, rounding) {
			d[i] = uint64(math.Float32bits(x))
		} else {
			d[i] = exactly(a[i], b[i], (a[i]^b[i])&signBit, rounding)
		}
	}
}

func fuseSingles(d, a, b, c *Lanes, rounding, _ uint64) {
	for i := range d {
		sum, sure := float.QuickFMA(uint32(a[i]), uint32(b[i]), uint32(c[i]))
		if x := float32(sum); sure && ordinary(x, a[i], b[i], c[i], rounding) {
			d[i] = uint64(math.Float32bits(x))
		} else {
			d[i] = exactly(a[i], b[i], c[i], rounding)
		}
	}
}

const (
	signBit     = 1 << 31
	leastNormal = 1 << 23
)

func single(x uint64) float32 { return math.Float32frombits(uint32(x)) }

func ordinary(result float32, a, b, c, rounding uint64) bool {
	// Doubling drops the sign, and taking 1 away makes zero the greatest.
	return result == result && (rounding == uint64(float.Nearest) || rounding == uint64(float.Abrupt) &&
		min(math.Float32bits(result)<<1-1, uint32(a)<<1-1, uint32(b)<<1-1, uint32(c)<<1-1) > leastNormal<<1)
}

// exactly returns a*b + c for singles in any mode.
func exactly(a, b, c, rounding uint64) uint64 {
	f, r := float.Single, float.Rounding(rounding)
	if r&float.Abrupt == 0 {
		return f.FMA(a, b, c, r)
	}
	return f.Flush(f.FMA(f.Flush(a), f.Flush(b), f.Flush(c), r))
}
