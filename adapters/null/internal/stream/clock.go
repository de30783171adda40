package stream

import (
	"sync"
	"time"
)

// noticeable is the shortest pause of the host that the clock counts. Shorter ones are
// mostly the scheduler's, and would make the speed of a link depend on the host's load.
const noticeable = 10 * time.Millisecond

// Clock is a machine's simulated time as the host knows it. Each stream runs ahead by the
// cost of its commands, and the host catches up when it learns that they have ended.
// The zero Clock is ready for use.
type Clock struct {
	mu      sync.Mutex
	now     time.Duration
	touched time.Time

	place     time.Duration // the host's, on the plan; see Bottleneck
	transfers int           // counts those submitted to any stream
}

func (c *Clock) read() time.Duration { return c.step(0) }

// tick returns the time, and makes sure that it is later than any returned before.
func (c *Clock) tick() time.Duration { return c.step(time.Nanosecond) }

func (c *Clock) step(by time.Duration) time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	if pause := now.Sub(c.touched); pause >= noticeable && !c.touched.IsZero() {
		by += pause
	}
	c.now, c.touched = c.now+by, now
	return c.now
}

// advance tells the host of work that ended at a time, and at a place on the plan. Waiting for it
// was no pause.
func (c *Clock) advance(to, place time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.place = max(c.place, place)
	if to > c.now {
		c.now, c.touched = to, time.Now()
	}
}

// countTransfer notes one more transfer, and returns the earliest place on the plan at which it can start.
func (c *Clock) countTransfer() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.transfers++
	return c.place
}

func (c *Clock) transfersSoFar() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.transfers
}
