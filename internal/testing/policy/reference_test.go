package policy

import (
	"go/types"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/internal/testing/terse"
)

// The generator reads the package's text. This asks the type checker instead.
func TestTheReferenceHasEveryCall(t *testing.T) {
	reference, scope := terse.TextOf(root+"/docs/api_gen.md"), project(t)["ur"].Types.Scope()
	want := func(name string) {
		NewWithT(t).Expect(strings.Contains(reference, "\n### "+name+"\n")).To(BeTrue(), "docs/api_gen.md lacks %s; run \"go generate ./...\"", name)
	}
	for _, name := range scope.Names() {
		object := scope.Lookup(name)
		if !object.Exported() {
			continue
		}
		if _, ok := object.(*types.Func); ok {
			want(name)
		}
		if _, ok := object.(*types.TypeName); !ok {
			continue
		}
		if named, ok := object.Type().(*types.Named); ok {
			for method := range named.Methods() {
				if method.Exported() {
					want(name + "." + method.Name())
				}
			}
		}
	}
}
