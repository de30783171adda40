package adapter

import (
	"bytes"
	"cmp"
	"errors"
	"slices"

	"github.com/urgo-project/urgo/cmd/libur_adapter/internal/abi"
	"github.com/urgo-project/urgo/internal/raw"
	"github.com/urgo-project/urgo/ur"
)

// A kernelCall is a recorded launch, with what an update needs to make it again.
type kernelCall struct {
	kernel    *kernel
	choices   []*kernel      // that an update may switch to
	appended  []abi.Argument // the first arguments, which are for the last of the choices
	arguments []abi.Argument
	shape     shape

	launch    launch
	recording *ur.CommandBuffer
	index     int // in the recording
}

func commandBufferAppendKernelLaunchExp(b *commandBuffer, k *kernel, axes int, offset, global, group *abi.Size, alternatives []*kernel, at placement) error {
	return b.appendLaunch(k, k.signature.Arguments, axes, offset, global, group, alternatives, at)
}

// appendLaunch copies the arguments and their bytes.
func (b *commandBuffer) appendLaunch(k *kernel, arguments []abi.Argument, axes int, offset, global, group *abi.Size, alternatives []*kernel, at placement) error {
	if slices.Contains(alternatives, k) {
		return fail(abi.ErrInvalidValue, "the kernel is among its own alternatives")
	}
	call := &kernelCall{kernel: k, choices: append(alternatives, k), appended: snapshot(arguments)}
	call.arguments = call.appended
	if err := call.shape.read(axes, offset, global, group); err != nil {
		return err
	}
	return k.explain(b.add(call.command(b.site), at), b.device, &call.shape)
}

// snapshot copies arguments and their values.
func snapshot(arguments []abi.Argument) []abi.Argument {
	arguments = slices.Clone(arguments)
	for i := range arguments {
		if a := &arguments[i]; a.Kind == abi.ArgumentValue {
			setBytes(a, a.Bytes())
		}
	}
	return arguments
}

// setBytes gives an argument a value that it shares with no other.
func setBytes(a *abi.Argument, value []byte) { a.Value = &append(bytes.Clone(value), 0)[0] }

func (call *kernelCall) command(at site) *command {
	w, l := at.plan(), &call.launch
	w.note(l.prepare(at, call.kernel, call.arguments, &call.shape))
	w.uses = l.uses
	w.record = func(recording *ur.CommandBuffer) (err error) {
		call.recording = recording
		call.index, err = recording.Launch(l.kernel, l.size, l.args...)
		return err
	}
	return &command{work: w, call: call}
}

// commandBufferUpdateKernelLaunchExp changes nothing unless it can change everything.
func commandBufferUpdateKernelLaunchExp(b *commandBuffer, updates []abi.ExpCommandBufferUpdateKernelLaunchDesc) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if err := b.checkUpdatable(); err != nil {
		return err
	}
	revised := map[*command]*command{}
	for i := range updates {
		if updates[i].Command == 0 {
			return fail(abi.ErrInvalidNullHandle, "update %d has no command", i)
		}
		c := lookupAlive[*command](b.adapter, updates[i].Command)
		if c == nil || c.of != b || c.call == nil {
			return fail(abi.ErrInvalidCommandBufferCommandHandleExp, "update %d is not for a launch of this command buffer", i)
		}
		next, err := b.revise(cmp.Or(revised[c], c).call, &updates[i])
		if err != nil {
			return err
		}
		revised[c] = next
	}
	return b.commit(revised)
}

func (b *commandBuffer) checkUpdatable() error {
	if b.desc.IsUpdatable == 0 || !b.finalized {
		return fail(abi.ErrInvalidOperation, "the command buffer is not both updatable and finalized")
	}
	return nil
}

