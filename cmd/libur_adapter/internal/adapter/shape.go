package adapter

import (
	"github.com/urgo-project/urgo/cmd/libur_adapter/internal/abi"
	"github.com/urgo-project/urgo/ur"
)

// A shape is the work-items of a launch, on three axes however many it has.
type shape struct {
	axes                  int
	offset, global, group [3]int
	grouped, cooperative  bool
	scratch               int // local memory that is no argument's
}

// read takes what is not null.
func (s *shape) read(axes int, offset, global, group *abi.Size) error {
	if axes < 1 || axes > 3 {
		return fail(abi.ErrInvalidWorkDimension, "a range has 1 to 3 dimensions, not %d", axes)
	}
	s.axes = axes
	readAxes(&s.offset, abi.Slice(offset, axes), 0)
	readAxes(&s.global, abi.Slice(global, axes), 1)
	readAxes(&s.group, abi.Slice(group, axes), 1)
	s.grouped = group != nil || s.grouped && global == nil
	return nil
}

func readAxes(dst *[3]int, src []abi.Size, rest int) {
	if src != nil {
		*dst = [3]int{rest, rest, rest}
		for axis, size := range src {
			dst[axis] = size.Int()
		}
	}
}

func (s *shape) readProperties(properties []abi.KernelLaunchProperty) error {
	for _, p := range properties {
		switch value := p.Value.Words[0]; {
		case p.Id == abi.KernelLaunchPropertyIDWorkGroupMemory:
			s.scratch = abi.Size(value).Int()
		case p.Id == abi.KernelLaunchPropertyIDCooperative:
			s.cooperative = int32(value) != 0
		case p.Id == abi.KernelLaunchPropertyIDIgnore, p.Id != abi.KernelLaunchPropertyIDClusterDimension && int32(value) == 0:
		default:
			return fail(abi.ErrUnsupportedFeature, "clustered and overlapping launches are not supported")
		}
	}
	return nil
}

// rangeOf applies the limits that only the program's metadata states.
func (k *kernel) rangeOf(e *entry, s *shape) (ur.NDRange, error) {
	group, required := s.group, k.signature.RequiredGroup
	axes := max(s.axes, only(required[0] != 0, 3))
	size := ur.Range(s.global[:axes]...)
	switch {
	case s.grouped && required[0] != 0 && group != required:
		return size, fail(abi.ErrInvalidWorkGroupSize, "%s requires groups of %v, not %v", k.name, required, group)
	case required[0] != 0:
		group = required
	case !s.grouped && k.maxItems == 0 && k.maxGroup[0] == 0:
		return size, nil
	case !s.grouped:
		var err error
		if group, err = e.impl.GroupSize(e.device.impl, size); err != nil {
			return size, err
		}
		group = k.shrink(group)
	}
	if !k.allows(group) {
		return size, fail(abi.ErrInvalidWorkGroupSize, "%s does not allow groups of %v", k.name, group)
	}
	return size.Group(group[:axes]...), nil
}

func (k *kernel) allows(group [3]int) bool {
	most := k.maxGroup
	return (most[0] == 0 || group[0] <= most[0] && group[1] <= most[1] && group[2] <= most[2]) &&
		(k.maxItems == 0 || times(times(group[0], group[1]), group[2]) <= k.maxItems)
}

// shrink fits a group to the kernel's limits, keeping it a divisor of what it was.
func (k *kernel) shrink(group [3]int) [3]int {
	fitted := [3]int{1, 1, 1}
	for axis, extent := range group {
		fitted[axis] = extent
		for fitted[axis] > 1 && (extent%fitted[axis] != 0 || !k.allows(fitted)) {
			fitted[axis]--
		}
	}
	return fitted
}
