// Package yamlfile reads YAML and JSON that people write: it forgives how a value is
// spelled, refuses what it does not know, and names the line of every mistake.
package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"regexp"
	"sort"
	"strconv"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"
)

// MaxSize is the largest file that Load and Decode take, in bytes.
const MaxSize = 1 << 20

// Load decodes the file at path into the struct that out points to.
func Load(path string, out any) error {
	data, err := Read(path, MaxSize)
	if err != nil {
		return err
	}
	return Decode(path, data, out)
}

// Read returns a file, or one byte more of it than limit, for [CheckSize] to refuse.
func Read(path string, limit int) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, int64(limit)+1))
}

// CheckSize refuses a file that is larger than limit, a whole number of MiB.
func CheckSize(name string, data []byte, limit int) error {
	if len(data) > limit {
		return fmt.Errorf("%s:1: the file is larger than the limit of %d MiB", name, limit>>20)
	}
	return nil
}

// Decode is Load for a file in memory.
func Decode(name string, data []byte, out any) error {
	if err := CheckSize(name, data, MaxSize); err != nil {
		return err
	}
	doc, err := Parse(name, data)
	if err != nil {
		return err
	}
	return doc.Decode(out)
}

// Document is a well-formed file, which can be decoded more than once.
type Document struct {
	name string
	root *yaml.Node
}

// Parse reads a file of any size. One above [MaxSize] may not be denser in values than a report.
func Parse(name string, data []byte) (*Document, error) {
	if err := checkBulk(name, data); err != nil {
		return nil, err
	}
	text := asYAML(Text(data))
	number := 0
	for line := range bytes.Lines(text) {
		number++
		if !utf8.Valid(line) {
			return nil, fmt.Errorf("%s:%d: invalid YAML: the line is not UTF-8; save the file as UTF-8", name, number)
		}
	}
	docs, err := parse(text)
	switch {
	case err != nil:
		return nil, syntaxError(name, text, err)
	case len(docs) == 0:
		return nil, fmt.Errorf("%s:1: the file is empty", name)
	case len(docs) > 1:
		return nil, fmt.Errorf("%s:%d: the file holds a second YAML document", name, docs[1].Line)
	}
	root := docs[0].Content[0]
	e := expansion{left: 4 * max(len(text), MaxSize/4), weights: map[*yaml.Node]int{}}
	if at := e.spend(root); at != nil {
		return nil, fmt.Errorf("%s:%d: aliases or nesting expand past the limit", name, at.Line)
	}
	return &Document{name, root}, nil
}

// Decode fills the struct that out points to. Fields are named by their yaml tags; one
// tagged ",inline" adds its own fields. A null value counts as an absent one.
func (doc *Document) Decode(out any) error {
	d := decoder{file: doc.name}
	d.value(doc.root, reflect.ValueOf(out).Elem(), "the file")
	return d.Err()
}

// parse returns the first two documents that are not empty.
func parse(text []byte) (docs []*yaml.Node, err error) {
	for in := yaml.NewDecoder(bytes.NewReader(text)); len(docs) < 2; {
		doc := &yaml.Node{}
		if err := in.Decode(doc); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if !isNull(doc.Content[0]) {
			docs = append(docs, doc)
		}
	}
	return docs, nil
}

var yamlPrefix = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)

func splitError(err error) (line int, cause string) {
	m := yamlPrefix.FindStringSubmatch(err.Error())
	if m == nil {
		return 1, err.Error()
	}
	line, _ = strconv.Atoi(m[1])
	return max(line, 1), err.Error()[len(m[0]):]
}

// syntaxError finds the first line with which the text goes wrong in this way, because the
// parser names no line for some mistakes, and the start of the enclosing block for others.
func syntaxError(name string, text []byte, err error) error {
	const worthSearching = 128 << 10
	line, cause := splitError(err)
	text = bytes.TrimRight(text, "\n")
	lines := 1 + bytes.Count(text, []byte("\n"))
	line = min(line, lines)
	if len(text) <= worthSearching {
		line += sort.Search(lines-line, func(more int) bool {
			_, other := parse(text[:lineStart(text, line+more+1)])
			return other != nil && other.Error() == err.Error()
		})
	}
	if bytes.HasPrefix(bytes.TrimLeft(text[lineStart(text, line):], " "), []byte("\t")) && !strings.Contains(cause, "tab") {
		cause += " (indent with spaces, not tabs)"
	}
	return fmt.Errorf("%s:%d: invalid YAML: %s", name, line, shorten(cause))
}

// lineStart returns the offset of a line that the text has, counting from 1.
func lineStart(text []byte, line int) (offset int) {
	for range line - 1 {
		offset += bytes.IndexByte(text[offset:], '\n') + 1
	}
	return offset
}

// An expansion measures a document as if its aliases were written out, without doing that.
type expansion struct {
	left    int
	weights map[*yaml.Node]int // of the anchors that have been read to their end
}

// spend returns the node at which the allowance runs out, or nil.
func (e *expansion) spend(n *yaml.Node) *yaml.Node {
	before, weight := e.left, 1+len(n.Value)
	if n.Kind == yaml.AliasNode {
		weight = e.weights[n.Alias]
		if weight == 0 { // it lies inside its own anchor
			return n
		}
	}
	e.left -= weight
	if e.left < 0 {
		return n
	}
	for _, child := range n.Content {
		if at := e.spend(child); at != nil {
			return at
		}
	}
	if n.Anchor != "" {
		e.weights[n] = before - e.left
	}
	return nil
}
