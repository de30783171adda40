package gpu

import (
	"slices"

	"github.com/urgo-project/urgo/adapters/internal/ffi"
	"github.com/urgo-project/urgo/ur/driver"
)

type kernel struct {
	device  *device
	handle  uintptr
	offsets []int // of the parameters
	info    driver.KernelInfo
}

var _ driver.NativeHandle = (*kernel)(nil)

func (k *kernel) Native() uintptr { return k.handle }

func (k *kernel) Info() driver.KernelInfo {
	info := k.info
	info.Params = slices.Clone(info.Params)
	return info
}

// Axes returns three extents as the drivers take them.
func Axes(extents [3]int) (x, y, z int32) {
	return int32(extents[0]), int32(extents[1]), int32(extents[2])
}

// checkItems admits the grid of a plain launch, in a stream or in a graph.
func (l *Library) checkItems(grid *driver.Grid) error {
	if l.rules.MaxItems == 0 && !grid.Cooperative {
		return nil
	}
	return l.checkPlain(grid) // apart, so that a driver without the limit pays no call
}

func (l *Library) checkPlain(grid *driver.Grid) error {
	if grid.Cooperative {
		return driver.Errorf(driver.ErrUnsupportedFeature, "a cooperative launch cannot be a node of a graph")
	}
	return l.checkAxes(grid)
}

func (l *Library) checkAxes(grid *driver.Grid) error {
	for axis, groups := range &grid.Groups {
		if items := uint64(groups) * uint64(grid.GroupSize[axis]); l.rules.MaxItems != 0 && items > l.rules.MaxItems {
			return driver.Errorf(driver.ErrInvalidGlobalWorkSize, "%d work-items on one axis, where %s allows %d", items, l.vendor.Platform, l.rules.MaxItems)
		}
	}
	return nil
}

// Launch passes one pointer an argument. The drivers also take a packed buffer,
// but disagree on how to describe it and how far to read it.
func (q *queue) Launch(entry driver.Kernel, grid driver.Grid, args []byte) error {
	l, k := q.lib, entry.(*kernel)
	if grid.Cooperative {
		return q.launchCooperative(k, &grid, args)
	}
	if err := l.checkItems(&grid); err != nil {
		return err
	}
	var status ffi.Status
	alone := q.gate.shut()
	q.gate.letQueriesEnd()
	if f := &q.launching; alone && q.optimist != nil {
		a, groups, size := &f.Args, &grid.Groups, &grid.GroupSize
		a[0], a[1], a[2], a[3] = k.handle, uintptr(groups[0]), uintptr(groups[1]), uintptr(groups[2])
		a[4], a[5], a[6], a[7] = uintptr(size[0]), uintptr(size[1]), uintptr(size[2]), uintptr(grid.LocalMemory)
		a[8], a[9], a[10] = q.stream, f.PointAt(args, k.offsets), 0
		f.Invoke()
		if status = f.Status(); !status.OK() {
			status = q.optimist.Retry(f, status)
		}
	} else {
		groupsX, groupsY, groupsZ := Axes(grid.Groups)
		sizeX, sizeY, sizeZ := Axes(grid.GroupSize)
		status = l.Launch(q.implied, k.handle, groupsX, groupsY, groupsZ, sizeX, sizeY, sizeZ, int32(grid.LocalMemory), q.stream, args, k.offsets, 0)
	}
	q.gate.leave()
	return l.Check(status)
}
