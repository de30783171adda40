// Package twins holds Go versions of the test kernels, for simulated devices.
// kernels.cu states the contract of each.
package twins

import (
	"math"
	"time"

	"github.com/urgo-project/urgo/adapters/null"
)

// Options gives a simulated machine a Go function for every test kernel.
func Options() []null.Option {
	return []null.Option{
		null.Kernel("nop", nop),
		null.Kernel("scale", scale),
		null.Kernel("copy_words", copyWords),
		null.Kernel("copy_indirect", copyIndirect),
		null.Kernel("count", count),
		null.Kernel("geometry", geometry),
		null.Kernel("reverse_groups", reverseGroups),
		null.Kernel("spin", spin),
		null.Kernel("echo_args", echoArgs),
	}
}

func nop(*null.Item, null.Ptr[float32], float32, int32) {}

func scale(w *null.Item, x null.Ptr[float32], f float32, n int32) {
	if i := w.GlobalID(0); i < int(n) {
		x.Store(i, x.Load(i)*f)
	}
}

func copyWords(w *null.Item, dst, src null.Ptr[uint32], n uint32) {
	for i := w.GlobalID(0); i < int(n); i += w.GlobalSize(0) {
		dst.Store(i, src.Load(i))
	}
}

func copyIndirect(w *null.Item, dst null.Ptr[uint32], src null.Ptr[uintptr], n uint32) {
	copyWords(w, dst, null.PtrAt[uint32](w, src.Load(0)), n)
}

func count(_ *null.Item, counter null.Ptr[uint32]) { null.AtomicAdd(counter, 1) }

func geometry(w *null.Item, out null.Ptr[uint32]) {
	out = out.Add(9 * ((w.GlobalID(2)*w.GlobalSize(1)+w.GlobalID(1))*w.GlobalSize(0) + w.GlobalID(0)))
	for axis := range 3 {
		out.Store(axis, uint32(w.GroupID(axis)))
		out.Store(3+axis, uint32(w.LocalID(axis)))
		out.Store(6+axis, uint32(w.GroupSize(axis)))
	}
}

func reverseGroups(w *null.Item, x null.Ptr[uint32]) {
	words := null.Local[uint32](w)
	words[w.LocalID(0)] = x.Load(w.GlobalID(0))
	w.Barrier()
	x.Store(w.GlobalID(0), words[w.GroupSize(0)-1-w.LocalID(0)])
}

func spin(_ *null.Item, flags null.Ptr[uint32], limitNS uint64) {
	const released, timedOut = 1, 2
	start := time.Now()
	null.AtomicStore(flags.Add(1), 1)
	for null.AtomicLoad(flags) == 0 {
		if uint64(time.Since(start)) >= limitNS {
			null.AtomicStore(flags.Add(2), timedOut)
			return
		}
	}
	null.AtomicStore(flags.Add(2), released)
}

type record struct {
	x uint32
	y uint64
	z [4]uint32
}

func echoArgs(_ *null.Item, out null.Ptr[uint64], a uint8, b uint16, c uint32, d uint64, e float32, f float64, s record) {
	for i, value := range []uint64{
		uint64(a), uint64(b), uint64(c), d, uint64(math.Float32bits(e)), math.Float64bits(f),
		uint64(s.x), s.y, uint64(s.z[0]), uint64(s.z[1]), uint64(s.z[2]), uint64(s.z[3]),
	} {
		out.Store(i, value)
	}
}
