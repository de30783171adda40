package image

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unsafe"

	"github.com/urgo-project/urgo/internal/ptx/lex"
	"github.com/urgo-project/urgo/internal/round"
)

const byteOrderMark = "\xef\xbb\xbf"

func isPTX(data []byte) bool {
	return newLexer(bytes.TrimPrefix(data, []byte(byteOrderMark))).Is(".version")
}

// newLexer reads text in place, so a token must be cloned to outlive the call.
func newLexer(text []byte) *lex.Lexer {
	return lex.New(unsafe.String(unsafe.SliceData(text), len(text)))
}

// ptxScanner reads a module's target and the signatures of its kernels. Of the
// rest it checks only that the braces balance.
type ptxScanner struct {
	*lex.Lexer
	paramBase int
	target    sm
	kernels   []Kernel
	params    int // of all the kernels
}

// readPTX lays parameters out as they will be on a device of the given
// architecture, if that is one of NVIDIA's.
func readPTX(data []byte, arch string) (*Module, error) {
	text := bytes.TrimRight(bytes.TrimPrefix(data, []byte(byteOrderMark)), "\x00")
	p := ptxScanner{Lexer: newLexer(text)}
	p.Limit(MaxOuterTokens)
	if device, ok := parseSM(arch); ok {
		p.paramBase = device.paramBase()
	}
	if i := bytes.IndexByte(text, 0); i >= 0 {
		p.FailAt(1+bytes.Count(text[:i], []byte{'\n'}), "a NUL byte would end the text early")
	}
	for !p.Done() {
		switch {
		case p.Accept(".target"):
			p.scanTarget()
		case p.Accept(".entry"):
			p.scanEntry()
		case p.Is("{"):
			p.SkipBlock()
		case p.Is("}"):
			p.Fail("} closes nothing")
		default:
			p.Advance()
		}
	}
	if p.Err() != nil {
		return nil, p.Err()
	}
	if p.target == (sm{}) {
		return nil, errors.New("no .target names an architecture")
	}
	return &Module{Format: PTX, Arch: p.target.String(), Data: text[:len(text):len(text)], Kernels: p.kernels}, nil
}

// scanTarget keeps the newest architecture: a module may raise its target.
func (p *ptxScanner) scanTarget() {
	for more := true; more; more = p.Accept(",") {
		if target, ok := parseSM(p.Token()); ok && target.number >= p.target.number {
			p.target = target
		}
		p.Advance()
	}
}

// scanEntry reads a kernel up to its body. One with no body is defined elsewhere.
func (p *ptxScanner) scanEntry() {
	k := Kernel{Name: strings.Clone(p.Name("a kernel's name"))}
	if p.Accept("(") && !p.Accept(")") {
		k.Params = p.scanParams()
	}
	for !p.Is("{") {
		switch {
		case p.Done(), p.Is("}"), p.Is(".entry"), p.Is(".func"):
			p.Unexpected(fmt.Sprintf("the body of kernel %q", k.Name))
			return
		case p.Accept(";"):
			return
		case p.Accept(".maxntid"):
			p.Check(k.setGroupSize(p.shape(), false))
		case p.Accept(".reqntid"):
			p.Check(k.setGroupSize(p.shape(), true))
		case p.Accept(".pragma"): // its semicolon does not end the kernel
			for !p.Done() && !p.Is("{") && !p.Accept(";") {
				p.Advance()
			}
		default:
			p.Advance()
		}
	}
	p.Check(checkLimit("number of kernels", uint64(len(p.kernels))+1, MaxKernels))
	p.kernels = append(p.kernels, k)
}

func (p *ptxScanner) scanParams() []Param {
	var params []Param
	end := 0
	for more := true; more; more = p.Accept(",") {
		size, alignment := p.scanParam()
		offset := round.Up(p.paramBase+end, alignment) - p.paramBase
		end = offset + size
		p.Check(checkLimit("size of the parameters", uint64(end), MaxParamBytes))
		p.Check(checkLimit("number of parameters", uint64(len(params))+1, MaxParams))
		p.params++
		p.Check(checkLimit("number of parameters of all kernels", uint64(p.params), MaxModuleParams))
		params = append(params, nvidiaParam(offset, size))
	}
	p.Expect(")")
	return params
}

// scanParam reads a declaration such as ".param .align 8 .b8 name[24]".
func (p *ptxScanner) scanParam() (size, alignment int) {
	p.Expect(".param")
	alignment = 1
	typed, pointer := false, false
	for p.AtDirective() {
		if n, ok := lex.TypeSize(p.Token()); ok {
			size, alignment, typed = n, max(alignment, n), true
			p.Advance()
			continue
		}
		if !p.Accept(".align") {
			pointer = pointer || p.Is(".ptr")
			p.Advance()
			continue
		}
		// After .ptr, the alignment is that of the memory pointed to.
		if n := p.number("an alignment", MaxParamBytes); n&(n-1) != 0 {
			p.Check(fmt.Errorf("alignment %d is not a power of two", n))
		} else if !pointer {
			alignment = max(alignment, n)
		}
	}
	if !typed {
		p.Unexpected("a parameter's type")
	}
	p.Name("a parameter's name")
	if p.Accept("[") {
		size *= p.number("an array's length", MaxParamBytes)
		p.Expect("]")
	}
	return size, alignment
}

// shape reads one to three dimensions.
func (p *ptxScanner) shape() [3]uint64 {
	shape := [3]uint64{1, 1, 1}
	for i := range shape {
		shape[i] = uint64(p.number("a group size", maxThreads))
		if !p.Accept(",") {
			break
		}
	}
	return shape
}

// number reads a positive integer. After an error it returns 1.
func (p *ptxScanner) number(what string, limit uint64) int {
	n, ok := p.Integer()
	if !ok || n == 0 {
		p.Unexpected(what)
	}
	p.Check(checkLimit(what, n, limit))
	if p.Err() != nil {
		return 1
	}
	p.Advance()
	return int(n)
}
