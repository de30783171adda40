package corpus

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/adapters/null"
	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/ur"
)

// What the text of each kind of finding holds.
const (
	harmless = ""
	race     = "data race"
	unset    = "use of unset memory"
	integer  = "integer passed for a float"
	touch    = "host access"
	bounds   = "out of bounds"
)

// words is the length of a buffer unless a case needs another.
const words = 64

type buffer = ur.USM[uint32]

// A program holds one planted mistake, unless its finding is harmless.
type program struct {
	name    string
	finding string
	body    func(r *rig)
}

// A schedule is what a finding must not depend on.
type schedule struct {
	lag   time.Duration // negative for the default
	order string        // in which the host waits for the queues at the end
}

const (
	forward  = "forward"
	backward = "backward"
	together = "together"
)

// schedules is a choice that keeps the tests quick. TestInteropEverySchedule has them all.
var schedules = []schedule{{0, backward}, {-1, together}, {time.Hour, forward}, {time.Hour, backward}}

// prompt returns the schedules in which work that nobody waits for soon runs.
func prompt() []schedule {
	return slices.DeleteFunc(slices.Clone(schedules), func(s schedule) bool { return s.lag == time.Hour })
}

func (s schedule) String() string {
	if s.lag < 0 {
		return "default lag, waiting " + s.order
	}
	return fmt.Sprintf("lag %v, waiting %s", s.lag, s.order)
}

// check runs each program with and without its mistake, in every schedule.
func check(t *testing.T, schedules []schedule, programs ...program) {
	for _, p := range programs {
		t.Run(p.name, func(t *testing.T) {
			for _, s := range schedules {
				expect(t, s, play(p.body, s, true, null.Sanitize()), harmless)
				if p.finding != harmless {
					expect(t, s, play(p.body, s, false, null.Sanitize()), p.finding)
				}
			}
		})
	}
}

func expect(t *testing.T, s schedule, err error, finding string) {
	t.Helper()
	g := NewWithT(t)
	if finding == harmless {
		g.Expect(err).NotTo(HaveOccurred(), "%v: a correct program fails: %v", s, err)
	}
	if finding != harmless {
		g.Expect(err).To(MatchError(ur.ErrDeviceFault))
		g.Expect(err).To(MatchError(ContainSubstring(finding)))
	}
}

// A rig is a machine of four devices with full peer access, as one run of a program sees it.
type rig struct {
	*ur.Context
	schedule
	fixed   bool // whether to leave the mistake out
	ctx     context.Context
	devices []*ur.Device
	queues  []*ur.Queue
	kernels map[string]*ur.Kernel

	// a and a2 are queues of the first device, and b one of the second.
	a, a2, b *ur.Queue
}

