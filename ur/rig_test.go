package ur_test

import (
	"errors"
	"testing"

	"github.com/urgo-project/urgo/internal/kernels"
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
	rt := must(config.Open(adapter))
	tb.Cleanup(func() {
		if err := rt.Close(); err != nil && !errors.Is(err, ur.ErrInvalidRuntime) {
			tb.Error(err)
		}
	})
	r := &rig{rt: rt, d: rt.Devices()[0], c: must(rt.NewContext(rt.Devices()...))}
	r.q = must(r.c.NewQueue(r.d))
	return r
}

func (r *rig) kernel(name string) *ur.Kernel {
	return must(must(r.c.LoadProgram(kernels.Images()...)).Kernel(name))
}

// must and check are for the steps that a test is not about.
func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func errOf[T any](_ T, err error) error { return err }
