package gpu

import "github.com/urgo-project/urgo/ur/driver"

var _ driver.CounterQueue = (*queue)(nil)

// WriteValue passes no flag, so that the driver makes the stream's earlier writes visible before this
// one.
func (q *queue) WriteValue(counter driver.Span, value int) error {
	q.gate.enter()
	defer q.gate.leave()
	return q.lib.Check(q.lib.WriteValue(q.entered, q.stream, counter.Addr, uintptr(value), 0))
}

func (q *queue) WaitValue(counter driver.Span, value int) error {
	q.gate.enter()
	defer q.gate.leave()
	return q.lib.Check(q.lib.backend.WaitValue(q.entered, q.stream, counter.Addr, value))
}
