package vm

import (
	"iter"
	"math/bits"
	"strings"

	"github.com/urgo-project/urgo/adapters/null/internal/ptx/float"
	"github.com/urgo-project/urgo/adapters/null/internal/ptx/vm/simd"
	"github.com/urgo-project/urgo/internal/ptx/lex"
)

const warpSize = simd.Width

// lanes is one register of each thread of a warp. The bits above a value's type are
// arbitrary: whoever reads it narrows it, so one addition serves every width.
type lanes = simd.Lanes

// A mask is a set of a warp's lanes.
type mask uint32

const allLanes = ^mask(0)

func (m mask) first() int { return bits.TrailingZeros32(uint32(m)) % warpSize }

func (m mask) count() int { return bits.OnesCount32(uint32(m)) }

func (m mask) has(lane int) bool { return m>>lane&1 != 0 }

func (m mask) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for ; m != 0 && yield(m.first()); m &= m - 1 {
		}
	}
}

func truth(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

// ones returns a number whose n lowest bits are set.
func ones(n uint64) uint64 { return 1<<n - 1 }

// A kind is the first letter of a type's name, and 'f' for every floating-point type.
type kind byte

const (
	untyped   kind = 'b'
	unsigned  kind = 'u'
	signed    kind = 's'
	floating  kind = 'f'
	predicate kind = 'p'
)

// typ is a PTX type. A packed one holds two elements in 32 bits.
type typ struct {
	kind   kind
	bits   uint64 // of one element
	packed bool
	format float.Format
}

var (
	pred = typ{kind: predicate, bits: 1}
	b32  = parseType(".b32")
	b64  = parseType(".b64")
	u32  = parseType(".u32")
	s32  = parseType(".s32")
	f32  = parseType(".f32")
	f64  = parseType(".f64")
)

// Lists of types, for [decoder.typ].
const (
	bitTypes     = ".b16 .b32 .b64 "
	signedTypes  = ".s16 .s32 .s64 "
	integerTypes = ".u16 .u32 .u64 " + signedTypes
	wordTypes    = ".u32 .s32 .u64 .s64 "
	packedTypes  = ".u16x2 .s16x2 "
	floatTypes   = ".f32 .f64 "
	halfTypes    = ".f16 .f16x2 .bf16 .bf16x2 "
	plainTypes   = bitTypes + integerTypes + floatTypes
	memoryTypes  = ".b8 .u8 .s8 " + plainTypes
)

func parseType(word string) typ {
	if word == ".pred" {
		return pred
	}
	word, packed := strings.CutSuffix(word, "x2")
	size, _ := lex.TypeSize(word)
	t := typ{kind: kind(word[1]), bits: uint64(8 * size), packed: packed}
	switch word {
	case ".bf16":
		t.kind, t.format = floating, float.BFloat
	case ".f16":
		t.format = float.Half
	case ".f32":
		t.format = float.Single
	case ".f64":
		t.format = float.Double
	}
	return t
}

// width counts the bits of all elements.
func (t typ) width() uint64 { return t.bits << truth(t.packed) }

func (t typ) size() int { return int(t.width() / 8) }

// extension widens an element to 64 bits without a branch.
type extension struct{ mask, sign uint64 }

func (t typ) extension() extension {
	return extension{ones(t.bits), truth(t.kind == signed) << (t.bits - 1)}
}

func (e extension) of(x uint64) uint64 { return x&e.mask ^ e.sign - e.sign }

// key maps an integer to an unsigned one, and keeps the order.
func (e extension) key(x uint64) uint64 { return x&e.mask ^ e.sign }

func (t typ) integer() simd.Integer {
	e := t.extension()
	return simd.Integer{Mask: e.mask, Sign: e.sign}
}

// A formula computes one thread's result from its operands, and from nothing else: it runs
// only once for a warp whose lanes all have the same.
type formula func(a, b, c uint64) uint64

// elementwise makes a formula for one element into one for the type.
func (t typ) elementwise(f formula) formula {
	if !t.packed {
		return f
	}
	return func(a, b, c uint64) uint64 { return f(a, b, c)&0xffff | f(a>>16, b>>16, c>>16)<<16 }
}
