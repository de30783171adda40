package sysfs

import (
	"encoding/binary"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"

	. "github.com/onsi/gomega"
)

// A tree is laid out as the kernel lays out /sys.
type tree fstest.MapFS

func (t tree) link(name, target string) {
	t[name] = &fstest.MapFile{Mode: fs.ModeSymlink, Data: []byte(target)}
}

func (t tree) device(place string, files map[string]string) {
	t.link("bus/pci/devices/"+path.Base(place), "../../../devices/"+place)
	for name, text := range files {
		t[path.Join("devices", place, name)] = &fstest.MapFile{Data: []byte(text)}
	}
}

func (t tree) group(place, number, kind string) {
	group := "kernel/iommu_groups/" + number
	t.link("devices/"+place+"/iommu_group", strings.Repeat("../", strings.Count(place, "/")+2)+group)
	t[group+"/type"] = &fstest.MapFile{Data: []byte(kind + "\n")}
}

// config returns a configuration space with error reporting, then ACS.
func config(acsControl uint16) map[string]string {
	space := make([]byte, 4096)
	binary.LittleEndian.PutUint32(space[0x100:], 0x148<<20|1<<16|0x0001)
	binary.LittleEndian.PutUint32(space[0x148:], 1<<16|0x000d)
	binary.LittleEndian.PutUint16(space[0x14c:], 0x5f)
	binary.LittleEndian.PutUint16(space[0x14e:], acsControl)
	return map[string]string{"config": string(space)}
}

const (
	upstream = "pci0000:00/0000:00:01.0/0000:01:00.0"
	smallBAR = "0x00000000fb000000 0x00000000fbffffff 0x0000000000040200\n" +
		"0x00000000d0000000 0x00000000dfffffff 0x000000000014220c\n" +
		"0x0000000000000000 0x0000000000000000 0x0000000000000000\n" +
		"0x0000000000000000 0x0000000000000000 0x0000000000000000\n" +
		"0x0000000000000000 0x0000000000000000 0x0000000000000000\n" +
		"0x000000000000e000 0x000000000000e07f 0x0000000000040101\n" +
		"0x0000000000000000 0x0000000000000000 0x0000000000000000\n" +
		"0x0000030000000000 0x0000031fffffffff 0x000000000014220c\n"
	largeBAR = "0x0000020000000000 0x0000021fffffffff 0x000000000014220c\n"
)

// server has three GPUs under one switch, and one on the other socket.
func server() fstest.MapFS {
	t := tree{}
	gpu := func(node, resource, lanes string) map[string]string {
		return map[string]string{"numa_node": node + "\n", "resource": resource, "current_link_width": lanes + "\n", "max_link_width": "16\n"}
	}
	t.device("pci0000:00/0000:00:01.0", config(0x1d))
	t.device(upstream, map[string]string{"config": string(make([]byte, 4096))})
	t.device(upstream+"/0000:02:00.0", config(0x01))
	t.device(upstream+"/0000:02:00.0/0000:03:00.0", gpu("0", largeBAR, "16"))
	t.group(upstream+"/0000:02:00.0/0000:03:00.0", "1", "identity")
	t.device(upstream+"/0000:02:01.0", config(0))
	t.device(upstream+"/0000:02:01.0/0000:04:00.0", gpu("0", largeBAR, "16"))
	t.device(upstream+"/0000:02:02.0", config(0x1d))
	t.device(upstream+"/0000:02:02.0/0000:05:00.0", gpu("0", smallBAR, "4"))
	t.group(upstream+"/0000:02:02.0/0000:05:00.0", "2", "DMA-FQ")
	t.device("pci0000:80/0000:80:01.0", map[string]string{"config": string(make([]byte, 64))})
	t.device("pci0000:80/0000:80:01.0/0000:81:00.0", gpu("1", largeBAR, "16"))
	t.device("pci0000:c0/0000:c0:00.0", map[string]string{"numa_node": "-1\n", "resource": "junk\n\n1 2 3 4 5"})
	t.group("pci0000:c0/0000:c0:00.0", "3", "")
	return fstest.MapFS(t)
}

func TestRead(t *testing.T) {
	g := NewWithT(t)
	trees := map[string]fs.FS{"in memory": server()}
	if runtime.GOOS == "linux" {
		dir := filepath.Join(t.TempDir(), "sys")
		g.Expect(os.CopyFS(dir, server())).To(Succeed())
		trees["on disk"] = os.DirFS(dir)
	}
	for name, sys := range trees {
		for address, want := range map[string]*Facts{
			"0000:05:00.0": {
				IOMMU: IOMMUTranslating, NUMANode: new(0), BAR: 256 << 20, Lanes: 4, MaxLanes: 16, Root: "pci0000:00",
				Bridges: []Bridge{{"0000:00:01.0", ACSRedirecting, false}, {"0000:01:00.0", ACSOff, false}, {"0000:02:02.0", ACSRedirecting, false}},
			},
			"0000:03:00.0": {
				IOMMU: IOMMUPassthrough, NUMANode: new(0), BAR: 128 << 30, Lanes: 16, MaxLanes: 16, Root: "pci0000:00",
				Bridges: []Bridge{{"0000:00:01.0", ACSRedirecting, false}, {"0000:01:00.0", ACSOff, false}, {"0000:02:00.0", ACSOff, false}},
			},
			"0000:81:00.0": {
				IOMMU: IOMMUOff, NUMANode: new(1), BAR: 128 << 30, Lanes: 16, MaxLanes: 16, Root: "pci0000:80",
				Bridges: []Bridge{{"0000:80:01.0", ACSUnknown, false}},
			},
			"0000:c0:00.0": {IOMMU: IOMMUOn, Root: "pci0000:c0"},
			"0000:99:00.0": nil,
			"":             nil,
			"..":           nil,
		} {
			got := Read(sys, address)
			if got != nil {
				got.Links = nil // they have tests of their own
			}
			g.Expect(got).To(Equal(want), "%v, %v", name, address)
		}
	}
}

func TestALoopingCapabilityListEnds(t *testing.T) {
	space := make([]byte, 4096)
	binary.LittleEndian.PutUint32(space[0x100:], 0x100<<20|0x0001)
	NewWithT(t).Expect(readACS(space)).To(Equal(ACSUnknown))
}

func TestPeerSuspects(t *testing.T) {
	g := NewWithT(t)
	var gpus []GPU
	for i, bus := range []string{"03", "04", "05", "81", "c0", "99"} {
		gpus = append(gpus, GPU{Index: i, Memory: 80 << 30, Facts: Read(server(), "0000:"+bus+":00.0")})
	}
	for pair, want := range map[[2]int][]string{
		{0, 1}: nil, // the root port redirects, but is not between them
		{0, 2}: {"the CPU at 0000:02:02.0.", "device 2 exposes 256 MiB of its 80 GiB", "Device 2 uses 4 of its 16"},
		{2, 0}: {"IOMMU translates the transfers of device 2", "at 0000:02:02.0.", "Device 2 uses 4"},
		{3, 0}: {"at 0000:00:01.0.", "NUMA nodes 0 and 1", "as root"},
		{4, 1}: {"at 0000:00:01.0.", "roots pci0000:00 and pci0000:c0"},
		{2, 5}: nil,
	} {
		got := PeerSuspects(gpus[pair[0]], gpus[pair[1]])
		g.Expect(got).To(HaveLen(len(want)), "%+v, %+v", pair, want)
		for i := range want {
			g.Expect(got[i]).To(ContainSubstring(want[i]), "%+v", pair)
		}
	}
}
