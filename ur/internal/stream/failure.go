package stream

import "sync/atomic"

// A failure is an error of work that the driver knows nothing about, such as a Go function's.
type failure struct {
	after uint64 // the last ticket that is sure to come before that work
	err   error
}

// Latest returns the last ticket that was taken. Within a command, that is one before its own.
func (s *Stream) Latest() uint64 { return s.latest() }

// Fail makes err the outcome of every wait that covers more than the tickets up to after. Only
// the first failure counts.
func (s *Stream) Fail(after uint64, err error) { s.failure.CompareAndSwap(nil, &failure{after, err}) }

// hostWork counts the Go functions that have run as commands. A driver orders later work after such
// a function where Go's race detector cannot see it, and would have it report a correct program.
// So each function ends by writing this, and each wait and each later function begins by reading it.
var hostWork atomic.Uint64

// PublishWrites shows the race detector that a Go function has ended. It must be called before the
// driver is told so.
func PublishWrites() { hostWork.Add(1) }

// FailedBy returns the error of Fail if it concerns a ticket, which the driver has called done.
func (s *Stream) FailedBy(ticket uint64) error {
	hostWork.Load()
	if f := s.failure.Load(); f != nil && ticket > f.after {
		return f.err
	}
	return nil
}
