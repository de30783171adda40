package round

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestRoundingGivesTheNearestMultiples(t *testing.T) {
	g := NewWithT(t)
	for _, c := range []struct{ n, unit, down, up int }{
		{0, 8, 0, 0}, {1, 8, 0, 8}, {8, 8, 8, 8}, {9, 8, 8, 16}, {7, 1, 7, 7},
		{0, 12, 0, 0}, {13, 12, 12, 24}, {23, 12, 12, 24}, {24, 12, 24, 24},
	} {
		g.Expect(Down(c.n, c.unit)).To(Equal(c.down), "%+v", c)
		g.Expect(Up(c.n, c.unit)).To(Equal(c.up), "%+v", c)
	}
}
