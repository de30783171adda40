package float

import (
	"math"
	"math/bits"
)

// Add returns a+b.
func (f Format) Add(a, b uint64, r Rounding) uint64 {
	if f.native(r) {
		return f.Round(f.Value(a)+f.Value(b), r)
	}
	return f.FMA(a, f.One(), b, r)
}

// Mul returns a*b.
func (f Format) Mul(a, b uint64, r Rounding) uint64 {
	if f.native(r) || f != Double {
		return f.Round(f.Value(a)*f.Value(b), r)
	}
	return f.FMA(a, b, (a^b)&f.Sign(), r)
}

// FMA returns a*b+c, rounded once.
func (f Format) FMA(a, b, c uint64, r Rounding) uint64 {
	if f == Single && r.mode() == Nearest {
		if sum, sure := QuickFMA(uint32(a), uint32(b), uint32(c)); sure {
			return f.Round(sum, r)
		}
	}
	if f.Width() == 16 && r.mode() == Nearest { // as in QuickFMA
		sum := f.Value(a)*f.Value(b) + f.Value(c)
		if bits := math.Float64bits(sum); bits<<(64-f.dropped()) != 1<<63 && bits&^(1<<63)-1 >= f.rebias()+1<<52 {
			return f.Round(sum, r)
		}
	}
	if f == Double && r == Nearest || !f.finite(a) || !f.finite(b) || !f.finite(c) {
		return f.Round(math.FMA(f.Value(a), f.Value(b), f.Value(c)), Nearest)
	}
	x, y, z := f.unpack(a), f.unpack(b), f.unpack(c)
	// Each term leaves its top bit clear for the sum's carry.
	high, low := bits.Mul64(x.digits>>1, y.digits)
	product := term{x.negative != y.negative, wide{high, low}, x.exponent + y.exponent + 1}
	addend := term{z.negative, wide{z.digits >> 1, 0}, z.exponent - 63}
	return f.pack(sum(product, addend, r), r)
}

// QuickFMA returns a*b+c for single precision, and whether it is sure to round to the same
// nearest float32 as the exact result. The product is exact, so rounding twice goes wrong
// only from halfway between two float32s, or among the subnormal ones.
func QuickFMA(a, b, c uint32) (sum float64, sure bool) {
	const dropped, halfway, leastNormal = 1<<29 - 1, 1 << 28, (1023 - 126) << 53
	sum = float64(math.Float32frombits(a))*float64(math.Float32frombits(b)) + float64(math.Float32frombits(c))
	bits := math.Float64bits(sum)
	return sum, bits&dropped != halfway && bits<<1-1 >= leastNormal
}

// Div returns a/b.
func (f Format) Div(a, b uint64, r Rounding) uint64 {
	if f.native(r) || !f.finite(a) || !f.finite(b) || f.IsZero(a) || f.IsZero(b) {
		return f.Round(f.Value(a)/f.Value(b), r)
	}
	x, y := f.unpack(a), f.unpack(b)
	quotient, remainder := bits.Div64(x.digits>>1, 0, y.digits)
	return f.pack(number{x.negative != y.negative, quotient | min(remainder, 1), x.exponent - y.exponent - 63}, r)
}

// Sqrt returns the square root of a.
func (f Format) Sqrt(a uint64, r Rounding) uint64 {
	root := f.Round(math.Sqrt(f.Value(a)), Nearest)
	r = r.mode()
	if r == Nearest || !f.finite(root) {
		return root
	}
	// Rounding outwards keeps the sign of root*root-a, however small it is.
	switch minusA := a ^ f.Sign(); {
	case r == Up && f.Value(f.FMA(root, root, minusA, Down)) < 0:
		return root + 1
	case r != Up && f.Value(f.FMA(root, root, minusA, Up)) > 0:
		return root - 1
	default:
		return root
	}
}

// native reports whether float64 arithmetic gives the result. Rounding that again is
// harmless, as it has over twice the digits of the other formats.
func (f Format) native(r Rounding) bool { return r == Nearest || r.mode() == Nearest && f != Double }

func (f Format) finite(x uint64) bool { return f.Abs(x) < f.Inf() }

// A term is a number with 128 digits.
type term struct {
	negative bool
	digits   wide
	exponent int
}

func sum(a, b term, r Rounding) number {
	if a.digits == (wide{}) || b.digits != (wide{}) && b.exponent > a.exponent {
		a, b = b, a
	}
	b.digits = b.digits.shiftRight(max(a.exponent-b.exponent, 0))
	switch {
	case a.negative == b.negative:
		a.digits = a.digits.plus(b.digits)
	case a.digits == b.digits:
		return number{negative: r.mode() == Down}
	default:
		a.digits = a.digits.plus(b.digits.negated())
		if int64(a.digits.high) < 0 {
			a.negative, a.digits = b.negative, a.digits.negated()
		}
	}
	excess := bits.Len64(a.digits.high)
	return number{a.negative, a.digits.shiftRight(excess).low, a.exponent + excess}
}

type wide struct{ high, low uint64 }

func (w wide) plus(v wide) wide {
	low, carry := bits.Add64(w.low, v.low, 0)
	return wide{w.high + v.high + carry, low}
}

func (w wide) negated() wide { return wide{^w.high, ^w.low}.plus(wide{0, 1}) }

// shiftRight sets the lowest bit if any that it shifts out was set.
func (w wide) shiftRight(n int) wide {
	if n > 64 {
		w, n = wide{0, w.high | min(w.low, 1)}, min(n-64, 64)
	}
	return wide{w.high >> n, w.high<<(64-n) | w.low>>n | min(w.low<<(64-n), 1)}
}
