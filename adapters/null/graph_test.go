package null_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/adapters/null"
	"github.com/urgo-project/urgo/ur/driver"
)

func (r *rig) graph(commands ...driver.Command) driver.Graph {
	g := got(r.devices[0].NewGraph(commands))
	r.later(g.Close)
	return g
}

func TestAGraphRunsInOrderAndAnUpdateLeavesEarlierLaunchesAlone(t *testing.T) {
	r := newRig(t, null.Lag(time.Hour))
	x, y, z := r.alloc(0, 4, 0), r.alloc(0, 4, 0), r.alloc(0, 4, 0)
	bump := r.command(0, "bump", y, y)
	g := r.graph(
		driver.Command{Kind: driver.CommandFill, Dst: x, Pattern: 40, Width: 4},
		driver.Command{Kind: driver.CommandCopy, Dst: y, Src: x},
		bump,
	)
	clear(bump.Args) // they are valid only during the call
	r.ok(r.queues[0].LaunchGraph(g))
	r.ok(r.queues[0].Copy(z, y))
	bump.Args = r.command(0, "bump", z, z).Args
	r.ok(g.Update(2, bump))
	clear(bump.Args)
	r.ok(r.queues[0].LaunchGraph(g))
	r.ok(r.queues[0].LaunchGraph(g))
	r.ok(r.queues[0].Finish(r.ctx))
	r.Expect([]uint32{wordAt(y), wordAt(z)}).To(Equal([]uint32{40, 43}))

	r.fails(g.Update(1, bump), driver.ErrInvalidValue)
	r.fails(g.Update(3, bump), driver.ErrInvalidValue)
	r.fails(g.Update(2, r.command(0, "move", x, y)), driver.ErrInvalidValue)
}

func TestAGraphWithABadCommandEnqueuesNothing(t *testing.T) {
	r := newRig(t)
	x := r.alloc(0, 4, 0)
	g := r.graph(
		driver.Command{Kind: driver.CommandFill, Dst: x, Pattern: 1, Width: 1},
		driver.Command{Kind: driver.CommandCopy, Dst: r.alloc(1, 4, 0), Src: x},
	)
	r.fails(r.queues[0].LaunchGraph(g), driver.ErrPeerAccessNotEnabled)
	r.Expect(r.read(0, x)).To(Equal(repeated(0, 4)))
	r.enable(0, 1)
	r.ok(r.queues[0].LaunchGraph(g))
	r.Expect(r.read(0, x)).To(Equal(repeated(1, 4)))
}
