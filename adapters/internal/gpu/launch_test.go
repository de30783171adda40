package gpu_test

import (
	"context"
	"encoding/binary"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/internal/kernels"
	"github.com/urgo-project/urgo/internal/testing/standin"
	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/ur"
	"github.com/urgo-project/urgo/ur/driver"
)

var oneItem = driver.Grid{Groups: [3]int{1, 1, 1}, GroupSize: [3]int{1, 1, 1}}

// hotPaths returns the calls on which speed depends.
func hotPaths(t testing.TB, v standin.Version) (*standin.Library, map[string]func() error) {
	lib, d := startRaw(t, standin.Config{Version: v, Lag: time.Nanosecond})
	q, event := Must(d.NewQueue()).(driver.LaunchQueue), Must(d.NewEvent(false))
	nop, args := Must(Must(d.LoadProgram(kernels.Images())).Kernel("nop")), make([]byte, 16)
	Check(q.Record(event))
	return lib, map[string]func() error{
		"launch":            func() error { return q.Launch(nop, oneItem, args) },
		"record":            func() error { return q.Record(event) },
		"wait for":          func() error { return q.WaitFor(event) },
		"query":             func() error { return ErrOf(event.Done()) },
		"finish":            func() error { return q.Finish(context.Background()) },
		"cancelable wait":   func() error { return event.Wait(t.Context()) },
		"cancelable finish": func() error { return q.Finish(t.Context()) },
	}
}

func TestHotPathsAllocateNothing(t *testing.T) {
	if raceEnabled {
		t.Skip("the race detector empties sync.Pool at random")
	}
	each(t, ends, func(t *testing.T, v standin.Version) {
		_, paths := hotPaths(t, v)
		for name, call := range paths {
			NewWithT(t).Expect(testing.AllocsPerRun(200, func() { Check(call()) })).To(BeZero(), name)
		}
	})
}

func TestHotPathsNeedNoContextFromCUDA12(t *testing.T) {
	each(t, []standin.Version{standin.CUDA120, standin.CUDA130}, func(t *testing.T, v standin.Version) {
		lib, paths := hotPaths(t, v)
		want := func(count int, names ...string) {
			for _, name := range names {
				before := lib.Calls(standin.AnySymbol)
				Check(paths[name]())
				NewWithT(t).Expect(lib.Calls(standin.AnySymbol)-before).To(Equal(count), name)
			}
		}
		want(1, "launch", "record", "wait for")
		Check(paths["finish"]())
		want(3, "query", "finish", "cancelable wait", "cancelable finish") // two set and restore the capture mode
	})
}

func TestADriverThatWantsAContextAfterAllGetsIt(t *testing.T) {
	g := NewWithT(t)
	const invalidValue, invalidContext, invalidHandle, contextDestroyed = 1, 201, 400, 709
	for _, code := range []int{invalidValue, invalidContext, invalidHandle, contextDestroyed} {
		lib, paths := hotPaths(t, standin.CUDA130)
		pushes := lib.Calls("cuCtxPushCurrent_v2")
		lib.Fail("cuLaunchKernel", 1, code)
		Check(paths["launch"]())
		g.Expect(lib.Calls("cuLaunchKernel")).To(Equal(2), "code %v", code)
		g.Expect(lib.Calls("cuCtxPushCurrent_v2")).To(Equal(pushes+1), "code %v", code)
	}
}

