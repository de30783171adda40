package sanitizer

import (
	"cmp"
	"slices"
	"sync"
)

// A block names one block of a launch in the shadow. A copy or a fill is one block.
type block struct {
	command  *Command
	serial   uint64
	position [3]int32

	mu     sync.Mutex
	shared []fact // every fact of its own that it has put in a view
}

// A fact says that some threads' accesses before a time of their block are known.
type fact struct {
	block *block
	warp  int    // or everyWarp
	lanes uint32 // of the warp
	time  uint64
}

const (
	everyWarp = -1
	allLanes  = ^uint32(0)
)

func compareFacts(a, b fact) int {
	if a.block != b.block {
		return cmp.Compare(a.block.serial, b.block.serial)
	}
	return cmp.Or(a.warp-b.warp, cmp.Compare(b.lanes, a.lanes))
}

func (f fact) implies(other fact) bool {
	return f.block == other.block && f.time >= other.time && (f.warp == everyWarp || f.warp == other.warp && other.lanes&^f.lanes == 0)
}

// knownLanes returns the lanes for which the facts cover an access.
func knownLanes(facts []fact, a *access) (lanes uint32) {
	for _, f := range facts {
		if f.block == a.block && a.time < f.time && (f.warp == everyWarp || f.warp == int(a.warp)) {
			lanes |= f.lanes
		}
	}
	return lanes
}

// maxFacts bounds a view.
const maxFacts = 64

// A view is the accesses of running kernels that a thread is sure to follow. It never changes,
// and nil is the empty one.
type view struct {
	facts []fact // in the order of compareFacts
	// floor takes the place of the facts up to its time, when there are too many. It stands for all
	// such facts that any block has shared with anybody. A block's time is at least that of all
	// which it has learnt, so a later round of the same kernel lies above the floor.
	floor uint64
	// commands has those that the facts came from. What they follow is known too.
	commands []*Command
}

func (v *view) sources() []*Command {
	if v == nil {
		return nil
	}
	return v.commands
}

// latest returns the greatest time in the view.
func (v *view) latest() (time uint64) {
	if v == nil {
		return 0
	}
	for _, f := range v.facts {
		time = max(time, f.time)
	}
	return max(time, v.floor)
}

// knows returns the lanes for which an access is known.
func (v *view) knows(a *access) uint32 {
	if v == nil {
		return 0
	}
	lanes, related := knownLanes(v.facts, a), false
	for _, c := range v.commands {
		if c.before.has(a.block.command) {
			return allLanes
		}
		related = related || c == a.block.command
	}
	if related && a.time < v.floor {
		a.block.mu.Lock()
		defer a.block.mu.Unlock()
		lanes |= knownLanes(a.block.shared, a)
	}
	return lanes
}

// join returns what either view knows. That is v itself if other adds nothing.
func (v *view) join(other *view) *view {
	switch {
	case other == nil || other == v:
		return v
	case v == nil:
		return other
	}
	floor, commands := max(v.floor, other.floor), v.commands
	if !slices.Equal(commands, other.commands) {
		commands = latestOfEachQueue(commands, other.commands)
	}
	var room [2 * maxFacts]fact
	facts := mergeFacts(room[:0], v.facts, other.facts, floor)
	for len(facts) > maxFacts {
		floor = slices.MinFunc(facts, func(a, b fact) int { return cmp.Compare(a.time, b.time) }).time
		facts = slices.DeleteFunc(facts, func(f fact) bool { return f.time <= floor })
	}
	if floor == v.floor && slices.Equal(facts, v.facts) && slices.Equal(commands, v.commands) {
		return v
	}
	return &view{facts: slices.Clone(facts), floor: floor, commands: commands}
}

// mergeFacts appends the facts of two sorted lists that lie above floor, and leaves out those
// that a neighbour or a fact for the whole block implies.
func mergeFacts(merged, a, b []fact, floor uint64) []fact {
	var whole fact
	for len(a)+len(b) > 0 {
		if len(a) == 0 || len(b) > 0 && cmp.Or(compareFacts(b[0], a[0]), cmp.Compare(a[0].time, b[0].time)) < 0 {
			a, b = b, a
		}
		f := a[0]
		a = a[1:]
		if f.time <= floor || whole.implies(f) || len(merged) > 0 && merged[len(merged)-1].implies(f) {
			continue
		}
		merged = append(merged, f)
		if f.warp == everyWarp {
			whole = f
		}
	}
	return merged
}

// without returns the view less the commands that are known in another way.
func (v *view) without(known func(*Command) bool) *view {
	if !slices.ContainsFunc(v.sources(), known) {
		return v
	}
	commands := slices.DeleteFunc(slices.Clone(v.commands), known)
	if len(commands) == 0 {
		return nil
	}
	facts := slices.DeleteFunc(slices.Clone(v.facts), func(f fact) bool { return known(f.block.command) })
	return &view{facts: facts, floor: v.floor, commands: commands}
}

// share makes a view of a block's own facts, which are in the order of compareFacts.
func (b *block) share(alone []*Command, facts ...fact) *view {
	facts = mergeFacts(nil, facts, nil, 0)
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, f := range facts {
		if i, found := slices.BinarySearchFunc(b.shared, f, compareFacts); found {
			b.shared[i].time = max(b.shared[i].time, f.time)
		} else {
			b.shared = slices.Insert(b.shared, i, f)
		}
	}
	return &view{facts: facts, commands: alone}
}
