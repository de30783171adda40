package conformance

import (
	"context"
	"os"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/adapters/null"
	"github.com/urgo-project/urgo/ur"
)

// state is the condition of a sample handle.
type state int

const (
	valid state = iota
	closed
	foreign // of another context; for a device, of another runtime
)

const sampleSize = 64

// samples supplies the handles of the generated calls. Each is made on first use,
// so that a call is skipped only for a capability that its own arguments need.
type samples struct {
	ctx   context.Context
	r     *rig
	other *ur.Device
	made  map[sampleKey]any
}

type sampleKey struct {
	object string
	state  state
}

// newSamples works on the first device of r. The other device may be nil.
func newSamples(r *rig, other *ur.Device) *samples {
	return &samples{ctx: r.ctx, r: r, other: other, made: map[sampleKey]any{}}
}

// sample returns the one handle of an object in a state.
func sample[T any](s *samples, object string, st state, create func(*rig) T, destroy func(T) error) T {
	GinkgoHelper()
	key := sampleKey{object, st}
	if handle, ok := s.made[key]; ok {
		return handle.(T)
	}
	r := s.r
	if st == foreign {
		r = r.on(r.d)
	}
	handle := create(r)
	if st == closed {
		Expect(destroy(handle)).To(Succeed())
	}
	s.made[key] = handle
	return handle
}

func (s *samples) runtime(st state) *ur.Runtime {
	if st == valid {
		return s.r.rt
	}
	return sample(s, "runtime", st, func(r *rig) *ur.Runtime { return r.fresh().rt }, (*ur.Runtime).Close)
}

func (s *samples) device(st state) *ur.Device {
	if st == valid {
		return s.r.d
	}
	var owner *ur.Runtime
	return sample(s, "device", st, func(r *rig) *ur.Device {
		l := r.fresh()
		owner = l.rt
		return l.device(r.d)
	}, func(*ur.Device) error { return owner.Close() })
}

func (s *samples) otherDevice() *ur.Device { return s.other }

func (s *samples) context(st state) *ur.Context {
	if st == valid {
		return s.r.c
	}
	return sample(s, "context", st, func(r *rig) *ur.Context { return r.on(r.d).c }, (*ur.Context).Close)
}

func (s *samples) queue(st state) *ur.Queue {
	return sample(s, "queue", st, func(r *rig) *ur.Queue { return r.newQueue(r.d) }, (*ur.Queue).Close)
}

func (s *samples) event(st state) *ur.Event {
	return sample(s, "event", st, func(r *rig) *ur.Event { return r.record(r.q) }, (*ur.Event).Close)
}

func (s *samples) program(st state) *ur.Program {
	return sample(s, "program", st, (*rig).load, (*ur.Program).Close)
}

func (s *samples) kernel(st state) *ur.Kernel {
	var owner *ur.Program
	return sample(s, "kernel", st, func(r *rig) *ur.Kernel {
		owner = r.load()
		return must(owner.Kernel("nop"))
	}, func(*ur.Kernel) error { return owner.Close() })
}

func (s *samples) memory(st state) ur.Memory { return s.allocation(ur.MemoryDevice, st) }

func (s *samples) memoryOf(kind ur.MemoryKind) ur.Memory { return s.allocation(kind, valid) }

func (s *samples) allocation(kind ur.MemoryKind, st state) ur.Memory {
	return sample(s, kind.String()+" memory", st, func(r *rig) ur.Memory { return r.alloc(kind, r.d, sampleSize, ur.AllocExportable) }, ur.Memory.Free)
}

func (s *samples) physicalMemory(st state) *ur.PhysicalMemory {
	return sample(s, "physical memory", st, func(r *rig) *ur.PhysicalMemory { return r.physical(r.d, 1) }, (*ur.PhysicalMemory).Close)
}

func (s *samples) commandBuffer(st state) *ur.CommandBuffer {
	return sample(s, "command buffer", st, func(r *rig) *ur.CommandBuffer { return r.commands(r.d) }, (*ur.CommandBuffer).Close)
}

func (s *samples) file() *os.File { return s.r.keepFile(must(os.Open(os.DevNull))) }

func (s *samples) pages() []byte { return s.r.pages(sampleSize) }

// ipcHandle is well formed. Where the device can make none, a simulated one stands in.
func (s *samples) ipcHandle() ur.IPCHandle {
	r := s.r
	if !r.d.Supports(ur.CapabilityIPC) {
		l := r.another(ur.Config{}, renamedAdapter{null.New(), r.adapter.Info().Name})
		r = l.on(l.rt.Devices()[0])
	}
	return r.exportable(r.d).offer().Handle
}

func (s *samples) nativeQueue() uintptr { return s.native(s.r.q.Native) }

func (s *samples) nativeEvent() uintptr { return s.native(s.event(valid).Native) }

// native returns a real handle wherever a driver could get to see it.
func (s *samples) native(handle func() (uintptr, error)) uintptr {
	if !s.r.d.Supports(ur.CapabilityNativeHandles) {
		return 1
	}
	return must(handle())
}

// outcome returns the error among a call's results, and closes any file among them.
func outcome(results ...any) error {
	if file, ok := results[0].(*os.File); ok && file != nil {
		_ = file.Close()
	}
	err, _ := results[len(results)-1].(error)
	return err
}
