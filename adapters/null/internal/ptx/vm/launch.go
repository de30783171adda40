package vm

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/urgo-project/urgo/adapters/null/internal/sanitizer"
)

const maxBlockSize = 1024

// Launch is what a kernel runs with.
type Launch struct {
	// Grid counts the blocks, and Block the threads of each.
	Grid, Block [3]int
	// SharedSize is each block's dynamic shared memory in bytes.
	SharedSize int
	// Args holds the bytes of each parameter.
	Args [][]byte
	// Memory is called once by each goroutine of the launch, with a context that ends
	// when the launch does.
	Memory func(context.Context) Memory
	// Heap serves malloc and free. Only a kernel that calls them needs one.
	Heap Heap
	// Output takes the text of each printf in one Write. Launches may write at the same time.
	Output io.Writer
	// Checked, if set, is told of every access and every synchronisation.
	Checked *sanitizer.Command
	// Workspace makes the launch cooperative: all blocks start at once, so there may be at most
	// [MaxRunningBlocks]. It is the address of [WorkspaceSize] zeros in global memory.
	Workspace uint64
}

// A run is a launch under way. Each of its goroutines runs one block at a time, and
// takes them in order, so the first block that has not ended is always running.
type run struct {
	Launch
	kernel       *Kernel
	id           uint64
	blocks       int64
	sharedLayout layout

	ctx     context.Context
	stop    context.CancelCauseFunc
	workers sync.WaitGroup
	vectors sync.RWMutex // see undivided
	hired   atomic.Int64
	waiting atomic.Bool  // a block has spun for long
	working atomic.Int64 // bytes in frames
	// wantedWorkspace is set if the kernel has looked for one, and the launch has none.
	wantedWorkspace atomic.Bool

	_    [64]byte // next is written all the time, so it has a cache line to itself
	next atomic.Int64
	_    [64]byte
}

var launches atomic.Uint64

// Run executes a launch. It returns a [*Fault], or the cause of the end of ctx, only
// after every thread has stopped.
func (k *Kernel) Run(ctx context.Context, launch Launch) error {
	if err := k.check(launch); err != nil {
		return fmt.Errorf("kernel %q: %w", k.entry.source.Name, err)
	}
	return k.newRun(launch).execute(ctx)
}

func (k *Kernel) newRun(launch Launch) *run {
	r := &run{Launch: launch, kernel: k, id: launches.Add(1), blocks: int64(volume(launch.Grid)), sharedLayout: k.shared}
	r.sharedLayout.segments = slices.Clone(k.shared.segments)
	dynamic := &r.sharedLayout.segments[0]
	dynamic.offset, dynamic.size = k.shared.size, launch.SharedSize
	shadowLayout{&r.sharedLayout}.place()
	return r
}

func (r *run) execute(ctx context.Context) error {
	r.ctx, r.stop = context.WithCancelCause(ctx)
	defer r.stop(nil)
	first := min(int64(runtime.GOMAXPROCS(0)), r.blocks)
	if r.Workspace != 0 {
		first = r.blocks
	}
	r.hired.Store(first)
	for range first {
		r.start(share{})
	}
	r.workers.Wait()
	return context.Cause(r.ctx)
}

func (k *Kernel) check(l Launch) error {
	for axis, most := range [3]int{1<<31 - 1, 65535, 65535} {
		if l.Grid[axis] < 1 || l.Grid[axis] > most || l.Block[axis] < 1 || l.Block[axis] > maxBlockSize {
			return fmt.Errorf("no grid has %v blocks of %v threads", l.Grid, l.Block)
		}
	}
	switch {
	case volume(l.Block) > maxBlockSize:
		return fmt.Errorf("a block of %v has more than %d threads", l.Block, maxBlockSize)
	case l.Workspace != 0 && volume(l.Grid) > MaxRunningBlocks:
		return fmt.Errorf("a cooperative grid of %v has more than %d blocks", l.Grid, MaxRunningBlocks)
	case l.SharedSize < 0 || l.SharedSize > maxDynamicShared:
		return fmt.Errorf("no block has %d bytes of dynamic shared memory", l.SharedSize)
	case !slices.EqualFunc(l.Args, k.entry.arguments.segments, func(arg []byte, s segment) bool { return len(arg) == s.size }):
		return fmt.Errorf("the arguments do not match the sizes of its %d parameters", len(k.entry.arguments.segments))
	}
	return nil
}

// A share is the blocks that one goroutine has taken and not yet started.
type share struct{ next, end int64 }

// take returns the next blocks. In a large grid it takes several, since neighbours mostly use
// neighbouring memory, but not once blocks wait for each other.
func (r *run) take() share {
	n := min(r.blocks/(4*MaxRunningBlocks)+1, 64)
	if r.waiting.Load() {
		n = 1
	}
	end := r.next.Add(n)
	return share{end - n, min(end, r.blocks)}
}

// hire starts one more goroutine for a block that waits, if there are blocks and room for it, and
// hands it the share. A share is handed on even past MaxRunningBlocks, since later blocks may have
// started and be waiting for it. Only the first few goroutines can have had one.
func (r *run) hire(s *share) {
	r.waiting.Store(true)
	if r.working.Load() < MaxWorkingSize/2 && (s.next < s.end || r.next.Load() < r.blocks && r.hired.Add(1) <= MaxRunningBlocks) {
		r.start(*s)
		*s = share{}
	}
}

func (r *run) start(s share) {
	r.workers.Go(func() {
		if err := newBlock(r, s).work(); err != nil {
			r.stop(r.explainTrap(err))
		}
	})
}

// volume counts the points of a box.
func volume(box [3]int) int { return box[0] * box[1] * box[2] }

// point returns the nth point of a box, with x running fastest.
func point(n int, box [3]int) [3]int {
	return [3]int{n % box[0], n / box[0] % box[1], n / box[0] / box[1]}
}
