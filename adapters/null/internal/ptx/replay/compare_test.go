package replay

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	. "github.com/urgo-project/urgo/internal/testing/terse"
)

func TestCompare(t *testing.T) {
	g := NewWithT(t)
	nan, inf := float32(math.NaN()), float32(math.Inf(1))
	f16, f32 := floats[0:1], floats[2:3]
	for _, c := range []struct {
		name      string
		types     []Float
		want, got any
		agrees    bool
	}{
		{"the same bytes", nil, []int32{1, 2}, []int32{1, 2}, true},
		{"a program without floats", nil, []float32{1}, []float32{1.0000001}, false},
		{"the last bit", f32, []float32{1}, []float32{1.0000001}, true},
		{"past the tolerance", f32, []float32{1}, []float32{1.00002}, false},
		{"a sum that cancels", f32, []float32{1, 2, 1e-7}, []float32{1, 2, 3e-7}, true},
		{"beside one huge value", f32, []float32{1, 2, -1e38}, []float32{1, 3, -1e38}, false},
		{"whole numbers", f32, []int32{5000000}, []int32{5000001}, false},
		{"a NaN for a number", f32, []float32{1}, []float32{nan}, false},
		{"a number for a NaN", f32, []float32{1, nan}, []float32{1, 1}, false},
		{"a number for infinity", f32, []float32{1, inf}, []float32{1, 3e38}, false},
		{"another NaN", f32, []uint32{0x7fffffff}, []uint32{0x7fc00000}, true},
		{"a byte past the last element", f32, []byte{0, 0, 0, 64, 1}, []byte{0, 0, 0, 64, 2}, false},
		{"two units of f16", f16, []uint16{0x3c00}, []uint16{0x3c02}, true},
		{"three units of f16", f16, []uint16{0x3c00}, []uint16{0x3c03}, false},
	} {
		var b buffer
		b.want, _ = binary.Append(nil, binary.LittleEndian, c.want)
		b.got, _ = binary.Append(nil, binary.LittleEndian, c.got)
		b.before = make([]byte, len(b.want))
		distance, err := b.compare(c.types)
		g.Expect(errors.Is(err, ErrDiffers)).NotTo(Equal(c.agrees), "%v, distance %v, %+v", c.name, distance, err)
		if c.agrees {
			exact := distance == 0
			g.Expect(exact).To(Equal(bytes.Equal(b.got, b.want)), "%v, distance %v, %+v", c.name, distance, err)
		}
	}
}

// A replay proves something only of a kernel that changes memory by more than the tolerance.
func TestAKernelThatDoesNothingDiffers(t *testing.T) {
	g := NewWithT(t)
	for _, framework := range []string{"triton", "torch", "jax", "cupy", "numba"} {
		launches, err := Read("testdata/" + framework + ".zip")
		g.Expect(err).NotTo(HaveOccurred())
		for _, l := range launches {
			entry := bytes.Index(l.PTX.Data, []byte(".entry "+l.Kernel+"("))
			body := entry + bytes.IndexByte(l.PTX.Data[entry:], '{') + 1
			l.PTX.Data = slices.Insert(l.PTX.Data, body, []byte("ret;")...)
			g.Expect(ErrOf(l.Replay(t.Context(), adapter(t)))).To(MatchError(ErrDiffers), "%v, %v", framework, l.Program)
		}
	}
}
