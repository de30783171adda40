package sanitizer

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
)

// This file orders commands. The host counts as one thread: once any goroutine has waited for a
// command, all that is submitted later follows it.

// An order is the sanitizer's account of the host.
type order struct {
	mu         sync.Mutex // guards what changes in it, and in every Queue and Command
	host       *past      // what a command that is submitted now follows
	serial     uint64     // numbers queues and commands together
	closing    []*Queue   // closed, with commands that the host has not waited for
	learners   []learner
	suspects   []suspect
	unfinished int   // counts commands
	settled    *past // what every command follows that has yet to finish or to be submitted
	// hostView is the host as a kernel sees it that reads a flag which the host can write.
	hostView  atomic.Pointer[view]
	hostQueue Queue
	published *past      // all that another process may have learnt of; see counter.go
	openings  []*Command // see opening.go
}

// A learner is called once the host has waited for a command.
type learner struct {
	command *Command
	call    func()
}

func (o *order) begin() {
	o.host = &past{epoch: 1}
	o.settled, o.published = o.host, &past{}
}

// A past is the work that something is sure to follow. It never changes.
type past struct {
	// clock has the last such command of each queue, in the order of the queues' serials.
	clock []tick
	// epoch counts the host's waits. It stands for the queues that were retired by then, so
	// that a clock does not grow with every queue that there has ever been.
	epoch uint64
	// view has the parts of other commands, which kernels have learnt of through flags.
	view *view
}

type tick struct {
	queue  *Queue
	serial uint64
}

func (p *past) has(c *Command) bool {
	if c.queue.retiredBy(p.epoch) {
		return true
	}
	i, found := p.find(c.queue)
	return found && p.clock[i].serial >= c.serial
}

func (p *past) find(q *Queue) (int, bool) {
	return slices.BinarySearchFunc(p.clock, q.serial, func(t tick, serial uint64) int { return cmp.Compare(t.queue.serial, serial) })
}

// add and advance change a past that is still being made.
func (p *past) add(other *past) {
	for _, t := range other.clock {
		p.advance(t)
	}
	p.epoch, p.view = max(p.epoch, other.epoch), p.view.join(other.view)
}

func (p *past) advance(t tick) {
	if i, found := p.find(t.queue); found {
		p.clock[i].serial = max(p.clock[i].serial, t.serial)
	} else {
		p.clock = slices.Insert(p.clock, i, t)
	}
}

// learn adds what threads have learnt through flags.
func (p *past) learn(v *view) {
	p.view = p.view.join(v)
	for _, c := range v.sources() {
		p.add(c.before)
	}
}

// seal drops what the rest implies.
func (p *past) seal() *past {
	p.clock = slices.DeleteFunc(p.clock, func(t tick) bool { return t.queue.retiredBy(p.epoch) })
	p.view = p.view.without(p.has)
	return p
}

func (p *past) clone() *past { return &past{slices.Clone(p.clock), p.epoch, p.view} }

// Queue is a queue of a device.
type Queue struct {
	sanitizer *Sanitizer
	serial    uint64
	device    int
	name      atomic.Pointer[string]
	retired   atomic.Uint64 // the epoch by which it was closed and the host had waited for all of it

	last, lastEnded *Command
	end             Point
}

// Point is a place in a queue: the last command of each queue that it directly follows.
type Point []*Command

// NewQueue returns an empty queue.
func (s *Sanitizer) NewQueue(device int, name string) *Queue {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.serial++
	q := &Queue{sanitizer: s, serial: s.serial, device: device}
	q.SetName(name)
	return q
}

// SetName sets what reports call the queue.
func (q *Queue) SetName(name string) { q.name.Store(&name) }

func (q *Queue) String() string { return *q.name.Load() }

func (q *Queue) retiredBy(epoch uint64) bool {
	retired := q.retired.Load()
	return retired != 0 && retired <= epoch
}

// End returns the present end of the queue.
func (q *Queue) End() Point {
	q.sanitizer.mu.Lock()
	defer q.sanitizer.mu.Unlock()
	return q.end
}

// Ended returns the place after the last command that has ended.
func (q *Queue) Ended() Point {
	q.sanitizer.mu.Lock()
	defer q.sanitizer.mu.Unlock()
	if q.lastEnded == nil {
		return nil
	}
	return Point{q.lastEnded}
}

// WaitFor has the queue's later commands follow a point.
func (q *Queue) WaitFor(p Point) {
	s := q.sanitizer
	s.mu.Lock()
	defer s.mu.Unlock()
	q.end = slices.DeleteFunc(latestOfEachQueue(q.end, p), s.host.has)
}

// latestOfEachQueue merges two lists that are in the order of their queues' serials.
func latestOfEachQueue(a, b []*Command) []*Command {
	all := slices.Concat(a, b)
	slices.SortFunc(all, func(x, y *Command) int {
		return cmp.Or(cmp.Compare(x.queue.serial, y.queue.serial), cmp.Compare(y.serial, x.serial))
	})
	return slices.CompactFunc(all, func(x, y *Command) bool { return x.queue == y.queue })
}

