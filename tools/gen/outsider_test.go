package main

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

const smallSpec = `
api: {format: 1, module: example.com/oven}
topic: Ovens
doc: An oven.
objects: [{name: Oven, doc: is an oven}]
enums: [{name: Mode, doc: is a way to heat, values: [{name: Grill, id: 1, doc: is from above}]}]
calls:
  - name: Oven.Heat
    id: 1
    waits: true
    doc: heats
    params:
      - {name: mode, type: Mode, doc: how}
`

func smallProject(t *testing.T, more string) project {
	p := project{NewWithT(t), t.TempDir()}
	p.write("spec/oven.yml", smallSpec+more)
	return p
}

func TestASpecWithoutResultsGetsAllThatItsOutputNames(t *testing.T) {
	p := smallProject(t, "      - {name: level, type: int, doc: how much, checks: [{rule: min, value: 1}]}\n")
	p.succeeds()
	named := map[string]bool{}
	for _, text := range p.generated() {
		for _, name := range regexp.MustCompile(`\bErr[A-Z]\w+`).FindAllString(text, -1) {
			named[name] = true
			p.Expect(p.read("ur/driver/enums_gen.go")).To(ContainSubstring(name + " Result = -"))
		}
	}
	p.Expect(named).To(HaveLen(5))

	// An implied result is not locked, so the spec can declare it later.
	p.write("spec/oven.yml", p.read("spec/oven.yml")+"results: [{name: InvalidValue, id: 7, doc: it is wrong}]\n")
	p.succeeds()
	p.Expect(p.read("ur/driver/enums_gen.go")).To(And(ContainSubstring("ErrInvalidValue Result = 7"), Not(ContainSubstring("= -1"))))
}

const numberTypes = "int int8 int16 int32 int64 uint uint8 uint16 uint32 uint64 float32 float64"

// numbersCall is an entry for urgo's own spec that takes a number of each type, and its implementation.
func numbersCall() (entry, implementation string) {
	entry = "  - name: Queue.Count\n    id: 901\n    doc: counts\n    params:\n"
	for name := range strings.FieldsSeq(numberTypes) {
		entry += fmt.Sprintf("      - {name: a%s, type: %[1]s, doc: a number, checks: [{rule: min, value: 1}]}\n", name)
	}
	return entry, "func (*Queue) count(" + strings.ReplaceAll(numberTypes, " ", ", ") + ") error { return nil }\n"
}

func TestEveryNumberCanHaveAMinimum(t *testing.T) {
	for name := range strings.FieldsSeq(numberTypes) {
		p := smallProject(t, fmt.Sprintf("      - {name: x, type: %s, doc: how much, checks: [{rule: min, value: 3}]}\n", name))
		p.succeeds()
		test := "if x < 3 {"
		if strings.HasPrefix(name, "float") {
			test = "if !(x >= 3) {"
		}
		p.Expect(p.read("ur/calls_gen.go")).To(And(ContainSubstring("x %s)", name), ContainSubstring(test)))
	}
}

func TestAStructCanHoldAListOfItself(t *testing.T) {
	p := smallProject(t, `
structs:
  - {name: Plain, doc: is a tree, fields: [{name: Parts, type: '[]Plain', doc: are its parts}]}
  - name: Rack
    driver_only: true
    doc: is a tree of ovens
    fields: [{name: Parts, type: '[]Rack', doc: are its parts}, {name: Oven, type: Oven, doc: is its own}]
interfaces:
  - name: Oven
    doc: is an oven
    methods: [{name: Join, id: 2, doc: joins, params: [{name: plain, type: Plain, doc: a tree}, {name: rack, type: Rack, doc: a tree}]}]
`)
	p.succeeds()
	p.Expect(p.read("internal/wrap/wrap_gen.go")).To(And(ContainSubstring("Join(plain, unwrapRack(rack))"), ContainSubstring("each(value.Parts, unwrapRack)")))
}

// Before the format had float32, a spec had to declare such a type itself.
func TestASpecsOwnTypeWinsOverANumber(t *testing.T) {
	p := smallProject(t, "      - {name: x, type: float32, doc: how much}\ntypes: [{name: Float32, doc: is a number}]\n")
	p.succeeds()
	p.Expect(p.read("ur/calls_gen.go")).To(ContainSubstring("x Float32)"))
}
