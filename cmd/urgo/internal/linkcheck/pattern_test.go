package linkcheck

import (
	"errors"
	"runtime"
	"testing"

	. "github.com/onsi/gomega"
)

func TestEveryWrongByteIsFoundAtItsOffset(t *testing.T) {
	g := NewWithT(t)
	for _, p := range []pattern{newPattern("a"), newPattern("a").striped(67)} {
		data := make([]byte, 67)
		for offset := range data {
			p.fill(data)
			g.Expect(p.verify(data)).To(Succeed())
			data[offset] ^= 0x10
			wrong, ok := errors.AsType[*mismatch](p.verify(data))
			g.Expect(ok).To(BeTrue(), "%+v", wrong)
			g.Expect(wrong.offset).To(Equal(offset), "%+v", wrong)
			g.Expect(wrong.lost).To(BeFalse(), "%+v", wrong)
		}
	}
}

func TestMisplacedAndStaleDataIsWrong(t *testing.T) {
	g := NewWithT(t)
	p, data := newPattern(0, 1), make([]byte, 1<<17)
	p.fill(data)
	for _, shift := range []int{1, 8, 256, 4096, 1 << 16} {
		g.Expect(p.verify(data[shift:])).To(HaveOccurred(), "data that is %d bytes off passes", shift)
	}
	g.Expect(newPattern(1, 0).verify(data)).To(HaveOccurred(), "another link's data passes")
}

func TestTheFirstDifferenceIsFoundInAnyPart(t *testing.T) {
	g := NewWithT(t)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	p, data := newPattern("parts"), make([]byte, 4<<20+3)
	p.fill(data)
	g.Expect(p.firstDifference(data)).To(Equal(-1), "fresh data differs")
	// Each comes before all the earlier ones, which stay wrong.
	for _, offset := range []int{len(data) - 1, 4<<20 - 1, 3<<20 + 24, 2<<20 + 15, 1<<20 + 8, 1<<20 + 7, 0} {
		data[offset]++
		g.Expect(p.firstDifference(data)).To(Equal(offset))
	}
}
