package vm

import (
	"math/rand/v2"
	"testing"
)

func TestEachRuleForLinesAgreesWithItsFormula(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	number := func() uint64 { // mostly near a power of two, or its negation
		n := uint64(1)<<random.IntN(65) + uint64(random.IntN(3))*uint64(random.IntN(64)-32)
		return []uint64{n, -n, n % 70, 0, 1 << random.IntN(7), 1<<(8<<random.IntN(4)-random.IntN(2)) - n%40}[random.IntN(6)]
	}
	anyLine := func() line {
		step := number() * uint64(random.IntN(2))
		return line{number(), step, choose(random.IntN(2) == 0, step*halfWarp, number()*uint64(random.IntN(2)))}
	}
	for _, name := range []string{".u16", ".s16", ".u32", ".s32", ".u64", ".s64"} {
		ty := parseType(name)
		e := ty.extension()
		operations := map[string]operation{
			"add": sum(ty), "sub": difference(ty), "mad.lo": lowProduct(ty), "div": quotient(ty), "rem": remainder(ty),
			"and": bitwise("and", ty), "or": bitwise("or", ty), "xor": bitwise("xor", ty), "shl": shiftLeft(ty), "shr": shiftRight(ty),
			"min": extreme("min", ty), "max": extreme("max", ty), "cvt": resizing(b64, ty),
		}
		if ty.bits < 64 {
			operations["mad.wide"] = wideProduct(ty)
		}
		for opcode, op := range operations {
			kept, width := 0, choose(opcode == "cvt" || opcode == "mad.wide", ones(64), e.mask)
			for range 10_000 {
				a, b, c := anyLine(), anyLine(), anyLine()
				if opcode[:2] != "ma" {
					c = line{}
				}
				result, ok := op.lines(a, b, c)
				for _, lane := range []int{0, 1, 2, 9, 15, 16, 17, 24, 31} {
					if want := op.each(a.at(lane), b.at(lane), c.at(lane)); ok && (result.at(lane)^want)&width != 0 {
						t.Fatalf("%s%s of %#x, %#x and %#x is %#x in lane %d, not %#x", opcode, name, a, b, c, want, lane, result.at(lane))
					}
				}
				kept += int(truth(ok && !a.flat()))
			}
			if kept < 100 {
				t.Errorf("%s%s kept only %d lines", opcode, name, kept)
			}
		}
	}
}
