package gpu

import (
	"cmp"
	"runtime"
	"unsafe"

	"github.com/urgo-project/urgo/adapters/internal/ffi"
	"github.com/urgo-project/urgo/ur/driver"
)

// A NodePosition says where in a graph a new node goes: after Count nodes, listed at After.
type NodePosition struct {
	Context, Graph uintptr
	After          unsafe.Pointer
	Count          uintptr
}

type graph struct {
	device *device
	// The driver's graph outlives the making of exec, because updates name its nodes.
	// A captured graph has no exec until it is launched by itself, which most never are.
	handle, exec uintptr
	nodes        []uintptr
}

var (
	_ driver.GraphDevice       = (*device)(nil)
	_ driver.NativeGraphDevice = (*device)(nil)
	_ driver.GraphQueue        = (*queue)(nil)
)

func (d *device) NewGraph(commands []driver.Command) (driver.Graph, error) {
	handle, status := d.lib.GraphCreate(d.entered, 0)
	if !status.OK() {
		return nil, d.lib.Fail(status)
	}
	g := &graph{device: d, handle: handle, nodes: make([]uintptr, len(commands))}
	if err := g.build(commands); err != nil {
		d.lib.GraphDestroy(d.entered, handle)
		return nil, err
	}
	return g, nil
}

func (d *device) NewNativeGraph() (driver.Graph, uintptr, error) {
	handle, status := d.lib.GraphCreate(d.entered, 0)
	if !status.OK() {
		return nil, 0, d.lib.Fail(status)
	}
	return &graph{device: d, handle: handle}, handle, nil
}

func (g *graph) build(commands []driver.Command) (err error) {
	d := g.device
	at := NodePosition{Context: d.context, Graph: g.handle}
	for i := range commands {
		if commands[i].Kind == driver.CommandGraph {
			if empty, err := commands[i].Graph.(*graph).empty(); err != nil {
				return err
			} else if empty {
				continue
			}
		}
		if g.nodes[i], err = g.add(at, &commands[i]); err != nil {
			return err
		}
		at.After, at.Count = unsafe.Pointer(&g.nodes[i]), 1
	}
	if at.Count == 0 {
		return nil
	}
	return g.instantiate()
}

// empty reports whether the graph has no node, as when other code has added none. Such a graph
// is never instantiated, by itself or in another: HIP 6.0 aborts on it.
func (g *graph) empty() (bool, error) {
	nodes, status := g.device.lib.GraphNodes(g.device.entered, g.handle, 0)
	return nodes == 0, g.device.lib.Check(status)
}

func (g *graph) instantiate() error {
	d := g.device
	exec, status := d.lib.ExecCreate(d.entered, g.handle, 0, 0, 0)
	if status.OK() {
		g.exec = exec
	}
	return d.lib.Check(status)
}

func (g *graph) add(at NodePosition, c *driver.Command) (node uintptr, err error) {
	l, on := g.device.lib, g.device.entered
	var status ffi.Status
	switch c.Kind {
	case driver.CommandCopy:
		node, status = l.backend.AddCopy(on, at, c.Dst, c.Src)
	case driver.CommandFill:
		node, status = l.backend.AddFill(on, at, c.Dst, c.Pattern, c.Width)
	case driver.CommandGraph:
		// CUDA refuses a graph that allocates memory, as a library's can.
		node, status = l.GraphAddGraph(on, at.Graph, at.After, at.Count, c.Graph.(*graph).handle)
		if !status.OK() {
			return 0, l.failAs(driver.ErrUnsupportedFeature, status, driver.ErrInvalidValue, driver.ErrInvalidOperation)
		}
	default:
		err = g.withLaunch(c, func(launch unsafe.Pointer) ffi.Status {
			node, status = l.GraphAddLaunch(g.device.confined(), at.Graph, at.After, at.Count, launch)
			return status
		})
		return node, err
	}
	return node, l.Check(status)
}

// withLaunch calls use with the vendor's description of a launch.
func (g *graph) withLaunch(c *driver.Command, use func(launch unsafe.Pointer) ffi.Status) error {
	l, k := g.device.lib, c.Kernel.(*kernel)
	if err := l.checkItems(&c.Grid); err != nil {
		return err
	}
	list := unsafe.SliceData(ffi.Pointers(nil, c.Args, k.offsets))
	var pinner runtime.Pinner
	pinner.Pin(list)
	defer pinner.Unpin()
	return l.Check(use(l.backend.LaunchNode(k.handle, c.Grid, uintptr(unsafe.Pointer(list)))))
}

func (g *graph) Update(index int, command driver.Command) error {
	d := g.device
	return g.withLaunch(&command, func(launch unsafe.Pointer) ffi.Status {
		return d.lib.ExecUpdateLaunch(d.confined(), g.exec, g.nodes[index], launch)
	})
}

func (g *graph) Close() error {
	l, on := g.device.lib, g.device.entered
	if g.exec == 0 {
		return l.Check(l.GraphDestroy(on, g.handle))
	}
	return cmp.Or(l.Check(l.ExecDestroy(on, g.exec)), l.Check(l.GraphDestroy(on, g.handle)))
}

func (q *queue) LaunchGraph(impl driver.Graph) error {
	g := impl.(*graph)
	if g.exec == 0 {
		if empty, err := g.empty(); empty || err != nil {
			return err
		}
		if err := g.instantiate(); err != nil {
			return err
		}
	}
	q.gate.enter()
	defer q.gate.leave()
	return q.lib.Check(q.lib.ExecLaunch(q.entered, g.exec, q.stream))
}
