package ur_test

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/internal/testing/testbed"
	"github.com/urgo-project/urgo/internal/wrap"
	"github.com/urgo-project/urgo/ur"
	"github.com/urgo-project/urgo/ur/driver"
)

// A meddler is a simulator whose queues run a hook on their way into Finish.
type meddledQueue struct {
	wrap.Queue
	beforeFinish func()
}

func (q meddledQueue) Finish(ctx context.Context) error {
	q.beforeFinish()
	return q.Queue.Finish(ctx)
}

// meddled returns a rig with a held queue, whose next Finish runs meddle first.
func meddled(t *testing.T, meddle func(*rig) error) *rig {
	m := testbed.Simulate()
	var beforeFinish func()
	layer := &wrap.Layer{Queue: func(q wrap.Queue) driver.Queue { return meddledQueue{q, func() { beforeFinish() }} }}
	m.Adapter = layer.WrapAdapter(m.Adapter)
	r := rigOn(t, m)
	g := r.gate(t)
	g.hold(r.q)
	g.forget() // every test cancels the kernel
	beforeFinish = func() { Check(meddle(r)) }
	return r
}

func TestAWaitFailsIfItsWorkIsDroppedJustBefore(t *testing.T) {
	closeContext := func(r *rig) error { return r.c.Close() }
	cancel := func(r *rig) error { return r.q.Cancel() }
	read := func(r *rig) error { return r.q.Read(t.Context(), make([]byte, 64), Must(r.c.AllocDevice(r.d, 64))) }
	t.Run("Finish and Close", func(t *testing.T) {
		NewWithT(t).Expect(meddled(t, closeContext).q.Finish(t.Context())).To(MatchError(ur.ErrCanceled))
	})
	t.Run("Read and Close", func(t *testing.T) { NewWithT(t).Expect(read(meddled(t, closeContext))).To(MatchError(ur.ErrCanceled)) })
	t.Run("Read and Cancel", func(t *testing.T) { NewWithT(t).Expect(read(meddled(t, cancel))).To(MatchError(ur.ErrCanceled)) })
}

func TestCloseLeavesRunningWorkWhatItUses(t *testing.T) {
	testbed.Each(t, func(t *testing.T, kind testbed.Kind) {
		g := NewWithT(t)
		m := kind.New(t, 2)
		r := rigOn(t, m)
		gate := r.gate(t)
		far, data := r.filled(t, r.rt.Devices()[1], 4096)
		near := Must(r.c.AllocDevice(r.d, 4096))
		gate.hold(r.q)
		Check(r.q.Write(far, data))
		Check(r.q.Copy(near, far))
		before := m.Library.Live()
		testbed.Promptly(t, "Close", func() { Check(r.rt.Close()) })
		after := m.Library.Live()
		g.Expect(after.Bytes).To(Equal(before.Bytes))
		g.Expect(after.Modules).To(Equal(before.Modules))
		g.Expect(after.Streams).To(Equal(before.Streams))
	}, testbed.CUDA, testbed.HIP)
}

func TestCancelDropsWhatOtherDevicesDoForTheQueue(t *testing.T) {
	r := rigOn(t, testbed.Simulate())
	near, _ := r.filled(t, r.d, 64)
	far, data := r.filled(t, r.rt.Devices()[1], 128)
	r.gate(t).hold(r.q)
	Check(r.q.Fill(far.Slice(0, 64), []byte{1}))
	Check(r.q.Copy(far.Slice(64, 128), near))
	Check(r.q.Cancel())
	wantBytes(t, r.q, far, data)
}

func TestAQueueFullOfCanceledWritesTakesNewOnes(t *testing.T) {
	r := rigOn(t, testbed.Simulate())
	x, data := r.filled(t, r.d, 16*mebibyte)
	r.gate(t).hold(r.q)
	for range 4 {
		Check(r.q.Write(x, data))
	}
	Check(r.q.Cancel())
	clear(data)
	NewWithT(t).Expect(r.q.Write(x, data)).To(Succeed())
	wantBytes(t, r.q, x, data)
}

// A failingDevice takes a while over the first free of any device, and then fails it.
type failingDevice struct {
	wrap.Device
	begun *atomic.Bool
}

func (d failingDevice) Free(memory driver.Span) error {
	if d.begun.Swap(true) {
		return d.Device.Free(memory)
	}
	time.Sleep(50 * time.Millisecond)
	Check(d.Device.Free(memory))
	return driver.Errorf(driver.ErrUnknown, "the free failed")
}

func TestCloseGivesTheErrorOfAReleaseThatIsUnderWay(t *testing.T) {
	var begun atomic.Bool
	layer := &wrap.Layer{Device: func(d wrap.Device) driver.Device { return failingDevice{d, &begun} }}
	r := newRig(t, ur.Config{}, layer.WrapAdapter(testbed.SimulatePooled().Adapter))
	gate, x := r.gate(t), Must(r.c.AllocDevice(r.d, 64, ur.AllocUnpooled))
	gate.hold(r.q)
	Check(x.Free())
	gate.open()
	Await(t, "the reclaimer's goroutine has begun the free", begun.Load)
	NewWithT(t).Expect(r.rt.Close()).To(FailWith(ur.ErrUnknown, "the free failed"))
}
