package vendors

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/urgo-project/urgo/internal/yamlfile"
	"github.com/urgo-project/urgo/tools/gen/internal/api"
)

// Load reads and checks the drivers folder of a spec, which need not have one.
func Load(specDir string, spec *api.Spec) ([]*Driver, error) {
	dir := filepath.Join(specDir, "drivers")
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var drivers []*Driver
	var errs []error
	for _, entry := range entries {
		if api.IsSpecFile(entry.Name()) {
			d := &Driver{}
			errs = append(errs, yamlfile.Load(filepath.Join(dir, entry.Name()), d))
			drivers = append(drivers, d)
		}
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	if err := check(drivers, spec); err != nil {
		return nil, err
	}
	return drivers, nil
}
