package main

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestNewIDsAreAppended(t *testing.T) {
	p := newProject(t, sampleSpec)
	p.succeeds()
	before := p.read("spec/ids.lock")
	p.replace("spec/api.yml", "results:\n", "results:\n  - {name: Burnt, id: 9, doc: the lamp is dead}\n")
	p.Expect(p.fails(1, "--check")).To(ContainSubstring("spec/ids.lock"))
	p.succeeds()
	p.Expect(p.read("spec/ids.lock")).To(Equal(before + "result Burnt 9\n"))
}

func TestIDsNeverMoveOrGo(t *testing.T) {
	for _, c := range []struct{ name, file, old, replacement, want string }{
		{"result", "api.yml", "InvalidDevice, id: 2", "InvalidDevice, id: 7", "spec/api.yml:20: the id of result InvalidDevice moved from 2 to 7"},
		{"capability", "api.yml", "Dimming, id: 1", "Dimming, id: 7", "spec/api.yml:9: the id of capability Dimming moved from 1 to 7"},
		{"enumerator", "api.yml", "Host, id: 1", "Host, id: 7", "spec/api.yml:27: the id of MemoryKind Host moved from 1 to 7"},
		{"flag", "api.yml", "Blink, id: 1", "Blink, id: 8", "spec/api.yml:33: the id of Effects Blink moved from 1 to 8"},
		{"driver method", "api.yml", "        id: 1", "        id: 7", "spec/api.yml:54: the id of op Device.Info moved from 1 to 7"},
		{"call", "calls.yml", "id: 4", "id: 7", "spec/calls.yml:25: the id of call Device.Show moved from 4 to 7"},
		{"removed", "calls.yml", "- {name: Device.Close", "# {", "call Device.Close (id 5) is gone from the spec"},
		{"given to another", "calls.yml", "Device.Close", "Device.Off", "call Device.Close (id 5) is gone from the spec"},
		{"damaged lock", "ids.lock", "result InvalidValue 1", "=======", `spec/ids.lock:3: want "kind name id"`},
		{"badly merged lock", "ids.lock", "result InvalidValue 1", "result InvalidValue 1\nresult InvalidValue 3", "spec/ids.lock:4: result InvalidValue is listed twice, first on line 3"},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := newProject(t, sampleSpec)
			p.succeeds()
			p.replace("spec/"+c.file, c.old, c.replacement)
			p.Expect(p.fails(2)).To(ContainSubstring(c.want))
			p.Expect(p.fails(2, "--check")).To(ContainSubstring(c.want))
		})
	}
}

func TestALockSavedByAnotherEditorIsCurrent(t *testing.T) {
	p := newProject(t, sampleSpec)
	p.succeeds()
	p.write("spec/ids.lock", "\ufeff"+strings.ReplaceAll(strings.TrimSpace(p.read("spec/ids.lock")), "\n", "\r\n"))
	p.succeeds("--check")
}
