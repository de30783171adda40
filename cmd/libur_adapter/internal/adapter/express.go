package adapter

import (
	"slices"

	"github.com/urgo-project/urgo/cmd/libur_adapter/internal/abi"
)

// offer lets the shim repeat a launch that ur has accepted and that has only plain values
// for arguments. The shim then uses ur's native handles, as other code may. If anything here
// fails, launches only go on coming through Go.
func (q *queue) offer(k *kernel, s *shape, l *launch) {
	launcher := q.device.platform.launcher
	if launcher == 0 || q.flags&abi.QueueFlagProfilingEnable != 0 || slices.Contains(s.global[:], 0) {
		return
	}
	q.express.Do(func() {
		for _, each := range q.lanes {
			var err error
			if each.shared.Stream, err = each.Native(); err != nil {
				return
			}
		}
		q.shared.Express.Store(true)
	})

	k.planning.Lock()
	defer k.planning.Unlock()
	plans := k.signature.Plans[:k.signature.PlanCount.Load()]
	if len(plans) == abi.Plans {
		return
	}
	group, err := l.kernel.GroupSize(q.device.impl, l.size)
	if err != nil {
		return
	}
	plan := abi.Plan{Context: q.shared.Context, Device: q.shared.Device, Axes: s.axes, Global: s.global, Group: group, Grouped: s.grouped, Launch: launcher}
	for axis := range plan.Groups {
		plan.Groups[axis] = uint32(s.global[axis] / group[axis])
	}
	if plan.Function, err = l.kernel.Native(q.device.impl); err == nil && !slices.Contains(plans, plan) {
		k.signature.Plans[len(plans)] = plan
		k.signature.PlanCount.Add(1)
	}
}
