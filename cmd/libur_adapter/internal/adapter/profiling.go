package adapter

import (
	"cmp"
	"runtime"
	"sync"
	"time"

	"github.com/urgo-project/urgo/cmd/libur_adapter/internal/abi"
	"github.com/urgo-project/urgo/ur"
)

var loaded = time.Now()

// now is the time since 1970, by a clock that never goes back.
func now() time.Duration { return time.Duration(loaded.UnixNano()) + time.Since(loaded) }

// anchorLife keeps events close to their anchor. Drivers give the time between two events
// in a float32, which resolves half a microsecond only for a few seconds.
const anchorLife = 4 * time.Second

// A clock dates a device's events by the host's time.
type clock struct {
	mu     sync.Mutex
	latest *anchor
}

// An anchor is a finished event, and a time that is not before it.
type anchor struct {
	mark *ur.Event
	at   time.Duration
}

func (s site) anchor() (*anchor, error) {
	c := &s.context.members[s.device].clock
	c.mu.Lock()
	defer c.mu.Unlock()
	// A simulated clock skips the host's short pauses, so it falls behind at once.
	if c.latest != nil && now()-c.latest.at < anchorLife && !s.device.info.Simulated {
		return c.latest, nil
	}
	a := &anchor{}
	err := s.context.chore(s.device, func(q *ur.Queue) (err error) {
		if a.mark, err = q.RecordTimed(); err == nil {
			runtime.AddCleanup(a, func(mark *ur.Event) { _ = mark.Close() }, a.mark) // the context may have closed it
		}
		return err
	})
	a.at = now()
	if err == nil && c.latest != nil {
		var earliest time.Duration
		earliest, err = c.latest.date(a.mark)
		a.at = max(a.at, earliest)
	}
	if err != nil {
		return nil, err
	}
	c.latest = a
	return a, nil
}

func (a *anchor) date(mark *ur.Event) (time.Duration, error) {
	defer runtime.KeepAlive(a)
	elapsed, err := mark.Since(a.mark)
	return a.at + elapsed, err
}

// timing is what a profiled event has beside its mark.
type timing struct {
	submitted time.Duration
	anchor    *anchor
	start     *ur.Event
}

// startTiming comes just before the event's command.
func (e *event) startTiming() (err error) {
	t := &timing{submitted: now()}
	if t.anchor, err = e.lane.queue.anchor(); err != nil {
		return err
	}
	if t.start, err = e.lane.RecordTimed(); err == nil {
		e.timing = t
	}
	return err
}

func eventGetProfilingInfo(e *event, property abi.ProfilingInfo) (any, error) {
	t := e.timing
	switch {
	case t == nil:
		return nil, fail(abi.ErrProfilingInfoNotAvailable, "the event's queue does not profile")
	case property == abi.ProfilingInfoCommandQueued || property == abi.ProfilingInfoCommandSubmit:
		return t.submitted, nil
	}
	if err := e.wait(); err != nil {
		return nil, err
	}
	// A timestamp is one moment.
	start := property == abi.ProfilingInfoCommandStart && e.slot.Command != abi.CommandTimestampRecordingExp
	at, err := t.anchor.date(cmp.Or(only(start, t.start), e.mark))
	return max(at, t.submitted), err
}
