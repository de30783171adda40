package adapter

import (
	"bytes"
	"flag"
	"runtime"
	"testing"
	"unsafe"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/urgo-project/urgo/adapters/null"
	"github.com/urgo-project/urgo/cmd/libur_adapter/internal/abi"
	"github.com/urgo-project/urgo/ur"
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}

// pinned returns a value that stays in place, and its address.
func pinned[T any](t *testing.T) (*T, uintptr) {
	var pins runtime.Pinner
	value := new(T)
	pins.Pin(value)
	t.Cleanup(pins.Unpin)
	return value, uintptr(unsafe.Pointer(value))
}

func TestAPanicBecomesAResult(t *testing.T) {
	g := NewWithT(t)
	failure, failureAt := pinned[abi.Failure](t)
	_, nullHandle := pinned[words](t)
	g.Expect(Call(abi.CallDestroy, nullHandle, failureAt)).To(Equal(abi.ErrAdapterSpecific))
	g.Expect(string(failure.Message[:])).To(And(HavePrefix("urgo: internal error"), HaveSuffix("\x00")))
}

func TestAShimOfAnotherBuildIsRefused(t *testing.T) {
	NewWithT(t).Expect(open(&abi.Link{Stamp: abi.Stamp + 1})).To(MatchError(ContainSubstring("different builds")))
}

func TestAReleasedSlotWaitsBeforeItsReuse(t *testing.T) {
	var q slotQueue
	defer q.pins.Unpin()
	lastUse := map[*slot]int{}
	for i := range 10 * quarantine {
		s := q.take()
		last, used := lastUse[s]
		if used {
			NewWithT(t).Expect(i-last).To(BeNumerically(">", quarantine), "a slot came back after %d others", i-last)
		}
		lastUse[s] = i
		q.put(s)
	}
	NewWithT(t).Expect(lastUse).To(HaveLen(2 * quarantine))
}

func TestAShrunkGroupStillDividesTheRange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		extents := func(label string) [3]int { return [3]int(rapid.SliceOfN(rapid.IntRange(1, 64), 3, 3).Draw(t, label)) }
		k, group := &kernel{maxGroup: extents("limit"), maxItems: rapid.IntRange(0, 256).Draw(t, "items")}, extents("group")
		d := &device{info: ur.DeviceInfo{MaxGroups: [3]int{64, 64, 64}}}
		s := &shape{global: group}
		fitted := k.shrink(group, s, d)
		g.Expect(k.allows(fitted)).To(BeTrue())
		g.Expect(s.divides(fitted)).To(BeTrue())
		if k.allows(group) {
			g.Expect(fitted).To(Equal(group))
		}
	})
}

func TestAShrunkGroupKeepsTheGroupsFewEnough(t *testing.T) {
	k, d := &kernel{maxItems: 64}, &device{info: ur.DeviceInfo{MaxGroups: [3]int{1 << 30, 65535, 65535}}}
	NewWithT(t).Expect(k.shrink([3]int{128, 2, 1}, &shape{global: [3]int{256, 100000, 1}}, d)).To(Equal([3]int{32, 2, 1}))
}

// Whatever the kinds of its two ends, a copy changes the box's bytes and no others.
func TestBoxesAreCopiedBetweenAllKindsOfMemory(t *testing.T) {
	g := NewWithT(t)
	rt, err := ur.Open(null.New(null.Devices(1)))
	g.Expect(err).NotTo(HaveOccurred())
	defer rt.Close()
	c, err := rt.NewContext(rt.Devices()...)
	g.Expect(err).NotTo(HaveOccurred())
	q, err := c.NewQueue(rt.Devices()[0])
	g.Expect(err).NotTo(HaveOccurred())

	rapid.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		small := func(least int) int { return rapid.IntRange(least, 3).Draw(t, "size") }
		b := box{small(1), small(1), small(1)}
		side := func(value func(int) byte) (end, []byte) {
			row := b.width + small(0)
			l := b.at(abi.RectOffset{}, row, row*(b.height+small(0)))
			e, data := end{layout: l}, make([]byte, b.span(l))
			e.pageable = data
			if rapid.Bool().Draw(t, "known") {
				e.memory, err = c.AllocHost(len(data))
				g.Expect(err).NotTo(HaveOccurred())
				data, err = e.memory.Host()
				g.Expect(err).NotTo(HaveOccurred())
				e.pageable = nil
			}
			for i := range data {
				data[i] = value(i)
			}
			return e, data
		}
		src, from := side(func(i int) byte { return byte(i) })
		dst, to := side(func(int) byte { return 0xff })
		want := bytes.Clone(to)
		for i := range b.size() {
			x, y, z := i%b.width, i/b.width%b.height, i/b.width/b.height
			want[x+y*dst.rowPitch+z*dst.slicePitch] = from[x+y*src.rowPitch+z*src.slicePitch]
		}
		g.Expect(new(work).copy(dst, src, b).run(q)).To(Succeed())
		g.Expect(q.Finish(forever)).To(Succeed())
		g.Expect(to).To(Equal(want))
	})
}

func TestAShortWaitListAllocatesNothing(t *testing.T) {
	a := &adapter{}
	list, listAt := pinned[[8]abi.Handle](t)
	for i := range list {
		list[i] = a.publish(&event{}, abi.KindEvent)
	}
	var err error
	allocations := testing.AllocsPerRun(10, func() { err = noneFailed(lookupAll[*event](listAt, uintptr(len(list)))) })
	NewWithT(t).Expect(allocations, err).To(BeZero())
}
