package null_test

import (
	"runtime"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/adapters/null"
	"github.com/urgo-project/urgo/internal/kernels"
	"github.com/urgo-project/urgo/internal/raw"
	"github.com/urgo-project/urgo/ur/driver"
)

type wordPtr = null.Ptr[uint32]

// runGo launches a Go kernel that takes one pointer.
func runGo(t *testing.T, grid driver.Grid, size int, function func(*null.Item, wordPtr)) (*rig, driver.Span, error) {
	t.Helper()
	r := newRig(t, null.Kernel("k", function))
	x := r.alloc(0, size, 0)
	r.ok(r.queues[0].Launch(got(r.loadImages(0, null.Image()).Kernel("k")), grid, raw.BytesOf([]uintptr{x.Addr})))
	return r, x, r.queues[0].Finish(r.ctx)
}

func TestAGoKernelTakesThePlaceOfPTX(t *testing.T) {
	r := newRig(t, null.Kernel("ptx_bump", func(_ *null.Item, dst, _ wordPtr) { null.AtomicAdd(dst, 100) }), null.Kernel("ptx_tensor", func(*null.Item) {}))
	x := r.alloc(0, 8, 0)
	r.ok(r.runPTX(0, "ptx_bump", 2, x, x))
	r.ok(r.runPTX(0, "ptx_move", 1, part(x, 4, 8), x))
	r.Expect(bytesAt(x)).To(Equal(raw.BytesOf([]uint32{200, 200})))
	r.ok(failure(r.loadImages(0, []byte(wordPTX)).Kernel("ptx_tensor")))
}

func TestAGoKernelStandsInForMachineCode(t *testing.T) {
	type record struct {
		X uint32
		Y uint64
		Z [4]uint32
	}
	var seen []any
	r := newRig(t, null.Kernel("echo_args", func(_ *null.Item, out null.Ptr[uint64], a uint8, b uint16, c uint32, d uint64, e float32, f float64, s record) {
		seen = []any{out.Addr(), a, b, c, d, e, f, s}
	}))
	k := got(r.loadImages(0, kernels.AMD()).Kernel("echo_args"))
	args := make([]byte, 72)
	for i, value := range [][]byte{{0, 1}, {2}, {3}, {4}, {5}, raw.BytesOf([]float32{6}), raw.BytesOf([]float64{7}), raw.BytesOf([]record{{8, 9, [4]uint32{3: 10}}})} {
		copy(args[k.Info().Params[i].Offset:], value)
	}
	r.ok(r.queues[0].Launch(k, oneGroup(1), args))
	clear(args)
	r.ok(r.queues[0].Finish(r.ctx))
	r.Expect(seen).To(Equal([]any{uintptr(256), uint8(2), uint16(3), uint32(4), uint64(5), float32(6), 7.0, record{8, 9, [4]uint32{3: 10}}}))
}

func TestAGoKernelMustMatchTheImage(t *testing.T) {
	for want, function := range map[string]any{
		"it has 1 parameters, not 3":            func(*null.Item, wordPtr) {},
		"parameter 1 has 8 bytes, not 4":        func(*null.Item, wordPtr, float64, int32) {},
		"parameter 0 is a value, not a pointer": func(*null.Item, uint64, float32, int32) {},
	} {
		r := newRig(t, null.Kernel("scale", function))
		r.fails(failure(r.loadImages(0, kernels.AMD()).Kernel("scale")), driver.ErrInvalidKernelArgs, want)
	}
}

func TestOnlySomeFunctionsAreKernels(t *testing.T) {
	for want, function := range map[string]any{
		"a kernel is a function":  42,
		"take a *null.Item first": func(int) {},
		"return nothing":          func(*null.Item) int { return 0 },
		"parameter 0: type []int": func(*null.Item, []int) {},
		"type string holds":       func(*null.Item, null.Ptr[string]) {},
	} {
		NewWithT(t).Expect(null.New(null.Kernel("k", function)).Open()).Error().To(MatchError(ContainSubstring(want)))
	}
}

func TestGoKernelsAgreeWithPTXOnGeometryAndBarriers(t *testing.T) {
	grid := driver.Grid{Groups: [3]int{2, 3, 2}, GroupSize: [3]int{5, 2, 3}}
	const size = 4 * 9 * 12 * 30
	r, x, err := runGo(t, grid, size, func(w *null.Item, out wordPtr) {
		out = out.Add(9 * ((w.GlobalID(2)*w.GlobalSize(1)+w.GlobalID(1))*w.GlobalSize(0) + w.GlobalID(0)))
		for axis := range 3 {
			for i, value := range []int{w.GroupID(axis), w.LocalID(axis), w.GroupSize(axis)} {
				out.Store(3*i+axis, uint32(value))
			}
		}
	})
	r.ok(err)
	y := r.alloc(0, size, 0)
	r.ok(r.queues[0].Launch(got(r.loadImages(0, kernels.PTX()).Kernel("geometry")), grid, raw.BytesOf([]uintptr{y.Addr})))
	r.ok(r.queues[0].Finish(r.ctx))
	r.Expect(bytesAt(x)).To(Equal(bytesAt(y)))

	grid = driver.Grid{Groups: [3]int{2, 1, 1}, GroupSize: [3]int{4, 1, 1}, LocalMemory: 16}
	r, x, err = runGo(t, grid, 32, func(w *null.Item, out wordPtr) {
		local := null.Local[uint32](w)
		local[w.LocalID(0)] = uint32(w.GlobalID(0))
		if w.LocalID(0) > 0 { // the first item ends early, which must not hold up the others
			w.Barrier()
			out.Store(w.GlobalID(0), local[3-w.LocalID(0)]+10)
		}
	})
	r.ok(err)
	r.Expect(bytesAt(x)).To(Equal(raw.BytesOf([]uint32{0, 12, 11, 10, 0, 16, 15, 14})))
}

func TestGoKernelFaults(t *testing.T) {
	for want, mistake := range map[string]func(*null.Item, wordPtr){
		"out of bounds at offset 16":  func(_ *null.Item, x wordPtr) { x.Store(4, 0) },
		"out of bounds at offset -4":  func(_ *null.Item, x wordPtr) { x.Load(-1) },
		"misaligned":                  func(w *null.Item, x wordPtr) { null.PtrAt[uint32](w, x.Addr()+1).Load(0) },
		"outside every allocation":    func(w *null.Item, _ wordPtr) { null.AtomicAdd(null.PtrAt[uint32](w, 0), 1) },
		"panic: oh":                   func(*null.Item, wordPtr) { panic("oh") },
		"the function ended its goro": func(*null.Item, wordPtr) { runtime.Goexit() },
	} {
		r, _, err := runGo(t, oneGroup(4), 16, func(w *null.Item, x wordPtr) {
			w.Barrier()
			if w.LocalID(0) == 2 {
				mistake(w, x)
			}
		})
		r.fails(err, driver.ErrDeviceFault, `kernel "k", work-item (2, 0, 0)`, want)
	}
}
