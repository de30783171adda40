package stream

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/urgo-project/urgo/ur/driver"
	"github.com/urgo-project/urgo/ur/internal/detach"
)

// Device is what the streams of one runtime share on one device.
type Device struct {
	impl    driver.Device
	traffic *Traffic
	cancels bool // it has CapabilityQueueCancel
	blame   func(error) error

	// HasTakenList is set once a list of blocks has been submitted. The first can wait for running kernels.
	HasTakenList atomic.Bool

	events   [2]eventPool // untimed and timed
	creating detach.Limit
	fault    atomic.Pointer[error] // the first that any stream has seen
}

// NewDevice prepares a device for streams. Their errors pass through blame, which names the device.
func NewDevice(impl driver.Device, traffic *Traffic, cancels bool, blame func(error) error) *Device {
	return &Device{impl: impl, traffic: traffic, cancels: cancels, blame: blame, creating: detach.NewLimit()}
}

// Health returns the fault that has stopped the device, if a stream has seen one.
func (d *Device) Health() error {
	if fault := d.fault.Load(); fault != nil {
		return *fault
	}
	return nil
}

// Group is the streams of one context.
type Group struct {
	Set
	abandoned atomic.Bool // Abandon has dropped commands
}

// NewStream wraps a driver's queue. An adopted one is exposed from the start.
func (g *Group) NewStream(d *Device, impl driver.Queue, adopted bool) *Stream {
	s := &Stream{impl: impl, traffic: d.traffic, device: d, group: g, adopted: adopted}
	s.detours, _ = impl.(driver.DetourQueue)
	if adopted {
		s.Expose()
	}
	g.add(s)
	d.traffic.streams.add(s)
	return s
}

// Abandon cancels the unfinished work of a closing context, on the devices that can do that.
func (g *Group) Abandon() (err error) {
	for _, s := range slices.Backward(g.List()) { // helpers before their streams, as in Cancel
		if s.adopted || !s.device.cancels || s.mode.Load() == trusted {
			continue
		}
		if work := s.Fence(); work.Ask() {
			continue
		}
		s.alive.RLock()
		if !s.closed {
			g.abandoned.Store(true)
			err = cmp.Or(err, s.cancel())
		}
		s.alive.RUnlock()
	}
	return err
}

// Traffic is the streams of every runtime on one device. It tells whether the device is idle,
// and can hold new commands back so that it becomes or stays so.
type Traffic struct {
	streams Set

	mu      sync.Mutex
	pauses  int
	resumed atomic.Pointer[chan struct{}] // nil unless paused; closed when the last pause ends
}

// Streams lists the streams.
func (t *Traffic) Streams() []*Stream { return t.streams.List() }

// Pause makes Submit wait until the matching Resume.
func (t *Traffic) Pause() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.pauses++; t.pauses == 1 {
		t.resumed.Store(new(make(chan struct{})))
	}
}

// Resume undoes one Pause.
func (t *Traffic) Resume() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.pauses--; t.pauses == 0 {
		close(*t.resumed.Swap(nil))
	}
}

func (t *Traffic) awaitResume(ctx context.Context) error {
	resumed := t.resumed.Load()
	if resumed == nil {
		return nil
	}
	select {
	case <-*resumed:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Busy reports whether a command of this package is unfinished or being submitted. It never blocks.
func (t *Traffic) Busy() bool {
	return slices.ContainsFunc(t.Streams(), func(s *Stream) bool { return s.submitting() || !s.poll(s.latest()) })
}

// Idle reports whether the device is certain to be idle, which with an exposed stream it never is.
// It never blocks.
func (t *Traffic) Idle() bool {
	return !slices.ContainsFunc(t.Streams(), func(s *Stream) bool { return s.mode.Load() == exposed }) && !t.Busy()
}

// fresh is how long a marker's end shows that other code has little in its stream.
const fresh = 10 * time.Millisecond

// SeemsIdle is Idle for a caller that looks again and again, and may block. It takes an exposed
// stream for idle if a marker that was recorded after since has ended promptly. A pause does not
// hold other code back, so during one it is enough that the marker has ended at all.
func (t *Traffic) SeemsIdle(since time.Time) bool {
	if recent := time.Now().Add(-fresh); t.resumed.Load() == nil && since.Before(recent) {
		since = recent
	}
	for _, s := range t.Streams() {
		if s.mode.Load() != exposed {
			continue
		}
		if !s.expect(s.latest(), true) || s.markedAt.Load() < since.UnixNano() && !s.expect(s.latest()+1, true) {
			return false
		}
	}
	return !t.Busy()
}
