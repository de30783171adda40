package image

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

const byteOrderMark = "\xef\xbb\xbf"

func isPTX(data []byte) bool {
	return newLexer(bytes.TrimPrefix(data, []byte(byteOrderMark))).is(".version")
}

// ptxScanner reads a module's target and the signatures of its kernels. Of the
// rest it checks only that the braces balance.
type ptxScanner struct {
	*lexer
	paramBase int
	target    sm
	kernels   []Kernel
}

// readPTX lays parameters out as they will be on a device of the given
// architecture, if that is one of NVIDIA's.
func readPTX(data []byte, arch string) (*Module, error) {
	text := bytes.TrimRight(bytes.TrimPrefix(data, []byte(byteOrderMark)), "\x00")
	p := ptxScanner{lexer: newLexer(text)}
	if device, ok := parseSM(arch); ok {
		p.paramBase = device.paramBase()
	}
	if i := bytes.IndexByte(text, 0); i >= 0 {
		p.failAt(i, errors.New("a NUL byte would end the text early"))
	}
	for !p.done() {
		switch {
		case p.accept(".target"):
			p.scanTarget()
		case p.accept(".entry"):
			p.scanEntry()
		case p.is("{"):
			p.skipBlock()
		case p.is("}"):
			p.check(errors.New("} closes nothing"))
		default:
			p.advance()
		}
	}
	if p.err != nil {
		return nil, p.err
	}
	if p.target == (sm{}) {
		return nil, errors.New("no .target names an architecture")
	}
	return &Module{Format: PTX, Arch: p.target.String(), Data: text[:len(text):len(text)], Kernels: p.kernels}, nil
}

// scanTarget keeps the newest architecture: a module may raise its target.
func (p *ptxScanner) scanTarget() {
	for more := true; more; more = p.accept(",") {
		if target, ok := parseSM(string(p.token)); ok && target.number >= p.target.number {
			p.target = target
		}
		p.advance()
	}
}

func (p *ptxScanner) skipBlock() {
	opening := p.start
	for depth := 0; !p.done(); p.advance() {
		if p.is("{") {
			depth++
		} else if p.is("}") {
			depth--
		}
		if depth == 0 {
			p.advance()
			return
		}
	}
	p.failAt(opening, errors.New("{ is never closed"))
}

// scanEntry reads a kernel up to its body. One with no body is defined elsewhere.
func (p *ptxScanner) scanEntry() {
	k := Kernel{Name: p.identifier("a kernel's name")}
	if p.accept("(") && !p.accept(")") {
		k.Params = p.scanParams()
	}
	for !p.is("{") {
		switch {
		case p.done(), p.is("}"), p.is(".entry"), p.is(".func"):
			p.unexpected(fmt.Sprintf("the body of kernel %q", k.Name))
			return
		case p.accept(";"):
			return
		case p.accept(".maxntid"):
			p.check(k.setGroupSize(p.shape(), false))
		case p.accept(".reqntid"):
			p.check(k.setGroupSize(p.shape(), true))
		case p.accept(".pragma"): // its semicolon does not end the kernel
			for !p.done() && !p.is("{") && !p.accept(";") {
				p.advance()
			}
		default:
			p.advance()
		}
	}
	p.check(checkLimit("number of kernels", uint64(len(p.kernels))+1, MaxKernels))
	p.kernels = append(p.kernels, k)
}

func (p *ptxScanner) scanParams() []Param {
	var params []Param
	end := 0
	for more := true; more; more = p.accept(",") {
		size, alignment := p.scanParam()
		offset := alignUp(p.paramBase+end, alignment) - p.paramBase
		end = offset + size
		p.check(checkLimit("size of the parameters", uint64(end), MaxParamBytes))
		p.check(checkLimit("number of parameters", uint64(len(params))+1, MaxParams))
		params = append(params, nvidiaParam(offset, size))
	}
	p.expect(")")
	return params
}

// scanParam reads a declaration such as ".param .align 8 .b8 name[24]".
func (p *ptxScanner) scanParam() (size, alignment int) {
	p.expect(".param")
	alignment = 1
	typed, pointer := false, false
	for hasPrefix(p.token, ".") {
		if n, ok := ptxTypeSize(string(p.token)); ok {
			size, alignment, typed = n, max(alignment, n), true
			p.advance()
			continue
		}
		if !p.accept(".align") {
			pointer = pointer || p.is(".ptr")
			p.advance()
			continue
		}
		// After .ptr, the alignment is that of the memory pointed to.
		if n := p.number("an alignment", MaxParamBytes); n&(n-1) != 0 {
			p.check(fmt.Errorf("alignment %d is not a power of two", n))
		} else if !pointer {
			alignment = max(alignment, n)
		}
	}
	if !typed {
		p.unexpected("a parameter's type")
	}
	p.identifier("a parameter's name")
	if p.accept("[") {
		size *= p.number("an array's length", MaxParamBytes)
		p.expect("]")
	}
	return size, alignment
}

func ptxTypeSize(name string) (int, bool) {
	switch name {
	case ".texref", ".surfref", ".samplerref":
		return 0, true
	case ".b8", ".s8", ".u8":
		return 1, true
	case ".b16", ".s16", ".u16", ".f16":
		return 2, true
	case ".b32", ".s32", ".u32", ".f32":
		return 4, true
	case ".b64", ".s64", ".u64", ".f64":
		return 8, true
	case ".b128":
		return 16, true
	default:
		return 0, false
	}
}

// shape reads one to three dimensions.
func (p *ptxScanner) shape() [3]uint64 {
	shape := [3]uint64{1, 1, 1}
	for i := range shape {
		shape[i] = uint64(p.number("a group size", maxThreads))
		if !p.accept(",") {
			break
		}
	}
	return shape
}

// number reads a positive integer. After an error it returns 1.
func (p *ptxScanner) number(what string, limit uint64) int {
	n, err := strconv.ParseUint(strings.TrimSuffix(string(p.token), "U"), 0, 64)
	if err != nil || n == 0 {
		p.unexpected(what)
	}
	if p.check(checkLimit(what, n, limit)); p.err != nil {
		return 1
	}
	p.advance()
	return int(n)
}

func (p *ptxScanner) identifier(what string) string {
	if p.done() || !isWordByte(p.token[0]) {
		p.unexpected(what)
	}
	name := string(p.token)
	p.advance()
	return name
}

func (p *ptxScanner) expect(token string) {
	if !p.accept(token) {
		p.unexpected(strconv.Quote(token))
	}
}
