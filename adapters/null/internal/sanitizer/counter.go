package sanitizer

import (
	"fmt"
	"slices"
)

// This file orders commands through counters, and through other processes.
//
// A wait for a value follows the first write that raised the counter so far, and no later one,
// although several may have run by the time that the simulator looks. So a counter keeps its
// writes. If the value came from anybody else, the wait follows what kernels and small copies have
// released to that word.
//
// The host or another process may have written it too, after learning of anything that this
// machine has shown them. All of that is published, and such a wait follows it.

const (
	counterSize = 8
	// maxCounts bounds the writes that a counter keeps. A wait for an older one follows too much.
	maxCounts = 1024
)

// A count is a write of a value to a counter.
type count struct {
	value uint64
	by    *Command
}

// counterSite stands for the instruction with which a wait reads its counter. It makes the read count
// as a poll, like a kernel's, so that the write which ends the wait is no race.
var counterSite = &Site{Place: "a wait for a value"}

// WriteValue notes that the command, which has started, is about to write a counter.
func (c *Command) WriteValue(addr uintptr, value uint64) {
	c.signalsHost.Store(true)
	x := c.NewTransfer(counterSize)
	x.Fill(addr, counterSize)
	x.threads.eachPage(addr, counterSize, Write, func(e *Extent, p *page, addr uintptr, _ uint) {
		counter := p.channel(e.offset(addr))
		if last := len(counter.values) - 1; last >= 0 && counter.values[last].value > min(value, littleEndian.Uint64(e.Bytes(addr, counterSize))) {
			counter.values = nil // this write, or something else, has it count anew
		}
		counter.values = append(counter.values[max(len(counter.values)+1-maxCounts, 0):], count{value, c})
	})
	e, s := x.threads.window(addr), c.queue.sanitizer
	if e == nil || !e.Region.open.Load() {
		return
	}
	s.Publish(Point{c})
	if e.Region.info.HostReaches { // the host may be polling it
		s.Waited(Point{c})
	}
}

// SawValue notes that the command, which has started, has waited for wanted and read seen.
func (c *Command) SawValue(addr uintptr, wanted, seen uint64) {
	c.signalsHost.Store(true)
	s := c.queue.sanitizer
	e := s.options.Locate(addr)
	if e.Region == nil {
		return
	}
	writer, released, unset := e.history(addr, c.queue.device, wanted, seen)
	switch {
	case unset:
		c.reportUnsetCounter(e.Region, e.offset(addr))
	case wanted == 0: // any value would have done
	case writer != nil:
		c.acquire(func(p *past) { p.add(writer.finish()) })
	default:
		c.acquire(func(p *past) { p.learn(released) })
		if e.Region.open.Load() {
			c.FollowOutside()
		}
	}
	t := c.NewTransfer(counterSize).threads
	t.current.access = access{block: t.block, site: counterSite, manner: manner{Read, SystemScope}, shift: 2}
	t.eachPage(addr, counterSize, Read, t.sweepPage)
}

// history returns the write that a wait on a device follows. If seen is not from such a write, it
// returns what else has been released to the counter.
func (e *Extent) history(addr uintptr, device int, wanted, seen uint64) (writer *Command, released *view, unset bool) {
	offset := e.offset(addr)
	p := e.Region.page(offset)
	p.mu.Lock()
	defer p.mu.Unlock()
	if !e.unsetIn(p.line(offset), addr&^(lineSize-1), byteRange(uint(offset%lineSize), counterSize)).empty() {
		return nil, nil, true
	}
	counter := p.channel(offset)
	if !slices.ContainsFunc(counter.values, func(w count) bool { return w.value == seen }) {
		return nil, counter.system.join(counter.byDevice[device]), false
	}
	return counter.values[slices.IndexFunc(counter.values, func(w count) bool { return w.value >= min(wanted, seen) })].by, nil, false
}

func (c *Command) reportUnsetCounter(r *Region, offset uint64) {
	c.queue.sanitizer.report(identity{unsetUse, [2]place{c.place(nil)}}, func() string {
		return paragraphs(
			fmt.Sprintf("%s at %s", unsetUse, r.where(offset)),
			fmt.Sprintf("Used as a counter by %v", c),
			r.allocation(),
			"Missing: a write of the counter's first value, or a wait for that write.")
	})
}

// acquire adds to the past of a command that has started and has made no access yet.
func (c *Command) acquire(add func(*past)) {
	c.queue.sanitizer.mu.Lock()
	defer c.queue.sanitizer.mu.Unlock()
	before := c.before.clone()
	add(before)
	c.before = before.seal()
}

// Publish says that another process can learn that a point has been reached.
func (s *Sanitizer) Publish(p Point) {
	s.mu.Lock()
	defer s.mu.Unlock()
	published := s.published.clone()
	published.epoch = max(published.epoch, s.host.epoch) // which keeps closed queues from piling up
	for _, c := range p {
		published.add(c.finish())
	}
	s.published = published.seal()
}

// FollowOutside says that the command has waited for the host or for another process.
func (c *Command) FollowOutside() {
	s := c.queue.sanitizer
	c.acquire(func(p *past) {
		p.add(s.host)
		p.add(s.published)
	})
}

// HostFollowsOutside says that the host has waited for another process.
func (s *Sanitizer) HostFollowsOutside() { s.hostLearns(func() *past { return s.published }) }

// hostLearns adds a past, which it reads under the lock, to that of the host.
func (s *Sanitizer) hostLearns(learnt func() *past) {
	s.mu.Lock()
	defer s.mu.Unlock()
	host := s.host.clone()
	host.add(learnt())
	s.setHost(host)
}

// Spin says that the command is waiting for something that may be up to the host.
func (c *Command) Spin() { c.spins.Store(true) }
