package standin_test

import (
	"bytes"
	"encoding/binary"
	"os"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/internal/image"
	"github.com/urgo-project/urgo/internal/kernels"
	"github.com/urgo-project/urgo/internal/testing/standin"
	. "github.com/urgo-project/urgo/internal/testing/terse"
)

func TestEveryKernelHasATwinWithItsParameters(t *testing.T) {
	d := start(t, standin.Config{Version: standin.CUDA130})
	module, err := image.Select(kernels.PTX(), "sm_80")
	Check(err)
	for _, k := range module.Kernels {
		f := d.kernel(k.Name)
		var got [2]int
		for i, p := range k.Params {
			d.ok("cuFuncGetParamInfo", f, i, &got[0], &got[1])
			equal(t, k.Name, got, [2]int{p.Offset, p.Size})
		}
		d.want(invalidValue, "cuFuncGetParamInfo", f, len(k.Params), &got[0], &got[1])
	}
}

func TestImagesMustFit(t *testing.T) {
	const noBinary, invalidImage, invalidPTX = 209, 200, 218
	ptx := append(kernels.PTX(), 0)
	hip := start(t, standin.Config{Version: standin.ROCm52, Archs: []string{"gfx803"}})
	hip.want(noBinary, "ModuleLoadData", new(uintptr), kernels.AMD())
	hip.want(invalidImage, "ModuleLoadData", new(uintptr), ptx)

	cuda := start(t, standin.Config{Version: standin.CUDA112})
	cuda.want(222, "ModuleLoadData", new(uintptr), ".version 8.0\n.target sm_80\n")
	cuda.want(notFound, "ModuleGetFunction", new(uintptr), cuda.module(ptx), "absent")
	log := make([]byte, 200)
	cuda.want(invalidPTX, "cuModuleLoadDataEx", new(uintptr), ".version 7.0\n.target sm_80\n.bogus", 2, []int32{5, 6}, []uintptr{address(log), 200})
	NewWithT(t).Expect(bytes.Contains(log, []byte("line 3"))).To(BeTrue(), "the log is %q", log)
}

func TestGlobalOfTheTestImages(t *testing.T) {
	each(t, newest, func(t *testing.T, v standin.Version) {
		d := start(t, standin.Config{Version: v})
		module := d.module(pick(d, kernels.PTX(), kernels.AMD()))
		d.wantWords(get[uintptr](d, "ModuleGetGlobal", new(int), module, "primes"), 2, 3, 5, 7)
	})
}

func TestGlobalsInPTX(t *testing.T) {
	d := start(t, standin.Config{Version: standin.CUDA130})
	module := d.module([]byte(`.version 7.0
.target sm_60
.visible .global .align 4 .u32 words[3] = {1, -2};
.visible .global .align 4 .b8 bytes[4] = {3, 1, 0, 0};
.global .f32 one = 0f3F800000;
.global .u32 zero;`))
	for name, want := range map[string][]uint32{"words": {1, 1<<32 - 2, 0}, "bytes": {259}, "one": {0x3f800000}, "zero": {0}} {
		var size int
		p := get[uintptr](d, "ModuleGetGlobal", &size, module, name)
		equal(t, name, size, 4*len(want))
		d.wantWords(p, want...)
		d.want(invalidValue, "cuMemFree_v2", p)
	}
	d.want(notFound, "ModuleGetGlobal", new(uintptr), new(int), module, "absent")
	d.ok("ModuleUnload", module)
	equal(t, "live", d.Live(), standin.Live{Contexts: 1})
}

func TestOnlyTheTestKernelsRun(t *testing.T) {
	cubin, err := os.ReadFile("../../image/testdata/cuda13-sm_90.cubin")
	Check(err)
	d := start(t, standin.Config{Version: standin.CUDA130, Archs: []string{"sm_90"}})
	f := get[uintptr](d, "ModuleGetFunction", d.module(cubin), "empty")
	d.want(notSupported, launchKernel, f, 1, 1, 1, 1, 1, 1, 0, nil, nil, nil)
}

func TestADeclaredKernelTakesItsArguments(t *testing.T) {
	d := start(t, standin.Config{Version: standin.CUDA130})
	d.Call("standin_declare", "other", []uint64{4, 8, 0})
	module := d.module([]byte(".version 7.0\n.target sm_60\n.visible .entry an_other_kernel(.param .u32 a, .param .u64 b)\n{\nret;\n}\n"))
	d.launch(get[uintptr](d, "ModuleGetFunction", module, "an_other_kernel"), 0, 1, 5, 7)
	equal(t, "arguments", [16]byte(d.LastLaunch().Arguments), [16]byte{0: 5, 8: 7})
}

