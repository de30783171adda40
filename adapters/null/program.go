package null

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/urgo-project/urgo/adapters/null/internal/ptx/syntax"
	"github.com/urgo-project/urgo/adapters/null/internal/ptx/vm"
	"github.com/urgo-project/urgo/adapters/null/internal/sanitizer"
	"github.com/urgo-project/urgo/internal/image"
	"github.com/urgo-project/urgo/ur/driver"
)

const goImage = "urgo null image: the Go kernels\n"

// Image returns a program image that holds just the kernels given with [Kernel].
// It fits no real device.
func Image() []byte { return []byte(goImage) }

type program struct {
	object
	image *image.Module // nil for Image
	ptx   *ptxModule    // nil unless the image is PTX
}

func (d *device) LoadProgram(images [][]byte) (driver.Program, error) {
	if err := d.enterWorking(driver.OpProgramDeviceLoadProgram); err != nil {
		return nil, err
	}
	index, module, err := choose(images)
	if err != nil {
		return nil, err
	}
	p := &program{image: module}
	if module != nil {
		if module.Format == image.PTX {
			if p.ptx, err = loadPTX(d, index, module.Data); err != nil {
				return nil, err
			}
		}
		module.Data = nil // it may be the caller's
	}
	p.open(d, &d.machine.programs)
	return p, nil
}

// choose returns the first image that the simulator can run, which is nil for Image.
// Failing that it returns the first machine code, whose kernels Go functions can stand in for.
func choose(images [][]byte) (index int, chosen *image.Module, err error) {
	var misfits []string
	for i, data := range images {
		if string(data) == goImage {
			return i, nil, nil
		}
		switch module, err := image.SelectWithin(data, "", syntax.MaxTextSize); {
		case errors.Is(err, image.ErrNoFit):
			misfits = append(misfits, fmt.Sprintf("image %d: %v", i, err))
		case err != nil:
			return 0, nil, damaged(i, err)
		case module.Format == image.PTX:
			return i, module, nil
		case chosen == nil:
			index, chosen = i, module
		}
	}
	if chosen == nil {
		return 0, nil, driver.Errorf(driver.ErrInvalidBinary, "%s", strings.Join(misfits, "; "))
	}
	return index, chosen, nil
}

func damaged(index int, cause error) error {
	return &driver.Error{Result: driver.ErrProgramBuildFailure, Detail: fmt.Sprintf("image %d is damaged", index), BuildLog: cause.Error()}
}

func (p *program) Kernel(name string) (driver.Kernel, error) {
	if err := p.device.enterWorking(driver.OpProgramKernel); err != nil {
		return nil, err
	}
	k := &kernel{device: p.device, name: name, code: p.device.machine.kernels[name]}
	k.info.MaxGroupSize = p.device.info.MaxGroupSize
	declared, found := p.declaration(name)
	var err error
	switch {
	case p.image == nil && k.code != nil:
		k.info.Params = k.code.params
	case !found:
		err = driver.Errorf(driver.ErrInvalidKernelName, "the image has no kernel %q", name)
	case k.code != nil:
		err = k.standIn(declared)
	case p.ptx != nil:
		err = k.decode(p.ptx, declared)
	default:
		err = p.notPTX(fmt.Sprintf("kernel %q has no Go function: build PTX too, or supply one with null.Kernel", name))
	}
	if err != nil {
		return nil, err
	}
	k.info.MaxGroupSize = min(k.info.MaxGroupSize, cmp.Or(declared.MaxGroupSize, k.info.MaxGroupSize))
	k.info.RequiredGroupSize = declared.RequiredGroupSize
	return k, nil
}

var _ driver.ListingProgram = (*program)(nil)

func (p *program) Kernels() []string {
	if p.image == nil {
		return slices.Collect(maps.Keys(p.device.machine.kernels))
	}
	return image.Names(p.image.Kernels)
}

