package bench

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/urgo-project/urgo/cmd/urgo/internal/report"
	"github.com/urgo-project/urgo/ur"
)

// A workload is one row of the table.
type workload struct {
	name     string
	run      func(r *rig, count int) error
	count    int // operations in a batch
	bytes    int
	launches bool

	twin        string   // the C side's name for its counterpart
	limit       float64  // of our time over the twin's
	allocations *float64 // the most that an operation may make
	// needsLibrary is true if the twin is younger than the first release, whose program would fail on it.
	needsLibrary bool
}

const (
	threads        = 8
	replayLaunches = 100
	smallest       = 4 << 10
	// withinDeviceSpeedUp is about how much faster a device's memory is than its link.
	withinDeviceSpeedUp = 20
)

func cases(size int) []workload {
	all := []workload{
		// A batch of launches stays below the depth at which a driver's queue blocks.
		{name: "launch", run: repeat((*rig).launch), count: 500, twin: "launch", limit: 1.13, allocations: new(0.0)},
		{name: "launch, prepared", run: (*rig).launchPrepared, count: 500, twin: "launch", limit: 1.08, allocations: new(0.0)},
		{name: "launch and wait", run: launchAndWait(false), count: 200, twin: "launch-wait", limit: 1.06},
		{name: "launch and wait, cancellable", run: launchAndWait(true), count: 200, twin: "launch-wait", limit: 1.06},
		{name: "launch and event", run: repeat((*rig).launchWithEvent), count: 400, twin: "launch-event", limit: 1.18},
		{name: "launch from 8 goroutines", run: (*rig).launchInParallel, count: threads * 500, twin: "launch-threads", limit: 1 / 0.9},
		{name: "replay 100 launches and wait", run: repeat((*rig).replay), count: 20, twin: "launch-100", limit: 1 / 5.0},
	}
	for i := range all {
		all[i].launches = true
	}
	withinDevice := transfer("device to device", size, "device", 1/0.98, func(r *rig, _ int) error { return r.copy(r.other, r.device) })
	withinDevice.count *= withinDeviceSpeedUp
	all = append(all,
		workload{name: "allocate and free 4 KiB", run: repeat((*rig).allocateAndFree), count: 20000, twin: "allocate", limit: 1 / 4.0, allocations: new(1.0)},
		transfer("pinned to device", size, "pinned-in", 1/0.98, func(r *rig, _ int) error { return r.copy(r.device, r.pinned) }),
		transfer("device to pinned", size, "pinned-out", 1/0.98, func(r *rig, _ int) error { return r.copy(r.pinned, r.device) }),
		withinDevice,
		transfer("write against pinned", size, "pinned-in", 1/0.7, (*rig).write),
		transfer("read against pinned", size, "pinned-out", 1/0.7, (*rig).read),
	)
	all = append(all, fill(size, 4, 1/0.98), fill(size, 8, 1.25), fill(size, 16, 1.25))
	all = append(all, scatteredCases(size)...)
	all = append(all, layersCase(size))
	all = append(all, sliceCases("write", size, "pageable-in", 1.05, (*rig).write)...)
	return append(all, sliceCases("read", size, "pageable-out", 1.10, (*rig).read)...)
}

// sliceCases move a slice of each power of two up to size, beside the driver's own copy of pageable memory.
func sliceCases(name string, size int, twin string, limit float64, move func(r *rig, size int) error) (all []workload) {
	for n := smallest; n < size; n *= 2 {
		all = append(all, transfer(name, n, twin, limit, move))
	}
	if size >= 1<<30 {
		limit = 1 / 4.0
	}
	return append(all, transfer(name, size, twin, limit, move))
}

// pattern has no shorter period than its length, and nor has any part from its start.
var pattern = []byte{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16}

// fill sets a pattern of some width beside the widest that the driver has, of 4 bytes.
func fill(size, width int, limit float64) workload {
	size -= size % len(pattern)
	work := transfer(fmt.Sprintf("fill with %d bytes", width), size, "fill", limit, func(r *rig, size int) error {
		return cmp.Or(r.queues[0].Fill(r.device.Slice(0, size), pattern[:width]), r.wait())
	})
	work.count *= withinDeviceSpeedUp
	work.needsLibrary = true
	return work
}

func transfer(name string, size int, twin string, limit float64, move func(r *rig, size int) error) workload {
	return workload{
		name: name + ", " + report.FormatSize(size), bytes: size, twin: twin, limit: limit,
		count: max(1, min(100, (32<<20)/max(size, 1))),
		run:   repeat(func(r *rig) error { return move(r, size) }),
	}
}

func repeat(operation func(*rig) error) func(*rig, int) error {
	return func(r *rig, count int) error {
		for range count {
			if err := operation(r); err != nil {
				return err
			}
		}
		return nil
	}
}

func (r *rig) launchOn(q *ur.Queue) error {
	return q.Launch(r.kernel, ur.Range(1), ur.Ptr(r.device), ur.Val(float32(2)), ur.Val(int32(1)))
}

func (r *rig) launch() error { return r.launchOn(r.queues[0]) }

func (r *rig) launchPrepared(count int) (err error) {
	for i := 0; i < count && err == nil; i++ {
		err = r.queues[0].LaunchPrepared(r.prepared, ur.Val(float32(i)))
	}
	return err
}

func launchAndWait(cancellable bool) func(*rig, int) error {
	return repeat(func(r *rig) error {
		ctx := context.Background()
		if cancellable {
			ctx = r.ctx
		}
		return cmp.Or(r.launch(), r.queues[0].Finish(ctx))
	})
}

func (r *rig) launchWithEvent() error {
	if err := r.launch(); err != nil {
		return err
	}
	event, err := r.queues[0].Record()
	if err != nil {
		return err
	}
	return event.Close()
}

func (r *rig) launchInParallel(count int) error {
	var errs [threads]error
	var group sync.WaitGroup
	for i, q := range r.queues {
		group.Go(func() { errs[i] = repeat(func(r *rig) error { return r.launchOn(q) })(r, count/threads) })
	}
	group.Wait()
	return cmp.Or(errs[:]...)
}

func (r *rig) replay() error { return cmp.Or(r.queues[0].Replay(r.recorded), r.wait()) }

func (r *rig) allocateAndFree() error {
	m, err := r.c.AllocDevice(r.d, smallest)
	if err != nil {
		return err
	}
	return m.Free()
}

func (r *rig) copy(dst, src ur.Memory) error { return cmp.Or(r.queues[0].Copy(dst, src), r.wait()) }

func (r *rig) write(size int) error {
	return cmp.Or(r.queues[0].Write(r.device.Slice(0, size), r.slice[:size]), r.wait())
}

func (r *rig) read(size int) error {
	return r.queues[0].Read(context.Background(), r.slice[:size], r.device.Slice(0, size))
}
