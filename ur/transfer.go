package ur

import (
	"cmp"
	"context"
	"slices"

	"github.com/urgo-project/urgo/ur/driver"
	"github.com/urgo-project/urgo/ur/internal/staging"
	"github.com/urgo-project/urgo/ur/internal/stream"
)

// This file has the commands that move bytes. Each first finds, for each of its operands, a device
// that can reach it. If that is always the queue's own, the command goes straight to the driver.
// Otherwise a helper stream on the other device does that part, in the queue's order.

// anyRoute lets a copy take the best route that is open.
const anyRoute Route = 0

func (q *Queue) doCopy(dst, src Memory) error {
	if q.isLocal(dst) && q.isLocal(src) && !dst.overlaps(src) {
		q.capturing().add(nil, dst, src)
		return q.stager.Copy(context.Background(), q.stream, dst.driver(), src.driver(), staging.Row(dst.size))
	}
	return q.copyVia(anyRoute, dst, src)
}

func (q *Queue) copyVia(route Route, dst, src Memory) error {
	return q.copyRect(route, dst, src, staging.Row(dst.size))
}

func (q *Queue) copy2D(dst, src Memory, rect Rect) error {
	if rect.Width < 0 || rect.Height < 0 || rect.DstPitch < rect.Width || rect.SrcPitch < rect.Width {
		return argumentf("rect", ErrInvalidSize, "is %+v, but no side can be negative and no pitch less than the width", rect)
	}
	if rect.Width == 0 || rect.Height == 0 {
		return nil
	}
	dst, err := rowsOf("dst", dst, rect, rect.DstPitch)
	if err != nil {
		return err
	}
	if src, err = rowsOf("src", src, rect, rect.SrcPitch); err != nil {
		return err
	}
	return q.copyRect(anyRoute, dst, src, rect)
}

// rowsOf cuts a view off at the end of its last row.
func rowsOf(name string, m Memory, rect Rect, pitch int) (Memory, error) {
	if rect.Width > m.size || rect.Height-1 > (m.size-rect.Width)/pitch {
		return m, argumentf(name, ErrInvalidSize, "has %d bytes, too few for %d rows of %d at a pitch of %d", m.size, rect.Height, rect.Width, pitch)
	}
	return m.Slice(0, (rect.Height-1)*pitch+rect.Width), nil
}

func (q *Queue) copyRect(route Route, dst, src Memory, rect Rect) error {
	if err := checkOverlap(dst, src, rect); err != nil || rect.Width == 0 {
		return err
	}
	d := q.scope.device
	writer, reader := d, d
	if route == RouteStaged { // with peer access, d itself would use the very link that the caller is avoiding
		writer, reader = ownerOr(d, dst), ownerOr(d, src)
	}
	t, err := transferBy(writer, reader, dst, src)
	if err != nil {
		return err
	}
	defer t.leave()
	q.capturing().add(nil, dst, src)
	switch other := t.outOfReach(d); {
	case other != nil && route == RouteDirect:
		return errNotEnabled(d, other)
	case route != RouteStaged && q.leavesToOwner(dst, src):
		return q.copyOn(dst.where().device, t, rect)
	case other != nil || route == RouteStaged:
		return q.relay(t, rect)
	}
	return q.stager.Copy(context.Background(), q.stream, t.dst.span, t.src.span, rect)
}

// ownerOr returns the device of the context that m is on, or else d.
func ownerOr(d *Device, m Memory) *Device {
	if owner := m.Device(); m.of.kind == MemoryDevice && slices.Contains(m.where().context.devices, owner) {
		return owner
	}
	return d
}

// leavesToOwner reports whether a copy is within the memory of one peer, and needs a detour. The
// peer can do it in one step, and without the copy engines in which queues wait for each other.
func (q *Queue) leavesToOwner(dst, src Memory) bool {
	owner := dst.where().device
	isOwners := func(m Memory) bool {
		return m.of.kind == MemoryDevice && m.of.foreign == nil && m.where().device == owner
	}
	return owner != q.scope.device && isOwners(dst) && isOwners(src) &&
		q.stream.NeedsDetour(driver.Command{Kind: driver.CommandCopy, Dst: dst.driver(), Src: src.driver()}, false) &&
		q.stream.RefuseCapture() == nil
}

// copyOn has a device that reaches both operands make a copy, in the queue's order.
func (q *Queue) copyOn(d *Device, t transfer, rect Rect) error {
	s, err := q.streamOn(d)
	if err != nil {
		return err
	}
	return q.inOrder(s, func() error { return q.stager.Copy(context.Background(), s, t.dst.span, t.src.span, rect) })
}

// inOrder puts what work submits to s between the queue's earlier and later commands.
func (q *Queue) inOrder(s *stream.Stream, work func() error) error {
	if err := s.Follow(context.Background(), q.stream); err != nil {
		return err
	}
	return cmp.Or(work(), q.stream.Follow(context.Background(), s))
}

// relay copies in two steps, through the host.
func (q *Queue) relay(t transfer, rect Rect) error {
	dst, src, err := q.endsOf(t)
	if err != nil {
		return err
	}
	return q.stager.Relay(dst, src, rect)
}

