package proof

import (
	"encoding/binary"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/urgo-project/urgo/ur/driver"
)

// A family is the probes that one pattern stands for.
type family struct {
	// pattern is an instruction's name, in which each {x,y} gives both choices.
	pattern string
	// signature lists the types of the result and the operands. T is the name's last type,
	// U is the one before it, and W is twice as wide as T.
	signature string
	// body is PTX that computes %d from %a, %b, %c and %e, with OP for the name, .T for
	// its type and .B for as many bits. It may use the thread's index %i, the predicates %p and
	// %q, the words %x and %y, and 8 bytes at each of %global and %shared. If it is empty, it
	// is the instruction alone.
	body string
	// bound is nil unless the result is approximate.
	bound *bound
}

// A probe is a kernel in which each thread runs one instruction on its own operands.
type probe struct {
	family
	name     string
	result   valueType
	operands []valueType
}

var (
	choices   = regexp.MustCompile(`\{[^{}]*\}`)
	typeNames = regexp.MustCompile(`\.(pred|(bf|[bfsu])(8|16|32|64)(x2)?)\b`)
)

func expand(pattern string) (names []string) {
	at := choices.FindStringIndex(pattern)
	if at == nil {
		return []string{pattern}
	}
	for choice := range strings.SplitSeq(pattern[at[0]+1:at[1]-1], ",") {
		names = append(names, expand(pattern[:at[0]]+choice+pattern[at[1]:])...)
	}
	return names
}

func newProbe(f family, name string) *probe {
	types := typeNames.FindAllStringSubmatch(name, -1)
	last, before := valueType(types[len(types)-1][1]), valueType(types[max(len(types)-2, 0)][1])
	var signature []valueType
	for word := range strings.FieldsSeq(f.signature) {
		t, ok := map[string]valueType{"T": last, "U": before, "W": valueType(fmt.Sprint("b", 2*last.bits()))}[word]
		if !ok {
			t = valueType(word)
		}
		signature = append(signature, t)
	}
	p := &probe{family: f, name: name, result: signature[0], operands: signature[1:]}
	if p.body == "" {
		p.body = "OP %d, " + strings.Join(operandNames[:len(p.operands)], ", ") + ";"
	}
	instruction, _, _ := strings.Cut(name, " ") // the rest tells probes of one instruction apart
	p.body = strings.NewReplacer("OP", instruction, ".T", "."+string(last), ".B", fmt.Sprint(".b", 8*last.size())).Replace(p.body)
	return p
}

var operandNames = []string{"%a", "%b", "%c", "%e"}

// rowSize is the bytes of input for each thread.
const rowSize = 32

func (p *probe) threads() int {
	if len(p.operands) == 1 {
		return 160
	}
	return 544
}

func (p *probe) input() []byte {
	input := make([]byte, rowSize*p.threads())
	for operand, t := range p.operands {
		for i, value := range t.column(operand, len(p.operands), p.threads()) {
			binary.LittleEndian.PutUint64(input[i*rowSize+8*operand:], value&(1<<(8*t.size())-1))
		}
	}
	return input
}

// code returns the kernel after its name.
func (p *probe) code() string {
	var code strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&code, "\t"+format+"\n", args...) }
	code.WriteString("(.param .u64 out, .param .u64 in) {\n")
	line(".reg .b64 %%out, %%global; .reg .b32 %%i, %%x, %%y, %%shared; .reg .pred %%p, %%q;")
	line("mov.u32 %%i, %%tid.x; ld.param.u64 %%out, [out]; ld.param.u64 %%global, [in];")
	line("mad.wide.u32 %%global, %%i, %d, %%global; mad.wide.u32 %%out, %%i, %d, %%out;", rowSize, p.result.size())
	if strings.Contains(p.body, "%shared") {
		line(".shared .b64 slots[%d]; mov.u32 %%shared, slots; mad.lo.u32 %%shared, %%i, 8, %%shared;", p.threads())
	}
	for i, t := range p.operands {
		if t == "pred" {
			line(".reg .pred %s; ld.global.b32 %%x, [%%global+%d]; and.b32 %%x, %%x, 1; setp.ne.b32 %[1]s, %%x, 0;", operandNames[i], 8*i)
		} else {
			line(".reg .b%d %s; ld.global.b%[1]d %[2]s, [%%global+%d];", 8*t.size(), operandNames[i], 8*i)
		}
	}
	if p.result == "pred" {
		line(".reg .pred %%d; %s selp.b32 %%x, 1, 0, %%d; st.global.b32 [%%out], %%x;", p.body)
	} else {
		line(".reg .b%d %%d; %s st.global.b%[1]d [%%out], %%d;", 8*p.result.size(), p.body)
	}
	return code.String() + "}\n"
}

// Probes returns the probes, in modules of a size that a driver compiles quickly.
func Probes() []Suite {
	var cases []Case
	inputs := map[string][]byte{}
	for _, f := range slices.Concat(integerFamilies, floatFamilies, conversionFamilies(), sharingFamilies, videoFamilies) {
		for _, name := range expand(f.pattern) {
			p := newProbe(f, name)
			operands := fmt.Sprint(p.operands)
			if inputs[operands] == nil {
				inputs[operands] = p.input()
			}
			cases = append(cases, Case{
				Name: name, Kernel: fmt.Sprint("probe", len(cases)), Input: inputs[operands], OutputSize: p.result.size() * p.threads(),
				Grid: driver.Grid{Groups: [3]int{1, 1, 1}, GroupSize: [3]int{p.threads(), 1, 1}}, source: p.code(), probe: p,
			})
		}
	}
	return modules("probes", ".version 8.2\n.target sm_90\n.address_size 64\n", cases)
}

func modules(name, header string, cases []Case) (suites []Suite) {
	for part := range slices.Chunk(cases, 100) {
		ptx := []byte(header)
		for _, c := range part {
			ptx = fmt.Appendf(ptx, ".visible .entry %s%s", c.Kernel, c.source)
		}
		suites = append(suites, Suite{Name: fmt.Sprint(name, "-", len(suites)), PTX: ptx, Cases: part})
	}
	return suites
}

// compare lists the first threads whose results differ by more than the probe allows.
func (p *probe) compare(input, got, want []byte) error {
	const mostListed = 4
	var list strings.Builder
	wrong := 0
	for i := range p.threads() {
		var operands []uint64
		for operand := range p.operands {
			operands = append(operands, element(input, i*rowSize/8+operand, 8))
		}
		x, y := element(got, i, p.result.size()), element(want, i, p.result.size())
		if x == y || p.bound != nil && p.bound.allows(p.result, operands[0], x, y) {
			continue
		}
		wrong++
		if wrong <= mostListed {
			fmt.Fprintf(&list, "\n\t%#x: got %#x, want %#x", operands, x, y)
		}
	}
	if wrong == 0 {
		return nil
	}
	return fmt.Errorf("%s differs in %d of %d threads:%s", p.name, wrong, p.threads(), list.String())
}
