package wrap_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/adapters/null"
	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/internal/wrap"
	"github.com/urgo-project/urgo/ur"
	"github.com/urgo-project/urgo/ur/driver"
)

func TestAnObjectWithoutAnInterface(t *testing.T) {
	g := NewWithT(t)
	type bare struct{ driver.Queue }
	q := new(wrap.Layer).WrapQueue(bare{}).(wrap.Queue)
	g.Expect(q.Cancel()).To(FailWith(driver.ErrUnsupportedFeature, "driver.CancelQueue"))
	g.Expect(Must(q.Capturing())).To(BeFalse(), "a question is answered with yes")
	g.Expect(q.NeedsDetour(driver.Command{}, false)).To(BeFalse(), "a question is answered with yes")
}

type listingDevice struct {
	driver.Device
	got *[]driver.Command
}

func (d listingDevice) NewGraph(commands []driver.Command) (driver.Graph, error) {
	*d.got = commands
	return nil, nil
}

func TestArgumentsAreUnwrappedInACopy(t *testing.T) {
	g := NewWithT(t)
	type bare struct{ driver.Kernel }
	var layer wrap.Layer
	var got []driver.Command
	kernel := &bare{}
	commands := []driver.Command{{Kernel: layer.WrapKernel(kernel)}, {}}
	graph := Must(layer.WrapDevice(listingDevice{got: &got}).(driver.GraphDevice).NewGraph(commands))
	g.Expect(got[0].Kernel).To(BeIdenticalTo(kernel))
	g.Expect(got[1].Kernel).To(BeNil(), "%+v, %+v", got, commands)
	g.Expect(commands[0].Kernel).NotTo(BeIdenticalTo(kernel))
	g.Expect(graph).To(BeNil(), "%+v, %+v", got, commands)
}

func TestTheSanitizerSeesThroughTwoLayers(t *testing.T) {
	rt := Must(ur.Open(new(wrap.Layer).WrapAdapter(new(wrap.Layer).WrapAdapter(null.New(null.Sanitize())))))
	defer rt.Close()
	d := rt.Devices()[0]
	c := Must(rt.NewContext(d))
	m, first, second := Must(c.AllocDevice(d, 64)), Must(c.NewQueue(d)), Must(c.NewQueue(d))
	Check(first.Fill(m, []byte{1}))
	Check(first.Finish(t.Context())) // unless it hears of this wait, the next fill is a race already
	Check(second.Fill(m, []byte{2}))
	Check(second.Finish(t.Context()))

	Check(first.Fill(m, []byte{3}))
	Check(second.Fill(m, []byte{4}))
	NewWithT(t).Expect(second.Finish(t.Context())).To(FailWith(ur.ErrDeviceFault, "race", first.String()))
}
