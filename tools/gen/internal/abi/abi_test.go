package abi

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

const first = `release: "1"
version: 0xc
tables: [{name: Lamp, slots: [urLampDim, reserved, urLampBlink]}]
unsupported: [urLampBlink]
handles: [{name: ur_lamp_handle_t, go: lamp, invalid: INVALID_VALUE}]
enums:
  - {name: ur_result_t, prefix: UR_RESULT_ERROR_, values: [{name: INVALID_VALUE, value: 4}]}
  - {name: ur_glow_flag_t, prefix: UR_GLOW_FLAG_, flags: ur_glow_flags_t, values: [{name: WARM, value: 1}, {name: SOFT, value: 4}]}
groups:
  - name: levels
    params: [uint32_t count, {c: const size_t *pLevels, count: count}]
    checks: [{result: INVALID_VALUE, when: count == 0}]
functions:
  - name: urLampDim
    params: [ur_lamp_handle_t hLamp, ur_glow_flags_t flags, {group: levels}]
`

const second = `release: "2"
version: 0xd
loader_lacks: [urLampBlink]
tables: [{name: Lamp, slots: [urLampRetain, urLampDim]}]
functions: [{name: urLampRetain, by: retain, params: [ur_lamp_handle_t hLamp]}]
`

func load(t *testing.T, releases ...string) (*ABI, error) {
	g, spec := NewWithT(t), t.TempDir()
	g.Expect(os.Mkdir(filepath.Join(spec, "abi"), 0o755)).To(Succeed())
	for i, text := range releases {
		g.Expect(os.WriteFile(filepath.Join(spec, "abi", string(rune('a'+i))+".yml"), []byte(text), 0o644)).To(Succeed())
	}
	return Load(spec)
}

func TestALaterReleaseStatesOnlyItsTablesAndWhatIsNew(t *testing.T) {
	g := NewWithT(t)
	a, err := load(t, first, second)
	g.Expect(err).NotTo(HaveOccurred())
	files, err := a.Files("example.com/lamp")
	g.Expect(err).NotTo(HaveOccurred())
	var all string
	for _, f := range files {
		all += strings.Join(strings.Fields(string(f.Data)), " ")
	}
	for _, part := range []string{
		"slots0[] = { (urgo_slot)urLampDim, (urgo_slot)reserved, (urgo_slot)urLampBlink, }",
		"slots1[] = { (urgo_slot)urLampRetain, (urgo_slot)urLampDim, }",
		`lacks1[] = {"urLampBlink", NULL}`, `{"2", 13, 0x0u, slots1,`,
		"if ((flags & ~0x5u)) return urgo_refuse(UR_RESULT_ERROR_INVALID_ENUMERATION",
		"if (count == 0) return urgo_refuse(UR_RESULT_ERROR_INVALID_VALUE",
		"return lampDim(lookup[*lamp](abi.Handle(w[0])), abi.GlowFlags(w[1]), abi.Array[abi.Size](w[3], w[2]))",
	} {
		g.Expect(all).To(ContainSubstring(part))
	}
	g.Expect(strings.Count(all, "urGetLampProcAddrTable")).To(Equal(1))
}

func TestMistakesAreNamedWithTheirLines(t *testing.T) {
	for _, c := range []struct{ old, replacement, want string }{
		{"ur_glow_flags_t flags", "ur_glow_t flags", ":14: unknown type ur_glow_t"},
		{"ur_glow_flags_t flags", "flags", `:14: "flags" is not a declaration`},
		{"{group: levels}", "{group: level}", ":14: no group level"},
		{"uint32_t count,", "{group: levels}, uint32_t count,", ":10: no group levels is declared before this"},
		{"count: count", "count: n", ":10: the count of pLevels, n, is no parameter"},
		{"result: INVALID_VALUE", "result: WRONG", `:12: unknown result "WRONG"`},
		{"reserved,", "urLampDim,", ":3: urLampDim has two slots"},
		{"unsupported: [urLampBlink]", "", ":3: urLampBlink is neither"},
		{"name: levels", "name: urLampDim", ":14: urLampDim is declared twice"},
		{"  - name: urLampDim", "  - name: urLampDim\n    by: hand", `:15: by is "hand"`},
		{"    params: [ur_lamp_handle_t hLamp, ur_glow_flags_t flags, {group: levels}]", "", ":14: urLampDim has no parameters"},
		{"go: lamp", "og: lamp", ":5:"},
	} {
		_, err := load(t, strings.Replace(first, c.old, c.replacement, 1))
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring("a.yml" + c.want)))
	}
}
