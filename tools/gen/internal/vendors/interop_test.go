//go:build interop

package vendors

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// headers is one installation of a vendor's headers.
type headers struct {
	flags   []string
	version Version
	words   map[string]bool // every identifier and macro name
}

func TestInteropCUDAHeaders(t *testing.T) {
	for _, prefix := range installations(t, "URGO_INTEROP_CUDA") {
		t.Run(filepath.Base(prefix), func(t *testing.T) {
			includes, _ := filepath.Glob(filepath.Join(prefix, "targets", "*", "include"))
			// The definition reveals every exported name, where cuda.h otherwise shows only the newest.
			h := headers{flags: []string{"-I", append(includes, filepath.Join(prefix, "include"))[0], "-D__CUDA_API_VERSION_INTERNAL"}}
			macro := h.read(t, "cuda.h")
			h.version = Version(macro("CUDA_VERSION")/1000*1000 + macro("CUDA_VERSION")%1000/10)
			h.check(t, "cuda")
		})
	}
}

func TestInteropHIPHeaders(t *testing.T) {
	for _, root := range installations(t, "URGO_INTEROP_ROCM") {
		t.Run(filepath.Base(root), func(t *testing.T) {
			h := headers{flags: []string{"-I", filepath.Join(root, "include"), "-D__HIP_PLATFORM_AMD__"}}
			macro := h.read(t, "hip/hip_runtime_api.h")
			h.version = Version(macro("HIP_VERSION_MAJOR")*1000 + macro("HIP_VERSION_MINOR"))
			h.check(t, "hip")
		})
	}
}

func installations(t *testing.T, variable string) []string {
	t.Helper()
	paths := filepath.SplitList(os.Getenv(variable))
	NewWithT(t).Expect(paths).NotTo(BeEmpty(), "%s is not set; run make interop", variable)
	return paths
}

func (h *headers) compile(source string, flags ...string) (string, error) {
	cc := strings.Fields(cmp.Or(os.Getenv("CC"), "cc"))
	command := exec.Command(cc[0], slices.Concat(cc[1:], h.flags, flags, []string{"-w", "-x", "c", "-"})...)
	command.Stdin = strings.NewReader(source)
	output, err := command.CombinedOutput()
	return string(output), err
}

// read learns the header's names, and returns a way to read its numeric macros.
func (h *headers) read(t *testing.T, header string) func(macro string) int {
	t.Helper()
	g := NewWithT(t)
	text, err := h.compile("#include <"+header+">\n", "-E", "-dD")
	g.Expect(err).NotTo(HaveOccurred(), "%s", text)
	h.words = map[string]bool{}
	for _, word := range regexp.MustCompile(`\w+`).FindAllString(text, -1) {
		h.words[word] = true
	}
	return func(macro string) int {
		match := regexp.MustCompile(`#define ` + macro + ` (\d+)`).FindStringSubmatch(text)
		g.Expect(match).NotTo(BeNil(), "%s does not define %s", header, macro)
		number, _ := strconv.Atoi(match[1])
		return number
	}
}

// check has the compiler confirm the spec, and then refute one mistake of each kind.
func (h *headers) check(t *testing.T, name string) {
	t.Helper()
	g := NewWithT(t)
	source := h.assertions(projectDriver(t, name))
	output, err := h.compile(source, "-fsyntax-only")
	g.Expect(err).NotTo(HaveOccurred(), "spec/drivers/%s.yml disagrees with the headers of %v:\n%s", name, h.version, output)
	t.Logf("%s %v: %d assertions hold", name, h.version, strings.Count(source, "_Static_assert"))

	for kind, spoil := range map[string]func(*Driver){
		"type":      func(d *Driver) { d.Types[0].ABI = "uintptr" },
		"signature": func(d *Driver) { d.Functions[0].Params[0].Type = "size_t *" },
		"value":     func(d *Driver) { d.Constants[0].Value++ },
		"code":      func(d *Driver) { d.Codes[0].Value++ },
		"size":      func(d *Driver) { d.Structs[0].Size++ },
		"offset":    func(d *Driver) { d.Structs[0].Fields[0].Offset++ },
		"field":     func(d *Driver) { d.Structs[0].Fields[0].Decl.Length++ },
	} {
		d := projectDriver(t, name)
		spoil(d)
		output, _ := h.compile(h.assertions(d), "-fsyntax-only")
		g.Expect(output).To(ContainSubstring(kind+" of "), "a wrong %s went unnoticed:\n%s", kind, output)
	}
}

func (h *headers) promise(e *Entry) bool {
	return e.covers(h.version) && (!e.Probed || h.words[e.Name])
}

// assertions returns C that compiles only if the headers agree with all that the driver says of their version.
func (h *headers) assertions(d *Driver) string {
	var c strings.Builder
	fmt.Fprintf(&c, "#include <stddef.h>\n#include <%s>\n", d.Header)
	assert := func(what, format string, args ...any) {
		fmt.Fprintf(&c, "_Static_assert(%s, %q);\n", fmt.Sprintf(format, args...), what)
	}
	for _, types := range d.Types {
		for _, name := range types.Names {
			// A missing type that something promised uses fails that entry's assertion.
			if h.words[strings.TrimPrefix(name, "enum ")] {
				assert("type of "+name, "sizeof(%s) == %d", name, abiSizes[types.ABI])
			}
		}
	}
	for _, f := range d.Functions {
		if !h.promise(&f.Entry) {
			continue
		}
		var params []string
		for _, p := range f.Params {
			params = append(params, p.Type)
		}
		assert("signature of "+f.Name, "__builtin_types_compatible_p(__typeof__(%s), %s(%s))", f.Name, f.Returns, cmp.Or(strings.Join(params, ", "), "void"))
	}
	for _, constant := range d.Constants {
		if h.promise(&constant.Entry) {
			assert("value of "+constant.Name, "(long long)(%s) == %d", constant.Name, constant.Value)
		}
	}
	for _, code := range d.Codes {
		if code.Since <= h.version {
			assert("code of "+code.Name, "%s == %d", code.Name, code.Value)
		}
	}
	for _, s := range d.Structs {
		if !h.promise(&s.Entry) {
			continue
		}
		assert("size of "+s.Name, "sizeof(%s) == %d", s.Name, s.Size)
		for _, f := range s.Fields {
			member, fieldType := s.Name+"."+f.Decl.Name, f.Decl.Type
			if f.Decl.Length > 0 {
				fieldType += fmt.Sprintf("[%d]", f.Decl.Length)
			}
			assert("offset of "+member, "offsetof(%s, %s) == %d", s.Name, f.Decl.Name, f.Offset)
			assert("field of "+member, "__builtin_types_compatible_p(__typeof__(((%s *)0)->%s), %s)", s.Name, f.Decl.Name, fieldType)
		}
	}
	return c.String()
}
