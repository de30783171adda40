package image

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func fixture(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return data
}

// fixtures returns the names of the fixtures with the given extensions.
func fixtures(t testing.TB, extensions ...string) []string {
	t.Helper()
	g := NewWithT(t)
	var names []string
	for _, extension := range extensions {
		paths, err := filepath.Glob("testdata/*" + extension)
		g.Expect(err).NotTo(HaveOccurred(), extension)
		g.Expect(paths).NotTo(BeEmpty(), extension)
		for _, path := range paths {
			names = append(names, filepath.Base(path))
		}
	}
	return names
}

func mustSelect(t *testing.T, data []byte, arch string) *Module {
	t.Helper()
	m, err := Select(data, arch)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return m
}

func wantKernels(t *testing.T, m *Module, want []Kernel) {
	t.Helper()
	NewWithT(t).Expect(m.Kernels).To(Equal(want))
}

func wantError(t *testing.T, data []byte, arch string, kind error, text string) {
	t.Helper()
	g := NewWithT(t)
	m, err := Select(data, arch)
	g.Expect(m).To(BeNil())
	g.Expect(err).To(MatchError(kind))
	g.Expect(err).To(MatchError(ContainSubstring(text)))
}

// patch returns a copy of data with a fixed-size value written at offset.
func patch(data []byte, offset int, value any) []byte {
	data = bytes.Clone(data)
	copy(data[offset:], encode(value))
	return data
}

// replace returns a copy of data with each old replaced by text of its length.
func replace(t *testing.T, data []byte, old, text string) []byte {
	t.Helper()
	g := NewWithT(t)
	g.Expect(old).To(HaveLen(len(text)), text)
	g.Expect(bytes.Contains(data, []byte(old))).To(BeTrue(), text)
	return bytes.ReplaceAll(data, []byte(old), []byte(text))
}

func encode(values ...any) []byte {
	var data []byte
	for _, v := range values {
		var err error
		if data, err = binary.Append(data, le, v); err != nil {
			panic(err)
		}
	}
	return data
}

func TestDetect(t *testing.T) {
	g := NewWithT(t)
	for extension, want := range map[string]Format{
		".ptx": PTX, ".cubin": Cubin, ".fatbin": FatBinary, ".hsaco": CodeObject, ".bundle": OffloadBundle, ".cu": Unknown,
	} {
		for _, name := range fixtures(t, extension) {
			g.Expect(Detect(fixture(t, name))).To(Equal(want), name)
		}
	}
	for text, want := range map[string]Format{
		"":            Unknown,
		"\x7fELF":     Unknown,
		".versions":   Unknown,
		"/* .version": Unknown,
		"// .version": Unknown,
		"x .version":  Unknown,
		"\xef\xbb\xbf/* a */ // b\r\n\t.version 8.0\x00\x00": PTX,
	} {
		g.Expect(Detect([]byte(text))).To(Equal(want), text)
	}
}

func TestUnknownFormatsDoNotFit(t *testing.T) {
	const x86 = uint16(62)
	wantError(t, nil, "", ErrNoFit, "unknown format: 0 bytes")
	wantError(t, fixture(t, "kernels.cu"), "sm_90", ErrNoFit, `begin "// Kerne"`)
	wantError(t, patch(fixture(t, "v5.hsaco"), 18, x86), "", ErrNoFit, "unknown format")
}

