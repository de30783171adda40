package adapter

import (
	"bytes"
	"cmp"
	"errors"
	"runtime"
	"sync"
	"unsafe"

	"github.com/urgo-project/urgo/cmd/libur_adapter/internal/abi"
	"github.com/urgo-project/urgo/internal/raw"
	"github.com/urgo-project/urgo/internal/round"
	"github.com/urgo-project/urgo/ur"
)

// offsetSuffix names the twin of a kernel, whose last parameter is a global offset.
const offsetSuffix = "_with_offset"

type kernel struct {
	object
	program *program
	name    string
	entries []*entry // by the device's index; nil where the program is not built
	first   *entry

	signature abi.Signature // which the shim fills in
	plans     []abi.Plan    // what signature.Plans points at
	pins      runtime.Pinner

	// What the source demands of a launch, or zero.
	maxGroup               [3]int
	maxItems, subGroupSize int
	flaw                   groupFlaw
}

// An entry is a kernel on one device.
type entry struct {
	device     *device
	impl       *ur.Kernel
	info       ur.KernelInfo
	withOffset func() (*ur.Kernel, error)
}

func kernelCreate(p *program, name string, out *abi.Handle) error {
	k := &kernel{
		program: p, name: name, entries: make([]*entry, len(p.adapter.devices)),
		maxGroup:     p.metadata.extents(name + "@max_work_group_size"),
		maxItems:     p.metadata.number(name + "@max_linear_work_group_size"),
		subGroupSize: p.metadata.number(name + "@reqd_sub_group_size"),
		flaw:         p.flawOf(name),
	}
	for _, d := range p.devices {
		e, err := p.entry(d, name)
		if err != nil && !errors.Is(err, errNotBuilt) {
			return err
		}
		k.entries[d.impl.Index()], k.first = e, cmp.Or(k.first, e)
	}
	if k.first == nil {
		return errNotBuilt
	}
	k.signature.RequiredGroup = cmp.Or(p.metadata.requiredGroup(name), k.first.info.RequiredGroupSize)
	k.warnOfFlaw()
	for _, param := range k.first.info.Params {
		k.signature.Arguments = append(k.signature.Arguments, abi.Argument{Size: param.Size, Value: &make([]byte, param.Size+1)[0]})
	}
	k.pins.Pin(k)
	k.pins.Pin(unsafe.SliceData(k.signature.Arguments))
	for _, argument := range k.signature.Arguments {
		k.pins.Pin(argument.Value)
	}
	p.retain()
	*out = p.adapter.publish(k, abi.KindKernel)
	k.slot.Extra = uintptr(unsafe.Pointer(&k.signature))
	return nil
}

func (p *program) entry(d *device, name string) (*entry, error) {
	impl, err := p.kernel(d, name)
	if err != nil {
		return nil, err
	}
	info, err := impl.Info(d.impl)
	return &entry{d, impl, info, sync.OnceValues(func() (*ur.Kernel, error) { return p.kernel(d, name+offsetSuffix) })}, err
}

func (k *kernel) end() error {
	k.pins.Unpin()
	return release(k.program)
}

func (k *kernel) on(d *device) (*entry, error) {
	if e := k.entries[d.impl.Index()]; e != nil {
		return e, nil
	}
	return nil, fail(abi.ErrInvalidKernel, "%s was not built for %v", k.name, d.impl)
}

// valueFits also takes an integer that is wider than its parameter, if only zeros are cut off. Other
// adapters take any size, and programs have come to pass a size_t for 32 bits. shim/kernel.c does the same.
func valueFits(param int, value uintptr, size int) bool {
	const widest = 8
	return size == param || param < size && size <= widest && len(bytes.TrimRight(raw.Bytes(value, size), "\x00")) <= param
}

func kernelGetInfo(k *kernel, property abi.KernelInfo) (any, error) {
	return choose(property, map[abi.KernelInfo]any{
		abi.KernelInfoFunctionName:   k.name,
		abi.KernelInfoNumArgs:        len(k.signature.Arguments),
		abi.KernelInfoReferenceCount: k.references(),
		abi.KernelInfoContext:        k.program.context.handle(),
		abi.KernelInfoProgram:        k.program.handle(),
		abi.KernelInfoAttributes:     "",
		abi.KernelInfoNumRegs:        k.first.info.Registers,
	})
}

