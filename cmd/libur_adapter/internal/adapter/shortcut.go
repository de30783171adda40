package adapter

// Entering Go, and leaving it again for the driver, costs at least a fifth of a launch. So the shim repeats
// the commonest commands by itself, as any other code may: with ur's native calls and handles, on
// streams for which ur then counts other code's work. It only recognizes what Go has offered it:
//
//   - A plan is a launch that ur has accepted: a kernel, a device, a range and the sizes of its local
//     memory. One that differs only in the values of its arguments is as valid.
//   - A settled buffer is one whose contents are on the only device that can use them.
//   - An extent is an allocation, or a few pageable bytes that are copied again and again. Between one on
//     the device and any other, a queue copies with one call of the driver, though never to pageable
//     memory. Any free in the context cancels all extents.
//   - A spare is the released event of such a command, with its mark. The shim records that again
//     after its own command, and hands the event out anew.
//
// A kernel keeps its latest few plans, and a queue its latest few extents. Each list has a flag for a
// lock, and a thread that finds that taken does without the list.
//
// In turn the shim tells a lane that it has touched it, and keeps out of one whose last event is alive
// and has no mark yet. shim/shortcut.c is the other half.

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/urgo-project/urgo/cmd/libur_adapter/internal/abi"
	"github.com/urgo-project/urgo/ur"
)

// openShortcut reports whether the shim may submit to the queue. It opens the way on first use,
// since a queue that other code can reach is slower to give freed memory back.
func (q *queue) openShortcut() bool {
	q.shortcut.Do(func() {
		if q.flags&abi.QueueFlagProfilingEnable != 0 || q.lanes[0].adopted {
			return
		}
		for _, l := range q.lanes {
			calls, err := l.NativeCalls()
			if err != nil { // most often the driver has none, and commands go on coming through Go
				return
			}
			l.shared.Launch, l.shared.Copy, l.shared.Record = calls.Launch, calls.Copy, calls.Record
			l.shared.Stream.Store(calls.Stream)
		}
		q.hasShortcut = true
	})
	return q.hasShortcut
}

// repeatable reports whether a plan can describe the launch.
func (l *launch) repeatable(s *shape) bool {
	return s.offset == [3]int{} && !s.cooperative && s.scratch == 0 && !slices.Contains(s.global[:], 0) && len(l.locals) <= len(abi.Plan{}.LocalSizes)
}

// offerLaunch follows a launch that has succeeded.
func (q *queue) offerLaunch(k *kernel, s *shape, l *launch, out *abi.Handle) {
	if !l.repeatable(s) || !q.openShortcut() {
		return
	}
	offerEvent(out)
	for _, u := range l.uses {
		u.buffer.offer(q.site)
	}
	plan, err := l.plan(q, s)
	if err != nil || k.signature.Locked.Swap(true) {
		return
	}
	defer k.signature.Locked.Store(false)
	if k.plans == nil {
		k.plans = make([]abi.Plan, 0, mostPlans)
		k.signature.Plans = unsafe.SliceData(k.plans)
		k.pins.Pin(k.signature.Plans)
	}
	if !slices.Contains(k.plans, plan) {
		k.plans = slices.Insert(k.plans[:min(len(k.plans), mostPlans-1)], 0, plan)
		k.signature.PlanCount = len(k.plans)
	}
}

const mostPlans = 8

func (l *launch) plan(q *queue, s *shape) (abi.Plan, error) {
	p := abi.Plan{
		Context: q.shared.Context, Device: q.shared.Device, Axes: s.axes, Global: s.global, Grouped: s.grouped,
		LocalMemory: uint32(l.localMemory), Locals: len(l.locals),
	}
	for i, local := range l.locals {
		p.LocalSizes[i], p.LocalOffsets[i] = local.size, local.offset
	}
	var errs [2]error
	p.Group, errs[0] = l.kernel.GroupSize(q.device.impl, l.size)
	p.Kernel, errs[1] = l.kernel.Native(q.device.impl)
	for axis, items := range s.global {
		p.Groups[axis] = uint32(items / max(1, p.Group[axis]))
	}
	return p, cmp.Or(errs[:]...)
}

// offer tells the shim the buffer's address, once no command needs anything done for it any more.
func (b *buffer) offer(at site) {
	if len(b.context.devices) > 1 || b.slot.Native.Load() != 0 {
		return
	}
	b.store.mu.Lock()
	defer b.store.mu.Unlock()
	if r := b.store.replicas[at.device]; r.current && r.arrival == nil {
		b.slot.Home = uintptr(b.context.handle())
		b.slot.Native.Store(r.memory.Addr() + uintptr(b.offset))
	}
}

