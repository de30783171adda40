//go:build interop

package gpu_test

import (
	"testing"

	"github.com/urgo-project/urgo/internal/testing/standin"
)

// TestInteropConformanceOfLogicalDevices has one GPU act as four: in green contexts on CUDA, and without on HIP.
func TestInteropConformanceOfLogicalDevices(t *testing.T) {
	each(t, newest, func(t *testing.T, v standin.Version) {
		t.Parallel()
		checkSuite(t, v, 1, 4)
	})
}
