package ur

import (
	"slices"
	"sync"

	"github.com/urgo-project/urgo/ur/driver"
)

// launches keeps a launch from allocating. Its arguments go through an interface, so
// they cannot be on the stack.
var launches = sync.Pool{New: func() any { return new(driver.Command) }}

func (q *Queue) launch(k *Kernel, size NDRange, args []Arg) error {
	if err := holdArgs(args, &q.scope); err != nil {
		return err
	}
	launch := launches.Get().(*driver.Command)
	err := k.prepare(launch, q.scope.device, &size, args)
	if err == nil {
		err = q.submitLaunch(launch)
	}
	launches.Put(launch)
	releaseArgs(args)
	return err
}

func (q *Queue) submitLaunch(launch *driver.Command) error {
	if q.launcher == nil {
		_, err := forward[driver.LaunchQueue](q)
		return err
	}
	if isEmpty(&launch.Grid) {
		return nil
	}
	err := q.launcher.Launch(launch.Kernel, launch.Grid, launch.Args)
	q.stream.count()
	return err
}

func isEmpty(grid *driver.Grid) bool {
	return grid.Groups[0] == 0 || grid.Groups[1] == 0 || grid.Groups[2] == 0
}

// prepare checks a launch on d, and fills in its command.
func (k *Kernel) prepare(launch *driver.Command, d *Device, size *NDRange, args []Arg) error {
	e, err := k.on(d)
	if err != nil {
		return err
	}
	params := e.info.Params
	if len(args) != len(params) {
		return argumentf("args", ErrInvalidKernelArgs, "are %d, but %s takes %d", len(args), k.name, len(params))
	}
	launch.Kind, launch.Kernel, launch.Args = driver.CommandLaunch, e.impl, slices.Grow(launch.Args[:0], e.argBytes)[:e.argBytes]
	clear(launch.Args)
	for i := range params {
		if !args[i].pack(launch.Args, &params[i]) {
			return argumentf(argName(i), ErrInvalidKernelArgs, "of %s %s", k.name, args[i].problem(&params[i]))
		}
	}
	return size.layOut(&launch.Grid, &d.info, e)
}
