package sanitizer

import (
	"bytes"
	"slices"
)

// A window is an extent that a goroutine of a command has come upon.
type window struct {
	Extent
	writes bool // it has written there
	eager  bool // its reads are listed at once
	// stuck says that a search for the end of the set bytes has met an unset one.
	stuck    bool
	deferral *deferral
	log      *readLog // the deferral's last
}

const maxWindows = 32

// window returns the one that holds addr, or nil.
func (t *Threads) window(addr uintptr) *window {
	for _, w := range t.windows {
		if w.Base <= addr && addr < w.End {
			return w
		}
	}
	return t.openWindow(addr)
}

func (t *Threads) openWindow(addr uintptr) *window {
	w := &window{Extent: t.sanitizer.options.Locate(addr)}
	if addr < w.Base || addr >= w.End {
		return nil
	}
	if len(t.windows) == maxWindows {
		t.makeEager(t.windows[0])
		t.windows = slices.Delete(t.windows, 0, 1)
	}
	t.windows = append(t.windows, w)
	r := w.Region
	if !r.IsExempt() {
		t.sanitizer.mu.Lock()
		r.users = t.command.joining(r.users)
		t.sanitizer.mu.Unlock()
	}
	if b := r.birth.Load(); b != nil && b.after != nil && t.command.serial > b.serial && !t.followsCommand(b.after) {
		t.reportEarlyUse(r, b)
	}
	return w
}

// joining adds the command to a list, in place of those that it follows.
func (c *Command) joining(list []*Command) []*Command {
	if slices.Contains(list, c) {
		return list
	}
	return append(slices.DeleteFunc(list, c.before.has), c)
}

// maxSetSearch bounds the bytes that one read has searched for unset ones.
const maxSetSearch = 4 << 20

// isSetUpTo tries to show that the region has no unset byte below an offset.
func (w *window) isSetUpTo(end uint64) bool {
	known := &w.Region.life.Load().setUpTo
	at := known.Load()
	if w.stuck || end > at+maxSetSearch {
		return false
	}
	for ; at < end && !w.stuck; at = known.Load() {
		limit := min(at&^(pageSize-1)+pageSize, w.Region.info.Size)
		unset := w.firstUnset(max(at, w.Offset), limit)
		known.CompareAndSwap(at, unset)
		w.stuck = unset < limit
	}
	return at >= end
}

// firstUnset returns the first unset byte between two offsets of one page, or else the second.
func (e *Extent) firstUnset(from, to uint64) uint64 {
	p, addr := e.Region.page(from), e.Base+uintptr(from-e.Offset)
	p.mu.Lock()
	defer p.mu.Unlock()
	if e.pageIsSet(p, addr) {
		return to
	}
	eachLine(addr, uint(to-from), func(start uintptr, some byteSet) {
		if unset := e.unsetIn(p.line(e.offset(start)), start, some); !unset.empty() {
			to = min(to, e.offset(start)+uint64(unset.first()))
		}
	})
	return to
}

// pageIsSet reports whether the page of addr can be seen to be set without a look at its lines.
func (e *Extent) pageIsSet(p *page, addr uintptr) bool {
	if p.lines != nil {
		return false
	}
	if !p.whole.unset.empty() && e.Region.open.Load() {
		from := max(addr&^(pageSize-1), e.Base)
		if !bytes.Contains(e.Bytes(from, int(min(addr&^(pageSize-1)+pageSize, e.End)-from)), junk) {
			p.whole.unset = byteSet{}
		}
	}
	return p.whole.unset.empty()
}

// noteUnset records that bytes at an offset have become unset, so that the region no longer counts as
// set that far.
func (r *Region) noteUnset(offset uint64) {
	known := &r.life.Load().setUpTo
	for at := known.Load(); at > offset && !known.CompareAndSwap(at, offset); {
		at = known.Load()
	}
}
