package adapter

import "cmp"

// A signal is an event that is recorded again and again, such as that of a command in a command
// buffer. It is complete until it is first raised. From then on it stands for its latest run, which
// is an ordinary event that the program never sees. A wait is for the run that was the latest when
// the wait began, as with the drivers' events.

// raise has a signal end with what a lane of its context has been given so far.
func (e *event) raise(l *lane) error {
	run := e.context.newEvent(l, e.slot.Command)
	if err := run.place(); err != nil {
		return cmp.Or(err, release(run))
	}
	e.replaceRun(run)
	return nil
}

func (e *event) replaceRun(run *event) {
	e.lane.mu.Lock()
	before := e.run
	e.run = run
	e.lane.mu.Unlock()
	if before != nil {
		before.drop()
	}
}

// latestRun is nil unless the event is a signal that has been raised. The caller drops the run.
func (e *event) latestRun() *event {
	if !e.is(signal) {
		return nil
	}
	e.lane.mu.Lock()
	defer e.lane.mu.Unlock()
	if e.run != nil {
		e.run.retain()
	}
	return e.run
}

func (q *queue) waitForSignal(l *lane, e *event) error {
	run := e.latestRun()
	if run == nil {
		return nil
	}
	defer run.drop()
	return q.waitFor(l, []*event{run})
}
