package gpu_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/urgo-project/urgo/adapters/cuda"
	"github.com/urgo-project/urgo/adapters/hip"
	"github.com/urgo-project/urgo/internal/testing/standin"
	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/ur"
	"github.com/urgo-project/urgo/ur/driver"
)

func TestEachLoadFailureHasItsOwnReason(t *testing.T) {
	each(t, ends, func(t *testing.T, v standin.Version) {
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
			WantError(t, failed.Err(), c.result, c.path, c.phrase)
			if searched := failed.Info().Searched; !slices.Equal(searched, []string{c.path}) {
				t.Errorf("searched %q, want only %s", searched, c.path)
			}
			if len(rt.Devices()) != 1 {
				t.Errorf("%v cost the other adapter its device", failed.Err())
			}
			Check(rt.Close())
		}
	})
}

func TestTheLibraryComesFromTheOptionOrTheEnvironment(t *testing.T) {
	each(t, ends, func(t *testing.T, v standin.Version) {
		named, chosen := standin.Build(t, standin.Config{Version: v}), standin.Build(t, standin.Config{Version: v})
		t.Setenv(named.Variable(), named.Path)
		for path, adapter := range map[string]driver.Adapter{
			named.Path:  pick(v, cuda.New(), hip.New()),
			chosen.Path: adapterFor(v, chosen.Path),
		} {
			if info := adapter.Info(); info.Name != string(v.Vendor) || info.Library != "" {
				t.Errorf("before Open: %+v", info)
			}
			Must(adapter.Open())
			if info := adapter.Info(); info.Library != path || info.Version != versionText(v) {
				t.Errorf("found %s in %s, want %s in %s", info.Version, info.Library, versionText(v), path)
			}
		}
	})
}

func TestFirstCallsFromManyGoroutinesReadTheVersionOnce(t *testing.T) {
	each(t, ends, func(t *testing.T, v standin.Version) {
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
		if distinct := slices.Compact(found); len(distinct) != 1 {
			t.Errorf("one device has %d identities", len(distinct))
		}
		if calls := lib.Calls(pick(v, "cuDriverGetVersion", "hipRuntimeGetVersion")); calls != 1 {
			t.Errorf("the version was read %d times", calls)
		}
		if live := lib.Live(); live != (standin.Live{}) {
			t.Errorf("opening made %+v", live)
		}
	})
}

func TestAMissingSymbolCostsOnlyItsFeature(t *testing.T) {
	each(t, newest, func(t *testing.T, v standin.Version) {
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
			if len(reasons) != len(c.lost) {
				t.Errorf("without %s: lost %v, want %v", symbol, reasons, c.lost)
			}
			for _, lost := range c.lost {
				if !strings.Contains(reasons[lost], symbol) {
					t.Errorf("without %s: %v is missing because %q", symbol, lost, reasons[lost])
				}
			}
			Check(m.scaleOn(t, m.kernel("scale"), m.devices[0], 3))
		}
	})
}

func TestAFailureToDescribeADeviceCostsOnlyThatOne(t *testing.T) {
	each(t, newest, func(t *testing.T, v standin.Version) {
		lib, symbol := standin.Build(t, standin.Config{Version: v, Devices: 3}), pick(v, "cuDeviceGetName", "hipDeviceGetName")
		lib.Fail(symbol, 2, 999)
		m := startOn(t, v, lib, ur.Config{})
		lost := m.devices[0].Platform().Adapter().Info().LostDevices
		if len(m.devices) != 2 || len(lost) != 1 || !strings.Contains(lost[0], "device 1: ") || !strings.Contains(lost[0], symbol) {
			t.Fatalf("the devices are %v, and %q are lost", m.devices, lost)
		}
		// The driver's number for the last device is now another than the runtime's.
		last := m.devices[1]
		Check(m.scaleOn(t, m.kernel("scale"), last, 2))
		other := Must(ur.Open(adapterFor(v, lib.Path)))
		defer other.Close()
		if info := Must(Must(other.NewContext(other.Devices()...)).PointerInfo(Must(m.AllocDevice(last, 64)).Addr())); info.Device.Index() != 1 {
			t.Errorf("memory of the last device is on %v", info.Device)
		}

		lib = standin.Build(t, standin.Config{Version: v})
		lib.Fail(symbol, 1, 999)
		_, err := adapterFor(v, lib.Path).Open()
		WantError(t, err, ur.ErrUnknown, "device 0", symbol)
		if cause, _ := errors.AsType[*driver.Error](err); cause.VendorCode != 999 {
			t.Errorf("the vendor's code is %d", cause.VendorCode)
		}
	})
}

func Test130DevicesAreListedAndUsable(t *testing.T) {
	each(t, newest, func(t *testing.T, v standin.Version) {
		m := start(t, standin.Config{Version: v, Devices: 130})
		scale, uuids, addresses := m.kernel("scale"), map[ur.UUID]bool{}, map[string]bool{}
		for i, d := range m.devices {
			uuids[d.Info().UUID], addresses[d.Info().PCIAddress] = true, true
			Check(m.scaleOn(t, scale, d, float32(i)))
		}
		if len(uuids) != 130 || len(addresses) != 130 {
			t.Errorf("%d UUIDs and %d PCI addresses, want 130", len(uuids), len(addresses))
		}
		Check(m.devices[129].EnablePeerAccess(m.devices[128]))
		if !m.PeerEnabled(129, 128) {
			t.Error("the last two devices are not peers")
		}
	})
}

func TestDevicesKeepTheirIdentityInAnyOrder(t *testing.T) {
	each(t, newest, func(t *testing.T, v standin.Version) {
		all := start(t, standin.Config{Version: v, Devices: 10}).devices
		order := []int{7, 0, 9}
		for i, d := range start(t, standin.Config{Version: v, Devices: 10, Visible: order}).devices {
			if got, want := d.Info(), all[order[i]].Info(); got.UUID != want.UUID || got.PCIAddress != want.PCIAddress {
				t.Errorf("device %d is %v at %s, want %v at %s", i, got.UUID, got.PCIAddress, want.UUID, want.PCIAddress)
			}
		}
	})
}
