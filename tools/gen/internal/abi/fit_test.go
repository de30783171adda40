package abi

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

const lampRelease = `release: "1"
version: 0xc
tables: [{name: Lamp, slots: [urLampPaint, urLampGetInfo]}]
handles: [{name: ur_lamp_handle_t, go: lamp, invalid: INVALID_VALUE}]
aliases: [{name: ur_done_t, type: uintptr_t, callback: true, takes: [void *]}]
enums:
  - {name: ur_result_t, prefix: UR_RESULT_ERROR_, values: [{name: INVALID_VALUE, value: 4}]}
  - {name: ur_glow_flag_t, prefix: UR_GLOW_FLAG_, flags: ur_glow_flags_t, values: [{name: WARM, value: 1}]}
  - {name: ur_lamp_info_t, prefix: UR_LAMP_INFO_, values: [{name: WATTS, value: 0, type: uint32_t}, {name: HOURS, value: 2, type: uint32_t}]}
structs: [{name: ur_color_t, fields: [uint32_t hue, size_t depth]}]
functions:
  - name: urLampPaint
    params: [ur_lamp_handle_t hLamp, ur_glow_flags_t flags, const ur_color_t *pColor, {c: size_t *pDone, optional_later: true}]
  - {name: urLampGetInfo, params: [ur_lamp_handle_t hLamp, ur_lamp_info_t propName, void *pValue]}
`

const lampLater = `enums:
  - {name: ur_glow_flag_t, values: [{name: SOFT, value: 2}]}
  - {name: ur_lamp_info_t, values: [{name: LUMENS, value: 1, type: uint32_t}]}
structs: [{name: ur_color_t, variant: Deep, fields: [size_t depth, size_t hue]}]
functions:
  - name: urLampPaint
    variant: Deep
    params: [ur_lamp_handle_t hLamp, ur_glow_flags_t flags, const ur_color_t *pColor, {c: size_t *pDone, optional_later: true}]
`

func lampHeader() *Header {
	return &Header{
		Functions: map[string][]Declared{
			"urLampPaint":   {{C: "ur_lamp_handle_t hLamp"}, {C: "ur_glow_flags_t flags"}, {C: "ur_color_t * pColor"}, {C: "size_t *pDone"}},
			"urLampGetInfo": {{C: "ur_lamp_handle_t hLamp"}, {C: "ur_lamp_info_t propName"}, {C: "void *pValue"}},
			"urLampThrow":   {{C: "double speed"}},
		},
		Records: map[string]Record{"ur_color_t": {Fields: []Declared{{C: "uint32_t hue"}, {C: "size_t depth", Offset: 8}}}},
		Enums: map[string]map[string]int{
			"ur_glow_flag_t": {"UR_GLOW_FLAG_WARM": 1},
			"ur_lamp_info_t": {"UR_LAMP_INFO_WATTS": 0, "UR_LAMP_INFO_HOURS": 2},
		},
		Callbacks: map[string][]string{"ur_done_t": {"void *"}},
		Sizes:     map[string]int{"ur_color_t": 16, "uint32_t": 4, "uint64_t": 8, "ur_glow_flags_t": 4},
		Answers:   map[string]string{"UR_LAMP_INFO_WATTS": "uint32_t"},
	}
}

func squeezed(data []byte) string { return strings.Join(strings.Fields(string(data)), " ") }

func fitLamp(t *testing.T, change func(*Header)) (string, error) {
	a, err := load(t, lampRelease, lampLater)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	h := lampHeader()
	change(h)
	target, err := a.Fit(h, &Release{Tables: []*Table{{Named{Name: "Lamp"}, []string{"urLampGetInfo", Reserved, "urLampThrow", "urLampPaint"}}}})
	if err != nil {
		return "", err
	}
	source, err := target.Entries()
	return squeezed(source), err
}

func TestGoHasEveryVariantAndThePlainShimNone(t *testing.T) {
	g := NewWithT(t)
	a, err := load(t, lampLater, lampRelease) // in the order in which the addition comes first
	g.Expect(err).NotTo(HaveOccurred())
	files, err := a.Files("example.com/lamp")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(squeezed(files[1].Data)).To(And(
		ContainSubstring("if ((flags & ~0x1u))"), ContainSubstring("switch (value) { case 1: return -1; }"), Not(ContainSubstring("Deep"))))
	g.Expect(squeezed(files[2].Data)).To(And(
		ContainSubstring("GlowFlagSoft GlowFlags = 2"), ContainSubstring("type ColorDeep struct { Depth Size Hue Size }"),
		ContainSubstring("(unsafe.Offsetof(Color{}.Depth)^8)")))
	g.Expect(squeezed(files[3].Data)).To(MatchRegexp(`lampPaint\(.*abi.At\[abi.Color\].*lampPaintDeep\(.*abi.At\[abi.ColorDeep\]`))
}