// play runs a program and then waits for all its queues. It returns the first error.
func play(body func(*rig), s schedule, fixed bool, options ...null.Option) (err error) {
	options = slices.Concat(options, goKernels)
	if s.lag >= 0 {
		options = append(options, null.Lag(s.lag))
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	rt := Must(ur.Open(null.New(options...)))
	defer rt.Close()
	r := &rig{schedule: s, fixed: fixed, ctx: ctx, devices: rt.Devices(), kernels: map[string]*ur.Kernel{}}
	r.Context = Must(rt.NewContext(r.devices...))
	for _, from := range r.devices {
		for _, to := range r.devices {
			if from != to {
				Check(from.EnablePeerAccess(to))
			}
		}
	}
	r.a, r.a2, r.b = r.queue(0), r.queue(0), r.queue(1)

	// Any call can meet a device that a finding has stopped, and Check then ends the program.
	defer func() {
		switch stopped := recover().(type) {
		case nil:
		case *ur.Error:
			err = stopped
		default:
			panic(stopped)
		}
	}()
	body(r)
	return r.finishAll()
}

func (r *rig) finishAll() error {
	queues, errs := slices.Clone(r.queues), make([]error, len(r.queues))
	if r.order == backward {
		slices.Reverse(queues)
	}
	var waits sync.WaitGroup
	for i, q := range queues {
		waits.Go(func() { errs[i] = q.Finish(r.ctx) })
		if r.order != together {
			waits.Wait()
		}
	}
	waits.Wait()
	return cmp.Or(errs...)
}

// either returns the wrong choice, or the right one in a corrected program.
func either[T any](r *rig, wrong, right T) T {
	if r.fixed {
		return right
	}
	return wrong
}

func (r *rig) queue(device int) *ur.Queue {
	r.queues = append(r.queues, Must(r.NewQueue(r.devices[device])))
	return r.queues[len(r.queues)-1]
}

func (r *rig) finish(q *ur.Queue) { Check(q.Finish(r.ctx)) }

// wait has q wait for what first has been given so far.
func (r *rig) wait(q, first *ur.Queue) { Check(q.WaitFor(Must(first.Record()))) }

// fix is the wait that the mistake leaves out.
func (r *rig) fix(q, first *ur.Queue) {
	if r.fixed {
		r.wait(q, first)
	}
}

// fresh returns n words of a device that nobody has set.
func (r *rig) fresh(device, n int) buffer {
	return Must(ur.AllocDevice[uint32](r.Context, r.devices[device], n))
}

// queueAlloc returns memory that may be what the first queue has just freed.
func (r *rig) queueAlloc() buffer { return Must(ur.View[uint32](Must(r.a.Alloc(4 * words)))) }

// zeroed clears memory before the program goes on.
func (r *rig) zeroed(x buffer) buffer {
	Check(ur.Fill(r.a, x, 0))
	r.finish(r.a)
	return x
}

func (r *rig) zeros(device int) buffer { return r.zeroed(r.fresh(device, words)) }

// pinned returns n words of pinned memory, which the host has set to value.
func (r *rig) pinned(n int, value uint32) (buffer, []uint32) {
	x := Must(ur.AllocHost[uint32](r.Context, n))
	host := Must(x.Host())
	for i := range host {
		host[i] = value
	}
	return x, host
}

// kernel returns one of goKernels, or one of testdata/plain.cuh.
func (r *rig) kernel(name string) *ur.Kernel {
	if r.kernels[name] == nil {
		image := null.Image()
		if !strings.HasPrefix(name, "go_") {
			image = builds()["nvcc"].module(name)
		}
		r.kernels[name] = Must(Must(r.LoadProgram(image)).Kernel(name))
	}
	return r.kernels[name]
}

// launch runs a kernel over n work-items.
func (r *rig) launch(q *ur.Queue, name string, n int, args ...ur.Arg) {
	Check(q.Launch(r.kernel(name), ur.Range(n), args...))
}

func word(value int) ur.Arg { return ur.Val(uint32(value)) }

// goKernels are to Go what testdata/plain.cuh is to PTX.
var goKernels = []null.Option{
	null.Kernel("go_set", func(w *null.Item, x null.Ptr[uint32], value uint32) { x.Store(w.GlobalID(0), value) }),
	null.Kernel("go_set_bytes", func(w *null.Item, x null.Ptr[uint8], stride, value uint32) {
		x.Store(w.GlobalID(0)*int(stride), uint8(value))
	}),
	null.Kernel("go_move", func(w *null.Item, to, from null.Ptr[uint32]) { to.Store(w.GlobalID(0), from.Load(w.GlobalID(0))) }),
	null.Kernel("go_count", func(_ *null.Item, x null.Ptr[uint32]) { null.AtomicAdd(x, 1) }),
	null.Kernel("go_send", func(_ *null.Item, x, flag null.Ptr[uint32]) {
		x.Store(0, 7)
		null.AtomicStore(flag, 1)
	}),
	null.Kernel("go_receive", func(_ *null.Item, to, x, flag null.Ptr[uint32]) {
		for null.AtomicLoad(flag) == 0 {
			runtime.Gosched()
		}
		to.Store(0, x.Load(0))
	}),
}
