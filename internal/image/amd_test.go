package image

import (
	"bytes"
	"compress/zlib"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/vmihailenco/msgpack/v5"

	. "github.com/urgo-project/urgo/internal/testing/terse"
)

func TestAMDLayouts(t *testing.T) {
	want := []Kernel{
		{Name: "empty", MaxGroupSize: 1024},
		{Name: "mixed", MaxGroupSize: 128, Params: []Param{
			{0, 1, KindValue}, {8, 8, KindValue}, {16, 2, KindValue}, {32, 16, KindValue}, {48, 8, KindPointer},
		}},
		{Name: "scale", MaxGroupSize: 1024, Params: []Param{{0, 8, KindPointer}, {8, 4, KindValue}, {12, 4, KindValue}}},
	}
	for _, name := range []string{"v4.hsaco", "v5.hsaco", "generic.hsaco", "plain.bundle", "zstd.bundle"} {
		t.Run(name, func(t *testing.T) { wantKernels(t, mustSelect(t, fixture(t, name), ""), want) })
	}
	wantKernels(t, mustSelect(t, fixture(t, "required.hsaco"), ""), []Kernel{{
		Name: "tile", MaxGroupSize: 32, RequiredGroupSize: [3]int{8, 4, 1},
		Params: []Param{{0, 8, KindPointer}, {8, 4, KindUnknown}, {12, 4, KindValue}},
	}})
}

type bundled struct {
	id      string
	payload []byte
}

func bundle(entries ...bundled) []byte {
	data := encode([]byte(bundleMagic), uint64(len(entries)))
	offset := len(data)
	for _, e := range entries {
		offset += bundleEntrySize + len(e.id)
	}
	var payloads []byte
	for _, e := range entries {
		data = append(data, encode(uint64(offset+len(payloads)), uint64(len(e.payload)), uint64(len(e.id)), []byte(e.id))...)
		payloads = append(payloads, e.payload...)
	}
	return append(data, payloads...)
}

// zlibBundles wraps data in each version of the compressed format. Current
// compilers write only zstd, and one version.
func zlibBundles(t testing.TB, data []byte) [][]byte {
	t.Helper()
	g := NewWithT(t)
	var b bytes.Buffer
	w := zlib.NewWriter(&b)
	g.Expect(ErrOf(w.Write(data))).To(Succeed())
	g.Expect(w.Close()).To(Succeed())
	magic, method, hash := []byte(compressedBundleMagic), uint16(0), uint64(0)
	return [][]byte{
		encode(magic, uint16(1), method, uint32(len(data)), hash, b.Bytes()),
		encode(magic, uint16(2), method, uint32(24+b.Len()), uint32(len(data)), hash, b.Bytes()),
		encode(magic, uint16(3), method, uint64(32+b.Len()), uint64(len(data)), hash, b.Bytes()),
	}
}

func TestZlibBundles(t *testing.T) {
	object := fixture(t, "required.hsaco")
	for _, data := range zlibBundles(t, bundle(bundled{"hip-amdgcn-amd-amdhsa-gfx90a", object})) {
		m := mustSelect(t, data, "gfx90a")
		NewWithT(t).Expect(m.Data).To(Equal(object), "Data is not the code object")
		for n := len(compressedBundleMagic); n < len(data); n++ {
			wantError(t, data[:n], "", ErrMalformed, "")
		}
		wantError(t, patch(data, len(data)-1, ^data[len(data)-1]), "", ErrMalformed, "checksum")
	}
}

func TestTheClosestAMDTargetWins(t *testing.T) {
	const id = "hipv4-amdgcn-amd-amdhsa--"
	data := bundle(
		bundled{id + "gfx11-generic", fixture(t, "generic.hsaco")},
		bundled{id + "gfx90a", fixture(t, "v5.hsaco")},
		bundled{id + "gfx90a:xnack+", fixture(t, "v4.hsaco")},
		bundled{id + "gfx1100", mustSelect(t, fixture(t, "plain.bundle"), "gfx1100").Data},
	)
	for arch, want := range map[string]string{
		"gfx1100": "gfx1100", "gfx1101": "gfx11-generic", "gfx90a:xnack+": "gfx90a:xnack+", "gfx90a:xnack-": "gfx90a",
	} {
		NewWithT(t).Expect(mustSelect(t, data, arch).Arch).To(Equal(want), arch)
	}
}

