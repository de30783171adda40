package limits

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/adapters/null"
	"github.com/urgo-project/urgo/adapters/null/internal/ptx/syntax"
	"github.com/urgo-project/urgo/adapters/null/internal/ptx/vm"
	"github.com/urgo-project/urgo/internal/image"
	"github.com/urgo-project/urgo/ur"
)

const header = ".version 8.0\n.target sm_80\n.address_size 64\n"

func newContext(tb testing.TB) *ur.Context {
	tb.Helper()
	g := NewWithT(tb)
	rt, err := ur.Open(null.New(null.Devices(1)))
	g.Expect(err).NotTo(HaveOccurred())
	tb.Cleanup(func() { _ = rt.Close() })
	c, err := rt.NewContext(rt.Devices()...)
	g.Expect(err).NotTo(HaveOccurred())
	return c
}

// refuse loads an image and asks for its kernel k, one of which must fail with the words.
func refuse(tb testing.TB, c *ur.Context, data []byte, words string) {
	tb.Helper()
	g := NewWithT(tb)
	program, err := c.LoadProgram(data)
	if err == nil {
		_, err = program.Kernel("k")
	}
	g.Expect(err).To(HaveOccurred())
	g.Expect(err).To(MatchError(ContainSubstring(words)))
}

// numbered repeats a format with the numbers from 0 to n-1.
func numbered(format string, n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

// filled returns the longest text allowed that repeats unit between before and after.
func filled(before, unit, after string) []byte {
	n := (syntax.MaxTextSize - len(header) - len(before) - len(after)) / len(unit)
	return []byte(header + before + strings.Repeat(unit, n) + after)
}

func kernel(body string) string {
	return ".entry k() { .reg .b32 a, x<99999>; .reg .b64 d; .reg .f64 f; .reg .pred p;" + body + "}"
}

// lateMistake is a kernel with as many units as fit its limits, and then too much local memory.
func lateMistake(unit string, statements, operands int) []byte {
	n := min((vm.MaxStatements-16)/statements, (vm.MaxOperands-16)/max(operands, 1))
	return []byte(header + kernel(strings.Repeat(unit, n)+".local .b8 big[524289];"))
}

// chain is a kernel that calls a function, which calls the next, and so on.
func chain(functions int, body, last string) []byte {
	text := header + kernel("call f0;")
	for i := range functions {
		text += fmt.Sprintf(".func f%d() { .reg .b32 a; .reg .pred p; %s call f%d; }", i, body, i+1)
	}
	return []byte(text + fmt.Sprintf(".func f%d() { .reg .b32 a; %s }", functions, last))
}

// fatBinary holds copies of the text, compressed, and then entries that only state a size.
func fatBinary(text []byte, copies int, stated ...uint64) []byte {
	const kindPTX, kindCubin, flagZstd = 1, 2, 0x8000
	encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest))
	packed := encoder.EncodeAll(text, nil)
	entry := func(kind, size uint64) []byte {
		n := uint64(len(packed))
		head, _ := binary.Append(nil, binary.LittleEndian, []uint64{64<<32 | kind, n, n, 80 << 32, 0, flagZstd, 0, size})
		return append(head, packed...)
	}
	entries := bytes.Repeat(entry(kindPTX, uint64(len(text))), copies)
	for _, size := range stated {
		entries = append(entries, entry(kindCubin, size)...)
	}
	return append(binary.LittleEndian.AppendUint64([]byte("\x50\xed\x55\xba\x01\x00\x10\x00"), uint64(len(entries))), entries...)
}

// An input is past one limit, and its error has the words.
type input struct {
	name, words string
	make        func() []byte
}

// foreseen are the inputs that are refused by a count, before the work that they ask for.
var foreseen = []input{
	{"statements", "more than 262144 statements", func() []byte {
		return []byte(header + kernel(strings.Repeat("ret;", vm.MaxStatements)))
	}},
	{"operands", "more than 1048576 operands", func() []byte {
		return []byte(header + kernel("op "+strings.Repeat("a,", vm.MaxOperands)+"a;"))
	}},
	{"statements of a callee", "with f0, there are more than 262144 statements", func() []byte {
		return chain(0, "", strings.Repeat("{}", vm.MaxStatements))
	}},
	{"statements behind a pointer", "more than 2097152 statements", func() []byte {
		return []byte(header + kernel("t: .callprototype _(); call d, t;") + numbered(".func f%d() {"+strings.Repeat("{}", 1<<17)+"}", 17))
	}},
	{"compressed text", "size of the PTX is", func() []byte {
		return fatBinary([]byte(header+strings.Repeat(" ", 1<<20)), syntax.MaxTextSize>>20)
	}},
	{"compressed entries", "decompressed size of the entries", func() []byte {
		return fatBinary([]byte(header+strings.Repeat(" ", 1<<20)), 100, image.MaxDecompressedSize)
	}},
}

