// Package topology describes a simulated machine: its devices and the links between them.
package topology

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urgo-project/urgo/ur/driver"
)

// The size of a machine.
const (
	DefaultDevices = 4
	MaxDevices     = 256
	DefaultMemory  = 16 << 30
)

// Topology is a machine.
type Topology struct {
	Devices []Device
	// MaxPeers is how many peers one device may have enabled at once.
	MaxPeers int
	// Links holds the links that are not healthy.
	Links map[Pair]Link
}

// Device is one GPU.
type Device struct {
	Name   string
	Memory int
	// Unsupported gives the reason for each capability that the device lacks.
	Unsupported map[driver.Capability]string
}

// Pair names the link that carries what From does to the memory of To.
type Pair struct{ From, To int }

// Link says what is wrong with a link. The zero Link is healthy.
type Link struct {
	NoAccess  bool
	NoAtomics bool
	Fault     Fault
}

// New returns n healthy, fully connected devices.
func New(n int) *Topology {
	t := &Topology{Devices: make([]Device, n), MaxPeers: MaxDevices, Links: map[Pair]Link{}}
	for i := range t.Devices {
		t.Devices[i] = Device{
			Name:   fmt.Sprintf("GPU %d", i),
			Memory: DefaultMemory,
			Unsupported: map[driver.Capability]string{
				driver.CapabilityNativeHandles: "a simulated device has no vendor handles",
			},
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

// Edit changes a link, if the machine has it.
func (t *Topology) Edit(p Pair, edit func(*Link)) error {
	for _, device := range []int{p.From, p.To} {
		if device < 0 || device >= len(t.Devices) {
			return fmt.Errorf("device %d is out of range: the devices are 0 to %d", device, len(t.Devices)-1)
		}
	}
	if p.From == p.To {
		return fmt.Errorf("device %d cannot have a link to itself", p.From)
	}
	link := t.Links[p]
	edit(&link)
	t.Links[p] = link
	return nil
}

// Has reports whether the device has a capability.
func (d Device) Has(c driver.Capability) bool { return d.Unsupported[c] == "" }

// Remove takes a capability away, with those that depend on it. The first reason stays.
func (d Device) Remove(c driver.Capability, reason string) {
	if d.Has(c) {
		d.Unsupported[c] = reason
	}
	if c == driver.CapabilityUSMShared {
		d.Remove(driver.CapabilityUSMHints, "the device has no shared memory to take hints about")
	}
}

// Fault is the way in which a link is broken although it claims to work.
type Fault int

// The faults.
const (
	None Fault = iota
	Corrupt
	Drop
	Hang
)

var faultNames = []string{None: "none", Corrupt: "corrupt", Drop: "drop", Hang: "hang"}

// String returns the fault's name.
func (f Fault) String() string {
	if f < None || f > Hang {
		return fmt.Sprint(int(f))
	}
	return faultNames[f]
}

// UnmarshalText reads a fault's name in any letter case.
func (f *Fault) UnmarshalText(text []byte) error {
	i := slices.Index(faultNames, strings.ToLower(strings.TrimSpace(string(text))))
	if i < 0 {
		return fmt.Errorf("%q is not one of %s", text, strings.Join(faultNames, ", "))
	}
	*f = Fault(i)
	return nil
}
