//go:build interop

package standin

import (
	"debug/elf"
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

	. "github.com/urgo-project/urgo/internal/testing/terse"
)

func variable(t *testing.T, name, separator string) []string {
	t.Helper()
	value := os.Getenv(name)
	NewWithT(t).Expect(value).NotTo(BeEmpty(), "%s is not set; run make interop", name)
	return strings.Split(value, separator)
}

// includes returns the header folder of each installation of the vendor's SDK.
func includes(t *testing.T, vendor Vendor) []string {
	t.Helper()
	name, pattern := "URGO_INTEROP_CUDA", "targets/*/include"
	if vendor == HIP {
		name, pattern = "URGO_INTEROP_ROCM", "include"
	}
	var dirs []string
	for _, root := range variable(t, name, ":") {
		found, _ := filepath.Glob(filepath.Join(root, pattern))
		NewWithT(t).Expect(found).NotTo(BeEmpty(), "%s: %s has no %s", name, root, pattern)
		dirs = append(dirs, found[0])
	}
	return dirs
}

// Each exported function needs a prototype, so the vendor's header vouches for
// its name and signature.
func TestInteropFacesCompileAgainstVendorHeaders(t *testing.T) {
	for _, vendor := range []Vendor{CUDA, HIP} {
		for _, include := range includes(t, vendor) {
			Check(runCompiler(".", slices.Concat([]string{
				"-std=gnu11", "-fsyntax-only", "-Wall", "-Wextra", "-Wmissing-prototypes", "-Wno-enum-conversion", "-Werror",
				"-DVENDOR_HEADERS", "-I" + include,
			}, files(string(vendor)))...))
		}
	}
}

var (
	constantPattern = regexp.MustCompile(`(?m)^\t(\w+) = `)
	structPattern   = regexp.MustCompile(`(?s)typedef struct \{(.*?)\} (\w+);`)
	fieldPattern    = regexp.MustCompile(`([A-Za-z]\w*)(?:\[\d+\])?[,;]`)
	commentPattern  = regexp.MustCompile(`//.*`)
)

// probe returns a program that prints every number that a face's abi.h states.
func probe(t *testing.T, vendor Vendor) string {
	t.Helper()
	header, err := sources.ReadFile("csrc/" + string(vendor) + "/abi.h")
	Check(err)
	text := commentPattern.ReplaceAllString(string(header), "")
	var numbers []string
	for _, constant := range constantPattern.FindAllStringSubmatch(text, -1) {
		numbers = append(numbers, constant[1])
	}
	for _, s := range structPattern.FindAllStringSubmatch(text, -1) {
		numbers = append(numbers, "sizeof("+s[2]+")")
		for _, field := range fieldPattern.FindAllStringSubmatch(s[1], -1) {
			numbers = append(numbers, fmt.Sprintf("offsetof(%s, %s)", s[2], field[1]), fmt.Sprintf("sizeof(((%s *)0)->%s)", s[2], field[1]))
		}
	}
	NewWithT(t).Expect(len(numbers)).To(BeNumerically(">=", 100), "found only %d numbers in %s's abi.h", len(numbers), vendor)
	return fmt.Sprintf("#include <%s/face.h>\n#define P(n) printf(\"%%s = %%lld\\n\", #n, (long long)(n));\nint main(void) {\nP(%s)\n}\n",
		vendor, strings.Join(numbers, ")\nP("))
}

func runProbe(t *testing.T, program string, args ...string) []string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "probe")
	Check(os.WriteFile(path+".c", []byte(program), 0o600))
	Check(runCompiler(".", append(args, "-Icsrc", path+".c", "-o", path)...))
	output, err := exec.Command(path).Output()
	Check(err)
	return strings.Split(string(output), "\n")
}

func TestInteropNumbersMatchVendorHeaders(t *testing.T) {
	for _, vendor := range []Vendor{CUDA, HIP} {
		program := probe(t, vendor)
		ours := runProbe(t, program)
		for _, include := range includes(t, vendor) {
			for i, theirs := range runProbe(t, program, "-DVENDOR_HEADERS", "-I"+include) {
				NewWithT(t).Expect(ours[i]).To(Equal(theirs), "abi.h has %s, but %s has %s", ours[i], include, theirs)
			}
		}
	}
}

// exports returns the driver functions that a library file defines.
func exports(t *testing.T, path string, prefix string) []string {
	t.Helper()
	file, err := elf.Open(path)
	Check(err)
	defer file.Close()
	symbols, err := file.DynamicSymbols()
	Check(err)
	var names []string
	for _, s := range symbols {
		if s.Section != elf.SHN_UNDEF && strings.HasPrefix(s.Name, prefix) {
			names = append(names, s.Name)
		}
	}
	NewWithT(t).Expect(names).NotTo(BeEmpty(), "%s exports nothing that starts with %s", path, prefix)
	return names
}

func TestInteropHIPSymbolsMatchRealLibraries(t *testing.T) {
	all := exports(t, Build(t, Config{Version: ROCm10}).Path, "hip")
	for _, entry := range variable(t, "URGO_INTEROP_HIP_LIBS", ",") {
		name, path, _ := strings.Cut(entry, "=")
		v := Version{Vendor: HIP}
		_, err := fmt.Sscanf(name, "%d.%d", &v.Major, &v.Minor)
		Check(err)
		theirs := exports(t, path, "hip")
		for _, symbol := range all {
			NewWithT(t).Expect(!slices.Contains(v.missing(), symbol)).To(Equal(slices.Contains(theirs, symbol)), "%v, %v", name, symbol)
		}
	}
}

// cudaTypedefs.h names a type after each function and each version that changed it.
func TestInteropCUDASymbolsArriveWhenNVIDIASays(t *testing.T) {
	typedefs, err := os.ReadFile(filepath.Join(includes(t, CUDA)[0], "cudaTypedefs.h"))
	Check(err)
	changes := map[string][]int{}
	for _, m := range regexp.MustCompile(`\*PFN_(\w+)_v(\d{4,})\)`).FindAllSubmatch(typedefs, -1) {
		number, _ := strconv.Atoi(string(m[2]))
		changes[string(m[1])] = append(changes[string(m[1])], number)
	}
	for _, symbol := range exports(t, Build(t, Config{Version: CUDA130}).Path, "cu") {
		name, second := strings.CutSuffix(symbol, "_v2")
		versions := slices.Sorted(slices.Values(changes[name]))
		if second && len(versions) > 1 {
			versions = versions[1:]
		}
		NewWithT(t).Expect(versions).NotTo(BeEmpty(), "NVIDIA has no %s", symbol)
		for _, v := range Versions(CUDA) {
			NewWithT(t).Expect(!slices.Contains(v.missing(), symbol)).To(Equal(v.AtLeast(versions[0]/1000, versions[0]%1000/10)), "%+v, %v, %v", v, symbol, versions[0])
		}
	}
}
