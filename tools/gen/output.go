package main

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/urgo-project/urgo/tools/gen/internal/gofile"
)

var errStale = errors.New(`generated files are stale; run this without --check, or "go generate ./..."`)

// stale lists the paths whose contents are not as wanted, and those of the earlier output that are no longer wanted.
func stale(want map[string][]byte, earlier []string) (paths []string) {
	for path, data := range want {
		if have, err := os.ReadFile(path); err != nil || !bytes.Equal(have, data) {
			paths = append(paths, path)
		}
	}
	for _, path := range earlier {
		if _, wanted := want[path]; !wanted {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}

// bindingPatterns match the output of spec/drivers and spec/abi, the only files that come and go with the spec.
var bindingPatterns = []string{
	"adapters/*/*_gen.go", "adapters/internal/*/*_gen.go",
	"cmd/libur_adapter/shim/*_gen.[ch]", "cmd/libur_adapter/shim/liburgo/*_gen.*", "cmd/libur_adapter/internal/*/*_gen.go",
}

// bindingsIn lists the bindings that this generator has written under out.
func bindingsIn(out string) (paths []string) {
	for _, pattern := range bindingPatterns {
		names, _ := fs.Glob(os.DirFS(filepath.Clean(out)), pattern) // only a malformed pattern is an error
		for _, name := range names {
			path := filepath.Join(out, filepath.FromSlash(name))
			data, _ := os.ReadFile(path) // what cannot be read is left alone
			if firstLine, _, _ := bytes.Cut(data, []byte("\n")); bytes.Contains(firstLine, []byte(gofile.Banner)) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// update writes each path that is wanted, and removes the others.
func update(paths []string, want map[string][]byte) error {
	for _, path := range paths {
		var err error
		if data, wanted := want[path]; !wanted {
			err = os.Remove(path)
		} else if err = os.MkdirAll(filepath.Dir(path), 0o755); err == nil {
			err = os.WriteFile(path, data, 0o644)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
