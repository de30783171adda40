package ur

import (
	"cmp"

	"github.com/urgo-project/urgo/ur/driver"
)

// An operand is the memory of a command, and a device that can use it.
type operand struct {
	span     driver.Span
	by       *Device
	mappings mappings // held until done
}

// operandFor finds who can use m as a command of d needs to: d itself if possible.
func operandFor(d *Device, m Memory, need Access) (operand, error) {
	if r := m.reservation(); r != nil {
		return r.operand(d, m, need)
	}
	if owner := m.of.home.device; m.of.kind == MemoryDevice && !d.reaches(owner) {
		d = owner
	}
	return operand{span: m.driver(), by: d}, nil
}

func (o operand) done() { o.mappings.leave() }

// A transfer is the two operands of a copy.
type transfer struct{ dst, src operand }

func transferFor(d *Device, dst, src Memory) (t transfer, err error) {
	if t.dst, err = operandFor(d, dst, AccessReadWrite); err != nil {
		return t, err
	}
	if t.src, err = operandFor(d, src, AccessRead); err != nil {
		t.dst.done()
	}
	return t, err
}

func (t transfer) done() {
	t.dst.done()
	t.src.done()
}

// outOfReach returns a device that d needs for the transfer, or nil if d needs none.
func (t transfer) outOfReach(d *Device) *Device {
	switch {
	case t.dst.by != d:
		return t.dst.by
	case t.src.by != d:
		return t.src.by
	}
	return nil
}

func (q *Queue) route(dst, src Memory) (Route, error) {
	t, err := transferFor(q.scope.device, dst, src)
	if err != nil {
		return 0, err
	}
	defer t.done()
	if t.outOfReach(q.scope.device) != nil {
		return RouteStaged, nil
	}
	return RouteDirect, nil
}

// relayDepth is how many tiles of a staged copy are in flight at once.
const relayDepth = 3

// relay copies through pinned host memory. One stream fills a small ring of buffers
// while another drains it, and events keep them in step, so the host does not wait.
func (q *Queue) relay(t transfer, rect Rect) (err error) {
	r := ring{host: q.scope.context.host, lender: q.stream}
	if r.writer, err = q.streamOn(t.dst.by); err != nil {
		return err
	}
	if r.reader, err = q.streamOn(t.src.by); err != nil {
		return err
	}
	// The ring's buffers can be in use by the queue's earlier commands, so they are
	// borrowed before the reader takes its place behind those.
	if err = r.borrow(rect); err == nil {
		err = r.reader.follow(q.stream)
	}
	for tile := range tiles(rect) {
		if err != nil {
			break
		}
		err = r.pass(t, tile)
	}
	err = cmp.Or(err, q.stream.follow(r.writer))
	r.giveBack(err == nil)
	return err
}
