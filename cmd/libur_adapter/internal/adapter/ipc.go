package adapter

import (
	"bytes"
	"cmp"
	"errors"
	"runtime"
	"sync"

	"github.com/urgo-project/urgo/cmd/libur_adapter/internal/abi"
	"github.com/urgo-project/urgo/internal/raw"
	"github.com/urgo-project/urgo/ur"
)

// shares is what a context has exported to other processes, and the memory that it has opened of theirs.
//
// An export is some bytes, which the program gets by their address, sends by any means, and puts
// back. Those for memory and for events are ur's IPC handles. For physical memory, see handout.
type shares struct {
	mu      sync.Mutex
	exports map[uintptr]*export     // by the address that the program has
	opened  map[uintptr][]ur.Memory // one for each open, since those of one handle have one address
}

type export struct {
	pins    runtime.Pinner
	handout *handout // nil unless it is of physical memory
}

func (e *export) end() error {
	e.pins.Unpin()
	if e.handout == nil {
		return nil
	}
	return e.handout.withdraw()
}

// give hands the program the address and the size of an export's bytes, or whichever it asks for.
func (s *shares) give(data []byte, o *handout, addr *uintptr, size *abi.Size) error {
	store(size, abi.Size(len(data)))
	if addr == nil {
		return nil
	}
	e := &export{handout: o}
	e.pins.Pin(&data[0])
	*addr = abi.AddressOf(&data[0])
	s.keep(*addr, e)
	return nil
}

func (s *shares) keep(addr uintptr, e *export) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.exports == nil {
		s.exports = map[uintptr]*export{}
	}
	s.exports[addr] = e
}

func (s *shares) put(addr uintptr) error {
	s.mu.Lock()
	e := s.exports[addr]
	delete(s.exports, addr)
	s.mu.Unlock()
	if e == nil {
		return fail(abi.ErrInvalidValue, "%#x is not an IPC handle that this context has given and not yet taken back", addr)
	}
	return e.end()
}

// end leaves the opened memory to the closing of ur's context.
func (s *shares) end() (err error) {
	for _, e := range s.exports {
		err = errors.Join(err, e.end())
	}
	return err
}

// longestHandle is above the length of any IPC handle.
const longestHandle = 4096

// openHandle passes on a copy of the bytes that another process has sent.
func openHandle(addr uintptr, size int, open func(handle []byte) error) error {
	if size > longestHandle {
		return fail(abi.ErrInvalidValue, "no IPC handle has %d bytes", size)
	}
	return recode(open(bytes.Clone(raw.Bytes(addr, size))), ur.ErrInvalidIPCHandle, abi.ErrInvalidValue)
}

// exportMemory names the memory from an address to the end of its allocation. SYCL does not say
// beforehand what it will export, so the importer can reach whatever shares the driver's pages.
func (c *context) exportMemory(addr uintptr) (ur.IPCHandle, error) {
	info, err := c.impl.PointerInfo(addr)
	if err != nil || info.Kind != ur.MemoryDevice {
		return nil, cmp.Or(err, fail(abi.ErrInvalidMemObject, "%#x is not device memory", addr))
	}
	m, err := c.impl.MemoryAt(addr, info.Size-int(addr-info.Base))
	if err != nil {
		return nil, err
	}
	return m.ExportIPC(ur.ExportWithNeighbors)
}

func ipcGetMemHandleExp(c *context, addr uintptr, out *uintptr, size *abi.Size) error {
	handle, err := c.exportMemory(addr)
	if err != nil {
		return err
	}
	return c.shares.give(handle, nil, out, size)
}

// ipcGetMemHandleExpIntoBuffer is asked for the size first, and then to fill a buffer of that size.
func ipcGetMemHandleExpIntoBuffer(c *context, addr, buffer uintptr, size *abi.Size) error {
	handle, err := c.exportMemory(addr)
	if err != nil {
		return err
	}
	store(size, abi.Size(len(handle)))
	if buffer != 0 {
		copy(raw.Bytes(buffer, len(handle)), handle)
		c.shares.keep(buffer, &export{})
	}
	return nil
}

func ipcPutMemHandleExp(c *context, data uintptr) error { return c.shares.put(data) }

func ipcOpenMemHandleExp(c *context, d *device, data uintptr, size int, out *uintptr) error {
	return openHandle(data, size, func(handle []byte) error {
		m, _, err := c.impl.OpenIPC(d.impl, handle)
		if err != nil {
			return err
		}
		s := &c.shares
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.opened == nil {
			s.opened = map[uintptr][]ur.Memory{}
		}
		*out = m.Addr()
		s.opened[*out] = append(s.opened[*out], m)
		return nil
	})
}

func ipcCloseMemHandleExp(c *context, addr uintptr) error {
	s := &c.shares
	s.mu.Lock()
	opens := s.opened[addr]
	if len(opens) > 1 {
		s.opened[addr] = opens[1:]
	} else {
		delete(s.opened, addr)
	}
	s.mu.Unlock()
	if len(opens) == 0 {
		return fail(abi.ErrInvalidMemObject, "%#x was not opened from an IPC handle", addr)
	}
	return unlessExiting(opens[0].Free())
}
