package adapter

import (
	"cmp"

	"github.com/urgo-project/urgo/ur"
)

// A site is where the commands of a queue or a command buffer run.
type site struct {
	context *context
	device  *device
}

// A work is one command, ready to be enqueued or recorded. Its methods build it up, and
// the first error stays.
type work struct {
	site
	err     error
	uses    []use
	adopted []*adoption

	run func(*ur.Queue) error
	// record is nil if ur's command buffers cannot hold the command.
	record func(*ur.CommandBuffer) error
}

func (s site) plan() *work { return &work{site: s} }

func (w *work) note(err error) { w.err = cmp.Or(w.err, err) }

// perform submits a work, unless its planning has failed.
func (q *queue) perform(o order, w *work) error {
	defer w.forget()
	if w.err != nil {
		return w.err
	}
	return q.submit(o, func(l *lane) error {
		return l.using(w.uses, func() error { return w.run(l.Queue) })
	})
}
