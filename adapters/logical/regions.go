package logical

import (
	"slices"
	"sort"
	"sync"

	"github.com/urgo-project/urgo/ur/driver"
)

// A region is an allocation, an import or a mapping. The driver knows only the GPU that has it.
type region struct {
	span  driver.Span
	owner *device

	mu     sync.Mutex
	access map[*device]driver.Access // to a mapping
}

// regions lists the memory of every logical device in the process, and so tells which of them an
// address belongs to.
var regions regionTable

type regionTable struct {
	mu     sync.Mutex
	sorted []*region
}

// from returns the place of the first region that ends after addr. The caller holds mu.
func (t *regionTable) from(addr uintptr) int {
	return sort.Search(len(t.sorted), func(i int) bool { return t.sorted[i].span.Addr+uintptr(t.sorted[i].span.Size) > addr })
}

// add replaces any regions at the same addresses, which the driver has taken back with a context.
func (t *regionTable) add(span driver.Span, owner *device) {
	t.mu.Lock()
	defer t.mu.Unlock()
	from := t.from(span.Addr)
	to := from
	for to < len(t.sorted) && t.sorted[to].span.Addr < span.Addr+uintptr(span.Size) {
		to++
	}
	t.sorted = slices.Replace(t.sorted, from, to, &region{span: span, owner: owner})
}

func (t *regionTable) remove(addr uintptr) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if at := t.from(addr); at < len(t.sorted) && t.sorted[at].span.Addr == addr {
		t.sorted = slices.Delete(t.sorted, at, at+1)
	}
}

// find returns the region that holds an address, or nil.
func (t *regionTable) find(addr uintptr) *region {
	t.mu.Lock()
	defer t.mu.Unlock()
	if at := t.from(addr); at < len(t.sorted) && t.sorted[at].span.Addr <= addr {
		return t.sorted[at]
	}
	return nil
}
