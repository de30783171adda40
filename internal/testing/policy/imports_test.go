package policy

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/tools/go/packages"
)

func TestImportsRunOneWay(t *testing.T) {
	g := NewWithT(t)
	const ginkgo, cobra = "github.com/onsi", "github.com/spf13"
	rules := []struct {
		folder        string
		never, except []string
	}{
		{"ur/driver", []string{"ur", "adapters", "internal", "github.com", "golang.org"}, nil},
		{"ur", []string{"adapters", "conformance", "internal/testing", "internal/ptx", "internal/image", ginkgo, cobra}, nil},
		{"adapters", []string{"ur", "conformance", "internal/testing", ginkgo, cobra}, []string{"ur/driver"}},
		{"adapters/cuda", []string{"adapters/hip", "adapters/null"}, nil},
		{"adapters/hip", []string{"adapters/cuda", "adapters/null"}, nil},
		{"adapters/internal", []string{"adapters/cuda", "adapters/hip", "adapters/null"}, nil},
		{"adapters/null", []string{"adapters/internal"}, nil},
		{"cmd", []string{"conformance", "internal/testing", "testing", ginkgo}, nil},
		{"tools", []string{"ur", "adapters"}, nil}, // it must build when their generated files are missing
	}
	all := project(t)
	for _, rule := range rules {
		applied := false
		for folder, p := range all {
			// The recorder is a program that runs the simulator's test kernels on a real GPU.
			if !within(folder, rule.folder) || folder == "adapters/null/internal/ptx/proof/record" {
				continue
			}
			applied = true
			for imported := range packages.Postorder([]*packages.Package{p}) {
				path := strings.TrimPrefix(imported.PkgPath, module)
				standard := path == imported.PkgPath && within(path, "internal")
				if imported != p && !standard && !within(path, rule.except...) {
					g.Expect(within(path, rule.never...)).To(BeFalse(), "%s depends on %s", folder, path)
				}
			}
		}
		g.Expect(applied).To(BeTrue(), "there is no package in %s", rule.folder)
	}
}
