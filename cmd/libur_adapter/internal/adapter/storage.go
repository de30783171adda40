package adapter

import (
	"cmp"
	"errors"
	"slices"
	"sync"

	"github.com/urgo-project/urgo/ur"
)

// access is what a command does to a buffer.
type access int

const (
	reads access = iota
	writes
	overwrites // all of its storage
)

type use struct {
	buffer *buffer
	access access
}

// A storage holds a buffer's contents, and moves them to the device that needs them.
type storage struct {
	context *context
	size    int
	home    *device // has the program's own memory, which gets the last contents; may be nil

	// turn is held from a command's acquire until its lane has counted it, since a migration
	// in between would miss what it writes.
	turn sync.Mutex

	mu       sync.Mutex
	initial  []byte // the contents until a replica has them
	replicas map[*device]*replica
	writers  []*lane // that a migration must wait for
	mappings []*mapping
}

// A replica is one device's copy.
type replica struct {
	memory  ur.Memory
	current bool
	// arrival is the end of the copy that brought it up to date. The program cannot order
	// its commands after that, since it does not know of it.
	arrival *ur.Event
}

func newStorage(c *context, size int) *storage {
	return &storage{context: c, size: size, replicas: map[*device]*replica{}}
}

func (s *storage) on(d *device) (ur.Memory, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.replicas[d] == nil {
		m, err := s.context.impl.AllocDevice(d.impl, s.size)
		if err != nil {
			return m, err
		}
		s.replicas[d] = &replica{memory: m}
	}
	return s.replicas[d].memory, nil
}

// using submits a command once its buffers are ready for it.
func (l *lane) using(uses []use, command func() error) error {
	if len(uses) == 0 {
		return command()
	}
	if slices.ContainsFunc(uses, l.isForeign) {
		return l.visiting(uses, command)
	}
	var room [8]*buffer
	held := takeTurns(room[:0], uses)
	defer func() { endTurns(held) }()
	for _, u := range uses {
		if err := u.buffer.store.acquire(l, u.access); err != nil {
			return err
		}
	}
	if len(held) == 0 || !slices.ContainsFunc(uses, func(u use) bool { return u.access != reads }) {
		endTurns(held) // a read may block
		held = nil
		return command()
	}
	return cmp.Or(command(), l.conclude(nil))
}

func (l *lane) isForeign(u use) bool { return u.buffer.context.impl != l.Context() }

// visiting is using with buffers of other contexts. Their migrations and frees wait only for their
// own contexts' queues, so the contents are fetched first, and the command is waited for.
func (l *lane) visiting(uses []use, command func() error) error {
	for _, u := range uses {
		if !l.isForeign(u) {
			continue
		}
		if err := u.buffer.store.settle(l.device, u.access); err != nil {
			return err
		}
	}
	return cmp.Or(l.using(slices.DeleteFunc(slices.Clone(uses), l.isForeign), command), l.Finish(forever))
}

// settle makes the contents ready on a device, and waits for that.
func (s *storage) settle(d *device, how access) error {
	// The lane is closed from the start, so that nothing will follow it or keep it.
	return s.context.chore(d, func(q *ur.Queue) error { return s.acquire(&lane{Queue: q, device: d, closed: true}, how) })
}

// takeTurns locks the buffers that can migrate, in an order that all threads agree on.
func takeTurns(held []*buffer, uses []use) []*buffer {
	if len(uses[0].buffer.context.devices) == 1 {
		return nil
	}
	for _, u := range uses {
		held = append(held, cmp.Or(u.buffer.parent, u.buffer))
	}
	slices.SortFunc(held, func(a, b *buffer) int { return cmp.Compare(a.handle(), b.handle()) })
	held = slices.Compact(held)
	for _, b := range held {
		b.store.turn.Lock()
	}
	return held
}

func endTurns(held []*buffer) {
	for _, b := range held {
		b.store.turn.Unlock()
	}
}

// acquire makes the contents ready for the lane's next command.
func (s *storage) acquire(l *lane, how access) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	own := s.replicas[l.device]
	err := own.await(l)
	if err == nil && !own.current && how != overwrites {
		err = s.fetch(l, own)
	}
	if err != nil {
		return err
	}
	own.current, s.initial = true, nil
	if how != reads && len(s.context.devices) > 1 {
		for _, other := range s.replicas {
			other.current = other == own
		}
		s.writers = append(slices.DeleteFunc(s.writers, func(w *lane) bool { return w == l || w.retired() }), l)
	}
	return nil
}

func (s *storage) fetch(l *lane, own *replica) (err error) {
	var source *replica
	for _, r := range s.replicas {
		if r.current {
			source = r
		}
	}
	switch {
	case source != nil:
		err = source.await(l)
		for _, writer := range s.writers {
			err = cmp.Or(err, l.follow(writer))
		}
		err = cmp.Or(err, l.Copy(own.memory, source.memory))
	case s.initial != nil:
		err = l.Write(own.memory, s.initial)
	default:
		return nil
	}
	if err = cmp.Or(err, own.dropArrival()); err == nil {
		own.arrival, err = l.Record()
	}
	return err
}

func (r *replica) await(l *lane) error {
	if r.arrival == nil {
		return nil
	}
	if status, _ := r.arrival.Status(); status == ur.EventComplete {
		return r.dropArrival()
	}
	return l.WaitFor(r.arrival)
}

func (r *replica) dropArrival() (err error) {
	if r.arrival != nil {
		err, r.arrival = r.arrival.Close(), nil
	}
	return err
}

// free first writes the contents back to the program's own memory, if another device may have changed them.
func (s *storage) free() (err error) {
	if s.home != nil && len(s.replicas) > 1 {
		err = unlessExiting(s.settle(s.home, reads))
	}
	for _, r := range s.replicas {
		err = errors.Join(err, r.dropArrival(), r.memory.Free())
	}
	for _, m := range s.mappings {
		err = errors.Join(err, m.free())
	}
	return err
}
