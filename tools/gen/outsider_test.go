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

func TestEveryNumberCanHaveAMinimum(t *testing.T) {
	for name := range strings.FieldsSeq("int int8 int16 int32 int64 uint uint8 uint16 uint32 uint64 float32 float64") {
		p := smallProject(t, fmt.Sprintf("      - {name: x, type: %s, doc: how much, checks: [{rule: min, value: 3}]}\n", name))
		p.succeeds()
		test := "if x < 3 {"
		if strings.HasPrefix(name, "float") {
			test = "if !(x >= 3) {"
		}
		p.Expect(p.read("ur/calls_gen.go")).To(And(ContainSubstring("x %s)", name), ContainSubstring(test)))
	}
}

// Before the format had float32, a spec had to declare such a type itself.
func TestASpecsOwnTypeWinsOverANumber(t *testing.T) {
	p := smallProject(t, "      - {name: x, type: float32, doc: how much}\ntypes: [{name: Float32, doc: is a number}]\n")
	p.succeeds()
	p.Expect(p.read("ur/calls_gen.go")).To(ContainSubstring("x Float32)"))
}
