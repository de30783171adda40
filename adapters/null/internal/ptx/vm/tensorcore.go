package vm

import (
	"math"
	"math/bits"

	"github.com/urgo-project/urgo/adapters/null/internal/ptx/float"
)

// A tensor core of compute capability 9.0 adds a row of products and an addend in one step,
// which is not IEEE arithmetic. The products are exact, and not normalised: each has the sum
// of its factors' exponents. Every term is cut off keptBits below the largest exponent, the
// terms are added exactly, and the sum is cut to a single or rounded to the nearest half.
const (
	keptBits      = 25
	leastExponent = -133 // that terms are aligned to. The recorded sums would also fit -134.

	// These exponents take a zero out of the search for the largest, and let an infinity or a NaN win it.
	zeroExponent      = -1 << 12
	nonFiniteExponent = 1 << 14
)

// A quad is four neighbours in a row of a factor, taken apart. Every depth is a multiple of four.
type quad struct {
	values    [4]float64
	exponents [4]int32
}

// factors is a matrix, row by row.
type factors [maxFactor / 4]quad

func powerOfTwo(exponent int32) float64 { return math.Float64frombits(uint64(exponent+1023) << 52) }

// A splitter takes apart the numbers of a format that is no wider than a single.
type splitter struct {
	fraction, sign uint64 // positions
	top            int32  // the exponent field of an infinity
}

func splitterOf(f float.Format) splitter {
	return splitter{uint64(f.Fraction()), uint64(f.Width() - 1), int32(f.Inf() >> f.Fraction())}
}

func (s splitter) split(x uint64) (value float64, exponent int32) {
	field, digits := int32(x>>(s.fraction&63))&s.top, x&(1<<(s.fraction&63)-1)
	sign := x >> (s.sign & 63) << 63
	exponent = field - s.top>>1
	switch {
	case field == s.top:
		return math.Float64frombits(sign | 0x7ff<<52 | digits), nonFiniteExponent
	case field != 0:
		return math.Float64frombits(sign | uint64(exponent+1023)<<52 | digits<<((52-s.fraction)&63)), exponent
	case digits == 0:
		return math.Float64frombits(sign), zeroExponent
	default:
		return math.Float64frombits(sign | math.Float64bits(float64(digits)*powerOfTwo(exponent+1-int32(s.fraction)))), exponent + 1
	}
}

func (f *factors) set(i int, x uint64, s splitter) {
	q := &f[i>>2]
	q.values[i&3], q.exponents[i&3] = s.split(x)
}

// fusedSum returns the addend plus the products of two rows, before it is rounded.
func fusedSum(left, right []quad, addend float64, largest int32) float64 {
	right = right[:len(left)]
	for i := range left {
		a, b := &left[i].exponents, &right[i].exponents
		largest = max(largest, max(a[0]+b[0], a[1]+b[1]), max(a[2]+b[2], a[3]+b[3]))
	}
	if largest > nonFiniteExponent/2 {
		for i := range left {
			for j, value := range left[i].values {
				addend += value * right[i].values[j]
			}
		}
		return addend
	}
	largest = max(largest, leastExponent)
	scale := powerOfTwo(keptBits - largest)
	sum := int64(addend * scale)
	for i := range left {
		a, b := &left[i].values, &right[i].values
		sum += int64(a[0]*b[0]*scale) + int64(a[1]*b[1]*scale) + int64(a[2]*b[2]*scale) + int64(a[3]*b[3]*scale)
	}
	return float64(sum) * powerOfTwo(largest-keptBits)
}

// roundSum makes a fused sum a half or a single. One that comes to nothing is never negative.
func roundSum(half bool, sum float64) uint64 {
	const (
		singleDrops, singleBias = 52 - 23, (1023 - 127) << 23
		halfDrops, halfBias     = 52 - 10, (1023 - 15) << 10
	)
	size, f, r := math.Abs(sum), float.Single, float.Nearest
	x, sign := math.Float64bits(size), math.Float64bits(sum)>>63
	switch {
	case !half && size >= 0x1p-126 && size < 0x1p128:
		return sign<<31 | (x>>singleDrops - singleBias)
	case half && size >= 0x1p-14 && size < 0x1p16:
		return sign<<15 | ((x+1<<(halfDrops-1)-1+x>>halfDrops&1)>>halfDrops - halfBias)
	case size == 0:
		return 0
	case half:
		f = float.Half
	case size < 1:
		r = float.Zero
	}
	x = f.Round(sum, r)
	return choose(f.IsZero(x), 0, x)
}

// accumulate adds the products of the factors to sums, which are halves or singles, depth products at a time.
func (p product) accumulate(x *matrices, sums []uint64, format float.Format, depth int) {
	s, half, k, step := splitterOf(format), format == float.Half, p.k/4, depth/4
	for row := range p.m {
		for column := range p.n {
			sum := &sums[row*p.n+column]
			for from := 0; from < k; from += step {
				addend, exponent := s.split(*sum)
				*sum = roundSum(half, fusedSum(x.left[row*k+from:][:step], x.right[column*k+from:], addend, exponent))
			}
		}
	}
}

