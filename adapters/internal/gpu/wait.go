package gpu

// How callers wait.
//
// The drivers' own waits cannot be interrupted, and each takes a thread, which
// spins. So none is ever called. Every wait, whether or not its context can end,
// is made of queries, which return at once:
//
//  1. The caller asks once. That is all for finished work, or if the context has ended.
//  2. It goes on asking for spinTime, unless many others are waiting too. This
//     is as fast as the driver's wait, and covers a launch with a short kernel.
//  3. It sleeps on a watch, which callers that wait for the same thing share. One
//     goroutine, the poller, asks about each watch in turn and wakes its sleepers.
//     The poller exists only while there is a watch.
//
// In step 3, Event.Wait watches its event. Queue.Finish cannot just watch its
// stream, which other goroutines may keep busy for ever, so it has an event
// recorded there: see marker. Queries of a stream have a hazard of their own,
// which the queue's gate removes.
//
// Once a wait has returned, its event or queue may be closed at any moment. So the
// poller asks only under the lock of a watch that has not ended, and the last
// sleeper to leave ends the watch under that lock.
//
// The lock order is queue.mu or event.mu, then watch.mu, then poller.mu or
// spares.mu. None is held across any driver call but a query.

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/urgo-project/urgo/adapters/internal/ffi"
)

const (
	// spinTime is how long a caller asks for itself.
	spinTime = 100 * time.Microsecond
	// loneSpinTime replaces it for the only waiter. By then, handing over to the poller adds under 1 %.
	loneSpinTime = time.Millisecond
	// burstTime is how long a caller asks between two looks at its context.
	burstTime = 25 * time.Microsecond
	// maxSpinners is how many callers may spin at once, each on a core of its own.
	maxSpinners = 4
	// maxAskers is how many may ask at all. Queries queue up inside the driver, each on a thread.
	maxAskers = 12
	// crowd is the number of sleepers above which cores matter more than
	// microseconds: no caller spins, and the poller always naps.
	crowd = 32

	// The poller's pause grows with the age of the youngest watch, so that it adds
	// about 1 % to a wait at most. Until yieldTime even the shortest nap, which
	// takes about 80 µs, would add more, so the poller only lets other goroutines run.
	yieldTime = 10 * time.Millisecond
	// From napTime on it sleeps for sleepTime, the least that Go's timers manage.
	napTime   = 200 * time.Millisecond
	sleepTime = time.Millisecond
	// Between the two it naps for shortNap, to which the kernel adds about 55 µs.
	shortNap = 25 * time.Microsecond
)

// A poller serves all the waits on one library.
type poller struct {
	askers, sleepers atomic.Int32 // the callers in steps 1 and 2, and in step 3

	mu      sync.Mutex
	running bool
	added   []*watch      // the watches that the goroutine has not yet taken over
	arrival chan struct{} // cuts its sleep short
}

// spin is steps 1 and 2 of a wait. If the wait is not over after that, the caller must sleep. It stops
// early once hopeful reports that asking ready is unlikely to succeed.
func (p *poller) spin(ctx context.Context, on askers, ready func(ffi.Caller) (bool, error), hopeful func() bool) (over bool, err error) {
	ask := func(on ffi.Caller) {
		if over, err = ready(on); !over && err == nil {
			err = ctx.Err()
		}
		over = over || err != nil
	}
	company := p.askers.Add(1)
	defer p.askers.Add(-1)
	if company > maxAskers && ctx.Err() == nil {
		return false, nil
	}
	ask(on.once)
	if over || company > maxSpinners || p.sleepers.Load() > crowd {
		return over, err
	}
	for start := time.Now(); !over; ask(on.inBurst) {
		alone := p.askers.Load() == 1 && p.sleepers.Load() == 0
		if waited := time.Since(start); waited > spinTime && (waited > loneSpinTime || !alone || !hopeful()) {
			break
		}
	}
	return over, err
}

// askers are the Callers for queries of a stream or an event.
type askers struct{ once, inBurst ffi.Caller }

