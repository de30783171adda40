//go:build linux

package selftest

import (
	"errors"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/onsi/ginkgo/v2/types"
	. "github.com/onsi/gomega"
	"go.uber.org/goleak"

	"github.com/urgo-project/urgo/adapters/null"
	"github.com/urgo-project/urgo/conformance"
	"github.com/urgo-project/urgo/ur"
	"github.com/urgo-project/urgo/ur/driver"
)

// TestDefaultTopology runs every spec in random order. It goes through the wrappers of
// the wrong adapters, with no flaw, to show that those fail by their flaws alone.
func TestDefaultTopology(t *testing.T) {
	t.Parallel()
	r := isolate(t, func() {
		const ginkgoSignals = "github.com/onsi/ginkgo/v2/internal/interrupt_handler.(*InterruptHandler).registerForInterrupts"
		var made callSet
		before := goleak.IgnoreCurrent()
		var failed errorSet
		config := flaw{}.config()
		config.Tracer = func(trace *ur.Trace) { made.note(trace); failed.note(trace) }
		conformance.Run(t, config)
		made.check(t)
		failed.check(t, func(e callError) bool { return !needsMissingLink(e) })
		goleak.VerifyNone(t, before, goleak.IgnoreTopFunction(ginkgoSignals+".func2"))
	}, "-ginkgo.randomize-all", "-ginkgo.seed=1")
	r.mustPass(t)

	for _, spec := range r.specs.WithState(types.SpecStateSkipped) {
		t.Errorf("%q is skipped: %s", spec.FullText(), spec.Failure.Message)
	}
	for _, label := range []string{"multi-gpu", "p2p", "ipc", "virtual-memory", "rdma"} {
		count := 0
		for _, spec := range r.specs.WithState(types.SpecStatePassed) {
			if hasLabel(spec, label) {
				count++
			}
		}
		NewWithT(t).Expect(count).NotTo(BeZero(), "no spec has the label %s", label)
	}
}

// callSet holds the calls that succeeded, so the generated specs of bad arguments do not count.
type callSet struct{ sync.Map }

func (s *callSet) note(trace *ur.Trace) {
	if trace.Err == nil {
		s.Store(trace.Call, true)
	}
}

func (s *callSet) check(t *testing.T) {
	for _, call := range ur.CallValues() {
		// Only CUDA has native calls, and never under a trace. The C library's tests make them.
		_, made := s.Load(call)
		if call != ur.CallQueueNativeCalls {
			NewWithT(t).Expect(made).To(BeTrue(), "the suite never makes a successful call of %v", call)
		}
	}
}

func TestOneDevice(t *testing.T) {
	t.Parallel()
	r := runSuite(t, onNull(null.Devices(1)))
	r.mustPass(t)
	for _, spec := range r.specs {
		skipped := spec.State == types.SpecStateSkipped && strings.Contains(spec.Failure.Message, "needs two devices")
		NewWithT(t).Expect(skipped).To(Equal(hasLabel(spec, "multi-gpu")), "%q is %v: %s", spec.FullText(), spec.State, spec.Failure.Message)
	}
}

func TestNoCapabilities(t *testing.T) {
	t.Parallel()
	r := runCheckingErrors(t, onNull(null.Devices(2), null.MemorySize(64<<20), null.Without(driver.CapabilityValues()...)), func(callError) bool { return false })
	r.mustPass(t)
	reason := regexp.MustCompile(`^null:\d lacks [a-z0-9-]+: .`)
	for _, spec := range r.specs.WithState(types.SpecStateSkipped) {
		NewWithT(t).Expect(spec.Failure.Message).To(MatchRegexp(reason.String()), "why %q is skipped", spec.FullText())
	}
}

