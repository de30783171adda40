package adapter

import (
	"slices"

	"github.com/urgo-project/urgo/cmd/libur_adapter/internal/abi"
)

// A command of a command buffer can wait for events, and raise a signal. Neither is a part of the
// driver's graph: each is a stage of its own, between the graphs of the commands around it.

func (c *command) awaitEvents(l *lane) error {
	if err := noneFailed(c.after); err != nil {
		return err
	}
	return l.queue.waitFor(l, c.after)
}

func (c *command) raiseSignal(l *lane) error { return c.signal.raise(l) }

// giveSignal gives the command a new signal, with a reference for the program too.
func (c *command) giveSignal(out *abi.Handle) {
	c.signal = c.of.newLoneEvent(signal, abi.CommandEnqueueCommandBufferExp, nil)
	c.signal.retain()
	*out = c.signal.handle()
}

// setEvents replaces the events that the command waits for.
func (c *command) setEvents(after []*event) {
	for _, e := range after {
		e.retain()
	}
	for _, e := range c.after {
		e.drop()
	}
	c.after = slices.Clone(after)
}

func (c *command) dropEvents() {
	c.setEvents(nil)
	if c.signal != nil {
		c.signal.drop()
	}
}

// commandBufferUpdateSignalEventExp leaves the old signal with the command's runs so far.
func commandBufferUpdateSignalEventExp(c *command, out *abi.Handle) error {
	c.of.mu.Lock()
	defer c.of.mu.Unlock()
	if err := c.of.checkUpdatable(); err != nil {
		return err
	}
	if c.signal == nil {
		return fail(abi.ErrInvalidOperation, "the command was appended without an event")
	}
	c.signal.drop()
	c.giveSignal(out)
	return nil
}

func commandBufferUpdateWaitEventsExp(c *command, after []*event) error {
	c.of.mu.Lock()
	defer c.of.mu.Unlock()
	if err := c.of.checkUpdatable(); err != nil {
		return err
	}
	if len(after) != len(c.after) {
		return fail(abi.ErrInvalidEventWaitList, "the command waits for %d events, not %d", len(c.after), len(after))
	}
	c.setEvents(after)
	return nil
}
