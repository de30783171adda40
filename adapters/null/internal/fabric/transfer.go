package fabric

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/urgo-project/urgo/adapters/null/internal/space"
	"github.com/urgo-project/urgo/adapters/null/internal/topology"
	"github.com/urgo-project/urgo/internal/raw"
	"github.com/urgo-project/urgo/ur/driver"
)

// The functions in this file trust that Check has passed. They fail only when ctx ends
// or the link has the fault Error.

// Load fills value from addr. A dropped load reads as all ones, as on PCIe.
func (r *Route) Load(ctx context.Context, value []byte, addr uintptr) error {
	l := r.crossing(topology.ByLoad, addr)
	arrives, err := l.cross(ctx)
	switch {
	case err != nil:
		return err
	case arrives:
		copy(value, r.Bytes(addr, len(value)))
		l.read(value, addr)
	default:
		for i := range value {
			value[i] = 0xff
		}
	}
	return nil
}

// Store writes value at addr.
func (r *Route) Store(ctx context.Context, addr uintptr, value []byte) error {
	l := r.crossing(topology.ByStore, addr)
	arrives, err := l.cross(ctx)
	if err == nil && arrives {
		memory := r.Bytes(addr, len(value))
		copy(memory, value)
		l.damage(memory)
	}
	return err
}

// StoreWord writes an aligned word of 4 or 8 bytes in one step. To a link it is a store.
func (r *Route) StoreWord(ctx context.Context, addr uintptr, size int, word uint64) error {
	_, err := r.crossing(topology.ByStore, addr).update(ctx, r.Bytes(addr, size), func(uint64) uint64 { return word })
	return err
}

// Update replaces an aligned word of 4 or 8 bytes in one step, and returns the old one.
// With a nil change it only reads, and to a link it is a load.
func (r *Route) Update(ctx context.Context, addr uintptr, size int, change func(uint64) uint64) (uint64, error) {
	if change != nil {
		return r.crossing(topology.ByAtomics, addr).update(ctx, r.Bytes(addr, size), change)
	}
	l := r.crossing(topology.ByLoad, addr)
	if arrives, err := l.cross(ctx); err != nil || !arrives {
		return ^uint64(0), err
	}
	word := [1]uint64{loadWord(r.Bytes(addr, size))}
	l.read(raw.BytesOf(word[:])[:size], addr)
	return word[0], nil
}

func (c crossing) update(ctx context.Context, word []byte, change func(uint64) uint64) (uint64, error) {
	if arrives, err := c.cross(ctx); err != nil || !arrives {
		return ^uint64(0), err
	}
	for {
		old := loadWord(word)
		seen := c.damageWord(old)
		if swapWord(word, old, c.damageWord(change(seen))) {
			return seen, nil
		}
	}
}

func loadWord(word []byte) uint64 {
	if len(word) == 4 {
		return uint64(atomic.LoadUint32((*uint32)(unsafe.Pointer(&word[0]))))
	}
	return atomic.LoadUint64((*uint64)(unsafe.Pointer(&word[0])))
}

func swapWord(word []byte, old, next uint64) bool {
	if len(word) == 4 {
		return atomic.CompareAndSwapUint32((*uint32)(unsafe.Pointer(&word[0])), uint32(old), uint32(next))
	}
	return atomic.CompareAndSwapUint64((*uint64)(unsafe.Pointer(&word[0])), old, next)
}

// piece bounds a step of a copy or a fill, so that it looks at its context now and then
// and stays inside one mapping.
func piece(addr uintptr, size int) int {
	return min(size, space.Granularity-int(addr%space.Granularity))
}

// Copy moves the rows of rect from srcAddr, which src leads to, to addr.
func (r *Route) Copy(ctx context.Context, addr uintptr, src *Route, srcAddr uintptr, rect driver.Rect) error {
	began := time.Now()
	for row := range rect.Height {
		to, from := addr+uintptr(row*rect.DstPitch), srcAddr+uintptr(row*rect.SrcPitch)
		for left := rect.Width; left > 0; {
			n := piece(to, piece(from, left))
			in, out := src.crossing(topology.ByCopy, from), r.crossing(topology.ByCopy, to)
			if err := copyPiece(ctx, out, r.Bytes(to, n), in, src.Bytes(from, n), from); err != nil {
				return err
			}
			if err := cmp.Or(in.pace(ctx, began, n), out.pace(ctx, began, n)); err != nil {
				return err
			}
			to, from, left = to+uintptr(n), from+uintptr(n), left-n
		}
	}
	return nil
}

func copyPiece(ctx context.Context, out crossing, dst []byte, in crossing, src []byte, srcAddr uintptr) error {
	for _, l := range [...]crossing{in, out} {
		if arrives, err := l.cross(ctx); err != nil || !arrives {
			return err
		}
	}
	copy(dst, src)
	in.read(dst, srcAddr)
	out.damage(dst)
	return nil
}

// Fill repeats pattern, whose length is a power of two that divides addr, over size bytes.
func (r *Route) Fill(ctx context.Context, addr uintptr, size int, pattern []byte) error {
	for began := time.Now(); size > 0; {
		part, l := r.Bytes(addr, piece(addr, size)), r.crossing(topology.ByCopy, addr)
		arrives, err := l.cross(ctx)
		if err != nil {
			return err
		}
		if arrives {
			for filled := copy(part, pattern); filled < len(part); {
				filled += copy(part[filled:], part[:filled])
			}
			l.damage(part)
		}
		if err := l.pace(ctx, began, len(part)); err != nil {
			return err
		}
		addr, size = addr+uintptr(len(part)), size-len(part)
	}
	return nil
}