func TestHealthyTopologies(t *testing.T) {
	t.Parallel()
	for name, options := range map[string][]null.Option{
		"no peer access": {null.Topology("no-peer")},
		"one way links and a peer limit": {
			null.Devices(3), null.NoAccess(0, 1), null.NoAccess(2, 0), null.NoAtomics(1, 2), null.MaxPeers(1),
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			limited := func(e callError) bool { return needsMissingLink(e) && name != "no peer access" }
			runCheckingErrors(t, onNull(options...), limited, labeled("multi-gpu")).mustPass(t)
		})
	}
}

func TestBrokenLinks(t *testing.T) {
	t.Parallel()
	for _, fault := range []null.Fault{null.Corrupt, null.Drop} {
		t.Run(fault.String(), func(t *testing.T) {
			t.Parallel()
			g := NewWithT(t)
			r := runSuite(t, onNull(null.Devices(2), null.LinkFault(1, 0, fault)), labeled("p2p"))
			r.mustFail(t, "null:1 on the memory of null:0")
			mustBreak := regexp.MustCompile(`^Peer (copies on the direct route|kernels (read|write|count))`)
			for _, spec := range r.specs {
				if mustBreak.MatchString(spec.FullText()) {
					g.Expect(spec.State).To(Equal(types.SpecStateFailed), spec.FullText())
				}
				if strings.Contains(spec.FullText(), "on the staged route") {
					g.Expect(spec.State).To(Equal(types.SpecStatePassed), "%q uses no link", spec.FullText())
				}
			}
		})
	}
}

func TestHangingLink(t *testing.T) {
	t.Parallel()
	config := onNull(null.Devices(2), null.LinkFault(0, 1, null.Hang))
	config.Patience = 200 * time.Millisecond
	runSuite(t, config, focus("on the direct route read")).mustFail(t, "deadline exceeded")
}

// TestFailureReleasesKernel fails an assertion while a kernel spins that would
// otherwise go on for minutes.
func TestFailureReleasesKernel(t *testing.T) {
	t.Parallel()
	config := inQueue[alwaysIdle]().config()
	config.Patience = 2 * time.Minute
	r := runSuite(t, config, focus("Queues become idle"))
	r.mustFail(t, "whether a queue with a spinning kernel is idle")
	NewWithT(t).Expect(r.specs.WithState(types.SpecStateFailed)[0].RunTime).To(BeNumerically("<", config.Patience))
}

func TestKnownFailures(t *testing.T) {
	t.Parallel()
	const spec = "Peer copies on the direct route read a peer"
	listing := func(name string, options ...null.Option) conformance.Config {
		config := onNull(options...)
		config.KnownFailures = map[string]string{name: "the cable is loose"}
		return config
	}
	t.Run("that fail are skipped", func(t *testing.T) {
		r := runSuite(t, listing(spec, null.LinkFault(0, 1, null.Corrupt)), focus(spec+"|Queues start idle"), "-ginkgo.v")
		r.mustPass(t)
		NewWithT(t).Expect(r.output).To(ContainSubstring("known failure: the cable is loose"))
	})
	t.Run("that pass fail the run", func(t *testing.T) {
		runSuite(t, listing(spec), focus(spec)).mustFail(t, "passes, but is listed as a known failure: the cable is loose")
	})
	t.Run("that name no spec fail the run", func(t *testing.T) {
		runSuite(t, listing("Peer copies fly"), focus(spec)).mustFail(t, `"Peer copies fly" matches no spec`)
	})
}

func TestBadConfig(t *testing.T) {
	t.Parallel()
	t.Run("no adapter", func(t *testing.T) { runSuite(t, conformance.Config{}).mustFail(t, "Config.Adapter is nil") })
	t.Run("no device", func(t *testing.T) { runSuite(t, onNull(null.Devices(0))).mustFail(t, "1 to 256 devices") })
}

func TestLeakCheck(t *testing.T) {
	t.Parallel()
	config := onNull()
	config.Patience = 100 * time.Millisecond
	config.Leaks = func(driver.Adapter) error { return errors.New("a stream is left") }
	runSuite(t, config, focus("Queues start idle")).mustFail(t, "a stream is left")
}
