// Package stream submits commands to a driver's queues, and knows how far each queue has come.
//
// Every command goes through [Stream.Submit], and takes a ticket there once the driver has
// accepted it. Tickets count up, so one number says which commands have finished, and a [Fence]
// of one ticket for each busy stream stands for all the work that was unfinished at some moment.
//
// That number advances in three ways. A caller's own wait covers the tickets that were taken
// before it began, at no extra cost. A poll asks the driver whether the stream is idle. And since
// some streams never are, a marker, which is an event between two commands, can be polled instead.
//
// What may be asked of a stream depends on who else can use it: see mode.
package stream

import (
	"cmp"
	"context"
	"errors"
	"math"
	"sync"
	"sync/atomic"

	"github.com/urgo-project/urgo/ur/driver"
	"github.com/urgo-project/urgo/ur/internal/fifo"
)

// Stream is a driver's queue, and what is known of its progress.
type Stream struct {
	// What every command needs comes first, in one cache line.
	impl    driver.Queue
	traffic *Traffic
	// calls holds the latest ticket in its high bits, and in its low bits the number of Submit
	// calls that have yet to take theirs. One word makes a ticket and that count change together.
	calls        atomic.Uint64
	completed    atomic.Uint64 // every ticket up to this one has ended
	mode         atomic.Int32
	markerWanted atomic.Bool // the next command is to follow a marker

	detours driver.DetourQueue // nil if impl is none
	device  *Device
	group   *Group
	adopted bool // other code made it, and will destroy it

	// alive is read-locked by those who use impl without holding the stream's queue open.
	alive  sync.RWMutex
	closed bool

	markerCount atomic.Int32 // the length of markers, for a look without the lock
	markedAt    atomic.Int64 // when the latest marker of an exposed stream was recorded, in Unix nanoseconds
	mu          sync.Mutex   // guards markers
	markers     fifo.List[*marker]

	loans loans

	reserved atomic.Pointer[driver.Event] // for the last marker of an exposed stream

	// helpers work in this stream's order, on devices whose memory its own cannot reach.
	helpers Set
	// cutOff is set if the device stopped before all commands were known to have run.
	cutOff  atomic.Bool
	failure atomic.Pointer[failure] // see Fail
	// These count the Cancel calls that have started and ended. A driver tells only the waits
	// that are under way, so a read compares the counts to learn that its copy was dropped earlier.
	cancelsBegun, cancelsEnded atomic.Uint32
}

const (
	ticketShift = 20
	oneTicket   = 1 << ticketShift
)

// The modes of a stream.
const (
	// Only this package submits to a private stream, so its tickets tell all.
	private int32 = iota
	// Other code submits to an exposed stream too, and its work counts. It may also be capturing a
	// graph there, which asking whether the stream is idle would spoil. So polls use only markers,
	// and each takes a ticket that stands for whatever the other code has submitted before it.
	exposed
	// On a trusted stream other code's work does not count, and the stream may be gone at any time
	// outside a caller's own call. So a marker follows each command, and nothing else is recorded.
	trusted
)

// Errors for work that was dropped, where the driver has no way to say so.
var (
	errAbandoned = driver.Errorf(driver.ErrCanceled, "the context was closed, which dropped its unfinished work")
	errCanceled  = driver.Errorf(driver.ErrCanceled, "the queue's work was canceled")
)

// Impl returns the driver's queue, for calls that submit nothing.
func (s *Stream) Impl() driver.Queue { return s.impl }

// Device returns the device that runs the stream.
func (s *Stream) Device() *Device { return s.device }

// Submit has command hand work to the driver, and takes its ticket. It does so even if command
// fails, since a part of the work may have been accepted. It waits while the device is paused,
// and ctx bounds only such waits: the driver itself blocks while its queue is full.
func (s *Stream) Submit(ctx context.Context, command func(driver.Queue) error) error {
	if !s.TryBegin() {
		if captured, err := s.begin(ctx); err != nil {
			return err
		} else if captured { // it will not run, so there is nothing to follow
			defer s.withdraw()
			return s.device.blame(command(s.impl))
		}
	}
	return s.End(command(s.impl))
}

// TryBegin and End are Submit without its function value, for the commands whose speed matters most.
// If TryBegin reports true, the caller gives the driver one command and passes the outcome to End.
// If not, the command needs Submit.
func (s *Stream) TryBegin() bool {
	// Whoever pauses the device looks at calls afterwards, so one of the two sees the other.
	s.calls.Add(1)
	if s.traffic.resumed.Load() == nil && !s.markerWanted.Load() && s.mode.Load() != trusted {
		return true
	}
	s.withdraw()
	return false
}

// End takes the ticket of a command, and returns its error.
func (s *Stream) End(err error) error {
	if ticket := s.calls.Add(oneTicket-1) >> ticketShift; err != nil || ticket%heartbeat == 0 || s.mode.Load() == trusted {
		return s.conclude(ticket, err)
	}
	return nil
}

// withdraw takes a call of Submit out of the count, with no ticket.
func (s *Stream) withdraw() { s.calls.Add(math.MaxUint64) }

