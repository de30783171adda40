package fabric

import (
	"context"
	"sync/atomic"

	"github.com/urgo-project/urgo/adapters/null/internal/topology"
	"github.com/urgo-project/urgo/internal/raw"
)

// The functions in this file trust that Check has passed. They fail only when ctx ends.

// chunk is how many bytes a copy or a fill moves between two looks at its context.
const chunk = 1 << 20

// cross takes data over the route, and reports whether it arrives.
func (r *Route) cross(ctx context.Context) (arrives bool, err error) {
	if r.link == nil {
		return true, ctx.Err()
	}
	if r.link.Fault == topology.Hang {
		<-ctx.Done()
	}
	return r.link.Fault != topology.Drop, ctx.Err()
}

// damage does to data what the route does. It adds where flipping bits would undo
// itself on the way back.
func (r *Route) damage(data []byte) {
	if r.link != nil && r.link.Fault == topology.Corrupt {
		for i := range data {
			data[i]++
		}
	}
}

func (r *Route) damageWord(word uint64) uint64 {
	words := [1]uint64{word}
	r.damage(raw.BytesOf(words[:]))
	return words[0]
}

// Load fills value from addr. A dropped load reads as all ones, as on PCIe.
func (r *Route) Load(ctx context.Context, value []byte, addr uintptr) error {
	arrives, err := r.cross(ctx)
	switch {
	case err != nil:
		return err
	case arrives:
		copy(value, raw.Bytes(addr, len(value)))
		r.damage(value)
	default:
		for i := range value {
			value[i] = 0xff
		}
	}
	return nil
}

// Store writes value at addr.
func (r *Route) Store(ctx context.Context, addr uintptr, value []byte) error {
	arrives, err := r.cross(ctx)
	if err == nil && arrives {
		memory := raw.Bytes(addr, len(value))
		copy(memory, value)
		r.damage(memory)
	}
	return err
}

// Update replaces an aligned word of 4 or 8 bytes in one step, and returns the old one.
// With a nil change it only reads.
func (r *Route) Update(ctx context.Context, addr uintptr, size int, change func(uint64) uint64) (uint64, error) {
	if arrives, err := r.cross(ctx); err != nil || !arrives {
		return ^uint64(0), err
	}
	for {
		old := loadWord(addr, size)
		seen := r.damageWord(old)
		if change == nil || swapWord(addr, size, old, r.damageWord(change(seen))) {
			return seen, nil
		}
	}
}

func loadWord(addr uintptr, size int) uint64 {
	if size == 4 {
		return uint64(atomic.LoadUint32((*uint32)(raw.Pointer(addr))))
	}
	return atomic.LoadUint64((*uint64)(raw.Pointer(addr)))
}

func swapWord(addr uintptr, size int, old, next uint64) bool {
	if size == 4 {
		return atomic.CompareAndSwapUint32((*uint32)(raw.Pointer(addr)), uint32(old), uint32(next))
	}
	return atomic.CompareAndSwapUint64((*uint64)(raw.Pointer(addr)), old, next)
}

// Copy moves size bytes from srcAddr, which src leads to, to addr.
func (r *Route) Copy(ctx context.Context, addr uintptr, src *Route, srcAddr uintptr, size int) error {
	for done := 0; done < size; done += chunk {
		if arrives, err := src.cross(ctx); err != nil || !arrives {
			return err
		}
		if arrives, err := r.cross(ctx); err != nil || !arrives {
			return err
		}
		part := raw.Bytes(addr+uintptr(done), min(chunk, size-done))
		copy(part, raw.Bytes(srcAddr+uintptr(done), len(part)))
		src.damage(part)
		r.damage(part)
	}
	return nil
}

// Fill repeats pattern, whose length is a power of two, over size bytes at addr.
func (r *Route) Fill(ctx context.Context, addr uintptr, size int, pattern []byte) error {
	for done := 0; done < size; done += chunk {
		if arrives, err := r.cross(ctx); err != nil || !arrives {
			return err
		}
		part := raw.Bytes(addr+uintptr(done), min(chunk, size-done))
		for filled := copy(part, pattern); filled < len(part); {
			filled += copy(part[filled:], part[:filled])
		}
		r.damage(part)
	}
	return nil
}
