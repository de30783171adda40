package gpu

// The host's turn in a queue is an event and then a wait for a counter in pinned memory. The event
// tells the host that the turn has come, and raising the counter ends it.
//
// The vendors' own host functions are not used. They run on one thread for all streams, so one that
// blocks holds up every queue, and they must make no driver call.

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"

	"github.com/urgo-project/urgo/internal/raw"
	"github.com/urgo-project/urgo/ur/driver"
)

var _ driver.HostFunctionQueue = (*queue)(nil)

type turn struct {
	arrival event
	latch   uintptr
}

func (q *queue) NewHostTurn() (driver.HostTurn, error) {
	d := q.device
	latch, err := d.takeLatch()
	if err != nil {
		return nil, err
	}
	handle, err := d.takeMarkerEvent()
	if err != nil {
		d.latches.idle.put(latch)
		return nil, err
	}
	t := &turn{event{device: d, handle: handle}, latch}
	if err = q.Record(&t.arrival); err == nil {
		err = q.WaitValue(driver.Span{Addr: latch, Size: latchSize, Kind: driver.MemoryHost}, int(t.counter().Load()+1))
	}
	if err != nil {
		t.End()
		return nil, err
	}
	return t, nil
}

func (t *turn) counter() *atomic.Int64 { return (*atomic.Int64)(raw.Pointer(t.latch)) }

func (t *turn) Wait(ctx context.Context) error { return t.arrival.Wait(ctx) }

// End lets the queue go on. It can give the latch back before the queue has seen the new value,
// because the next user only raises it further.
func (t *turn) End() {
	d := t.arrival.device
	t.counter().Add(1)
	d.latches.idle.put(t.latch)
	d.markers.put(t.arrival.handle)
}

const (
	latchSize = 8
	// slabSize is the pinned memory that is taken at a time, for 512 unfinished turns.
	slabSize = 4096
)

// latches are the counters of a device's turns. They stay until its last Release, because freeing
// pinned memory waits for the device.
type latches struct {
	idle spares

	mu    sync.Mutex
	slabs []uintptr
}

func (d *device) takeLatch() (uintptr, error) {
	if latch, ok := d.latches.idle.take(); ok {
		return latch, nil
	}
	slab, err := d.Alloc(driver.AllocRequest{Kind: driver.MemoryHost, Size: slabSize})
	if err != nil {
		return 0, err
	}
	clear(raw.Bytes(slab, slabSize))
	for latch := slab + latchSize; latch < slab+slabSize; latch += latchSize {
		d.latches.idle.put(latch)
	}
	d.latches.mu.Lock()
	defer d.latches.mu.Unlock()
	d.latches.slabs = append(d.latches.slabs, slab)
	return slab, nil
}

// freeLatches frees the counters' memory, at the device's last Release.
func (d *device) freeLatches() (err error) {
	for _, slab := range d.latches.slabs {
		err = cmp.Or(err, d.Free(driver.Span{Addr: slab, Size: slabSize, Kind: driver.MemoryHost}))
	}
	d.latches = latches{}
	return err
}
