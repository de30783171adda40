package vendors

import (
	"slices"
	"sync"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/tools/gen/internal/api"
)

const projectSpec = "../../../../spec"

var loadAPI = sync.OnceValues(func() (*api.Spec, error) { return api.Load(projectSpec) })

func projectAPI(t *testing.T) *api.Spec {
	t.Helper()
	spec, err := loadAPI()
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return spec
}

// projectDriver returns a fresh model of one of the project's own files.
func projectDriver(t *testing.T, name string) *Driver {
	t.Helper()
	drivers, err := Load(projectSpec, projectAPI(t))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return drivers[slices.IndexFunc(drivers, func(d *Driver) bool { return d.Name == name })]
}

func (e *Entry) covers(v Version) bool { return e.Since <= v && (e.Until == 0 || v < e.Until) }

// named returns the entry that has a C name in a version.
func named[T declared](all []T, name string, v Version) T {
	return all[slices.IndexFunc(all, func(item T) bool { return item.entry().Name == name && item.entry().covers(v) })]
}
