package gpu_test

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/internal/testing/standin"
	. "github.com/urgo-project/urgo/internal/testing/terse"
)

func TestWhicheverCallFailsForAGPUTheOthersStart(t *testing.T) {
	each(t, newest, func(t *testing.T, v standin.Version) {
		g := NewWithT(t)
		callsToOpen := func(devices int) int {
			lib := standin.Build(t, standin.Config{Version: v, Devices: devices})
			Must(adapterFor(v, lib.Path).Open())
			return lib.Calls(standin.AnySymbol)
		}
		// The calls for the second of three devices. Each is failed as the worst code would: "no device".
		first, last, losses := callsToOpen(1)+1, callsToOpen(2), 0
		for nth := first; nth <= last; nth++ {
			lib := standin.Build(t, standin.Config{Version: v, Devices: 3})
			lib.Fail(standin.AnySymbol, nth, 100)
			adapter := adapterFor(v, lib.Path)
			platforms, err := adapter.Open()
			g.Expect(err).NotTo(HaveOccurred(), "nth %v", nth)
			devices, lost := platforms[0].Devices(), adapter.Info().LostDevices
			losses += len(lost)
			g.Expect(len(devices)+len(lost)).To(Equal(3), "nth %v, %v, %+v", nth, len(devices), lost)
			g.Expect(len(lost)).To(BeNumerically("<=", 1), "nth %v, %v, %+v", nth, len(devices), lost)
			for _, text := range lost {
				g.Expect(text).To(HavePrefix("device 1: "), "nth %v", nth)
				g.Expect(text).To(ContainSubstring(" at 0000:"), "nth %v", nth)
				g.Expect(text).NotTo(ContainSubstring(fmt.Sprint(" at ", devices[1].Info().PCIAddress)), "nth %v", nth)
			}
		}
		g.Expect(losses).To(BeNumerically(">=", 10), "only %d of the calls %d to %d cost the device", losses, first, last)
	})
}
