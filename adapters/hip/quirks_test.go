package hip

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/adapters/internal/gpu"
	"github.com/urgo-project/urgo/internal/testing/standin"
	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/ur/driver"
)

// The quirks of threads, pointers and links are tested for both vendors, in adapters/internal/gpu.

// release returns a stand-in's version for any release, so that both sides of each change can be played.
func release(major, minor int) standin.Version {
	return standin.Version{Vendor: standin.HIP, Name: fmt.Sprintf("%d.%d", major, minor), Major: major, Minor: minor}
}

func open(t *testing.T, lib *standin.Library) (driver.Device, driver.AdapterInfo) {
	t.Helper()
	adapter := New(Library(lib.Path))
	d := Must(adapter.Open())[0].Devices()[0]
	NewWithT(t).Expect(d.Retain()).To(Succeed())
	return d, adapter.Info()
}

func play(t *testing.T, v standin.Version) driver.Device {
	t.Helper()
	d, _ := open(t, standin.Build(t, standin.Config{Version: v}))
	return d
}

func TestVersionNumbers(t *testing.T) {
	for number, want := range map[int]string{
		50221153: "5.2", 50731921: "5.7", 60342134: "6.3", 70051831: "7.0", 70099999: "7.0", 70100000: "7.1", 71500000: "7.15",
	} {
		NewWithT(t).Expect(vendor.Decode(number).String()).To(Equal(want), "number %v", number)
	}
}

func TestEveryQuirkIsListedForSomeReleasesOnly(t *testing.T) {
	g := NewWithT(t)
	listed := map[string]int{}
	versions := standin.Versions(standin.HIP)
	for _, v := range versions {
		_, info := open(t, standin.Build(t, standin.Config{Version: v}))
		for _, rule := range info.Quirks {
			listed[rule]++
		}
	}
	for _, q := range quirks() {
		lasts := slices.ContainsFunc(lastingQuirks(), func(l quirk) bool { return l.rule == q.rule })
		g.Expect(listed[q.rule]).NotTo(BeZero(), q.rule)
		always := listed[q.rule] == len(versions)
		g.Expect(always).To(Equal(lasts), q.rule)
	}
}

func TestBothLayoutsOfDeviceProperties(t *testing.T) {
	g := NewWithT(t)
	for _, v := range []standin.Version{standin.ROCm52, standin.ROCm571, standin.ROCm60, standin.ROCm10} {
		d, _ := open(t, standin.Build(t, standin.Config{Version: v, Archs: []string{"gfx942"}, Memory: 192 << 30}))
		info := d.Info()
		g.Expect(info.Architecture).To(Equal("gfx942:sramecc+:xnack-"), "%+v", v)
		g.Expect(info.MemorySize).To(Equal(192<<30), "%+v", v)
	}
}

func TestADeviceWithoutUUIDGetsOneFromItsAddress(t *testing.T) {
	g := NewWithT(t)
	const ofFirstAddress = "d34a9513-1f57-8f91-a133-0445e4d3fb84" // other processes and saved reports rely on it
	for _, none := range []bool{false, true} {
		lib := standin.Build(t, standin.Config{Version: standin.ROCm63, Devices: 2, NoUUID: none})
		devices := Must(New(Library(lib.Path)).Open())[0].Devices()
		first, second := devices[0].Info().UUID, devices[1].Info().UUID
		madeUp := first.String() == ofFirstAddress
		g.Expect(madeUp).To(Equal(none))
		g.Expect(first).NotTo(Equal(second))
	}
}

func TestFeaturesBeginWithTheReleaseInWhichTheyWork(t *testing.T) {
	g := NewWithT(t)
	for capability, first := range map[driver.Capability]standin.Version{
		driver.CapabilityGraphs:          release(5, 6),
		driver.CapabilityIPC:             release(5, 7),
		driver.CapabilityVirtualMemory:   release(6, 2),
		driver.CapabilityPhysicalSharing: release(6, 2),
	} {
		g.Expect(play(t, release(first.Major, first.Minor-1)).Info().Unsupported[capability]).To(ContainSubstring("from HIP "+first.Name), "%+v, capability %v", first, capability)
		info := play(t, first).Info()
		g.Expect(info.Capabilities).To(ContainElement(capability), "%+v", first)
	}
}

