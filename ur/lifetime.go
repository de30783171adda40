package ur

import "sync/atomic"

// A lifetime says whether an object is open, and counts those who use it. Closing
// turns new users away at once, and the last user to leave ends the object. The
// zero value is closed.
type lifetime struct{ state atomic.Int64 }

const openBit = 1 << 62

func (l *lifetime) begin()     { l.state.Store(openBit) }
func (l *lifetime) open() bool { return l.state.Load() >= openBit }

// enter adds a user if the object is open.
func (l *lifetime) enter() bool { return l.change(1) }

// shut closes an open object and makes the caller a user.
func (l *lifetime) shut() bool { return l.change(1 - openBit) }

func (l *lifetime) change(delta int64) bool {
	for {
		state := l.state.Load()
		if state < openBit {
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
	return l.state.Load() == 1 || l.state.Add(-1) == 0
}
