package null

import (
	"errors"
	"fmt"

	"github.com/urgo-project/urgo/adapters/null/internal/topology"
)

// NoAccess leaves device from with no link to the memory of device to.
func NoAccess(from, to int) Option {
	return editingLink("NoAccess", from, to, nil, func(l *topology.Link) { l.NoAccess = true })
}

// NoAtomics leaves device from with no atomics on the memory of device to.
func NoAtomics(from, to int) Option {
	return editingLink("NoAtomics", from, to, nil, func(l *topology.Link) { l.NoAtomics = true })
}

// Bandwidth limits what the copies and fills of device from, all together, move to and
// from the memory of device to.
func Bandwidth(from, to, bytesPerSecond int) Option {
	var mistake error
	if bytesPerSecond < 1 {
		mistake = fmt.Errorf("%d is not positive", bytesPerSecond)
	}
	return editingLink("Bandwidth", from, to, mistake, func(l *topology.Link) { l.Bandwidth = bytesPerSecond })
}

// Fault is the way in which a link is broken although it claims to work.
type Fault uint8

// The faults of a link.
const (
	// Corrupt adds 1 to each byte that crosses the link, in either direction.
	Corrupt = Fault(topology.Corrupt)
	// Drop loses what crosses the link. A kernel's loads give all ones.
	Drop = Fault(topology.Drop)
	// Hang stalls a command at its first use of the link, until it is canceled.
	Hang = Fault(topology.Hang)
	// Error faults the device at its first use of the link.
	Error = Fault(topology.Error)
)

// String returns the fault's name in a topology file.
func (f Fault) String() string { return topology.Fault(f).String() }

// Filter narrows a fault to a mechanism or to a kind of memory. Filters of one sort add up.
type Filter uint8

// The filters of a fault.
const (
	OnCopy    Filter = iota + 1 // copies and fills
	OnLoad                      // a kernel's loads
	OnStore                     // a kernel's stores
	OnAtomics                   // a kernel's atomic updates
	InPlain                     // memory straight from the driver
	InPooled                    // memory from the runtime's pool
	InVirtual                   // mapped physical memory
)

// LinkFault breaks what the copies, fills and kernels of device from do to the memory of
// device to. Filters narrow that: with OnLoad and InPooled, only loads from pooled memory fail.
func LinkFault(from, to int, fault Fault, only ...Filter) Option {
	var traffic topology.Traffic
	var mistake error
	if fault < Corrupt || fault > Error {
		mistake = fmt.Errorf("%v is not a fault", fault)
	}
	for _, filter := range only {
		switch {
		case OnCopy <= filter && filter <= OnAtomics:
			traffic.Mechanisms = append(traffic.Mechanisms, topology.ByCopy+topology.Mechanism(filter-OnCopy))
		case InPlain <= filter && filter <= InVirtual:
			traffic.Memories = append(traffic.Memories, topology.Plain+topology.Memory(filter-InPlain))
		default:
			mistake = fmt.Errorf("%d is not a filter", filter)
		}
	}
	return editingLink("LinkFault", from, to, mistake, func(l *topology.Link) { l.Break(traffic, topology.Fault(fault)) })
}

// editingLink returns an option that edits a link, or fails with the caller's mistake.
func editingLink(name string, from, to int, mistake error, edit func(*topology.Link)) Option {
	return editing(fmt.Sprintf("%s(%d, %d)", name, from, to), func(c *config) error {
		return errors.Join(mistake, c.topology.Edit(topology.Pair{From: from, To: to}, edit))
	})
}