// costly are the inputs that hold as much work as the limits allow before what is refused.
var costly = []input{
	{"image", "size is 1073741825", func() []byte { return make([]byte, image.MaxImageSize+1) }},
	{"text", "size of the PTX is", func() []byte { return []byte(header + strings.Repeat(",", image.MaxImageSize-len(header))) }},
	{"text of comments", "unknown format", func() []byte { return bytes.Repeat([]byte("#\n"), image.MaxImageSize/2) }},
	{"a token", "longer than the limit", func() []byte { return filled(".entry k() { ", "a", "; }") }},

	{"tokens outside braces", "more tokens", func() []byte { return filled("", ",", "") }},
	{"tokens in empty statements", "more tokens", func() []byte { return filled(".entry k() {", ";", "}") }},
	{"tokens in instructions", "more tokens", func() []byte { return filled(".entry k() {", "a;", "}") }},
	{"tokens in blocks", "more tokens", func() []byte { return filled(".entry k() {", "{}", "}") }},
	{"tokens in operands", "more tokens", func() []byte { return filled(".entry k() { op ", "[a],10,", "a; }") }},
	{"tokens in an expression", "more tokens", func() []byte { return filled(".entry k() { op ", "1/-1+", "1; }") }},
	{"tokens in declarations", "more tokens", func() []byte { return filled(".entry k() { .reg .v2 .b32 ", "a,", "a; }") }},
	{"tokens in values", "more tokens", func() []byte { return filled(".global .u8 a[] = {", "255,", "0};") }},
	{"tokens in decimal floats", "more tokens", func() []byte { return filled(".global .f64 a[] = {", "2.4703282292062328e-324,", "0};") }},
	{"tokens in comments", "more tokens", func() []byte { return filled(".entry k() {", "#\n", "}") }},
	{"tokens, compressed", "more tokens", func() []byte { return fatBinary(filled(".entry k() {", "a a;", "}"), 1) }},

	{"nesting after a section", "nesting", func() []byte { return filled(".section .debug_str {", `""`, "} .entry k()"+tooDeep) }},
	{"tokens in real code", "more tokens", func() []byte {
		return filled(".entry k() {", "\tld.global.nc.f32 \t%f1024, [%rd2048+16];\n\tfma.rn.f32 \t%f1025, %f1024, 0f3F800000, %f999;\n", "}")
	}},
	{"dimensions", "more dimensions", func() []byte { return []byte(header + ".global .u8 a" + strings.Repeat("[1]", 1<<22) + ";") }},
	{"directives", "more directives", func() []byte { return []byte(header + ".func f()" + strings.Repeat(".a", 1<<23) + ";") }},

	{"variables", "parameters and variables", func() []byte { return []byte(header + numbered(".global .u8 a%d[1] = {1};", 1<<20)) }},
	{"functions", "parameters and variables", func() []byte { return []byte(header + numbered(".func f%d() {}", 1<<21)) }},
	{"kernels", "number of kernels", func() []byte { return []byte(header + numbered(".entry k%d() {}", 1<<21)) }},
	{"parameters", "parameters of all kernels", func() []byte {
		return []byte(header + numbered(".entry k%d("+strings.Repeat(".param.b8 a,", 8000)+".param.b8 a) {}", 1300))
	}},
	{"constants after variables", "constants take", func() []byte {
		return []byte(header + numbered(".extern .global .u8 a%d;", syntax.MaxDeclarations-1) + ".const .u8 c[65537];")
	}},
	{"local memory after variables", "local memory", func() []byte {
		return []byte(header + numbered(".global .u8 a%d;", syntax.MaxDeclarations-1) + kernel(".local .b8 big[524289];"))
	}},
	{"local memory after values", "local memory", func() []byte {
		return []byte(header + ".global .u8 t[] = {" + strings.Repeat("255,", syntax.MaxTokens/6-100) + "0};" + kernel(".local .b8 big[524289];"))
	}},

	{"registers", "more than 65536 registers", func() []byte {
		return []byte(header + kernel(strings.Repeat("neg.s32 a, a;", vm.MaxStatements-70000)+numbered("mov.b32 x%d, 1;", 66000)))
	}},
	{"local memory after loads", "local memory", func() []byte { return lateMistake("@p ld.global.v2.u32 {a, a}, [d+8];", 1, 8) }},
	{"local memory after products", "local memory", func() []byte {
		return lateMistake("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {f, f}, {f}, {f}, {f, f};", 1, 19)
	}},
	{"local memory after blocks", "local memory", func() []byte { return lateMistake("{ .reg .b32 b; l: }", 3, 0) }},
	{"local memory after everything", "local memory", func() []byte {
		variables := numbered(".global .u8 a%d;", syntax.MaxDeclarations-2)
		last := string(lateMistake("add.s32 a, a, 3;", 1, 4)[len(header):])
		return fatBinary(filled(variables+".func unused() {", "\tmad.lo.s32 \t%r1025, %r1024, 100, %r999;              \n", "}"+last), 1)
	}},
	{"shared memory after calls", "shared memory", func() []byte {
		return chain(250, strings.Repeat("add.s32 a, a, 3;", 1000), ".shared .b8 big[49153]; mov.u32 a, big;")
	}},
	{"shared memory after loops", "shared memory", func() []byte {
		const loops = vm.MaxStatements/3 - 16
		body := numbered("l%d: add.s32 a, a, 1;", loops) + numbered("@p bra l%d;", loops)
		return []byte(header + kernel(body+".shared .b8 big[49153]; mov.u32 a, big;"))
	}},
	{"shared memory after live registers", "shared memory", func() []byte {
		const live = 60000
		body := numbered("mov.b32 x%d, 1;", live) + numbered("l%[1]d: @p bra l%[1]d;", live) + numbered("add.s32 a, a, x%d;", live)
		return []byte(header + kernel(body+".shared .b8 big[49153]; mov.u32 a, big;"))
	}},
}

var tooDeep = strings.Repeat("{", syntax.MaxNesting+1) + strings.Repeat("}", syntax.MaxNesting+1)
