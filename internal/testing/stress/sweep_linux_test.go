package stress

import (
	"debug/elf"
	"errors"
	"flag"
	"fmt"
	"math"
	"regexp"
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/internal/testing/standin"
	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/internal/testing/testbed"
	"github.com/urgo-project/urgo/ur"
	"github.com/urgo-project/urgo/ur/driver"
)

var thorough = flag.Bool("thorough", false, "fail every call that switches a thread's device, not a sample")

// A sweep runs a workload again and again on one machine.
type sweep struct {
	*testing.T
	*testbed.Machine
	workload func(*run)
	blank    run
	runs     int
}

func newSweep(t *testing.T, kind testbed.Kind, workload func(*run)) *sweep {
	exporter := Must(ur.Open(kind.New(t, 1).Adapter))
	t.Cleanup(func() { Check(exporter.Close()) })
	d := exporter.Devices()[0]
	c := Must(exporter.NewContext(d))
	x, q := Must(c.AllocDevice(d, small, ur.AllocExportable)), Must(c.NewQueue(d))
	Check(q.Write(x, noise(0, small)))
	Check(q.Finish(t.Context()))
	pages, unmap := mapPages()
	t.Cleanup(unmap)
	s := &sweep{T: t, Machine: kind.New(t, 2), workload: workload, blank: run{ctx: t.Context(), foreign: Must(x.ExportIPC()), pages: pages}}
	if d.Supports(ur.CapabilityIPCEvents) {
		s.blank.foreignEvent = Must(Must(c.NewIPCEvent(d)).ExportIPC())
	}
	t.Cleanup(func() { t.Logf("%d runs", s.runs) })
	return s
}

// once runs the workload, and ends the test if it hangs or computes a wrong result.
func (s *sweep) once(failing string) *run {
	r := new(s.blank)
	s.runs++
	testbed.Promptly(s, "with "+failing+" failing, the workload", func() { r.perform(s.Adapter, s.workload) })
	if r.wrong != nil {
		s.Fatalf("with %s failing: %v, after %v", failing, r.wrong, r.errs)
	}
	return r
}

func (s *sweep) settle(failing string, before testbed.Census) {
	if err := s.Settle(before); err != nil {
		s.Fatalf("with %s failing: %v", failing, err)
	}
}

func (s *sweep) rehearse() {
	before := s.Census()
	if r := s.once("nothing"); r.errs != nil {
		s.Fatal(r.errs)
	}
	s.settle("nothing", before)
}

// polls are the calls with which the runtime watches a queue. If one fails, it asks again.
var polls = []driver.Op{driver.OpQueueIdle, driver.OpEventDone, driver.OpQueueRecord, driver.OpDeviceNewEvent, driver.OpCapturableQueueCapturing}

// tries is how often a failure may go unheard. Close does not wait for a release that another
// goroutine has begun, so now and then it misses that one's error.
const tries = 4

// failEach fails each call of the simulator in turn, and has judge look at each run.
func (s *sweep) failEach(ops []driver.Op, failure error, judge func(driver.Op, *run) bool) {
	s.rehearse()
	for _, op := range ops {
		for nth, reached := 1, true; reached; nth++ {
			failing := fmt.Sprintf("call %d of %v", nth, op)
			var r *run
			for range tries {
				before, calls := s.Census(), s.Simulator.Calls(op)
				s.Simulator.Fail(op, nth, failure)
				r = s.once(failing)
				s.settle(failing, before)
				s.Simulator.Fail(op, nth, nil)
				reached = s.Simulator.Calls(op)-calls >= nth
				if !reached || r.errs != nil || judge(op, r) {
					break
				}
			}
			if reached && !judge(op, r) {
				s.Errorf("with %s failing, the errors are %v", failing, r.errs)
			}
			reached = reached && (nth < pollLimit || !slices.Contains(polls[:2], op))
		}
	}
}

// pollLimit bounds the turns of a query, which is asked more often the slower the machine is.
const pollLimit = 40

func TestTheWorkloadReachesEveryDriverCall(t *testing.T) {
	s := newSweep(t, testbed.Null, everyFeature)
	s.rehearse()
	for _, op := range driver.OpValues() {
		// Nothing can divide a simulated device, and it has no C functions.
		if op != driver.OpDivisibleDeviceDivide && op != driver.OpNativeCallQueueNativeCalls {
			NewWithT(t).Expect(s.Simulator.Calls(op)).NotTo(BeZero(), "the workload never calls %v", op)
		}
	}
}

func TestTheWorkloadMakesEveryAddedCall(t *testing.T) {
	var made callSet
	s := newSweep(t, testbed.Null, everyFeature)
	s.blank.tracer = made.note
	s.rehearse()
	made.expectAdded(t)
}

