package adapter

import (
	"github.com/urgo-project/urgo/cmd/libur_adapter/internal/abi"
	"github.com/urgo-project/urgo/ur"
)

func enqueueNativeCommandExp(q *queue, function, data uintptr, buffers []*buffer, _ *abi.ExpEnqueueNativeCommandProperties, after []*event, out *abi.Handle) error {
	if err := queueGetNativeHandle(q, nil, new(uintptr)); err != nil {
		return err
	}
	w := q.plan()
	for _, b := range buffers {
		w.buffer(b, 0, b.size, writes)
	}
	w.run = func(*ur.Queue) error {
		callback(function, uintptr(q.handle()), data)
		return nil
	}
	return q.perform(order{abi.CommandEnqueueNativeExp, after, out, false}, w)
}
