package image

import (
	"bytes"
	"fmt"
)

// lexer cuts PTX into words, strings and single other bytes. A dot begins a
// word, so ".param.u64" is two. The first error ends the text.
type lexer struct {
	text  []byte
	token []byte // empty at the end
	start int    // offset of token
	err   error
}

func newLexer(text []byte) *lexer {
	l := &lexer{text: text}
	l.advance()
	return l
}

func (l *lexer) done() bool { return len(l.token) == 0 }

func (l *lexer) is(token string) bool { return string(l.token) == token }

// accept moves past the token if it is the given one.
func (l *lexer) accept(token string) bool {
	if !l.is(token) {
		return false
	}
	l.advance()
	return true
}

// failAt records an error on the line that holds offset.
func (l *lexer) failAt(offset int, err error) {
	if l.err == nil {
		l.err = fmt.Errorf("line %d: %w", 1+bytes.Count(l.text[:offset], []byte{'\n'}), err)
	}
	l.token = nil
}

// check records err, if there is one, at the token.
func (l *lexer) check(err error) {
	if err != nil {
		l.failAt(l.start, err)
	}
}

// unexpected records that the token should have been what is described.
func (l *lexer) unexpected(want string) {
	if l.done() {
		l.check(fmt.Errorf("truncated: want %s", want))
	} else {
		l.check(fmt.Errorf("want %s, found %.40q", want, l.token))
	}
}

func (l *lexer) advance() {
	for l.start += len(l.token); l.err == nil && l.start < len(l.text); {
		rest := l.text[l.start:]
		switch c := rest[0]; {
		case c == ' ', '\t' <= c && c <= '\r':
			l.start++
		case c == '#', hasPrefix(rest, "//"): // '#' begins a preprocessor's line marker
			line, _, _ := bytes.Cut(rest, []byte{'\n'})
			l.start += len(line)
		case hasPrefix(rest, "/*"):
			l.start += l.enclosed("/*", "*/", "comment")
		case c == '"': // PTX strings have no escapes
			l.token = rest[:l.enclosed(`"`, `"`, "string")]
			return
		default:
			n := 1
			for (c == '.' || isWordByte(c)) && n < len(rest) && isWordByte(rest[n]) {
				n++
			}
			l.token = rest[:n]
			return
		}
	}
	l.token = nil
}

// enclosed returns the length of the comment or string that begins at start.
func (l *lexer) enclosed(opening, closing, what string) int {
	n := bytes.Index(l.text[l.start+len(opening):], []byte(closing))
	if n < 0 {
		l.check(fmt.Errorf("the %s is never closed", what))
		return 0
	}
	return len(opening) + n + len(closing)
}

func isWordByte(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_' || c == '$' || c == '%'
}
