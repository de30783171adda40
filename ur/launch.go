package ur

import (
	"slices"
	"sync"

	"github.com/urgo-project/urgo/ur/driver"
)

// packBuffers keeps launches from allocating. The bytes go through an interface, so
// they cannot be on the stack.
var packBuffers = sync.Pool{New: func() any { return new([]byte) }}

func (q *Queue) launch(k *Kernel, size NDRange, args []Arg) error {
	if err := holdArgs(args, &q.scope); err != nil {
		return err
	}
	defer releaseArgs(args)
	buffer := packBuffers.Get().(*[]byte)
	defer packBuffers.Put(buffer)
	d := q.scope.device
	grid, err := k.prepare(d, &size, args, buffer)
	if err != nil {
		return err
	}
	return q.submitLaunch(k.entries[d.index].impl, grid, *buffer)
}

func (q *Queue) submitLaunch(kernel driver.Kernel, grid driver.Grid, args []byte) error {
	if q.launcher == nil {
		_, err := forward[driver.LaunchQueue](q)
		return err
	}
	if isEmpty(grid) {
		return nil
	}
	err := q.launcher.Launch(kernel, grid, args)
	q.stream.count()
	return err
}

func isEmpty(grid driver.Grid) bool {
	return grid.Groups[0] == 0 || grid.Groups[1] == 0 || grid.Groups[2] == 0
}

// prepare checks a launch on d, and packs its arguments into buffer.
func (k *Kernel) prepare(d *Device, size *NDRange, args []Arg, buffer *[]byte) (driver.Grid, error) {
	e := &k.entries[d.index]
	if len(args) != len(e.info.Params) {
		return driver.Grid{}, argumentf("args", ErrInvalidKernelArgs, "are %d, but %s takes %d", len(args), k.name, len(e.info.Params))
	}
	packed := slices.Grow((*buffer)[:0], e.argBytes)[:e.argBytes]
	*buffer = packed
	clear(packed)
	for i, param := range e.info.Params {
		if problem := args[i].pack(packed, param); problem != "" {
			return driver.Grid{}, argumentf(argName(i), ErrInvalidKernelArgs, "of %s %s", k.name, problem)
		}
	}
	return size.grid(&d.info, &e.info)
}
