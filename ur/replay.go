package ur

import (
	"cmp"
	"errors"
	"slices"

	"github.com/urgo-project/urgo/ur/driver"
	"github.com/urgo-project/urgo/ur/internal/stream"
)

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
