package main

import (
	"encoding/json"
	"path"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/tools/gen/internal/api"
)

func manual(t *testing.T, page string) string {
	return strings.ReplaceAll(project{NewWithT(t), root}.read("docs/"+page), "\r", "")
}

func codeBlocks(t *testing.T, page string) (blocks []string) {
	for _, m := range regexp.MustCompile("(?s)```\\w+\n(.*?)```").FindAllStringSubmatch(manual(t, page), -1) {
		blocks = append(blocks, m[1])
	}
	return blocks
}

// TestTheManualsExampleWorks follows the manual's steps in an overlay of the module.
func TestTheManualsExampleWorks(t *testing.T) {
	p := newProject(t, realSpec)
	blocks := codeBlocks(t, "spec.md")
	p.Expect(len(blocks)).To(BeNumerically(">=", 4))
	entry, implementation, use, output := blocks[0], blocks[1], blocks[2], blocks[3]

	// This is the one test that compiles a changed API, so the types that urgo's own lacks come along.
	numbersEntry, numbersImplementation := numbersCall()
	entry, implementation = entry+numbersEntry, implementation+numbersImplementation

	p.replace("spec/usm.yml", "\ncalls:\n", "\ncalls:\n"+entry)
	p.succeeds()
	p.Expect(p.read("docs/api_gen.md")).To(ContainSubstring("### Queue.Zero"))
	p.Expect(p.read("conformance/arguments_gen.go")).To(ContainSubstring(`ur.CallQueueZero, argument: "dst", problem: "empty"`))
	p.write("ur/zero.go", "package ur\n\n"+implementation)
	program := project{p.WithT, "testdata"}.read("example/main.go")
	p.write("tools/gen/testdata/example/main.go", strings.Replace(program, "// The manual's lines go here.", use, 1))

	module, err := filepath.Abs(root)
	p.Expect(err).NotTo(HaveOccurred())
	replace := map[string]string{}
	for name := range p.files() {
		if path.Ext(name) == ".go" {
			replace[filepath.Join(module, name)] = p.path(name)
		}
	}
	overlay, err := json.Marshal(map[string]any{"Replace": replace})
	p.Expect(err).NotTo(HaveOccurred())
	p.write("overlay.json", string(overlay))

	p.goCommand(root, "build", "-overlay", p.path("overlay.json"), "./conformance")
	p.Expect(p.goCommand(root, "run", "-overlay", p.path("overlay.json"), "./tools/gen/testdata/example")).To(Equal(output))
}

func TestTheManualNamesEveryKeyTypeAndRule(t *testing.T) {
	p := newProject(t, sampleSpec)
	p.replace("spec/calls.yml", "rule: min", "rule: none")
	_, rules, found := strings.Cut(p.fails(2), "(known: ")
	p.Expect(found).To(BeTrue())

	words := append(keysOf(reflect.TypeFor[api.Topic]()), regexp.MustCompile(`\w+`).FindAllString(rules, -1)...)
	for name := range api.Builtins {
		words = append(words, name)
	}
	text := manual(t, "spec.md")
	for _, word := range words {
		NewWithT(t).Expect(strings.Contains(text, "`"+word+"`")).To(BeTrue(), "docs/spec.md does not describe %q", word)
	}
}

// keysOf returns the YAML keys of a type and of all that it holds.
func keysOf(t reflect.Type) (keys []string) {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice:
		return keysOf(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if key, ok := field.Tag.Lookup("yaml"); ok {
				keys = append(keys, keysOf(field.Type)...)
				if key != ",inline" {
					keys = append(keys, key)
				}
			}
		}
	}
	return keys
}
