package stress

import "github.com/urgo-project/urgo/ur"

// libraries captures a copy, replays it on the default stream, and shuffles the result within and across devices.
func (r *run) libraries() {
	x, y, near, far := r.alloc(r.a, 3), r.alloc(r.a, 3), r.alloc(r.a, 3), r.alloc(r.b, 3)
	data := r.write(x, 8)
	if r.a.Supports(ur.CapabilityGraphCapture) {
		b := get(r, func() (*ur.CommandBuffer, error) { return r.c.NewCommandBuffer(r.a) })
		r.do(func() error { return r.q.Capture(b, func(uintptr) error { return r.q.Copy(y, x) }) })
		get(r, b.AddNativeGraph)
		r.finish()
		q := get(r, func() (*ur.Queue, error) { return r.c.AdoptQueue(r.a, 0) })
		r.do(func() error { return q.Replay(b) })
		r.do(func() error { return q.Finish(r.ctx) })
		r.note(b.Close())
		r.note(q.Close())
	} else {
		r.copy(y, x)
	}
	rotate := []ur.Block{{Dst: 0, Src: 1, Size: 1}, {Dst: 1, Src: 2, Size: 1}, {Dst: 2, Src: 0, Size: 1}}
	r.do(func() error { return r.q.Do(func(uintptr) error { return r.q.CopyBlocks(near, y, rotate) }) })
	r.do(func() error { return r.q.CopyBlocks(far, near, rotate) })
	r.expect(far, []byte{data[2], data[0], data[1]})
}
