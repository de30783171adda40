package vm

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/adapters/null/internal/ptx/proof"
	"github.com/urgo-project/urgo/adapters/null/internal/ptx/syntax"
)

func TestUnsupportedCodeFailsOnlyItsKernel(t *testing.T) {
	for code, want := range map[string]string{
		"wgmma.fence.sync.aligned;":                           "the instruction wgmma",
		"tex.2d.v4.f32.f32 {a, b, c, d}|%p1, [%rd0, {x, y}];": "the instruction tex",
		"barrier.cluster.arrive;":                             "the modifier .cluster",
		"cp.async.bulk.commit_group;":                         "bulk copies",
		"ld.global.b128 %rd2, [%rd0];":                        "a form that has none of",
		"mov.u32 %r1, %pm0;":                                  "%pm0",
		"mov.u64 %rd2, picture;":                              "of type .texref",
		"mov.u64 %rd2, elsewhere;":                            "defined in another module",
		"add.u32 %r1, %r1, 1, 2;":                             "this many operands",
		"call malloc;":                                        "calling malloc",
		".novel 3;":                                           "the instruction .novel",
	} {
		g := NewWithT(t)
		m, _, err := load(".global .texref picture; .extern .global .u32 elsewhere; .extern .func malloc(); .entry other() { ret; }\n" + kernel(code))
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(m.Kernel("k")).Error().To(And(MatchError(ErrUnsupported), MatchError(And(ContainSubstring("PTX line 3"), ContainSubstring(want)))), code)
		g.Expect(m.Kernel("other")).NotTo(BeNil())
	}
}

func TestRefusals(t *testing.T) {
	var registers strings.Builder
	for i := range MaxRegisters {
		fmt.Fprintf(&registers, "mov.u32 x%d, 0;", i)
	}
	for _, c := range []struct {
		text string
		kind error
		want string
	}{
		{".entry k() .reqnctapercluster 2 { ret; }", ErrUnsupported, "the directive .reqnctapercluster"},
		{".func f() { suld.b; }" + kernel("call f;"), ErrUnsupported, "the instruction suld"},
		{".address_size 32 .entry k() { }", ErrUnsupported, "addresses of 32 bits"},
		{".extern .global .u32 x; .global .u64 a = x; .global .u64 b = a;" + kernel("ld.u64 %rd2, [b];"), ErrUnsupported, "the initial value"},
		{kernel("bra nowhere;"), ErrInvalid, `"nowhere"`},
		{kernel("{ inner: } bra inner;"), ErrInvalid, `"inner"`},
		{kernel("a: a:"), ErrInvalid, "a is defined twice"},
		{kernel("mov.u32 %r9, 0;"), ErrInvalid, "%r9 is not a register"},
		{kernel("add.u64 %rd1, %r1, 1;"), ErrInvalid, "%r1 has type .b32"},
		{kernel("@%r1 ret;"), ErrInvalid, "%r1 has type .b32"},
		{kernel("add.u32 %r1, %r1;"), ErrInvalid, "an operand is missing"},
		{kernel("add.f32 %r1, %r1, 3;"), ErrInvalid, "does not suit"},
		{kernel(".param .b32 p; st.param.b32 [p+4], 0;"), ErrInvalid, "within its bounds"},
		{".func f(.param .b32 a) { }" + kernel("call f;"), ErrInvalid, "does not match the declaration of f"},
		{kernel(".reg .b32 x<99999>;" + registers.String()), ErrLimit, "more than 65536 registers"},
		{kernel(".local .b8 big[524289];"), ErrLimit, "local memory"},
		{kernel(".shared .b8 big[49153]; mov.u32 %r1, big;"), ErrLimit, "shared memory"},
		{".const .b8 big[65537];", ErrLimit, "constants"},
		{".global .b8 big[1000000];", errFull, "variable big"},
	} {
		_, _, err := decode(c.text)
		NewWithT(t).Expect(err).To(And(MatchError(c.kind), MatchError(ContainSubstring(c.want))), "%.80s", c.text)
	}
}

