package gpu

import "github.com/urgo-project/urgo/ur/driver"

var (
	_ driver.NativeCommandQueue  = (*queue)(nil)
	_ driver.DefaultStreamDevice = (*device)(nil)
)

// Enter lends the stream to other code. That counts as a submission at the queue's gate, since the
// code may fill the stream or capture it, and a query would then block or spoil the capture.
func (q *queue) Enter() (stream, previous uintptr, err error) {
	previous, status := q.lib.backend.Push(q.device.context)
	if !status.OK() {
		return 0, 0, q.lib.Fail(status)
	}
	q.gate.loans.Add(1)
	q.gate.enter()
	return q.stream, previous, nil
}

func (q *queue) Leave(previous uintptr) error {
	q.gate.leave()
	q.gate.loans.Add(-1)
	return q.lib.Check(q.lib.backend.Pop(previous))
}

// shared reports whether other code can be using the stream.
func (q *queue) shared() bool { return q.exposed.Load() || q.gate.loans.Load() != 0 }

// DefaultQueue adopts stream 0.
func (d *device) DefaultQueue() (driver.Queue, error) {
	q := d.adopt(0)
	q.enterAlways()
	return q, nil
}