func TestUnsupportedAMDCodeDoesNotFit(t *testing.T) {
	object := fixture(t, "v5.hsaco")
	for text, data := range map[string][]byte{
		"OS ABI 65":               patch(object, 7, uint8(65)),
		"a version 3 code object": patch(object, 8, uint8(1)),
		"not linked":              patch(object, 16, uint16(1)),
		"LLVM bitcode for gfx90a": bundle(bundled{"hip-amdgcn-amd-amdhsa--gfx90a", []byte("BC\xc0\xde")}),
		"spirv64":                 bundle(bundled{"hip-spirv64-amd-amdhsa--amdgcnspirv", nil}),
	} {
		wantError(t, data, "gfx90a", ErrNoFit, text)
	}
}

func TestMalformedAMDImages(t *testing.T) {
	const count, entry = len(bundleMagic), len(bundleMagic) + 8
	object, plain, packed := fixture(t, "v4.hsaco"), fixture(t, "plain.bundle"), fixture(t, "zstd.bundle")
	note := bytes.Index(object, []byte(metadataNoteName)) - 12
	for text, bad := range map[string][]byte{
		"a note needs":                  patch(object, note+4, ^uint32(0)),
		"no metadata note":              patch(object, note+8, uint32(1)),
		"disagree with the target":      replace(t, object, "xnack+", "xnack-"),
		"unknown feature":               replace(t, object, "xnack+", "xnock+"),
		`"scale.kd" is not defined`:     replace(t, object, "scale.kd\x00", "scale.xx\x00"),
		"number of entries is 1025":     patch(plain, count, uint64(MaxEntries+1)),
		"entry 0: truncated":            patch(plain, entry, ^uint64(0)),
		"the entries overlap":           patch(plain, entry, [2]uint64{0, uint64(len(plain))}),
		"size of its ID":                patch(plain, entry+16, ^uint64(0)),
		"listed for gfx908, but built":  bundle(bundled{"hipv4-amdgcn-amd-amdhsa--gfx908", object}),
		"payload is not a code object":  bundle(bundled{"hipv4-amdgcn-amd-amdhsa--gfx908", nil}),
		"unknown version 4":             patch(packed, 4, uint16(4)),
		"unknown compression method 2":  patch(packed, 6, uint16(2)),
		"cannot hold the header":        patch(packed, 8, uint32(1)),
		"over the limit":                patch(packed, 12, ^uint32(0)),
		"zlib data: longer than stated": patch(zlibBundles(t, plain)[0], 8, uint32(100)),
		"is not a bundle":               zlibBundles(t, packed)[0],
	} {
		wantError(t, bad, "", ErrMalformed, text)
	}
}

func TestMalformedMetadata(t *testing.T) {
	g := NewWithT(t)
	type fields = map[string]any
	arg := func(offset, size int) fields {
		return fields{".offset": offset, ".size": size, ".value_kind": "by_value"}
	}
	kernel := func(args ...any) []any { return []any{fields{".name": "k", ".kernarg_segment_size": 8, ".args": args}} }
	for text, kernels := range map[string][]any{
		"has no name":                  {fields{}},
		"lacks .offset":                kernel(fields{".size": 4}),
		"over the limit":               kernel(arg(-1, 4)),
		"parameter 1 overlaps":         kernel(arg(0, 4), arg(2, 4)),
		"end at byte 12":               kernel(arg(4, 8)),
		"number of parameters is 8193": kernel(make([]any, MaxParams+1)...),
		"number of kernels is 65537":   make([]any, MaxKernels+1),
		"number of dimensions is 4":    {fields{".reqd_workgroup_size": []int{1, 1, 1, 1}}},
	} {
		note, err := msgpack.Marshal(fields{"amdhsa.kernels": kernels})
		g.Expect(err).NotTo(HaveOccurred())
		err = new(metadata).read(note)
		g.Expect(err).To(HaveOccurred())
		g.Expect(err).To(MatchError(ContainSubstring(text)))
	}
}

func TestNestedMetadataIsSkipped(t *testing.T) {
	g := NewWithT(t)
	note := "\x82\xa1x" + strings.Repeat("\x91\x81\x00", 100_000) + "\x00\xadamdhsa.target\xa1t"
	var m metadata
	err := m.read([]byte(note))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(m.target).To(Equal("t"))
}
