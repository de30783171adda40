package main

import (
	"os/exec"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/internal/testing/terse"
)

// withTemplates is the sample spec with some templates, by name and text.
func withTemplates(t *testing.T, files map[string]string) (p project, args []string) {
	p = newProject(t, sampleSpec)
	for name, text := range files {
		p.write("templates/"+name, text)
	}
	return p, []string{"--templates", p.path("templates")}
}

// TestTheWalkThroughGivesAHeaderThatWorks starts from an empty folder, as the manual does.
func TestTheWalkThroughGivesAHeaderThatWorks(t *testing.T) {
	p, blocks := project{NewWithT(t), t.TempDir()}, codeBlocks(t, "generators.md")
	p.write("spec/oven.yml", blocks[1])
	p.write("templates/oven.h.tmpl", blocks[2])
	p.succeeds("--templates", p.path("templates"), "--out", p.path("include"))
	p.Expect(p.read("include/oven.h")).To(Equal(blocks[3]))
	p.Expect(p.files()).To(And(HaveLen(4), HaveKey("spec/ids.lock")))

	terse.Need(t, "cc")
	p.write("use.c", `#include <math.h>
		#include <stdio.h>
		#include "include/oven.h"
		int main(void) {
			printf("%d %d %d %d", check_oven_pre_heat(50, 1), check_oven_pre_heat(49.5, 1), check_oven_pre_heat(NAN, 1), check_oven_pre_heat(180, 0));
		}`)
	output, err := exec.Command("cc", "-Wall", "-Werror", "-o", p.path("use"), p.path("use.c")).CombinedOutput()
	p.Expect(err).NotTo(HaveOccurred(), "%s", output)
	p.Expect(exec.Command(p.path("use")).Output()).To(BeEquivalentTo("0 -1 -1 -1"))
}

func TestEachTemplateGivesItsFileAndNothingElseChanges(t *testing.T) {
	p, args := withTemplates(t, map[string]string{
		"_shared.tmpl":      `{{define "name"}}{{words "-" .name}} {{end}}`,
		"deep/calls.a.TMPL": withBOM(withCRLF("{{range all `calls`}}{{template `name` .}}{{end}}\n")),
		".calls.tmpl":       "{{",
		"notes.txt":         "{{",
	})
	p.succeeds()
	want := p.files()
	want["deep/calls.a"] = "device-dim device-mirror device-show device-close \n"
	p.Expect(p.fails(1, append(args, "--check")...)).To(HaveSuffix(":\n  deep/calls.a\n"))
	p.succeeds(args...)
	p.Expect(p.files()).To(Equal(want))
	p.succeeds(append(args, "--check")...)
}

func TestWhatTemplatesSee(t *testing.T) {
	for text, want := range map[string]string{
		`{{.module}} {{.format}}`: "example.com/lamp 1",
		`{{range all "calls"}}{{if eq .id 3}}{{.waits}} {{.closes}} {{.needs.of}}{{end}}{{end}}`: "true false peer",
		`{{range all "calls"}}{{with .needs}}{{.capability}}{{else}}-{{end}}{{end}}`:             "DimmingDimming--",
		`{{range all "results"}}{{.id}} {{end}}`:                                                 "1 2 -2 -3 -4 -5 -6 ",
		`{{range .drivers}}{{.since}}/{{(index .functions 0).until}}{{end}}`:                     "1.0/",
		`{{words "_" "Device.PCIAddress"}} {{upper "a"}} {{lower "B"}} {{replace "a" "b" "aa"}}`: "device_pci_address A b bb",
		`{{sentence "It" "is\nso" | wrap "# "}}`:                                                 "# It is so.",
		`{{dict "a" "<\"" "b" 2 | json}} {{pick (dict "a" 1) "a"}}`:                              `{"a":"<\"","b":2} 1`,
	} {
		p, args := withTemplates(t, map[string]string{"out.tmpl": text})
		p.succeeds(args...)
		p.Expect(p.read("out")).To(Equal(want), text)
	}
}

func TestAMistakeInATemplateIsReportedWithFileLineAndCause(t *testing.T) {
	for text, cause := range map[string]string{
		`{{.modul}}`:              `no entry for key "modul"`,
		`{{shout .module}}`:       `function "shout" not defined`,
		`{{if}}`:                  "missing value for if",
		`{{all "cals"}}`:          `no list "cals"`,
		`{{dict "a"}}`:            "want pairs",
		`{{pick (dict) "int"}}`:   `no entry for "int"`,
		`{{fail "no maps here"}}`: "no maps here",
	} {
		p, args := withTemplates(t, map[string]string{"a.tmpl": "fine", "b.tmpl": "\n" + text})
		p.Expect(p.fails(2, args...)).To(And(MatchRegexp(`^templates/b\.tmpl:2:.*\n$`), ContainSubstring(cause)))
	}
	p, args := withTemplates(t, map[string]string{"_only.tmpl": ""})
	p.Expect(p.fails(2, args...)).To(HavePrefix("templates: no templates"))
	p.Expect(p.fails(2, "--templates", p.path("absent"))).To(ContainSubstring("absent"))
	p.Expect(p.fails(2, append(args, "--json")...)).To(ContainSubstring("do not go together"))
}
