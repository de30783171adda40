package adapter

import (
	"errors"

	"github.com/urgo-project/urgo/cmd/libur_adapter/internal/abi"
	"github.com/urgo-project/urgo/ur"
)

// callOn calls a function of the program's with a queue's device current, which is where a
// vendor's library puts the handles that the function makes.
func callOn(q *ur.Queue, function uintptr, args ...uintptr) error {
	return q.Do(func(uintptr) error {
		callback(function, args...)
		return nil
	})
}

func enqueueNativeCommandExp(q *queue, function, data uintptr, buffers []*buffer, _ *abi.ExpEnqueueNativeCommandProperties, after []*event, out *abi.Handle) error {
	if err := queueGetNativeHandle(q, nil, new(uintptr)); err != nil {
		return err
	}
	w := q.plan()
	for _, b := range buffers {
		w.buffer(b, 0, b.size, writes)
	}
	w.run = func(on *ur.Queue) error { return callOn(on, function, uintptr(q.handle()), data) }
	return q.perform(order{abi.CommandEnqueueNativeExp, after, out, false}, w)
}

// A native command in a command buffer takes two steps. Its function asks a second command buffer,
// the child, for a graph of the driver's, and adds nodes to that. Then the child becomes one
// command of the first, and takes no more.

// commandBufferGetNativeHandleExp appends the graph when it is first asked for.
func commandBufferGetNativeHandleExp(b *commandBuffer, out *uintptr) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.native == nil {
		recording, err := b.context.impl.NewCommandBuffer(b.device.impl)
		if err != nil {
			return err
		}
		w := b.plan()
		w.run = func(q *ur.Queue) error { return q.Replay(recording) }
		b.graph, w.err = recording.AddNativeGraph()
		if err := b.addLocked(&command{work: w}, placement{}); err != nil {
			return errors.Join(err, recording.Close())
		}
		b.native = recording
	}
	*out = b.graph
	return nil
}

func commandBufferAppendNativeCommandExp(b *commandBuffer, function, data uintptr, child *commandBuffer, syncPoints []uint32, syncPoint *uint32) error {
	c, at := &command{work: b.plan(), child: child}, placement{syncPoints: syncPoints, syncPoint: syncPoint}
	if child == nil || child == b || child.site != b.site {
		return fail(abi.ErrInvalidCommandBufferExp, "a native command needs a second command buffer of the same context and device")
	}
	b.mu.Lock()
	err := b.admit(c, at)
	b.mu.Unlock()
	if err != nil {
		return err
	}
	q, err := b.context.members[b.device].chores()
	if err == nil {
		err = callOn(q, function, data)
	}
	if err != nil {
		return err
	}
	child.mu.Lock()
	child.embedded = true // so it cannot come to hold b
	child.mu.Unlock()
	return b.add(c, at)
}

func (c *command) runChild(l *lane) error {
	c.child.mu.Lock()
	defer c.child.mu.Unlock()
	return c.child.runStages(l)
}
