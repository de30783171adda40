// Package lex cuts PTX into tokens. It stands alone so that a program which only reads
// the signatures of kernels links neither the parser nor the executor.
package lex

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// MaxTokenSize is the most bytes in a name, a number or a string. Errors quote them.
const MaxTokenSize = 1 << 20

// Lexer yields words, numbers, strings and single other bytes. A dot begins a word, so
// ".param.u64" is two. The first error ends the text. A copy resumes from the same place.
//
// Tokens are parts of the text, so reading them allocates nothing.
type Lexer struct {
	text       string
	start, end int // of the token, which is empty at the end of the text
	line       int // of end
	tokens     int // so far
	limit      int // on tokens
	err        error
}

// New returns a lexer at the first token of text.
func New(text string) *Lexer {
	l := &Lexer{text: text, line: 1, limit: math.MaxInt}
	l.Advance()
	return l
}

// Limit makes it an error to read more than n tokens and comments. [Lexer.SkipBlock] does not count any.
func (l *Lexer) Limit(n int) { l.limit = n }

// Charge counts the token as n more, because it takes that much longer to read.
func (l *Lexer) Charge(n int) { l.tokens += n }

// Token returns the present token, which is empty at the end.
func (l *Lexer) Token() string { return l.text[l.start:l.end] }

// Line returns the token's line, counted from 1.
func (l *Lexer) Line() int { return l.line }

// Err returns the first error.
func (l *Lexer) Err() error { return l.err }

// Done reports whether the text has ended.
func (l *Lexer) Done() bool { return l.start == l.end }

// Is reports whether the token is the given one, which must not be empty.
func (l *Lexer) Is(token string) bool {
	// Most answers follow from the length and the first byte, without a call.
	return l.end-l.start == len(token) && l.text[l.start] == token[0] && (len(token) == 1 || l.Token() == token)
}

// AtDirective reports whether the token begins with a dot.
func (l *Lexer) AtDirective() bool { return l.end-l.start > 1 && l.text[l.start] == '.' }

// AtNumber reports whether the token begins with a digit.
func (l *Lexer) AtNumber() bool { return !l.Done() && classes[l.text[l.start]] == digit }

// AtName reports whether the token is an identifier.
func (l *Lexer) AtName() bool { return !l.Done() && classes[l.text[l.start]] == letter }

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
	token := l.Token()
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
	token := strings.TrimSuffix(l.Token(), "U")
	if n, ok := shortDecimal(token); ok {
		return n, true
	}
	n, err := strconv.ParseUint(token, 0, 64)
	return n, err == nil
}

// shortDecimal is the fast way for nearly all integers.
func shortDecimal(token string) (n uint64, ok bool) {
	if len(token) == 0 || len(token) > 19 || len(token) > 1 && token[0] == '0' {
		return 0, false
	}
	for i := range len(token) {
		if classes[token[i]] != digit {
			return 0, false
		}
		n = 10*n + uint64(token[i]-'0')
	}
	return n, true
}

// SkipBlock moves past the brace at hand and what it encloses. It looks only for braces,
// comments and strings, which is several times faster than cutting tokens.
func (l *Lexer) SkipBlock() {
	if !l.Is("{") {
		l.Unexpected(`"{"`)
		return
	}
	opening, text := l.line, l.text
	for i, depth := l.end, 1; i < len(text); {
		c := text[i]
		if classes[c] < newline {
			i++
			continue
		}
		switch c {
		case '\n':
			l.line++
		case '{':
			depth++
		case '}':
			depth--
			if depth == 0 {
				l.end = i + 1
				l.Advance()
				return
			}
		default:
			i = max(l.aside(i), i+1)
			continue
		}
		i++
	}
	l.FailAt(opening, "{ is never closed")
}

// FailAt records an error on a line.
func (l *Lexer) FailAt(line int, format string, args ...any) {
	if l.err == nil {
		l.err = fmt.Errorf("line %d: %w", line, fmt.Errorf(format, args...))
	}
	l.start, l.end = len(l.text), len(l.text)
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
		l.Fail("want %s, found %.40q", want, l.Token())
	}
}