func TestChoice(t *testing.T) {
	for _, c := range []struct{ file, arch, want string }{
		{"kernels.ptx", "sm_70", ""},
		{"kernels.ptx", "sm_75", "PTX sm_75"},
		{"kernels.ptx", "sm_121", "PTX sm_75"},
		{"kernels.ptx", "gfx90a", ""},
		{"signatures-sm_80.cubin", "sm_75", ""},
		{"signatures-sm_80.cubin", "sm_89", "cubin sm_80"},
		{"signatures-sm_80.cubin", "sm_90", ""},
		{"signatures-sm_100.cubin", "sm_103", "cubin sm_100"},
		{"signatures-sm_100.cubin", "sm_101", ""},
		{"cuda12-sm_90.cubin", "", "cubin sm_90"},
		{"cuda13-sm_90.cubin", "sm_90", "cubin sm_90"},
		{"cuda12-sm_90a.cubin", "sm_90", "cubin sm_90a"},
		{"cuda13-sm_90a.cubin", "sm_90", "cubin sm_90a"},
		{"cuda12-sm_100a.cubin", "sm_100", "cubin sm_100a"},
		{"cuda12-sm_100a.cubin", "sm_103", ""},
		{"plain.fatbin", "sm_80", "cubin sm_80"},
		{"plain.fatbin", "sm_90", "PTX sm_80"},
		{"lz4.fatbin zstd.fatbin", "", "PTX sm_75"},
		{"lz4.fatbin zstd.fatbin", "sm_70", ""},
		{"lz4.fatbin zstd.fatbin", "sm_75", "PTX sm_75"},
		{"lz4.fatbin zstd.fatbin", "sm_80", "cubin sm_80"},
		{"lz4.fatbin zstd.fatbin", "sm_89", "cubin sm_86"},
		{"lz4.fatbin zstd.fatbin", "sm_90", "cubin sm_90a"},
		{"lz4.fatbin zstd.fatbin", "sm_103", "cubin sm_100f"},
		{"lz4.fatbin zstd.fatbin", "sm_120", "PTX sm_75"},
		{"v4.hsaco", "gfx90a:sramecc+:xnack+", "code object gfx90a:xnack+"},
		{"v4.hsaco", "gfx90a:sramecc+:xnack-", ""},
		{"v4.hsaco", "gfx90a", ""},
		{"v5.hsaco", "gfx90a:sramecc+:xnack-", "code object gfx90a"},
		{"v5.hsaco", "gfx90a:future+", "code object gfx90a"},
		{"v5.hsaco", "gfx908", ""},
		{"v5.hsaco", "sm_90", ""},
		{"generic.hsaco", "gfx1102", "code object gfx11-generic"},
		{"generic.hsaco", "gfx1200", ""},
		{"plain.bundle zstd.bundle", "", "code object gfx1100"},
		{"plain.bundle zstd.bundle", "gfx1100", "code object gfx1100"},
		{"plain.bundle zstd.bundle", "gfx1101", ""},
		{"plain.bundle zstd.bundle", "gfx90a:sramecc+:xnack-", "code object gfx90a:xnack-"},
		{"plain.bundle zstd.bundle", "gfx90a:sramecc-:xnack+", "code object gfx90a:xnack+"},
	} {
		for file := range strings.FieldsSeq(c.file) {
			t.Run(file+" on "+c.arch, func(t *testing.T) {
				g := NewWithT(t)
				if c.want == "" {
					wantError(t, fixture(t, file), c.arch, ErrNoFit, "nothing runs on "+c.arch)
					return
				}
				m := mustSelect(t, fixture(t, file), c.arch)
				got := m.Format.String() + " " + m.Arch
				g.Expect(got).To(Equal(c.want))
				alone := mustSelect(t, m.Data, c.arch)
				g.Expect(alone.Format).To(Equal(m.Format))
				g.Expect(alone.Kernels).To(Equal(m.Kernels))
			})
		}
	}
}

func TestNoFitListsTheEntries(t *testing.T) {
	wantError(t, fixture(t, "plain.fatbin"), "gfx90a", ErrNoFit, "it holds cubin for sm_80, PTX for sm_80")
	wantError(t, fixture(t, "zstd.bundle"), "sm_90", ErrNoFit,
		"it holds code object for gfx1100, code object for gfx90a:xnack+, code object for gfx90a:xnack-")
}

func TestEveryTruncationIsRefused(t *testing.T) {
	for _, name := range fixtures(t, ".cubin", ".fatbin", ".hsaco", ".bundle") {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			data := fixture(t, name)
			mustSelect(t, data, "")
			for n := range data {
				want := ErrMalformed
				if n < len(bundleMagic) && Detect(data[:n]) == Unknown {
					want = ErrNoFit
				}
				_, err := Select(data[:n], "")
				NewWithT(t).Expect(errors.Is(err, want)).To(BeTrue(), "first %d of %d bytes: got %v, want %v", n, len(data), err, want)
			}
		})
	}
}

func TestTrailingNULsAreAccepted(t *testing.T) {
	for _, name := range fixtures(t, ".ptx", ".cubin", ".fatbin", ".hsaco", ".bundle") {
		data := fixture(t, name)
		wantKernels(t, mustSelect(t, append(data, 0, 0, 0), ""), mustSelect(t, data, "").Kernels)
	}
}

func TestInconsistentELF(t *testing.T) {
	for _, name := range []string{"cuda13-sm_90.cubin", "v5.hsaco"} {
		data := fixture(t, name)
		segment := int(le.Uint64(data[32:]))
		section := int(le.Uint64(data[40:])) + sectionHeaderSize
		for text, bad := range map[string][]byte{
			"not 64-bit":                       patch(data, 4, uint8(1)),
			"the segment table needs":          patch(data, 32, ^uint64(0)),
			"segment headers have 1 bytes":     patch(data, 54, uint16(1)),
			"section headers have 1 bytes":     patch(data, 58, uint16(1)),
			"the section table needs":          patch(data, 60, uint16(9000)),
			"its name is in section 900":       patch(data, 62, uint16(900)),
			"segment 0: truncated":             patch(data, segment+32, uint64(len(data))),
			"runs past the string table":       patch(data, section, ^uint32(0)),
			"section 1: truncated":             patch(data, section+24, ^uint64(0)),
			"section 1 links to section 12345": patch(data, section+40, uint32(12345)),
		} {
			wantError(t, bad, "", ErrMalformed, text)
		}
	}
}
