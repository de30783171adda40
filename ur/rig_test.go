package ur_test

import (
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/internal/kernels"
	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/internal/testing/testbed"
	"github.com/urgo-project/urgo/ur"
	"github.com/urgo-project/urgo/ur/driver"
)

// A rig is a context of every device, with a queue on the first.
type rig struct {
	rt *ur.Runtime
	d  *ur.Device
	c  *ur.Context
	q  *ur.Queue
}

func newRig(tb testing.TB, config ur.Config, adapter driver.Adapter) *rig {
	tb.Helper()
	rt := Must(config.Open(adapter))
	tb.Cleanup(func() {
		err := rt.Close()
		if err != nil {
			NewWithT(tb).Expect(err).To(MatchError(ur.ErrInvalidRuntime))
		}
	})
	r := &rig{rt: rt, d: rt.Devices()[0], c: Must(rt.NewContext(rt.Devices()...))}
	r.q = Must(r.c.NewQueue(r.d))
	return r
}

// rigOn is newRig for a test that must leave nothing behind on the machine.
func rigOn(tb testing.TB, m *testbed.Machine) *rig {
	tb.Helper()
	m.ForbidLeaks(tb)
	return newRig(tb, ur.Config{}, m.Adapter)
}

// A gate holds queues up with a kernel that spins. It is made ahead of its use,
// because loading a program can wait for the device.
type gate struct {
	spin  *ur.Kernel
	flags ur.USM[uint32]
	words []uint32
	once  sync.Once
}

func (r *rig) gate(tb testing.TB) *gate {
	g := &gate{spin: r.kernel("spin"), flags: Must(ur.AllocHost[uint32](r.c, 3))}
	g.words = Must(g.flags.Host())
	clear(g.words)
	tb.Cleanup(g.open)
	return g
}

// open lets every kernel go, as the end of the test does.
func (g *gate) open() { g.once.Do(func() { atomic.StoreUint32(&g.words[0], 1) }) }

// forget keeps open from touching flags that are about to be freed.
func (g *gate) forget() { g.once.Do(func() {}) }

func (g *gate) hold(q *ur.Queue) {
	Check(q.Launch(g.spin, ur.Range(1), ur.Ptr(g.flags), ur.Val(uint64(2*testbed.Patience))))
}

// filled returns memory of d that holds random bytes, and those.
func (r *rig) filled(tb testing.TB, d *ur.Device, size int) (ur.Memory, []byte) {
	m, data := Must(r.c.AllocDevice(d, size)), make([]byte, size)
	Must(rand.NewChaCha8([32]byte{byte(m.Addr() >> 8), byte(m.Addr() >> 16)}).Read(data))
	Check(r.q.Write(m, data))
	Check(r.q.Finish(tb.Context()))
	return m, data
}

func wantBytes(tb testing.TB, q *ur.Queue, m ur.Memory, want []byte) {
	tb.Helper()
	got := make([]byte, m.Size())
	Check(q.Read(tb.Context(), got, m))
	NewWithT(tb).Expect(got).To(Equal(want), "%v starts with %.16x, want %.16x", m, got, want)
}

func (r *rig) kernel(name string) *ur.Kernel {
	return Must(Must(r.c.LoadProgram(kernels.Images()...)).Kernel(name))
}
