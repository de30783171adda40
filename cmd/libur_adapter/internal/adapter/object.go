package adapter

import (
	"runtime"
	"sync"
	"unsafe"

	"github.com/urgo-project/urgo/cmd/libur_adapter/internal/abi"
)

// A slot is what a handle points to. C sees only its first part.
type slot struct {
	abi.Object
	owner counted
	next  *slot // while it is free
}

// An object is the part that everything with a handle has.
type object struct {
	slot    *slot
	adapter *adapter
}

// counted is anything with a handle.
type counted interface {
	base() *object
	// end releases what it holds, after its last reference.
	end() error
}

func (o *object) base() *object      { return o }
func (o *object) end() error         { return nil }
func (o *object) handle() abi.Handle { return abi.Handle(unsafe.Pointer(o.slot)) }
func (o *object) references() int    { return int(o.slot.References.Load()) }
func (o *object) retain()            { o.slot.References.Add(1) }

// publish gives an object a handle with one reference.
func (a *adapter) publish(owner counted, kind abi.Kind) abi.Handle {
	s := slots.take()
	s.Table, s.Kind, s.Extra, s.owner = a.table, kind, 0, owner
	s.Home = 0
	if s.Native.Load() != 0 {
		s.Native.Store(0)
	}
	s.References.Store(1)
	*owner.base() = object{s, a}
	return owner.base().handle()
}

func release(o counted) error {
	// It is gone already if the program has released it too often.
	if handleIfAlive(o) == 0 || o.base().slot.References.Add(-1) > 0 {
		return nil
	}
	return destroy(o)
}

func destroy(o counted) error {
	defer slots.put(o.base().slot)
	return o.end()
}

// handleIfAlive is for an object that the caller does not keep alive.
func handleIfAlive(o counted) abi.Handle {
	if o.base().slot.owner != o {
		return 0
	}
	return o.base().handle()
}

// lookup returns what a handle stands for, or nil if it is null, dead or of another type.
func lookup[T counted](h abi.Handle) (found T) {
	if h != 0 {
		found, _ = abi.At[slot](uintptr(h)).owner.(T)
	}
	return found
}

// lookupAlive is lookup for a handle that the shim has not checked, and that may be another adapter's.
func lookupAlive[T counted](a *adapter, h abi.Handle) (found T) {
	if h != 0 && abi.At[abi.Object](uintptr(h)).Table == a.table {
		found = lookup[T](h)
	}
	return found
}

func handles[T counted](objects []T) []abi.Handle {
	all := make([]abi.Handle, len(objects))
	for i, o := range objects {
		all[i] = o.base().handle()
	}
	return all
}

// list answers a call that asks for a number of handles, for the handles, or for both.
func list[T counted](objects []T, out []abi.Handle, count *uint32) error {
	copy(out, handles(objects))
	store(count, uint32(len(objects)))
	return nil
}

// quarantine is how many slots are always kept free. They are reused oldest first, so a
// released handle is refused until at least that many others have been made.
const quarantine = 256

// slots are pinned for good, since C keeps their addresses.
var slots slotQueue

type slotQueue struct {
	mu             sync.Mutex
	oldest, newest *slot
	free           int
	pins           runtime.Pinner
}

func (q *slotQueue) take() *slot {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.free <= quarantine {
		q.grow()
	}
	s := q.oldest
	q.oldest, s.next = s.next, nil
	q.free--
	return s
}

// grow puts new slots in front of the released ones.
func (q *slotQueue) grow() {
	fresh := new([2 * quarantine]slot)
	q.pins.Pin(fresh)
	for i := range fresh {
		fresh[i].next, q.oldest = q.oldest, &fresh[i]
	}
	if q.newest == nil {
		q.newest = &fresh[0]
	}
	q.free += len(fresh)
}

func (q *slotQueue) put(s *slot) {
	s.Kind, s.owner = 0, nil
	q.mu.Lock()
	defer q.mu.Unlock()
	q.newest.next, q.newest = s, s
	q.free++
}
