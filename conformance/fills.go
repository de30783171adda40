package conformance

import (
	"bytes"
	"fmt"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/ur"
)

func fillSpecs(t *topic) {
	for _, kind := range memoryKinds() {
		t.it(fmt.Sprintf("repeat a pattern of any size at any offset of %v memory", kind), func(r *rig) {
			b := r.buffer(kind, r.d, 37_016)
			for _, width := range []int{1, 2, 3, 4, 5, 7, 8, 12, 16, 31, 128, 257, 1000} {
				for _, offset := range []int{0, 1, 2, 7} {
					r.checkFill(r.q, b, offset, width, 37)
				}
				r.checkFill(r.q, b, 4, width, 1)
				r.checkFill(r.q, b, 4, width, 0)
			}
		})
	}

	t.it("cover many megabytes", func(r *rig) {
		b := r.buffer(ur.MemoryDevice, r.d, r.fitting(5<<20))
		for _, width := range []int{1, 4, 1000} {
			r.checkFill(r.q, b, 4, width, (b.Size()-5)/width)
		}
	})

	// From 16 MiB on, the runtime gives a wide fill to a device with block copies as a list.
	t.it("cover more still with a wide pattern, and wait for no kernel", func(r *rig) {
		b := r.buffer(ur.MemoryDevice, r.d, r.fitting(16<<20+100))
		count, pattern := (b.Size()-20)/8, r.noise(8)
		copy(b.want[8:], bytes.Repeat(pattern, count))
		g := r.gate(r.q)
		Expect(r.q.Fill(b.Slice(8, 8+8*count), pattern)).To(Succeed())
		g.release()
		b.check()
		g.expectPassed()
		r.checkFill(r.q, b, 3, 12, (b.Size()-20)/12)
	})

	t.it("keep their own patterns while several are unfinished", func(r *rig) {
		b := r.buffer(ur.MemoryDevice, r.d, 50*90)
		for i := range 50 {
			pattern := r.noise(9)
			Expect(r.q.Fill(b.Slice(90*i, 90*i+90), pattern)).To(Succeed())
			for j := range 10 {
				copy(b.want[90*i+9*j:], pattern)
			}
		}
		b.check()
	})
}
