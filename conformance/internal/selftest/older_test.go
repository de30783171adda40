//go:build linux

package selftest

import (
	"maps"
	"slices"
	"testing"

	"github.com/urgo-project/urgo/adapters/null"
	"github.com/urgo-project/urgo/ur/driver"
)

func isLater(c driver.Capability) bool { return c > driver.CapabilityGraphs }

// An olderDevice was written for the first release, and has not heard of any later capability.
type olderDevice struct{ device }

func (d olderDevice) Info() driver.DeviceInfo {
	info := d.device.Info().Clone()
	info.Capabilities = slices.DeleteFunc(info.Capabilities, isLater)
	maps.DeleteFunc(info.Unsupported, func(c driver.Capability, _ string) bool { return isLater(c) })
	return info
}

func TestAnAdapterOwesNoReasonForCapabilitiesThatCameAfterIt(t *testing.T) {
	t.Parallel()
	older := inDevice[olderDevice](null.Without(driver.CapabilityIPC))
	runSuite(t, older.config(), focus("Capabilities are each")).mustPass(t)
}