func TestArgumentBuffer(t *testing.T) {
	each(t, newest, func(t *testing.T, v standin.Version) {
		d := start(t, standin.Config{Version: v})
		f, x := d.kernel("count"), d.upload(0)
		buffer, size := d.pinned(2), d.pinned(2)
		buffer[0], buffer[1], size[0] = uint32(x), uint32(uint64(x)>>32), 8
		launch := func(code int, end uintptr) {
			t.Helper()
			d.want(code, launchKernel, f, 2, 1, 3, 4, 5, 1, 16, nil, nil, []uintptr{1, address(buffer), 2, address(size), end})
		}
		launch(0, pick[uintptr](d, 0, 3))
		d.wantWords(x, 120)
		got := d.LastLaunch()
		equal(t, "kernel", got.Kernel, "count")
		equal(t, "shape", got.Shape, standin.Shape{Groups: [3]uint32{2, 1, 3}, Group: [3]uint32{4, 5, 1}, LocalBytes: 16})
		equal(t, "arguments", string(got.Arguments), string(binary.LittleEndian.AppendUint64(nil, uint64(x))))

		launch(invalidValue, pick[uintptr](d, 3, 0))
		d.wantViolation("must end with")
		size[0] = 4
		launch(invalidValue, pick[uintptr](d, 0, 3))
		equal(t, "over-reads", len(d.Violations()), pick(d, 0, 1))
	})
}

func TestBadShapesGiveEachVersionsCode(t *testing.T) {
	for v, want := range map[standin.Version][2]int{standin.CUDA130: {1, 1}, standin.ROCm52: {1, 9}, standin.ROCm63: {9, 1}} {
		d := start(t, standin.Config{Version: v})
		f := d.kernel("count")
		d.want(want[0], launchKernel, f, 0, 1, 1, 1, 1, 1, 0, nil, params(0), nil)
		d.want(want[1], launchKernel, f, 1, 1, 1, 64, 32, 1, 0, nil, params(0), nil)
	}
}

func TestLibraryKernelRunsInTheStreamsContext(t *testing.T) {
	d := start(t, standin.Config{Version: standin.CUDA120, Devices: 2})
	library := get[uintptr](d, "cuLibraryLoadData", append(kernels.PTX(), 0), nil, nil, 0, nil, nil, 0)
	kernel := get[uintptr](d, "cuLibraryGetKernel", library, "count")
	bound := get[uintptr](d, "cuKernelGetFunction", kernel)
	d.use(1)
	s, x := d.stream(), d.upload(0)
	d.ok("cuCtxSetCurrent", nil)
	d.want(invalidHandle, launchKernel, bound, 1, 1, 1, 1, 1, 1, 0, s, params(x), nil)
	d.launch(kernel, s, 3, x)
	d.ok("cuLibraryUnload", library)
	d.use(1)
	d.wantWords(x, 3)
	equal(t, "modules and libraries", d.Live().Modules+d.Live().Libraries, 0)
}

// kernelNode returns the parameters of a node that runs one group.
func (d driver) kernelNode(f uintptr, items uint32, args ...uintptr) any {
	type cuda struct {
		f             uintptr
		groups, group [3]uint32
		_             uint32
		params        **uintptr
		_             [3]uintptr
	}
	type hip struct {
		group  [3]uint32
		_, f   uintptr
		groups [3]uint32
		params **uintptr
		_      uint32
	}
	groups, group, list := [3]uint32{1, 1, 1}, [3]uint32{items, 1, 1}, &params(args...)[0]
	return pick[any](d, &cuda{f: f, groups: groups, group: group, params: list}, &hip{f: f, groups: groups, group: group, params: list})
}

func TestGraphReplayAndUpdate(t *testing.T) {
	each(t, standin.Versions(), func(t *testing.T, v standin.Version) {
		d := start(t, standin.Config{Version: v})
		count, copyWords, x := d.kernel("count"), d.kernel("copy_words"), d.upload(0, 0, 0)
		graph := get[uintptr](d, "GraphCreate", 0)
		first := get[uintptr](d, "GraphAddKernelNode", graph, nil, 0, d.kernelNode(count, 5, x))
		second := get[uintptr](d, "GraphAddKernelNode", graph, &first, 1, d.kernelNode(copyWords, 1, x+4, x, 1))
		exec := get[uintptr](d, "GraphInstantiate", graph, nil, nil, 0)

		release := d.hold(0)
		d.ok("GraphLaunch", exec, nil)
		d.ok("GraphExecKernelNodeSetParams", exec, second, d.kernelNode(copyWords, 1, x+8, x, 1))
		d.ok("GraphLaunch", exec, nil)
		release()
		d.wantWords(x, 10, 5, 10) // the update left the queued launch alone

		d.ok("GraphDestroy", graph)
		d.want(invalidValue, "GraphExecKernelNodeSetParams", exec, second, d.kernelNode(count, 1, x))
		d.wantViolation("destroyed graph node")
		d.ok("GraphExecDestroy", exec)
		equal(t, "graphs", d.Live().Graphs+d.Live().ExecutableGraphs, 0)
	})
}
