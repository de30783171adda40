package standin_test

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/internal/testing/standin"
)

func TestEveryVersionRunsKernelsAndFreesAll(t *testing.T) {
	each(t, standin.Versions(), func(t *testing.T, v standin.Version) {
		d := start(t, standin.Config{Version: v})
		s, x := d.stream(), d.upload(1, 2, 3, 4)
		d.launch(d.kernel("reverse_groups"), s, 4, x)
		d.ok("StreamSynchronize", s)
		d.wantWords(x, 4, 3, 2, 1)

		contexts := pick[int64](d, 1, 0)
		equal(t, "live", d.Live(), standin.Live{Contexts: contexts, Streams: 1, Modules: 1, Regions: 1, Bytes: 16})
		d.ok("cuMemFree_v2|hipFree", x)
		d.ok("StreamDestroy", s)
		equal(t, "live", d.Live(), standin.Live{Contexts: contexts, Modules: 1})
	})
}

func (d driver) event() uintptr {
	d.t.Helper()
	return get[uintptr](d, "cuEventCreate|hipEventCreateWithFlags", 0)
}

func TestStreamsRunLaterAndApart(t *testing.T) {
	each(t, newest, func(t *testing.T, v standin.Version) {
		d := start(t, standin.Config{Version: v})
		held, waiting, free := d.stream(), d.stream(), d.stream()
		words, before, after := d.pinned(2), d.event(), d.event()
		source := d.upload(7, 8)
		fetch := func(to *uint32, from, stream uintptr) {
			const anyDirection = 4
			d.ok("MemcpyAsync", pick(d, []any{to, from, 4, stream}, []any{to, from, 4, anyDirection, stream})...)
		}

		d.ok("EventRecord", before, held)
		release := d.hold(held)
		d.ok("EventRecord", after, held)
		d.ok("StreamWaitEvent", waiting, after, 0)
		fetch(&words[0], source, waiting)
		fetch(&words[1], source+4, free)
		d.ok("StreamSynchronize", free)
		equal(t, "words", [2]uint32(words), [2]uint32{0, 8})
		d.want(notReady, "StreamQuery", waiting)
		d.want(notReady, "EventQuery", after)

		release()
		d.ok("StreamSynchronize", waiting)
		equal(t, "words", [2]uint32(words), [2]uint32{7, 8})
		NewWithT(t).Expect(get[float32](d, "EventElapsedTime", before, after)).To(BeNumerically(">", 0))
	})
}

func TestPageableSourceIsReadAtOnceAndPinnedSourceLater(t *testing.T) {
	d := start(t, standin.Config{Version: standin.CUDA130})
	s, x := d.stream(), d.alloc(8)
	pageable, pinned := []uint32{1}, d.pinned(1)
	release := d.hold(s)
	d.ok("cuMemcpyAsync", x, pageable, 4, s)
	d.ok("cuMemcpyAsync", x+4, pinned, 4, s)
	pageable[0], pinned[0] = 2, 2
	release()
	d.ok("StreamSynchronize", s)
	d.wantWords(x, 1, 2)
}

func TestPitchedCopy(t *testing.T) {
	each(t, newest, func(t *testing.T, v standin.Version) {
		d := start(t, standin.Config{Version: v})
		from, to := d.upload(1, 2, 3, 4, 5, 6), d.upload(0, 0, 0, 0)
		if d.hip {
			d.ok("hipMemcpy2DAsync", to, 8, from, 12, 8, 2, 4, nil)
		} else {
			const device = 2
			d.ok("cuMemcpy2DAsync_v2", &[16]uintptr{2: device, 4: from, 6: 12, 9: device, 11: to, 13: 8, 14: 8, 15: 2}, nil)
		}
		d.wantWords(to, 1, 2, 4, 5)
	})
}

func TestDestroyedHandlesAreViolations(t *testing.T) {
	each(t, standin.Versions(), func(t *testing.T, v standin.Version) {
		d := start(t, standin.Config{Version: v})
		s, e := d.stream(), d.event()
		d.ok("StreamDestroy", s)
		d.want(pick(d, invalidHandle, 709), "EventRecord", e, s)
		d.wantViolation("EventRecord: use of destroyed stream")
		d.ok("EventDestroy", e)
		d.want(invalidHandle, "EventQuery", e)
		d.wantViolation("use of destroyed event")
	})
}

func TestManyThreadsAtOnce(t *testing.T) {
	const threads, rounds = 16, 50
	d := start(t, standin.Config{Version: standin.ROCm72, Devices: 2, Lag: 1})
	total, kernel := d.pinned(1), [2]uintptr{d.kernel("count")}
	d.use(1)
	kernel[1] = d.kernel("count")
	before := d.Live()

	var failures atomic.Int32
	call := func(symbol string, args ...any) {
		if d.Call(symbol, args...) != 0 {
			failures.Add(1)
		}
	}
	var group sync.WaitGroup
	for i := range threads {
		group.Go(func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			call("hipSetDevice", i%2)
			for range rounds {
				var s, x uintptr
				call("hipStreamCreateWithFlags", &s, i/2%2)
				call("hipMalloc", &x, 4096)
				call("hipMemsetAsync", x, i, 4096, s)
				call("hipModuleLaunchKernel", kernel[i%2], 1, 1, 1, 1, 1, 1, 0, s, params(address(total)), nil)
				call("hipStreamDestroy", s) // its work still runs
				call("hipFree", x)          // and this waits for it
			}
		})
	}
	group.Wait()
	equal(t, "failures", failures.Load(), 0)
	equal(t, "launches", total[0], threads*rounds)
	equal(t, "live", d.Live(), before)
}
