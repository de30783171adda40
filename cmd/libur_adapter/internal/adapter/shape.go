package adapter

import (
	"errors"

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
	case k.flaw == groupLost:
		return size, fail(abi.ErrAdapterSpecific, "%s", k.flawText())
	case k.flaw == indexesLost && s.divides(required):
		group = [3]int{1, 1, 1}
	case required[0] != 0:
		group = required
	case !s.grouped && k.maxItems == 0 && k.maxGroup[0] == 0:
		return size, nil
	case !s.grouped:
		var err error
		if group, err = e.impl.GroupSize(e.device.impl, size); err != nil {
			return size, err
		}
		group = k.shrink(group, s, e.device)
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

// divides reports whether the work-items make a whole number of such groups.
func (s *shape) divides(group [3]int) bool {
	for axis, extent := range group {
		if extent == 0 || s.global[axis]%extent != 0 {
			return false
		}
	}
	return true
}

// shrink fits a group that suits the device to the kernel's limits. Each axis first gets the least
// that keeps its groups few enough for the device, and then as much as is left.
func (k *kernel) shrink(group [3]int, s *shape, d *device) [3]int {
	least := group
	for axis, items := range s.global {
		for extent := group[axis]; extent > 0 && items/extent <= d.info.MaxGroups[axis]; extent-- {
			if items%extent == 0 {
				least[axis] = extent
			}
		}
	}
	fitted := least
	for axis, items := range s.global {
		fitted[axis] = group[axis]
		for fitted[axis] > least[axis] && (items%fitted[axis] != 0 || !k.allows(fitted)) {
			fitted[axis]--
		}
	}
	return fitted
}

// explain gives a failed launch the result from which SYCL draws the right conclusion. The error may be nil.
//
// For most results SYCL drops the message, and works out the cause for itself. For "invalid value" it
// counts the groups, and so divides by zero if the program gave no group size. For "out of resources"
// it counts the registers. For "invalid work-group size" it tries the limits that it knows, and then
// blames a range that the group does not divide. What it would get wrong is spelled out instead, except
// a group that is too large for the device: SYCL demands errc::nd_range there, which a message would cost.
func (k *kernel) explain(err error, d *device, s *shape) error {
	if err == nil {
		return nil
	}
	e, _ := k.on(d)
	result, _ := resultOf(err)
	items, required := times(times(s.group[0], s.group[1]), s.group[2]), k.signature.RequiredGroup
	switch {
	case e == nil:
	case result == abi.ErrInvalidValue:
		// SYCL passes a required size on even if the program gave none.
		if !s.grouped || required[0] != 0 || !errors.Is(err, ur.ErrInvalidGlobalWorkSize) {
			return spellOut(err)
		}
	case result == abi.ErrOutOfResources, result == abi.ErrInvalidWorkGroupSize && !s.grouped && required[0] == 0:
		return spellOut(err)
	case result != abi.ErrInvalidWorkGroupSize || !s.grouped || !k.suits(s, d) || items > d.info.MaxGroupSize:
	case items*e.info.Registers > d.info.RegistersPerGroup:
		return fail(abi.ErrOutOfResources, "%v; each work-item has %d registers", err, e.info.Registers)
	default:
		return spellOut(err)
	}
	return err
}

// suits reports whether a given group has the shape that the range, the source and the device demand.
func (k *kernel) suits(s *shape, d *device) bool {
	most, required := d.info.MaxGroupDims, k.signature.RequiredGroup
	return s.divides(s.group) && k.allows(s.group) && (required[0] == 0 || s.group == required) &&
		s.group[0] <= most[0] && s.group[1] <= most[1] && s.group[2] <= most[2]
}