func (k *kernel) groupLimit(e *entry) int {
	limit := e.device.info.MaxGroupSize
	if k.flaw == indexesLost {
		return limit
	}
	return min(limit, cmp.Or(e.info.MaxGroupSize, limit), cmp.Or(k.maxItems, limit))
}

func kernelGetGroupInfo(k *kernel, d *device, property abi.KernelGroupInfo) (any, error) {
	e, err := k.on(d)
	if err != nil {
		return nil, err
	}
	var most [3]int
	for axis := range most {
		most[axis] = d.info.MaxGroups[axis] * d.info.MaxGroupDims[axis]
	}
	return choose(property, map[abi.KernelGroupInfo]any{
		abi.KernelGroupInfoGlobalWorkSize:                 most,
		abi.KernelGroupInfoWorkGroupSize:                  k.groupLimit(e),
		abi.KernelGroupInfoCompileWorkGroupSize:           k.signature.RequiredGroup,
		abi.KernelGroupInfoLocalMemSize:                   e.info.LocalMemorySize,
		abi.KernelGroupInfoPreferredWorkGroupSizeMultiple: d.info.SubGroupSize,
		abi.KernelGroupInfoPrivateMemSize:                 e.info.PrivateMemorySize,
		abi.KernelGroupInfoCompileMaxWorkGroupSize:        k.maxGroup,
		abi.KernelGroupInfoCompileMaxLinearWorkGroupSize:  k.maxItems,
	})
}

func kernelGetSubGroupInfo(k *kernel, d *device, property abi.KernelSubGroupInfo) (any, error) {
	e, err := k.on(d)
	if err != nil {
		return nil, err
	}
	size := d.info.SubGroupSize
	return choose(property, map[abi.KernelSubGroupInfo]any{
		abi.KernelSubGroupInfoMaxSubGroupSize:     size,
		abi.KernelSubGroupInfoMaxNumSubGroups:     round.Up(k.groupLimit(e), size) / size,
		abi.KernelSubGroupInfoCompileNumSubGroups: 0,
		abi.KernelSubGroupInfoSubGroupSizeIntel:   k.subGroupSize,
	})
}

func kernelGetNativeHandle(k *kernel, out *uintptr) error {
	return deliver(out)(k.first.impl.Native(k.first.device.impl))
}

// kernelSetExecInfo has nothing to set: a kernel reaches all USM, and the cache is the driver's choice.
func kernelSetExecInfo(*kernel, abi.KernelExecInfo, int, *abi.KernelExecInfoProperties, uintptr) error {
	return nil
}

func kernelGetSuggestedLocalWorkSize(k *kernel, q *queue, axes int, offset, global, out *abi.Size) error {
	var s shape
	if err := s.read(axes, offset, global, nil); err != nil {
		return err
	}
	e, err := k.on(q.device)
	if err != nil {
		return err
	}
	size, err := k.rangeOf(e, &s)
	if err != nil {
		return err
	}
	group, err := e.impl.GroupSize(q.device.impl, size)
	for axis := range only(err == nil, axes) {
		abi.Slice(out, axes)[axis] = abi.Size(group[axis])
	}
	return err
}

// kernelSuggestMaxCooperativeGroupCount answers 0 for a group that cannot be launched, as SYCL's max_num_work_groups must.
func kernelSuggestMaxCooperativeGroupCount(k *kernel, d *device, axes int, group *abi.Size, localMemory int, out *uint32) error {
	e, err := k.on(d)
	if err != nil {
		return err
	}
	items := 1
	for _, extent := range abi.Slice(group, axes) {
		items = times(items, extent.Int())
	}
	if items > k.groupLimit(e) || localMemory > d.info.LocalMemorySize-e.info.LocalMemorySize {
		*out = 0
		return nil
	}
	occupancy, err := e.impl.Occupancy(d.impl, items, localMemory)
	*out = uint32(occupancy.Groups)
	return err
}
