package linkcheck

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/urgo-project/urgo/cmd/urgo/internal/report"
	"github.com/urgo-project/urgo/ur"
)

// A flow is one link's part in a run of all links at once.
type flow struct {
	transfer
	// arrived verifies the data once the transfers have ended.
	arrived func() error
	times   []time.Duration
}

// A crowd owns what a set of flows needs.
type crowd struct {
	*worker
	probe
	size int
	// sources holds each device's buffer, which all its peer links send.
	sources  map[*ur.Device]buffer
	contexts map[*ur.Platform]*ur.Context
}

// burst is how many copies each link makes for one sample. It takes several for the
// links to overlap, since the host starts them one by one.
const burst = 8

func (w *worker) allAtOnce(req request) (each []reply, err error) {
	c := &crowd{worker: w, size: req.Size, sources: map[*ur.Device]buffer{}, contexts: map[*ur.Platform]*ur.Context{}}
	defer c.made.finish(&err)
	if err := c.openContexts(req.Paths); err != nil {
		return nil, err
	}
	each, flows := make([]reply, len(req.Paths)), make([]*flow, len(req.Paths))
	for i, path := range req.Paths {
		flows[i], err = c.newFlow(path)
		each[i].outcome = judge(err)
		if each[i].Verdict.Failed() {
			return nil, err
		}
	}
	if err := race(slices.DeleteFunc(slices.Clone(flows), func(f *flow) bool { return f == nil }), newStopwatch(req.Repeats, req.Time)); err != nil {
		return nil, err
	}
	for i, f := range flows {
		if f == nil {
			continue
		}
		err := f.arrived()
		each[i].outcome = judge(err)
		if each[i].Verdict == report.Error {
			return nil, err
		}
		each[i].Speeds.Bandwidth = sumUp(f.times, func(ns float64) float64 { return float64(burst*c.size) / ns })
	}
	return each, nil
}

// openContexts makes one for each platform, with only the devices that the peer links
// need. Another device may be the one that does not start.
func (c *crowd) openContexts(paths []report.Path) error {
	devices := map[*ur.Platform][]*ur.Device{}
	for _, path := range paths {
		for _, end := range path.Devices() {
			if d := c.device(end); !path.IsHostLink() && !slices.Contains(devices[d.Platform()], d) {
				devices[d.Platform()] = append(devices[d.Platform()], d)
			}
		}
	}
	for platform, members := range devices {
		shared, err := c.rt.Load().NewContext(members...)
		if err != nil {
			return err
		}
		c.contexts[platform] = shared
		c.made.add(shared.Close)
	}
	return nil
}

func (c *crowd) newFlow(path report.Path) (*flow, error) {
	if !c.device(path.Devices()[0]).Supports(ur.CapabilityEventTiming) {
		return nil, skip("the device has no timed events")
	}
	if path.IsHostLink() {
		return c.hostFlow(path)
	}
	return c.peerFlow(c.device(path.From), c.device(path.To))
}

// hostFlow has a context of its own, which puts its pinned memory on the device's NUMA node.
func (c *crowd) hostFlow(path report.Path) (*flow, error) {
	p, err := c.alone(path.Devices()[0])
	c.made.add(p.made.run)
	if err != nil {
		return nil, err
	}
	b, err := p.newBuffer(p.from, report.Plain, c.size)
	if err != nil {
		return nil, err
	}
	data := newPattern(path, atOnce)
	if path.From == report.Host {
		data.fill(b.bytes)
		return &flow{transfer: b.upload(), arrived: func() error { return b.expect(data) }}, b.wipe()
	}
	err = b.store(data)
	data.poison().fill(b.bytes)
	return &flow{transfer: b.download(), arrived: func() error { return data.verify(b.bytes) }}, err
}

func (c *crowd) peerFlow(from, to *ur.Device) (*flow, error) {
	if err := from.EnablePeerAccess(to); errors.Is(err, ur.ErrTooManyPeers) {
		return nil, skip("the device's peer limit leaves no room for it beside the others")
	} else if err != nil {
		return nil, err
	}
	c.made.add(func() error { return from.DisablePeerAccess(to) })
	src, err := c.source(from)
	if err != nil {
		return nil, err
	}
	// The destination is read back through its own device's queue and pinned memory.
	dst, err := c.source(to)
	if err != nil {
		return nil, err
	}
	shared := c.contexts[from.Platform()]
	if dst.memory, err = c.allocate(side{to, shared}, report.Plain, c.size); err != nil {
		return nil, err
	}
	q, err := c.newQueue(side{from, shared})
	if err != nil {
		return nil, err
	}
	return &flow{
		transfer: transfer{queue: q, enqueue: func() error { return q.CopyVia(ur.RouteDirect, dst.memory, src.memory) }},
		arrived:  func() error { return dst.expect(newPattern(from, atOnce)) },
	}, dst.wipe()
}

func (c *crowd) source(d *ur.Device) (b buffer, err error) {
	if b, made := c.sources[d]; made {
		return b, nil
	}
	if b, err = c.newBuffer(side{d, c.contexts[d.Platform()]}, report.Plain, c.size); err != nil {
		return b, err
	}
	c.sources[d] = b
	return b, b.store(newPattern(d, atOnce))
}

// race runs the flows together, once to warm up and then for each sample.
func race(flows []*flow, watch stopwatch) error {
	if _, err := lap(flows, 1); err != nil {
		return err
	}
	for began, samples := time.Now(), 0; samples == 0 || samples < watch.repeats && time.Since(began) < watch.share; samples++ {
		times, err := lap(flows, burst)
		if err != nil {
			return err
		}
		for i, f := range flows {
			f.times = append(f.times, times[i])
		}
	}
	return nil
}

// lap gives every flow one copy in turn, so many times, and returns how long each was busy.
func lap(flows []*flow, copies int) ([]time.Duration, error) {
	starts, err := mark(flows)
	for i := 0; i < copies*len(flows) && err == nil; i++ {
		err = flows[i%len(flows)].enqueue()
	}
	if err != nil {
		return nil, err
	}
	ends, err := mark(flows)
	times := make([]time.Duration, len(flows))
	for i := 0; i < len(flows) && err == nil; i++ {
		if err = flows[i].queue.Finish(context.Background()); err == nil {
			times[i], err = ends[i].Since(starts[i])
			err = errors.Join(err, starts[i].Close(), ends[i].Close())
		}
	}
	return times, err
}

// mark records a timed event on each flow's queue.
func mark(flows []*flow) (events []*ur.Event, err error) {
	events = make([]*ur.Event, len(flows))
	for i := 0; i < len(flows) && err == nil; i++ {
		events[i], err = flows[i].queue.RecordTimed()
	}
	return events, err
}
