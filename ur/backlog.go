package ur

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// A backlog holds releases that must wait, in the order in which they become ready.
// A goroutine watches it while it is not empty.
type backlog struct {
	size     atomic.Int64
	draining sync.Mutex // held while releases run, so that a drain leaves none half done

	mu      sync.Mutex
	items   fifo[deferred]
	watched bool
}

type deferred struct {
	owner   *handle // cannot end before the release
	ready   func() bool
	release func() error
}

func (b *backlog) add(owner *handle, ready func() bool, release func() error) {
	owner.life.pin()
	b.mu.Lock()
	defer b.mu.Unlock()
	b.items.push(deferred{owner, ready, release})
	b.size.Add(1)
	if !b.watched {
		b.watched = true
		go b.watch()
	}
}

// collect runs the releases that are ready.
func (b *backlog) collect() { b.drain(false) }

// flush runs every release, ready or not.
func (b *backlog) flush() { b.drain(true) }

// flushWithin is flush for a caller that waits only until ctx ends. The releases go on.
func (b *backlog) flushWithin(ctx context.Context) error {
	if b.size.Load() == 0 {
		return nil
	}
	flushed := make(chan struct{})
	go func() {
		defer close(flushed)
		b.flush()
	}()
	select {
	case <-flushed:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (b *backlog) drain(force bool) (progress bool) {
	if b.size.Load() == 0 {
		return false
	}
	b.draining.Lock()
	defer b.draining.Unlock()
	for {
		b.mu.Lock()
		item, ok := b.items.first()
		b.mu.Unlock()
		if !ok || !force && !item.ready() {
			return progress
		}
		b.mu.Lock()
		b.items.pop()
		b.mu.Unlock()
		item.owner.scope.runtime.report(item.release())
		item.owner.release()
		b.size.Add(-1)
		progress = true
	}
}

func (b *backlog) watch() {
	for pause := minPause; ; pause = min(2*pause, maxPause) {
		time.Sleep(pause)
		if b.drain(false) {
			pause = minPause
		}
		b.mu.Lock()
		_, more := b.items.first()
		b.watched = more
		b.mu.Unlock()
		if !more {
			return
		}
	}
}

// The pauses between two looks at a device that nobody is waiting for in a hurry.
const (
	minPause = 50 * time.Microsecond
	maxPause = 5 * time.Millisecond
)

// await polls until done reports true or ctx ends.
func await(ctx context.Context, done func() bool) error {
	for pause := minPause; !done(); pause = min(2*pause, maxPause) {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
	return nil
}
