package ur

import (
	"bytes"
	"cmp"
	"iter"
	"sync"

	"github.com/urgo-project/urgo/ur/driver"
	"github.com/urgo-project/urgo/ur/internal/pool"
	"github.com/urgo-project/urgo/ur/internal/reclaim"
	"github.com/urgo-project/urgo/ur/internal/staging"
)

// A command buffer keeps a step for each recorded call. Queue.Replay runs them in one of two ways. As
// a rule it has the driver build a graph of all the steps, once, and launches that. Where a graph
// would be wrong, would block or cannot be made, it submits the steps one by one, as if the program
// had made the calls again. Either way it first holds every kernel and allocation that the steps use,
// since the buffer does not keep them open.

// CommandBuffer is a recorded series of commands for one device. It does not keep
// their memory or programs open.
type CommandBuffer struct {
	resource
	// mu is held across a replay, because drivers cannot launch one graph from two threads.
	mu       sync.Mutex
	steps    []step
	launches []int  // where each launch is in steps
	needs    *needs // nil after a change
	graph    driver.Graph
}

// A step is one recorded call.
type step struct {
	command driver.Command // all of it but a wide fill
	node    int            // its place in the graph
	kernel  *Kernel
	memory  []Memory // a launch's pointers, or the destination and then the source
	pattern []byte
	seed    *pool.Block // of a wide fill
	uses    *uses       // of a captured graph, which has no other kernel or memory
}

// commands lists the nodes that the step becomes in a graph: none for an empty launch, many for a wide
// fill, and otherwise one.
func (s *step) commands() iter.Seq[driver.Command] {
	if s.seed != nil {
		return staging.WideFill(s.memory[0].driver(), s.seed)
	}
	return func(yield func(driver.Command) bool) {
		if s.kernel == nil || !isEmpty(&s.command.Grid) {
			yield(s.command)
		}
	}
}

// String names the buffer in traces and leak reports.
func (b *CommandBuffer) String() string { return b.base().describe("command buffer") }

func (c *Context) newCommandBuffer(d *Device) (*CommandBuffer, error) {
	b := &CommandBuffer{}
	if err := b.open(c.on(d), b); err != nil {
		return nil, err
	}
	return b, nil
}

func (b *CommandBuffer) end() error {
	defer b.unlist()
	err := b.dropGraph()
	for _, s := range b.steps {
		if s.seed != nil {
			err = cmp.Or(err, b.scope.context.host.pool.Free(s.seed, nil))
		}
		err = cmp.Or(err, b.release(s.command.Graph))
	}
	return err
}

// dropGraph gives the graph up. The next replay builds another.
func (b *CommandBuffer) dropGraph() error {
	graph := b.graph
	b.graph = nil
	return b.release(graph)
}

// release has a graph, if there is one, closed once its launches have ended.
func (b *CommandBuffer) release(graph driver.Graph) error {
	if graph == nil {
		return nil
	}
	return b.scope.context.reclaimer.Release(reclaim.Release{Run: graph.Close, Place: placeOf(b.scope.device), Quick: true})
}

// record appends a step, and returns the number of launches before it.
func (b *CommandBuffer) record(s step) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.scope.runtime.report(b.dropGraph())
	before := len(b.launches)
	if s.kernel != nil {
		b.launches = append(b.launches, len(b.steps))
	}
	b.steps, b.needs = append(b.steps, s), nil
	return before
}

func (b *CommandBuffer) launch(k *Kernel, size NDRange, args []Arg) (int, error) {
	s, err := b.launchStep(k, size, args)
	if err != nil {
		return 0, err
	}
	return b.record(s), nil
}

func (b *CommandBuffer) launchStep(k *Kernel, size NDRange, args []Arg) (step, error) {
	var p plan
	if err := p.lay(k, b.scope.device, &size, args); err != nil {
		return step{}, err
	}
	packed, err := p.packed(args)
	command := driver.Command{Kind: driver.CommandLaunch, Kernel: p.entry.impl, Grid: p.grid, Args: packed}
	return step{command: command, kernel: k, memory: memoryOf(args)}, err
}

func (b *CommandBuffer) doCopy(dst, src Memory) error {
	if err := checkOverlap(dst, src, staging.Row(dst.size)); err != nil || dst.size == 0 {
		return err
	}
	b.record(step{command: driver.Command{Kind: driver.CommandCopy, Dst: dst.driver(), Src: src.driver()}, memory: []Memory{dst, src}})
	return nil
}

func (b *CommandBuffer) fill(dst Memory, pattern []byte) (err error) {
	if dst.size == 0 {
		return nil
	}
	command, narrow := staging.NarrowFill(dst.driver(), pattern)
	s := step{command: command, memory: []Memory{dst}, pattern: bytes.Clone(pattern)}
	if !narrow {
		if s.seed, err = staging.NewSeed(b.scope.context.host.buffers(), dst.size, pattern); err != nil {
			return err
		}
	}
	b.record(s)
	return nil
}

func (b *CommandBuffer) update(launch int, size NDRange, args []Arg) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if launch >= len(b.launches) {
		return argumentf("launch", ErrInvalidValue, "is %d, but the buffer has %d launches", launch, len(b.launches))
	}
	old := &b.steps[b.launches[launch]]
	if flaw := old.kernel.hold(&b.scope); flaw != flawless {
		return flaw.explain("its kernel", ErrInvalidKernel)
	}
	defer old.kernel.leave()
	s, err := b.launchStep(old.kernel, size, args)
	if err != nil {
		return err
	}
	s.node = old.node
	if isEmpty(&old.command.Grid) || isEmpty(&s.command.Grid) || s.command.Grid.Cooperative {
		b.scope.runtime.report(b.dropGraph()) // an empty or cooperative launch has no node
	} else if b.graph != nil {
		if err := b.graph.Update(s.node, s.command); err != nil {
			return cmp.Or(err, b.dropGraph())
		}
	}
	*old, b.needs = s, nil
	return nil
}
