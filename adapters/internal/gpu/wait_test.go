package gpu_test

import (
	"context"
	"encoding/binary"
	"runtime"
	"runtime/pprof"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/internal/kernels"
	"github.com/urgo-project/urgo/internal/raw"
	"github.com/urgo-project/urgo/internal/testing/standin"
	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/ur/driver"
)

// A rig is a device with no runtime above it, and the kernels to keep its queues busy.
type rig struct {
	*standin.Library
	rawDevice
	t         *testing.T
	version   standin.Version
	program   driver.Program
	nop, spin driver.Kernel
	flags     []uint32 // host memory for the holds to come
}

func newRig(t *testing.T, v standin.Version) *rig {
	t.Helper()
	lib, d := startRaw(t, standin.Config{Version: v, Lag: time.Nanosecond})
	r := &rig{Library: lib, rawDevice: d, t: t, version: v, program: Must(d.LoadProgram(kernels.Images()))}
	r.nop, r.spin = Must(r.program.Kernel("nop")), Must(r.program.Kernel("spin"))
	const words = 64
	r.flags = (*[words]uint32)(raw.Pointer(r.alloc(driver.MemoryHost).Addr))[:]
	clear(r.flags)
	return r
}

func (r *rig) alloc(kind driver.MemoryKind) driver.Span {
	const size = 4096
	return driver.Span{Addr: Must(r.Alloc(driver.AllocRequest{Kind: kind, Size: size})), Size: size, Kind: kind}
}

func (r *rig) queue() driver.LaunchQueue { return Must(r.NewQueue()).(driver.LaunchQueue) }

func (r *rig) launch(q driver.LaunchQueue) { Check(q.Launch(r.nop, oneItem, make([]byte, 16))) }

func (r *rig) record(q driver.Queue) driver.Event {
	event := Must(r.NewEvent(false))
	Check(q.Record(event))
	return event
}

// hold keeps a queue busy until release is called or the test ends.
func (r *rig) hold(q driver.LaunchQueue) (release func()) {
	flags := r.flags
	r.flags = flags[3:]
	args := binary.LittleEndian.AppendUint64(nil, uint64(uintptr(unsafe.Pointer(&flags[0]))))
	Check(q.Launch(r.spin, oneItem, binary.LittleEndian.AppendUint64(args, uint64(time.Minute))))
	release = func() { atomic.StoreUint32(&flags[0], 1) }
	r.t.Cleanup(release)
	return release
}

// block starts a call that blocks in the driver, and returns once it does.
func (r *rig) block(call func()) (returned *atomic.Bool) {
	returned = new(atomic.Bool)
	go func() {
		call()
		returned.Store(true)
	}()
	Await(r.t, "the call blocks", func() bool { return r.Blocked() > 0 })
	return returned
}

// overfill launches on a held queue until that blocks.
func (r *rig) overfill(q driver.LaunchQueue) (returned *atomic.Bool) {
	return r.block(func() {
		for range standin.StreamDepth + 10 {
			r.launch(q)
		}
	})
}

// leaveSpareEvent waits on a held queue, so that the next marker gets as far as its record without creating an event.
func (r *rig) leaveSpareEvent(held driver.Queue) {
	Await(r.t, "a marker has an event", func() bool {
		wantDeadline(r.t, held.Finish)
		return r.Live().Events > 0
	})
	awaitRest(r.t)
}

func (r *rig) symbol(name string) string { return pick(r.version, "cu", "hip") + name }

// returns fails the test if a call does not return.
func returns(t *testing.T, what string, call func()) {
	t.Helper()
	var returned atomic.Bool
	go func() {
		call()
		returned.Store(true)
	}()
	Await(t, what+" returns", returned.Load)
}

func wantDeadline(t *testing.T, wait func(context.Context) error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	var err error
	returns(t, "a wait with a deadline", func() { err = wait(ctx) })
	NewWithT(t).Expect(err).To(MatchError(context.DeadlineExceeded))
}

// inAdapter counts the goroutines that are in a function of the adapter.
func inAdapter(function string) (count int) {
	var profile strings.Builder
	Check(pprof.Lookup("goroutine").WriteTo(&profile, 1))
	for group := range strings.SplitSeq(profile.String(), "\n\n") {
		if strings.Contains(group, "/gpu."+function) {
			before, _, _ := strings.Cut(group, " @")
			count += Must(strconv.Atoi(before[strings.LastIndex(before, "\n")+1:]))
		}
	}
	return count
}

func awaitSleepers(t *testing.T, count int) {
	t.Helper()
	Await(t, "the waiters sleep", func() bool { return inAdapter("(*watch).sleep") == count })
}