// shareWithItself exports physical memory, imports it and opens it to the device.
func shareWithItself(d driver.Device) error {
	virtual, sharing := d.(driver.VirtualDevice), d.(driver.SharingDevice)
	size := Must(virtual.Granularity()).Minimum
	file := Must(sharing.ExportPhysicalMemory(Must(virtual.NewPhysicalMemory(size))))
	imported, err := sharing.ImportPhysicalMemory(int(file.Fd()), size)
	if err = errors.Join(err, file.Close()); err != nil {
		return err
	}
	at := driver.Span{Addr: Must(virtual.Reserve(size, size)), Size: size}
	return errors.Join(imported.Map(at), virtual.SetAccess(at, driver.AccessReadWrite), imported.Unmap(at), imported.Close())
}

// A stand-in refuses the convention of another release, so this fails if the
// switch goes, or moves by one release either way. 7.14 also needs the descriptor
// after the import.
func TestImportPassesAnAddressBefore71AndANumberFromThen(t *testing.T) {
	for _, v := range []standin.Version{release(6, 2), release(6, 4), standin.ROCm70, standin.ROCm71, standin.ROCm72, release(7, 14), standin.ROCm10} {
		NewWithT(t).Expect(shareWithItself(play(t, v))).To(Succeed(), "%+v", v)
	}
}

func TestTheOtherImportConventionFails(t *testing.T) {
	g := NewWithT(t)
	for _, v := range []standin.Version{standin.ROCm70, standin.ROCm71} {
		lib := standin.Build(t, standin.Config{Version: v})
		mistaken := &gpu.Vendor{Decode: vendor.Decode, NewBackend: func(l *gpu.Library) gpu.Backend { return swapped{&backend{lib: l}} }}
		d := Must(gpu.New(mistaken, lib.Path).Open())[0].Devices()[0]
		err := errors.Join(d.Retain(), shareWithItself(d))
		g.Expect(err).To(HaveOccurred(), "%+v", v)
		g.Expect(lib.Violations()).NotTo(BeEmpty(), "%+v", v)
	}
}

// swapped is a backend that passes descriptors the wrong way.
type swapped struct{ *backend }

func (s swapped) Rules() gpu.Rules {
	rules := s.backend.Rules()
	rules.DescriptorByAddress = !rules.DescriptorByAddress
	return rules
}

// A stand-in refuses the other flag and a handle that is not passed by value.
func TestIPCHandlesOpenAndCloseOnEachRelease(t *testing.T) {
	g := NewWithT(t)
	const size, variable = 12288, "URGO_TEST_IPC"
	var path string
	var token []byte
	if n, _ := fmt.Sscanf(os.Getenv(variable), "%q %x", &path, &token); n == 2 {
		lib := standin.Open(path)
		d, _ := open(t, lib)
		devices := Must(New(Library(path)).Open())[0].Devices()
		Check(errors.Join(devices[1].Retain(), devices[2].Retain(), devices[1].(driver.PeerDevice).EnablePeerAccess(d)))
		opened := Must(d.(driver.IPCDevice).OpenMemory(token))
		g.Expect(opened.Size).To(Equal(size), "opened %+v", opened)
		Check(d.(driver.IPCDevice).CloseMemory(opened))
		g.Expect(lib.Call("hipMemGetAddressRange", new(uintptr), new(uintptr), opened.Addr)).NotTo(BeZero(), "the memory is still attached")
		g.Expect(lib.Calls("hipFree")).To(Equal(2))
		return
	}
	for _, v := range []standin.Version{standin.ROCm571, standin.ROCm60, release(6, 1), standin.ROCm62} {
		lib := standin.Build(t, standin.Config{Version: v, Devices: 3})
		d, _ := open(t, lib)
		addr := Must(d.Alloc(driver.AllocRequest{Kind: driver.MemoryDevice, Size: size}))
		token := Must(d.(driver.IPCDevice).ExportMemory(driver.Span{Addr: addr, Size: size, Kind: driver.MemoryDevice}))
		importer := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		importer.Env = append(os.Environ(), fmt.Sprintf("%s=%q %x", variable, lib.Path, token))
		output, err := importer.CombinedOutput()
		g.Expect(err).NotTo(HaveOccurred(), "%+v, %s", v, output)
	}
}

