package ur

import (
	"math/bits"

	"github.com/urgo-project/urgo/ur/driver"
)

// A range that names no group size gets one in two steps. chooseGroup makes a quick guess, which
// nearly always serves. If its groups are too many for an axis of the grid, or for a cooperative
// launch, regroup tries every shape. So a range is refused only if no group size would do.

// preferredGroup is large enough to hide latency on every GPU, and small enough for
// several groups to share a multiprocessor.
const preferredGroup = 256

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

// regroup gives the grid another group size within the device's limits, if the choice is the
// runtime's and there is one. A grid must also pass accept, unless that is nil.
func (r *NDRange) regroup(grid *driver.Grid, device *DeviceInfo, e *entry, accept func(driver.Grid) bool) bool {
	if r.grouped || e.info.RequiredGroupSize[0] != 0 {
		return false
	}
	for budget := preferredGroup; ; budget *= 2 {
		if r.largestGroup(grid, device, min(budget, e.maxGroupSize), accept) {
			return true
		}
		if budget >= e.maxGroupSize {
			return false
		}
	}
}

// largestGroup finds the largest acceptable group of at most budget work-items. Among equals it
// takes the widest, since neighbours in x mostly use neighbouring memory.
func (r *NDRange) largestGroup(grid *driver.Grid, device *DeviceInfo, budget int, accept func(driver.Grid) bool) bool {
	tried, best := *grid, 0
	// next returns the largest extent up to limit that suits an axis, or 0, and puts it in tried.
	next := func(axis, limit int) int {
		items := r.global[axis]
		for extent := min(limit, max(items, 1), device.MaxGroupDims[axis]); extent > 0; extent-- {
			groups, rest := items/extent, items%extent
			groups += min(rest, 1)
			if groups > device.MaxGroups[axis] {
				break // smaller groups are only more
			}
			if rest == 0 || r.padded {
				tried.GroupSize[axis], tried.Groups[axis] = extent, groups
				return extent
			}
		}
		return 0
	}
	for x := next(0, budget); x > 0 && best < budget; x = next(0, x-1) {
		for y := next(1, budget/x); y > 0 && best < budget; y = next(1, y-1) {
			for z := next(2, budget/x/y); x*y*z > best; z = next(2, z-1) {
				if accept == nil || accept(tried) {
					*grid, best = tried, x*y*z
				}
			}
		}
	}
	return best > 0
}