func (b *commandBuffer) revise(old *kernelCall, u *abi.ExpCommandBufferUpdateKernelLaunchDesc) (*command, error) {
	call := &kernelCall{kernel: old.kernel, choices: old.choices, appended: old.appended, arguments: slices.Clone(old.arguments), shape: old.shape}
	if k := lookupAlive[*kernel](b.adapter, u.NewKernel); u.NewKernel != 0 && k != old.kernel {
		if !slices.Contains(old.choices, k) {
			return nil, fail(abi.ErrInvalidValue, "the new kernel is not among the command's alternatives")
		}
		call.kernel, call.arguments = k, snapshot(k.signature.Arguments) // for those that the update leaves out
		for i := range call.arguments {
			// An array of arguments has left nothing in the kernel.
			if k == old.choices[len(old.choices)-1] && call.arguments[i].Kind == abi.ArgumentUnset {
				call.arguments[i] = old.appended[i]
			}
		}
	}
	if err := call.shape.read(int(u.NewWorkDim), u.NewGlobalWorkOffset, u.NewGlobalWorkSize, u.NewLocalWorkSize); err != nil {
		return nil, err
	}
	if call.shape.axes != old.shape.axes && (u.NewGlobalWorkOffset == nil || u.NewGlobalWorkSize == nil) {
		return nil, fail(abi.ErrInvalidValue, "a change of dimensions needs a new offset and size")
	}
	if err := call.reviseArguments(u); err != nil {
		return nil, err
	}
	c := call.command(b.site)
	if c.work.err != nil {
		return nil, c.work.err
	}
	_, err := call.launch.kernel.GroupSize(b.device.impl, call.launch.size)
	return c, err
}

func (call *kernelCall) reviseArguments(u *abi.ExpCommandBufferUpdateKernelLaunchDesc) (err error) {
	const pointerSize = 8
	set := func(index uint32, size int, value uintptr, to abi.Argument) {
		if int(index) >= len(call.arguments) {
			err = cmp.Or(err, fail(abi.ErrInvalidKernelArgumentIndex, "%s has no parameter %d", call.kernel.name, index))
			return
		}
		to.Size = call.arguments[index].Size
		fits := size == to.Size || value != 0 && valueFits(to.Size, value, size)
		if to.Kind == abi.ArgumentLocal {
			fits = size > 0 && to.Size <= pointerSize
		}
		if !fits {
			err = cmp.Or(err, fail(abi.ErrInvalidKernelArgumentSize, "parameter %d of %s has %d bytes, not %d", index, call.kernel.name, to.Size, size))
			return
		}
		if value != 0 {
			setBytes(&to, raw.Bytes(value, size))
		}
		call.arguments[index] = to
	}
	for _, a := range abi.Slice(u.NewMemObjArgList, int(u.NumNewMemObjArgs)) {
		to := abi.Argument{Kind: abi.ArgumentBuffer, Buffer: a.NewMemObjArg}
		if a.Properties != nil {
			to.Access = a.Properties.MemoryAccess
		}
		if to.Access&^(accessFlags|hostFlags) != 0 {
			err = cmp.Or(err, fail(abi.ErrInvalidEnumeration, "%#x is no access to a buffer", to.Access))
		}
		set(a.ArgIndex, pointerSize, 0, to)
	}
	for _, a := range abi.Slice(u.NewPointerArgList, int(u.NumNewPointerArgs)) {
		// Without a value, this is a null buffer: a null pointer all the same.
		set(a.ArgIndex, pointerSize, a.NewPointerArg, abi.Argument{Kind: cmp.Or(only(a.NewPointerArg != 0, abi.ArgumentValue), abi.ArgumentBuffer)})
	}
	for _, a := range abi.Slice(u.NewValueArgList, int(u.NumNewValueArgs)) {
		// Without a value, this is the size of local memory.
		kind := cmp.Or(only(a.NewValueArg != 0, abi.ArgumentValue), abi.ArgumentLocal)
		set(a.ArgIndex, a.ArgSize.Int(), a.NewValueArg, abi.Argument{Kind: kind, LocalSize: a.ArgSize})
	}
	return err
}

// commit updates the recordings in place, unless a launch has another kernel now.
func (b *commandBuffer) commit(revised map[*command]*command) (err error) {
	inPlace := true
	for c, next := range revised {
		old, l := c.call, &next.call.launch
		next.call.recording, next.call.index = old.recording, old.index
		inPlace = inPlace && l.kernel == old.launch.kernel && old.recording.Update(old.index, l.size, l.args...) == nil
		next.hold()
		err = errors.Join(err, c.letGo())
		c.work, c.call = next.work, next.call
	}
	if inPlace {
		return err
	}
	err = errors.Join(err, b.dropStages())
	for _, c := range b.commands {
		err = errors.Join(err, b.stage(c))
		b.stageSignal(c)
	}
	return err
}
