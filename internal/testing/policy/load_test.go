package policy

import (
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/tools/go/packages"
)

const (
	module = "github.com/urgo-project/urgo/"
	root   = "../../.."
)

var load = sync.OnceValues(func() ([]*packages.Package, error) {
	mode := packages.NeedName | packages.NeedImports | packages.NeedDeps | packages.NeedTypes
	return packages.Load(&packages.Config{Dir: root, Mode: mode}, "./...")
})

// project returns the module's packages by their folders.
func project(t *testing.T) map[string]*packages.Package {
	t.Helper()
	g := NewWithT(t)
	list, err := load()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(packages.PrintErrors(list)).To(BeZero())
	byFolder := map[string]*packages.Package{}
	for _, p := range list {
		byFolder[strings.TrimPrefix(p.PkgPath, module)] = p
	}
	return byFolder
}

// within reports whether path is one of the folders, or below one.
func within(path string, folders ...string) bool {
	for _, folder := range folders {
		if path == folder || strings.HasPrefix(path, folder+"/") {
			return true
		}
	}
	return false
}
