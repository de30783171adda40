package sysfs

import (
	"path"
	"strings"
	"testing"
	"testing/fstest"

	. "github.com/onsi/gomega"
)

// port adds a device whose link is at the first rate of a text such as "8 16.0 16 32.0", and can do the second.
func (t tree) port(place, vendor, rates string) {
	r := strings.Fields(rates)
	t.device(place, map[string]string{
		"vendor": vendor + "\n", "config": string(make([]byte, 4096)), "numa_node": place[8:9],
		"current_link_width": r[0] + "\n", "current_link_speed": r[1] + " GT/s PCIe\n",
		"max_link_width": r[2] + "\n", "max_link_speed": r[3] + " GT/s PCIe\n",
	})
}

// chain adds devices each below the one before. Each is "bus:device.function vendor rates".
func (t tree) chain(place string, devices ...string) string {
	for _, device := range devices {
		f := strings.SplitN(device, " ", 3)
		place = path.Join(place, "0000:"+f[0])
		t.port(place, f[1], f[2])
	}
	return place
}

const gen5 = " 16 32.0 16 32.0"

func mixedServer() tree {
	t := tree{}
	// The link above this switch has lost half of its lanes.
	up := t.chain("pci0000:00", "00:01.0 0x8086 8 32.0 16 32.0", "01:00.0 0x1000 8 32.0 16 32.0")
	t.chain(up, "02:00.0 0x1000"+gen5, "03:00.0 0x10de"+gen5)
	t.chain(up, "02:01.0 0x1000 16 2.5 16 32.0", "04:00.0 0x10de 16 2.5 16 32.0")
	t.chain(up, "02:02.0 0x1000"+gen5, "05:00.0 0x1000"+gen5, "06:00.0 0x1000"+gen5, "07:00.0 0x10de"+gen5)
	// An AMD GPU always sees a perfect link to its own switch.
	t.chain(up, "02:03.0 0x1000 4 8.0 16 32.0", "08:00.0 0x1002 4 8.0 16 16.0", "09:00.0 0x1002 16 16.0 16 16.0", "0a:00.0 0x1002 16 16.0 16 16.0")
	// A fast card in an old, narrow slot, and an old card in a fast one.
	t.chain("pci0000:00", "00:02.0 0x8086 4 8.0 4 8.0", "0b:00.0 0x10de 4 8.0 16 32.0")
	t.chain("pci0000:08", "08:02.0 0x8086 8 8.0 16 32.0", "0c:00.0 0x10de 8 8.0 8 8.0")
	// An AMD chipset is no part of the card below it.
	chipset := t.chain("pci0000:10", "10:01.0 0x1022 4 16.0 4 16.0", "11:00.0 0x1022 4 16.0 4 16.0")
	t.chain(chipset, "12:01.0 0x1022 1 2.5 1 16.0")
	t.chain(chipset, "12:00.0 0x1022 2 8.0 4 16.0", "13:00.0 0x1002 2 8.0 16 8.0")
	// A virtual function has no link of its own.
	t.chain("pci0000:10", "10:02.0 0x1b36 32 16.0 32 16.0", "14:00.0 0x10de 63 Unknown 255 Unknown")
	return t
}

func gpuAt(t tree, bus string) GPU { return GPU{Facts: Read(fstest.MapFS(t), "0000:"+bus+":00.0")} }

func wantSuspects(t *testing.T, what string, got []string, want ...string) {
	t.Helper()
	g := NewWithT(t)
	g.Expect(got).To(HaveLen(len(want)), "%v, %+v", what, want)
	for i := range want {
		g.Expect(got[i]).To(ContainSubstring(want[i]), what)
	}
}

func TestEveryLinkUpToTheRootIsJudgedByItsTwoEnds(t *testing.T) {
	const uplink = "The switch 0000:01:00.0 above device 0 uses 8 of its 16 PCIe lanes under load. Look at its link to 0000:00:01.0."
	sys := mixedServer()
	for bus, want := range map[string][]string{
		"03": {uplink},
		"04": {uplink, "Device 0 runs PCIe at 2.5 of 32 GT/s"},
		"07": {uplink},
		"0a": {uplink, "Device 0 uses 4 of its 16", "Device 0 runs PCIe at 8 of 16 GT/s"},
		"0b": nil, "0c": nil, "14": nil,
		"13": {"Device 0 uses 2 of its 4"},
	} {
		g := gpuAt(sys, bus)
		g.Watch(fstest.MapFS(sys))()
		wantSuspects(t, bus, HostSuspects(g), want...)
	}
	wantSuspects(t, "idle", HostSuspects(gpuAt(sys, "04")), "lanes while idle")
	wantSuspects(t, "below the narrow link", PeerSuspects(gpuAt(sys, "03"), gpuAt(sys, "07")))
}

func TestWatchKeepsTheBestState(t *testing.T) {
	idle, busy := mixedServer(), mixedServer()
	busy.port("pci0000:00/0000:00:01.0/0000:01:00.0/0000:02:01.0/0000:04:00.0", "0x10de", gen5)
	g := gpuAt(idle, "04")
	g.Watch(fstest.MapFS(busy))()
	g.Watch(fstest.MapFS(idle))()
	NewWithT(t).Expect(g.Links[1].Best).To(Equal(Rate{16, 32}))
}

func TestRoute(t *testing.T) {
	sys := mixedServer()
	for bus, want := range map[string]string{"04": "PIX", "0a": "PIX", "07": "PXB", "0b": "PHB", "0c": "NODE", "13": "SYS", "99": ""} {
		NewWithT(t).Expect(Route(gpuAt(sys, "03").Facts, gpuAt(sys, bus).Facts)).To(Equal(want), bus)
	}
}

func TestOnlyX86HasIOMMUPT(t *testing.T) {
	g := NewWithT(t)
	x86, arm := passthroughOption("amd64"), passthroughOption("arm64")
	g.Expect(x86).To(Equal("iommu=pt"))
	g.Expect(arm).To(Equal("iommu.passthrough=1"))
}