// tensorCore multiplies halves, bfloats or tf32s, depth products at a time.
func (p product) tensorCore(depth int) func(*matrices) {
	format, used := float.Single, ^ones(tf32Unused)
	if p.a != ".tf32" {
		format, used = parseType(p.a).format, ones(16)
	}
	from, to := parseType(p.c).format, parseType(p.d).format
	within := to
	if from != to {
		within = float.Single
	}
	s := splitterOf(format)
	fill := func(to *factors, elements []uint64) {
		for i, x := range elements {
			to.set(i, x&used, s)
		}
	}
	return func(x *matrices) {
		fill(&x.left, x.a[:p.m*p.k])
		fill(&x.right, x.b[:p.n*p.k])
		convertAll(x.c[:p.m*p.n], within, from)
		p.accumulate(x, x.c[:], within, depth)
		convertAll(x.c[:p.m*p.n], to, within)
	}
}

func convertAll(elements []uint64, to, from float.Format) {
	if to != from {
		for i, x := range elements {
			elements[i] = to.Convert(from, x, float.Nearest)
		}
	}
}

// eightBitFloats multiplies as halves, in two steps that take turns at pairs of elements.
// The addend comes last, in an ordinary addition.
func (p product) eightBitFloats() func(*matrices) {
	format := parseType(p.d).format
	s, depth := splitterOf(float.Half), p.k/2
	widen := func(to *factors, elements []uint64, from *eightBitFloat) {
		for i, x := range elements {
			k := i & (p.k - 1)
			to.set(i-k+k>>1&1*depth+k>>2*2+k&1, uint64(from.halves[x]), s)
		}
	}
	ofA, ofB, from := eightBitFloats()[p.a], eightBitFloats()[p.b], parseType(p.c).format
	return func(x *matrices) {
		widen(&x.left, x.a[:p.m*p.k], ofA)
		widen(&x.right, x.b[:p.n*p.k], ofB)
		convertAll(x.c[:p.m*p.n], format, from)
		var sums [maxSum]uint64
		p.accumulate(x, sums[:], format, depth)
		for i, sum := range sums[:p.m*p.n] {
			x.c[i] = format.Add(sum, x.c[i], float.Nearest)
		}
	}
}

// eachSum replaces each element of C, given its row of A and its column of B, which have k elements.
func (p product) eachSum(x *matrices, k int, f func(sum uint64, row, column []uint64) uint64) {
	for row := range p.m {
		for column := range p.n {
			sum := &x.c[row*p.n+column]
			*sum = f(*sum, x.a[row*k:][:k], x.b[column*k:][:k])
		}
	}
}

// doubles is a chain of ordinary fused operations.
func (p product) doubles(r float.Rounding) func(*matrices) {
	fma := floatRules{typ: f64}.apply(func(a, b, c uint64) uint64 { return float.Double.FMA(a, b, c, r) }, 3)
	return func(x *matrices) {
		p.eachSum(x, p.k, func(sum uint64, row, column []uint64) uint64 {
			for k, a := range row {
				sum = fma(a, column[k], sum)
			}
			return sum
		})
	}
}

// integers works on two columns at once, whose sums each fit a half of one number.
func (p product) integers(saturate bool) func(*matrices) {
	extensionOf := func(element string) extension {
		return typ{kind: kind(element[1]), bits: uint64(elementBits(element))}.extension()
	}
	ofA, ofB := extensionOf(p.a), extensionOf(p.b)
	add := func(sum *uint64, products int32) {
		total := int64(int32(*sum)) + int64(products)
		if saturate {
			total = min(max(total, math.MinInt32), math.MaxInt32)
		}
		*sum = uint64(uint32(total))
	}
	return func(x *matrices) {
		for i, a := range x.a[:p.m*p.k] {
			x.a[i] = ofA.of(a)
		}
		for column := 0; column < p.n; column += 2 {
			pairs, next := x.b[column*p.k:][:p.k], x.b[(column+1)*p.k:][:p.k]
			for k, b := range pairs {
				pairs[k] = ofB.of(b) + ofB.of(next[k])<<32
			}
			for row := range p.m {
				var both uint64
				for k := 0; k < len(pairs); k += 8 {
					a, b := (*[8]uint64)(x.a[row*p.k+k:]), (*[8]uint64)(pairs[k:])
					both += a[0]*b[0] + a[1]*b[1] + a[2]*b[2] + a[3]*b[3] + a[4]*b[4] + a[5]*b[5] + a[6]*b[6] + a[7]*b[7]
				}
				add(&x.c[row*p.n+column], int32(both))
				add(&x.c[row*p.n+column+1], int32((both+1<<31)>>32))
			}
		}
	}
}

func (p product) countBits(xor bool) func(*matrices) {
	return func(x *matrices) {
		p.eachSum(x, p.k/32, func(sum uint64, row, column []uint64) uint64 {
			for k, a := range row {
				sum += uint64(bits.OnesCount64(choose(xor, a^column[k], a&column[k])))
			}
			return sum & ones(32)
		})
	}
}
