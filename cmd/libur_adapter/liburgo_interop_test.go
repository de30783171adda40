//go:build interop && linux

package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/internal/testing/terse"
)

// TestInteropLiburgo puts the library and its header in front of Intel's.
func TestInteropLiburgo(t *testing.T) {
	t.Parallel()
	lib := install(t)
	header, link := terse.TextOf(lib.path("include/urgo.h")), []string{lib.path("lib/liburgo.so"), "-pthread"}
	// With this flag, <urgo.h> is Intel's header.
	intels := "-I" + filepath.Dir(write(t, t.TempDir(), "urgo.h", "#include <stdbool.h>\n#include <ur_api.h>\n"))

	t.Run("the example compiles against Intel's header", func(t *testing.T) {
		example := cc(t, append([]string{intels, "-Wall", "-Werror", examples + "c/peer.c"}, link...)...)
		NewWithT(t).Expect(lib.output(t, []string{simulated, sanitized}, example, demoPTX)).To(Equal(doubled))
	})

	t.Run("the tests of the entry points pass without the loader", func(t *testing.T) {
		for _, name := range []string{"objects", "memory", "process"} {
			p := program{path: cc(t, append([]string{"testdata/" + name + ".c"}, link...)...)}
			p.with(simulated, "LD_LIBRARY_PATH="+lib.path("lib")).passesEach(t)
		}
	})

	t.Run("every call of Intel's links", func(t *testing.T) {
		var names []string
		for _, f := range functions(t) {
			names = append(names, f.name)
		}
		source := "#include <urgo.h>\nvoid *all[] = {" + strings.Join(names, ", ") + "};\nint main(void) {}\n"
		cc(t, append([]string{intels, write(t, t.TempDir(), "all.c", source)}, link...)...)
	})

	t.Run("prototypes", func(t *testing.T) {
		source := "#include <urgo.h>\n"
		for _, m := range matches(`(?m)^(?:ur_result_t |typedef void \(\*|typedef struct \w+ \*|typedef u?int)[^;]*;`, header) {
			source += m[0] + "\n" // C takes a declaration again only if it means the same
		}
		NewWithT(t).Expect(strings.Count(source, ";")).To(BeNumerically(">", 200))
		cc(t, intels, "-c", "-Werror", write(t, t.TempDir(), "again.c", source))
	})

	t.Run("numbers", func(t *testing.T) {
		var shown []string
		for _, m := range matches(`(?m)^\t(UR_\w+) =`, header) {
			shown = append(shown, m[1])
		}
		for _, m := range matches(`typedef (?:struct|union) \w+ \{([^}]*)\} (\w+);`, header) {
			shown = append(shown, "sizeof("+m[2]+")", "_Alignof("+m[2]+")")
			for _, field := range matches(`(\w+);`, m[1]) {
				shown = append(shown, fmt.Sprintf("offsetof(%s, %s)", m[2], field[1]), fmt.Sprintf("sizeof(((%s *)0)->%s)", m[2], field[1]))
			}
		}
		sameNumbers(t, shown, "-I"+lib.path("include"), "urgo.h")
	})

	// The program calls liburgo, and its library Intel's loader, under the same names.
	t.Run("beside Intel's loader", func(t *testing.T) {
		const first = "static ur_adapter_handle_t first(void) { ur_adapter_handle_t a = 0; urLoaderInit(0, 0); urAdapterGet(1, &a, 0); return a; }\n"
		dir := t.TempDir()
		theirs := cc(t, intels, "-shared", "-fPIC", write(t, dir, "theirs.c", "#include <urgo.h>\n"+first+"void *theirs(void) { return first(); }"), dpcpp(t, "lib/libur_loader.so"))
		both := write(t, dir, "both.c", "#include <urgo.h>\n"+first+"void *theirs(void);\nint main(void) { return !first() || !theirs() || first() == theirs(); }")
		path := lib.compile(t, "cc", both, "-Wl,--allow-shlib-undefined,--no-as-needed", link[0], theirs)
		program{path: path}.with(simulated, direct(t, cudaLibrary), "LD_LIBRARY_PATH="+lib.path("lib")+":"+dpcpp(t, "lib")).run(t)
	})
}
