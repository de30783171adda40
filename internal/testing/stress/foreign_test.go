package stress

import (
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/adapters/null"
	"github.com/urgo-project/urgo/internal/testing/standin"
	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/ur"
	"github.com/urgo-project/urgo/ur/driver"
)

// enterCUDA lets this goroutine call the adapter's own library, real or not, as other code would.
func (s *site) enterCUDA() (call func(symbol string, args ...any) error, leave func()) {
	library := standin.Open(s.rt.Adapters()[0].Info().Library)
	call = func(symbol string, args ...any) error {
		if code := library.Call(symbol, args...); code != 0 {
			return fmt.Errorf("%s returns %d", symbol, code)
		}
		return nil
	}
	runtime.LockOSThread()
	Check(call("cuCtxPushCurrent_v2", Must(s.c.Native(s.d))))
	return call, func() {
		Check(call("cuCtxPopCurrent_v2", new(uintptr)))
		runtime.UnlockOSThread()
	}
}

func TestTableCaptureSurvivesFrees(t *testing.T) {
	type capture struct {
		mode   int
		ignore bool
	}
	everyCase(t, roomy, []named[capture]{
		{"global", capture{mode: 0}},
		{"thread-local", capture{mode: 1}},
		{"relaxed", capture{mode: 2}},
		{"global-ignoring-foreign-work", capture{mode: 0, ignore: true}},
	}, func(s *site, c capture) {
		if s.Adapter.Info().Name != "cuda" {
			s.tb.Skip("only CUDA's capture is played")
		}
		other, stream := s.newQueue(), Must(s.q.Native())
		if c.ignore {
			s.ok("IgnoreForeignWork", s.q.IgnoreForeignWork())
		}
		doomed := []ur.Memory{Must(s.c.AllocHost(4096)), Must(s.c.AllocHost(4096, ur.AllocUnpooled))}
		for _, h := range []habit{pooledMemory, unpooledMemory, sharedMemory} {
			doomed = append(doomed, Must(h.alloc(s.q, 4096)))
		}
		// The runtime has not seen these end, so the frees give it a reason to ask.
		Check(errors.Join(s.touch(s.q, s.word), s.touch(other, s.word)))

		call, leave := s.enterCUDA()
		defer leave()
		Check(call("cuStreamBeginCapture_v2", stream, c.mode))
		freed := make(chan error)
		go func() {
			var err error
			for _, m := range doomed {
				err = errors.Join(err, m.Free())
				time.Sleep(settling / 2)
			}
			freed <- err
		}()
		fill := func() error { return call("cuMemsetD8Async", s.word.Addr(), 1, s.word.Size(), stream) }
		var graph uintptr
		s.ok("the capture", errors.Join(fill(), <-freed, fill(), call("cuStreamEndCapture", stream, &graph)))
		Check(call("cuGraphDestroy", graph))
		Await(s.tb, "the memory comes back", func() bool { return s.stats().Pending+Must(s.c.HostPoolStats()).Pending == 0 })
	})
}

// A stand-in fails the test if the destroyed stream is used, and a real driver crashes.
func TestTableAdoptedStreamEndsFirst(t *testing.T) {
	everyCase(t, roomy, []named[func(*site, *ur.Queue) error]{
		{"close", func(_ *site, q *ur.Queue) error { return q.Close() }},
		{"exit", func(s *site, _ *ur.Queue) error { return s.rt.Close() }},
		{"unrelated-free", func(s *site, _ *ur.Queue) error {
			return errors.Join(s.word.Free(), Must(unpooledMemory.alloc(s.q, 4096)).Free(), s.c.TrimPools(s.ctx))
		}},
	}, func(s *site, then func(*site, *ur.Queue) error) {
		device := s.driverDevice()
		Check(device.Retain())
		defer func() { Check(device.Release()) }()
		stream := Must(device.NewQueue())
		q := Must(s.c.AdoptQueue(s.d, stream.(driver.NativeHandle).Native()))
		err := errors.Join(q.IgnoreForeignWork(), s.touch(q, s.word))
		// The owner finishes its stream, so the runtime has not seen the launch end.
		Check(errors.Join(stream.Finish(s.ctx), stream.Close()))
		s.ok("before the stream's end", err)
		s.ok("after it", then(s, q))
	})
}

// churn allocates and frees a page many times.
func (s *site) churn(times int) {
	for range times {
		Check(Must(s.c.AllocDevice(s.d, 4096)).Free())
	}
}

func TestTableChurnAfterNativeHoldsLittle(t *testing.T) {
	everywhere(t, roomy, func(s *site) {
		Must(s.q.Native())
		// On an overloaded machine a stand-in can take long over a marker, so the best of a few runs counts.
		taken, least := s.meter(), math.MaxInt
		for try := 0; try < 10 && least > 8_000_000; try++ {
			Check(s.c.TrimPools(s.ctx))
			most := 0
			for range 150 {
				s.churn(100)
				time.Sleep(time.Millisecond) // a stand-in's stream needs a core, where a GPU would not
				most = max(most, taken())
			}
			least = min(least, most)
		}
		s.atMost("the driver's count", least, 8_000_000)
	})
}

// The two runtimes take turns, so that the ratio holds on a machine whose speed varies.
func BenchmarkTableChurnAfterNative(b *testing.B) {
	for _, kind := range kinds(b) {
		b.Run(kind.Name, func(b *testing.B) {
			const batch = 10_000
			plain := newSite(b, kind, roomy)
			native := plain.another(ur.Config{})
			Must(native.q.Native())
			var took [2]time.Duration
			for b.Loop() {
				for i, s := range []*site{plain, native} {
					start := time.Now()
					s.churn(batch)
					took[i] += time.Since(start)
				}
			}
			b.ReportMetric(float64(took[0])/float64(b.N*batch), "ns/plain")
			b.ReportMetric(float64(took[1])/float64(b.N*batch), "ns/native")
			b.ReportMetric(float64(took[1])/float64(took[0]), "native/plain")
		})
	}
}

var packageVariable [4096]byte

func TestTableBadArgumentsAreErrors(t *testing.T) {
	everyCase(t, roomy, []named[func(*site) error]{
		{"nil-adapter", func(*site) error { return ErrOf(ur.Open((*null.Adapter)(nil))) }},
		{"empty-file", func(s *site) error {
			return ErrOf(s.c.ImportPhysicalMemory(s.d, new(os.File), Must(s.d.Granularity()).Minimum))
		}},
		{"package-variable", func(s *site) error { return ErrOf(s.c.RegisterHost(packageVariable[:])) }},
	}, func(s *site, call func(*site) error) {
		defer func() {
			NewWithT(s.tb).Expect(recover()).To(BeNil())
		}()
		NewWithT(s.tb).Expect(call(s)).To(HaveOccurred(), "the call succeeds")
	})
}
