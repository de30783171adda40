//go:build amd64 || arm64

package watch

import (
	"math/rand/v2"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"

	"github.com/urgo-project/urgo/internal/raw"
)

var page = uintptr(os.Getpagesize())

func mapPages(t *testing.T, pages uintptr, protection int) uintptr {
	p, err := unix.MmapPtr(-1, 0, nil, pages*page, protection, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { _ = unix.MunmapPtr(p, pages*page) })
	return uintptr(p)
}

func newRegion(t *testing.T, pages uintptr) (*Log, *Region) {
	log, err := NewLog()
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	base := mapPages(t, pages, readWrite)
	r := log.Add(base, base+pages*page)
	t.Cleanup(r.Release)
	return log, r
}

//go:noinline
func peek(addr uintptr) byte { return raw.Bytes(addr, 1)[0] }

//go:noinline
func poke(addr uintptr, value byte) { raw.Bytes(addr, 1)[0] = value }

//go:noinline
func copyFrom(addr uintptr, size int) { copy(make([]byte, size), raw.Bytes(addr, size)) }

// functions names the functions of this package on a touch's stack.
func functions(touch Touch) (names []string) {
	for frames, more := runtime.CallersFrames(touch.Stack), true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if _, name, ours := strings.Cut(frame.Function, "/watch."); ours {
			names = append(names, name)
		}
	}
	return names
}

func mappings(t *testing.T) int {
	maps, err := os.ReadFile("/proc/self/maps")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return strings.Count(string(maps), "\n")
}

func TestATouchIsLoggedAndGoesOn(t *testing.T) {
	g := NewWithT(t)
	log, r := newRegion(t, 3)
	poke(r.base+5, 42)
	r.Close(r.base, r.end)
	for range 2 { // a drain protects the pages again
		g.Expect(peek(r.base + 5)).To(BeEquivalentTo(42))
		poke(r.base+page+9, 7)
		copyFrom(r.base+2*page, 100)
		g.Expect(peek(r.base + page + 9)).To(BeEquivalentTo(7))

		touches := log.Drain()
		g.Expect(touches).To(HaveLen(3))
		g.Expect([]uintptr{touches[0].Addr, touches[1].Addr}).To(Equal([]uintptr{r.base + 5, r.base + page + 9}))
		for i, name := range []string{"peek", "poke", "copyFrom"} {
			g.Expect(functions(touches[i])).To(Equal([]string{name, t.Name()}))
		}
		g.Expect(log.Drain()).To(BeEmpty())
	}
}

func TestAReadHidesNoWrite(t *testing.T) {
	log, r := newRegion(t, 1)
	r.Close(r.base, r.end)
	for range 2 {
		peek(r.base)
		poke(r.base, 1)
	}
	NewWithT(t).Expect(log.Drain()).To(HaveExactElements(HaveField("Write", false), HaveField("Write", true)))
}

func TestOtherFaultsStillPanic(t *testing.T) {
	g := NewWithT(t)
	log, r := newRegion(t, 1)
	r.Close(r.base, r.end)
	g.Expect(func() { peek(8) }).To(PanicWith(MatchError(ContainSubstring("nil pointer"))))
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	g.Expect(func() { peek(mapPages(t, 1, unix.PROT_NONE)) }).To(Panic())
	g.Expect(log.Drain()).To(BeEmpty())

	g.Expect(func() { peek(r.base) }).NotTo(Panic())
	g.Expect(log.Drain()).To(HaveLen(1))
	r.Release()
	g.Expect(func() { peek(r.base) }).To(Panic())
}

func TestOverlappingBansAgreeWithACountForEachPage(t *testing.T) {
	const pages = 12
	g, random := NewWithT(t), rand.New(rand.NewPCG(1, 2))
	log, r := newRegion(t, pages)
	var counts [pages][All + 1]int
	var lifts []func()
	for step := 0; step < 400 || len(lifts) > 0; step++ {
		if step < 400 && len(lifts) <= random.IntN(6) {
			from, access := random.IntN(pages), Writes+Access(random.IntN(2))
			to := from + 1 + random.IntN(pages-from)
			count := func(n int) {
				for i := from; i < to; i++ {
					counts[i][access] += n
				}
			}
			count(1)
			lift := r.Forbid(r.base+uintptr(from)*page, r.base+uintptr(to)*page, access)
			lifts = append(lifts, func() { lift(); count(-1) })
		} else {
			i := random.IntN(len(lifts))
			lifts[i]()
			lifts = append(lifts[:i], lifts[i+1:]...)
		}
		i := random.IntN(pages)
		peek(r.base + uintptr(i)*page)
		g.Expect(log.Drain()).To(HaveLen(min(counts[i][All], 1)))
		poke(r.base+uintptr(i)*page, 1)
		g.Expect(log.Drain()).To(HaveLen(min(counts[i][All]+counts[i][Writes], 1)))
	}
	g.Expect(r.edges).To(HaveLen(2))
}

func TestScatteredRangesAndTouchesLeaveTheProcessItsMappings(t *testing.T) {
	const pages = 100_000
	g, before := NewWithT(t), mappings(t)
	log, r := newRegion(t, pages)
	for addr := r.base; addr < r.end; addr += 2 * page {
		r.Close(addr, addr+page)
	}
	g.Expect(mappings(t) - before).To(BeNumerically("~", maxEdges, 200))

	r.Close(r.base, r.end)
	g.Expect(r.edges).To(HaveLen(2))
	for addr := r.base; addr < r.end; addr += 8 * page {
		peek(addr)
	}
	g.Expect(mappings(t) - before).To(BeNumerically("<", 200))
	g.Expect(log.Drain()).To(HaveLen(maxEntries))
	peek(r.base)
	g.Expect(log.Drain()).To(HaveLen(1))
}

func TestNoTouchIsLostWhileOthersTouchAndDrain(t *testing.T) {
	const threads, each = 4, 100
	log, r := newRegion(t, threads*each)
	r.Close(r.base, r.end)
	var seen sync.Map
	var group sync.WaitGroup
	for thread := range uintptr(threads) {
		group.Go(func() {
			for i := range uintptr(each) {
				poke(r.base+(i*threads+thread)*page, 1)
				for _, touch := range log.Drain() {
					seen.Store(touch.Addr, true)
				}
			}
		})
	}
	group.Wait()
	for addr := r.base; addr < r.end; addr += page {
		_, found := seen.Load(addr)
		NewWithT(t).Expect(found).To(BeTrue())
	}
}
