package linkcheck

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"sync/atomic"
	"syscall"

	"github.com/urgo-project/urgo/cmd/urgo/internal/child"
	"github.com/urgo-project/urgo/cmd/urgo/internal/inventory"
	"github.com/urgo-project/urgo/cmd/urgo/internal/report"
	"github.com/urgo-project/urgo/internal/kernels"
	"github.com/urgo-project/urgo/ur"
	"github.com/urgo-project/urgo/ur/driver"
)

// Serve makes this process a worker, until its standard input ends. The process
// must then exit, which is what releases the devices, whatever state they are in.
func Serve(config ur.Config, adapters ...driver.Adapter) error {
	// A scheduler signals every process of a job. The checker decides what follows.
	signal.Ignore(os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// A crash inside a driver is a verdict, and Go's stacks would bury it.
	debug.SetTraceback("none")
	send, err := child.Sender[reply]()
	if err != nil {
		return err
	}
	w, in := &worker{config: config, adapters: adapters}, json.NewDecoder(os.Stdin)
	for {
		var req request
		if err := in.Decode(&req); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		go func() { send(w.answer(req)) }()
	}
}

// A worker sets no time limits. It is killed when it takes too long.
type worker struct {
	config   ur.Config
	adapters []driver.Adapter
	rt       atomic.Pointer[ur.Runtime]
	link     atomic.Pointer[connection]
	offered  atomic.Pointer[export]
}

func (w *worker) answer(req request) reply {
	var r reply
	err := w.do(req, &r)
	r.ID, r.outcome = req.ID, judge(err)
	return r
}

func (w *worker) do(req request, r *reply) (err error) {
	switch req.Step {
	case describe:
		rt, machine, err := inventory.Open(w.config, w.adapters...)
		w.rt.Store(rt)
		r.Machine = &machine
		return err
	case start:
		r.Free, err = startDevice(w.rt.Load(), w.device(req.Path.From))
	case claim:
		r.Claim, err = claimOf(w.device(req.Path.From), w.device(req.Path.To))
	case connect:
		link := w.connection(req.Path, req.Route)
		w.link.Store(link)
		err = link.open(w.rt.Load())
		r.Route = link.route
	case verify:
		err = w.link.Load().verify(req.Task, req.Size)
	case measure:
		r.Speeds, err = w.link.Load().measure(req)
	case disconnect:
		err = w.link.Load().undo.run()
	case atOnce:
		r.Each, err = w.allAtOnce(req)
	case offer:
		r.Handle, err = w.offer(req.Path, req.Size)
	case borrow:
		err = w.borrow(req.Path, req.Handle)
	case withdraw:
		err = w.offered.Load().withdraw()
	default:
		err = fmt.Errorf("unknown step %q", req.Step)
	}
	return err
}

// connection returns the worker's side of a link, which is not open yet.
func (w *worker) connection(p report.Path, route ur.Route) *connection {
	return &connection{from: side{device: w.device(p.From)}, to: side{device: w.device(p.To)}, route: route}
}

// device returns the device of an endpoint, or nil for the host.
func (w *worker) device(e report.Endpoint) *ur.Device {
	if e == report.Host {
		return nil
	}
	return w.rt.Load().Devices()[e]
}

// startDevice pays the costs of a device's first use. Its context stays open, so
// that the driver does not stop the device between two links.
func startDevice(rt *ur.Runtime, d *ur.Device) (free int, err error) {
	c, err := rt.NewContext(d)
	if err != nil {
		return 0, err
	}
	if len(rt.Devices()) > 1 {
		// This starts the driver's compiler. The kernel checks report any failure.
		_, _ = c.LoadProgram(kernels.Images()...)
		// HIP builds its copy kernels with a device's first queue, which takes longer than a link's
		// brief try. The links report any failure.
		if q, err := c.NewQueue(d); err == nil {
			_ = q.Close()
		}
	}
	return d.AvailableMemory()
}

func claimOf(from, to *ur.Device) (ur.PeerInfo, error) {
	if !from.Supports(ur.CapabilityUSMP2P) {
		return ur.PeerInfo{}, nil
	}
	return from.PeerInfo(to)
}
