package main

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

var errStale = errors.New(`generated files are stale; run "go generate ./..."`)

// stale lists the paths whose contents are not as wanted.
func stale(want map[string][]byte) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(want)), func(path string) bool {
		have, err := os.ReadFile(path)
		return err == nil && bytes.Equal(have, want[path])
	})
}

func checkFiles(want map[string][]byte) error {
	if paths := stale(want); len(paths) > 0 {
		return fmt.Errorf("%w:\n  %s", errStale, strings.Join(paths, "\n  "))
	}
	return nil
}

func writeFiles(want map[string][]byte) error {
	for _, path := range stale(want) {
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, want[path], 0o644); err != nil {
			return err
		}
	}
	return nil
}
