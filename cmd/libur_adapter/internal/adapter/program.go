package adapter

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"sync"

	"github.com/urgo-project/urgo/cmd/libur_adapter/internal/abi"
	"github.com/urgo-project/urgo/internal/image"
	"github.com/urgo-project/urgo/internal/raw"
	"github.com/urgo-project/urgo/ur"
)

type program struct {
	object
	context  *context
	devices  []*device
	metadata metadata

	mu     sync.Mutex
	builds map[*device]*build
	flaws  map[string]groupFlaw // by the kernel's name
}

// A build is a program on one device. It has several images only after a link.
type build struct {
	images       [][]byte
	loaded       []*ur.Program
	status       abi.ProgramBuildStatus
	kind         abi.ProgramBinaryType
	options, log string
}

func programCreateWithIL(_ *context, il uintptr, size int, _ *abi.ProgramProperties, _ *abi.Handle) error {
	if !bytes.HasPrefix(raw.Bytes(il, min(size, 4)), []byte{0x03, 0x02, 0x23, 0x07}) {
		return fail(abi.ErrInvalidBinary, "the code is not SPIR-V")
	}
	return fail(abi.ErrCompilerNotAvailable, "these devices do not compile SPIR-V; use -fsycl-targets")
}

func programCreateWithBinary(c *context, devices []*device, sizes []abi.Size, images []uintptr, properties *abi.ProgramProperties, out *abi.Handle) error {
	p := &program{context: c, metadata: readMetadata(properties), builds: map[*device]*build{}, flaws: map[string]groupFlaw{}}
	for i, d := range devices {
		switch err := c.has(d); {
		case err != nil:
			return err
		case images[i] == 0:
			return fail(abi.ErrInvalidNullPointer, "binary %d is null", i)
		case sizes[i] > image.MaxImageSize || image.Detect(raw.Bytes(images[i], sizes[i].Int())) == image.Unknown:
			return fail(abi.ErrInvalidBinary, "binary %d is no image for an NVIDIA or AMD device", i)
		}
		p.add(d, bytes.Clone(raw.Bytes(images[i], sizes[i].Int())))
	}
	p.publish(out)
	return nil
}

func (p *program) add(d *device, images ...[]byte) {
	if p.builds[d] == nil {
		p.devices = append(p.devices, d)
	}
	p.builds[d] = &build{images: images}
}

func (p *program) publish(out *abi.Handle) {
	p.context.retain()
	*out = p.context.adapter.publish(p, abi.KindProgram)
}

func (p *program) end() (err error) {
	for _, b := range p.builds {
		err = errors.Join(err, b.unload())
	}
	return errors.Join(err, release(p.context))
}

func (b *build) unload() (err error) {
	for _, loaded := range b.loaded {
		err = errors.Join(err, loaded.Close())
	}
	b.loaded = nil
	return err
}

func programBuild(_ *context, p *program, options string) error {
	return programBuildExp(p, p.devices, options)
}

func programCompile(_ *context, p *program, options string) error {
	return programCompileExp(p, p.devices, options)
}

func programLink(c *context, parts []*program, options string, out *abi.Handle) error {
	return programLinkExp(c, parts[0].devices, parts, options, out)
}

func programBuildExp(p *program, devices []*device, options string) error {
	return p.build(devices, options, abi.ProgramBinaryTypeExecutable, abi.ErrProgramBuildFailure)
}

// programCompileExp loads the images too, which is the only way to find their errors.
func programCompileExp(p *program, devices []*device, options string) error {
	return p.build(devices, options, abi.ProgramBinaryTypeCompiledObject, abi.ErrProgramBuildFailure)
}

