package vm

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// The probes load every operand from memory, so they meet no line and little to optimise.
// Random programs do. Each runs in whole warps, and then in a form that leaves no short cut
// but the formula: one thread to a block, no two instructions in a stretch, and no plain copy.

// recipes are instructions. A letter in braces is an operand, a capital the destination:
// h, w and q have 16, 32 and 64 bits, f and d are floating-point, p is a predicate, and n a
// small number. Parentheses enclose choices, and "T" stands for a width that they all share.
var recipes = []string{
	"(add|sub|mul.lo|mul.hi|min|max|div|rem).(s|u)T {T}, {t}, {t}", "(add|sub).sT {T}, {t}, {t}", "(and|or|xor).bT {T}, {t}, {t}",
	"mad.(lo|hi).(s|u)T {T}, {t}, {t}, {t}", "(neg.s|abs.s|not.b)T {T}, {t}", "mov.bT {T}, {t}", "mov.bT {T}, {t}",
	"(shl.b|shr.s|shr.u)T {T}, {t}, {n}", "(shl.b|shr.s|shr.u)T {T}, {t}, {w}", "selp.bT {T}, {t}, {t}, {p}",
	"mul.wide.(s|u)32 {Q}, {w}, {w}", "mad.wide.(s|u)16 {W}, {h}, {h}, {w}", "mad.wide.(s|u)32 {Q}, {w}, {w}, {q}",
	"cvt.(s|u)64.(s|u)T {Q}, {t}", "cvt.(s8|u8|s16|u16|s32|u32).(s|u)T {W}, {t}", "cvt.(s|u)16.(s8|u8|u32) {H}, {w}",
	"mov.b64 {Q}, <{w}, {w}>", "mov.b32 <{H}, _>, {w}", "mov.b64 <_, {W}>, {q}",
	"setp.(eq|ne|lt|le|gt|ge).(s|u)T {P}, {t}, {t}", "setp.(lt|ge).(and|or).sT {P}, {t}, {t}, !{p}",
	"(and|or|xor).pred {P}, {p}, {p}", "(not|mov).pred {P}, {p}",
	"(add|sub|mul|div).(rn|rz|rm|rp)(|.ftz).f32 {F}, {f}, {f}", "fma.(rn|rz|rm|rp)(|.ftz)(||.sat).f32 {F}, {f}, {f}, {f}",
	"(min|max|div.approx|div.full)(|.ftz).f32 {F}, {f}, {f}", "(neg|abs|rcp.rn|rcp.approx|sqrt.rp|sqrt.approx|rsqrt.approx)(|.ftz).f32 {F}, {f}",
	"(add|sub|mul|div).(rn|rz|rm|rp).f64 {D}, {d}, {d}", "fma.(rn|rz|rm|rp).f64 {D}, {d}, {d}, {d}", "(neg|abs|rcp.rz|rcp.rn|sqrt.rn|sqrt.rm).f64 {D}, {d}",
	"cvt.(rn|rz|rm|rp).f32.(s|u)32 {F}, {w}", "cvt.(rn|rm).f64.(s|u)32 {D}, {w}", "cvt(|.ftz).f64.f32 {D}, {f}", "cvt.(rn|rz|rm|rp)(|.ftz).f32.f64 {F}, {d}",
	"cvt.(rni|rzi|rmi|rpi)(|.ftz).s32.f32 {W}, {f}", "cvt.(rni|rzi|rmi|rpi)(|.ftz).f32.f32 {F}, {f}", "mov.b32 {F}, {w}",
	"cvt(|.ftz).sat.f32.f32 {F}, {f}", "(min|max).f64 {D}, {d}, {d}", "shf.(l|r).(wrap|clamp).b32 {W}, {w}, {w}, ({n}|{w})",
	"setp.(eq|lt|geu|nan)(|.ftz).f32 {P}, {f}, {f}", "setp.(ne|gt|leu|num).f64 {P}, {d}, {d}",
	"and.b64 %at, {q}, 0x3f8; add.u64 %at, %at, %table; ld.global.(u8|s8|s16|u32|s32|u64) {Q}, [%at]",
	"and.b32 %i, {w}, 0xff; mad.wide.u32 %at, %i, 4, %table; ld.global.f32 {F}, [%at]",
	"and.b32 %i, {w}, 0x7f; mad.wide.u32 %at, %i, 8, %table; ld.f64 {D}, [%at]",
	"st.local.u32 [%own+(0|4)], {w}", "ld.local.u32 {W}, [%own+(0|4)]",
}

