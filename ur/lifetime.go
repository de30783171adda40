package ur

import "sync/atomic"

// A lifetime says whether an object is open, and counts those who use it. Closing
// turns new users away at once, and the last user to leave ends the object. The
// zero value is closed.
//
// An allocation can have several lives, one after another. Those who knew an earlier
// one find it closed.
type lifetime struct{ state atomic.Int64 }

// The state holds the number of the life, then the open bit, then the users.
const (
	openBit   = 1 << 31
	lifeShift = 32
	lastLife  = 1<<31 - 1
)

// A life is the number of times that an object has been opened before.
type life int32

func (l *lifetime) begin(n life)  { l.state.Store(int64(n)<<lifeShift | openBit) }
func (l *lifetime) open() bool    { return l.state.Load()&openBit != 0 }
func (l *lifetime) current() life { return life(l.state.Load() >> lifeShift) }

// enter adds a user if the object is open.
func (l *lifetime) enter(n life) bool { return l.change(n, 1) }

// shut closes an open object and makes the caller a user.
func (l *lifetime) shut(n life) bool { return l.change(n, 1-openBit) }

func (l *lifetime) change(n life, delta int64) bool {
	for {
		state := l.state.Load()
		if state&^(openBit-1) != int64(n)<<lifeShift|openBit {
			return false
		}
		if l.state.CompareAndSwap(state, state+delta) {
			return true
		}
	}
}

// pin adds a user, even after closing, on behalf of someone who is one already.
func (l *lifetime) pin() { l.state.Add(1) }

// leave removes a user, and reports whether that one must end the object.
func (l *lifetime) leave() bool {
	// Nobody can join the only user of a closed object, so it needs no write.
	return uint32(l.state.Load()) == 1 || uint32(l.state.Add(-1)) == 0
}
