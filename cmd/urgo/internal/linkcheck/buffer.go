package linkcheck

import (
	"context"

	"github.com/urgo-project/urgo/cmd/urgo/internal/report"
	"github.com/urgo-project/urgo/internal/round"
	"github.com/urgo-project/urgo/ur"
)

// A buffer is memory on a device, with a way to and from the host that involves
// no other device.
type buffer struct {
	queue  *ur.Queue
	memory ur.Memory
	// pinned is host memory of the same size, and bytes its contents.
	pinned ur.Memory
	bytes  []byte
}

// A probe owns the buffers of one check or measurement.
type probe struct {
	*connection
	// local is on the device that works, and remote on the other.
	local, remote buffer
	made          undoList
}

// probe calls use with a buffer on each device of the link.
func (c *connection) probe(remote report.Memory, size int, use func(*probe) error) (err error) {
	p := &probe{connection: c}
	defer p.made.finish(&err)
	if p.local, err = p.newBuffer(c.from, report.Plain, size); err != nil {
		return err
	}
	if p.remote, err = p.newBuffer(c.to, remote, size); err != nil {
		return err
	}
	return use(p)
}

func (p *probe) newBuffer(s side, kind report.Memory, size int) (b buffer, err error) {
	if s.device == nil {
		return b, nil
	}
	if b.memory, err = p.allocate(s, kind, size); outOfMemory(err) && kind != report.Plain {
		return b, skip("there is no room for a block of " + string(kind) + " memory")
	} else if err != nil {
		return b, err
	}
	return p.around(s, b.memory)
}

// around makes a buffer of device memory that exists already.
func (p *probe) around(s side, memory ur.Memory) (b buffer, err error) {
	b.memory = memory
	if b.pinned, err = p.own(s.context.AllocHost(memory.Size())); err != nil {
		return b, err
	}
	if b.bytes, err = b.pinned.Host(); err != nil {
		return b, err
	}
	b.queue, err = p.newQueue(s)
	return b, err
}

func (p *probe) newQueue(s side) (*ur.Queue, error) {
	q, err := s.context.NewQueue(s.device)
	if err == nil {
		p.made.add(q.Close)
	}
	return q, err
}

func (p *probe) own(m ur.Memory, err error) (ur.Memory, error) {
	if err == nil {
		p.made.add(m.Free)
	}
	return m, err
}

func (p *probe) allocate(s side, kind report.Memory, size int) (ur.Memory, error) {
	switch kind {
	case report.Pooled:
		return p.own(s.context.AllocDevice(s.device, size))
	case report.Virtual:
		return p.mapVirtual(s, size)
	}
	return p.own(s.context.AllocDevice(s.device, size, ur.AllocUnpooled))
}

// mapVirtual also opens the memory to the working device, as peer access does not cover it.
func (p *probe) mapVirtual(s side, size int) (none ur.Memory, err error) {
	if !p.from.device.Supports(ur.CapabilityVirtualMemory) || !s.device.Supports(ur.CapabilityVirtualMemory) {
		return none, skip("a device has no virtual memory")
	}
	unit, err := s.device.Granularity()
	if err != nil {
		return none, err
	}
	whole := round.Up(size, unit.Minimum)
	physical, err := s.context.NewPhysicalMemory(s.device, whole)
	if err != nil {
		return none, err
	}
	p.made.add(physical.Close)
	m, err := p.own(s.context.Reserve(whole))
	if err != nil {
		return none, err
	}
	if err := m.Map(physical); err != nil {
		return none, err
	}
	if err = m.SetAccess(s.device, ur.AccessReadWrite); err == nil && p.route == ur.RouteDirect {
		err = m.SetAccess(p.from.device, ur.AccessReadWrite)
	}
	return m.Slice(0, size), err
}

// slice returns a part of the buffer, for a transfer.
func (b buffer) slice(i, j int) buffer {
	return buffer{b.queue, b.memory.Slice(i, j), b.pinned.Slice(i, j), b.bytes[i:j]}
}

// A transfer enqueues work, which has ended when its queue has finished.
type transfer struct {
	queue   *ur.Queue
	enqueue func() error
	// byHost is true if the host takes part, so that a device's clock would miss some of it.
	byHost bool
}

// do enqueues the work and waits for it.
func (t transfer) do() error {
	if err := t.enqueue(); err != nil {
		return err
	}
	return t.queue.Finish(context.Background())
}

func (b buffer) upload() transfer {
	return transfer{queue: b.queue, enqueue: func() error { return b.queue.Copy(b.memory, b.pinned) }}
}

func (b buffer) download() transfer {
	return transfer{queue: b.queue, enqueue: func() error { return b.queue.Copy(b.pinned, b.memory) }}
}

// wipe sets the device memory to zero.
func (b buffer) wipe() error {
	return transfer{queue: b.queue, enqueue: func() error { return b.queue.Fill(b.memory, []byte{0}) }}.do()
}

// store puts data into the device memory.
func (b buffer) store(data pattern) error {
	data.fill(b.bytes)
	return b.upload().do()
}

// expect verifies that the device memory holds data.
func (b buffer) expect(data pattern) error {
	data.poison().fill(b.bytes)
	if err := b.download().do(); err != nil {
		return err
	}
	return data.verify(b.bytes)
}

// copy returns a copy across the link, made by its working device.
func (p *probe) copy(route ur.Route, dst, src buffer) transfer {
	if p.from.context == p.to.context {
		q := p.local.queue
		return transfer{queue: q, enqueue: func() error { return q.CopyVia(route, dst.memory, src.memory) }}
	}
	// Devices of two vendors meet only on the host.
	return transfer{queue: dst.queue, byHost: true, enqueue: func() error {
		if err := src.download().do(); err != nil {
			return err
		}
		copy(dst.bytes, src.bytes)
		return dst.upload().enqueue()
	}}
}
