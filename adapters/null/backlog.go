package null

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/urgo-project/urgo/adapters/null/internal/sanitizer"
	"github.com/urgo-project/urgo/adapters/null/internal/stream"
)

// A race shows when the second of its two commands runs. That may be in a queue for which the
// program never waits, so a wait on a sanitizing machine also lets all other queues catch up.
// It orders nothing by that, and gives up on commands that may be waiting for the host.
const (
	// patience is how long a command is waited for if it gives no sign of spinning.
	patience = time.Second
	// handover is how long a queue may take to start its next command.
	handover = 50 * time.Millisecond
)

// A backlog is the unfinished work of a machine.
type backlog struct {
	mu      sync.Mutex
	ends    map[*stream.Stream]*stream.Mark
	running map[*sanitizer.Command]time.Time
	fresh   bool      // there are commands that have not been hurried
	changed time.Time // when a command last started or ended, or was hurried
}

// add notes that a stream has been given commands.
func (b *backlog) add(s *stream.Stream) {
	end := s.Mark()
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.ends == nil {
		b.ends = map[*stream.Stream]*stream.Mark{}
	}
	if b.ends[s] == nil {
		b.prune()
	}
	b.ends[s], b.fresh = end, true
}

func (b *backlog) prune() {
	maps.DeleteFunc(b.ends, func(_ *stream.Stream, end *stream.Mark) bool {
		_, reached := end.Time()
		return reached
	})
}

// run notes that a command starts. The caller calls ended when it has ended.
func (b *backlog) run(c *sanitizer.Command) (ended func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.running == nil {
		b.running = map[*sanitizer.Command]time.Time{}
	}
	b.changed = time.Now()
	b.running[c] = b.changed
	return func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.changed = time.Now()
		delete(b.running, c)
	}
}

// hurry starts the commands that are being held back, and returns a mark for the end of each stream.
func (b *backlog) hurry() []*stream.Mark {
	b.mu.Lock()
	b.prune()
	ends := slices.Collect(maps.Values(b.ends))
	if b.fresh {
		b.fresh, b.changed = false, time.Now()
	}
	b.mu.Unlock()
	for _, end := range ends {
		end.Hurry()
	}
	return ends
}

// settle waits for the commands so far, as long as they advance and ctx lasts.
func (b *backlog) settle(ctx context.Context) {
	for _, end := range b.hurry() {
		for waiting := true; waiting && b.advances(); {
			select {
			case <-end.Done():
				waiting = false
			case <-ctx.Done():
				return
			case <-time.After(handover / 10):
			}
		}
	}
}

func (b *backlog) advances() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	for c, since := range b.running {
		if !c.Spins() && time.Since(since) < patience {
			return true
		}
	}
	return time.Since(b.changed) < handover
}
