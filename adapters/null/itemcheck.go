package null

import (
	"bytes"
	"fmt"
	"math/bits"
	"runtime"
	"slices"

	"github.com/urgo-project/urgo/adapters/null/internal/sanitizer"
	"github.com/urgo-project/urgo/internal/raw"
)

// An itemCheck shows the sanitizer what the work-items of a Go kernel do.
//
// A Go function cannot be followed from a load to the uses of its value. So an unset value counts
// as used unless the group stores the same bytes somewhere.
type itemCheck struct {
	*sanitizer.Threads
	launch *goLaunch
	site   *sanitizer.Site
	access sanitizer.Access
	values [warpSize * maxPiece]byte
	loaded []unsetValue
}

type unsetValue struct {
	value []byte
	unset []uint32 // 1 for each byte that is
	load  sanitizer.Load
}

const (
	warpSize = 32
	// maxPiece is the largest access that the sanitizer takes.
	maxPiece = 32
	// maxUnsetValues bounds the loads of a group that are followed.
	maxUnsetValues = 1024
)

func newItemCheck(l *goLaunch, c *sanitizer.Command) *itemCheck {
	function := runtime.FuncForPC(l.kernel.code.function.Pointer())
	file, line := function.FileLine(function.Entry())
	site := &sanitizer.Site{Place: fmt.Sprintf("the Go function at %s:%d", file, line)}
	return &itemCheck{Threads: c.NewThreads(l.grid.GroupSize, nil), launch: l, site: site}
}

// eachPiece cuts the running item's access to size bytes into pieces that the sanitizer can take, and
// describes each in turn in c.access.
func (c *itemCheck) eachPiece(kind sanitizer.Kind, scope sanitizer.Scope, addr uintptr, size int, use func(offset int, lane uint)) {
	a, index := &c.access, c.launch.running.index
	lane := uint(index % warpSize)
	a.Ordering = sanitizer.Acquire | sanitizer.Release // if it has a scope
	a.Site, a.Kind, a.Scope, a.Warp, a.Lanes = c.site, kind, scope, index/warpSize, 1<<lane
	for offset := 0; offset < size; offset += int(a.Size) {
		a.First = uint64(addr) + uint64(offset)
		a.Size = 1 << min(bits.TrailingZeros64(a.First|maxPiece), bits.Len(uint(size-offset))-1)
		a.Unset.Lanes = 0
		use(offset, lane)
	}
}

// load tells the sanitizer of a plain load that has given value.
func (c *itemCheck) load(addr uintptr, value []byte) {
	var unset []uint32
	c.eachPiece(sanitizer.Read, sanitizer.NoScope, addr, len(value), func(offset int, lane uint) {
		c.Global(&c.access)
		if c.access.Unset.Lanes == 0 {
			return
		}
		if unset == nil {
			unset = make([]uint32, len(value))
		}
		for i := range int(c.access.Size) {
			unset[offset+i] = c.access.Unset.Bytes[lane] >> i & 1
		}
	})
	if unset != nil && len(c.loaded) < maxUnsetValues {
		load := sanitizer.Load{Site: c.site, Thread: c.launch.running.index, Addr: uint64(addr), Global: true}
		c.loaded = append(c.loaded, unsetValue{bytes.Clone(value), unset, load})
	}
}

// store tells the sanitizer of a store of value, before it is made.
func (c *itemCheck) store(scope sanitizer.Scope, addr uintptr, value []byte) {
	var unset []uint32
	if i := slices.IndexFunc(c.loaded, func(v unsetValue) bool { return bytes.Equal(v.value, value) }); i >= 0 {
		unset, c.loaded = c.loaded[i].unset, slices.Delete(c.loaded, i, i+1)
	}
	c.eachPiece(sanitizer.Write, scope, addr, len(value), func(offset int, lane uint) {
		a := &c.access
		a.Values = c.values[:]
		copy(a.Values[lane*a.Size:][:a.Size], value[offset:])
		if unset != nil {
			a.Unset.Lanes, a.Unset.Bytes[lane] = a.Lanes, 0
			for i := range int(a.Size) {
				a.Unset.Bytes[lane] |= unset[offset+i] << i
			}
		}
		c.Global(a)
	})
}

// beforeAtomic and afterAtomic surround an atomic load or update.
func (c *itemCheck) beforeAtomic(updates bool, addr uintptr, size int) {
	kind := sanitizer.Read
	if updates {
		kind = sanitizer.Update
	}
	a, index := &c.access, c.launch.running.index
	c.eachPiece(kind, sanitizer.SystemScope, addr, size, func(int, uint) { c.Global(a) })
	if a.Unset.Lanes != 0 {
		c.UnsetUse(index, c.site, "in an atomic operation", sanitizer.Load{Site: c.site, Thread: index, Addr: uint64(addr), Global: true})
	}
}

func (c *itemCheck) afterAtomic() { c.Observe(&c.access, true) }

// endGroup reports the unset values that the group has neither stored nor left in its local memory.
func (c *itemCheck) endGroup() {
	for _, v := range c.loaded {
		// With some bytes set, it may be a struct with padding.
		if !slices.Contains(v.unset, 0) && !bytes.Contains(raw.BytesOf(c.launch.local), v.value) {
			c.UnsetUse(v.load.Thread, c.site, "as a Go value", v.load)
		}
	}
	c.loaded = c.loaded[:0]
	c.End()
}
