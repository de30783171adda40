package api

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/urgo-project/urgo/internal/yamlfile"
)

// Load reads and checks every .yml and .yaml file in dir.
func Load(dir string) (*Spec, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	spec := &Spec{}
	var errs []error
	for _, entry := range entries {
		if ext := filepath.Ext(entry.Name()); ext != ".yml" && ext != ".yaml" {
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
