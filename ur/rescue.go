package ur

import (
	"cmp"
	"maps"
	"math"
	"sync"
	"time"

	"github.com/urgo-project/urgo/ur/driver"
	"github.com/urgo-project/urgo/ur/internal/stream"
)

// A GPU cannot drop a wait for a counter. If whoever should raise it has died, the device never
// becomes idle again, so the process can free no memory there and load no program. Therefore a
// context that closes ends such waits in the only way that there is: it raises the counters.
//
// That misleads anybody else who waits for them, so it is put off for rescueDelay. By then a
// living peer has usually answered, and a program that closed on its way out has exited.
const (
	rescueDelay = 500 * time.Millisecond
	// abandoned ends every wait, and shows a peer that nobody counted up to it.
	abandoned = math.MaxInt
)

// A rescuer ends a closed context's waits on one device. It is a child of the context, so the
// context lasts until it has done so.
type rescuer struct {
	resource
	// stream is made before the first wait, because making one can block behind a wait.
	stream *stream.Stream
	writer driver.CounterQueue

	mu    sync.Mutex
	waits map[counterWait]stream.Fence // passes with the latest wait of each kind
	kept  int                          // how many were left when the finished ones were last dropped
}

type counterWait struct {
	stream  *stream.Stream
	counter driver.Span
}

func (r *rescuer) String() string { return r.describe("rescuer") }
func (r *rescuer) where() *scope  { return r.place() }
func (*rescuer) leaked() bool     { return false }

// holdRescuer returns the rescuer of a device, which the caller must leave.
func (c *Context) holdRescuer(d *Device) (*rescuer, error) {
	known, ok := c.rescuers.Load(d)
	if !ok {
		impl, err := c.newDriverQueue(d)
		if err != nil {
			return nil, err
		}
		writer, err := extension[driver.CounterQueue](impl)
		if err != nil {
			return nil, cmp.Or(err, impl.Close())
		}
		r := &rescuer{stream: c.streams.NewStream(d.streams, impl, false), writer: writer, waits: map[counterWait]stream.Fence{}}
		if err := r.open(c.on(d), r); err != nil {
			return nil, err
		}
		known, _ = c.rescuers.LoadOrStore(d, r) // if another caller was first, this one stays idle
	}
	r := known.(*rescuer)
	if r.hold(&r.scope) != flawless {
		return nil, errContextClosed
	}
	return r, nil
}

// watch notes a wait that has just been submitted to s, in case it is still stuck when the context
// closes.
func (r *rescuer) watch(s *stream.Stream, counter driver.Span) {
	fence := s.Fence()
	fence.Mark() // so that a later wait which is stuck does not make this one look so
	r.mu.Lock()
	defer r.mu.Unlock()
	r.waits[counterWait{s, counter}] = fence
	if len(r.waits) > 2*r.kept {
		r.forget((*stream.Fence).Passed)
	}
}

// forget drops the waits that have ended, and reports whether that was all of them.
func (r *rescuer) forget(ended func(*stream.Fence) bool) bool {
	maps.DeleteFunc(r.waits, func(_ counterWait, fence stream.Fence) bool { return ended(&fence) })
	r.kept = len(r.waits)
	return r.kept == 0
}

// end starts the rescue of the waits that are left. It and what it calls need no lock, since nobody
// holds the rescuer any more.
func (r *rescuer) end() error {
	if r.forget((*stream.Fence).Poll) {
		return r.retire()
	}
	go func() {
		for last := time.Now(); !r.forget((*stream.Fence).Ask); time.Sleep(time.Millisecond) {
			// A slow peer can lower a counter again, so once may not be enough.
			if time.Since(last) > rescueDelay && r.raise() {
				last = time.Now()
			}
		}
		r.scope.runtime.report(r.retire())
	}()
	return nil
}

// raise submits the writes, unless those of the last time have yet to run.
func (r *rescuer) raise() bool {
	if earlier := r.stream.Fence(); !earlier.Poll() {
		return false
	}
	for wait, fence := range r.waits {
		r.scope.runtime.report(r.stream.SubmitUnpaused(func() error {
			// The context has freed the counter, but the driver gets it back only once the fence has
			// passed and the device is idle. This write keeps the device busy, so it is safe if the
			// fence has not passed yet.
			if fence.Passed() {
				return nil
			}
			return r.writer.WriteValue(wait.counter, abandoned)
		}))
	}
	return true
}

func (r *rescuer) retire() error {
	defer r.unlist()
	return r.scope.context.closeStream(r.stream)
}