// begin is TryBegin with what only some commands need. It reports whether a trusted stream is capturing.
func (s *Stream) begin(ctx context.Context) (captured bool, err error) {
	for s.calls.Add(1); s.traffic.resumed.Load() != nil; s.calls.Add(1) {
		s.withdraw()
		if err := s.traffic.awaitResume(ctx); err != nil {
			return false, err
		}
	}
	if s.mode.Load() == trusted {
		return s.RefuseCapture() != nil, nil
	}
	if s.markerWanted.Load() {
		_ = s.mark(ctx) // without it, progress only shows later
	}
	return false, nil
}

// conclude does what only some commands need afterwards, and returns the command's error.
func (s *Stream) conclude(ticket uint64, err error) error {
	if ticket%heartbeat == 0 {
		s.markerWanted.Store(true)
	}
	if Stopped(err) && s.reached(ticket-1) {
		s.note(ticket, true, nil) // the caller hears of this command, so it is not one that was cut off
	}
	if s.mode.Load() == trusted && s.mark(context.Background()) != nil {
		err = cmp.Or(err, s.Finish(context.Background())) // nothing else could ever tell of its end
	}
	return s.device.blame(err)
}

// Copy submits a copy of rows, as a plain copy if they have no gaps.
func (s *Stream) Copy(ctx context.Context, dst, src driver.Span, rect driver.Rect) error {
	if rect.Height == 1 || rect.DstPitch == rect.Width && rect.SrcPitch == rect.Width {
		return s.Submit(ctx, func(q driver.Queue) error { return q.Copy(dst, src) })
	}
	return s.Submit(ctx, func(q driver.Queue) error { return q.Copy2D(dst, src, rect) })
}

// NeedsDetour reports whether the driver must not be given a copy or a fill as it is.
// With mayWait, that is so only if the result could be wrong.
func (s *Stream) NeedsDetour(command driver.Command, mayWait bool) bool {
	return s.detours != nil && s.detours.NeedsDetour(command, mayWait)
}

// WaitFor holds later commands back until an event is complete.
func (s *Stream) WaitFor(ctx context.Context, event driver.Event) error {
	if s.Capturing() {
		return s.device.blame(errCapturing)
	}
	return s.Submit(ctx, func(q driver.Queue) error { return q.WaitFor(event) })
}

// Follow holds later commands back until those of leader so far have finished.
func (s *Stream) Follow(ctx context.Context, leader *Stream) error {
	if s == leader {
		return nil
	}
	end, err := leader.Record(ctx, false)
	if err != nil {
		return err
	}
	defer end.Recycle()
	return s.WaitFor(ctx, end.Impl)
}

// latest returns the last ticket that was taken.
func (s *Stream) latest() uint64 { return s.calls.Load() >> ticketShift }

func (s *Stream) submitting() bool { return s.calls.Load()%oneTicket != 0 }

func (s *Stream) reached(ticket uint64) bool { return s.completed.Load() >= ticket }

// covered returns the last ticket that a question to the driver covers if it is put from now on.
func (s *Stream) covered() uint64 {
	if s.mode.Load() == exposed {
		return s.calls.Add(oneTicket) >> ticketShift
	}
	return s.latest()
}

// crowd is a number of unfinished commands that is well short of filling a driver's queue.
const crowd = 256

// MayBlock reports whether the driver's queue may be full, so that it would block a command.
func (s *Stream) MayBlock() bool {
	return s.mode.Load() != private || s.submitting() || s.latest() > crowd && !s.reached(s.latest()-crowd)
}

// Finished reports whether every command so far is known to have finished.
func (s *Stream) Finished() bool { return s.reached(s.latest()) }

// Finish waits for the commands so far.
func (s *Stream) Finish(ctx context.Context) error {
	if err := s.RefuseCapture(); err != nil {
		return err
	}
	ticket := s.covered()
	return s.observe(ticket, s.impl.Finish(ctx))
}

// Idle asks the driver whether every command has finished.
func (s *Stream) Idle() (bool, error) {
	if err := s.RefuseCapture(); err != nil {
		return false, err
	}
	ticket := s.covered()
	idle, err := s.impl.Idle()
	if !idle && err == nil {
		return false, nil
	}
	err = s.observe(ticket, err)
	return err == nil, err
}

// observe takes in the outcome of a caller's wait for a ticket. It returns the wait's error, or
// else the reason why some of the work before the ticket may not have run.
func (s *Stream) observe(ticket uint64, err error) error {
	s.note(ticket, err == nil, err)
	switch {
	case err != nil:
		return s.device.blame(err)
	case s.group.abandoned.Load():
		return errAbandoned
	}
	return cmp.Or(s.checkHelpers(), s.FailedBy(ticket))
}

// note takes in a driver's answer on whether a ticket is done. A device that has stopped runs
// nothing any more, so there the ticket has ended too. Any other error says nothing.
func (s *Stream) note(ticket uint64, done bool, err error) {
	if Stopped(err) {
		s.device.fault.CompareAndSwap(nil, new(s.device.blame(err)))
		if !s.reached(ticket) {
			s.cutOff.Store(true)
		}
		done = true
	}
	if !done {
		return
	}
	for old := s.completed.Load(); old < ticket && !s.completed.CompareAndSwap(old, ticket); {
		old = s.completed.Load()
	}
	if s.markerCount.Load() > 0 {
		s.dropPassedMarkers()
	}
}

