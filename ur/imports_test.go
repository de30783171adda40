package ur_test

import (
	"os/exec"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestAProgramForGPUsLinksLittleElse(t *testing.T) {
	g := NewWithT(t)
	const module = "github.com/urgo-project/urgo/"
	list := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", "{{if not .Standard}}{{.ImportPath}}{{end}}",
		module+"ur", module+"ur/share", module+"adapters/cuda", module+"adapters/hip")
	output, err := list.CombinedOutput()
	linked := strings.Fields(string(output))
	g.Expect(err).NotTo(HaveOccurred(), "%s", output)
	g.Expect(linked).To(ContainElement(module+"ur/driver"), "%s", output)
	for _, unwanted := range []string{
		"github.com/onsi/", "github.com/spf13/", "pgregory.net/", "gopkg.in/yaml",
		module + "adapters/null", module + "internal/testing", module + "conformance",
	} {
		for _, path := range linked {
			g.Expect(path).NotTo(HavePrefix(unwanted))
		}
	}
}
