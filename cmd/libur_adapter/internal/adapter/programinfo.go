package adapter

import (
	"slices"
	"strings"

	"github.com/urgo-project/urgo/cmd/libur_adapter/internal/abi"
	"github.com/urgo-project/urgo/internal/image"
)

func programGetBuildInfo(p *program, d *device, property abi.ProgramBuildInfo) (any, error) {
	b, err := p.buildOn(d)
	return map[abi.ProgramBuildInfo]any{
		abi.ProgramBuildInfoStatus:     b.status,
		abi.ProgramBuildInfoOptions:    b.options,
		abi.ProgramBuildInfoLog:        b.log,
		abi.ProgramBuildInfoBinaryType: b.kind,
	}[property], err
}

func programGetInfo(p *program, property abi.ProgramInfo) (any, error) {
	if property == abi.ProgramInfoNumKernels || property == abi.ProgramInfoKernelNames {
		names, err := p.kernelNames()
		if property == abi.ProgramInfoNumKernels {
			return len(names), err
		}
		return strings.Join(names, ";"), err
	}
	// Images that a link has gathered make no one binary, and so they have the size 0.
	var images binaries
	var sizes []int
	for _, d := range p.devices {
		data := only(len(p.builds[d].images) == 1, p.builds[d].images[0])
		images, sizes = append(images, data), append(sizes, len(data))
	}
	return choose(property, map[abi.ProgramInfo]any{
		abi.ProgramInfoReferenceCount: p.references(),
		abi.ProgramInfoContext:        p.context.handle(),
		abi.ProgramInfoNumDevices:     len(p.devices),
		abi.ProgramInfoDevices:        handles(p.devices),
		abi.ProgramInfoIL:             []byte{},
		abi.ProgramInfoBinarySizes:    sizes,
		abi.ProgramInfoBinaries:       images,
	})
}

// kernelNames leaves out the twin that each kernel has for a global offset.
func (p *program) kernelNames() (names []string, err error) {
	d := p.devices[0]
	for _, data := range p.builds[d].images {
		module, err := image.Select(data, only(!d.info.Simulated, d.info.Architecture))
		if err != nil {
			return nil, fail(abi.ErrInvalidProgram, "%v", err)
		}
		for _, k := range module.Kernels {
			names = append(names, k.Name)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return strings.HasSuffix(name, offsetSuffix) }), nil
}
