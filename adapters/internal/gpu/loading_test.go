package gpu_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/adapters/cuda"
	"github.com/urgo-project/urgo/adapters/hip"
	"github.com/urgo-project/urgo/internal/testing/standin"
	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/ur"
	"github.com/urgo-project/urgo/ur/driver"
)

func TestEachLoadFailureHasItsOwnReason(t *testing.T) {
	each(t, ends, func(t *testing.T, v standin.Version) {
		g := NewWithT(t)
		build := func(c standin.Config) string {
			c.Version = v
			return standin.Build(t, c).Path
		}
		needed, ancient := pick(v, "cuMemAlloc_v2", "hipMalloc"), v
		ancient.Major, ancient.Minor = pick(v, 10, 5), 1
		notLibrary := filepath.Join(t.TempDir(), "text.so")
		Check(os.WriteFile(notLibrary, []byte(strings.Repeat("text", 100)), 0o600))
		other := pick(v, standin.ROCm72, standin.CUDA130)
		working := standin.Build(t, standin.Config{Version: other}).Path

		for _, c := range []struct {
			path   string
			result error
			phrase string
		}{
			{filepath.Join(t.TempDir(), "absent.so"), ur.ErrLibraryNotFound, "tried"},
			{notLibrary, ur.ErrLibraryNotFound, "invalid ELF header"},
			{build(standin.Config{Omit: []string{needed}}), ur.ErrSymbolNotFound, needed},
			{working, ur.ErrSymbolNotFound, "GetVersion"},
			{build(standin.Config{InitError: 999}), ur.ErrUninitialized, pick(v, "CUDA_ERROR_UNKNOWN", "hipErrorUnknown")},
			{build(standin.Config{NoDevice: true}), ur.ErrDeviceNotFound, pick(v, "CUDA_ERROR_NO_DEVICE", "hipErrorNoDevice")},
			{standin.Build(t, standin.Config{Version: ancient}).Path, ur.ErrUnsupportedVersion, "older than"},
		} {
			rt := Must(ur.Open(adapterFor(v, c.path), adapterFor(other, working)))
			failed := rt.Adapters()[0]
			g.Expect(failed.Err()).To(FailWith(c.result, c.path, c.phrase))
			g.Expect(failed.Info().Searched).To(Equal([]string{c.path}), c.path)
			g.Expect(rt.Devices()).To(HaveLen(1))
			Check(rt.Close())
		}
	})
}

func TestTheLibraryComesFromTheOptionOrTheEnvironment(t *testing.T) {
	each(t, ends, func(t *testing.T, v standin.Version) {
		g := NewWithT(t)
		named, chosen := standin.Build(t, standin.Config{Version: v}), standin.Build(t, standin.Config{Version: v})
		t.Setenv(named.Variable(), named.Path)
		for path, adapter := range map[string]driver.Adapter{
			named.Path:  pick(v, cuda.New(), hip.New()),
			chosen.Path: adapterFor(v, chosen.Path),
		} {
			info := adapter.Info()
			g.Expect(info.Name).To(Equal(string(v.Vendor)))
			g.Expect(info.Library).To(BeEmpty())
			Must(adapter.Open())
			info = adapter.Info()
			g.Expect(info.Library).To(Equal(path))
			g.Expect(info.Version).To(Equal(versionText(v)))
		}
	})
}

func TestFirstCallsFromManyGoroutinesReadTheVersionOnce(t *testing.T) {
	each(t, ends, func(t *testing.T, v standin.Version) {
		g := NewWithT(t)
		lib := standin.Build(t, standin.Config{Version: v})
		shared := adapterFor(v, lib.Path)
		found := make([]driver.Device, 32)
		var group sync.WaitGroup
		for i := range found {
			group.Go(func() {
				adapter := []driver.Adapter{shared, adapterFor(v, lib.Path)}[i%2]
				found[i] = Must(adapter.Open())[0].Devices()[0]
				adapter.Info()
			})
		}
		group.Wait()
		g.Expect(slices.Compact(found)).To(HaveLen(1))
		g.Expect(lib.Calls(pick(v, "cuDriverGetVersion", "hipRuntimeGetVersion"))).To(Equal(1))
		g.Expect(lib.Live()).To(Equal(standin.Live{}))
	})
}

