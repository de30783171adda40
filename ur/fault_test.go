package ur_test

import (
	"context"
	"errors"
	"testing"

	. "github.com/onsi/gomega"

	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/internal/testing/testbed"
	"github.com/urgo-project/urgo/ur"
)

// A crash is a rig on device 0, beside a queue whose device is about to fault.
type crash struct {
	*rig
	doomed *ur.Queue
	count  *ur.Kernel
}

func newCrash(t *testing.T, m *testbed.Machine) *crash {
	r := newRig(t, ur.Config{}, m.Adapter)
	t.Cleanup(func() { _ = r.rt.Close() }) // it can report the fault again
	return &crash{r, Must(r.c.NewQueue(r.rt.Devices()[1])), r.kernel("count")}
}

func (c *crash) happen(t *testing.T) {
	Check(c.doomed.Launch(c.count, ur.Range(1), ur.Addr(8)))
	NewWithT(t).Expect(c.doomed.Finish(t.Context())).To(MatchError(ur.ErrDeviceFault))
}

func TestAStagedCopyReportsTheFaultOfItsOtherDevice(t *testing.T) {
	for name, wait := range map[string]func(context.Context, *ur.Queue, *ur.Event, ur.Memory) error{
		"Finish": func(ctx context.Context, q *ur.Queue, _ *ur.Event, _ ur.Memory) error { return q.Finish(ctx) },
		"Wait":   func(ctx context.Context, _ *ur.Queue, e *ur.Event, _ ur.Memory) error { return e.Wait(ctx) },
		"Read": func(ctx context.Context, q *ur.Queue, _ *ur.Event, m ur.Memory) error {
			return q.Read(ctx, make([]byte, m.Size()), m)
		},
	} {
		t.Run(name, func(t *testing.T) {
			testbed.Each(t, func(t *testing.T, kind testbed.Kind) {
				c := newCrash(t, kind.New(t, 2))
				src, _ := c.filled(t, c.doomed.Device(), 4096)
				dst, g := Must(c.c.AllocDevice(c.d, 4096)), c.gate(t)
				g.hold(c.q)
				Check(c.q.Copy(dst, src))
				copied := Must(c.q.Record())
				c.happen(t)
				g.open()
				NewWithT(t).Expect(wait(t.Context(), c.q, copied, dst)).To(FailWith(ur.ErrDeviceFault, c.doomed.Device().String()))

				// The queue's own device is healthy, so it goes on.
				err := c.q.Finish(t.Context())
				if err != nil {
					NewWithT(t).Expect(err).To(MatchError(ur.ErrDeviceFault))
				}
				x, data := c.filled(t, c.d, 64)
				wantBytes(t, c.q, x, data)
			})
		})
	}
}

func TestAnErrorNamesTheDeviceThatFailed(t *testing.T) {
	g := NewWithT(t)
	c := newCrash(t, testbed.Simulate())
	far, data := c.filled(t, c.doomed.Device(), 64)
	near := Must(c.c.AllocDevice(c.d, 64))
	c.happen(t)
	for name, err := range map[string]error{
		"Write":     c.q.Write(far, data),
		"Read":      c.q.Read(t.Context(), data, far),
		"Fill":      c.q.Fill(far, []byte{1}),
		"Copy to":   c.q.Copy(far, near),
		"Copy from": c.q.Copy(near, far),
	} {
		e, ok := errors.AsType[*ur.Error](err)
		g.Expect(ok).To(BeTrue(), "%v, %+v", name, err)
		g.Expect(e.Result).To(Equal(ur.ErrDeviceFault), "%v, %+v", name, err)
		g.Expect(e.Device).To(Equal("null:1"), "%v, %+v", name, err)
	}
	Check(c.q.Finish(t.Context()))
}