// programLinkExp gathers images that are each complete. It resolves no symbol between them.
func programLinkExp(c *context, devices []*device, parts []*program, options string, out *abi.Handle) error {
	*out = 0
	p := &program{context: c, metadata: metadata{}, builds: map[*device]*build{}, flaws: map[string]groupFlaw{}}
	for _, d := range devices {
		var images [][]byte
		for _, part := range parts {
			if part.context != c || part.builds[d] == nil {
				return fail(abi.ErrInvalidProgram, "a program is not for this context and %v", d.impl)
			}
			images = append(images, part.builds[d].images...)
			maps.Copy(p.metadata, part.metadata)
		}
		p.add(d, images...)
	}
	p.publish(out) // even a failed one, for its log
	return p.build(devices, options, abi.ProgramBinaryTypeExecutable, abi.ErrProgramLinkFailure)
}

func (p *program) build(devices []*device, options string, kind abi.ProgramBinaryType, failure abi.Result) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, d := range devices {
		b := p.builds[d]
		if b == nil {
			return errNoBinary(d)
		}
		b.options = options
		for _, data := range b.images[len(b.loaded):] {
			loaded, err := p.load(d, data)
			if err != nil {
				b.status, b.log = abi.ProgramBuildStatusError, "urgo: "+err.Error()
				return cmp.Or(recode(recode(err, ur.ErrProgramBuildFailure, failure), ur.ErrInvalidBinary, failure), b.unload())
			}
			b.loaded = append(b.loaded, loaded)
		}
		b.status, b.kind, b.log = abi.ProgramBuildStatusSuccess, kind, ""
	}
	return nil
}

func (p *program) load(d *device, data []byte) (*ur.Program, error) {
	if mended := p.mend(data); mended != nil {
		// A driver that is too old for the PTX still runs the image's other kernels, from their machine code.
		if loaded, err := p.context.impl.LoadProgramOn(d.impl, mended); err == nil {
			return loaded, nil
		}
	}
	return p.context.impl.LoadProgramOn(d.impl, data)
}

func errNoBinary(d *device) error {
	return fail(abi.ErrInvalidDevice, "the program has no binary for %v", d.impl)
}

// buildOn returns a copy of the state on one device.
func (p *program) buildOn(d *device) (build, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.builds[d] == nil {
		return build{}, errNoBinary(d)
	}
	return *p.builds[d], nil
}

var errNotBuilt = fail(abi.ErrInvalidProgramExecutable, "the program has not been built")

// search asks each image on a device in turn.
func search[T any](p *program, d *device, find func(*ur.Program) (T, error)) (found T, err error) {
	b, err := p.buildOn(d)
	if err != nil {
		return found, err
	}
	err = errNotBuilt
	for _, loaded := range b.loaded {
		// Only a name that an image lacks is worth asking the next one for.
		if found, err = find(loaded); !errors.Is(err, ur.ErrInvalidKernelName) && !errors.Is(err, ur.ErrInvalidValue) {
			break
		}
	}
	return found, err
}

func (p *program) kernel(d *device, name string) (*ur.Kernel, error) {
	k, err := search(p, d, func(loaded *ur.Program) (*ur.Kernel, error) { return loaded.Kernel(name) })
	return k, spellOutRefusal(err)
}

// spellOutRefusal is for code that a device will not run. The simulator names the instruction and its line.
func spellOutRefusal(err error) error {
	if errors.Is(err, ur.ErrUnsupportedFeature) || errors.Is(err, ur.ErrOutOfResources) {
		return spellOut(err)
	}
	return err
}

// programGetNativeHandle builds the program if need be, since the driver has no module before that.
func programGetNativeHandle(p *program, out *uintptr) error {
	d := p.devices[0]
	if b, _ := p.buildOn(d); b.loaded == nil {
		if err := programBuildExp(p, p.devices[:1], b.options); err != nil {
			return err
		}
	}
	return deliver(out)(search(p, d, func(loaded *ur.Program) (uintptr, error) { return loaded.Native(d.impl) }))
}

// programGetFunctionPointer gives the driver's handle of a kernel.
func programGetFunctionPointer(d *device, p *program, name string, out *uintptr) error {
	k, err := p.kernel(d, name)
	if err != nil {
		return err
	}
	return recode(deliver(out)(k.Native(d.impl)), ur.ErrUnsupportedFeature, abi.ErrFunctionAddressNotAvailable)
}
