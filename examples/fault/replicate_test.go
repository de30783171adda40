package fault_test

import (
	"errors"
	"testing"

	"github.com/urgo-project/urgo/adapters/null"
	"github.com/urgo-project/urgo/examples/fault"
	"github.com/urgo-project/urgo/examples/internal/demo"
	"github.com/urgo-project/urgo/ur"
	"github.com/urgo-project/urgo/ur/driver"
)

func TestReplicate(t *testing.T) {
	for _, c := range []struct {
		name    string
		options []null.Option
		failing driver.Op
		want    error
	}{
		{name: "healthy"},
		{name: "corrupting link", options: []null.Option{null.LinkFault(1, 0, null.Corrupt)}, want: fault.ErrCorrupt},
		{name: "device lost in the copy", failing: driver.OpQueueCopy, want: ur.ErrDeviceLost},
	} {
		t.Run(c.name, func(t *testing.T) {
			machine := null.New(append(c.options, null.Devices(2))...)
			rt := demo.Must(ur.Open(machine))
			defer func() { demo.Check(rt.Close()) }()
			a, b := rt.Devices()[0], rt.Devices()[1]
			demo.Check(b.EnablePeerAccess(a))
			context := demo.Must(rt.NewContext(a, b))
			q, data := demo.Must(context.NewQueue(b)), []byte("some weights")
			src := demo.Must(context.AllocDevice(a, len(data)))
			loader := demo.Must(context.NewQueue(a))
			demo.Check(errors.Join(loader.Write(src, data), loader.Finish(t.Context())))

			if c.failing != 0 {
				machine.Fail(c.failing, 1, c.want)
			}
			before := len(rt.Leaks())
			_, err := fault.Replicate(t.Context(), q, src, data)
			if !errors.Is(err, c.want) {
				t.Errorf("got %v, want %v", err, c.want)
			}
			if leaks := rt.Leaks(); err != nil && len(leaks) != before {
				t.Errorf("the failure leaked: %v", leaks)
			}
		})
	}
}
