// Package sysfs reads what Linux knows about a GPU's place on the PCI bus, and
// says which of those facts can break or slow its links.
package sysfs

import (
	"encoding/binary"
	"io/fs"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/urgo-project/urgo/internal/numa"
)

// IOMMU says what the IOMMU does to a device's transfers.
type IOMMU string

// The values of IOMMU.
const (
	IOMMUOff         IOMMU = "off"
	IOMMUPassthrough IOMMU = "passthrough"
	IOMMUTranslating IOMMU = "translating"
	// IOMMUOn is all that can be told on a kernel older than 5.3.
	IOMMUOn IOMMU = "on"
)

// ACS says what a bridge's Access Control Services do to peer traffic.
type ACS string

// The values of ACS.
const (
	ACSOff         ACS = "off"
	ACSRedirecting ACS = "redirecting"
	// ACSUnknown is usual without root, as only root can read the whole configuration space.
	ACSUnknown ACS = "unknown"
)

// Bridge is a PCI bridge or switch port.
type Bridge struct {
	Address string `json:"address"`
	ACS     ACS    `json:"acs"`
	// InGPU is true if the bridge is a part of the GPU itself.
	InGPU bool `json:"in_gpu,omitempty"`
}

// Facts describes one PCI device. What sysfs does not tell is zero.
type Facts struct {
	IOMMU    IOMMU `json:"iommu"`
	NUMANode *int  `json:"numa_node,omitempty"`
	// BAR is the largest window through which others reach the device's memory.
	BAR int `json:"bar_bytes,omitempty"`
	// Lanes and MaxLanes are those of the device's own PCI function. Links tells more.
	Lanes    int `json:"lanes,omitempty"`
	MaxLanes int `json:"max_lanes,omitempty"`
	// Root is the host bridge, such as "pci0000:00".
	Root string `json:"root,omitempty"`
	// Bridges leads from the root to the device.
	Bridges []Bridge `json:"bridges,omitempty"`
	// Links leads from the root port to the device.
	Links []Link `json:"links,omitempty"`
	// UnderLoad is true if Links was read while the device was busy. An idle link slows down to save power.
	UnderLoad bool `json:"under_load,omitempty"`
	// Partition is the mode of an AMD GPU that is split into several devices. The other facts are those of the whole GPU.
	Partition string `json:"partition,omitempty"`
}

const devicesDir = "bus/pci/devices"

var pciAddress = regexp.MustCompile(`^[0-9a-f]{4,}:[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]$`)

// Read returns the facts of the device at a PCI address, or nil if sys, the tree
// at /sys, does not have it.
func Read(sys fs.FS, address string) *Facts {
	if !pciAddress.MatchString(address) {
		return nil
	}
	partition := pciDevice(sys, numa.WholeGPU(address)).partitionMode()
	if partition != "" {
		address = numa.WholeGPU(address)
	}
	d := pciDevice(sys, address)
	if _, err := fs.Stat(sys, d.path); err != nil {
		return nil
	}
	f := &Facts{IOMMU: d.iommu(), BAR: d.largestBAR(), Partition: partition}
	f.Lanes, _ = d.number("current_link_width")
	f.MaxLanes, _ = d.number("max_link_width")
	if node, known := d.number("numa_node"); known {
		f.NUMANode = &node
	}
	// The link's target spells out the way from the root. Without one, that stays unknown.
	target, _ := fs.ReadLink(sys, d.path)
	var route []string
	for part := range strings.SplitSeq(path.Dir(target), "/") {
		if pciAddress.MatchString(part) {
			config, _ := fs.ReadFile(sys, path.Join(devicesDir, part, "config"))
			f.Bridges = append(f.Bridges, Bridge{Address: part, ACS: readACS(config)})
			route = append(route, part)
		} else if f.Root == "" && strings.HasPrefix(part, "pci") {
			f.Root = part
		}
	}
	route = append(route, address)
	if hasOwnSwitch(sys, route) {
		route = route[:len(route)-2]
		f.Bridges[len(route)-1].InGPU, f.Bridges[len(route)].InGPU = true, true
	}
	f.Links = readLinks(sys, route)
	return f
}

type directory struct {
	sys  fs.FS
	path string
}

func pciDevice(sys fs.FS, address string) directory {
	return directory{sys, path.Join(devicesDir, address)}
}

// text returns an attribute, which is empty if it cannot be read.
func (d directory) text(name string) string {
	data, _ := fs.ReadFile(d.sys, path.Join(d.path, name))
	return strings.TrimSpace(string(data))
}

// number knows that the kernel writes -1 for "none".
func (d directory) number(name string) (n int, known bool) {
	n, err := strconv.Atoi(d.text(name))
	if err != nil || n < 0 {
		return 0, false
	}
	return n, true
}

func (d directory) iommu() IOMMU {
	if _, err := fs.Lstat(d.sys, path.Join(d.path, "iommu_group")); err != nil {
		return IOMMUOff
	}
	switch d.text("iommu_group/type") {
	case "identity":
		return IOMMUPassthrough
	case "DMA", "DMA-FQ":
		return IOMMUTranslating
	}
	return IOMMUOn
}

func (d directory) largestBAR() int {
	const bars, isMemory = 6, 0x200 // later lines are the ROM and the virtual functions
	largest := 0
	lines := strings.Split(d.text("resource"), "\n")
	for _, line := range lines[:min(len(lines), bars)] {
		var n [3]uint64 // first address, last address, flags
		for i, field := range strings.SplitN(line, " ", len(n)) {
			n[i], _ = strconv.ParseUint(field, 0, 64)
		}
		if n[2]&isMemory != 0 && n[1] > n[0] {
			largest = max(largest, int(n[1]-n[0]+1))
		}
	}
	return largest
}

// readACS walks the extended capabilities in a bridge's configuration space.
func readACS(config []byte) ACS {
	const (
		extended, end = 0x100, 0x1000
		acsID         = 0x000d
		controlOffset = 6
		// Request redirect, completion redirect and egress control.
		redirects = 0x04 | 0x08 | 0x20
	)
	if len(config) < extended {
		return ACSUnknown
	}
	at := extended
	for range (end - extended) / 4 { // a damaged list may loop
		if at < extended || at+8 > len(config) {
			return ACSOff
		}
		header := binary.LittleEndian.Uint32(config[at:])
		if header&0xffff == acsID {
			if binary.LittleEndian.Uint16(config[at+controlOffset:])&redirects != 0 {
				return ACSRedirecting
			}
			return ACSOff
		}
		at = int(header>>20) &^ 3
	}
	return ACSUnknown
}
