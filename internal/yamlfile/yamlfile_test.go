package yamlfile_test

import (
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/internal/yamlfile"
)

type item struct {
	yamlfile.Pos
	Name  string  `yaml:"name"`
	Count int     `yaml:"count"`
	Small int8    `yaml:"small"`
	Ratio float64 `yaml:"ratio"`
	On    bool    `yaml:"on"`
}

type document struct {
	Own   item               `yaml:",inline"`
	Addr  netip.Addr         `yaml:"addr"`
	Sizes yamlfile.List[int] `yaml:"sizes"`
	Items []*item            `yaml:"items"`
	Trees []document         `yaml:"trees"`
	Later struct {
		yamlfile.Lenient
		Known int `yaml:"known"`
	} `yaml:"later"`
}

func decode(text string) (d document, err error) {
	err = yamlfile.Decode("f", []byte(text), &d)
	return d, err
}

func TestValuesAreForgivenTheirSpelling(t *testing.T) {
	for text, want := range map[string]item{
		"count: 10":                           {Count: 10},
		`count: " 010 "`:                      {Count: 10},
		"count: 0xA":                          {Count: 10},
		"count: +1_0.0":                       {Count: 10},
		"count:\u00a010":                      {Count: 10},
		"count: ~":                            {},
		"ratio: '2.5e1'":                      {Ratio: 25},
		"on: YES":                             {On: true},
		"on: 'False'":                         {},
		"name: 007":                           {Name: "007"},
		"```yaml\nname: a // b\n```\n":        {Name: "a // b"},
		"// c\n{\"name\": \"a // b\" // c\n}": {Name: "a // b"},
		`{"name": "\ud83d\ude00 \\ud83d"}`:    {Name: "😀 \\ud83d"},
		"{name: s3://b, /* c\n */ count: 1}":  {Name: "s3://b", Count: 1},
		"name:":                               {},
		"name: é # caf\xe9":                   {Name: "é"},
		"\ufeff---\r\nname: a\r\n---\n":       {Name: "a"},
		"\xff\xfeo\x00n\x00:\x00 \x001\x00":   {On: true},
		"{\n\t\"name\": \"a\"\n}":             {Name: "a"},
	} {
		d, err := decode(text)
		NewWithT(t).Expect(err).NotTo(HaveOccurred(), text)
		NewWithT(t).Expect(d.Own).To(Equal(want), text)
	}
}

func TestStructureAndPositions(t *testing.T) {
	g := NewWithT(t)
	d, err := decode(`addr: 192.0.2.1
sizes: 3
later: {known: 1, new: [2]}
items:
  - &first
    name: a
    count: 1
  - <<: [{on: true, count: 3}, *first]
    name: b
`)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(d.Addr.String()).To(Equal("192.0.2.1"))
	g.Expect(d.Sizes).To(Equal(yamlfile.List[int]{3}))
	g.Expect(d.Later.Known).To(Equal(1))
	g.Expect(d.Items).To(HaveExactElements(HaveField("Count", 1), And(HaveField("Name", "b"), HaveField("Count", 3), HaveField("On", true))))
	first := d.Items[0]
	g.Expect([]bool{first.Has("count"), first.Has("on")}).To(Equal([]bool{true, false}))
	g.Expect([]string{first.At("count").Where(), first.At("on").Where()}).To(Equal([]string{"f:7", "f:5"}))
}

func explosion() string {
	var text strings.Builder
	text.WriteString("trees:\n- &t0 {name: a}\n")
	for i := range 40 {
		fmt.Fprintf(&text, "- &t%d {trees: [%s]}\n", i+1, strings.Repeat(fmt.Sprintf("*t%d,", i), 9))
	}
	return text.String()
}

