package fabric

import (
	"context"

	"github.com/urgo-project/urgo/adapters/null/internal/space"
	"github.com/urgo-project/urgo/adapters/null/internal/topology"
	"github.com/urgo-project/urgo/internal/raw"
	"github.com/urgo-project/urgo/ur/driver"
)

// A crossing is a link, and the fault that it has for one mechanism and one kind of memory. The zero
// value crosses no link.
type crossing struct {
	link  *link
	fault topology.Fault
}

func (r *Route) crossing(mechanism topology.Mechanism, addr uintptr) crossing {
	l, kind := r.link, topology.Plain
	if r.memory.Pooled {
		kind = topology.Pooled
	} else if r.memory.Origin == space.Reserved {
		if m := r.memory.Mapping(addr); m != nil {
			l, kind = r.fabric.link(r.from, m.Owner), topology.Virtual
		}
	}
	if l == nil {
		return crossing{}
	}
	return crossing{l, l.Faults[mechanism][kind]}
}

// cross takes data over the link, and reports whether it arrives.
func (c crossing) cross(ctx context.Context) (arrives bool, err error) {
	switch c.fault {
	case topology.Hang:
		<-ctx.Done()
	case topology.Error:
		return false, driver.Errorf(driver.ErrDeviceFault, "the link %v reported an error", c.link)
	}
	return c.fault != topology.Drop, ctx.Err()
}

// damage corrupts data if the link does. It adds 1 to each byte, because flipping bits would undo
// itself on the way back.
func (c crossing) damage(data []byte) {
	if c.fault == topology.Corrupt {
		for i := range data {
			data[i]++
		}
	}
}

func (c crossing) damageWord(word uint64) uint64 {
	words := [1]uint64{word}
	c.damage(raw.BytesOf(words[:]))
	return words[0]
}

// stale reports whether reads over the link miss some of a NIC's writes.
func (c crossing) stale() bool { return c.link != nil && c.link.inbound.anyHidden.Load() }

// read turns what the memory at addr holds into what a read over the link gives.
func (c crossing) read(data []byte, addr uintptr) {
	if c.stale() {
		c.link.inbound.hide(data, addr)
	}
	c.damage(data)
}