func TestEachCallOfTheSimulatorFails(t *testing.T) {
	injected := errors.New("injected")
	judge := func(op driver.Op, r *run) bool {
		return len(r.errs) == 1 && errors.Is(r.errs[0], injected) || r.errs == nil && slices.Contains(polls, op)
	}
	testbed.Each(t, func(t *testing.T, kind testbed.Kind) {
		newSweep(t, kind, everyFeature).failEach(driver.OpValues(), injected, judge)
	}, testbed.Null, testbed.Pooled)
	t.Run("bulk", func(t *testing.T) {
		ops := []driver.Op{driver.OpDeviceAlloc, driver.OpQueueCopy, driver.OpQueueRecord, driver.OpQueueWaitFor, driver.OpEventWait}
		newSweep(t, testbed.Pooled, bulk).failEach(ops, injected, judge)
	})
}

func TestEachCallOfTheSimulatorLosesItsDevice(t *testing.T) {
	lost := func(err error) bool { return errors.Is(err, ur.ErrDeviceLost) }
	newSweep(t, testbed.Pooled, everyFeature).failEach(driver.OpValues(), driver.ErrDeviceLost, func(_ driver.Op, r *run) bool {
		// A device can be lost after its last use.
		return !slices.ContainsFunc(r.errs, func(err error) bool { return !lost(err) })
	})
}

func TestEachAllocationRunsOutOfMemoryOnce(t *testing.T) {
	ops := []driver.Op{driver.OpDeviceAlloc, driver.OpVirtualDeviceNewPhysicalMemory}
	newSweep(t, testbed.Pooled, everyFeature).failEach(ops, driver.ErrOutOfDeviceMemory, func(_ driver.Op, r *run) bool { return r.errs == nil })
}

// unknownError is a code of both vendors.
const unknownError = 999

// The kinds of driver function that need a rule of their own.
var (
	// A stand-in's failed call does nothing, so a failed release leaves its object.
	releases = regexp.MustCompile(`Destroy|Free|Release|Unload|Unmap|Close|Disable|Unregister`)
	// These surround most other calls. If one fails, the call inside may not be made.
	switches = regexp.MustCompile(`^cuCtx(Push|Pop)Current|ThreadExchangeStreamCaptureMode$|^hip([GS]etDevice|PeekAtLastError|GetLastError)$`)
	queries  = regexp.MustCompile(`(Stream|Event)Query$`)
)

// dispensable says how many calls of a function can fail and no caller hear of it.
func dispensable(symbol string) int {
	matches := func(pattern string) bool { return regexp.MustCompile(pattern).MatchString(symbol) }
	switch {
	case queries.MatchString(symbol), matches(`Event(Record|Create)|IsCapturing`): // the runtime asks again
		return math.MaxInt
	case switches.MatchString(symbol): // the call inside was made, and its outcome counts
		return math.MaxInt
	case matches(`EventDestroy`): // the adapter's own, one for each device or waiter
		return 4
	case matches(`PointerGetAttributes`): // a courtesy check of both ends of a registration
		return 2
	case matches(`^hip(PointerGetAttribute|MemGetAddressRange)$`): // they only choose a copy's way, and its bytes are checked
		return math.MaxInt
	case matches(`^hip(Malloc|Free)$`):
		// Closing IPC memory first takes a byte on each device, at no fixed place among the other
		// calls. Those are the same code on CUDA, where each must be heard.
		return math.MaxInt
	}
	return 0
}

func TestEachCallOfAStandInFails(t *testing.T) {
	testbed.Each(t, func(t *testing.T, kind testbed.Kind) {
		s := newSweep(t, kind, everyFeature)
		s.prepareLibrary()
		symbols, calls := exportsOf(s.Library), map[string]int{}
		for _, symbol := range symbols {
			calls[symbol] = -s.Library.Calls(symbol)
		}
		s.rehearse()
		for _, symbol := range symbols {
			calls[symbol] += s.Library.Calls(symbol)
		}
		for _, symbol := range symbols {
			stride := 1
			if queries.MatchString(symbol) || switches.MatchString(symbol) && !*thorough {
				stride += calls[symbol] / 20
			}
			isHeard := func(nth int) bool {
				heard, spoilt := s.failSymbol(symbol, nth)
				if spoilt {
					s.Machine = kind.New(t, 2)
					s.blank.pages, _ = mapPages() // the old ones may be registered for good
					s.prepareLibrary()
				}
				return heard
			}
			var unheard []int
			for nth := 1; nth <= calls[symbol]; nth += stride {
				if !isHeard(nth) {
					unheard = append(unheard, nth)
				}
			}
			for try := 1; try < tries && len(unheard) > dispensable(symbol); try++ {
				unheard = slices.DeleteFunc(unheard, isHeard)
			}
			NewWithT(t).Expect(len(unheard)).To(BeNumerically("<=", dispensable(symbol)), "nobody hears if calls %v of %s fail", unheard, symbol)
		}
	}, testbed.CUDA, testbed.HIP)
}