// Stopped reports whether err says that a device runs nothing any more.
func Stopped(err error) bool {
	return err != nil && (errors.Is(err, driver.ErrDeviceFault) || errors.Is(err, driver.ErrDeviceLost))
}

// checkHelpers reports a fault that cut a helper off. A driver lets the stream go on all the same,
// with whatever a staging buffer holds. Once the stream is idle the report is over, because its
// own device is healthy.
func (s *Stream) checkHelpers() (err error) {
	for _, helper := range s.helpers.List() {
		helper.poll(helper.latest())
		if helper.cutOff.Load() {
			err = cmp.Or(err, helper.device.Health())
			helper.cutOff.Store(!s.Finished())
		}
	}
	return err
}

// Helpers lists the streams that AddHelper has added.
func (s *Stream) Helpers() []*Stream { return s.helpers.List() }

// AddHelper notes that a stream of another device does some of this one's work.
func (s *Stream) AddHelper(helper *Stream) { s.helpers.add(helper) }

// Cancel stops the work of the stream and of its helpers.
func (s *Stream) Cancel() (err error) {
	// A helper goes first, or it would start its work when the stream's own is dropped.
	for _, helper := range s.helpers.List() {
		if helper.device.cancels && helper.device.Health() == nil {
			err = cmp.Or(err, helper.cancel())
		}
	}
	return cmp.Or(err, s.cancel())
}

func (s *Stream) cancel() error {
	impl, ok := s.impl.(driver.CancelQueue)
	if !ok {
		return s.device.blame(driver.Errorf(driver.ErrUnsupportedFeature, "the adapter declares a capability, but %T cannot cancel", s.impl))
	}
	s.cancelsBegun.Add(1)
	defer s.cancelsEnded.Add(1)
	return s.device.blame(impl.Cancel())
}

// CanCancel reports whether the stream's device has Cancel.
func (s *Stream) CanCancel() bool { return s.device.cancels }

// Cancels returns a count to give to CanceledSince.
func (s *Stream) Cancels() uint32 { return s.cancelsEnded.Load() }

// CanceledSince returns an error if Cancel can have dropped what was submitted after Cancels gave count.
func (s *Stream) CanceledSince(count uint32) error {
	if s.cancelsBegun.Load() != count {
		return errCanceled
	}
	return nil
}

// Expose notes that other code can submit to the stream from now on.
func (s *Stream) Expose() {
	if s.exposeForGood() {
		s.awaitPolls()
		s.reserveEvent()
	}
}

// reserveEvent gets the event that Seal will need, since making one can block and closing must not.
func (s *Stream) reserveEvent() {
	if event, err := s.takeEvent(context.Background(), false); err == nil { // or else Seal tries again
		s.reserved.Store(&event)
	}
}

// awaitPolls returns once nobody acts on the mode that the stream had before.
func (s *Stream) awaitPolls() {
	s.alive.Lock()
	defer s.alive.Unlock()
}

// Trust stops counting what other code submits from now on. It fails during a capture.
func (s *Stream) Trust() error {
	s.Expose()
	if s.mode.Load() == trusted {
		return nil
	}
	// Other code's work so far needs a ticket before the change, or the stream would look finished
	// for a moment, and one after it, for the fences that were made in between.
	s.covered()
	s.mode.Store(trusted)
	s.calls.Add(oneTicket)
	s.awaitPolls()
	s.unreserveEvent()
	err := s.mark(context.Background())
	if err != nil && !Stopped(err) {
		s.mode.Store(exposed)
	}
	return s.device.blame(err)
}

func (s *Stream) unreserveEvent() {
	if event := s.reserved.Swap(nil); event != nil {
		s.device.eventPool(false).put(*event)
	}
}

// Seal ends the submitting, and returns the fence after which Close can be called. The owner of an
// adopted stream that was finished may destroy it as soon as Seal returns.
func (s *Stream) Seal() Fence {
	finished := s.Finished()
	if s.mode.Load() == exposed && s.Trust() != nil && s.adopted && finished {
		// No marker can follow other code's work, and a later question might find the stream gone.
		s.mode.Store(trusted)
		s.awaitPolls()
		s.note(math.MaxUint64, true, nil)
	}
	return s.Fence()
}

// Close releases the driver's queue.
func (s *Stream) Close() error {
	s.group.remove(s)
	s.traffic.streams.remove(s)
	s.note(math.MaxUint64, true, nil)
	s.alive.Lock()
	s.closed = true
	s.alive.Unlock()
	s.unreserveEvent()
	s.dropPassedMarkers() // any that was being recorded meanwhile
	return s.device.blame(s.impl.Close())
}

// SubmitUnpaused is Submit on a private stream, for a command that the device's unfinished work is
// waiting for. A pause waits for that work in turn, and so must not hold the command back.
func (s *Stream) SubmitUnpaused(command func() error) error {
	s.calls.Add(1)
	return s.End(command())
}
