package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"gopkg.in/yaml.v3"

	"github.com/urgo-project/urgo/tools/gen/internal/api"
	"github.com/urgo-project/urgo/tools/gen/internal/emit"
)

const extraTopic = "topic: Extra\ndoc: More.\n"

type mistake struct {
	file, cause string
	line        int
}

func mistakes(tb testing.TB) (all []mistake) {
	table := project{NewWithT(tb), "testdata"}.read("mistakes.txt")
	for _, section := range strings.Split(strings.ReplaceAll(table, "\r", ""), "\n== ")[1:] {
		cause, file, _ := strings.Cut(section+"\n", "\n")
		above, _, _ := strings.Cut(file, "# here")
		if !strings.Contains(file, "topic:") {
			file += extraTopic
		}
		all = append(all, mistake{file, cause, 1 + strings.Count(above, "\n")})
	}
	return all
}

func TestAMistakeIsReportedWithFileLineAndCause(t *testing.T) {
	for _, m := range mistakes(t) {
		t.Run(m.cause, func(t *testing.T) {
			p := newProject(t, sampleSpec)
			want := MatchRegexp(`(?m)^spec/extra\.yml:%d: .*%s`, m.line, regexp.QuoteMeta(m.cause))
			p.write("spec/extra.yml", m.file)
			p.Expect(p.fails(2)).To(want)
			p.write("spec/extra.yml", withBOM(withCRLF(m.file)))
			p.Expect(p.fails(2, "--json")).To(want)
		})
	}
}

func TestMistakesAreReportedTogetherAndOldOutputStays(t *testing.T) {
	p := newProject(t, sampleSpec)
	p.succeeds()
	p.replace("spec/api.yml", "type: address", "type: pointer")
	p.replace("spec/calls.yml", "doc: plays a sequence", "")
	p.Expect(p.fails(2)).To(Equal("spec/api.yml:41: unknown type \"pointer\"\n" +
		"spec/calls.yml:24: call Device.Show is missing its description (doc)\n"))
}

func TestAMistakeInADriverFileStopsEverything(t *testing.T) {
	p := newProject(t, sampleSpec)
	p.replace("spec/drivers/acme.yml", "result: InvalidValue", "result: Burnt")
	p.Expect(p.fails(2)).To(MatchRegexp(`^spec/drivers/acme\.yml:13: .*Burnt`))
}

func TestTheHeaderIsRequired(t *testing.T) {
	p := newProject(t, sampleSpec)
	p.replace("spec/api.yml", "api:\n  format: 1\n  module: example.com/lamp\n\n", "")
	p.Expect(p.fails(2)).To(HavePrefix("spec/api.yml:1: no file has the header"))
}

func TestFilesThatAreEmptyOrTooMuch(t *testing.T) {
	repeat := func(item string) string { return strings.Repeat(", "+item, 200) }
	explosion := fmt.Sprintf("calls: [&c {params: [&p {checks: [&k {rule: min}%s]}%s]}%s]\n", repeat("*k"), repeat("*p"), repeat("*c"))
	for _, c := range []struct{ name, file, want string }{
		{"empty", "", "1: the file is empty"},
		{"only a comment", "# later\n", "1: the file is empty"},
		{"two documents", extraTopic + "---\n" + extraTopic, "3: the file holds a second YAML document"},
		{"over the limit", extraTopic + "#" + strings.Repeat(" ", 1<<20), "1: the file is larger than the limit of 1 MiB"},
		{"alias explosion", extraTopic + explosion, "3: aliases or nesting expand past the limit"},
		{"binary", "\x00\xff\xfe", "1: invalid YAML"},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := newProject(t, sampleSpec)
			p.write("spec/extra.yml", c.file)
			p.Expect(p.fails(2)).To(HavePrefix("spec/extra.yml:" + c.want))
		})
	}
}

// FuzzSpec adds a file to the sample spec. It must be refused with a file and a line, or give Go that parses.
func FuzzSpec(f *testing.F) {
	for _, m := range mistakes(f) {
		f.Add(m.file)
	}
	dir := f.TempDir()
	sample := project{NewWithT(f), sampleSpec}
	project{sample.WithT, dir}.write("api.yml", sample.read("api.yml"))
	f.Add(sample.read("calls.yml"))
	located := regexp.MustCompile(`^` + regexp.QuoteMeta(dir) + `.(api|extra)\.yml:[1-9]\d*: \S`)

	f.Fuzz(func(t *testing.T, file string) {
		g := NewWithT(t)
		g.Expect(os.WriteFile(filepath.Join(dir, "extra.yml"), []byte(file), 0o644)).To(Succeed())
		spec, err := api.Load(dir)
		if err == nil {
			_, err = emit.Files(spec, os.DirFS(dir))
		}
		if err != nil {
			g.Expect(err).To(MatchError(MatchRegexp(located.String())), "the error names no file and line")
		}
	})
}

// TestOneMistakeIsReportedOnce takes out each key of the sample spec in turn, and spoils each value.
// Entries that refer to the broken one may complain too, but each on its own line.
func TestOneMistakeIsReportedOnce(t *testing.T) {
	p := newProject(t, sampleSpec)
	for _, name := range []string{"spec/api.yml", "spec/calls.yml", "spec/drivers/acme.yml"} {
		var file yaml.Node
		p.Expect(yaml.Unmarshal([]byte(p.read(name)), &file)).To(Succeed())
		try := func() {
			text, err := yaml.Marshal(&file)
			p.Expect(err).NotTo(HaveOccurred())
			p.write(name, string(text))
			_, err = load(p.path("spec"))
			if err != nil {
				NewWithT(t).Expect(repeats(err.Error())).To(BeFalse(), "one mistake in %s gives\n%v", name, err)
			}
		}
		for _, mapping := range mappings(&file) {
			whole := mapping.Content
			for i := 0; i < len(whole); i += 2 {
				mapping.Content = slices.Concat(whole[:i], whole[i+2:])
				try()
				mapping.Content = slices.Concat(whole[:i+1], []*yaml.Node{{Kind: yaml.ScalarNode, Value: "wrong"}}, whole[i+2:])
				try()
			}
			mapping.Content = whole
		}
		try()
	}
}

// mappings lists the mappings under n, and gives each of their keys a line of its own.
func mappings(n *yaml.Node) (all []*yaml.Node) {
	if n.Kind == yaml.MappingNode {
		all = append(all, n)
	}
	n.Style &^= yaml.FlowStyle
	for _, child := range n.Content {
		all = append(all, mappings(child)...)
	}
	return all
}

// repeats reports whether two errors name one line, or one complains of a value that is not there.
func repeats(errors string) bool {
	seen := map[string]bool{}
	for line := range strings.Lines(errors) {
		place, cause, _ := strings.Cut(line, ": ")
		if seen[place] || strings.Contains(cause, `""`) {
			return true
		}
		seen[place] = true
	}
	return false
}
