package conformance_test

import (
	"flag"
	"os"
	"testing"

	_ "github.com/onsi/ginkgo/v2" // The ginkgo command knows a suite by this import.
	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/conformance"
	"github.com/urgo-project/urgo/conformance/internal/nulltest"
	"github.com/urgo-project/urgo/internal/settings"
	"github.com/urgo-project/urgo/ur/driver"
)

var seed = flag.Uint64("seed", 0, "chooses the random commands")

// TestConformance runs the suite on the adapter that URGO_ADAPTER names, or on null.
func TestConformance(t *testing.T) {
	selection, err := settings.Resolve(settings.Selection{})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	if selection.Adapter == "" {
		selection.Adapter = settings.Null
	}
	conformance.Run(t, conformance.Config{
		Adapter: func() driver.Adapter { return selection.Adapters()[0] },
		Leaks:   nulltest.Leaks,
		Seed:    *seed,
		Tracer:  settings.Tracer(os.Stderr),
	})
}
