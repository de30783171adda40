package stress

import (
	"context"
	"encoding/binary"

	"github.com/urgo-project/urgo/ur"
)

func (r *run) ordering() {
	counter := r.alloc(r.a, 8)
	r.do(func() error { return r.q.WriteValue(counter, 3) })
	r.do(func() error { return r.q.WaitValue(counter, 2) })
	r.expect(counter, binary.LittleEndian.AppendUint64(nil, 3))

	r.do(func() error { // A failure stays with its queue, so each try has a new one.
		q := get(r, func() (*ur.Queue, error) { return r.c.NewQueue(r.a) })
		defer func() { r.note(q.Close()) }()
		if err := q.CallHost(func(context.Context) error { return nil }); err != nil {
			return err
		}
		return q.Finish(r.ctx)
	})

	if r.foreignEvent != nil {
		own := get(r, func() (*ur.Event, error) { return r.c.NewIPCEvent(r.a) })
		opened := get(r, func() (*ur.Event, error) { return r.c.OpenIPCEvent(r.a, r.foreignEvent) })
		get(r, own.ExportIPC)
		r.do(func() error { return r.q.WaitFor(opened) })
		r.do(func() error { return r.q.RecordIPCEvent(own) })
		r.finish()
		r.note(own.Close())
	}
}