var (
	choices     = regexp.MustCompile(`\([^)]*\)`)
	placeholder = regexp.MustCompile(`\{.\}`)
	widthOf     = map[byte]int{'h': 16, 'w': 32, 'q': 64, 'f': 32, 'd': 64}
	edgeValues  = []int64{0, 1, 2, 3, 4, 7, 15, 16, 31, 32, 33, 255, -1, -4, -16, -32, 0x7ff0, 0xfff8, 1 << 27, math.MaxInt32 - 20, 1<<32 - 9, 1 << 32, 1 << 58, math.MaxInt64 - 9}
)

const (
	kinds          = "hwqfdp"
	lastingPerKind = 3
	tableSize      = 1024
	resultSize     = 8 * lastingPerKind * len(kinds)
)

// An author writes a random program.
type author struct {
	*rand.Rand
	lines []string
	local map[byte][]string // registers that only the code since the last label or branch has set
	names int
}

func oneOf[T any](a *author, from []T) T { return from[a.IntN(len(from))] }

func (a *author) lasting(kind byte) string {
	return fmt.Sprintf("%%%c%d", kind, a.IntN(lastingPerKind))
}

func (a *author) source(kind byte) string {
	switch {
	case kind == 'n':
		return fmt.Sprint(oneOf(a, []int{0, 1, 2, 4, 5, 16, 31, 32, 64}))
	case strings.ContainsRune("hwq", rune(kind)) && a.IntN(3) == 0:
		return fmt.Sprint(oneOf(a, edgeValues))
	case len(a.local[kind]) > 0 && a.IntN(3) > 0:
		return oneOf(a, a.local[kind])
	default:
		return a.lasting(kind)
	}
}

func (a *author) instruction() {
	kind := oneOf(a, []byte("hwwqq"))
	text := choices.ReplaceAllStringFunc(oneOf(a, recipes), func(list string) string { return oneOf(a, strings.Split(list[1:len(list)-1], "|")) })
	text = strings.NewReplacer("{T}", "{"+strings.ToUpper(string(kind))+"}", "{t}", "{"+string(kind)+"}", "T", fmt.Sprint(widthOf[kind])).Replace(text)
	guard, fresh := "", ""
	if !strings.Contains(text, ";") && a.IntN(8) == 0 {
		guard = "@" + oneOf(a, []string{"", "!"}) + a.source('p') + " "
	}
	text = placeholder.ReplaceAllStringFunc(text, func(operand string) string {
		switch kind := operand[1] | ' '; {
		case kind == operand[1]:
			return a.source(kind)
		case guard == "" && a.IntN(2) == 0:
			a.names++
			fresh = fmt.Sprintf("%%%c%d", kind, lastingPerKind+a.names)
			return fresh
		case len(a.local[kind]) > 0 && a.IntN(4) == 0:
			return oneOf(a, a.local[kind])
		default:
			return a.lasting(kind)
		}
	})
	a.lines = append(a.lines, guard+strings.NewReplacer("<", "{", ">", "}").Replace(text)+";")
	if fresh != "" {
		a.local[fresh[1]] = append(a.local[fresh[1]], fresh)
	}
}

