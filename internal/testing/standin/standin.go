// Package standin builds strict, test-only imitations of libcuda and
// libamdhip64 over host memory, which the real adapters load with dlopen.
//
//	lib := standin.Build(t, standin.Config{Version: standin.ROCm71, Devices: 2})
//	t.Setenv(lib.Variable(), lib.Path)
//
// Each library is a file of its own that holds its configuration, so libraries
// share no state, and a child process needs only the path. A call that a real
// driver might not survive is a violation, which fails the test that built the
// library. docs/stand-ins.md says what is played and what is not.
package standin

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/urgo-project/urgo/internal/testing/terse"
)

// Build returns a fresh library that plays the configuration, and lasts as long
// as the test. The C sources are compiled once for the machine, and cached.
//
// The test is skipped on systems other than Linux. It is also skipped without a
// C compiler, unless the variable CI is set.
func Build(tb testing.TB, config Config) *Library {
	tb.Helper()
	if runtime.GOOS != "linux" {
		tb.Skip("the stand-in drivers need Linux")
	}
	terse.Need(tb, compiler()[0])
	lib, err := build(tb.TempDir(), config.withDefaults())
	if err != nil {
		tb.Fatalf("cannot build a stand-in driver: %v", err)
	}
	tb.Cleanup(func() {
		for _, violation := range lib.Violations() {
			tb.Error(violation)
		}
	})
	return lib
}

func build(dir string, config Config) (*Library, error) {
	if err := config.check(); err != nil {
		return nil, err
	}
	master, err := masters[config.Version.Vendor]()
	if err != nil {
		return nil, err
	}
	lib := Open(filepath.Join(dir, fileName(config.Version)))
	image, err := patch(master, config.settings(lib.violationsPath()), append(config.Version.missing(), config.Omit...))
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(lib.violationsPath(), nil, 0o600); err != nil {
		return nil, err
	}
	return lib, os.WriteFile(lib.Path, image, 0o700)
}
