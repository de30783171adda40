package fabric

import (
	"context"
	"time"

	"github.com/urgo-project/urgo/adapters/null/internal/stream"
	"github.com/urgo-project/urgo/adapters/null/internal/topology"
	"github.com/urgo-project/urgo/ur/driver"
)

// localSpeed is that of a device in its own memory, in bytes a second.
const localSpeed = 1000e9

// Cost returns what a copy of so many bytes takes on the route, on the simulated clock.
func (r *Route) Cost(addr uintptr, bytes int) stream.Cost {
	if r.memory == nil || r.memory.Kind != driver.MemoryDevice {
		return stream.NewCost(bytes, r.fabric.hostSpeeds[r.from], r.fabric.sharedByHost)
	}
	if l := r.crossing(topology.ByCopy, addr).link; l != nil {
		return stream.NewCost(bytes, l.speed, r.fabric.sharedByPeers)
	}
	return stream.NewCost(bytes, localSpeed, nil)
}

// pace waits until a piece of a transfer has had its turn on the link. Counting from the
// transfer's start makes up for the time that earlier pieces overslept.
func (c crossing) pace(ctx context.Context, began time.Time, bytes int) error {
	if c.link == nil || c.link.Bandwidth == 0 {
		return nil
	}
	turn := stream.Duration(bytes, c.link.Bandwidth)
	select {
	case <-time.After(time.Until(c.link.book(began, turn))):
		return nil
	case <-ctx.Done():
		c.link.book(time.Time{}, -turn)
		return ctx.Err()
	}
}

// book adds a turn, which starts no earlier than began, and returns its end.
func (l *link) book(began time.Time, turn time.Duration) time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.busyUntil.Before(began) {
		l.busyUntil = began
	}
	l.busyUntil = l.busyUntil.Add(turn)
	return l.busyUntil
}
