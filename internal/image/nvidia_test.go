package image

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

const ptxHeader = ".version 8.0\n.target sm_75\n"

func TestNVIDIALayouts(t *testing.T) {
	want := []Kernel{
		{Name: "empty"},
		{Name: "mixed", MaxGroupSize: 128, Params: []Param{
			{0, 1, KindValue}, {8, 8, KindUnknown}, {16, 2, KindValue}, {32, 16, KindValue}, {48, 8, KindUnknown},
		}},
		{Name: "scale", Params: []Param{{0, 8, KindUnknown}, {8, 4, KindValue}, {12, 4, KindValue}}},
	}
	for name, arch := range map[string]string{
		"kernels.ptx": "", "cuda12-sm_90.cubin": "", "cuda12-sm_100a.cubin": "", "cuda13-sm_90.cubin": "",
		"plain.fatbin": "sm_80", "lz4.fatbin": "sm_75", "zstd.fatbin": "sm_100",
	} {
		t.Run(name, func(t *testing.T) { wantKernels(t, mustSelect(t, fixture(t, name), arch), want) })
	}
}

func TestLargeParameters(t *testing.T) {
	wantKernels(t, mustSelect(t, fixture(t, "large.cubin"), "sm_90"), []Kernel{
		{Name: "large", Params: []Param{{0, 1, KindValue}, {4, 20000, KindValue}, {20008, 8, KindUnknown}}},
	})
}

func TestPTXIsLaidOutAsTheAssemblerDoes(t *testing.T) {
	for arch, overaligned := range map[string][2]int{"sm_80": {32, 160}, "sm_90": {48, 112}, "sm_100": {64, 128}} {
		want := []Kernel{
			{Name: "$bounded", MaxGroupSize: 128},
			{Name: "bare"},
			{Name: "opaque", Params: []Param{{0, 4, KindValue}, {}, {4, 1, KindValue}}},
			{Name: "overaligned", Params: []Param{{0, 1, KindValue}, {overaligned[0], 64, KindValue}, {overaligned[1], 4, KindValue}}},
			{Name: "tile", RequiredGroupSize: [3]int{8, 4, 1}, Params: []Param{
				{0, 1, KindValue}, {8, 8, KindUnknown}, {16, 12, KindValue}, {28, 6, KindValue}, {40, 8, KindUnknown}, {48, 16, KindValue},
			}},
		}
		for _, name := range []string{"signatures.ptx", "signatures-" + arch + ".cubin"} {
			t.Run(name+" on "+arch, func(t *testing.T) { wantKernels(t, mustSelect(t, fixture(t, name), arch), want) })
		}
	}
}

func TestPTXDataIsBareText(t *testing.T) {
	m := mustSelect(t, []byte(byteOrderMark+ptxHeader+"\x00\x00"), "")
	NewWithT(t).Expect(string(m.Data)).To(Equal(ptxHeader))
}

func TestPTXTargets(t *testing.T) {
	devices := []string{"sm_89", "sm_90", "sm_100", "sm_101", "sm_103", "sm_120"}
	for target, want := range map[string][]string{
		"debug, compute_90":     devices[1:],
		"sm_80\n.target sm_103": devices[4:],
		"sm_90a":                {"sm_90"},
		"sm_100a":               {"sm_100"},
		"sm_100f":               {"sm_100", "sm_103"},
		"sm_103f":               {"sm_103"},
	} {
		var got []string
		for _, device := range devices {
			if _, err := Select([]byte(".version 8.8\n.target "+target), device); err == nil {
				got = append(got, device)
			}
		}
		NewWithT(t).Expect(got).To(HaveExactElements(want), "%q runs on %v, want %v", target, got, want)
	}
}

