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
	localMemory     int
}

// Range asks for exactly this many work-items on one to three axes. The runtime
// picks a group size that divides them, which can only be small for an awkward
// number: see [NDRange.Padded]. A launch of no work-items does nothing.
func Range(extents ...int) NDRange { return NDRange{global: threeAxes(extents), axes: len(extents)} }

// Group sets the size of a work-group, on as many axes as the range has.
func (r NDRange) Group(extents ...int) NDRange {
	r.group, r.groupAxes, r.grouped = threeAxes(extents), len(extents), true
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

func threeAxes(extents []int) [3]int {
	all := [3]int{1, 1, 1}
	copy(all[:], extents)
	return all
}

// preferredGroup is large enough to hide latency on every GPU, and small enough for
// several groups to share a multiprocessor.
const preferredGroup = 256

// grid checks the range against the limits of a device and a kernel.
func (r *NDRange) grid(device *DeviceInfo, kernel *KernelInfo) (grid driver.Grid, err error) {
	switch {
	case r.axes < 1 || r.axes > 3:
		return grid, argumentf("size", ErrInvalidWorkDimension, "has %d axes, not 1 to 3", r.axes)
	case r.grouped && r.groupAxes != r.axes:
		return grid, argumentf("size", ErrInvalidWorkDimension, "has %d axes, but its group has %d", r.axes, r.groupAxes)
	case min(r.global[0], r.global[1], r.global[2]) < 0:
		return grid, argumentf("size", ErrInvalidGlobalWorkSize, "%v is negative", *r)
	case r.localMemory < 0:
		return grid, argumentf("size", ErrInvalidValue, "asks for %d bytes of local memory", r.localMemory)
	case r.localMemory > device.LocalMemorySize-kernel.LocalMemorySize:
		return grid, argumentf("size", ErrOutOfResources, "asks for %d bytes of local memory beside the kernel's %d, but the device has %d",
			r.localMemory, kernel.LocalMemorySize, device.LocalMemorySize)
	}
	grid.LocalMemory = r.localMemory
	if grid.GroupSize, err = r.groupSize(device, kernel); err != nil {
		return grid, err
	}
	for axis, items := range r.global {
		groups, rest := items/grid.GroupSize[axis], items%grid.GroupSize[axis]
		if rest != 0 && !r.padded {
			return grid, argumentf("size", ErrInvalidWorkGroupSize, "%v is not a whole number of groups of %v", r.global, grid.GroupSize)
		}
		if grid.Groups[axis] = groups + min(rest, 1); grid.Groups[axis] > device.MaxGroups[axis] {
			return grid, argumentf("size", ErrInvalidGlobalWorkSize, "%v takes more groups of %v than the device's %v", r.global, grid.GroupSize, device.MaxGroups)
		}
	}
	return grid, nil
}

func (r *NDRange) groupSize(device *DeviceInfo, kernel *KernelInfo) ([3]int, error) {
	limit, group, required := device.MaxGroupSize, r.group, kernel.RequiredGroupSize
	if kernel.MaxGroupSize > 0 {
		limit = min(limit, kernel.MaxGroupSize)
	}
	switch {
	case required[0] != 0 && r.grouped && group != required:
		return group, argumentf("size", ErrInvalidWorkGroupSize, "has groups of %v, but the kernel requires %v", group, required)
	case required[0] != 0:
		group = required
	case !r.grouped:
		return r.chooseGroup(device, min(limit, preferredGroup)), nil
	}
	for axis, extent := range group {
		if extent < 1 || extent > device.MaxGroupDims[axis] {
			return group, argumentf("size", ErrInvalidWorkGroupSize, "has groups of %v, but each side must be from 1 to %v", group, device.MaxGroupDims)
		}
	}
	if group[0]*group[1]*group[2] > limit {
		return group, argumentf("size", ErrInvalidWorkGroupSize, "has groups of %v, but the kernel allows %d work-items", group, limit)
	}
	return group, nil
}

// chooseGroup spends a budget of work-items on the axes in turn.
func (r *NDRange) chooseGroup(device *DeviceInfo, budget int) (group [3]int) {
	for axis, items := range r.global {
		extent := max(1, min(items, budget, device.MaxGroupDims[axis]))
		if twos := items & -items; !r.padded && extent != items && twos >= 64 && twos < extent {
			extent = twos // whole warps, with no search
		}
		for !r.padded && items%extent != 0 {
			extent--
		}
		group[axis], budget = extent, budget/extent
	}
	return group
}
