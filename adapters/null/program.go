package null

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/urgo-project/urgo/internal/image"
	"github.com/urgo-project/urgo/ur/driver"
)

const goImage = "urgo null image: the Go kernels\n"

// Image returns a program image that holds just the kernels given with [Kernel].
// It fits no real device.
func Image() []byte { return []byte(goImage) }

type program struct {
	object
	// declared holds the kernels of a GPU image. It is nil for Image.
	declared map[string]image.Kernel
}

func (d *device) LoadProgram(images [][]byte) (driver.Program, error) {
	if err := d.enterWorking(driver.OpProgramDeviceLoadProgram); err != nil {
		return nil, err
	}
	var misfits []string
	for i, data := range images {
		declared, err := declaredKernels(data)
		switch {
		case errors.Is(err, image.ErrNoFit):
			misfits = append(misfits, fmt.Sprintf("image %d: %v", i, err))
		case err != nil:
			return nil, &driver.Error{Result: driver.ErrProgramBuildFailure, Detail: fmt.Sprintf("image %d is damaged", i), BuildLog: err.Error()}
		default:
			p := &program{declared: declared}
			p.open(d, &d.machine.programs)
			return p, nil
		}
	}
	return nil, driver.Errorf(driver.ErrInvalidBinary, "%s", strings.Join(misfits, "; "))
}

func declaredKernels(data []byte) (map[string]image.Kernel, error) {
	if string(data) == goImage {
		return nil, nil
	}
	module, err := image.Select(data, "")
	if err != nil {
		return nil, err
	}
	declared := make(map[string]image.Kernel, len(module.Kernels))
	for _, k := range module.Kernels {
		declared[k.Name] = k
	}
	return declared, nil
}

func (p *program) Kernel(name string) (driver.Kernel, error) {
	if err := p.device.enterWorking(driver.OpProgramKernel); err != nil {
		return nil, err
	}
	code := p.device.machine.kernels[name]
	declaration, isDeclared := p.declared[name]
	switch {
	case !isDeclared && (p.declared != nil || code == nil):
		return nil, driver.Errorf(driver.ErrInvalidKernelName, "the image has no kernel %q", name)
	case code == nil:
		return nil, driver.Errorf(driver.ErrUnsupportedFeature,
			"the simulator does not run GPU code, and kernel %q has no Go function: supply one with null.Kernel", name)
	}
	k := &kernel{name: name, code: code, info: driver.KernelInfo{
		Params:       slices.Clone(code.params),
		MaxGroupSize: p.device.info.MaxGroupSize,
	}}
	if isDeclared {
		if err := k.standIn(declaration); err != nil {
			return nil, driver.Errorf(driver.ErrInvalidKernelArgs, "the Go function for kernel %q disagrees with the image: %v", name, err)
		}
	}
	return k, nil
}

func (p *program) Global(name string) (driver.Span, error) {
	if err := p.device.enterWorking(driver.OpProgramGlobal); err != nil {
		return driver.Span{}, err
	}
	return driver.Span{}, driver.Errorf(driver.ErrUnsupportedFeature, "the simulator does not load variables, so it has no %q", name)
}

func (p *program) Close() error { return p.close(driver.OpProgramClose) }

type kernel struct {
	name string
	code *goKernel
	info driver.KernelInfo
}

func (k *kernel) Info() driver.KernelInfo {
	info := k.info
	info.Params = slices.Clone(info.Params)
	return info
}

// standIn checks that the kernel matches one of an image, and takes on its limits.
func (k *kernel) standIn(declared image.Kernel) error {
	if len(k.info.Params) != len(declared.Params) {
		return fmt.Errorf("it has %d parameters, not %d", len(k.info.Params), len(declared.Params))
	}
	for i, want := range declared.Params {
		have := &k.info.Params[i]
		switch {
		case have.Size != want.Size:
			return fmt.Errorf("parameter %d has %d bytes, not %d", i, have.Size, want.Size)
		case have.Kind == driver.ParamValue && want.Kind == image.KindPointer:
			return fmt.Errorf("parameter %d is a value, not a pointer", i)
		case have.Kind == driver.ParamPointer && want.Kind == image.KindValue:
			return fmt.Errorf("parameter %d is a pointer, not a value", i)
		}
		have.Offset = want.Offset // C aligns a float4 further than Go can align any type
	}
	k.info.MaxGroupSize = min(k.info.MaxGroupSize, cmp.Or(declared.MaxGroupSize, k.info.MaxGroupSize))
	k.info.RequiredGroupSize = declared.RequiredGroupSize
	return nil
}