func TestAMistakeHasItsLineAndCause(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{"", "1: the file is empty"},
		{"\ufeff# nothing\n---\n", "1: the file is empty"},
		{"name: " + strings.Repeat("x", 1<<20), "1: the file is larger than the limit of 1 MiB"},
		{"name: a\n---\nname: b", "2: the file holds a second YAML document"},
		{"- a", "1: the file must be a mapping"},
		{"count:4", "1: the file must be a mapping of keys to values: a colon needs a space after it"},
		{"\n{count:4}", `2: unknown key "count:4": a colon needs a space after it`},
		{"name: a\nName: b", `2: unknown key "Name" (known: addr, count, items,`},
		{"name:\nname: b", `2: duplicate key "name", first on line 1`},
		{"name: a\non:", "2: on has no value"},
		{"name: [a]", "1: name must be a single value"},
		{"items: a", "1: items must be a list"},
		{"items:\n- {}\n-\n", "3: items has an empty entry"},
		{"items:\n- <<: 3", "2: << takes a mapping"},
		{"count: 1.5", `1: count: "1.5" is not a whole number`},
		{"count: 1.000", `1: count: "1.000" is not a whole number`},
		{"count: 9223372036854775808", `1: count: "9223372036854775808" is not a whole number in range`},
		{"small: 128", `1: small: "128" is not a whole number in range`},
		{"ratio: NaN", `1: ratio: "NaN" is not a number`},
		{"/* a\nb */ {on: maybe}", "2: on: "},
		{"on: maybe", `1: on: "maybe" is neither true nor false`},
		{"sizes: [1,\n  x]", `2: an entry of sizes: "x"`},
		{"addr: here", "1: addr: "},
		{explosion(), "8: aliases or nesting expand past the limit"},
		{"\ntrees: &loop [{trees: *loop}]", "2: aliases or nesting expand past the limit"},
		{"name: &a " + strings.Repeat("x", 1<<19) + "\nsizes: [" + strings.Repeat("*a,", 99) + "]", "2: aliases or nesting expand"},

		// The parser itself names another line for these, or none.
		{"name: a\ncount: 1\nsizes: *nowhere\non: no", "3: invalid YAML: unknown anchor"},
		{"name: a\ncount: 1\naddr: caf\xe9\non: no", "3: invalid YAML"},
		{"name: a\nitems:\n  - {count: 1}\n  - {count: 2\n  - {count: 3}\n", "4: invalid YAML"},
		{"name: a\nitems:\n  - count: 1\n  - count: 2\n   on: no\n  - count: 3\n", "5: invalid YAML"},
		{"name: a\nitems:\n\t- count: 1\n", "3: invalid YAML: found character that cannot start any token (indent with spaces, not tabs)"},
	} {
		_, err := decode(c.text)
		NewWithT(t).Expect(err).To(MatchError(HavePrefix("f:" + c.want)))
	}
}

func TestAllMistakesAreListedInOrderWithinBounds(t *testing.T) {
	g := NewWithT(t)
	_, err := decode("items: [&a {on: x}, *a]\ncount: y")
	g.Expect(err).To(MatchError(
		"f:1: on: \"x\" is neither true nor false\nf:2: count: \"y\" is not a whole number in range"))
	_, err = decode("count: " + strings.Repeat("9", 100_000) + "\nsizes:\n" + strings.Repeat("- x\n", 5000))
	g.Expect(err).To(MatchError(HaveSuffix("more mistakes follow")))
	g.Expect(len(err.Error())).To(BeNumerically("<", 5000))
}

func TestLoadNamesTheFile(t *testing.T) {
	g, path := NewWithT(t), filepath.Join(t.TempDir(), "a.yml")
	g.Expect(yamlfile.Load(path, &document{})).To(MatchError(fs.ErrNotExist))
	g.Expect(os.WriteFile(path, []byte("on: x"), 0o600)).To(Succeed())
	g.Expect(yamlfile.Load(path, &document{})).To(MatchError(HavePrefix(path + ":1: ")))
	g.Expect(os.Truncate(path, 3*yamlfile.MaxSize)).To(Succeed())
	g.Expect(yamlfile.Load(path, &document{})).To(MatchError(ContainSubstring("larger than the limit")))
}

func FuzzDecode(f *testing.F) {
	f.Add(explosion())
	f.Add("items: [&a {name: 'x', count: 0x1}, {<<: *a, ratio: 1.5}]\r\nlater: {a: b}\nsizes: 1 # \xe9")
	located := regexp.MustCompile(`^f:[1-9]\d*: .`)
	f.Fuzz(func(t *testing.T, text string) {
		_, err := decode(text)
		if err != nil {
			NewWithT(t).Expect(located.MatchString(err.Error())).To(BeTrue(), "the error has no line: %v", err)
		}
	})
}
