package ur

import (
	"slices"

	"github.com/urgo-project/urgo/ur/driver"
)

// needs is what every replay of a buffer must check, with nothing listed twice.
type needs struct {
	kernels []*Kernel
	memory  []Memory
	remote  []access // the operands of copies and fills that the device may not reach
}

type access struct {
	memory Memory
	need   Access
}

func (b *CommandBuffer) gatherNeeds() *needs {
	n, seenKernels, seenMemory := &needs{}, map[*Kernel]bool{}, map[Memory]bool{}
	for _, s := range b.steps {
		if s.kernel != nil && !seenKernels[s.kernel] {
			n.kernels, seenKernels[s.kernel] = append(n.kernels, s.kernel), true
		}
		for i, m := range s.memory {
			if whole := (Memory{of: m.of, life: m.life}); !seenMemory[whole] {
				n.memory, seenMemory[whole] = append(n.memory, whole), true
			}
			if s.kernel == nil && m.of.kind == MemoryDevice && m.where().device != b.scope.device {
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
		b.needs = b.gatherNeeds()
	}
	if fault := acquireAll(b.needs.kernels, &q.scope); fault != healthy {
		return fault.explain("a recorded kernel", ErrInvalidKernel)
	}
	defer releaseAll(b.needs.kernels)
	if fault := acquireAll(b.needs.memory, &q.scope); fault != healthy {
		return fault.explain("recorded memory", ErrInvalidMemObject)
	}
	defer releaseAll(b.needs.memory)

	asGraph := d.Supports(CapabilityGraphs)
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
	if asGraph {
		return q.launchGraph(b)
	}
	for i := range b.steps {
		if err := q.perform(&b.steps[i]); err != nil {
			return err
		}
	}
	return nil
}

func (q *Queue) perform(s *step) error {
	switch {
	case s.kernel != nil:
		return q.submitLaunch(&s.command)
	case s.pattern != nil:
		return q.fill(s.memory[0], s.pattern)
	}
	return q.doCopy(s.memory[0], s.memory[1])
}

func (q *Queue) launchGraph(b *CommandBuffer) error {
	impl, err := forward[driver.GraphQueue](q)
	if err != nil {
		return err
	}
	if b.graph == nil {
		if err := b.buildGraph(); err != nil || b.graph == nil {
			return err
		}
	}
	defer q.stream.count()
	return impl.LaunchGraph(b.graph)
}

// buildGraph leaves the graph nil if the buffer has nothing to do.
func (b *CommandBuffer) buildGraph() error {
	var commands []driver.Command
	for i := range b.steps {
		s := &b.steps[i]
		s.node = len(commands)
		if s.seed != nil {
			commands = slices.AppendSeq(commands, wideFill(s.memory[0].driver(), blockSpan(s.seed)))
		} else if s.kernel == nil || !isEmpty(&s.command.Grid) {
			commands = append(commands, s.command)
		}
	}
	impl, err := extension[driver.GraphDevice](b.scope.device.impl)
	if err != nil || commands == nil {
		return err
	}
	graph, err := impl.NewGraph(commands)
	if err == nil {
		b.graph = graph
	}
	return err
}
