//go:build unix

package adapter_test

import (
	"testing"

	_ "github.com/onsi/ginkgo/v2" // The ginkgo command knows a suite by this import.

	"github.com/urgo-project/urgo/conformance"
	"github.com/urgo-project/urgo/examples/adapter"
)

func TestConformance(t *testing.T) {
	conformance.Run(t, conformance.Config{Adapter: adapter.New})
}
