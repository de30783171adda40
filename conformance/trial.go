package conformance

import (
	"context"
	"crypto/sha256"
	"math/rand/v2"
	"runtime"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/ur"
	"github.com/urgo-project/urgo/ur/driver"
)

// trial is one run of one spec.
type trial struct {
	suite    *suite
	ctx      context.Context // bounds every wait
	random   *rand.ChaCha8
	adapters []driver.Adapter
	last     []func() error // undone after the runtimes are closed
}

func (s *suite) register() {
	limit := NodeTimeout(2*s.waitLimit() + time.Minute) // for a call that ignores its context
	for _, t := range s.topics {
		Describe(t.name, Label(t.labels...), func() {
			for _, sp := range t.specs {
				It(sp.text, Label(sp.labels...), sp.location, limit, func(ctx SpecContext) { s.judge(ctx, sp) })
			}
		})
	}
}

// judge runs a spec. A known failure counts as skipped if it fails, and fails if it passes.
func (s *suite) judge(ctx context.Context, sp *spec) {
	if s.held == nil {
		Expect(s.hold()).To(Succeed())
		AddReportEntry("urgo conformance", s.subject)
	}
	run := func() { s.run(ctx, sp.name, sp.labels, sp.body) }
	reason, known := s.KnownFailures[sp.name]
	if !known {
		run()
		return
	}
	failure := InterceptGomegaFailure(run)
	if failure == nil {
		Fail("this spec passes, but is listed as a known failure: " + reason)
	}
	GinkgoWriter.Println(failure)
	Skip("known failure: " + reason)
}

// run gives body a rig, cleans up after it and checks for leaks.
func (s *suite) run(ctx context.Context, name string, labels []string, body func(*rig)) {
	ctx, cancel := context.WithTimeout(ctx, s.waitLimit())
	defer cancel()
	// Each spec has data of its own, so that what another left in memory never passes.
	t := &trial{suite: s, ctx: ctx, random: rand.NewChaCha8(sha256.Sum256([]byte(name)))}
	s.goroutines = min(s.goroutines, runtime.NumGoroutine())
	defer t.end()
	l := t.open(ur.Config{}, nil)
	defer l.close() // Only a spec that failed or was skipped leaves this anything to do.

	devices := testedDevices(l.rt)
	if !slices.Contains(labels, labelMultiGPU) {
		devices = devices[:1]
	} else if len(devices) < 2 {
		Skip("needs two devices, and the platform has one")
	}
	body(l.on(devices...))
	Expect(l.close()).To(Succeed(), "the clean-up and the leak check")
	if s.Leaks != nil {
		for _, adapter := range t.adapters {
			Eventually(s.Leaks, s.Patience, time.Millisecond).WithArguments(adapter).Should(Succeed(), "the driver's leak check")
		}
	}
}

func (t *trial) newAdapter() driver.Adapter {
	adapter := t.suite.Adapter()
	t.adapters = append(t.adapters, adapter)
	return adapter
}

func (t *trial) end() {
	t.suite.settle()
	for _, undo := range t.last {
		_ = undo() // It is the system's, and says nothing about the adapter.
	}
}

// settle gives the runtime's goroutines a second to finish the releases that they
// put off. On a real GPU, a late free would stall behind the next spec's gate.
func (s *suite) settle() {
	runtime.Gosched()
	for start := time.Now(); runtime.NumGoroutine() > s.goroutines; time.Sleep(100 * time.Microsecond) {
		if time.Since(start) > time.Second {
			s.goroutines = runtime.NumGoroutine() // They are there to stay.
		}
	}
}
