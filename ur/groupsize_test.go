package ur

import (
	"errors"
	"math/rand/v2"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/ur/driver"
)

// A limitedKernel runs groups in whole warps of 4, and at most 3 of them on a compute unit.
type limitedKernel struct{ driver.Kernel }

func (limitedKernel) Occupancy(groupSize, _ int) (int, error) {
	return min(3, 160/((groupSize+3)/4)), nil
}

// A layoutCase is a range on a device with small limits, which lets a test try every group.
type layoutCase struct {
	size   NDRange
	device *Device
	kernel *entry
}

func randomLayoutCase(random *rand.Rand) layoutCase {
	upTo := func(bits int) int { return 1 + random.IntN(1<<random.IntN(bits+1)) }
	c := layoutCase{
		device: &Device{info: DeviceInfo{ComputeUnits: upTo(7), Capabilities: []Capability{CapabilityCooperativeLaunch}}},
		kernel: &entry{impl: limitedKernel{}, maxGroupSize: 1024>>random.IntN(4) - random.IntN(2)*random.IntN(100)},
	}
	extents := make([]int, 1+random.IntN(3))
	for axis := range 3 {
		c.device.info.MaxGroupDims[axis], c.device.info.MaxGroups[axis] = 1024>>random.IntN(8), 4*upTo(7)
		if axis < len(extents) {
			extents[axis] = upTo(8) * upTo(5)
		}
	}
	c.size = Range(extents...)
	c.size.padded, c.size.cooperative = random.IntN(3) == 0, random.IntN(4) == 0
	return c
}

// allows states the rules for a group, with none of the code under test.
func (c layoutCase) allows(group [3]int) (groups [3]int, ok bool) {
	limits := &c.device.info
	for axis, items := range c.size.global {
		groups[axis] = (items + group[axis] - 1) / group[axis]
		if group[axis] > limits.MaxGroupDims[axis] || groups[axis] > limits.MaxGroups[axis] || !c.size.padded && items%group[axis] != 0 {
			return groups, false
		}
	}
	size := group[0] * group[1] * group[2]
	perUnit, _ := limitedKernel{}.Occupancy(size, 0)
	return groups, size <= c.kernel.maxGroupSize && (!c.size.cooperative || groups[0]*groups[1]*groups[2] <= perUnit*limits.ComputeUnits)
}

func (c layoutCase) anyGroup() (group [3]int, found bool) {
	for x := 1; x <= c.kernel.maxGroupSize; x++ {
		for y := 1; x*y <= c.kernel.maxGroupSize; y++ {
			for z := 1; x*y*z <= c.kernel.maxGroupSize; z++ {
				if _, ok := c.allows([3]int{x, y, z}); ok {
					return [3]int{x, y, z}, true
				}
			}
		}
	}
	return group, false
}

func TestARangeIsRefusedOnlyIfNoGroupFits(t *testing.T) {
	g := NewWithT(t)
	random := rand.New(rand.NewPCG(1, 2))
	var refused, searched int
	for i := range 2000 {
		c := randomLayoutCase(random)
		var grid driver.Grid
		if err := c.size.layOut(&grid, c.device, c.kernel); err != nil {
			refused++
			group, found := c.anyGroup()
			g.Expect(found).To(BeFalse(), "i %v, %+v", i, group)
			if !errors.Is(err, ErrInvalidGlobalWorkSize) {
				g.Expect(err).To(MatchError(ErrCooperativeLaunchTooLarge), "i %v, %+v", i, group)
			}
			continue
		}
		groups, ok := c.allows(grid.GroupSize)
		g.Expect(ok).To(BeTrue(), "i %v, %+v, %+v", i, c.size, grid)
		g.Expect(groups).To(Equal(grid.Groups), "i %v, %+v, %+v", i, c.size, grid)
		g.Expect(grid.Cooperative).To(Equal(c.size.cooperative), "i %v, %+v, %+v", i, c.size, grid)
		guess := [3]int{1, 1, 1}
		c.size.chooseGroup(&guess, &c.device.info, min(c.kernel.maxGroupSize, preferredGroup))
		if guess != grid.GroupSize {
			searched++
		}
	}
	g.Expect(refused).To(BeNumerically(">=", 100))
	g.Expect(searched).To(BeNumerically(">=", 100))
}

func TestGroupsUnderCUDAsLimits(t *testing.T) {
	g := NewWithT(t)
	d := &Device{info: DeviceInfo{MaxGroupDims: [3]int{1024, 1024, 64}, MaxGroups: [3]int{1<<31 - 1, 65535, 65535}}}
	e := &entry{maxGroupSize: 1024}
	for size, want := range map[NDRange][3]int{
		Range(256, 65_535):           {256, 1, 1},
		Range(256, 100_000):          {128, 2, 1},
		Range(256, 100_003).Padded(): {128, 2, 1},
		Range(256, 16, 100_000):      {128, 1, 2},
		Range(256, 100_000, 0):       {128, 2, 1},
		Range(1 << 40):               {1024, 1, 1},
		Range(509 * 1_000_000_007):   {509, 1, 1},
	} {
		var grid driver.Grid
		var err error
		allocations := testing.AllocsPerRun(1, func() { err = size.layOut(&grid, d, e) })
		g.Expect(err).NotTo(HaveOccurred(), "%+v", size)
		g.Expect(grid.GroupSize).To(Equal(want), "%+v", size)
		g.Expect(allocations).To(BeNumerically("<=", 0), "%+v", size)
	}
}
