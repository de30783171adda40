// Package lex cuts PTX into tokens. It stands alone so that a program which only reads
// the signatures of kernels links neither the parser nor the executor.
package lex

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
)

// Lexer yields words, numbers, strings and single other bytes. A dot begins a word, so
// ".param.u64" is two. The first error ends the text. A copy resumes from the same place.
type Lexer struct {
	text  []byte
	token []byte // empty at the end
	start int    // offset of token
	line  int    // of token
	err   error
}

// New returns a lexer at the first token of text.
func New(text []byte) *Lexer {
	l := &Lexer{text: text, line: 1}
	l.Advance()
	return l
}

// Token returns the present token, which is empty at the end.
func (l *Lexer) Token() []byte { return l.token }

// Line returns the token's line, counted from 1.
func (l *Lexer) Line() int { return l.line }

// Err returns the first error.
func (l *Lexer) Err() error { return l.err }

// Done reports whether the text has ended.
func (l *Lexer) Done() bool { return len(l.token) == 0 }

// Is reports whether the token is the given one.
func (l *Lexer) Is(token string) bool { return string(l.token) == token }

// AtDirective reports whether the token begins with a dot.
func (l *Lexer) AtDirective() bool { return len(l.token) > 1 && l.token[0] == '.' }

// AtNumber reports whether the token begins with a digit.
func (l *Lexer) AtNumber() bool { return !l.Done() && isDigit(l.token[0]) }

// AtName reports whether the token is an identifier.
func (l *Lexer) AtName() bool { return !l.Done() && isWordByte(l.token[0]) && !l.AtNumber() }

// Accept moves past the token if it is the given one.
func (l *Lexer) Accept(token string) bool {
	if !l.Is(token) {
		return false
	}
	l.Advance()
	return true
}

// Expect moves past the token, which must be the given one.
func (l *Lexer) Expect(token string) {
	if !l.Accept(token) {
		l.Unexpected(strconv.Quote(token))
	}
}

// Take returns the token and moves past it.
func (l *Lexer) Take() string {
	token := string(l.token)
	l.Advance()
	return token
}

// Name takes an identifier.
func (l *Lexer) Name(what string) string {
	if !l.AtName() {
		l.Unexpected(what)
	}
	return l.Take()
}

// Integer returns the token's value, if it is an integer.
func (l *Lexer) Integer() (uint64, bool) {
	n, err := strconv.ParseUint(strings.TrimSuffix(string(l.token), "U"), 0, 64)
	return n, err == nil
}

// SkipBlock moves past the brace at hand and what it encloses.
func (l *Lexer) SkipBlock() {
	opening := l.line
	for depth := 0; !l.Done(); l.Advance() {
		if l.Is("{") {
			depth++
		} else if l.Is("}") {
			depth--
		}
		if depth == 0 {
			l.Advance()
			return
		}
	}
	l.FailAt(opening, "{ is never closed")
}

// FailAt records an error on a line.
func (l *Lexer) FailAt(line int, format string, args ...any) {
	if l.err == nil {
		l.err = fmt.Errorf("line %d: %w", line, fmt.Errorf(format, args...))
	}
	l.token = nil
}

// Fail records an error at the token.
func (l *Lexer) Fail(format string, args ...any) { l.FailAt(l.line, format, args...) }

// Check records err, if there is one, at the token.
func (l *Lexer) Check(err error) {
	if err != nil {
		l.Fail("%w", err)
	}
}

// Unexpected records that the token should have been what is described.
func (l *Lexer) Unexpected(want string) {
	if l.Done() {
		l.Fail("truncated: want %s", want)
	} else {
		l.Fail("want %s, found %.40q", want, l.token)
	}
}

// Advance moves to the next token.
func (l *Lexer) Advance() {
	for l.skip(len(l.token)); l.err == nil && l.start < len(l.text); {
		rest := l.text[l.start:]
		switch c := rest[0]; {
		case c == ' ', '\t' <= c && c <= '\r':
			l.skip(1)
		case c == '#', hasPrefix(rest, "//"): // '#' begins a preprocessor's line marker
			line, _, _ := bytes.Cut(rest, []byte{'\n'})
			l.start += len(line)
		case hasPrefix(rest, "/*"):
			l.skip(l.enclosed("/*", "*/", "comment"))
		case c == '"': // PTX strings have no escapes
			l.token = rest[:l.enclosed(`"`, `"`, "string")]
			return
		default:
			l.token = rest[:tokenLength(rest)]
			return
		}
	}
	l.token = nil
}

func (l *Lexer) skip(n int) {
	for _, c := range l.text[l.start : l.start+n] {
		if c == '\n' {
			l.line++
		}
	}
	l.start += n
}

// enclosed returns the length of the comment or string that begins at start.
func (l *Lexer) enclosed(opening, closing, what string) int {
	n := bytes.Index(l.text[l.start+len(opening):], []byte(closing))
	if n < 0 {
		l.Fail("the %s is never closed", what)
		return 0
	}
	return len(opening) + n + len(closing)
}

func tokenLength(text []byte) int {
	first := text[0]
	if first != '.' && !isWordByte(first) {
		return 1
	}
	// The letter e is a digit in "0x1e+2", and begins an exponent in "1.5e+2".
	decimal := isDigit(first) && (len(text) < 2 || !strings.ContainsRune("xXfFdD", rune(text[1])))
	n := 1
	for ; n < len(text); n++ {
		switch c := text[n]; {
		case isWordByte(c):
		case decimal && c == '.' && n+1 < len(text) && (isDigit(text[n+1]) || !isWordByte(text[n+1])):
		case decimal && (c == '+' || c == '-') && text[n-1]|0x20 == 'e':
		case first == '.' && hasPrefix(text[n:], "::"): // as in ".shared::cta"
			n++
		default:
			return n
		}
	}
	return n
}

func hasPrefix(text []byte, prefix string) bool { return bytes.HasPrefix(text, []byte(prefix)) }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isWordByte(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || isDigit(c) || c == '_' || c == '$' || c == '%'
}

// TypeSize returns the size in bytes of the type that a word such as ".u32" names.
// Predicates and references to textures have size 0.
func TypeSize(word string) (size int, ok bool) {
	switch word {
	case ".pred", ".texref", ".surfref", ".samplerref":
		return 0, true
	case ".b8", ".s8", ".u8":
		return 1, true
	case ".b16", ".s16", ".u16", ".f16", ".bf16":
		return 2, true
	case ".b32", ".s32", ".u32", ".f32", ".f16x2", ".bf16x2":
		return 4, true
	case ".b64", ".s64", ".u64", ".f64":
		return 8, true
	case ".b128":
		return 16, true
	default:
		return 0, false
	}
}