func awaitRest(t *testing.T) {
	t.Helper()
	Await(t, "the adapter's goroutines end", func() bool { return inAdapter("(*poller)")+inAdapter("(*marker)") == 0 })
}

func TestTenThousandWaitersShareThreadsAndQueries(t *testing.T) {
	waiters := 10000
	if raceEnabled { // the detector is slow to start goroutines
		waiters = 1000
	}
	each(t, newest, func(t *testing.T, v standin.Version) {
		g := NewWithT(t)
		r := newRig(t, v)
		q, threads := r.queue(), pprof.Lookup("threadcreate")
		release := r.hold(q)
		event, threadsBefore := r.record(q), threads.Count()
		var group sync.WaitGroup
		for i := range waiters {
			wait, ctx := q.Finish, t.Context()
			if i%2 == 0 {
				wait = event.Wait
			}
			if i/2%2 == 0 {
				ctx = context.Background()
			}
			group.Go(func() { Check(wait(ctx)) })
		}
		awaitSleepers(t, waiters)
		// Two watches, and a nap of at least 25 µs after each sweep.
		start, before := time.Now(), r.Calls(r.symbol("EventQuery"))
		time.Sleep(100 * time.Millisecond)
		g.Expect(r.Calls(r.symbol("EventQuery")) - before).To(BeNumerically("<=", 2*int(time.Since(start)/(25*time.Microsecond))))
		g.Expect(r.Live().Events).To(BeEquivalentTo(2))
		added := threads.Count() - threadsBefore
		g.Expect(added).To(BeNumerically("<=", runtime.GOMAXPROCS(0)+waiters/20))
		release()
		group.Wait()
		awaitRest(t)
	})
}

func TestAnEndedContextCostsOneQuery(t *testing.T) {
	g := NewWithT(t)
	r := newRig(t, standin.CUDA130)
	q := r.queue()
	r.hold(q)
	event := r.record(q)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	g.Expect(q.Finish(ended)).To(MatchError(context.Canceled))
	g.Expect(event.Wait(ended)).To(MatchError(context.Canceled))
	Check(r.queue().Finish(ended))
	awaitRest(t)
	g.Expect([...]int{r.Calls("cuStreamQuery"), r.Calls("cuEventQuery"), r.Calls("cuEventCreate")}).To(Equal([...]int{2, 1, 1}))
}

func TestFinishWaitsForEarlierCommandsOnly(t *testing.T) {
	each(t, newest, func(t *testing.T, v standin.Version) {
		r := newRig(t, v)
		q := r.queue()
		var releases [2]func()
		var finished [2]atomic.Bool
		for i := range 2 {
			releases[i] = r.hold(q)
			go func() { finished[i].Store(q.Finish(t.Context()) == nil) }()
			Await(t, "the marker is recorded", func() bool {
				return r.Calls(r.symbol("EventRecord")) == i+1 && inAdapter("(*marker).record") == 0
			})
		}
		releases[0]()
		Await(t, "the first Finish returns", finished[0].Load)
		wantDeadline(t, q.Finish)
		NewWithT(t).Expect(finished[1].Load()).To(BeFalse(), "the second Finish returned with the first")
		releases[1]()
		Await(t, "the second Finish returns", finished[1].Load)
	})
}

func TestAFullStreamHoldsUpNoQueryAndNoDeadline(t *testing.T) {
	g := NewWithT(t)
	r := newRig(t, standin.CUDA130)
	full, idle, others := r.queue(), r.queue(), make([]driver.LaunchQueue, 20)
	for i := range others {
		others[i] = r.queue()
	}
	release, releaseOthers := r.hold(full), r.hold(others[0])
	event, gate := r.record(full), r.record(others[0])
	for _, q := range others {
		Check(q.WaitFor(gate))
	}
	launched := r.overfill(full)

	returns(t, "a query", func() {
		g.Expect(Must(full.Idle())).To(BeFalse(), "a query gave the wrong answer")
		g.Expect(Must(event.Done())).To(BeFalse(), "a query gave the wrong answer")
		g.Expect(Must(idle.Idle())).To(BeTrue(), "a query gave the wrong answer")
		Check(idle.Finish(t.Context()))
	})
	wantDeadline(t, event.Wait)
	wantDeadline(t, full.Finish)
	for _, q := range others {
		wantDeadline(t, q.Finish)
	}
	g.Expect(inAdapter("(*device).takeMarkerEvent")).To(BeNumerically("<=", 4))
	// No event can be created, and a queue finishes all the same.
	time.AfterFunc(10*time.Millisecond, releaseOthers)
	returns(t, "Finish", func() { Check(others[1].Finish(context.Background())) })
	g.Expect(launched.Load()).To(BeFalse(), "the stream was not full all along")
	release()
	Await(t, "the launch returns", launched.Load)
	Check(full.Finish(t.Context()))
	awaitRest(t)
}

