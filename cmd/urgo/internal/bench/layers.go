package bench

import (
	"cmp"
	"context"
	"fmt"

	"github.com/urgo-project/urgo/ur"
)

// The layers are those of two neural networks that run side by side, each on its own queue. A
// layer has one large temporary, which is freed long before the device reaches it. The time shows
// whether the queues stay independent, and the memory whether each reuses its temporary.
const (
	layerCount = 80
	layersTwin = "layers"
	// layersSlack is how many bytes more than C's the layers may take. Pools grow in steps of such a size.
	layersSlack = 32 << 20
)

func layersCase(size int) workload {
	temporary := max(size/4/smallest, 1) * smallest
	return workload{
		name: fmt.Sprintf("%d layers on each of two queues", layerCount), bytes: temporary, count: 1,
		twin: layersTwin, limit: 1.05, needsLibrary: true,
		run: repeat(func(r *rig) error {
			return cmp.Or(r.submitLayers(temporary), r.wait(), r.queues[1].Finish(context.Background()))
		}),
	}
}

func (r *rig) submitLayers(temporary int) (err error) {
	for range layerCount {
		var live [2]ur.Memory
		for i, q := range r.queues[:2] {
			if live[i], err = q.Alloc(temporary); err != nil {
				return err
			}
			if err := q.Fill(live[i], pattern[:4]); err != nil {
				return err
			}
		}
		if err := cmp.Or(r.queues[0].FreeExclusive(live[0]), r.queues[1].FreeExclusive(live[1])); err != nil {
			return err
		}
	}
	return nil
}

// weighLayers adds to a result the memory that each side takes, starting with an empty pool.
func (r *rig) weighLayers(c reference, work workload, result *Result) error {
	if err := r.c.TrimPools(r.ctx); err != nil {
		return err
	}
	before, err := r.d.AvailableMemory()
	if err = cmp.Or(err, r.submitLayers(work.bytes)); err != nil {
		return err
	}
	after, err := r.d.AvailableMemory()
	if err = cmp.Or(err, r.finish()); err != nil {
		return err
	}
	result.Taken = max(before-after, 0)
	l, ok := c.(*library)
	if !ok || result.Comparison == nil {
		return nil
	}
	err = l.onOurStreams(func() { result.ReferenceTaken = max(int(l.layersTake(work.bytes)), 0) })
	result.Met = result.Met && result.Taken <= result.ReferenceTaken+layersSlack
	return err
}
