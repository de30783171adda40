package adapter

import (
	"cmp"
	"errors"
	"slices"
	"sync"

	"github.com/urgo-project/urgo/cmd/libur_adapter/internal/abi"
	"github.com/urgo-project/urgo/ur"
)

// A commandBuffer is what SYCL calls a graph. It runs its commands in the order in which they were
// appended, which satisfies every sync point.
//
// It keeps them twice: as commands, which hold their buffers, kernels and events, and as the stages
// that a submission runs. An update that cannot be made in place builds the stages anew from the commands.
type commandBuffer struct {
	object
	site
	desc abi.ExpCommandBufferDesc

	mu        sync.Mutex
	commands  []*command
	stages    []stage
	finalized bool
	embedded  bool  // it is the child of a native command
	lastLane  *lane // of the latest submission, which the next must follow

	native *ur.CommandBuffer // holds the driver's graph, once the program has asked for one
	graph  uintptr
}

// A stage is a run of commands that ur has recorded, or else a step that it cannot record.
type stage struct {
	recording *ur.CommandBuffer
	run       func(*lane) error
}

type command struct {
	object
	of    *commandBuffer
	work  *work
	call  *kernelCall    // nil unless it is a launch
	child *commandBuffer // nil unless it is a native command

	after  []*event
	signal *event // may be nil
}

// placement is the arguments that every append call ends with.
type placement struct {
	syncPoints []uint32
	after      []*event
	syncPoint  *uint32
	event      *abi.Handle
	command    *abi.Handle
}

func commandBufferCreateExp(c *context, d *device, desc *abi.ExpCommandBufferDesc, out *abi.Handle) error {
	if err := c.has(d); err != nil {
		return err
	}
	b := &commandBuffer{site: site{c, d}, desc: *desc}
	b.desc.Next = 0
	c.retain()
	*out = c.adapter.publish(b, abi.KindExpCommandBuffer)
	return nil
}

func (b *commandBuffer) end() error {
	err := b.dropStages()
	if b.native != nil {
		err = errors.Join(err, b.native.Close())
	}
	for _, c := range b.commands {
		c.dropEvents()
		err = errors.Join(err, c.letGo())
		if c.slot != nil {
			err = errors.Join(err, release(c))
		}
	}
	return errors.Join(err, release(b.context))
}

func (b *commandBuffer) dropStages() (err error) {
	for _, s := range b.stages {
		if s.recording != nil {
			err = errors.Join(err, s.recording.Close())
		}
	}
	b.stages = nil
	return err
}

// held lists the objects that a command keeps alive.
func (c *command) held() (objects []counted) {
	for _, u := range c.work.uses {
		objects = append(objects, u.buffer)
	}
	if c.call != nil {
		for _, k := range c.call.choices {
			objects = append(objects, k)
		}
	}
	if c.child != nil {
		objects = append(objects, c.child)
	}
	return objects
}

func (c *command) hold() {
	for _, o := range c.held() {
		o.base().retain()
	}
}

func (c *command) letGo() (err error) {
	c.work.forget()
	for _, o := range c.held() {
		err = errors.Join(err, release(o))
	}
	return err
}

func (b *commandBuffer) append(w *work, at placement) error { return b.add(&command{work: w}, at) }

func (b *commandBuffer) add(c *command, at placement) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.addLocked(c, at)
}

func (b *commandBuffer) addLocked(c *command, at placement) error {
	err := cmp.Or(b.admit(c, at), c.work.err)
	if err == nil {
		c.of = b
		c.setEvents(at.after)
		err = b.stage(c)
	}
	if err != nil {
		c.dropEvents()
		c.work.forget()
		return err
	}
	c.hold()
	if at.event != nil {
		c.giveSignal(at.event)
		b.stageSignal(c)
	}
	store(at.syncPoint, uint32(len(b.commands)))
	b.commands = append(b.commands, c)
	if at.command != nil {
		*at.command = b.adapter.publish(c, abi.KindExpCommandBufferCommand)
	}
	return nil
}

func (b *commandBuffer) admit(c *command, at placement) error {
	unknown := func(point uint32) bool { return int(point) >= len(b.commands) }
	switch {
	case b.finalized:
		return fail(abi.ErrInvalidOperation, "the command buffer is finalized")
	case b.embedded:
		return fail(abi.ErrInvalidOperation, "the command buffer is a part of another")
	case c.call != nil && at.command != nil && b.desc.IsUpdatable == 0:
		return fail(abi.ErrInvalidOperation, "only an updatable command buffer has handles for its launches")
	case b.desc.IsInOrder == 0 && slices.ContainsFunc(at.syncPoints, unknown):
		return fail(abi.ErrInvalidCommandBufferSyncPointExp, "a sync point is not one of this command buffer")
	}
	return nil
}

// stage adds a command and its waits to the stages.
func (b *commandBuffer) stage(c *command) error {
	w := c.work
	if len(c.after) > 0 {
		b.stages = append(b.stages, stage{run: c.awaitEvents})
	}
	switch {
	case c.child != nil:
		b.stages = append(b.stages, stage{run: c.runChild})
		return nil
	case w.record == nil:
		b.stages = append(b.stages, stage{run: func(l *lane) error { return w.run(l.Queue) }})
		return nil
	}
	if len(b.stages) == 0 || b.stages[len(b.stages)-1].recording == nil {
		recording, err := b.context.impl.NewCommandBuffer(b.device.impl)
		if err != nil {
			return err
		}
		b.stages = append(b.stages, stage{recording: recording})
	}
	return w.record(b.stages[len(b.stages)-1].recording)
}

func (b *commandBuffer) stageSignal(c *command) {
	if c.signal != nil {
		b.stages = append(b.stages, stage{run: c.raiseSignal})
	}
}

func commandBufferFinalizeExp(b *commandBuffer) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.finalized {
		return fail(abi.ErrInvalidOperation, "the command buffer is finalized already")
	}
	b.finalized = true
	return nil
}

func commandBufferGetInfoExp(b *commandBuffer, property abi.ExpCommandBufferInfo) (any, error) {
	return choose(property, map[abi.ExpCommandBufferInfo]any{
		abi.ExpCommandBufferInfoDescriptor:     bytesOf(b.desc),
		abi.ExpCommandBufferInfoReferenceCount: b.references(),
	})
}

func enqueueCommandBufferExp(q *queue, b *commandBuffer, after []*event, out *abi.Handle) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case b.site != q.site:
		return fail(abi.ErrInvalidCommandBufferExp, "the command buffer is for another context or device")
	case !b.finalized:
		return fail(abi.ErrInvalidOperation, "the command buffer is not finalized")
	}
	return q.submit(order{abi.CommandEnqueueCommandBufferExp, after, out, false}, b.replay)
}

func (b *commandBuffer) replay(l *lane) error {
	if err := l.follow(cmp.Or(b.lastLane, l)); err != nil {
		return err
	}
	b.lastLane = l
	return l.using(b.uses(), func() error { return b.runStages(l) })
}

// uses lists the buffers of all commands. The caller holds mu.
func (b *commandBuffer) uses() (all []use) {
	for _, c := range b.commands {
		all = append(all, c.work.uses...)
		if c.child != nil {
			c.child.mu.Lock()
			all = append(all, c.child.uses()...)
			c.child.mu.Unlock()
		}
	}
	return all
}

func (b *commandBuffer) runStages(l *lane) (err error) {
	for _, s := range b.stages {
		switch {
		case err != nil:
		case s.recording != nil:
			err = l.Replay(s.recording)
		default:
			err = s.run(l)
		}
	}
	return err
}
