package topology

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// The speeds of the simulated clock, in bytes a second in one direction.
const (
	defaultPeerSpeed = 100e9
	defaultHostSpeed = 50e9
	nvLinkSpeed      = 25e9 // of each link in a bond
	pcieSpeed        = 25e9 // 16 lanes of PCIe 4.0
)

// kindSpeeds are typical, not measured: a longer way through the host is somewhat slower.
var kindSpeeds = map[string]int{
	"PIX": pcieSpeed, "PXB": pcieSpeed, "PHB": 22e9, "NODE": 22e9, "PCIE": 22e9, "SYS": 18e9, "XGMI": 50e9,
}

var (
	nvLinkBond     = regexp.MustCompile(`^NV([1-9]\d{0,2})$`)
	printableLabel = regexp.MustCompile(`^[ -~]{1,64}$`)
)

// Interconnect is a kind of link as the vendors' tools name it, such as NV12, PIX or XGMI, or ""
// if that is unknown. A rated speed may follow the name, as in "XGMI 50 GB/s".
type Interconnect string

// UnmarshalText reads a known kind in any letter case.
func (i *Interconnect) UnmarshalText(text []byte) error {
	kind, rating, rated := strings.Cut(strings.TrimSpace(string(text)), " ")
	kind = strings.ToUpper(kind)
	if kind == "SOC" { // its name in old drivers
		kind = "SYS"
	}
	if kindSpeed(kind) == 0 {
		return fmt.Errorf("%q is not one of NV1, NV2, ..., PIX, PXB, PHB, NODE, SYS, XGMI, PCIE", text)
	}
	if rated {
		var rate byteRate
		if err := rate.UnmarshalText([]byte(rating)); err != nil {
			return err
		}
		kind += " " + rate.String()
	}
	*i = Interconnect(kind)
	return nil
}

// reportedInterconnect also keeps a label that only a later version knows, if it is fit to print.
func reportedInterconnect(label string) (i Interconnect) {
	label = strings.TrimSpace(label)
	if i.UnmarshalText([]byte(label)) != nil && printableLabel.MatchString(label) {
		return Interconnect(label)
	}
	return i
}

// speed returns the rated speed, or else that of the kind, or else 0.
func (i Interconnect) speed() int {
	kind, rating, rated := strings.Cut(string(i), " ")
	var rate byteRate
	if rated && rate.UnmarshalText([]byte(rating)) == nil {
		return int(rate)
	}
	return kindSpeed(kind)
}

func kindSpeed(kind string) int {
	if bond := nvLinkBond.FindStringSubmatch(kind); bond != nil {
		links, _ := strconv.Atoi(bond[1])
		return links * nvLinkSpeed
	}
	return kindSpeeds[kind]
}

// Speed returns the bytes a second that the link carries on the simulated clock.
func (l Link) Speed() int { return cmp.Or(l.Bandwidth, l.Interconnect.speed(), defaultPeerSpeed) }

// HostSpeed returns the bytes a second between the device and the host on the simulated clock.
func (d Device) HostSpeed() int { return cmp.Or(d.HostBandwidth, defaultHostSpeed) }

// suitHostLinks puts the host on the same PCIe as the links, if those have kinds. At the default
// speed, the way through the host would beat a healthy direct link.
func (t *Topology) suitHostLinks() {
	if !t.hasInterconnects() {
		return
	}
	for i, d := range t.Devices {
		t.Devices[i].HostBandwidth = cmp.Or(d.HostBandwidth, pcieSpeed)
	}
}

func (t *Topology) hasInterconnects() bool {
	for _, l := range t.Links {
		if l.Interconnect != "" {
			return true
		}
	}
	return false
}
