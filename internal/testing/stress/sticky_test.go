package stress

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/internal/kernels"
	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/internal/testing/testbed"
	"github.com/urgo-project/urgo/ur"
	"github.com/urgo-project/urgo/ur/driver"
)

// roundTrip moves bytes through new memory of the host and of the queue's device.
func roundTrip(ctx context.Context, q *ur.Queue) error {
	const size = 3 << 20 // more than a pool has ready
	x, err := q.Alloc(size)
	if err != nil {
		return err
	}
	host, err := q.Context().AllocHost(size)
	if err != nil {
		return err
	}
	data, got := noise(1, size), make([]byte, size)
	return errors.Join(q.Write(x, data), q.Copy(host, x), q.Read(ctx, got, host), mismatch(got, data), x.Free(), host.Free())
}

// A victim has one of everything on the first device of a context.
type victim struct {
	c      *ur.Context
	q      *ur.Queue
	x      ur.Memory
	count  *ur.Kernel
	before *ur.Event
	buffer *ur.CommandBuffer
}

func newVictim(rt *ur.Runtime) *victim {
	d := rt.Devices()[0]
	v := &victim{c: Must(rt.NewContext(d.Platform().Devices()...))}
	v.q, v.x = Must(v.c.NewQueue(d)), Must(v.c.AllocDevice(d, 64))
	v.count = Must(Must(v.c.LoadProgram(kernels.Images()...)).Kernel("count"))
	v.before, v.buffer = Must(v.q.Record()), Must(v.c.NewCommandBuffer(d))
	Check(v.buffer.Fill(v.x, []byte{0}))
	Check(v.q.Finish(context.Background()))
	Check(Must(v.c.AllocDevice(d, 64)).Free()) // the pool could serve the next without the driver
	return v
}

func (v *victim) accessIllegally() error { return v.q.Launch(v.count, ur.Range(1), ur.Addr(8)) }

// suffer checks that every call on the stopped device fails with result, that the
// other devices go on, and that Close returns.
func (v *victim) suffer(t *testing.T, rt *ur.Runtime, result error) {
	g := NewWithT(t)
	ctx, d, data := t.Context(), v.q.Device(), make([]byte, v.x.Size())
	for _, err := range []error{
		v.q.Finish(ctx),
		v.q.Finish(context.Background()),
		ErrOf(v.q.Idle()),
		ErrOf(v.q.Record()),
		v.q.WaitFor(v.before),
		v.before.Wait(ctx),
		ErrOf(v.before.Status()),
		v.q.Launch(v.count, ur.Range(1), ur.Ptr(v.x)),
		v.q.Write(v.x, data),
		v.q.Read(ctx, data, v.x),
		v.q.Fill(v.x, []byte{1}),
		v.q.Copy(v.x.Slice(0, 8), v.x.Slice(8, 16)),
		v.q.Replay(v.buffer),
		ErrOf(v.q.Alloc(64)),
		ErrOf(v.c.AllocDevice(d, 64)),
		ErrOf(v.c.AllocDevice(d, 64, ur.AllocUnpooled)),
		ErrOf(v.c.NewQueue(d)),
		ErrOf(v.c.LoadProgramOn(d, kernels.Images()...)),
	} {
		t.Log(err)
		e, ok := errors.AsType[*ur.Error](err)
		g.Expect(ok).To(BeTrue(), "the call above should fail with %q", result)
		g.Expect(err).To(MatchError(result))
		g.Expect(e.Device).To(Equal(d.String()))
	}
	for _, other := range v.c.Devices()[1:] {
		g.Expect(roundTrip(ctx, Must(v.c.NewQueue(other)))).To(Succeed(), "%+v", other)
	}
	var err error
	testbed.Promptly(t, "Close", func() { err = rt.Close() })
	t.Log("Close returns", err)
	if err != nil {
		g.Expect(errors.Is(err, result)).To(BeTrue(), "Close should fail with %q, if at all", result)
	}
}

func TestAFaultStaysWithItsDevice(t *testing.T) {
	testbed.Each(t, func(t *testing.T, kind testbed.Kind) {
		m := kind.New(t, 2)
		if m.Simulator != nil { // a real driver refuses to release anything on such a device
			m.ForbidLeaks(t)
		}
		rt := Must(ur.Open(m.Adapter))
		v := newVictim(rt)
		Check(v.accessIllegally())
		v.suffer(t, rt, ur.ErrDeviceFault)
	})
}

func TestALostDeviceCostsOnlyItself(t *testing.T) {
	testbed.Each(t, func(t *testing.T, kind testbed.Kind) {
		m := kind.New(t, 2)
		m.ForbidLeaks(t)
		rt := Must(ur.Open(m.Adapter))
		v := newVictim(rt)
		Check(v.q.Write(v.x, make([]byte, v.x.Size())))
		m.Simulator.Fail(driver.OpQueueFinish, 1, driver.ErrDeviceLost)
		v.suffer(t, rt, ur.ErrDeviceLost)
	}, testbed.Null, testbed.Pooled)
}

// inChild marks the process that may ruin its devices.
const inChild = "URGO_TEST_ILLEGAL_ACCESS"

// A real fault lasts as long as its process, so a child makes it.
func TestIllegalAccess(t *testing.T) {
	g := NewWithT(t)
	if os.Getenv(inChild) != "" {
		rt := Must(ur.Open(chosenAdapter()))
		fmt.Printf("on %v, %s\n", rt.Devices()[0], rt.Devices()[0].Info().Name)
		v := newVictim(rt)
		Check(v.accessIllegally())
		v.suffer(t, rt, ur.ErrDeviceFault)
		return
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*testbed.Patience)
	defer cancel()
	child := exec.CommandContext(ctx, Must(os.Executable()), "-test.v", "-test.run=^TestIllegalAccess$")
	child.Env = append(os.Environ(), inChild+"=1")
	output, err := child.CombinedOutput()
	t.Logf("the child says:\n%s", output)
	g.Expect(err).NotTo(HaveOccurred())

	// The fault ends with the child.
	rt := Must(ur.Open(chosenAdapter()))
	d := rt.Devices()[0]
	g.Expect(errors.Join(roundTrip(t.Context(), Must(Must(rt.NewContext(d)).NewQueue(d))), rt.Close())).To(Succeed())
}