// askers makes a device's askers from Backend.Enter or Backend.Imply. For an event, g is nil.
func (d *device) askers(enter func(uintptr, ffi.Caller) ffi.Caller, g *gate) askers {
	return askers{
		once:    enter(d.context, &relaxed{d.lib, ffi.Direct{}}),
		inBurst: enter(d.context, &relaxed{d.lib, &burst{d.lib.NotReady, g}}),
	}
}

// A burst is the Caller that repeats a query while the answer is "not ready". Setting
// the thread up for each query would take longer than the query, and delay the answer.
type burst struct {
	notReady int32
	gate     *gate // nil for an event
}

func (b *burst) Call(frame *ffi.Frame) ffi.Status {
	for start := time.Now(); ; {
		frame.Invoke()
		if status := frame.Status(); status.Code != b.notReady || time.Since(start) > burstTime || b.gate != nil && b.gate.isShut() {
			return status
		}
	}
}

// add has the poller ask about a watch until it ends.
func (p *poller) add(w *watch) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.added = append(p.added, w)
	if !p.running {
		p.running = true
		go p.run()
		return
	}
	select {
	case p.arrival <- struct{}{}:
	default:
	}
}

func (p *poller) run() {
	var watches []*watch // oldest first
	for {
		p.mu.Lock()
		watches, p.added = append(watches, p.added...), nil
		p.running = len(watches) > 0
		p.mu.Unlock()
		if len(watches) == 0 {
			return
		}
		start := time.Now()
		watches = slices.DeleteFunc(watches, (*watch).poll)
		if len(watches) > 0 {
			p.pause(time.Since(watches[len(watches)-1].since), time.Since(start))
		}
	}
}

// pause comes between two sweeps over the watches. A nap lasts at least as long
// as the sweep did, so that any number of watches takes half a core at most.
func (p *poller) pause(youngest, sweep time.Duration) {
	if youngest < yieldTime && p.sleepers.Load() <= crowd {
		runtime.Gosched()
		return
	}
	ffi.Nap(max(sweep, shortNap))
	if youngest > napTime {
		select {
		case <-p.arrival:
		case <-time.After(sleepTime):
		}
	}
}

// A subject is what a watch waits for. Its methods run under the watch's lock.
type subject interface {
	// Done reports, without blocking, whether the wait is over.
	Done() (bool, error)
	// unwatched says that Done will not be called again.
	unwatched()
}

// A watch is one wait that any number of callers share. It ends when its subject
// is done or fails, or when all its sleepers have given up.
type watch struct {
	poller  *poller
	subject subject
	since   time.Time
	over    chan struct{} // closed at the end

	mu       sync.Mutex
	sleepers int
	ended    bool
	err      error
}

// start begins the watch, with the caller as its first sleeper.
func (w *watch) start(p *poller, s subject) {
	w.poller, w.subject, w.since, w.over, w.sleepers = p, s, time.Now(), make(chan struct{}), 1
	p.add(w)
}

// joinLocked makes the caller a sleeper, unless the watch has ended. Queries hold
// the lock too, so the answer that wakes the caller is never older than its wait.
func (w *watch) joinLocked() bool {
	if !w.ended {
		w.sleepers++
	}
	return !w.ended
}

// sleep is step 3 of a wait, for a caller that has started or joined the watch.
func (w *watch) sleep(ctx context.Context) error {
	w.poller.sleepers.Add(1)
	defer w.poller.sleepers.Add(-1)
	select {
	case <-w.over:
		return w.err
	case <-ctx.Done():
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.ended {
		return w.err
	}
	w.sleepers--
	if w.sleepers == 0 {
		w.endLocked(nil)
	}
	return ctx.Err()
}

// poll asks the subject once, and reports whether the watch has ended.
func (w *watch) poll() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.ended {
		if done, err := w.subject.Done(); done || err != nil {
			w.endLocked(err)
		}
	}
	return w.ended
}

func (w *watch) endLocked(err error) {
	if !w.ended {
		w.ended, w.err = true, err
		w.subject.unwatched()
		close(w.over)
	}
}