func (p *program) declaration(name string) (image.Kernel, bool) {
	if p.image != nil {
		byName := func(k image.Kernel, name string) int { return strings.Compare(k.Name, name) }
		if i, found := slices.BinarySearchFunc(p.image.Kernels, name, byName); found {
			return p.image.Kernels[i], true
		}
	}
	return image.Kernel{}, false
}

func (p *program) notPTX(consequence string) error {
	return driver.Errorf(driver.ErrUnsupportedFeature, "the simulator runs PTX, the image is a %v, and %s", p.image.Format, consequence)
}

func (p *program) Global(name string) (driver.Span, error) {
	if err := p.device.enterWorking(driver.OpProgramGlobal); err != nil {
		return driver.Span{}, err
	}
	switch {
	case p.ptx != nil:
		return p.ptx.variable(name)
	case p.image != nil:
		return driver.Span{}, p.notPTX("its variables are not loaded")
	default:
		return driver.Span{}, driver.Errorf(driver.ErrInvalidValue, "the image has no variable %q", name)
	}
}

func (p *program) Close() error {
	if p.ptx != nil {
		p.ptx.unload()
	}
	return p.close(driver.OpProgramClose)
}

// A kernel is a Go function if one has its name, and PTX otherwise.
type kernel struct {
	device *device
	name   string
	code   *goKernel
	ptx    *vm.Kernel
	info   driver.KernelInfo
}

func (k *kernel) Info() driver.KernelInfo {
	info := k.info
	info.Params = slices.Clone(info.Params)
	return info
}

// takesFloat reports whether a parameter is known to be a floating-point number.
func (k *kernel) takesFloat(param int) bool {
	if k.ptx != nil {
		return k.ptx.TakesFloat(param)
	}
	kind := k.code.function.Type().In(param + 1).Kind()
	return kind == reflect.Float32 || kind == reflect.Float64
}

// standIn checks that the Go function matches a kernel of an image, and takes on its layout.
func (k *kernel) standIn(declared image.Kernel) error {
	disagrees := func(format string, args ...any) error {
		return driver.Errorf(driver.ErrInvalidKernelArgs,
			"the Go function for kernel %q disagrees with the image: %s", k.name, fmt.Sprintf(format, args...))
	}
	k.info.Params = slices.Clone(k.code.params)
	if len(k.info.Params) != len(declared.Params) {
		return disagrees("it has %d parameters, not %d", len(k.info.Params), len(declared.Params))
	}
	for i, want := range declared.Params {
		have := &k.info.Params[i]
		switch {
		case have.Size != want.Size:
			return disagrees("parameter %d has %d bytes, not %d", i, have.Size, want.Size)
		case have.Kind == driver.ParamValue && want.Kind == image.KindPointer:
			return disagrees("parameter %d is a value, not a pointer", i)
		case have.Kind == driver.ParamPointer && want.Kind == image.KindValue:
			return disagrees("parameter %d is a pointer, not a value", i)
		}
		have.Offset = want.Offset // C aligns a float4 further than Go can align any type
	}
	return nil
}

// A launch is a kernel with its range and its own copy of its arguments.
type launch struct {
	device *device
	kernel *kernel
	grid   driver.Grid
	packed []byte
}

func newLaunch(d *device, k *kernel, grid driver.Grid, args []byte) *launch {
	return &launch{device: d, kernel: k, grid: grid, packed: slices.Clone(args)}
}

// run runs the kernel. It may be called many times, even at once, as a graph is replayed.
func (l *launch) run(ctx context.Context, checked *sanitizer.Command) error {
	if l.kernel.ptx != nil {
		return l.runPTX(ctx, checked)
	}
	if l.grid.Cooperative {
		return l.runGoTogether(ctx, checked)
	}
	return (&goLaunch{launch: l, end: volume(l.grid.Groups)}).run(ctx, checked)
}

// argument returns the bytes that the launch has for a parameter.
func (l *launch) argument(param driver.Param) []byte { return l.packed[param.Offset:][:param.Size] }