func TestTheSearchFindsAnInstallation(t *testing.T) {
	g := NewWithT(t)
	const variable = "URGO_TEST_INSTALLED"
	if want := os.Getenv(variable); want != "" {
		adapter := New()
		_, err := adapter.Open()
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(adapter.Info().Library).To(Equal(want))
		return
	}
	root := t.TempDir()
	path := root + "/lib/libamdhip64.so.6"
	g.Expect(errors.Join(os.Mkdir(root+"/lib", 0o700), os.Symlink(standin.Build(t, standin.Config{Version: standin.ROCm63}).Path, path))).To(Succeed())
	// In a process of its own, because a library that is loaded already comes first.
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), variable+"="+path, "URGO_HIP_LIBRARY=", "HIP_PATH=", "ROCM_PATH="+root)
	output, err := child.CombinedOutput()
	g.Expect(err).NotTo(HaveOccurred(), "%s", output)
}

// ROCr lists every GPU in its own order, whichever HIP shows.
func TestAccessReachesTheRightDeviceWhenSomeAreHidden(t *testing.T) {
	g := NewWithT(t)
	t.Setenv("HIP_VISIBLE_DEVICES", "2,0")
	lib := standin.Build(t, standin.Config{Version: standin.ROCm72, Devices: 3})
	d, _ := open(t, lib)
	virtual := d.(driver.VirtualDevice)
	size := Must(virtual.Granularity()).Minimum
	at := driver.Span{Addr: Must(virtual.Reserve(size, size)), Size: size}
	Check(errors.Join(Must(virtual.NewPhysicalMemory(size)).Map(at), virtual.SetAccess(at, driver.AccessRead)))
	for ordinal, want := range []uint64{1, 0} {
		got := new(uint64)
		code := lib.Call("hipMemGetAccess", got, &[2]int32{1, int32(ordinal)}, at.Addr)
		g.Expect(code).To(BeZero(), "ordinal %v", ordinal)
		g.Expect(*got).To(Equal(want), "ordinal %v", ordinal)
	}
}

func TestAFeatureThatNeedsROCrGoesWithoutIt(t *testing.T) {
	for v, lost := range map[standin.Version]bool{standin.ROCm63: true, standin.ROCm72: true, standin.ROCm10: false} {
		d, _ := open(t, standin.Build(t, standin.Config{Version: v, Omit: []string{"hsa_amd_vmem_set_access"}}))
		reason := d.Info().Unsupported[driver.CapabilityVirtualMemory]
		NewWithT(t).Expect(strings.Contains(reason, "ROCr")).To(Equal(lost), "%v: virtual memory is missing because %q", v, reason)
		if !lost {
			Check(shareWithItself(d))
		}
	}
}

// A stand-in reports a second release, so this fails if a range is too wide, too.
func TestPhysicalMemoryIsReleasedOnce(t *testing.T) {
	for _, v := range []standin.Version{standin.ROCm62, standin.ROCm63, standin.ROCm70, standin.ROCm71} {
		lib := standin.Build(t, standin.Config{Version: v})
		d, _ := open(t, lib)
		virtual, sharing := d.(driver.VirtualDevice), d.(driver.SharingDevice)
		size := Must(virtual.Granularity()).Minimum
		created := Must(virtual.NewPhysicalMemory(size))
		file := Must(sharing.ExportPhysicalMemory(created))
		tooLarge := Must(sharing.ImportPhysicalMemory(int(file.Fd()), 2*size))
		Check(errors.Join(file.Close(), tooLarge.Close(), created.Close(), d.Release()))
		live := lib.Live()
		NewWithT(t).Expect(live.Physical+live.Reservations).To(BeZero(), "%v still has %+v", v, live)
	}
}

func TestFreedAddressesRestWithinBounds(t *testing.T) {
	g := NewWithT(t)
	lib := standin.Build(t, standin.Config{Version: standin.ROCm63})
	d, _ := open(t, lib)
	virtual := d.(driver.VirtualDevice)
	cycle := func(size int) uintptr {
		addr := Must(virtual.Reserve(size, 2<<20))
		Check(virtual.Unreserve(driver.Span{Addr: addr, Size: size}))
		return addr
	}
	var used []uintptr
	for range 300 {
		addr := cycle(2 << 20)
		g.Expect(used[max(len(used)-256, 0):]).NotTo(ContainElement(addr))
		used = append(used, addr)
	}
	g.Expect(lib.Live().Reservations).To(BeEquivalentTo(256))
	for range 20 {
		cycle(256 << 30)
	}
	g.Expect(lib.Live().Reservations).To(BeEquivalentTo(16))
	Check(d.Release())
	g.Expect(lib.Live().Reservations).To(BeZero())
}