// eachInstruction gives use every kind of instruction in the probes and the samples once.
func eachInstruction(t *testing.T, use func(c *compiler, in *syntax.Instruction)) {
	g := NewWithT(t)
	samples, err := proof.Samples()
	g.Expect(err).NotTo(HaveOccurred())
	seen := map[string]bool{}
	for _, suite := range slices.Concat(proof.Probes(), proof.Exercises(), samples) {
		source, err := syntax.Parse(suite.PTX)
		g.Expect(err).NotTo(HaveOccurred())
		p, err := NewProgram(source)
		g.Expect(err).NotTo(HaveOccurred())
		for _, f := range source.Functions {
			if !f.Defined() {
				continue
			}
			c := newCompiler(p, &function{source: f})
			c.declareSlots(append(f.Params, f.Results...))
			for _, s := range f.Body().Statements {
				switch s := s.(type) {
				case *syntax.Variable:
					c.declare(s, false)
				case *syntax.Instruction:
					if name := s.Opcode + strings.Join(s.Modifiers, ""); !seen[name] && s.Opcode != "bra" {
						seen[name] = true
						use(c, s)
					}
				}
			}
		}
	}
	g.Expect(len(seen)).To(BeNumerically(">=", 1000))
}

func TestNoModifierIsIgnored(t *testing.T) {
	g := NewWithT(t)
	eachInstruction(t, func(c *compiler, in *syntax.Instruction) {
		with := func(extra ...string) error {
			changed := *in
			changed.Modifiers = slices.Concat(extra, in.Modifiers)
			return catching(func() { c.instruction(&changed) })
		}
		g.Expect(with()).To(Succeed())
		err := with(".novel")
		g.Expect(err).To(MatchError(ErrUnsupported), "%v, %+v", in.Opcode, in.Modifiers)
		g.Expect(err).To(MatchError(ContainSubstring("the modifier .novel")), "%v, %+v", in.Opcode, in.Modifiers)
		for _, modifier := range in.Modifiers {
			g.Expect(with(modifier)).To(HaveOccurred(), "%s%v takes %s twice", in.Opcode, in.Modifiers, modifier)
		}
	})
}

// FuzzRun checks that no text makes the executor itself fail, or outlast its context.
func FuzzRun(f *testing.F) {
	for _, c := range faults {
		f.Add(c.text)
	}
	for _, c := range programs {
		f.Add(c.text)
	}
	f.Fuzz(survive)
}

func survive(t *testing.T, text string) {
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	_, err := execute(ctx, text, 1, 40)
	_, crashed := errors.AsType[runtime.Error](err)
	NewWithT(t).Expect(crashed).To(BeFalse(), "%v\n%s", err, text)
}

// Swapping tokens for others of their kind reaches deeper than changing bytes does.
func TestMutatedProgramsNeverCrash(t *testing.T) {
	var seeds []string
	for _, c := range faults {
		seeds = append(seeds, c.text)
	}
	for _, c := range programs {
		seeds = append(seeds, c.text)
	}
	slices.Sort(seeds)
	pieces := regexp.MustCompile(`\.\w+|%\w+|\d\w*|\w+|[^\w.%]+`)
	kindOf := func(piece string) int {
		switch first := rune(piece[0]); {
		case unicode.IsLetter(first):
			return 2
		case unicode.IsDigit(first):
			return 3
		default:
			return strings.IndexRune(".%", first)
		}
	}
	byKind := map[int][]string{}
	for _, piece := range pieces.FindAllString(strings.Join(seeds, " "), -1) {
		if !slices.Contains(byKind[kindOf(piece)], piece) {
			byKind[kindOf(piece)] = append(byKind[kindOf(piece)], piece)
		}
	}
	random := rand.New(rand.NewPCG(6, 7))
	for range 5000 {
		text := pieces.FindAllString(seeds[random.IntN(len(seeds))], -1)
		for range 1 + random.IntN(2) {
			at := random.IntN(len(text))
			others := byKind[kindOf(text[at])]
			text[at] = others[random.IntN(len(others))]
		}
		survive(t, strings.Join(text, ""))
	}
}