func TestAWaitingFreeHoldsUpNoWait(t *testing.T) {
	r := newRig(t, standin.CUDA130)
	long, short, memory := r.queue(), r.queue(), r.alloc(driver.MemoryDevice)
	release, releaseShort := r.hold(long), r.hold(short)
	r.leaveSpareEvent(short)
	freed := r.block(func() { Check(r.Free(memory)) })
	time.AfterFunc(20*time.Millisecond, releaseShort)
	returns(t, "Finish", func() { Check(short.Finish(t.Context())) })
	wantDeadline(t, long.Finish)
	NewWithT(t).Expect(freed.Load()).To(BeFalse(), "the free did not wait all along")
	release()
	Await(t, "the free returns", freed.Load)
	awaitRest(t)
}

// Its owner may destroy the stream as soon as Finish succeeds or Close returns.
func TestAnAdoptedStreamIsNotGivenBackDuringARecord(t *testing.T) {
	r := newRig(t, standin.CUDA130)
	long, owner, memory := r.queue(), r.queue(), r.alloc(driver.MemoryDevice)
	q := Must(r.rawDevice.(driver.NativeDevice).AdoptQueue(owner.(driver.NativeHandle).Native()))
	release, releaseOwner := r.hold(long), r.hold(owner)
	r.leaveSpareEvent(q)
	freed := r.block(func() { Check(r.Free(memory)) })
	records := r.Calls("cuEventRecord")
	Await(t, "a record blocks", func() bool {
		wantDeadline(t, q.Finish)
		return r.Calls("cuEventRecord") > records
	})
	releaseOwner()
	Await(t, "the stream is idle", func() bool { return Must(owner.Idle()) })
	wantDeadline(t, q.Finish)

	var released atomic.Bool
	time.AfterFunc(20*time.Millisecond, func() {
		released.Store(true)
		release()
	})
	Check(q.Close())
	NewWithT(t).Expect(released.Load()).To(BeTrue(), "Close returned during the record")
	Await(t, "the free returns", freed.Load)
}

func TestQueriesRaceWithLaunchesThatFillTheStream(t *testing.T) {
	r := newRig(t, standin.CUDA130)
	for range 10 {
		q := r.queue()
		release := r.hold(q)
		var stop atomic.Bool
		var group sync.WaitGroup
		for range 2 {
			group.Go(func() {
				for ; !stop.Load(); runtime.Gosched() {
					Must(q.Idle())
				}
			})
		}
		launched := r.overfill(q)
		stop.Store(true)
		returns(t, "every query", group.Wait)
		release()
		Await(t, "the launch returns", launched.Load)
	}
}

// The stand-in reports any use of a destroyed stream or event.
func TestNothingIsTouchedAfterItsWait(t *testing.T) {
	each(t, newest, func(t *testing.T, v standin.Version) {
		r := newRig(t, v)
		var group sync.WaitGroup
		for range 8 {
			group.Go(func() {
				args := binary.LittleEndian.AppendUint64(nil, uint64(uintptr(unsafe.Pointer(&r.flags[0]))))
				for i := range 60 {
					owner := r.queue()
					q := driver.Queue(owner)
					if i%2 == 0 {
						q = Must(r.rawDevice.(driver.NativeDevice).AdoptQueue(owner.(driver.NativeHandle).Native()))
					}
					Check(owner.Launch(r.spin, oneItem, binary.LittleEndian.AppendUint64(args, uint64(i%4*100000))))
					event := r.record(q)
					ctx, cancel := context.WithTimeout(t.Context(), time.Duration(i)*10*time.Microsecond)
					_ = event.Wait(ctx) // either outcome will do
					Check(event.Close())
					_ = q.Finish(ctx)
					cancel()
					Check(q.Finish(context.Background()))
					NewWithT(t).Expect(Must(q.Idle())).To(BeTrue(), "a finished queue is busy")
					Check(owner.Close())
				}
			})
		}
		group.Wait()
		awaitRest(t)
	})
}

func TestAFailedMarkerFailsItsWait(t *testing.T) {
	g := NewWithT(t)
	const unknown = 999
	for _, symbol := range []string{"cuEventCreate", "cuEventRecord", "cuEventQuery"} {
		r := newRig(t, standin.CUDA130)
		q := r.queue()
		r.hold(q)
		r.Fail(symbol, 1, unknown)
		g.Expect(q.Finish(t.Context())).To(FailWith(driver.ErrUnknown, symbol))
		wantDeadline(t, q.Finish)
		g.Expect(r.Live().Events).To(BeNumerically("<=", 1), symbol)
	}
}
