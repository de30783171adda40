package ur

import "slices"

// PreparedLaunch is a launch that [Kernel.Prepare] has checked, for [Queue.LaunchPrepared] to repeat
// on any queue of one device, from any goroutine. It lives as long as its program.
type PreparedLaunch struct {
	handle
	plan plan
}

// String names the launch in traces.
func (l *PreparedLaunch) String() string {
	if l.base().missing() {
		return "nil prepared launch"
	}
	return "prepared launch of " + l.plan.kernel.name
}

func (k *Kernel) prepare(d *Device, size NDRange, args []Arg) (*PreparedLaunch, error) {
	e, err := k.on(d)
	if err != nil {
		return nil, err
	}
	var open []slot
	args = slices.Clone(args)
	for i, s := range e.slots {
		if i < len(args) && args[i].kind == argLater {
			open, args[i] = append(open, s), Raw(make([]byte, s.size))
		}
	}
	l := &PreparedLaunch{handle: handle{scope: k.scope, life: k.life, object: k.object}}
	if err := l.plan.lay(k, d, &size, args); err != nil {
		return nil, err
	}
	packed, err := l.plan.packed(args)
	if err != nil {
		return nil, err
	}
	l.plan.open, l.plan.known = open, &knownArgs{packed, memoryOf(args)}
	return l, nil
}

func (q *Queue) launchPrepared(l *PreparedLaunch, args []Arg) error { return q.run(&l.plan, args) }
