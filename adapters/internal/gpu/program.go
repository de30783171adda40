package gpu

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"github.com/urgo-project/urgo/adapters/internal/ffi"
	"github.com/urgo-project/urgo/internal/image"
	"github.com/urgo-project/urgo/ur/driver"
)

type program struct {
	device  *device
	module  uintptr
	code    []byte // outside Go's heap, because HIP reads it until the unload
	kernels []image.Kernel
}

func (d *device) LoadProgram(images [][]byte) (driver.Program, error) {
	chosen, err := d.choose(images)
	if err != nil {
		return nil, err
	}
	code, err := ffi.Alloc(len(chosen.Data) + 1)
	if err != nil {
		return nil, driver.Errorf(driver.ErrOutOfHostMemory, "no room for a copy of the image: %v", err)
	}
	copy(code, chosen.Data)
	loaded, err := d.lib.backend.Load(d.entered, uintptr(unsafe.Pointer(&code[0])))
	if err != nil {
		_ = ffi.Free(code) // the failed load is the news
		return nil, err
	}
	return &program{d, loaded, code, chosen.Kernels}, nil
}

// choose returns the code for this device from the first image that has any.
func (d *device) choose(images [][]byte) (*image.Module, error) {
	var misfits []string
	for i, data := range images {
		chosen, err := image.Select(data, d.info.Architecture)
		if err == nil {
			if err = d.lib.checkFormat(chosen); err == nil {
				return chosen, nil
			}
		} else if !errors.Is(err, image.ErrNoFit) {
			return nil, &driver.Error{Result: driver.ErrProgramBuildFailure, Detail: fmt.Sprintf("image %d is damaged", i), BuildLog: err.Error()}
		}
		misfits = append(misfits, fmt.Sprintf("image %d: %v", i, err))
	}
	return nil, driver.Errorf(driver.ErrInvalidBinary, "%s", strings.Join(misfits, "; "))
}

// checkFormat names the cause of what the driver would refuse with a bare code.
func (l *Library) checkFormat(m *image.Module) error {
	if newest := l.rules.NewestCodeObject; newest != 0 && m.Version > newest {
		return fmt.Errorf("%s %v cannot load a version %d code object; compile with -mcode-object-version=4", l.vendor.Platform, l.Release, m.Version)
	}
	return nil
}

func (p *program) Native() uintptr { return p.module }

func (p *program) Close() error {
	if err := p.device.lib.Check(p.device.lib.ModuleUnload(p.device.entered, p.module)); err != nil {
		_ = ffi.Free(p.code) // the failed unload is the news
		return err
	}
	return ffi.Free(p.code)
}

var _ driver.ListingProgram = (*program)(nil)

func (p *program) Kernels() []string { return image.Names(p.kernels) }

func (p *program) Kernel(name string) (driver.Kernel, error) {
	i, found := slices.BinarySearchFunc(p.kernels, name, func(k image.Kernel, name string) int { return cmp.Compare(k.Name, name) })
	if !found {
		return nil, driver.Errorf(driver.ErrInvalidKernelName, "the program has no kernel %q", name)
	}
	d, l, declared := p.device, p.device.lib, p.kernels[i]
	function, status := l.ModuleFunction(d.entered, p.module, ffi.CString(name))
	attribute := func(which int32, required bool) int {
		var value int32
		if status.OK() {
			value, status = l.FunctionAttribute(d.entered, which, function)
			if status.Code == l.InvalidValue && !required {
				value, status = 0, ffi.Status{}
			}
		}
		return int(value)
	}
	k := &kernel{device: d, handle: function, info: driver.KernelInfo{
		MaxGroupSize:      min(attribute(l.FunctionMaxGroupSize, true), cmp.Or(declared.MaxGroupSize, d.info.MaxGroupSize)),
		RequiredGroupSize: declared.RequiredGroupSize,
		LocalMemorySize:   attribute(l.FunctionLocalMemory, true),
		PrivateMemorySize: attribute(l.FunctionPrivateMemory, false),
		Registers:         attribute(l.FunctionRegisters, false),
	}}
	if status.OK() && d.optIn {
		status = l.SetFunctionAttribute(d.entered, function, l.FunctionMaxDynamicMemory, int32(d.info.LocalMemorySize-k.info.LocalMemorySize))
	}
	if !status.OK() {
		return nil, l.Fail(status)
	}
	for _, param := range declared.Params {
		k.offsets = append(k.offsets, param.Offset)
		k.info.Params = append(k.info.Params, driver.Param{Offset: param.Offset, Size: param.Size, Kind: paramKinds[param.Kind]})
	}
	return k, nil
}

func (p *program) Global(name string) (driver.Span, error) {
	if strings.Contains(name, "\x00") {
		return driver.Span{}, driver.Errorf(driver.ErrInvalidValue, "the name %q holds a NUL", name)
	}
	addr, size, status := p.device.lib.ModuleGlobal(p.device.entered, p.module, ffi.CString(name))
	if !status.OK() {
		return driver.Span{}, within(fmt.Sprintf("variable %q", name), p.device.lib.refuse(driver.ErrInvalidValue, status))
	}
	return driver.Span{Addr: addr, Size: int(size), Kind: driver.MemoryDevice}, nil
}

var paramKinds = [...]driver.ParamKind{
	image.KindUnknown: driver.ParamUnknown,
	image.KindPointer: driver.ParamPointer,
	image.KindValue:   driver.ParamValue,
}
