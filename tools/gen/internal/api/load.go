package api

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/urgo-project/urgo/internal/yamlfile"
)

// IsSpecFile reports whether a file's name is that of YAML, and not of an editor's hidden copy.
func IsSpecFile(name string) bool {
	ext := strings.ToLower(filepath.Ext(name))
	return (ext == ".yml" || ext == ".yaml") && !strings.HasPrefix(name, ".")
}

// Load reads and checks every spec file in dir.
func Load(dir string) (*Spec, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	spec := &Spec{}
	var errs []error
	for _, entry := range entries {
		if !IsSpecFile(entry.Name()) {
			continue
		}
		topic := &Topic{}
		errs = append(errs, yamlfile.Load(filepath.Join(dir, entry.Name()), topic))
		spec.Topics = append(spec.Topics, topic)
	}
	if len(spec.Topics) == 0 {
		return nil, fmt.Errorf("%s: no spec files (*.yml)", dir)
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	if err := check(spec); err != nil {
		return nil, err
	}
	return spec, nil
}
