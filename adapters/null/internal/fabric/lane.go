package fabric

import (
	"context"

	"github.com/urgo-project/urgo/adapters/null/internal/space"
	"github.com/urgo-project/urgo/adapters/null/internal/topology"
	"github.com/urgo-project/urgo/internal/raw"
	"github.com/urgo-project/urgo/ur/driver"
)

// A lane is a link as one mechanism finds it on the way to one kind of memory.
// The zero lane crosses no link.
type lane struct {
	link  *link
	fault topology.Fault
}

func (r *Route) lane(mechanism topology.Mechanism, addr uintptr) lane {
	l, kind := r.link, topology.Plain
	if r.memory.Pooled {
		kind = topology.Pooled
	} else if r.memory.Origin == space.Reserved {
		if m := r.memory.Mapping(addr); m != nil {
			l, kind = r.fabric.link(r.from, m.Owner), topology.Virtual
		}
	}
	if l == nil {
		return lane{}
	}
	return lane{l, l.Faults[mechanism][kind]}
}

// cross takes data over the lane, and reports whether it arrives.
func (l lane) cross(ctx context.Context) (arrives bool, err error) {
	switch l.fault {
	case topology.Hang:
		<-ctx.Done()
	case topology.Error:
		return false, driver.Errorf(driver.ErrDeviceFault, "the link %v reported an error", l.link)
	}
	return l.fault != topology.Drop, ctx.Err()
}

// damage does to data what the lane does. It adds where flipping bits would undo
// itself on the way back.
func (l lane) damage(data []byte) {
	if l.fault == topology.Corrupt {
		for i := range data {
			data[i]++
		}
	}
}

func (l lane) damageWord(word uint64) uint64 {
	words := [1]uint64{word}
	l.damage(raw.BytesOf(words[:]))
	return words[0]
}

// stale reports whether reads over the lane miss some of a NIC's writes.
func (l lane) stale() bool { return l.link != nil && l.link.inbound.anyHidden.Load() }

// read turns what the memory at addr holds into what a read over the lane gives.
func (l lane) read(data []byte, addr uintptr) {
	if l.stale() {
		l.link.inbound.hide(data, addr)
	}
	l.damage(data)
}