func TestAMissingSymbolCostsOnlyItsFeature(t *testing.T) {
	each(t, newest, func(t *testing.T, v standin.Version) {
		g := NewWithT(t)
		for _, c := range []struct {
			cuda, hip string
			lost      []ur.Capability
		}{
			{"cuMemAllocManaged", "hipMallocManaged", []ur.Capability{ur.CapabilityUSMShared, ur.CapabilityUSMHints}},
			{"cuMemAdvise", "hipMemAdvise", []ur.Capability{ur.CapabilityUSMHints}},
			{"cuCtxEnablePeerAccess", "hipDeviceEnablePeerAccess", []ur.Capability{ur.CapabilityUSMP2P}},
			{"cuEventElapsedTime", "hipEventElapsedTime", []ur.Capability{ur.CapabilityEventTiming}},
			{"cuPointerGetAttributes", "hipPointerGetAttributes", []ur.Capability{ur.CapabilityPointerQueries}},
			{"cuMemHostUnregister", "hipHostUnregister", []ur.Capability{ur.CapabilityHostRegistration}},
			{"cuIpcGetMemHandle", "hipIpcGetMemHandle", []ur.Capability{ur.CapabilityIPC}},
			{"cuMemMap", "hipMemMap", []ur.Capability{ur.CapabilityVirtualMemory, ur.CapabilityPhysicalSharing}},
			{"cuMemImportFromShareableHandle", "hipMemImportFromShareableHandle", []ur.Capability{ur.CapabilityPhysicalSharing}},
			{"cuFlushGPUDirectRDMAWrites", "hipDeviceFlushGPUDirectRDMAWrites", []ur.Capability{ur.CapabilityRDMAFlush}},
			{"cuMemGetHandleForAddressRange", "hipMemGetHandleForAddressRange", []ur.Capability{ur.CapabilityDMABuf}},
			{"cuGraphLaunch", "hipGraphLaunch", []ur.Capability{ur.CapabilityGraphs, ur.CapabilityGraphCapture, ur.CapabilityNativeGraphs}},
			{"cuDeviceGetUuid_v2", "hipDeviceGetUuid", nil},
		} {
			symbol := pick(v, c.cuda, c.hip)
			m := start(t, standin.Config{Version: v, Omit: []string{symbol}})
			reasons := m.devices[0].Info().Unsupported
			delete(reasons, ur.CapabilityQueueCancel)
			g.Expect(reasons).To(HaveLen(len(c.lost)), "without %s: lost %v, want %v", symbol, reasons, c.lost)
			for _, lost := range c.lost {
				g.Expect(reasons[lost]).To(ContainSubstring(symbol), "without %s: %v is missing because %q", symbol, lost, reasons[lost])
			}
			Check(m.scaleOn(t, m.kernel("scale"), m.devices[0], 3))
		}
	})
}

func TestAFailureToDescribeADeviceCostsOnlyThatOne(t *testing.T) {
	each(t, newest, func(t *testing.T, v standin.Version) {
		g := NewWithT(t)
		lib, symbol := standin.Build(t, standin.Config{Version: v, Devices: 3}), pick(v, "cuDeviceGetName", "hipDeviceGetName")
		lib.Fail(symbol, 2, 999)
		m := startOn(t, v, lib, ur.Config{})
		lost := m.devices[0].Platform().Adapter().Info().LostDevices
		g.Expect(m.devices).To(HaveLen(2))
		g.Expect(lost).To(HaveLen(1))
		g.Expect(lost[0]).To(ContainSubstring("device 1: "))
		g.Expect(lost[0]).To(ContainSubstring(symbol))
		// The driver's number for the last device is now another than the runtime's.
		last := m.devices[1]
		Check(m.scaleOn(t, m.kernel("scale"), last, 2))
		other := Must(ur.Open(adapterFor(v, lib.Path)))
		defer other.Close()
		info := Must(Must(other.NewContext(other.Devices()...)).PointerInfo(Must(m.AllocDevice(last, 64)).Addr()))
		g.Expect(info.Device.Index()).To(Equal(1), "memory of the last device is on %v", info.Device)

		lib = standin.Build(t, standin.Config{Version: v})
		lib.Fail(symbol, 1, 999)
		_, err := adapterFor(v, lib.Path).Open()
		g.Expect(err).To(FailWith(ur.ErrUnknown, "device 0", symbol))
		cause, _ := errors.AsType[*driver.Error](err)
		g.Expect(cause.VendorCode).To(Equal(999))
	})
}

func Test130DevicesAreListedAndUsable(t *testing.T) {
	each(t, newest, func(t *testing.T, v standin.Version) {
		g := NewWithT(t)
		m := start(t, standin.Config{Version: v, Devices: 130})
		scale, uuids, addresses := m.kernel("scale"), map[ur.UUID]bool{}, map[string]bool{}
		for i, d := range m.devices {
			uuids[d.Info().UUID], addresses[d.Info().PCIAddress] = true, true
			Check(m.scaleOn(t, scale, d, float32(i)))
		}
		g.Expect(uuids).To(HaveLen(130))
		g.Expect(addresses).To(HaveLen(130))
		Check(m.devices[129].EnablePeerAccess(m.devices[128]))
		g.Expect(m.PeerEnabled(129, 128)).To(BeTrue(), "the last two devices are not peers")
	})
}

func TestDevicesKeepTheirIdentityInAnyOrder(t *testing.T) {
	each(t, newest, func(t *testing.T, v standin.Version) {
		g := NewWithT(t)
		all := start(t, standin.Config{Version: v, Devices: 10}).devices
		order := []int{7, 0, 9}
		for i, d := range start(t, standin.Config{Version: v, Devices: 10, Visible: order}).devices {
			got, want := d.Info(), all[order[i]].Info()
			g.Expect(got.UUID).To(Equal(want.UUID), "i %v", i)
			g.Expect(got.PCIAddress).To(Equal(want.PCIAddress), "i %v", i)
		}
	})
}
