package space

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/urgo-project/urgo/adapters/null/internal/shm"
	"github.com/urgo-project/urgo/internal/round"
	"github.com/urgo-project/urgo/ur/driver"
)

// Prepare takes the one descriptor that the space holds until Trim, so that a program
// which counts its descriptors sees no change at its first allocation.
func (s *Space) Prepare() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.openHeap()
}

// openHeap opens the file behind exportable memory. If that fails, exports fail and all else works.
func (s *Space) openHeap() {
	if s.device.heap == nil && s.device.current == nil {
		s.device.heap, s.noHeap = shm.NewHeap()
	}
}

// closeHeap leaves the lingering allocations to the processes that have them open.
func (s *Space) closeHeap() {
	if s.device.heap == nil {
		return
	}
	s.device.heap.Close()
	s.device.heap = nil
	for _, a := range s.lingering {
		s.taken.Delete(entry{base: a.Base})
		a.arena.give()
	}
	s.lingering = nil
}

func (a *Allocation) heapOffset() int64 { return a.arena.offset + int64(a.Base-a.arena.base) }

// Export returns a token with which any process of this user can import an allocation
// of device memory, until it is freed.
func (s *Space) Export(base uintptr, size int) ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	a := s.exactly(Allocated, base, size)
	switch {
	case a == nil || a.Kind != driver.MemoryDevice:
		return nil, driver.Errorf(driver.ErrInvalidMemObject, "no device allocation of this process has %d bytes at %#x", size, base)
	case a.arena.heap == nil:
		return nil, driver.Errorf(driver.ErrOutOfResources, "the memory could not be made shareable: %v", s.noHeap)
	}
	token, err := a.arena.heap.Export(a.heapOffset(), int64(size))
	if err != nil {
		return nil, driver.Errorf(driver.ErrOutOfResources, "the memory cannot be exported: %v", err)
	}
	a.exported = true
	if s.sanitizing() {
		a.backing.settle(fillerAt(a.Base + a.shift))
		s.externals.add(token, a.backing)
	}
	return binary.Append(nil, binary.LittleEndian, token)
}

// Import maps exported memory as that of owner. It keeps its contents whatever the
// exporter does later.
func (s *Space) Import(encoded []byte, owner int) (*Allocation, error) {
	var token shm.Token
	in := bytes.NewReader(encoded)
	if err := binary.Read(in, binary.LittleEndian, &token); err != nil || in.Len() > 0 {
		return nil, errors.New("the token is malformed")
	}
	file, err := token.Open()
	if err != nil {
		return nil, fmt.Errorf("exported by process %d: %w", token.Process, err)
	}
	defer file.Close()

	s.mu.Lock()
	defer s.mu.Unlock()
	skip := uintptr(token.Offset) % pageSize
	a := &Allocation{Size: int(token.Size), Kind: driver.MemoryDevice, Owner: owner, Origin: Imported}
	if err := s.borrowed.place(a, pageSize, skip); err != nil {
		return nil, err
	}
	addr, size := a.pages()
	if err := a.arena.mapFile(file, token.Offset-int64(skip), addr, size); err != nil {
		a.arena.give()
		return nil, err
	}
	if s.sanitizing() {
		a.backing = s.externals.find(token, a.Size)
	}
	s.insert(a)
	return a, nil
}

func (a *Allocation) pages() (addr, size uintptr) {
	addr = round.Down(a.Base, pageSize)
	return addr, round.Up(a.End(), pageSize) - addr
}

// unmapPages lets go of the files behind an import or a reservation. A failure only costs memory.
func (a *Allocation) unmapPages() { _ = a.arena.unmapFile(a.pages()) }

// linger withdraws a freed allocation, and reports whether its pages must stay for an importer.
func (s *Space) linger(a *Allocation) bool {
	if !a.exported {
		return false
	}
	a.arena.heap.Withdraw(a.heapOffset(), int64(a.Size))
	if !a.arena.heap.Imported(a.heapOffset()) {
		return false
	}
	s.lingering = append(s.lingering, a)
	return true
}

// sweep drops freed allocations that no importer has open any more. It looks at more of them than one
// free can add, so they do not pile up.
func (s *Space) sweep() {
	for range min(len(s.lingering), 2) {
		a := s.lingering[0]
		s.lingering = s.lingering[1:]
		if !s.linger(a) {
			s.vacate(a)
		}
	}
}