// Close says that the queue gets no more commands.
func (q *Queue) Close() {
	s := q.sanitizer
	s.mu.Lock()
	defer s.mu.Unlock()
	if q.last != nil {
		s.closing = appendBounded(s.closing, q)
		s.setHost(s.host.clone())
	}
}

// maxAwaited bounds each list of things that wait for the host to wait.
const maxAwaited = 4096

func appendBounded[T any](list []T, item T) []T {
	return append(list[max(len(list)+1-maxAwaited, 0):], item)
}

// Waited says that the host has seen a point reached.
func (s *Sanitizer) Waited(p Point) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.ContainsFunc(p, func(c *Command) bool { return !s.host.has(c) }) {
		return
	}
	host := s.host.clone()
	for _, c := range p {
		host.add(c.finish())
	}
	s.setHost(host)
}

// tellHost takes in what a kernel has released to a flag that the host may be reading.
func (s *Sanitizer) tellHost(v *view) {
	s.mu.Lock()
	defer s.mu.Unlock()
	host := s.host.clone()
	host.learn(v)
	s.setHost(host)
}

func (o *order) setHost(host *past) {
	host.epoch++
	o.closing = slices.DeleteFunc(o.closing, func(q *Queue) bool {
		if host.has(q.last) {
			q.retired.Store(host.epoch)
		}
		return q.retiredBy(host.epoch)
	})
	o.host = host.seal()
	if o.unfinished == 0 {
		o.settled, o.suspects = host, nil
	}
	asCommand := &Command{queue: &o.hostQueue, serial: host.epoch, before: &past{clock: host.clock, epoch: host.epoch}}
	o.hostView.Store(host.view.join(&view{commands: []*Command{asCommand}}))
	o.learners = slices.DeleteFunc(o.learners, func(l learner) bool {
		if !host.has(l.command) {
			return false
		}
		l.call()
		return true
	})
}

// Command is a copy, a fill or a launch.
type Command struct {
	queue    *Queue
	serial   uint64
	kernel   string // empty unless it is a launch
	shape    [3]int // of a launch's blocks
	silenced bool
	stack    Stack
	spins    atomic.Bool
	// signalsHost says that it has used a flag which the host can reach, so that there may be an
	// order between the two that nobody sees.
	signalsHost atomic.Bool

	// It has follows and host until it starts, and before from then on.
	follows    Point
	host       *past
	before     *past
	learnt     *view // by its threads, of other commands
	after      *past // set at its end
	atEnd      []func()
	deferredIn []*Region
}

// Submit adds a command, whose call site is on the present stack. Kernel is "" for a copy or a fill.
func (q *Queue) Submit(kernel string) *Command {
	s := q.sanitizer
	c := &Command{queue: q, kernel: kernel, silenced: s.silences(kernel), stack: Callers()}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.serial++
	s.unfinished++
	c.serial, c.follows, c.host = s.serial, q.end, s.host
	q.last, q.end = c, Point{c}
	return c
}

// Start must come before the command's accesses, and after the end of all that it follows.
func (c *Command) Start() {
	c.queue.sanitizer.mu.Lock()
	defer c.queue.sanitizer.mu.Unlock()
	c.start()
}

func (c *Command) start() {
	if c.before != nil {
		return
	}
	before := c.host.clone()
	for _, earlier := range c.follows {
		before.add(earlier.finish())
	}
	c.before, c.follows, c.host = before.seal(), nil, nil
}

// End must come after the command's accesses. One that is canceled needs neither call.
func (c *Command) End() {
	c.queue.sanitizer.judgeSuspects(c)
	c.queue.sanitizer.tidyDeferrals(c)
	c.queue.sanitizer.mu.Lock()
	defer c.queue.sanitizer.mu.Unlock()
	c.finish()
}

// finish returns the past of whatever follows the command.
func (c *Command) finish() *past {
	if c.after != nil {
		return c.after
	}
	c.start()
	after := c.before.clone()
	after.advance(tick{c.queue, c.serial})
	after.learn(c.learnt)
	for _, call := range c.atEnd {
		call()
	}
	c.queue.sanitizer.unfinished--
	c.closeOpening() // if it was canceled
	c.after, c.learnt, c.atEnd, c.queue.lastEnded = after.seal(), nil, nil, c
	return c.after
}

// Spins reports whether a thread of the command has polled one word for long, so that it may be
// waiting for the host.
func (c *Command) Spins() bool { return c.spins.Load() }

func (c *Command) learn(v *view) {
	c.queue.sanitizer.mu.Lock()
	defer c.queue.sanitizer.mu.Unlock()
	c.learnt = c.learnt.join(v)
}

// WhenWaitedFor has call called once the host has waited for the command, or sooner if too many
// such calls are due. It must not use the sanitizer.
func (c *Command) WhenWaitedFor(call func()) {
	s := c.queue.sanitizer
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.learners) == maxAwaited {
		s.learners[0].call()
	}
	s.learners = appendBounded(s.learners, learner{c, call})
}
