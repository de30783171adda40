package adapter

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/adapters/null"
	"github.com/urgo-project/urgo/cmd/libur_adapter/internal/abi"
	"github.com/urgo-project/urgo/ur"
)

func TestTheMetadataCorrectsARequiredGroup(t *testing.T) {
	const usesIndex, usesNone, waits = "mov.u32 %r0, %tid.x;", "ret;", "bar.sync 0;"
	ptx := func(size, body string) string {
		entry := ".entry %s()\n.reqntid %s // a comment\n{\n.reg .b32 %%r0;\n%s\n}\n"
		return ".version 7.0\n.target sm_70\n" + fmt.Sprintf(entry, "k", size, body) +
			fmt.Sprintf(entry, "other", "5", "ret;") + fmt.Sprintf(entry, "k"+offsetSuffix, size, body)
	}
	for name, c := range map[string]struct {
		compiled, body string
		required       [3]uint32
		mended         string // empty if the image stays
		flaw           groupFlaw
	}{
		"right already":    {"16, 2", usesIndex, [3]uint32{16, 2, 1}, "", 0},
		"harmless":         {"8, 4", usesIndex, [3]uint32{2, 4, 8}, "2, 4, 8", 0},
		"too low a bound":  {"1, 4", usesIndex, [3]uint32{64, 4, 1}, "64, 4, 1", indexesBounded},
		"not optimized":    {"1, 1", usesIndex, [3]uint32{64, 1, 1}, "64, 1, 1", indexesBounded},
		"without an index": {"1, 1", usesNone, [3]uint32{64, 1, 1}, "", indexesLost},
		"and a barrier":    {"1, 1", waits, [3]uint32{64, 1, 1}, "", groupLost},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			p := &program{metadata: metadata{"k" + requiredGroupKey: bytesOf(c.required)}, flaws: map[string]groupFlaw{}}
			g.Expect(string(p.mend([]byte(ptx(c.compiled, c.body))))).To(Equal(only(c.mended != "", ptx(c.mended, c.body))))
			g.Expect(p.flawOf("k")).To(Equal(c.flaw))
		})
	}
}

// No simulated kernel has registers, so this one is given the limits of a real one.
func TestAGroupThatNeedsTooManyRegistersIsExplained(t *testing.T) {
	g := NewWithT(t)
	rt, err := ur.Open(null.New(null.Devices(1)))
	g.Expect(err).NotTo(HaveOccurred())
	defer rt.Close()
	d := &device{impl: rt.Devices()[0], info: rt.Devices()[0].Info()}
	k := &kernel{entries: []*entry{{device: d, info: ur.KernelInfo{Registers: 72, MaxGroupSize: 896}}}}
	for _, c := range []struct {
		global, group int
		want          abi.Result
	}{
		{1024, 1024, abi.ErrOutOfResources},
		{900, 900, abi.ErrAdapterSpecific}, // only the driver's rounding makes them too many, which SYCL does not know
		{1025, 1024, abi.ErrInvalidWorkGroupSize},
		{2048, 2048, abi.ErrInvalidWorkGroupSize},
	} {
		s := &shape{axes: 1, global: [3]int{c.global, 1, 1}, group: [3]int{c.group, 1, 1}, grouped: true}
		result, _ := resultOf(k.explain(&ur.Error{Result: ur.ErrInvalidWorkGroupSize}, d, s))
		g.Expect(result).To(Equal(c.want), "%+v", c)
	}
}
