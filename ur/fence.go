package ur

import (
	"slices"
	"sync"
	"sync/atomic"
)

// A streamSet is a list of streams that is read without a lock.
type streamSet struct {
	mu      sync.Mutex
	current atomic.Pointer[[]*stream]
}

func (set *streamSet) list() []*stream {
	if list := set.current.Load(); list != nil {
		return *list
	}
	return nil
}

func (set *streamSet) add(s *stream) {
	set.mu.Lock()
	defer set.mu.Unlock()
	set.current.Store(new(append(slices.Clip(set.list()), s)))
}

func (set *streamSet) remove(s *stream) {
	set.mu.Lock()
	defer set.mu.Unlock()
	set.current.Store(new(slices.DeleteFunc(slices.Clone(set.list()), func(other *stream) bool { return other == s })))
}

// A fence is the work that was unfinished at one moment. A kernel can reach any
// memory through a stored pointer, so memory waits for a fence and not for the
// commands that name it.
type fence []mark

// A mark is a place in a stream.
type mark struct {
	stream *stream
	ticket uint64
}

// fence marks the end of each stream that is not known to be idle.
func (set *streamSet) fence() (f fence) {
	for _, s := range set.list() {
		if s.shared.Load() {
			s.count() // for whatever other code has submitted
		}
		if ticket := s.submitted.Load(); !s.reached(ticket) {
			f = append(f, mark{s, ticket})
		}
	}
	return f
}

// settledExcept reports, without asking a driver, whether all streams but one are idle.
func (set *streamSet) settledExcept(except *stream) bool {
	for _, s := range set.list() {
		if s != except && (s.shared.Load() || !s.reached(s.submitted.Load())) {
			return false
		}
	}
	return true
}

// passed asks the drivers, without waiting, whether the work has ended.
func (f fence) passed() bool {
	passed := true
	for _, m := range f {
		if !m.stream.reached(m.ticket) {
			m.stream.poll()
			passed = passed && m.stream.reached(m.ticket)
		}
	}
	return passed
}
