package gpu

import (
	"slices"
	"sync"
	"unsafe"

	"github.com/urgo-project/urgo/ur/driver"
)

type kernel struct {
	handle uintptr
	info   driver.KernelInfo
}

var _ driver.NativeHandle = (*kernel)(nil)

func (k *kernel) Native() uintptr { return k.handle }

func (k *kernel) Info() driver.KernelInfo {
	info := k.info
	info.Params = slices.Clone(info.Params)
	return info
}

// A pointerList has one pointer an argument. The drivers also take a packed
// buffer, but disagree on how to describe it and how far to read it.
type pointerList []unsafe.Pointer

var pointerLists = sync.Pool{New: func() any { return new(pointerList) }}

// pointAt returns a list for packed arguments, which stays in place until its release.
func (k *kernel) pointAt(args []byte) *pointerList {
	list := pointerLists.Get().(*pointerList)
	pointers := (*list)[:0]
	for i := range k.info.Params {
		pointers = append(pointers, unsafe.Pointer(unsafe.SliceData(args[k.info.Params[i].Offset:])))
	}
	*list = pointers
	return list
}

func (p *pointerList) first() unsafe.Pointer {
	if len(*p) == 0 {
		return nil
	}
	return unsafe.Pointer(&(*p)[0])
}

func (p *pointerList) release() { pointerLists.Put(p) }

// Axes returns three extents as the drivers take them.
func Axes(extents [3]int) (x, y, z int32) {
	return int32(extents[0]), int32(extents[1]), int32(extents[2])
}

func (l *Library) checkItems(grid *driver.Grid) error {
	for axis, groups := range &grid.Groups {
		if items := uint64(groups) * uint64(grid.GroupSize[axis]); items > l.rules.MaxItems {
			return driver.Errorf(driver.ErrInvalidGlobalWorkSize, "%d work-items on one axis, where %s allows %d", items, l.vendor.Platform, l.rules.MaxItems)
		}
	}
	return nil
}

func (q *queue) Launch(entry driver.Kernel, grid driver.Grid, args []byte) error {
	l, k := q.lib, entry.(*kernel)
	if err := l.checkItems(&grid); err != nil {
		return err
	}
	list := k.pointAt(args)
	groupsX, groupsY, groupsZ := Axes(grid.Groups)
	sizeX, sizeY, sizeZ := Axes(grid.GroupSize)
	status := l.Launch(q.implied, k.handle, groupsX, groupsY, groupsZ, sizeX, sizeY, sizeZ, int32(grid.LocalMemory), q.stream, list.first(), 0)
	list.release()
	return l.Check(status)
}
