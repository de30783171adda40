package adapter

import (
	"cmp"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/urgo-project/urgo/cmd/libur_adapter/internal/abi"
	"github.com/urgo-project/urgo/ur"
)

// A queue has one lane, or several if it is out of order.
type queue struct {
	object
	site
	flags abi.QueueFlags
	lanes []*lane
	// handedOut is set once the program has the first lane's stream.
	handedOut atomic.Bool

	shared      abi.Queue // with the shortcut
	pins        runtime.Pinner
	shortcut    sync.Once // sets hasShortcut
	hasShortcut bool
	sources     [4]atomic.Uintptr // of the latest small copies from pageable memory
	sourceTurn  atomic.Uint32
}

// outOfOrderLanes is how many commands of one queue can run at once.
const outOfOrderLanes = len(abi.Queue{}.Lanes)

func queueCreate(c *context, d *device, properties *abi.QueueProperties, out *abi.Handle) error {
	var flags abi.QueueFlags
	if properties != nil {
		flags = properties.Flags
	}
	switch err := c.has(d); {
	case err != nil:
		return err
	case flags&(abi.QueueFlagOnDevice|abi.QueueFlagOnDeviceDefault) != 0:
		return fail(abi.ErrInvalidQueueProperties, "a queue cannot be on the device")
	case flags&abi.QueueFlagProfilingEnable != 0 && !d.impl.Supports(ur.CapabilityEventTiming):
		return fail(abi.ErrInvalidQueueProperties, "%v cannot time events", d.impl)
	}
	q := &queue{site: site{c, d}, flags: flags}
	for range max(1, only(flags&abi.QueueFlagOutOfOrderExecModeEnable != 0, outOfOrderLanes)) {
		impl, err := q.newLaneQueue()
		if err != nil {
			return errors.Join(err, q.closeLanes())
		}
		q.lanes = append(q.lanes, &lane{Queue: impl, queue: q, device: d})
	}
	q.publish(out)
	return nil
}

// newLaneQueue passes a priority on where it can. In SYCL one is only a hint.
func (q *queue) newLaneQueue() (*ur.Queue, error) {
	c, d := q.context.impl, q.device.impl
	switch {
	case !d.Supports(ur.CapabilityQueuePriorities):
	case q.flags&abi.QueueFlagPriorityHigh != 0:
		return c.NewQueueWithPriority(d, ur.PriorityHigh)
	case q.flags&abi.QueueFlagPriorityLow != 0:
		return c.NewQueueWithPriority(d, ur.PriorityLow)
	}
	return c.NewQueue(d)
}

func queueCreateWithNativeHandle(stream uintptr, c *context, d *device, properties *abi.QueueNativeProperties, out *abi.Handle) error {
	q := &queue{site: site{c, cmp.Or(d, c.devices[0])}}
	if properties != nil {
		if properties.IsNativeHandleOwned {
			return errOwnership("stream")
		}
		if chained := chain[abi.QueueProperties](properties.Next, abi.StructureTypeQueueProperties); chained != nil {
			q.flags = chained.Flags
		}
	}
	impl, err := c.impl.AdoptQueue(q.device.impl, stream)
	if err != nil {
		return err
	}
	if err := impl.IgnoreForeignWork(); err != nil {
		return errors.Join(err, impl.Close())
	}
	q.lanes = []*lane{{Queue: impl, queue: q, device: q.device, adopted: true}}
	q.publish(out)
	return nil
}

// chain finds a structure among those that extend another.
func chain[T any](next uintptr, kind abi.StructureType) *T {
	for next != 0 && abi.At[abi.BaseDesc](next).Stype != kind {
		next = abi.At[abi.BaseDesc](next).Next
	}
	return abi.At[T](next)
}

func (q *queue) publish(out *abi.Handle) {
	q.context.retain()
	*out = q.context.adapter.publish(q, abi.KindQueue)
	q.shared.Context, q.shared.Device = q.context.handle(), q.device.handle()
	q.shared.Single.Store(len(q.lanes) == 1)
	q.pins.Pin(q)
	for i, l := range q.lanes {
		q.pins.Pin(l)
		q.shared.Lanes[i] = &l.shared
	}
	q.slot.Queue = uintptr(unsafe.Pointer(&q.shared))
}

func (q *queue) end() error {
	defer q.pins.Unpin()
	return errors.Join(q.closeLanes(), release(q.context))
}

func (q *queue) closeLanes() (err error) {
	for _, l := range q.lanes {
		err = errors.Join(err, l.close())
	}
	return err
}

func queueGetInfo(q *queue, property abi.QueueInfo) (any, error) {
	switch property {
	case abi.QueueInfoContext:
		return q.context.handle(), nil
	case abi.QueueInfoDevice:
		return q.device.handle(), nil
	case abi.QueueInfoFlags:
		return q.flags, nil
	case abi.QueueInfoReferenceCount:
		return q.references(), nil
	case abi.QueueInfoEmpty:
		return q.empty()
	case abi.QueueInfoSize:
		return nil, fail(abi.ErrInvalidQueue, "only a queue on the device has a size")
	}
	return abi.Handle(0), nil // the default queue on the device
}

func (q *queue) empty() (bool, error) {
	for _, l := range q.lanes {
		if idle, err := l.settle(l.Idle); !idle || err != nil {
			return false, err
		}
	}
	return true, nil
}

// queueGetNativeHandle moves all later commands to the first lane, where other code can order its own with them.
func queueGetNativeHandle(q *queue, _ *abi.QueueNativeDesc, out *uintptr) error {
	q.handedOut.Store(true)
	stream, err := q.lanes[0].Native()
	if err == nil && !q.shared.Single.Swap(true) {
		err = enqueueEventsWaitWithBarrier(q, nil, nil)
	}
	return deliver(out)(stream, err)
}

func queueFinish(q *queue) error {
	for i, l := range q.lanes {
		if mayHaveForeignWork := l.adopted || i == 0 && q.handedOut.Load(); !mayHaveForeignWork && l.idle() {
			continue
		}
		if err := l.finish(); err != nil {
			return unlessExiting(err)
		}
	}
	return nil
}

// queueFlush has nothing to do, since no command is held back.
func queueFlush(*queue) error { return nil }