// section writes instructions, which some threads may skip, or run more often than others.
func (a *author) section(name string) {
	var last string
	switch a.IntN(4) {
	case 0:
		a.lines, last = append(a.lines, fmt.Sprintf("@%s bra %s;", a.lasting('p'), name)), name+":"
	case 1:
		a.lines = append(a.lines, fmt.Sprintf("and.b32 %%left, %s, 3;", a.lasting('w')), name+":")
		last = "sub.s32 %left, %left, 1; setp.gt.s32 %more, %left, 0; @%more bra " + name + ";"
	}
	a.local = map[byte][]string{}
	for range 2 + a.IntN(10) {
		a.instruction()
	}
	a.lines = append(a.lines, last)
}

// randomProgram returns both forms. The threads' indices are %x and %y.
func randomProgram(seed uint64) (together, alone string) {
	a := &author{Rand: rand.New(rand.NewPCG(seed, 14))}
	var declarations, results string
	for k, kind := range []byte(kinds) {
		width := fmt.Sprintf("b%d", widthOf[kind])
		if kind == 'p' {
			width = "pred"
		}
		declarations += fmt.Sprintf(".reg .%s %%%c<99>;", width, kind)
		for i := range lastingPerKind {
			name, at := fmt.Sprintf("%%%c%d", kind, i), 8*(k*lastingPerKind+i)
			a.lines = append(a.lines, fmt.Sprintf("cvt.u64.u32 %%at, %s; mad.lo.u64 %%at, %%at, %d, %d;",
				oneOf(a, []string{"%x", "%x", "%y", "%n"}), oneOf(a, edgeValues[:a.IntN(len(edgeValues))+1]), oneOf(a, edgeValues)))
			switch kind {
			case 'p':
				a.lines = append(a.lines, "setp.lt.s64 "+name+", %at, 40;")
				results += fmt.Sprintf("selp.b32 %%i, 1, 0, %s; st.b32 [%%out+%d], %%i;", name, at)
				continue
			case 'f', 'd':
				a.lines = append(a.lines, fmt.Sprintf("and.b64 %%at, %%at, 127; mad.lo.u64 %%at, %%at, 8, %%table; ld.%s %s, [%%at];", width, name))
			default:
				a.lines = append(a.lines, fmt.Sprintf("cvt.u%d.u64 %s, %%at;", widthOf[kind], name))
			}
			results += fmt.Sprintf("st.%s [%%out+%d], %s;", width, at, name)
		}
	}
	for i := range 1 + a.IntN(4) {
		a.section(fmt.Sprint("section", i))
	}
	build := func(index, count, code string) string {
		return fmt.Sprintf(`.entry k(.param .u64 data) { %s .reg .b32 %%x, %%y, %%n, %%i, %%left; .reg .b64 %%at, %%table, %%out, %%own; .reg .pred %%more, %%yes;
			.local .align 8 .b8 own[8]; mov.u64 %%own, own; st.local.u64 [own], 5; ld.param.u64 %%table, [data]; setp.ne.u64 %%yes, %%table, 0;
			mov.u32 %%x, %[2]s.x; mov.u32 %%y, %[2]s.y; mad.lo.u32 %%n, %%y, %[3]s.x, %%x; mad.wide.u32 %%out, %%n, %d, %%table; add.u64 %%out, %%out, %d;
			%s %s }`, declarations, index, count, resultSize, tableSize, code, results)
	}
	code := strings.Join(a.lines, "\n")
	return build("%tid", "%ntid", code), build("%ctaid", "%nctaid", strings.NewReplacer("\nmov", "\n@%yes mov", ";", "; nanosleep.u32 0;").Replace(code))
}

// table holds doubles, whose halves are singles, that arithmetic treats specially.
func table() (data []byte) {
	random := rand.New(rand.NewPCG(1, 2))
	singles := []uint64{0, 1, 0x7fffff, 0x800000, 0x800001, 0x3f000000, 0x3f7fffff, 0x3f800000, 0x3fc00000, 0x4f000000, 0x7e800001, 0x7f7fffff, 0x7f800000, 0x7f800001, 0x7fc00002}
	uppers := []uint64{0, 0x100000, 0x380fffff, 0x38100000, 0x3ff00000, 0x47efffff, 0x7fefffff, 0x7ff00000, 0x7ff00001, 0x7ff80002}
	for range tableSize / 8 {
		value := uppers[random.IntN(len(uppers))]<<32 | singles[random.IntN(len(singles))] | random.Uint64()&(1<<63|1<<31)
		data = binary.LittleEndian.AppendUint64(data, choose(random.IntN(4) == 0, random.Uint64(), value))
	}
	return data
}