// A class says what a byte can begin or be part of.
type class uint8

const (
	other class = iota
	space
	dot
	letter // also "_", "$" and "%"
	digit
	newline
	brace
	opener // of a comment or a string, perhaps
)

var classes = func() (table [256]class) {
	for class, members := range map[class]string{
		space: " \t\v\f\r", dot: ".", digit: "0123456789", newline: "\n", brace: "{}", opener: `/#"`,
		letter: "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_$%",
	} {
		for _, c := range members {
			table[c] = class
		}
	}
	return table
}()

func isWordByte(c byte) bool { return classes[c]-letter <= digit-letter }

// Advance moves to the next token.
func (l *Lexer) Advance() {
	text := l.text
	for start := l.end; start < len(text); {
		end := start + 1
		switch classes[text[start]] {
		case newline:
			l.line++
			fallthrough
		case space:
			start++
			continue
		case letter:
			end = wordEnd(text, end)
		case dot:
			for end = wordEnd(text, end); strings.HasPrefix(text[end:], "::"); { // as in ".shared::cta"
				end = wordEnd(text, end+2)
			}
		case digit:
			end = numberEnd(text, start)
		case opener:
			if past := l.aside(start); text[start] == '"' && l.err == nil {
				end = past
			} else if past > start {
				l.tokens++
				if l.tokens > l.limit {
					l.refuse()
					return
				}
				start = past
				continue
			}
		default:
		}
		l.start, l.end = start, end
		l.tokens++
		if l.tokens > l.limit || end-start > MaxTokenSize {
			l.refuse()
		}
		return
	}
	l.start, l.end = len(text), len(text)
}

func (l *Lexer) refuse() {
	if l.tokens > l.limit {
		l.Fail("there are more tokens than the limit of %d", l.limit)
	} else {
		l.Fail("%.40q is longer than the limit of %d bytes", l.Token(), MaxTokenSize)
	}
}

// aside returns the end of the comment or string at start, or else start.
func (l *Lexer) aside(start int) int {
	switch rest := l.text[start:]; {
	case rest[0] == '#', strings.HasPrefix(rest, "//"): // '#' begins a preprocessor's line marker
		if n := strings.IndexByte(rest, '\n'); n >= 0 {
			return start + n
		}
		return len(l.text)
	case rest[0] == '"': // PTX strings have no escapes
		return l.enclosed(start+1, `"`, "string")
	case strings.HasPrefix(rest, "/*"):
		return l.enclosed(start+2, "*/", "comment")
	default:
		return start
	}
}

// enclosed returns the end of the comment or string whose content begins at start.
func (l *Lexer) enclosed(start int, closing, what string) int {
	for i := start; i < len(l.text); i++ {
		if c := l.text[i]; c == closing[0] && strings.HasPrefix(l.text[i:], closing) {
			if i > start {
				l.line += strings.Count(l.text[start:i], "\n")
			}
			return i + len(closing)
		}
	}
	l.Fail("the %s is never closed", what)
	return len(l.text)
}

func wordEnd(text string, i int) int {
	for i < len(text) && isWordByte(text[i]) {
		i++
	}
	return i
}

func numberEnd(text string, start int) int {
	end := wordEnd(text, start+1)
	// The letter e is a digit in "0x1e+2", and begins an exponent in "1.5e+2".
	if end > start+1 {
		if prefix := text[start+1] | 0x20; prefix == 'x' || prefix == 'f' || prefix == 'd' {
			return end
		}
	}
	for end < len(text) {
		switch c := text[end]; {
		case c == '.' && end+1 < len(text) && classes[text[end+1]] != letter:
		case (c == '+' || c == '-') && text[end-1]|0x20 == 'e':
		default:
			return end
		}
		end = wordEnd(text, end+1)
	}
	return end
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
