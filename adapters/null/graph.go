package null

import (
	"slices"

	"github.com/urgo-project/urgo/ur/driver"
)

var (
	_ driver.GraphDevice       = (*device)(nil)
	_ driver.NativeGraphDevice = (*device)(nil)
	_ driver.GraphQueue        = (*queue)(nil)
	_ driver.GraphCaptureQueue = (*queue)(nil)
)

type graph struct {
	object
	commands []driver.Command // of a graph from NewGraph
	captured []command        // of one from EndCapture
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

// NewNativeGraph makes a graph that stays empty, since its handle means nothing to a vendor's library.
func (d *device) NewNativeGraph() (driver.Graph, uintptr, error) {
	if err := d.enterWorking(driver.OpNativeGraphDeviceNewNativeGraph); err != nil {
		return nil, 0, err
	}
	g := &graph{}
	g.open(d, &d.machine.graphs)
	return g, g.handle, nil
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

func (q *queue) LaunchGraph(impl driver.Graph) error {
	g := impl.(*graph)
	commands := slices.Clone(g.captured)
	for _, c := range g.commands {
		switch c.Kind {
		case driver.CommandLaunch:
			commands = append(commands, q.device.launchCommand(c.Kernel, c.Grid, c.Args))
		case driver.CommandCopy:
			commands = append(commands, q.device.copy(c.Dst, c.Src, row(c.Dst)))
		case driver.CommandFill:
			commands = append(commands, q.device.fill(c.Dst, c.Pattern, c.Width))
		case driver.CommandGraph:
			commands = append(commands, c.Graph.(*graph).captured...)
		}
	}
	return q.submit(driver.OpGraphQueueLaunchGraph, commands...)
}

func (q *queue) BeginCapture() error {
	if err := q.device.enterWorking(driver.OpGraphCaptureQueueBeginCapture); err != nil {
		return err
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	switch {
	case q.handle == 0:
		return driver.Errorf(driver.ErrCaptureUnsupported, "the default stream cannot be captured")
	case q.capture != nil:
		return driver.Errorf(driver.ErrInvalidOperation, "the stream is being captured already")
	}
	q.capture = &graph{}
	return nil
}

func (q *queue) EndCapture() (driver.Graph, error) {
	q.mu.Lock()
	g := q.capture
	q.capture = nil
	q.mu.Unlock()
	switch err := q.device.enterWorking(driver.OpGraphCaptureQueueEndCapture); {
	case err != nil:
		return nil, err
	case g == nil:
		return nil, driver.Errorf(driver.ErrInvalidOperation, "the stream is not being captured")
	case len(g.captured) == 0:
		return nil, nil
	}
	g.open(q.device, &q.device.machine.graphs)
	return g, nil
}

func (q *queue) Capturing() (bool, error) {
	q.mu.Lock()
	capturing := q.capture != nil
	q.mu.Unlock()
	return capturing, q.device.enter(driver.OpCapturableQueueCapturing)
}
