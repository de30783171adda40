package ur

import (
	"bytes"
	"cmp"
	"errors"
	"iter"
	"slices"
	"sync"

	"github.com/urgo-project/urgo/ur/driver"
	"github.com/urgo-project/urgo/ur/internal/pool"
	"github.com/urgo-project/urgo/ur/internal/reclaim"
	"github.com/urgo-project/urgo/ur/internal/staging"
	"github.com/urgo-project/urgo/ur/internal/stream"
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

// needs is what a replay must hold and check before it can run a buffer. It is gathered once after
// each change, so that a replay need not walk the steps.
type needs struct {
	uses
	remote   []access // the operands of copies and fills that the device may not reach
	stepwise bool     // a graph of the commands would be wrong, would block, or cannot be made
	captured bool     // a step is a captured graph
}

// An access is an operand, and whether its command reads or writes it.
type access struct {
	memory Memory
	need   Access
}

func (b *CommandBuffer) gatherNeeds(on *stream.Stream) *needs {
	n := &needs{}
	for _, s := range b.steps {
		n.stepwise = n.stepwise || s.command.Grid.Cooperative
		if s.uses != nil {
			n.include(s.uses)
			n.captured = true
			continue
		}
		n.add(s.kernel, s.memory...)
		for command := range s.commands() {
			n.stepwise = n.stepwise || s.kernel == nil && on.NeedsDetour(command, false)
		}
		for i, m := range s.memory {
			if s.kernel == nil && m.of.kind == MemoryDevice && cmp.Or(m.openedOn(), m.where().device) != b.scope.device {
				n.remote = append(n.remote, access{m, [...]Access{AccessReadWrite, AccessRead}[i]})
			}
		}
	}
	return n
}

func (q *Queue) replay(b *CommandBuffer) error {
	d := q.scope.device
	if b.scope.device != d {
		return argumentf("buffer", ErrInvalidCommandBuffer, "was recorded for %v", b.scope.device)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.needs == nil {
		b.needs = b.gatherNeeds(q.stream)
	}
	if flaw := holdAll(b.needs.kernels, &q.scope); flaw != flawless {
		return flaw.explain("a recorded kernel", ErrInvalidKernel)
	}
	defer leaveAll(b.needs.kernels)
	if flaw := holdAll(b.needs.memory, &q.scope); flaw != flawless {
		return flaw.explain("recorded memory", ErrInvalidMemObject)
	}
	defer leaveAll(b.needs.memory)

	// Not every driver can capture the launch of a graph, so during a capture the steps go one by one.
	capture := q.capturing()
	if capture != nil && b.needs.captured {
		return argumentf("buffer", ErrCaptureUnsupported, "holds a capture, and so cannot be captured itself")
	}
	capture.include(&b.needs.uses)
	asGraph := d.Supports(CapabilityGraphs) && !b.needs.stepwise && capture == nil
	var held mappings
	defer func() { held.leave() }()
	for _, a := range b.needs.remote {
		o, err := operandFor(d, a.memory, a.need)
		if err != nil {
			return err
		}
		// A driver may tie a graph to what was mapped when it was built.
		asGraph = asGraph && o.by == d && o.mappings == nil
		held = append(held, o.mappings...)
	}
	if asGraph && b.graph == nil {
		if err := b.buildGraph(); b.needs.captured && errors.Is(err, ErrUnsupportedFeature) {
			asGraph, b.needs.stepwise = false, true
		} else if err != nil || b.graph == nil {
			return err
		}
	}
	if asGraph {
		return q.launchGraph(b.graph)
	}
	for i := range b.steps {
		if err := q.perform(&b.steps[i]); err != nil {
			return err
		}
	}
	return nil
}

// perform submits one step by itself, for a replay that has no graph.
func (q *Queue) perform(s *step) error {
	switch {
	case s.kernel != nil:
		return q.submitLaunch(s.command.Kernel, &s.command.Grid, s.command.Args)
	case s.uses != nil:
		return q.launchGraph(s.command.Graph)
	case s.pattern != nil:
		return q.fill(s.memory[0], s.pattern)
	}
	return q.doCopy(s.memory[0], s.memory[1])
}

func (q *Queue) launchGraph(graph driver.Graph) error {
	impl, err := forward[driver.GraphQueue](q)
	if err != nil {
		return err
	}
	return q.submit(func(driver.Queue) error { return impl.LaunchGraph(graph) })
}

// buildGraph leaves the graph nil if the buffer has nothing to do.
func (b *CommandBuffer) buildGraph() error {
	var commands []driver.Command
	for i := range b.steps {
		s := &b.steps[i]
		s.node = len(commands)
		commands = slices.AppendSeq(commands, s.commands())
	}
	impl, err := extension[driver.GraphDevice](b.scope.device.impl)
	if err != nil || commands == nil {
		return err
	}
	return b.scope.context.retrying(b.scope.device, func() error {
		graph, err := impl.NewGraph(commands)
		if err == nil {
			b.graph = graph
		}
		return err
	})
}
