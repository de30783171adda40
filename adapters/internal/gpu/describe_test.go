package gpu_test

import (
	"reflect"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/internal/testing/standin"
	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/ur"
)

// details lists the figures that only inform.
func details(i ur.DeviceInfo) []int {
	return []int{i.ConstantMemorySize, i.CacheSize, i.RegistersPerGroup, i.MemoryBusWidth, i.ClockMHz, i.MemoryClockMHz}
}

func TestDetailsOfDevicesAndKernels(t *testing.T) {
	each(t, ends, func(t *testing.T, v standin.Version) {
		g := NewWithT(t)
		m := start(t, standin.Config{Version: v})
		want := []int{pick(v, 1<<16, 1<<31-1), 8 << 20, 1 << 16, 4096, 1410, 1600}
		g.Expect(details(m.devices[0].Info())).To(Equal(want))
		info := Must(m.kernel("scale").Info(m.devices[0]))
		g.Expect(info.Registers).To(Equal(32), "got %+v, want 32 registers", info)
	})
}

func TestAnUnansweredAttributeCostsTheDeviceOnlyIfItIsALimit(t *testing.T) {
	const invalidValue = 1
	each(t, newest, func(t *testing.T, v standin.Version) {
		g := NewWithT(t)
		symbol := pick(v, "cuDeviceGetAttribute", "hipDeviceGetAttribute")
		healthy := start(t, standin.Config{Version: v})
		unknown := 0
		for nth := range healthy.Calls(symbol) {
			lib := standin.Build(t, standin.Config{Version: v})
			lib.Fail(symbol, nth+1, invalidValue)
			platforms, err := adapterFor(v, lib.Path).Open()
			if err != nil {
				g.Expect(err).To(FailWith(ur.ErrInvalidValue, "device 0", symbol))
			} else if !reflect.DeepEqual(details(platforms[0].Devices()[0].Info()), details(healthy.devices[0].Info())) {
				unknown++
			}
		}
		g.Expect(unknown).To(Equal(len(details(ur.DeviceInfo{}))))
	})
}
