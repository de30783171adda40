package main

import (
	"os"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func withBOM(text string) string { return "\ufeff" + text }

func withCRLF(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }

func replacing(pattern, replacement string) func(string) string {
	return func(text string) string { return regexp.MustCompile(pattern).ReplaceAllString(text, replacement) }
}

// reference matches each value that refers to something. Declared names and descriptions are kept as written.
var reference = regexp.MustCompile(`\b(type|rule|error|errors|kind|other|of|capability|forward|extends|invalid|driver_type|info|` +
	`driver|status|abi|out|result|flags|waits|closes|forwards|enqueues|infallible|driver_only): (\[[\w, ]+\]|'?[\w.\[\]]+)`)

func recasing(change func(string) string) func(string) string {
	return func(text string) string {
		return reference.ReplaceAllStringFunc(text, func(pair string) string {
			key, value, _ := strings.Cut(pair, ": ")
			return key + ": " + change(value)
		})
	}
}

func TestSpellingDoesNotChangeTheOutput(t *testing.T) {
	plain := newProject(t, sampleSpec)
	plain.succeeds()
	for name, respell := range map[string]func(string) string{
		"byte-order mark":   withBOM,
		"CRLF":              withCRLF,
		"comments":          replacing(`(?m)^(\w+:)$`, "# A comment: with a colon.\n\n$1 # and another"),
		"document markers":  func(text string) string { return "---\n" + text + "...\n" },
		"no final newline":  strings.TrimSpace,
		"quoted numbers":    replacing(`\b(id|value|format|since): ([\d.]+)`, `$1: "$2"`),
		"leading zeros":     replacing(`\b(id|value): `, "$1: 0"),
		"hexadecimal":       replacing(`\bid: `, "id: 0x"),
		"yes for true":      replacing(`: true`, ": yes"),
		"upper-case values": recasing(strings.ToUpper),
		"lower-case values": recasing(strings.ToLower),
		"lower-case object": replacing(`name: Device\.`, "name: device."),
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, sampleSpec)
			before := p.files()
			for file, text := range before {
				p.write(file, respell(text))
			}
			p.Expect(p.files()).NotTo(Equal(before))
			p.succeeds()
			p.Expect(p.generated()).To(Equal(plain.generated()))
			p.Expect(p.succeeds("--json")).To(Equal(plain.succeeds("--json")))
		})
	}
}

func TestWhichFilesAreRead(t *testing.T) {
	p := newProject(t, sampleSpec)
	want := p.succeeds("--json")
	p.Expect(os.Rename(p.path("spec/api.yml"), p.path("spec/api.yaml"))).To(Succeed())
	p.Expect(os.Rename(p.path("spec/calls.yml"), p.path("spec/calls.YML"))).To(Succeed())
	for _, litter := range []string{"README.md", "calls.yml~", ".#calls.yml", "._api.yml", "notes/other.yml"} {
		p.write("spec/"+litter, "not: a spec")
	}
	p.Expect(p.succeeds("--json")).To(Equal(want))
}
