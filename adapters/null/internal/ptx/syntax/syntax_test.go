package syntax

import (
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/internal/ptx/lex"
	. "github.com/urgo-project/urgo/internal/testing/terse"
)

const header = ".version 8.0\n.target sm_80, debug\n.address_size 64\n"

func parse(t *testing.T, text string) *Module {
	t.Helper()
	m, err := Parse([]byte(header + text))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return m
}

func TestOperands(t *testing.T) {
	name := func(name string, offset int64) Operand { return Operand{Name: name, Bits: uint64(offset)} }
	integer := func(n int64) Operand { return Operand{Kind: Integer, Bits: uint64(n)} }
	for text, want := range map[string]Operand{
		"%tid.x":              name("%tid.x", 0),
		"table+8":             name("table", 8),
		"!%p":                 {Name: "%p", Negated: true},
		"-0x1e+2":             integer(-28),
		"010U":                integer(8),
		"1 + 2 * 3 << 1 | 1":  integer(15),
		"(7 - 1) / -2 ^ ~0":   integer(2),
		"-0f3F800000":         {Kind: Single, Bits: 0xbf800000},
		"0D3ff0000000000000":  {Kind: Double, Bits: math.Float64bits(1)},
		"-1.5e-3":             {Kind: Double, Bits: math.Float64bits(-1.5e-3)},
		"[%rd1+-4]":           {Kind: Address, Elements: []Operand{name("%rd1", -4)}},
		"%r1|%p1":             {Kind: Pair, Elements: []Operand{name("%r1", 0), name("%p1", 0)}},
		"(a, 2)":              {Kind: List, Elements: []Operand{name("a", 0), integer(2)}},
		"[t, {x, /* y */ _}]": {Kind: Address, Elements: []Operand{name("t", 0), {Kind: Vector, Elements: []Operand{name("x", 0), name("_", 0)}}}},
	} {
		in := parse(t, ".entry k() { op "+text+"; }").Functions[0].Body().Statements[0].(*Instruction)
		NewWithT(t).Expect(in.Operands).To(Equal([]Operand{want}), text)
	}
}

func TestStatementsKeepTheirLines(t *testing.T) {
	m := parse(t, `.file 2 "a.cu", 1, 2
		.section .debug_str { .b8 1 }
		.visible .entry k(.param .u64 .ptr .global .align 1 p) .maxntid 8, 1, 1 {
			/* two
			lines */ .loc 2 30 1, function_name $L__s+4, inlined_at 2 7 1
		top:	@!%p ld.shared::cta.u8 a, [b];
		}`)
	g := NewWithT(t)
	g.Expect(m.Files).To(Equal(map[int]string{2: "a.cu"}))
	g.Expect(m.Functions[0].Params).To(Equal([]*Variable{{Name: "p", Line: 6, Space: ".param", Type: ".u64", Vector: 1, Align: 8, Size: 8}}))
	g.Expect(m.Functions[0].Body().Statements).To(Equal([]Statement{
		&Label{Name: "top", Line: 9},
		&Instruction{
			Line: 9, Source: Position{2, 30}, Guard: &Operand{Name: "%p", Negated: true}, Opcode: "ld", Modifiers: []string{".shared::cta", ".u8"},
			Operands: []Operand{{Name: "a"}, {Kind: Address, Elements: []Operand{{Name: "b"}}}},
		},
	}))
}

func TestInitializers(t *testing.T) {
	m := parse(t, `.global .u16 grid[][3] = {{1}, {2, 3}};
		.const .u8 bytes[4] = {0xff00(generic(grid)+2), 0xff(k)};`)
	one := func(offset int, n uint64) Initializer {
		return Initializer{Offset: offset, Value: Operand{Kind: Integer, Bits: n}}
	}
	g := NewWithT(t)
	g.Expect(m.Variables[0].Size).To(Equal(12))
	g.Expect(slices.Collect(m.Variables[0].Initializers())).To(Equal([]Initializer{one(0, 1), one(6, 2), one(8, 3)}))
	g.Expect(slices.Collect(m.Variables[1].Initializers())).To(Equal([]Initializer{
		{Value: Operand{Name: "grid", Bits: 2}, Generic: true, Mask: 0xff00},
		{Offset: 1, Value: Operand{Name: "k"}, Mask: 0xff},
	}))
}

func TestMistakesNameTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		".novel 3;":                                                 `want a function or a variable, found ".novel"`,
		".global .novel .u32 x;":                                    `found ".novel"`,
		".entry k() { ret }":                                        `want an operand, found "}"`,
		".entry k() { ret;":                                         "truncated",
		".entry k() { mov a, 0f12; }":                               "want a number",
		".entry k() { mov a, 1/0; }":                                "divided by zero",
		".entry k() { mov a, b*2; }":                                "* needs integers",
		".global .u8 x[1] = {1, 2};":                                "more initial values than elements",
		".global .u8 x[2][1] = {{1, 2}};":                           "more initial values than elements",
		".global .align 3 .u8 x;":                                   "not a power of two",
		".global .u64 x[68719476736];":                              "larger than the limit",
		".global .u8 x[99999999999999];":                            "over the limit",
		".global .u8 x" + strings.Repeat("[1]", 17):                 "more dimensions than the limit",
		".func f()" + strings.Repeat(".a", 17):                      "more directives than the limit",
		".func " + strings.Repeat("f", lex.MaxTokenSize+1):          "longer than the limit",
		".func f(" + strings.Repeat(".reg .b8 a,", MaxDeclarations): "parameters and variables than the limit",
		".global .f64 x[] = {" + strings.Repeat("1e-300,", 17000):   "more tokens than the limit",
		".section .debug_str .b8 1":                                 `want "{"`,
		".entry k() " + strings.Repeat("{", 1e6):                    "deeper than the limit",
		".global .u8 x=" + strings.Repeat("-(", 1e6):                "deeper than the limit",
	} {
		_, err := Parse([]byte(header + text))
		NewWithT(t).Expect(err).To(MatchError(And(HavePrefix("line 4: "), ContainSubstring(want))), "%.40s", text)
	}
}

func TestSizeLimits(t *testing.T) {
	g := NewWithT(t)
	g.Expect(Parse(make([]byte, MaxTextSize+1))).Error().To(MatchError(ContainSubstring("over the limit")))
	g.Expect(Parse([]byte(header + ".entry k() {" + strings.Repeat(";", MaxTokens) + "}"))).Error().To(MatchError(ContainSubstring("more tokens")))
}

const everyStatement = `
	.reg .v2 .b32 a, b<9>; .local .b8 c[2][3] = {{1}}; .loc 1 2 3, function_name f+4, inlined_at 1 2 3
	{ l: t: .branchtargets l, l; p: .callprototype (.param .b32 _) _ (.param .b8 _[4]); } .pragma "x"; // y
	@!p op.a.b::c {a, -b}|p, [%tid.x+(1<<2)], (a, 0x1e, 077, 12U), 0f3F800000, 0d3FF0000000000000, -1.5e3;`

func TestSizeCountsWhatBodyBuilds(t *testing.T) {
	m := parse(t, ".func first() { op a; } .func f() {"+everyStatement+"}")
	NewWithT(t).Expect(m.Functions[1].Size).To(Equal(Size{Statements: 8, Operands: 2 + 2 + 15}))
}

func TestCheckingAllocatesNothingForBodiesAndValues(t *testing.T) {
	allocations := func(repeats int) float64 {
		text := []byte(header + ".func f() {" + strings.Repeat(everyStatement, repeats) + "}" +
			".global .u64 x[][2] = {" + strings.Repeat("{0xff(generic(x)+1), 10}, {f, -0f3F800000},", repeats) + "{}};")
		return testing.AllocsPerRun(3, func() {
			NewWithT(t).Expect(ErrOf(Parse(text))).To(Succeed())
		})
	}
	NewWithT(t).Expect(allocations(500)).To(BeNumerically("~", allocations(1), 5))
}

func TestInitializersCanStopEarly(t *testing.T) {
	seen := 0
	for range parse(t, ".global .u8 x[2][2] = {{1, 2}, {3, 4}};").Variables[0].Initializers() {
		seen++
		break
	}
	NewWithT(t).Expect(seen).To(Equal(1))
}

func TestSkippedSectionsKeepTheirLines(t *testing.T) {
	m := parse(t, ".section .debug_str { // }\n # }\n /* }\n */ \"}\n\" 4/2 {} }\n.func f();")
	NewWithT(t).Expect(m.Functions[0].Line).To(Equal(9))
}

// FuzzParse checks that any text gives an error with a line, or a tree that keeps its promises.
func FuzzParse(f *testing.F) {
	kernels, err := os.ReadFile("../../../../../internal/image/testdata/kernels.ptx")
	NewWithT(f).Expect(err).NotTo(HaveOccurred())
	f.Add(string(kernels))
	f.Add(header + ".global .v2 .u16 a[][2] = {{{1, 0xff(generic(a)+1)}}}; .func (.reg .b32 r) f() { l: .branchtargets l; @!p op {a, -1.5}|p, [a+(1<<2)]; }")
	f.Fuzz(func(t *testing.T, text string) {
		g := NewWithT(t)
		m, err := Parse([]byte(text))
		if err != nil {
			g.Expect(err.Error()).To(HavePrefix("line "), "%+v", err)
			return
		}
		for _, v := range m.Variables {
			for init := range v.Initializers() {
				g.Expect(init.Offset).To(BeNumerically("<=", v.Size), v.Name)
				g.Expect(v.Size).To(BeNumerically("<=", MaxVariableSize), v.Name)
			}
		}
		for _, function := range m.Functions {
			if function.Defined() {
				g.Expect(function.Body()).NotTo(BeNil(), "%s has no body", function.Name)
			}
		}
	})
}