// prepareLibrary loads the library. It also retains CUDA's contexts, whose end would hide leaks.
func (s *sweep) prepareLibrary() {
	Check(Must(ur.Open(s.Adapter)).Close())
	if s.Library.Has("cuDevicePrimaryCtxRetain") {
		for device := range 2 {
			if code := s.Library.Call("cuDevicePrimaryCtxRetain", new(uintptr), device); code != 0 {
				s.Fatalf("cannot retain device %d: error %d", device, code)
			}
		}
	}
}

// failSymbol runs with one call failing. It reports whether the workload heard of
// that, and whether it has spoilt the library.
func (s *sweep) failSymbol(symbol string, nth int) (heard, spoilt bool) {
	failing, before, calls := fmt.Sprintf("call %d of %s", nth, symbol), s.Census(), s.Library.Calls(symbol)
	s.Library.Fail(symbol, nth, unknownError)
	r := s.once(failing)
	defer s.Library.Fail(symbol, 0, 0)
	heard = r.errs != nil || s.Library.Calls(symbol)-calls < nth
	injected := func(err error) bool {
		e, ok := errors.AsType[*ur.Error](err)
		return ok && (e.VendorCode == unknownError || symbol == "hipGetStreamDeviceId") // which returns no code
	}
	mayLeak := releases.MatchString(symbol) || switches.MatchString(symbol)
	if r.errs != nil && (!injected(r.errs[0]) || len(r.errs) > 1 && !mayLeak) {
		s.Errorf("with %s failing, the errors are %v", failing, r.errs)
	}
	if mayLeak {
		testbed.Eventually(func() bool { return s.Census().Goroutines <= before.Goroutines })
		if left := s.Census(); left.Library != before.Library {
			if n := objects(left.Library) - objects(before.Library); n > maxStranded {
				s.Errorf("with %s failing, %d objects are left: %+v", failing, n, left.Library)
			}
			return heard, true
		}
	}
	s.settle(failing, before)
	return heard, false
}

// maxStranded is what one failed release can leave: a mapping keeps its memory and its reservation.
const maxStranded = 3

func objects(l standin.Live) int64 {
	return l.Contexts + l.Streams + l.Events + l.Modules + l.Libraries + l.Graphs + l.ExecutableGraphs + l.Regions + l.Reservations + l.Physical + l.Peers
}

// exportsOf lists the driver functions of a stand-in.
func exportsOf(lib *standin.Library) (names []string) {
	file := Must(elf.Open(lib.Path))
	defer file.Close()
	driverFunction := regexp.MustCompile(`^(cu|hip)[A-Z]`)
	for _, symbol := range Must(file.DynamicSymbols()) {
		if driverFunction.MatchString(symbol.Name) && lib.Has(symbol.Name) {
			names = append(names, symbol.Name)
		}
	}
	slices.Sort(names)
	return names
}

// The adapter loads a library once, so each of these failures takes a new one.
func TestEachCallOfLoadingFails(t *testing.T) {
	testbed.Each(t, func(t *testing.T, kind testbed.Kind) {
		g := NewWithT(t)
		for nth, reached := 1, true; reached; nth++ {
			m := kind.New(t, 1)
			before := m.Census()
			m.Library.Fail(standin.AnySymbol, nth, unknownError)
			rt, err := ur.Open(m.Adapter)
			reached = m.Library.Calls(standin.AnySymbol) >= nth
			m.Library.Fail(standin.AnySymbol, 0, 0)
			if err == nil {
				// What the driver did not answer costs a capability at most.
				c := Must(rt.NewContext(rt.Devices()...))
				g.Expect(roundTrip(t.Context(), Must(c.NewQueue(rt.Devices()[0])))).To(Succeed(), "with call %d failing", nth)
				Check(rt.Close())
			} else {
				_, ok := errors.AsType[*ur.OpenError](err)
				g.Expect(ok && reached).To(BeTrue(), "with call %d failing: %v", nth, err)
			}
			g.Expect(m.Settle(before)).To(Succeed(), "with call %d failing", nth)
		}
	}, testbed.CUDA, testbed.HIP)
}
