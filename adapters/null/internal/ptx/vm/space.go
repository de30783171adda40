package vm

import (
	"fmt"
	"sort"

	"github.com/urgo-project/urgo/internal/round"
)

// A space is a kind of memory. All but global memory lie in one range of 32-bit
// addresses, and the generic address of such a place is its own plus window.
type space uint8

const (
	generic space = iota
	global
	shared
	param
	constant
	local
)

const (
	window     = 0x7f00 << 48 // where no host has memory
	codeBase   = window + 0x0100_0000
	spaceShift = 28
	// gap lies between the addresses of variables, so that an overrun hits no neighbour.
	gap = 16 << 10
	// maxDynamicShared is the room kept for a launch's dynamic shared memory.
	maxDynamicShared = 16 << 20
)

var spaceNames = [...]string{"generic", "global", "shared", "param", "const", "local"}

func (s space) String() string { return spaceNames[s] }

func parseSpace(word string) space {
	for s, name := range spaceNames {
		if word == "."+name {
			return space(s)
		}
	}
	return generic
}

// base and end bound a space's addresses. Local memory takes all that is left.
func (s space) base() uint64 { return uint64(s-global) << spaceShift }

func (s space) end() uint64 {
	if s == local {
		return 1 << 32
	}
	return (s + 1).base()
}

// spaceOf returns the space that a generic address lies in.
func spaceOf(addr uint64) space {
	if addr>>32 != window>>32 {
		return global
	}
	return min(global+space(uint32(addr)>>spaceShift), local)
}

// A segment is the place of one variable.
type segment struct {
	name   string
	addr   uint64 // from the layout's start
	offset int    // in packed storage
	size   int
	shadow uint64 // of a shared variable in a launch: its offset for the sanitizer
}

// A layout gives variables addresses that are far apart, and offsets that are not.
type layout struct {
	segments []segment
	end      uint64 // of the addresses
	size     int    // of the storage
}

func (l *layout) add(name string, size, alignment int) segment {
	// Programs count on more alignment than they ask for, which a GPU often gives by chance.
	s := segment{name: name, addr: uint64(round.Up(int(l.end)+gap, max(alignment, 16))), offset: round.Up(l.size, min(alignment, 8)), size: size}
	l.segments = append(l.segments, s)
	l.end, l.size = s.addr+uint64(size), s.offset+size
	return s
}

// nearest returns the index of the segment that addr lies in or closest to, or -1.
func (l *layout) nearest(addr uint64) int {
	return sort.Search(len(l.segments), func(i int) bool { return l.segments[i].addr > addr+gap/2 }) - 1
}

func (s *segment) holds(addr uint64, size int) bool {
	return size <= s.size && addr-s.addr <= uint64(s.size-size)
}

// describe says where in or near the segment an access lies.
func (s *segment) describe(in space, addr uint64, size int) string {
	where := "at"
	if !s.holds(addr, size) {
		where = "out of bounds at"
	}
	return fmt.Sprintf("%s offset %d of the %v variable %s (%d bytes)", where, int64(addr-s.addr), in, s.name, s.size)
}
