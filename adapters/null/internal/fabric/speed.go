package fabric

import (
	"cmp"
	"context"
	"time"

	"github.com/urgo-project/urgo/adapters/null/internal/topology"
	"github.com/urgo-project/urgo/ur/driver"
)

// The speeds that timed events see where the topology gives none, in bytes a second. Each
// is above what a host's core can copy, so the clock does not run ahead of real time.
const (
	localSpeed = 1000e9
	peerSpeed  = 100e9
	hostSpeed  = 50e9
)

// Cost returns how long a copy of so many bytes takes on the route, on the simulated clock.
func (r *Route) Cost(addr uintptr, bytes int) time.Duration {
	const startup = 100 * time.Nanosecond
	speed := int(hostSpeed)
	if r.memory != nil && r.memory.Kind == driver.MemoryDevice {
		speed = localSpeed
		if l := r.lane(topology.ByCopy, addr).link; l != nil {
			speed = cmp.Or(l.Bandwidth, peerSpeed)
		}
	}
	return max(startup, duration(bytes, speed))
}

func duration(bytes, speed int) time.Duration {
	const ages = 1 << 55 // more than a year, and far from overflow
	return time.Duration(min(float64(bytes)/float64(speed)*float64(time.Second), ages))
}

// pace waits until a piece of a transfer has had its turn on the link. Counting from the
// transfer's start makes up for the time that earlier pieces overslept.
func (l lane) pace(ctx context.Context, began time.Time, bytes int) error {
	if l.link == nil || l.link.Bandwidth == 0 {
		return nil
	}
	turn := duration(bytes, l.link.Bandwidth)
	select {
	case <-time.After(time.Until(l.link.book(began, turn))):
		return nil
	case <-ctx.Done():
		l.link.book(time.Time{}, -turn)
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
