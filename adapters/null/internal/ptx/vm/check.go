package vm

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/urgo-project/urgo/adapters/null/internal/sanitizer"
	"github.com/urgo-project/urgo/internal/round"
)

// A launch that has a sanitizer runs the same decoded code as any other. The instructions that
// access memory or synchronise then also call their block's checker, which tells the sanitizer:
// this file has the barriers and fences, and checkmemory.go the accesses. Once a warp has loaded
// unset bytes, unset.go follows them through its registers.

// TakesFloat reports whether the PTX declares a parameter as one floating-point number.
func (k *Kernel) TakesFloat(param int) bool {
	declared := k.entry.source.Params[param]
	t := parseType(declared.Type)
	return t.kind == floating && t.size() == declared.Size
}

// A checker serves one block after another, as its goroutine does.
type checker struct {
	*sanitizer.Threads
	block     *block
	barriers  [barrierCount]sanitizer.Meeting
	mbarriers map[uint64]*phases

	// What one instruction works in.
	global, shared sanitizer.Access
	local          mask // the lanes whose access is to neither
	offsets        lanes
	values         [warpSize * maxAccessSize]byte
	staging        view // of values
	moving         permutation
}

// phases is an mbarrier as the sanitizer sees it.
type phases struct{ open, ended sanitizer.Meeting }

func newChecker(b *block) *checker {
	return &checker{Threads: b.Checked.NewThreads(b.Block, shadowLayout{&b.sharedLayout}), block: b}
}

var junk = binary.LittleEndian.AppendUint32(nil, sanitizer.Junk)

func (c *checker) begin() {
	b := c.block
	c.Begin(b.position)
	c.barriers = [barrierCount]sanitizer.Meeting{}
	clear(c.mbarriers)
	for filled := copy(b.shared, junk); filled < len(b.shared); {
		filled += copy(b.shared[filled:], b.shared[:filled])
	}
	for _, s := range b.sharedLayout.segments {
		if s.addr == b.kernel.reserved.addr {
			c.SetShared(int(s.shadow), s.size)
		}
	}
}

// A shadowLayout gives each shared variable an offset in the sanitizer's shadow, where it starts
// a line of its own and has the alignment of its address.
type shadowLayout struct{ *layout }

const shadowLine = 128

func (l shadowLayout) place() {
	end := 0
	for i := range l.segments {
		s := &l.segments[i]
		s.shadow = uint64(round.Up(end, shadowLine)) + s.addr%shadowLine
		end = int(s.shadow) + s.size
	}
}

func (l shadowLayout) Size() int {
	last := &l.segments[len(l.segments)-1]
	return int(last.shadow) + last.size
}

func (l shadowLayout) Describe(offset uint64) string {
	s := &l.segments[0]
	for i := range l.segments {
		if l.segments[i].shadow <= offset {
			s = &l.segments[i]
		}
	}
	return fmt.Sprintf("offset %d of the shared variable %s (%d bytes)", offset-s.shadow, s.name, s.size)
}

// traits is what the sanitizer needs to know of an instruction. It is read off the name when
// the instruction is first checked, so that a plain launch pays nothing for it.
type traits struct {
	sanitizer.Site
	scope    sanitizer.Scope
	ordering sanitizer.Ordering
	exchange bool // whether it is an atomic that does not look at the old value
	swaps    bool // whether it is one that compares
	// untested marks a volatile load whose value goes to no comparison. In shared memory, with an
	// address for each lane, that is no flag but data, whose order is left to lockstep.
	untested bool
	// observes marks an atomic that acquires, or whose result is used. Compilers write atom for red.
	observes bool
	flow     flow
	shuffle  shuffleMode
}

func (w *warp) traitsOf(o *origin) *traits {
	if t := o.traits.Load(); t != nil {
		return t
	}
	t := newTraits(o.name, w.block.kernel.module.program.place(o))
	t.untested = strings.HasPrefix(o.name, "ld.volatile") && !isTested(w.path.frame.function.code[w.path.pc-1:])
	t.observes = strings.HasPrefix(o.name, "atom") && (t.ordering&sanitizer.Acquire != 0 || isUsed(w.path.frame.function.code, w.path.pc-1))
	o.traits.CompareAndSwap(nil, t)
	return o.traits.Load()
}

// isUsed reports whether a result of the instruction at pc may be read.
func isUsed(code []instruction, pc int) bool {
	return slices.ContainsFunc(code[pc].writes, func(result operand) bool {
		same := func(o operand) bool { return o != nil && o.register == result.register }
		if !result.whole { // it outlives its stretch, which only a register does that is read
			return true
		}
		for _, in := range code[pc+1:] {
			if slices.ContainsFunc(in.reads, same) || same(in.guard) {
				return true
			} else if slices.ContainsFunc(in.writes, same) {
				break
			}
		}
		return false
	})
}

