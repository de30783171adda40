package ur

import (
	"github.com/urgo-project/urgo/ur/driver"
	"github.com/urgo-project/urgo/ur/internal/lifetime"
	"github.com/urgo-project/urgo/ur/internal/pool"
	"github.com/urgo-project/urgo/ur/internal/reclaim"
)

// An allocation is what one Free frees: a block of a pool, or else foreign memory.
//
// A block's allocation stays with the block, and begins a new life each time that the block is handed
// out, so that allocating makes no garbage. A stale view can still point at it. Therefore the first
// group of fields never changes, and the second is only for those who hold it.
type allocation struct {
	life    lifetime.Lifetime
	home    *arena
	kind    MemoryKind
	private bool // it shares its pages with nothing, so an export exposes nothing else
	block   *pool.Block
	foreign *foreign

	after     uint64 // how many children the context had made before it
	stack     string // of the call that made it, if stacks are kept
	freedOn   *Queue // set by Queue.Free and Queue.FreeExclusive
	exclusive bool   // set by the latter
	exportID  uint64 // its key in exports, or 0
}

// foreign describes memory that is not from a pool: adopted, imported, registered, reserved, or a
// variable of a program. Such memory is a child of its context.
type foreign struct {
	member member
	span   driver.Span
	// release gives the memory back to the driver after its Free. Its Run is nil if nothing is to be
	// done.
	release reclaim.Release

	backing     driver.Span  // the driver's allocation around it, if this process can export that
	borrowed    bool         // it can overlap other allocations
	adopted     bool         // it comes from AdoptMemory
	permanent   bool         // it is a variable of a program, which Free refuses
	host        []byte       // registered memory as the host sees it
	reservation *reservation // what is mapped in it
	// openedOn is set for an import that was opened on another device than its owner. That one
	// reaches it with no peer access, and no other does.
	openedOn *Device
}

// openForeign makes foreign memory an allocation of the arena.
func (a *arena) openForeign(f *foreign) (Memory, error) {
	c, made := a.scope.context, &allocation{home: a, kind: f.span.Kind, foreign: f}
	made.life.Begin(0)
	c.foreign.add(made)
	if !c.children.add(&f.member, made) {
		return Memory{}, errContextClosed
	}
	return Memory{of: made, addr: f.span.Addr, size: f.span.Size}, nil
}

// openBlock makes a block of the arena's pool an allocation.
func (a *arena) openBlock(b *pool.Block, kind MemoryKind, private bool) (Memory, error) {
	c, life := a.scope.context, lifetime.Life(0)
	made, _ := b.Record.Load().(*allocation)
	if made == nil || made.life.Current() == lifetime.Last {
		made = &allocation{home: a, kind: kind, private: private, block: b}
		b.Record.Store(made)
	} else {
		life = made.life.Current() + 1
	}
	made.after = c.children.added.Load()
	if a.scope.runtime.config.LeakStacks {
		made.stack = a.scope.runtime.stack()
	}
	m := Memory{of: made, addr: b.Addr(), size: b.Size(), claim: claim{life: life}}
	made.life.Begin(life)
	if !c.life.Open() { // then its Close may have passed this block by
		a.scope.runtime.report(closeChild(made))
		return Memory{}, errContextClosed
	}
	return m, nil
}

// pooled lists the allocations that the blocks of the context's pools have had, open or not.
func (c *Context) pooled() (all []*allocation) {
	for _, b := range c.reclaimer.Allocated() {
		if a, ok := b.Record.Load().(*allocation); ok {
			all = append(all, a)
		}
	}
	return all
}

// holdWhole holds the allocation if it is open, and returns the view of all of it.
func (a *allocation) holdWhole() (Memory, bool) {
	life := a.life.Current()
	if !a.life.Hold(life) {
		return Memory{}, false
	}
	if a.block != nil {
		return Memory{of: a, addr: a.block.Addr(), size: a.block.Size(), claim: claim{life: life}}, true
	}
	return Memory{of: a, addr: a.foreign.span.Addr, size: a.foreign.span.Size}, true
}

// backing returns the driver's allocation that holds a, or nothing if this process did not make it.
func (a *allocation) backing() driver.Span {
	if a.block == nil {
		return a.foreign.backing
	}
	return driver.Span{Addr: a.block.Segment().Base, Size: a.block.Segment().Size, Kind: a.kind}
}

// String and leaked are for the registry, and so only for foreign memory.
func (a *allocation) String() string {
	return Memory{of: a, addr: a.foreign.span.Addr, size: a.foreign.span.Size}.String()
}

func (a *allocation) leaked() bool  { return a.life.Open() && !a.foreign.permanent }
func (a *allocation) where() *scope { return &a.home.scope }

func (a *allocation) shut() flaw {
	if !a.life.Shut(a.life.Current()) {
		return isClosed
	}
	return flawless
}

func (a *allocation) close() error {
	if a.life.Leave() {
		return a.end()
	}
	return nil
}

func (a *allocation) leave() {
	if a.life.Leave() {
		a.endLast()
	}
}

func (a *allocation) endLast() { a.home.scope.runtime.report(a.end()) }

func (a *allocation) end() error {
	if a.exportID != 0 {
		exports.remove(a)
	}
	if a.block == nil {
		return a.endForeign()
	}
	q := a.freedOn
	if q == nil {
		return a.home.pool.Free(a.block, nil)
	}
	a.freedOn = nil
	if a.exclusive {
		return a.home.pool.FreeExclusive(a.block, &q.freed, q.stream.Helpers()...)
	}
	return a.home.pool.Free(a.block, &q.freed)
}

func (a *allocation) endForeign() error {
	c, f := a.home.scope.context, a.foreign
	defer c.children.remove(&f.member)
	c.foreign.remove(a)
	if f.release.Run == nil {
		return nil
	}
	if f.reservation != nil {
		f.release.Bytes = f.reservation.mappings.size()
	}
	return c.reclaimer.Release(f.release)
}
