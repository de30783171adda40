package conformance

import (
	"errors"
	"log/slog"
	"strings"
	"time"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/ur"
)

func reportSpecs(t *topic) {
	t.it("of an error name the call, the device and the result", func(r *rig) {
		err := r.exhaust()
		described, ok := errors.AsType[*ur.Error](err)
		Expect(ok).To(BeTrue(), "%T is not a *ur.Error", err)
		Expect(described.Call).To(Equal(ur.CallContextAllocDevice))
		Expect(described.Device).To(Equal(r.d.String()))
		Expect(described.Result).To(Equal(ur.ErrOutOfDeviceMemory))
		named := described.VendorName != ""
		Expect(named).To(Equal(described.VendorCode != 0), "a vendor's code comes with its name")
		Expect(err.Error()).To(And(ContainSubstring("AllocDevice"), ContainSubstring(r.d.String())))
	})

	t.it("to a tracer hold each call once, failed or not", func(r *rig) {
		var traces []ur.Trace
		traced := r.configured(ur.Config{Tracer: func(trace *ur.Trace) { traces = append(traces, *trace) }})
		traces = nil
		began := time.Now()
		m := traced.alloc(ur.MemoryDevice, traced.d, 96)
		Expect(traced.q.Write(m, make([]byte, 96))).To(Succeed())
		Expect(traced.q.Fill(m, nil)).NotTo(Succeed())

		Expect(traces).To(HaveExactElements(
			And(HaveField("Call", ur.CallContextAllocDevice), HaveField("Err", Succeed()), HaveField("Results", HaveLen(1))),
			And(HaveField("Call", ur.CallQueueWrite), HaveField("Err", Succeed()), HaveField("Device", BeIdenticalTo(traced.d))),
			And(HaveField("Call", ur.CallQueueFill), HaveField("Err", MatchError(ur.ErrInvalidSize))),
		))
		Expect(traces[0].Args).To(ContainElement(Satisfy(slog.Int("size", 96).Equal)))
		for _, trace := range traces {
			Expect(trace.Start).To(BeTemporally(">=", began))
			Expect(trace.Duration).To(And(BeNumerically(">=", 0), BeNumerically("<=", time.Since(began))))
		}
	})

	t.it("to a logger name the call and its arguments", func(r *rig) {
		var log strings.Builder
		logger := slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))
		traced := r.configured(ur.Config{Tracer: ur.SlogTracer(logger)})
		traced.alloc(ur.MemoryHost, traced.d, 12345)
		Expect(log.String()).To(And(ContainSubstring(ur.CallContextAllocHost.String()), ContainSubstring("size=12345")))
	})

	t.it("of leaks list each object until it is closed", func(r *rig) {
		closers := []func() error{r.alloc(ur.MemoryHost, r.d, 64).Free, r.alloc(ur.MemoryDevice, r.d, 64).Free, r.record(r.q).Close}
		if r.d.Supports(ur.CapabilityKernels) {
			closers = append(closers, r.load().Close)
		}
		closers = append(closers, r.q.Close, r.c.Close)
		Expect(r.rt.Leaks()).To(HaveEach(And(HaveField("Object", Not(BeEmpty())), HaveField("Stack", BeEmpty()))))
		for i, closeOne := range closers {
			Expect(r.rt.Leaks()).To(HaveLen(len(closers) - i))
			Expect(closeOne()).To(Succeed())
		}
		Expect(r.rt.Leaks()).To(BeEmpty())
	})

	t.it("of leaks say on request where each object was made", func(r *rig) {
		watched := r.configured(ur.Config{LeakStacks: true})
		watched.alloc(ur.MemoryDevice, watched.d, 64)
		Expect(watched.rt.Leaks()).To(And(HaveLen(3), HaveEach(HaveField("Stack", ContainSubstring("rig.go")))))
	})
}
