package adapter

import (
	"cmp"

	"github.com/urgo-project/urgo/cmd/libur_adapter/internal/abi"
	"github.com/urgo-project/urgo/ur"
)

// This file answers what spec/abi/later.yml adds to launches, programs and devices. Each function
// only restates its arguments for the code that serves DPC++ 2025.3.

// usualArguments is how many parameters a kernel can have before a launch of it allocates.
const usualArguments = 16

// gather appends the arguments that the kernel has been given one by one, and lays a call's own
// array over them. It leaves the kernel as it is, so that threads can launch one kernel at once.
// The values stay in the caller's memory.
func (k *kernel) gather(arguments []abi.Argument, given []abi.ExpKernelArgProperties) ([]abi.Argument, error) {
	const pointerSize = 8
	arguments = append(arguments, k.signature.Arguments...)
	for i := range given {
		g := &given[i]
		if int(g.Index) >= len(arguments) {
			return nil, fail(abi.ErrInvalidKernelArgumentIndex, "%s has no parameter %d", k.name, g.Index)
		}
		a := &arguments[g.Index]
		fits := a.Size == pointerSize
		switch g.Type {
		case abi.ExpKernelArgTypeValue:
			a.Kind, a.Value = abi.ArgumentValue, abi.At[byte](g.Value.Words[0])
			if a.Value == nil {
				return nil, fail(abi.ErrInvalidNullPointer, "argument %d of %s has no value", g.Index, k.name)
			}
			fits = valueFits(a.Size, g.Value.Words[0], g.Size.Int())
		case abi.ExpKernelArgTypePointer:
			a.Kind, a.Value = abi.ArgumentValue, abi.As[byte](&g.Value)
		case abi.ExpKernelArgTypeMemObj:
			buffer := abi.As[abi.ExpKernelArgMemObjTuple](&g.Value)
			a.Kind, a.Buffer, a.Access = abi.ArgumentBuffer, buffer.Mem, buffer.Flags
		case abi.ExpKernelArgTypeLocal: // whose parameter takes an offset
			a.Kind, a.LocalSize, fits = abi.ArgumentLocal, g.Size, g.Size > 0 && a.Size <= pointerSize
		case abi.ExpKernelArgTypeSampler:
			return nil, fail(abi.ErrUnsupportedFeature, "argument %d of %s is a sampler", g.Index, k.name)
		default:
			return nil, fail(abi.ErrInvalidEnumeration, "argument %d of %s has the unknown type %d", g.Index, k.name, g.Type)
		}
		if !fits {
			return nil, fail(abi.ErrInvalidKernelArgumentSize, "parameter %d of %s has %d bytes, which its argument does not fit", g.Index, k.name, a.Size)
		}
	}
	return arguments, nil
}

// readChain is readProperties for releases that chain them. A launch may depend on any link, so
// one that is unknown is refused and not skipped.
func (s *shape) readChain(first *abi.KernelLaunchExtProperties) error {
	if first == nil {
		return nil
	}
	if first.Flags&^abi.KernelLaunchFlagCooperative != 0 {
		return fail(abi.ErrUnsupportedFeature, "overlapping launches are not supported")
	}
	s.cooperative = first.Flags != 0
	for next := first.Next; next != 0; next = abi.At[abi.BaseDesc](next).Next {
		if kind := abi.At[abi.BaseDesc](next).Stype; kind != abi.StructureTypeKernelLaunchWorkgroupProperty {
			return fail(abi.ErrUnsupportedFeature, "the launch property of type %d is not supported, nor are clusters", kind)
		}
		s.scratch = abi.At[abi.KernelLaunchWorkgroupProperty](next).WorkgroupMemSize.Int()
	}
	return nil
}

func (q *queue) launchWith(k *kernel, given []abi.ExpKernelArgProperties, s *shape, after []*event, out *abi.Handle) error {
	arguments, err := k.gather(make([]abi.Argument, 0, usualArguments), given)
	if err != nil {
		return err
	}
	return q.launch(k, arguments, s, after, out)
}