func TestLaunchesAndGraphsCarryTheSameShapeAndBytes(t *testing.T) {
	each(t, newest, func(t *testing.T, v standin.Version) {
		lib, d := startRaw(t, standin.Config{Version: v})
		q, nop := Must(d.NewQueue()).(driver.LaunchQueue), Must(Must(d.LoadProgram(kernels.Images())).Kernel("nop"))
		command := driver.Command{Kind: driver.CommandLaunch, Kernel: nop, Args: make([]byte, 16)}
		command.Grid = driver.Grid{Groups: [3]int{2, 3, 4}, GroupSize: [3]int{7, 6, 5}, LocalMemory: 128}
		var graph driver.Graph
		for i, submit := range []func() error{
			func() error { return q.Launch(nop, command.Grid, command.Args) },
			func() (err error) { graph, err = d.NewGraph([]driver.Command{command}); return err },
			func() error { return graph.Update(0, command) },
		} {
			binary.LittleEndian.PutUint64(command.Args[8:], 0x0102030405060708<<i)
			Check(submit())
			shape := standin.Shape{Groups: [3]uint32{2, 3, 4}, Group: [3]uint32{7, 6, 5}, LocalBytes: 128}
			NewWithT(t).Expect(lib.LastLaunch()).To(Equal((standin.Launch{Kernel: "nop", Shape: shape, Arguments: command.Args})), "i %v", i)
		}
	})
}

func TestHIPRefusesMoreItemsThanAnAxisCounts(t *testing.T) {
	g := NewWithT(t)
	lib, d := startRaw(t, standin.Config{Version: standin.ROCm72})
	nop := Must(Must(d.LoadProgram(kernels.Images())).Kernel("nop"))
	grid, args := driver.Grid{Groups: [3]int{1 << 22, 1, 1}, GroupSize: [3]int{1024, 1, 1}}, make([]byte, 16)
	g.Expect(Must(d.NewQueue()).(driver.LaunchQueue).Launch(nop, grid, args)).To(MatchError(ur.ErrInvalidGlobalWorkSize))
	g.Expect(ErrOf(d.NewGraph([]driver.Command{{Kind: driver.CommandLaunch, Kernel: nop, Grid: grid, Args: args}}))).To(MatchError(ur.ErrInvalidGlobalWorkSize))
	g.Expect(lib.Calls("hipModuleLaunchKernel")+lib.Calls("hipGraphAddKernelNode")).To(BeZero(), "the launch reached the driver")
}

func TestAFailedBuildGivesTheCompilersLog(t *testing.T) {
	each(t, standin.Versions(standin.CUDA), func(t *testing.T, v standin.Version) {
		m := start(t, standin.Config{Version: v})
		_, err := m.LoadProgram([]byte(".version 99.9\n.target sm_60\n.address_size 64\n.visible .entry nop() { ret; }\n"))
		NewWithT(t).Expect(err).To(FailWith(ur.ErrProgramBuildFailure, "cuModuleLoadDataEx", "99.9"))
	})
}

func TestAFaultStaysWithItsDevice(t *testing.T) {
	each(t, newest, func(t *testing.T, v standin.Version) {
		g := NewWithT(t)
		rt := Must(ur.Open(adapterFor(v, standin.Build(t, standin.Config{Version: v, Devices: 2}).Path)))
		defer rt.Close()
		devices := rt.Devices()
		broken, sound := &machine{Context: Must(rt.NewContext(devices[0]))}, &machine{Context: Must(rt.NewContext(devices[1]))}
		q := Must(broken.NewQueue(devices[0]))
		Check(q.Launch(broken.kernel("scale"), ur.Range(1), ur.Addr(0), ur.Val(float32(2)), ur.Val(int32(1))))
		g.Expect(q.Finish(t.Context())).To(FailWith(ur.ErrDeviceFault, pick(v, "CUDA_ERROR_ILLEGAL_ADDRESS", "hipErrorIllegalAddress")))
		g.Expect(ErrOf(broken.AllocDevice(devices[0], 64, ur.AllocUnpooled))).To(MatchError(ur.ErrDeviceFault))
		Check(sound.scaleOn(t, sound.kernel("scale"), devices[1], 2))
	})
}

func BenchmarkHotPaths(b *testing.B) {
	for _, v := range newest {
		_, paths := hotPaths(b, v)
		for _, name := range []string{"query", "cancelable finish", "launch", "record"} {
			b.Run(v.Name+"/"+name, func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					Check(paths[name]())
				}
				Check(paths["finish"]())
			})
		}
	}
}
