package null

import (
	"slices"

	"github.com/urgo-project/urgo/ur/driver"
)

var (
	_ driver.GraphDevice = (*device)(nil)
	_ driver.GraphQueue  = (*queue)(nil)
)

type graph struct {
	object
	commands []driver.Command
}

func (d *device) NewGraph(commands []driver.Command) (driver.Graph, error) {
	if err := d.enterWorking(driver.OpGraphDeviceNewGraph); err != nil {
		return nil, err
	}
	g := &graph{commands: slices.Clone(commands)}
	for i, c := range commands {
		if !c.Kind.Valid() {
			return nil, driver.Errorf(driver.ErrInvalidValue, "command %d is of no known kind", i)
		}
		g.commands[i].Args = slices.Clone(c.Args)
	}
	g.open(d, &d.machine.graphs)
	return g, nil
}

func (g *graph) Update(index int, c driver.Command) error {
	if err := g.device.enterWorking(driver.OpGraphUpdate); err != nil {
		return err
	}
	if index < 0 || index >= len(g.commands) || c.Kind != driver.CommandLaunch ||
		g.commands[index].Kind != c.Kind || g.commands[index].Kernel != c.Kernel {
		return driver.Errorf(driver.ErrInvalidValue, "command %d is not a launch of the same kernel", index)
	}
	c.Args = slices.Clone(c.Args)
	g.commands[index] = c
	return nil
}

func (g *graph) Close() error { return g.close(driver.OpGraphClose) }

func (q *queue) LaunchGraph(g driver.Graph) error {
	recorded := g.(*graph).commands
	commands := make([]command, len(recorded))
	for i, c := range recorded {
		switch c.Kind {
		case driver.CommandLaunch:
			commands[i] = q.device.launchCommand(c.Kernel, c.Grid, c.Args)
		case driver.CommandCopy:
			commands[i] = q.device.copy(c.Dst, c.Src, row(c.Dst))
		case driver.CommandFill:
			commands[i] = q.device.fill(c.Dst, c.Pattern, c.Width)
		}
	}
	return q.submit(driver.OpGraphQueueLaunchGraph, commands...)
}