func enqueueKernelLaunchChained(q *queue, k *kernel, axes int, offset, global, group *abi.Size,
	properties *abi.KernelLaunchExtProperties, after []*event, out *abi.Handle,
) error {
	return enqueueKernelLaunchWithArgsExpChained(q, k, axes, offset, global, group, nil, properties, after, out)
}

func enqueueKernelLaunchWithArgsExp(q *queue, k *kernel, axes int, offset, global, group *abi.Size, given []abi.ExpKernelArgProperties,
	properties []abi.KernelLaunchProperty, after []*event, out *abi.Handle,
) error {
	var s shape
	if err := cmp.Or(s.read(axes, offset, global, group), s.readProperties(properties)); err != nil {
		return err
	}
	return q.launchWith(k, given, &s, after, out)
}

func enqueueKernelLaunchWithArgsExpChained(q *queue, k *kernel, axes int, offset, global, group *abi.Size, given []abi.ExpKernelArgProperties,
	properties *abi.KernelLaunchExtProperties, after []*event, out *abi.Handle,
) error {
	var s shape
	if err := cmp.Or(s.read(axes, offset, global, group), s.readChain(properties)); err != nil {
		return err
	}
	return q.launchWith(k, given, &s, after, out)
}

func commandBufferAppendKernelLaunchWithArgsExp(b *commandBuffer, k *kernel, axes int, offset, global, group *abi.Size,
	given []abi.ExpKernelArgProperties, alternatives []*kernel, at placement,
) error {
	arguments, err := k.gather(nil, given)
	if err != nil {
		return err
	}
	return b.appendLaunch(k, arguments, axes, offset, global, group, alternatives, at)
}

// kernelGetSuggestedLocalWorkSizeWithArgs only checks the arguments, since the size of a group does not depend on them.
func kernelGetSuggestedLocalWorkSizeWithArgs(k *kernel, q *queue, axes int, offset, global *abi.Size, given []abi.ExpKernelArgProperties, out *abi.Size) error {
	if _, err := k.gather(nil, given); err != nil {
		return err
	}
	return kernelGetSuggestedLocalWorkSize(k, q, axes, offset, global, out)
}

// The one flag of a build lets symbols stay unresolved for a later dynamic link. It changes nothing
// here: a complete image builds, and one with such symbols fails as it would without the flag.

func programBuildExpWithFlags(p *program, devices []*device, _ abi.ExpProgramFlags, options string) error {
	return programBuildExp(p, devices, options)
}

func programCompileExpWithFlags(p *program, devices []*device, _ abi.ExpProgramFlags, options string) error {
	return programCompileExp(p, devices, options)
}

func programLinkExpWithFlags(c *context, devices []*device, _ abi.ExpProgramFlags, parts []*program, options string, out *abi.Handle) error {
	return programLinkExp(c, devices, parts, options, out)
}

// describeLater leaves out the support for what the adapter lacks, which deviceGetInfo denies.
func (d *device) describeLater() map[abi.DeviceInfo]any {
	most, has := d.info.MaxGroups, d.impl.Supports
	return map[abi.DeviceInfo]any{
		abi.DeviceInfoPreferredVectorWidthLongLong: 1,
		abi.DeviceInfoNativeVectorWidthLongLong:    1,
		abi.DeviceInfoMaxWorkGroups:                times(times(most[0], most[1]), most[2]),
		abi.DeviceInfoIsIntegratedGPU:              d.info.Integrated,
		abi.DeviceInfoIPCMemorySupportExp:          has(ur.CapabilityIPC),
		abi.DeviceInfoIPCPhysicalMemorySupportExp:  has(ur.CapabilityPhysicalSharing),
		abi.DeviceInfoIPCEventSupportExp:           has(ur.CapabilityIPCEvents),
		abi.DeviceInfoReusableEventsSupportExp:     true,
	}
}