func TestAFitFollowsTheInstallation(t *testing.T) {
	for name, c := range map[string]struct {
		change     func(*Header)
		has, lacks string
	}{
		"the order of slots":  {func(*Header) {}, "{ (urgo_slot)urLampGetInfo, (urgo_slot)reserved, (urgo_slot)urLampThrow, (urgo_slot)urLampPaint, }", "Deep"},
		"an unknown function": {func(*Header) {}, "urLampThrow(void) { return urgo_unsupported(", "speed"},
		"a required pointer":  {func(*Header) {}, "if (pDone == NULL)", "UNSUPPORTED_FEATURE"},
		"an optional pointer": {func(h *Header) { h.Functions["urLampPaint"][3].Optional = true }, "if (pColor == NULL)", "pDone == NULL"},
		"a variant of a structure": {func(h *Header) {
			h.Records["ur_color_t"] = Record{Fields: []Declared{{C: "size_t depth"}, {C: "size_t hue", Offset: 8}}}
		}, "urgo_call(2,", "urgo_call(0,"},
		"a known flag": {func(h *Header) { h.Enums["ur_glow_flag_t"]["UR_GLOW_FLAG_SOFT"] = 2 }, "if ((flags & ~0x3u))", "UNSUPPORTED_FEATURE"},
		"an unknown flag": {
			func(h *Header) { h.Enums["ur_glow_flag_t"]["UR_GLOW_FLAG_LOUD"] = 8 },
			"if ((flags & 0x8u)) return urgo_refuse(UR_RESULT_ERROR_UNSUPPORTED_FEATURE", "~0x1u",
		},
		"queries with other numbers": {func(h *Header) {
			h.Enums["ur_lamp_info_t"] = map[string]int{"UR_LAMP_INFO_PRICE": 0, "UR_LAMP_INFO_LUMENS": 1, "UR_LAMP_INFO_WATTS": 2, "UR_LAMP_INFO_HOURS": 5}
		}, "switch (value) { case 0: return -1; case 2: return 0; case 5: return 2; }", "propName > 2u"},
	} {
		source, err := fitLamp(t, c.change)
		g := NewWithT(t)
		g.Expect(err).NotTo(HaveOccurred(), name)
		g.Expect(source).To(And(ContainSubstring(c.has), Not(ContainSubstring(c.lacks))), name)
	}
}

func TestAMismatchStopsTheFitWithItsName(t *testing.T) {
	for _, c := range []struct {
		change func(*Header)
		want   string
	}{
		{func(h *Header) { h.Functions["urLampGetInfo"][2].C = "void **pValue" }, "urLampGetInfo has an unknown prototype"},
		{func(h *Header) { h.Functions["urLampGetInfo"][2].C = "void *pOther" }, "urLampGetInfo has an unknown prototype"},
		{func(h *Header) { h.Functions["urLampGetInfo"][2].Optional = true }, "void *pValue /* optional */"},
		{func(h *Header) { delete(h.Functions, "urLampPaint") }, "urLampPaint is in the loader, but not in the header"},
		{func(h *Header) { h.Records["ur_color_t"].Fields[0].C = "int32_t hue" }, "ur_color_t has an unknown layout"},
		{func(h *Header) { h.Records["ur_color_t"].Fields[1].Offset = 4 }, "ur_color_t has an unknown layout"},
		{func(h *Header) { h.Sizes["ur_color_t"] = 24 }, "urLampPaint has an unknown prototype, or takes a structure that has changed"},
		{func(h *Header) { h.Sizes["ur_glow_flags_t"] = 8 }, "ur_glow_flags_t has 8 bytes, not 4"},
		{func(h *Header) { h.Enums["ur_glow_flag_t"]["UR_GLOW_FLAG_WARM"] = 4 }, "UR_GLOW_FLAG_WARM is 4, not 1"},
		{func(h *Header) { h.Enums["ur_glow_flag_t"]["UR_GLOW_FLAG_LOUD"] = 2 }, "UR_GLOW_FLAG_LOUD is unknown, and has taken the number of UR_GLOW_FLAG_SOFT"},
		{func(h *Header) { h.Answers["UR_LAMP_INFO_WATTS"] = "uint64_t" }, "UR_LAMP_INFO_WATTS is answered with uint64_t"},
		{func(h *Header) { h.Callbacks["ur_done_t"] = []string{"int", "void *"} }, "ur_done_t has an unknown prototype"},
	} {
		_, err := fitLamp(t, c.change)
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(c.want)))
	}
}

func TestMistakesInAnAdditionAreNamedWithTheirLines(t *testing.T) {
	for _, c := range []struct{ old, replacement, want string }{
		{"SOFT", "WARM", ":2: WARM repeats the name or the number of WARM"},
		{"LUMENS, value: 1", "LUMENS, value: 2", ":3: LUMENS repeats the name or the number of HOURS"},
		{"ur_glow_flag_t,", "ur_glow_flag_t, prefix: UR_,", ":2: ur_glow_flag_t has another prefix"},
		{"    variant: Deep\n", "", ":6: urLampPaint is declared twice"},
		{"    variant: Deep", "    variant: Wide", ":4: no function has the variant Deep"},
		{"    variant: Deep", "    variant: deep end", ":7: a variant's label ends a Go name"},
		{"- name: urLampPaint", "- name: urLampWash", ":6: urLampWash has only variants"},
		{"size_t hue", "ur_color_t hue", ":4: ur_color_t contains itself"},
		{"enums:", "release: two\nenums:", ":5: a variant belongs in a file without a release"},
		{"enums:", "shared_structs: [{name: s, fields: [{c: long n, go: N int}]}]\nenums:", ":1: unknown type long"},
	} {
		_, err := load(t, lampRelease, strings.Replace(lampLater, c.old, c.replacement, 1))
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring("b.yml" + c.want)))
	}
}