// mostPageable is the most pageable bytes that the shortcut hands to the driver. CUDA puts so few into the
// command itself. More would soon make the caller wait behind a kernel, and are staged as fast by ur.
const mostPageable = 16 << 10

// offerCopy follows a copy that has succeeded.
func (q *queue) offerCopy(to, from *place, out *abi.Handle) {
	if !q.isPlain(to.memory) || !q.isPlain(from.memory) && !q.isUsedAgain(from.pageable) {
		return
	}
	if to.memory.Kind() != ur.MemoryDevice && from.memory.Kind() != ur.MemoryDevice || !q.openShortcut() {
		return
	}
	c := q.context
	frees := c.slot.Native.Load()
	ends := [...]abi.Extent{c.extentOf(to), c.extentOf(from)}
	if ends[0].Kind == abi.ExtentNone || ends[1].Kind == abi.ExtentNone {
		return
	}
	offerEvent(out)
	if q.shared.Locked.Swap(true) {
		return
	}
	defer q.shared.Locked.Store(false)
	extents := q.shared.Extents[:]
	if q.shared.Frees != frees {
		q.shared.Frees = frees
		clear(extents)
	}
	for _, e := range ends {
		i := slices.IndexFunc(extents, func(known abi.Extent) bool { return known.Start == e.Start })
		if i < 0 {
			copy(extents[1:], extents)
			i = 0
		}
		extents[i] = e
	}
}

// isUsedAgain notes a small pageable source, and reports whether a recent one had the same address.
// An offer costs time, which a program that walks through an array would never get back.
func (q *queue) isUsedAgain(source []byte) bool {
	if len(source) == 0 || len(source) > mostPageable {
		return false
	}
	addr := uintptr(unsafe.Pointer(&source[0]))
	for i := range q.sources {
		if q.sources[i].Load() == addr {
			return true
		}
	}
	q.sources[q.sourceTurn.Add(1)%uint32(len(q.sources))].Store(addr)
	return false
}

func (c *context) extentOf(p *place) abi.Extent {
	if p.pageable != nil {
		return abi.Extent{Start: p.addr(), Size: len(p.pageable), Kind: abi.ExtentPageable}
	}
	switch a := c.allocationAt(p.addr()); {
	case a == nil:
		return abi.Extent{}
	case p.memory.Kind() == ur.MemoryHost:
		return abi.Extent{Start: a.addr, Size: a.size, Kind: abi.ExtentPinned}
	default:
		return abi.Extent{Start: a.addr, Size: a.size, Kind: abi.ExtentOnDevice}
	}
}

// isPlain reports whether memory is the host's or the device's own.
func (s site) isPlain(m ur.Memory) bool {
	return m.Kind() == ur.MemoryHost || m.Kind() == ur.MemoryDevice && m.Device() == s.device.impl
}

// allocationAt returns the context's own allocation around an address, or nil.
func (c *context) allocationAt(addr uintptr) *allocation {
	info, err := c.impl.PointerInfo(addr)
	if err != nil {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.allocations[info.Base]
}

// cancelExtents comes before the context frees memory.
func (c *context) cancelExtents() { c.slot.Native.Add(1) }

// offerEvent lets the event of an offered command, if it has one, become a spare.
func offerEvent(out *abi.Handle) {
	if out == nil {
		return
	}
	e := lookup[*event](*out)
	e.kind.Store(recyclable)
	if mark, _ := e.recorded(); mark != nil { // whoever waits for it meets any error again
		if native, err := mark.Native(); err == nil {
			e.slot.Native.Store(native)
		}
	}
}

// markAnew is for a spare event whose command the driver has taken, but not its record. The old mark
// would claim that the command had ended. If a new one fails too, so does each wait for the event.
func (e *event) markAnew() error {
	e.lane.mu.Lock()
	defer e.lane.mu.Unlock()
	e.slot.Native.Store(0)
	err := e.mark.Close()
	e.mark = nil
	e.placed.Store(false)
	return cmp.Or(err, e.placeLocked())
}

// absorb takes note of the shim's commands, as if they had no events. It holds a lock so that
// nobody finds the lane idle between the two steps.
func (l *lane) absorb() {
	if l.shared.Stream.Load() == 0 {
		return
	}
	var before *event
	l.absorbing.Lock()
	if l.shared.Touched.Swap(false) {
		before = l.last.Swap(noEvent)
	}
	l.absorbing.Unlock()
	_ = before.place() // which only a thread that was submitting meanwhile needs, and whoever waits tries again
}

// dropSpares destroys the lane's spare events, and leaves no room for more.
func (l *lane) dropSpares() {
	const full = 1
	for i := range l.shared.Spares {
		if spare := l.shared.Spares[i].Swap(full); spare != 0 {
			_ = destroy(lookup[*event](abi.Handle(spare))) // an event always ends well
		}
	}
}
