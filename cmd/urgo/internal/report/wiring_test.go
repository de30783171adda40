package report

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	. "github.com/onsi/gomega"
)

// amdMachine has two partitions of one GPU, two whole GPUs, and one that the compute driver hides.
func amdMachine() Machine {
	m, sys := NewMachine(), fstest.MapFS{}
	put := func(name, text string) { sys[name] = &fstest.MapFile{Data: []byte(text)} }
	const nodes = "class/kfd/kfd/topology/nodes/"
	put(nodes+"0/properties", "cpu_cores_count 64\nsimd_count 0\nlocation_id 0\ndomain 0\n")
	for i, gpu := range []struct {
		address  string
		location int
	}{{"0001:c5:00.0", 0xc500}, {"0001:c5:00.1", 0xc501}, {"0001:d5:00.0", 0xd500}, {"0001:e5:00.0", 0xe500}, {"0001:f5:00.0", 0}} {
		m.Devices = append(m.Devices, Device{Index: i, Vendor: "AMD", PCIAddress: gpu.address})
		if gpu.location != 0 {
			put(fmt.Sprint(nodes, i+1, "/properties"), fmt.Sprintf("cpu_cores_count 0\nsimd_count 152\nlocation_id %d\ndomain 1\n", gpu.location))
		}
		if strings.HasSuffix(gpu.address, ".0") {
			place := "devices/pci0001:" + gpu.address[5:7] + "/" + gpu.address
			sys["bus/pci/devices/"+gpu.address] = &fstest.MapFile{Mode: fs.ModeSymlink, Data: []byte("../../../" + place)}
			put(place+"/current_compute_partition", map[bool]string{true: "DPX\n", false: "SPX\n"}[i == 0])
			put(place+"/current_memory_partition", "NPS1\n")
			put(place+"/numa_node", "1\n")
		}
	}
	for i, l := range []struct{ kind, from, to, bandwidth int }{{2, 1, 0, 64000}, {11, 1, 2, 819200}, {11, 1, 3, 0}, {11, 3, 4, 64000}, {2, 4, 1, 0}} {
		put(fmt.Sprint(nodes, l.from, "/io_links/", i, "/properties"),
			fmt.Sprintf("type %d\nnode_from %d\nnode_to %d\nweight 15\nmin_bandwidth 0\nmax_bandwidth %d\n", l.kind, l.from, l.to, l.bandwidth))
	}
	m.ReadPCI(sys)
	return m
}

func TestAMDLinksAreLabelledFromTheKFDTopology(t *testing.T) {
	m := amdMachine()
	for p, want := range map[Path]string{
		{0, 1}: "XGMI 819 GB/s", {0, 2}: "XGMI", {2, 3}: "XGMI 64 GB/s", {3, 0}: "PCIE NODE", {3, 4}: "", {0, Host}: "", {Host, 0}: "",
	} {
		NewWithT(t).Expect(m.Interconnect(p)).To(Equal(want), p.Name())
	}
}

func TestAPartitionHasTheFactsOfItsGPU(t *testing.T) {
	g := NewWithT(t)
	m := amdMachine()
	f := m.Devices[1].PCI
	g.Expect(f).NotTo(BeNil())
	g.Expect(f.Partition).To(Equal("DPX/NPS1"))
	g.Expect(*f.NUMANode).To(Equal(1))
	g.Expect(m.Devices[2].PCI.Partition).To(BeEmpty())
	got := m.Suspects(Path{1, Host})
	g.Expect(got).To(HaveLen(1))
	g.Expect(got[0]).To(HavePrefix("Device 1 is a partition of a GPU in DPX/NPS1 mode"))
}
