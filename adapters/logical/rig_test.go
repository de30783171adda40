package logical_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/internal/kernels"
	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/ur"
	"github.com/urgo-project/urgo/ur/driver"
)

// A rig is a context of every device, with a queue on each.
type rig struct {
	rt      *ur.Runtime
	c       *ur.Context
	devices []*ur.Device
	queues  []*ur.Queue
}

func newRig(tb testing.TB, adapter driver.Adapter) *rig {
	tb.Helper()
	rt := Must(ur.Open(adapter))
	tb.Cleanup(func() {
		NewWithT(tb).Expect(rt.Close()).To(Succeed())
	})
	r := &rig{rt: rt, c: Must(rt.NewContext(rt.Devices()...)), devices: rt.Devices()}
	for _, d := range r.devices {
		r.queues = append(r.queues, Must(r.c.NewQueue(d)))
	}
	return r
}

func (r *rig) kernel(name string) *ur.Kernel {
	return Must(Must(r.c.LoadProgram(kernels.Images()...)).Kernel(name))
}