// endsOf finds the stream that reaches each operand.
func (q *Queue) endsOf(t transfer) (dst, src staging.End, err error) {
	end := func(o operand) (staging.End, error) {
		s, err := q.streamOn(o.by)
		return staging.End{Span: o.span, Stream: s, TakesLists: o.by.Supports(CapabilityBlockCopies)}, err
	}
	if src, err = end(t.src); err == nil {
		dst, err = end(t.dst)
	}
	return dst, src, err
}

func (m Memory) overlaps(other Memory) bool {
	return m.addr < other.addr+uintptr(other.size) && other.addr < m.addr+uintptr(m.size)
}

// checkOverlap refuses a copy in which a row of dst meets a row of src. Rows may interleave.
func checkOverlap(dst, src Memory, rect Rect) error {
	if !dst.overlaps(src) {
		return nil
	}
	d, s, width := dst.Addr(), src.Addr(), uintptr(rect.Width)
	dstEnd, srcEnd := d+uintptr(dst.size), s+uintptr(src.size)
	for d < dstEnd && s < srcEnd {
		switch {
		case d+width <= s:
			d += uintptr(rect.DstPitch)
		case s+width <= d:
			s += uintptr(rect.SrcPitch)
		default:
			return failf(ErrMemCopyOverlap, "dst and src share the byte at %#x", max(d, s))
		}
	}
	return nil
}

func (q *Queue) fill(dst Memory, pattern []byte) error {
	return q.writing(dst, func(s *stream.Stream, dst driver.Span) error { return q.stager.Fill(s, dst, pattern) })
}

// takesListAtOnce reports whether a list of blocks would wait for no kernel. The first on a device
// loads a program, which CUDA holds up until the device is idle.
func (d *Device) takesListAtOnce() bool {
	return d.Supports(CapabilityBlockCopies) && (d.streams.HasTakenList.Load() || placeOf(d).Idle())
}

func (q *Queue) write(dst Memory, src []byte) error {
	if q.isLocal(dst) {
		q.capturing().add(nil, dst)
		return q.stager.Write(q.stream, dst.driver(), src)
	}
	return q.writing(dst, func(s *stream.Stream, dst driver.Span) error { return q.stager.Write(s, dst, src) })
}

// isLocal reports whether m is the commonest operand, for which no route need be looked for: some
// bytes of a pool of the queue's own device.
func (q *Queue) isLocal(m Memory) bool {
	return m.size > 0 && m.of.foreign == nil && m.where().device == q.scope.device
}

// writing calls work with a stream whose device can write to dst. What it submits there takes its
// place in the queue's order.
func (q *Queue) writing(dst Memory, work func(*stream.Stream, driver.Span) error) error {
	if dst.size == 0 {
		return nil
	}
	o, s, err := q.reach(dst, AccessReadWrite)
	if err != nil {
		return err
	}
	defer o.leave()
	q.capturing().add(nil, dst)
	return q.inOrder(s, func() error { return work(s, o.span) })
}

func (q *Queue) read(ctx context.Context, dst []byte, src Memory) error {
	if len(dst) == 0 {
		return q.finish(ctx)
	}
	o, s, err := q.reach(src, AccessRead)
	if err != nil {
		return err
	}
	defer q.scope.context.reclaimer.Tidy()
	defer o.leave()
	end := q.scope.device.waitingFor(s)
	return waited(ctx, end, q.stager.Read(ctx, s, dst, o.span))
}

// reach holds m as an operand, and returns the stream that can use it for the queue.
func (q *Queue) reach(m Memory, need Access) (operand, *stream.Stream, error) {
	if q.isLocal(m) {
		return operand{span: m.driver(), by: q.scope.device}, q.stream, nil
	}
	o, err := operandFor(q.scope.device, m, need)
	if err != nil {
		return o, nil, err
	}
	s, err := q.streamOn(o.by)
	if err != nil {
		o.leave()
	}
	return o, s, err
}

// An operand is the memory of a command, and a device that can use it.
type operand struct {
	span     driver.Span
	by       *Device
	mappings mappings // of a reservation; Unmap waits until they are left
}

// operandFor finds who can use m as a command of d needs to: d itself if possible.
func operandFor(d *Device, m Memory, need Access) (operand, error) {
	if m.reservation() != nil {
		return reservedOperand(d, m, need)
	}
	if opener := m.openedOn(); opener != nil {
		d = opener
	} else if owner := m.where().device; m.of.kind == MemoryDevice && !d.reaches(owner) {
		d = owner
	}
	return operand{span: m.driver(), by: d}, nil
}

func (o operand) leave() { o.mappings.leave() }

// A transfer is the two operands of a copy.
type transfer struct{ dst, src operand }

func transferFor(d *Device, dst, src Memory) (transfer, error) { return transferBy(d, d, dst, src) }

// transferBy is transferFor with a device of first choice for each operand.
func transferBy(writer, reader *Device, dst, src Memory) (t transfer, err error) {
	if t.dst, err = operandFor(writer, dst, AccessReadWrite); err != nil {
		return t, err
	}
	if t.src, err = operandFor(reader, src, AccessRead); err != nil {
		t.dst.leave()
	}
	return t, err
}

func (t transfer) leave() {
	t.dst.leave()
	t.src.leave()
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
	defer t.leave()
	if t.outOfReach(q.scope.device) != nil {
		return RouteStaged, nil
	}
	return RouteDirect, nil
}
