package adapter

import (
	"github.com/urgo-project/urgo/cmd/libur_adapter/internal/abi"
	"github.com/urgo-project/urgo/ur"
)

// An adoption is an allocation of another context's, or of other code's, that commands of this
// context use. They share one view of the whole, which ends with the last of them. It cannot be
// kept for longer, since nobody says when the owner frees the memory.
type adoption struct {
	of     ur.PointerInfo // its key in the context
	memory ur.Memory
	users  int // guarded by the context's mu
}

// view returns a range of memory that a driver knows, and adopts it unless it is the context's own.
func (w *work) view(addr uintptr, size int) ur.Memory {
	// An adopted view that MemoryAt finds is another command's, and can end at any moment.
	if m, err := w.context.impl.MemoryAt(addr, size); err == nil && !m.Adopted() {
		return m
	}
	a, err := w.context.adopt(addr, size)
	if err != nil {
		w.note(err)
		return ur.Memory{}
	}
	w.adopted = append(w.adopted, a)
	offset := int(addr - a.of.Base)
	return a.memory.Slice(offset, offset+size)
}

// forget ends the work's share in its adoptions.
func (w *work) forget() {
	for _, a := range w.adopted {
		w.context.disown(a)
	}
	w.adopted = nil
}

// adopt counts one more user of the allocation that holds a range.
func (c *context) adopt(addr uintptr, size int) (*adoption, error) {
	whole, err := c.adoptable(addr, size)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	a := c.adoptions[whole]
	if a == nil {
		a = &adoption{of: whole}
		if a.memory, err = c.impl.AdoptMemory(whole.Base, whole.Size); err != nil {
			return nil, err
		}
		c.adoptions[whole] = a
	}
	a.users++
	return a, nil
}

// adoptable describes what to adopt for a range. That is the whole allocation, except in a
// reservation whose start is unmapped or is another device's.
func (c *context) adoptable(addr uintptr, size int) (ur.PointerInfo, error) {
	info, err := c.impl.PointerInfo(addr)
	switch left := info.Size - int(addr-info.Base); {
	case err != nil:
		return info, err
	case info.Kind == ur.MemoryUnknown:
		return info, fail(abi.ErrInvalidMemObject, "%#x is not USM", addr)
	case size > left:
		return info, fail(abi.ErrInvalidSize, "%d bytes at %#x pass the end of their allocation, which has %d left", size, addr, left)
	}
	start, err := c.impl.PointerInfo(info.Base)
	if start != info {
		info.Base, info.Size = addr, size
	}
	return info, err
}

func (c *context) disown(a *adoption) {
	c.mu.Lock()
	defer c.mu.Unlock()
	a.users--
	if a.users == 0 {
		delete(c.adoptions, a.of)
		_ = a.memory.Free() // which only forgets it, and cannot fail while the context is open
	}
}
