// Package topology describes a simulated machine: its devices and the links between them.
package topology

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/urgo-project/urgo/adapters/null/internal/shm"
	"github.com/urgo-project/urgo/ur/driver"
)

// The size of a machine.
const (
	DefaultDevices = 4
	MaxDevices     = 256
	DefaultMemory  = 16 << 30
	// DefaultLocalMemory is what a block of an H100 can opt in to, as the CUDA adapter does for every kernel.
	DefaultLocalMemory = 227 << 10
	MaxLocalMemory     = 16 << 20
)

// Topology is a machine.
type Topology struct {
	Devices []Device
	// MaxPeers is how many peers one device may have enabled at once.
	MaxPeers int
	// Links holds the links that are not zero.
	Links map[Pair]Link
	// SharedPeerBandwidth is what all links between devices carry together, and SharedHostBandwidth
	// what all links to and from the host do. They are in bytes a second, or 0 for no limit.
	SharedPeerBandwidth, SharedHostBandwidth int
	// Notes say what had to be assumed about the machine.
	Notes []string

	visible []int // nil for all devices
}

// Device is one GPU.
type Device struct {
	Name string
	// UUID and PCIAddress are the same in every process, whichever devices it sees.
	UUID       driver.UUID
	PCIAddress string
	Memory     int
	// LocalMemory is the most that one group can use, static and dynamic together. CUDA calls it shared memory.
	LocalMemory int
	RDMA        driver.RDMAInfo
	// HostBandwidth is the speed to and from the host in bytes a second, or 0 for the usual one.
	HostBandwidth int
	// Hung is true if every command of the device stalls.
	Hung bool

	removed map[driver.Capability]string
}

// DefaultRDMA is the account that needs a flush for every scope, and so shows a missing one.
var DefaultRDMA = driver.RDMAInfo{Supported: true, FlushOptions: driver.RDMAFlushByHost}

// New returns n healthy, fully connected devices.
func New(n int) *Topology {
	t := &Topology{Devices: make([]Device, n), MaxPeers: MaxDevices, Links: map[Pair]Link{}}
	for i := range t.Devices {
		id := sha256.Sum256(fmt.Appendf(nil, "urgo null device %d", i))
		t.Devices[i] = Device{
			Name:        fmt.Sprintf("GPU %d", i),
			UUID:        driver.UUID(id[:16]),
			PCIAddress:  fmt.Sprintf("0000:%02x:00.0", i),
			Memory:      DefaultMemory,
			LocalMemory: DefaultLocalMemory,
			RDMA:        DefaultRDMA,
			removed:     map[driver.Capability]string{},
		}
	}
	return t
}

// CheckCount returns an error unless a machine can have n devices.
func CheckCount(n int) error {
	if n < 1 || n > MaxDevices {
		return fmt.Errorf("a machine has 1 to %d devices, not %d", MaxDevices, n)
	}
	return nil
}

func (t *Topology) checkDevice(device int) error {
	if device < 0 || device >= len(t.Devices) {
		return fmt.Errorf("device %d is out of range: the devices are 0 to %d", device, len(t.Devices)-1)
	}
	return nil
}

// Edit changes a link, if the machine has it.
func (t *Topology) Edit(p Pair, edit func(*Link)) error {
	for _, device := range []int{p.From, p.To} {
		if err := t.checkDevice(device); err != nil {
			return err
		}
	}
	if p.From == p.To {
		return fmt.Errorf("device %d cannot have a link to itself", p.From)
	}
	link := t.Links[p]
	edit(&link)
	t.set(p, link)
	return nil
}

func (t *Topology) set(p Pair, link Link) {
	t.Links[p] = link
	if link == (Link{}) {
		delete(t.Links, p)
	}
}

// SetVisible chooses the devices that View keeps, and their order.
func (t *Topology) SetVisible(devices []int) error {
	if len(devices) == 0 {
		return errors.New("at least one device must be visible")
	}
	for i, device := range devices {
		if err := t.checkDevice(device); err != nil {
			return err
		}
		if slices.Contains(devices[:i], device) {
			return fmt.Errorf("device %d is listed twice", device)
		}
	}
	t.visible = devices
	return nil
}

// View returns the machine as this process sees it: the visible devices, numbered from 0.
func (t *Topology) View() *Topology {
	if t.visible == nil {
		return t
	}
	view := *t
	view.Devices, view.Links, view.visible = nil, map[Pair]Link{}, nil
	for from, device := range t.visible {
		view.Devices = append(view.Devices, t.Devices[device])
		for to, peer := range t.visible {
			view.set(Pair{from, to}, t.Links[Pair{device, peer}])
		}
	}
	return &view
}

// Remove takes a capability away, with those that depend on it. The first reason stays.
func (d Device) Remove(c driver.Capability, reason string) {
	if d.ruledOut(c) == "" {
		d.removed[c] = reason
	}
}

// Has reports whether the device has a capability.
func (d Device) Has(c driver.Capability) bool { return d.Lacks(c) == "" }

// Lacks says why the device does not have a capability, or returns "".
func (d Device) Lacks(c driver.Capability) string {
	if reason := d.ruledOut(c); reason != "" {
		return reason
	}
	switch c {
	case driver.CapabilityIPC, driver.CapabilityIPCEvents, driver.CapabilityVirtualMemory, driver.CapabilityPhysicalSharing, driver.CapabilityDMABuf:
		return shm.Missing
	default:
		return ""
	}
}

// ruledOut is the part of Lacks that is the same on every system, so that a file is too.
func (d Device) ruledOut(c driver.Capability) string {
	switch {
	case d.removed[c] != "":
		return d.removed[c]
	case c == driver.CapabilityUSMHints && !d.Has(driver.CapabilityUSMShared):
		return "the device has no shared memory to take hints about"
	case c == driver.CapabilityPhysicalSharing && d.ruledOut(driver.CapabilityVirtualMemory) != "":
		return "the device has no virtual memory to share"
	case (c == driver.CapabilityOccupancy || c == driver.CapabilityKernelNames) && !d.Has(driver.CapabilityKernels):
		return "the device runs no kernels"
	case c == driver.CapabilityCooperativeLaunch && !d.Has(driver.CapabilityOccupancy):
		return "the device cannot tell how many groups of a kernel run at once"
	case c == driver.CapabilityGraphCapture && (!d.Has(driver.CapabilityGraphs) || !d.Has(driver.CapabilityNativeCommands)):
		return "the device lacks the graphs or the native commands that a capture needs"
	case c == driver.CapabilityNativeGraphs && !d.Has(driver.CapabilityGraphCapture):
		return "the device runs no graph of other code's"
	case c == driver.CapabilityDefaultStream && !d.Has(driver.CapabilityNativeHandles):
		return "the device adopts no streams"
	case c == driver.CapabilityRDMAFlush && !d.RDMA.Supported:
		return "the device does not support RDMA"
	case c == driver.CapabilityRDMAFlush && d.RDMA.FlushOptions&driver.RDMAFlushByHost == 0:
		return "the device's flush options do not include the host"
	}
	return ""
}

// RDMAInfo returns RDMA, less what the device's capabilities rule out.
func (d Device) RDMAInfo() driver.RDMAInfo {
	info := d.RDMA
	if !info.Supported {
		return driver.RDMAInfo{}
	}
	if !d.Has(driver.CapabilityRDMAFlush) {
		info.FlushOptions &^= driver.RDMAFlushByHost
	}
	return info
}
