package yamlfile

import (
	"bytes"
	"encoding/binary"
	"regexp"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// plain undoes what editors, terminals and web pages do to white space.
var plain = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n", "\u00a0", " ", "\ufeff", "", "\u200b", "")

// beforeComment ends with the first # that follows a space outside quotes.
var beforeComment = regexp.MustCompile(`^(?:(?:[^"']|"(?:[^"\\]|\\.)*"|'[^']*')*?\s)??#`)

// Text returns a file as UTF-8 with plain line ends and spaces, and no byte-order mark.
// Bytes of an unknown encoding stay, for [Parse] to refuse, unless they are in a comment.
func Text(data []byte) []byte {
	switch {
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}):
		data = fromUTF16(data, binary.LittleEndian)
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}):
		data = fromUTF16(data, binary.BigEndian)
	}
	text := plain.Replace(string(data))
	if utf8.ValidString(text) {
		return []byte(text)
	}
	var out []byte
	for line := range strings.Lines(text) {
		if code := beforeComment.FindString(line); code != "" {
			line = code + strings.ToValidUTF8(line[len(code):], "?")
		}
		out = append(out, line...)
	}
	return out
}

func fromUTF16(data []byte, order binary.ByteOrder) []byte {
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = order.Uint16(data[2*i:])
	}
	return []byte(string(utf16.Decode(units)))
}
