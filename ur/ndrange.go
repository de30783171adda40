package ur

import (
	"fmt"

	"github.com/urgo-project/urgo/ur/driver"
)

// NDRange is the shape of a launch, made by [Range]. A launch checks it.
type NDRange struct {
	global, group   [3]int
	axes, groupAxes int // as given, right or wrong
	grouped, padded bool
	cooperative     bool
	localMemory     int
}

// Range asks for exactly this many work-items on one to three axes. The runtime
// picks a group size that divides them and keeps the grid within the device's limits.
// It can only be small for an awkward number: see [NDRange.Padded]. A launch of no
// work-items does nothing.
func Range(extents ...int) NDRange {
	return NDRange{global: [3]int{side(extents, 0), side(extents, 1), side(extents, 2)}, axes: len(extents)}
}

// Group sets the size of a work-group, on as many axes as the range has.
func (r NDRange) Group(extents ...int) NDRange {
	r.group = [3]int{side(extents, 0), side(extents, 1), side(extents, 2)}
	r.groupAxes, r.grouped = len(extents), true
	return r
}

// Padded rounds each axis up to whole groups, for a kernel that checks its own bounds.
func (r NDRange) Padded() NDRange {
	r.padded = true
	return r
}

// LocalMemory gives each group this many bytes of dynamic local memory.
func (r NDRange) LocalMemory(size int) NDRange {
	r.localMemory = size
	return r
}

// Cooperative has all groups run at once, so that they can wait for each other, as in CUDA's
// grid.sync(). It needs [CapabilityCooperativeLaunch]. A range of more groups than
// [Kernel.Occupancy] allows gives [ErrCooperativeLaunchTooLarge].
func (r NDRange) Cooperative() NDRange {
	r.cooperative = true
	return r
}

// String describes the range in traces.
func (r NDRange) String() string {
	text := fmt.Sprint(r.global[:min(r.axes, 3)])
	if r.grouped {
		text += fmt.Sprint(" in groups of ", r.group[:min(r.groupAxes, 3)])
	}
	if r.cooperative {
		text += ", cooperative"
	}
	return text
}

func side(extents []int, axis int) int {
	if axis < len(extents) {
		return extents[axis]
	}
	return 1
}

// layOut checks the range against the limits of a device and a kernel, and fills in
// the grid. Every launch runs it, so it keeps to the axes that the range has.
func (r *NDRange) layOut(grid *driver.Grid, d *Device, e *entry) error {
	if r.axes < 1 || r.axes > 3 || r.grouped && r.groupAxes != r.axes ||
		r.global[0]|r.global[1]|r.global[2]|r.localMemory < 0 || r.localMemory > e.localMemoryLeft {
		return r.problem(e)
	}
	*grid = driver.Grid{Groups: [3]int{1, 1, 1}, GroupSize: [3]int{1, 1, 1}, LocalMemory: r.localMemory, Cooperative: r.cooperative}
	device, axes := &d.info, r.axes
	switch required := &e.info.RequiredGroupSize; {
	case required[0] != 0 && r.grouped && r.group != *required:
		return argumentf("size", ErrInvalidWorkGroupSize, "has groups of %v, but the kernel requires %v", r.group, *required)
	case required[0] != 0:
		grid.GroupSize, axes = *required, 3
	case r.grouped:
		grid.GroupSize = r.group
	default:
		r.chooseGroup(&grid.GroupSize, device, min(e.maxGroupSize, preferredGroup))
	}
	size, tooMany := 1, false
	for axis := range axes {
		items, extent := r.global[axis], grid.GroupSize[axis]
		size *= extent
		if extent < 1 || extent > device.MaxGroupDims[axis] || size > e.maxGroupSize {
			return argumentf("size", ErrInvalidWorkGroupSize, "has groups of %v, but the limits are %v and %d work-items in all",
				grid.GroupSize, device.MaxGroupDims, e.maxGroupSize)
		}
		groups, rest := items/extent, items%extent
		if rest != 0 && !r.padded {
			return argumentf("size", ErrInvalidWorkGroupSize, "%v is not a whole number of groups of %v", r.global, grid.GroupSize)
		}
		grid.Groups[axis] = groups + min(rest, 1)
		if grid.Groups[axis] > device.MaxGroups[axis] {
			tooMany = true
		}
	}
	if tooMany && !r.regroup(grid, device, e, nil) {
		return argumentf("size", ErrInvalidGlobalWorkSize, "%v takes more groups of %v than the device's %v", r.global, grid.GroupSize, device.MaxGroups)
	}
	if r.cooperative {
		return r.checkResident(grid, d, e)
	}
	return nil
}

// problem says what is wrong with a range that cannot be laid out at all.
func (r *NDRange) problem(e *entry) error {
	switch {
	case r.axes < 1 || r.axes > 3:
		return argumentf("size", ErrInvalidWorkDimension, "has %d axes, not 1 to 3", r.axes)
	case r.grouped && r.groupAxes != r.axes:
		return argumentf("size", ErrInvalidWorkDimension, "has %d axes, but its group has %d", r.axes, r.groupAxes)
	case min(r.global[0], r.global[1], r.global[2]) < 0:
		return argumentf("size", ErrInvalidGlobalWorkSize, "%v is negative", *r)
	case r.localMemory < 0:
		return argumentf("size", ErrInvalidValue, "asks for %d bytes of local memory", r.localMemory)
	}
	return argumentf("size", ErrOutOfResources, "asks for %d bytes of local memory, but the kernel leaves %d", r.localMemory, e.localMemoryLeft)
}