// windowed is flat memory that is all open to direct access.
type windowed struct{ *flat }

func (m windowed) Window(Access, uint64) (uint64, []byte) { return flatBase, m.data }

func TestShortCutsChangeNoResult(t *testing.T) {
	for seed := range uint64(300) {
		checkShortCuts(t, seed)
	}
}

func FuzzShortCuts(f *testing.F) { f.Fuzz(checkShortCuts) }

func checkShortCuts(t *testing.T, seed uint64) {
	shape := [][3]int{{64, 1, 1}, {16, 3, 1}, {16, 2, 1}, {8, 4, 1}, {41, 1, 1}}[seed%5]
	run := func(text string, whole bool) []byte {
		k, memory, err := decode(text)
		if err != nil {
			t.Fatalf("seed %d: %v\n%s", seed, err, text)
		}
		memory.data = append(table(), make([]byte, volume(shape)*resultSize)...)
		launch := memory.launch(1, 1)
		launch.Grid = shape
		if whole {
			launch.Grid, launch.Block, launch.Memory = launch.Block, shape, func(context.Context) Memory { return windowed{memory} }
		}
		if err := k.Run(t.Context(), launch); err != nil {
			t.Fatalf("seed %d: %v\n%s", seed, err, text)
		}
		return memory.data[tableSize:]
	}
	together, alone := randomProgram(seed)
	got, want := run(together, true), run(alone, false)
	for at := 0; at < len(got); at += 8 {
		if slot := at % resultSize / 8; !slices.Equal(got[at:at+8], want[at:at+8]) {
			t.Fatalf("seed %d: thread %d of %v has %#x in %%%c%d, not %#x\n%s", seed, at/resultSize, shape,
				littleEndian(got[at:]), kinds[slot/lastingPerKind], slot%lastingPerKind, littleEndian(want[at:]), together)
		}
	}
}

// revocable is memory that is freed once a kernel has read the flag in its second word.
type revocable struct {
	*flat
	freed bool
}

var errFreed = errors.New("the memory is freed")

func (m *revocable) Window(access Access, _ uint64) (uint64, []byte) {
	if m.freed || access != Write {
		return 0, nil
	}
	return flatBase, m.data
}

func (m *revocable) Load(_ uint64, value []byte) error {
	m.freed = true
	binary.LittleEndian.PutUint32(value, 1)
	return nil
}

func (m *revocable) Update(uint64, int, func(uint64) uint64) (uint64, error) {
	m.freed = true
	return 1, nil
}

func (*revocable) Store(uint64, []byte) error { return errFreed }

func TestARememberedAllocationIsCheckedAgain(t *testing.T) {
	const once, forEver = " add.u32 %r2, %r2, 1; setp.lt.u32 %p1, %r2, 2; @%p1 bra top;", " bra top;"
	for _, rest := range []string{
		"ld.volatile.u32 %r1, [%rd0+4];" + once, "ld.u32 %r1, [%rd0+4]; membar.gl;" + once, "atom.exch.b32 %r1, [%rd0+4], 0;" + once,
		"ld.u32 %r1, [%rd0+4];" + forEver, "ld.u32 %r1, [%rd0+4]; bar.sync 0;" + forEver,
	} {
		k, memory, err := decode(kernel("mov.u32 %r2, 0; top: st.u32 [%rd1], 0;" + rest))
		if err != nil {
			t.Fatal(err)
		}
		launch := memory.launch(1, warpSize)
		launch.Memory = func(context.Context) Memory { return &revocable{flat: memory} }
		NewWithT(t).Expect(k.Run(t.Context(), launch)).To(MatchError(errFreed), rest)
	}
}