func TestMalformedPTX(t *testing.T) {
	wantError(t, []byte(".version 8.0"), "", ErrMalformed, "no .target")
	var manyKernels strings.Builder
	for i := range MaxKernels + 1 {
		fmt.Fprintf(&manyKernels, ".entry k%d{}", i)
	}
	for _, c := range [][2]string{
		{".entry a()\n{\n{ }\n.entry b() { }", "line 4: { is never closed"},
		{".entry a() { }\n\n}", "line 5: } closes nothing"},
		{"\n/* }", "line 4: the comment is never closed"},
		{".file 1 \"a", "line 3: the string is never closed"},
		{"\n\x00.entry a() { }", "line 4: a NUL byte"},
		{".entry", "truncated: want a kernel's name"},
		{".entry a()", `truncated: want the body of kernel "a"`},
		{".entry a() .entry b() { }", `want the body of kernel "a", found ".entry"`},
		{".entry a(.param .u32 x", `truncated: want ")"`},
		{".entry a(.param .u33 x) { }", "want a parameter's type"},
		{".entry a(.param .b8 x[]) { }", "want an array's length"},
		{".entry a(.param .align 0 .b8 x) { }", "want an alignment"},
		{".entry a(.param .align 3 .b8 x) { }", "not a power of two"},
		{".entry a(.param .b64 x[9999999999]) { }", "over the limit"},
		{".entry a(.param .b64 x[999999]) { }", "size of the parameters is 7999992"},
		{".entry a .maxntid 99999, 99999 { }", "group size is 9999800001"},
		{".entry a { } .entry a { }", `"a" is defined twice`},
		{".entry a(" + strings.Repeat(".param .u8 x,", MaxParams) + ".param .u8 x) { }", "number of parameters is 8193"},
		{manyKernels.String(), "number of kernels is 65537"},
	} {
		wantError(t, []byte(ptxHeader+c[0]), "", ErrMalformed, c[1])
	}
}

func TestMalformedCubin(t *testing.T) {
	data := fixture(t, "cuda12-sm_90.cubin")
	// The record of the last parameter of "mixed": ordinal 4, offset 48.
	record := bytes.Index(data, []byte("\x04\x17\x0c\x00\x00\x00\x00\x00\x04\x00\x30\x00"))
	for text, bad := range map[string][]byte{
		"unknown format 9":                patch(data, record, uint8(9)),
		"an attribute's value needs":      patch(data, record+2, uint16(9000)),
		"a parameter needs":               patch(data, record+2, uint16(4)),
		"parameter 3 is described twice":  patch(data, record+8, uint16(3)),
		"parameter 4 is not described":    patch(data, record+8, uint16(5)),
		"number of parameters is 9001":    patch(data, record+8, uint16(9000)),
		"parameter 4 overlaps":            patch(data, record+10, uint16(40)),
		"end at byte 64 of an argument":   patch(data, record+10, uint16(56)),
		`"scale" has no .nv.info section`: replace(t, data, ".nv.info.scale", ".nv.junk.scale"),
	} {
		wantError(t, bad, "", ErrMalformed, text)
	}
}

func fatBinary(entries []byte) []byte {
	return encode([]byte(fatMagic), uint16(1), uint16(fatHeaderSize), uint64(len(entries)), entries)
}

func TestMalformedFatBinary(t *testing.T) {
	const entry = fatHeaderSize
	plain := fixture(t, "plain.fatbin")
	lto := encode(fatEntry{Kind: fatKindLTO, HeaderSize: fatEntrySize, Arch: 90})
	for text, bad := range map[string][]byte{
		"version 2":                                      patch(plain, 4, uint16(2)),
		"its header has 0 bytes":                         patch(plain, entry+4, uint32(0)),
		"entry 0 at offset 16: truncated":                patch(plain, entry+8, ^uint64(0)),
		"unknown method":                                 patch(plain, entry+16, uint32(8)),
		"listed for sm_86, but built for sm_80":          patch(plain, entry+28, uint32(86)),
		"kind 1, but the format of its payload is cubin": patch(plain, entry, uint16(fatKindPTX)),
		"number of entries is 1025":                      fatBinary(bytes.Repeat(lto, MaxEntries+1)),
		// The device would take the cubin, but the whole image must be sound.
		"{ is never closed": replace(t, plain, "}\n", " \n"),
	} {
		wantError(t, bad, "sm_80", ErrMalformed, text)
	}
	for _, name := range []string{"lz4.fatbin", "zstd.fatbin"} {
		data := fixture(t, name)
		size := le.Uint64(data[entry+56:])
		wantError(t, patch(data, entry+16, ^uint32(0)), "", ErrMalformed, "its compressed data needs")
		wantError(t, patch(data, entry+56, size-1), "", ErrMalformed, " data: ")
		wantError(t, patch(data, entry+56, size+1), "", ErrMalformed, "not the stated")
		wantError(t, patch(data, entry+56, uint64(MaxDecompressedSize/2)), "", ErrMalformed, "cannot hold")
		wantError(t, patch(data, entry+56, uint64(MaxDecompressedSize+1)), "", ErrMalformed, "over the limit")
		second := entry + int(le.Uint32(data[entry+4:])) + int(le.Uint64(data[entry+8:]))
		wantError(t, patch(data, second+56, uint64(MaxDecompressedSize)), "", ErrMalformed, "entries so far")
	}
	wantError(t, fatBinary(lto), "sm_90", ErrNoFit, "LTO IR for sm_90 (unsupported)")
	wantError(t, fatBinary(nil), "", ErrNoFit, "no device code")
}