// isTested reports whether the result of the first instruction soon goes into a comparison.
func isTested(code []instruction) bool {
	const reach = 8
	holds := map[int32]bool{}
	for i, in := range code[:min(reach, len(code))] {
		derived := i == 0 || slices.ContainsFunc(in.reads, func(o operand) bool { return holds[o.register] })
		if derived && strings.HasPrefix(in.name, "set") {
			return true
		}
		for _, o := range in.writes {
			holds[o.register] = derived
		}
	}
	return false
}

func (w *warp) traits() *traits { return w.traitsOf(w.path.last()) }

func newTraits(name, place string) *traits {
	words := strings.Split(name, ".")
	t := &traits{Site: sanitizer.Site{Place: place}, flow: flowOf(words)}
	opcode := words[0]
	if listed(opcode, "atom red") {
		t.scope = sanitizer.DeviceScope
	}
	for _, word := range words[1:] {
		switch word {
		case "cta", "cluster":
			t.scope = sanitizer.BlockScope
		case "gpu", "gl":
			t.scope = sanitizer.DeviceScope
		case "sys", "volatile":
			t.scope = sanitizer.SystemScope
		case "cg", "cv", "wt": // code from before the memory model polls and publishes with these
			if opcode != "cp" && t.scope == sanitizer.NoScope {
				t.scope = sanitizer.DeviceScope
			}
		case "acquire":
			t.ordering = sanitizer.Acquire
		case "release":
			t.ordering = sanitizer.Release
		case "acq_rel":
			t.ordering = sanitizer.Acquire | sanitizer.Release
		case "cas":
			t.swaps = true
		case "exch":
			t.exchange = true
		case "up", "down", "bfly", "idx":
			t.shuffle = shuffleModes["."+word]
		}
	}
	if listed(opcode, "fence membar") && t.ordering == 0 {
		t.ordering = sanitizer.Acquire | sanitizer.Release
	}
	return t
}

func (c *checker) fence(w *warp, active mask) {
	t := w.traits()
	c.Fence(w.index, uint32(active), t.scope, t.ordering)
}

// syncLanes notes that a group of lanes has met.
func (c *checker) syncLanes(w *warp, group mask) {
	c.SyncLanes(w.index, uint32(group), group == w.live)
}

// arrive notes that a warp has come to a barrier. One with no count needs nothing until it is complete.
func (c *checker) arrive(w *warp, id int) {
	if c.block.barriers[id].expected != 0 {
		c.Arrive(&c.barriers[id], w.index, uint32(allLanes))
	}
}

// release notes that a barrier is complete.
func (c *checker) release(id int) {
	if bar := &c.block.barriers[id]; len(bar.waiting) == len(c.block.warps) || bar.expected == 0 && len(bar.waiting) == c.block.live {
		c.SyncBlock()
	} else {
		for _, w := range bar.waiting {
			c.Pass(&c.barriers[id], w.index, uint32(allLanes))
		}
	}
	c.barriers[id] = sanitizer.Meeting{}
}

// eachMbarrier calls use for each mbarrier that some lanes name, with the lanes that name it.
func (c *checker) eachMbarrier(addrs *lanes, some mask, use func(*phases, mask)) {
	byValue(addrs, 64, some, func(addr uint64, same mask) { use(c.mbarrier(addr), same) })
}

func (c *checker) mbarrier(addr uint64) *phases {
	if c.mbarriers == nil {
		c.mbarriers = map[uint64]*phases{}
	}
	if c.mbarriers[addr] == nil {
		c.mbarriers[addr] = new(phases)
	}
	return c.mbarriers[addr]
}

// arriveAtMbarrier tells the sanitizer that some lanes are about to arrive at an mbarrier.
func (c *checker) arriveAtMbarrier(w *warp, addrs *lanes, some mask) {
	c.eachMbarrier(addrs, some, func(p *phases, same mask) { c.Arrive(&p.open, w.index, uint32(same)) })
}

func (c *checker) endPhase(addr uint64) {
	p := c.mbarrier(addr)
	p.ended = p.open
}

// passMbarrier tells the sanitizer which lanes have tested an mbarrier and seen its phase end.
func (c *checker) passMbarrier(w *warp, addrs *lanes, some mask) {
	c.eachMbarrier(addrs, some, func(p *phases, same mask) { c.Pass(&p.ended, w.index, uint32(same)) })
}
