package null

import (
	"bytes"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/urgo-project/urgo/adapters/null/internal/sanitizer"
	"github.com/urgo-project/urgo/adapters/null/internal/space"
	"github.com/urgo-project/urgo/ur/driver"
)

var _ driver.IPCEventDevice = (*device)(nil)

// eventTag starts the token of an event, so that it never passes for one of memory.
const eventTag = "event"

// A ledgerPage is what all processes see of an event. Its records are numbered from 1.
type ledgerPage struct {
	latest atomic.Uint64
	// reached is a ring with the numbers of the complete records. Records in different queues complete
	// in any order, so the latest number alone would not do.
	reached [511]atomic.Uint64
}

// A ledger is one process's view of an event that several share.
type ledger struct {
	machine *machine
	memory  *space.Allocation

	mu   sync.Mutex
	page *ledgerPage // nil once it is closed
	// own is the latest record that was made through this ledger, and number its number.
	own    *recording
	number uint64
}

func (d *device) NewIPCEvent() (driver.Event, []byte, error) {
	if err := d.enterWorking(driver.OpIPCEventDeviceNewIPCEvent); err != nil {
		return nil, nil, err
	}
	s := d.machine.space
	a, err := s.Alloc(int(unsafe.Sizeof(ledgerPage{})), driver.MemoryDevice, d.index)
	if err != nil {
		return nil, nil, driver.Errorf(driver.ErrOutOfHostMemory, "%v", err)
	}
	token, err := s.Export(a.Base, a.Size)
	if err != nil {
		s.Free(a.Base, a.Size)
		return nil, nil, err
	}
	return d.eventIn(a), append([]byte(eventTag), token...), nil
}

func (d *device) OpenIPCEvent(token []byte) (driver.Event, error) {
	if err := d.enterWorking(driver.OpIPCEventDeviceOpenIPCEvent); err != nil {
		return nil, err
	}
	token, tagged := bytes.CutPrefix(token, []byte(eventTag))
	if !tagged {
		return nil, importError(errors.New("the token is not an event's"))
	}
	a, err := d.machine.space.Import(token, d.index)
	if err != nil {
		return nil, importError(err)
	}
	if a.Size != int(unsafe.Sizeof(ledgerPage{})) {
		d.machine.space.Remove(a.Origin, a.Base, a.Size)
		return nil, importError(errors.New("the token is not an event's"))
	}
	return d.eventIn(a), nil
}

func (d *device) eventIn(a *space.Allocation) *event {
	e := &event{ipc: &ledger{machine: d.machine, memory: a, page: (*ledgerPage)(unsafe.Pointer(&a.Bytes(a.Base, a.Size)[0]))}}
	e.open(d, &d.machine.events)
	d.events.Store(e.handle, e)
	return e
}

func (l *ledger) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.page = nil
	l.machine.space.Remove(l.memory.Origin, l.memory.Base, l.memory.Size)
}

func (p *ledgerPage) slot(number uint64) *atomic.Uint64 {
	return &p.reached[number%uint64(len(p.reached))]
}

// record moves the event to a place in a queue, for every process that has it open.
func (l *ledger) record(at *recording) {
	l.mu.Lock()
	if l.page == nil {
		l.mu.Unlock()
		return
	}
	number := l.page.latest.Add(1)
	l.own, l.number = at, number
	l.mu.Unlock()
	at.Then(func() {
		if k := l.machine.checker; k != nil {
			k.Publish(at.point)
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		for l.page != nil {
			slot := l.page.slot(number)
			if old := slot.Load(); old > number || slot.CompareAndSwap(old, number) {
				return
			}
		}
	})
}

// latest returns the number of the latest record, which is 0 before the first. If it was made
// through this ledger, its place is known too.
func (l *ledger) latest() (number uint64, own *recording) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.page != nil {
		number = l.page.latest.Load()
	}
	if number == l.number {
		own = l.own
	}
	return number, own
}

func (l *ledger) reached(number uint64) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.page == nil || l.page.slot(number).Load() >= number
}

func (e *event) doneIPC() (bool, error) {
	number, _ := e.ipc.latest()
	reached := e.ipc.reached(number) // first, or work that faults in between would pass for finished
	if err := e.device.enterWorking(driver.OpEventDone); err != nil {
		return false, err
	}
	return reached, nil
}

func (e *event) waitIPC(ctx context.Context) error {
	if err := e.device.enterWorking(driver.OpEventWait); err != nil {
		return err
	}
	number, own := e.ipc.latest()
	if own != nil {
		return own.Wait(ctx)
	}
	return e.device.machine.poll(ctx, nil, func() (bool, error) { return e.ipc.reached(number), e.device.engine.Load().Err() })
}

func (q *queue) waitForIPC(l *ledger) error {
	number, own := l.latest()
	if own != nil {
		if err := q.device.enterWorking(driver.OpQueueWaitFor); err != nil {
			return err
		}
		q.follow(own)
		return nil
	}
	wait := func(ctx context.Context, checked *sanitizer.Command) error {
		err := l.machine.poll(ctx, checked, func() (bool, error) { return l.reached(number), nil })
		if err == nil && checked != nil && number > 0 {
			checked.FollowOutside()
		}
		return err
	}
	return q.submit(driver.OpQueueWaitFor, command{check: func() error { return nil }, work: wait})
}

func (k *checker) waitingForIPC(e *event) driver.EndWait {
	return k.wait(e.device, func() sanitizer.Point {
		// The record that ended the wait may be later than the one at its start.
		switch number, own := e.ipc.latest(); {
		case own != nil && e.ipc.reached(number):
			return own.point
		case number > 0:
			k.HostFollowsOutside()
		}
		return nil
	})
}
