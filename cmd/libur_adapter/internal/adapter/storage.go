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

func acquire(l *lane, uses []use) error {
	for _, u := range uses {
		if err := u.buffer.store.acquire(l, u.access); err != nil {
			return err
		}
	}
	return nil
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

func (s *storage) free() (err error) {
	for _, r := range s.replicas {
		err = errors.Join(err, r.dropArrival(), s.context.free(r.memory))
	}
	for _, m := range s.mappings {
		err = errors.Join(err, m.free())
	}
	return err
}
