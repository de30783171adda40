package ur

import (
	"fmt"
	"math/bits"

	"github.com/urgo-project/urgo/ur/driver"
)

// NDRange is the shape of a launch, made by [Range]. A launch checks it.
type NDRange struct {
	global, group   [3]int
	axes, groupAxes int // as given, right or wrong
	grouped, padded bool
	localMemory     int
}

// Range asks for exactly this many work-items on one to three axes. The runtime
// picks a group size that divides them, which can only be small for an awkward
// number: see [NDRange.Padded]. A launch of no work-items does nothing.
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

// String describes the range in traces.
func (r NDRange) String() string {
	text := fmt.Sprint(r.global[:min(r.axes, 3)])
	if r.grouped {
		text += fmt.Sprint(" in groups of ", r.group[:min(r.groupAxes, 3)])
	}
	return text
}

func side(extents []int, axis int) int {
	if axis < len(extents) {
		return extents[axis]
	}
	return 1
}

// preferredGroup is large enough to hide latency on every GPU, and small enough for
// several groups to share a multiprocessor.
const preferredGroup = 256

// layOut checks the range against the limits of a device and a kernel, and fills in
// the grid. Every launch runs it, so it keeps to the axes that the range has.
func (r *NDRange) layOut(grid *driver.Grid, device *DeviceInfo, e *entry) error {
	if r.axes < 1 || r.axes > 3 || r.grouped && r.groupAxes != r.axes ||
		r.global[0]|r.global[1]|r.global[2]|r.localMemory < 0 || r.localMemory > e.localMemoryLeft {
		return r.problem(e)
	}
	*grid = driver.Grid{Groups: [3]int{1, 1, 1}, GroupSize: [3]int{1, 1, 1}, LocalMemory: r.localMemory}
	axes := r.axes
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
	size := 1
	for axis := range axes {
		items, extent := r.global[axis], grid.GroupSize[axis]
		if size *= extent; extent < 1 || extent > device.MaxGroupDims[axis] || size > e.maxGroupSize {
			return argumentf("size", ErrInvalidWorkGroupSize, "has groups of %v, but the limits are %v and %d work-items in all",
				grid.GroupSize, device.MaxGroupDims, e.maxGroupSize)
		}
		groups, rest := items/extent, items%extent
		if rest != 0 && !r.padded {
			return argumentf("size", ErrInvalidWorkGroupSize, "%v is not a whole number of groups of %v", r.global, grid.GroupSize)
		}
		if grid.Groups[axis] = groups + min(rest, 1); grid.Groups[axis] > device.MaxGroups[axis] {
			return argumentf("size", ErrInvalidGlobalWorkSize, "%v takes more groups of %v than the device's %v", r.global, grid.GroupSize, device.MaxGroups)
		}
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

// chooseGroup spends a budget of work-items on the axes in turn.
func (r *NDRange) chooseGroup(group *[3]int, device *DeviceInfo, budget int) {
	for axis := range r.axes {
		if axis > 0 {
			budget /= group[axis-1]
		}
		items := r.global[axis]
		extent := max(1, min(items, budget, device.MaxGroupDims[axis]))
		if !r.padded && extent != items {
			extent = divisor(items, extent)
		}
		group[axis] = extent
	}
}

// divisor returns a large divisor of n that is at most limit.
func divisor(n, limit int) int {
	const wideWarp = 64
	if twos := min(n&-n, 1<<(bits.Len(uint(limit))-1)); twos >= wideWarp {
		return twos
	}
	for n%limit != 0 {
		limit--
	}
	return limit
}
