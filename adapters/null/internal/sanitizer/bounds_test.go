package sanitizer

import (
	"testing"

	. "github.com/onsi/gomega"
)

// A bench is one region, and launches of one warp a block that read it.
type bench struct {
	*Sanitizer
	region *Region
}

const benchSize = 64 << 20

func newBench() *bench {
	b := &bench{region: NewRegion(RegionInfo{Name: "data", Size: benchSize})}
	extent := Extent{Base: modelBase, End: modelBase + benchSize, Region: b.region}
	b.Sanitizer = New(Options{Locate: func(uintptr) Extent { return extent }, Found: func() {}})
	return b
}

func launch(q *Queue, blocks int, each func(t *Threads, block int)) {
	c := q.Submit("kernel")
	c.Start()
	t := c.NewThreads([3]int{warpSize, 1, 1}, nil)
	for block := range blocks {
		t.Begin([3]int{block})
		each(t, block)
		t.End()
	}
	t.Close()
	c.End()
}

var benchSite = &Site{}

func readLine(t *Threads, line int) {
	a := &Access{Site: benchSite, Lanes: allLanes, Size: 4, First: modelBase + uint64(line)*lineSize, Step: 4, Rise: 64}
	if !t.PutOffGlobal(a) {
		t.Global(a)
	}
}

func (b *bench) logs() (count int) {
	for _, d := range b.region.deferrals {
		count += len(d.logs)
	}
	return count
}

func (b *bench) overwriteFindsRace(t *testing.T, line int) {
	t.Helper()
	c := b.NewQueue(0, "another queue").Submit("")
	c.Start()
	c.NewTransfer(lineSize).Fill(modelBase+uintptr(line)*lineSize, lineSize)
	NewWithT(t).Expect(b.Pending()).To(HavePrefix(dataRace), "line %v", line)
}

func TestRepeatedLaunchesKeepOneLog(t *testing.T) {
	b := newBench()
	q := b.NewQueue(0, "queue")
	for range 100 {
		launch(q, 100, readLine)
	}
	NewWithT(t).Expect(b.logs()).To(Equal(1))
	b.overwriteFindsRace(t, 99)
}

func TestDifferentLaunchesKeepFewLogsAndLoseNoRead(t *testing.T) {
	b := newBench()
	q := b.NewQueue(0, "queue")
	for line := range 1000 {
		launch(q, 1, func(t *Threads, _ int) { readLine(t, line) })
	}
	NewWithT(t).Expect(b.logs()).To(BeNumerically("<=", 16))
	b.overwriteFindsRace(t, 0)
}

func TestALineThatEveryBlockReadsStaysShort(t *testing.T) {
	g := NewWithT(t)
	b := newBench()
	launch(b.NewQueue(0, "queue"), 10*logLength, func(t *Threads, _ int) { readLine(t, 0) })
	listed := len(b.region.page(0).line(0).accesses)
	g.Expect(b.logs()).To(BeZero())
	g.Expect(listed).To(BeNumerically("<=", fewAccesses))
	b.overwriteFindsRace(t, 0)
}

func TestClosedQueuesLeaveTheClock(t *testing.T) {
	g := NewWithT(t)
	b := newBench()
	for range 100 {
		q := b.NewQueue(0, "queue")
		c := q.Submit("")
		c.Start()
		c.NewTransfer(maxFlag).Fill(modelBase, maxFlag)
		c.End()
		b.Waited(q.End())
		q.Close()
	}
	flag := b.region.page(0).channel(0).system
	g.Expect(b.host.clock).To(BeEmpty())
	g.Expect(flag.commands).To(HaveLen(1))
	g.Expect(b.Pending()).To(BeEmpty())
}

func TestAFlagThatEveryBlockReleasesStaysSmall(t *testing.T) {
	g := NewWithT(t)
	const blocks = 10 * maxFacts
	for _, fenced := range []bool{true, false} {
		b := newBench()
		launch(b.NewQueue(0, "queue"), blocks, func(t *Threads, block int) {
			own := Access{Site: benchSite, Kind: Write, Lanes: 1, Size: 4, First: modelBase + pageSize + 4*uint64(block), Values: make([]byte, 4)}
			ticket := Access{Site: benchSite, Kind: Update, Scope: DeviceScope, Ordering: Acquire, Lanes: 1, Size: 4, First: modelBase}
			t.Global(&own)
			if fenced || block != 3 {
				ticket.Ordering |= Release
			}
			t.Global(&ticket)
			t.Observe(&ticket, true)
			for other := 0; block == blocks-1 && other < blocks; other++ {
				own.Kind, own.First = Read, modelBase+pageSize+4*uint64(other)
				t.Global(&own)
			}
		})
		facts := len(b.region.page(0).channel(0).byDevice[0].facts)
		g.Expect(facts).To(BeNumerically("<=", maxFacts))
		clean := b.Pending() == ""
		g.Expect(clean).To(Equal(fenced))
	}
}
