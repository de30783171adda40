package ur

import (
	"cmp"
	"runtime"
	"sync"

	"github.com/urgo-project/urgo/ur/driver"
)

// NativeFunc is other code's part in [Queue.Do] and [Queue.Capture]. It submits work to the
// driver's stream, a CUstream or a hipStream_t, and may call urgo too.
type NativeFunc func(stream uintptr) error

// call runs the function. If that wraps one of urgo's errors in its own, call wraps the whole again,
// since explain would otherwise report only the inner error and lose the caller's words.
func (work NativeFunc) call(stream uintptr) error {
	err := work(stream)
	if _, own := err.(*Error); err == nil || own { //nolint:errorlint // a wrapped one is not the whole
		return err
	}
	return &Error{Result: explain(err).Result, Detail: err.Error(), cause: err}
}

var errNilWork = argumentf("work", ErrInvalidNullPointer, "is nil")

func (q *Queue) do(work NativeFunc) error {
	if work == nil {
		return errNilWork
	}
	return q.lend(work.call)
}

// lend gives work the queue's native stream. It locks the goroutine to its thread and makes the device
// current there, as a vendor's library expects.
func (q *Queue) lend(work func(stream uintptr) error) error {
	if err := q.scope.require(CapabilityNativeCommands); err != nil {
		return err
	}
	impl, err := forward[driver.NativeCommandQueue](q)
	if err != nil {
		return err
	}
	return q.stream.Lend(func() (err error) {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		stream, previous, err := impl.Enter()
		if err != nil {
			return err
		}
		defer func() { err = cmp.Or(err, impl.Leave(previous)) }()
		return work(stream)
	})
}

// capture has the driver turn what work submits into a graph, and appends that to the buffer as one
// step.
func (q *Queue) capture(b *CommandBuffer, work NativeFunc) error {
	switch {
	case work == nil:
		return errNilWork
	case b.scope.device != q.scope.device:
		return argumentf("buffer", ErrInvalidCommandBuffer, "is for %v", b.scope.device)
	}
	if err := q.scope.require(CapabilityGraphCapture); err != nil {
		return err
	}
	impl, err := forward[driver.GraphCaptureQueue](q)
	if err != nil {
		return err
	}
	s := step{command: driver.Command{Kind: driver.CommandGraph}, uses: &uses{}}
	defer func() { q.scope.runtime.report(b.release(s.command.Graph)) }() // unless the buffer gets it
	err = q.lend(func(stream uintptr) (err error) {
		if err := q.stream.BeginCapture(s.uses); err != nil {
			return err
		}
		defer q.stream.EndCapture()
		if err := impl.BeginCapture(); err != nil {
			return err
		}
		defer func() {
			graph, ended := impl.EndCapture()
			s.command.Graph, err = graph, cmp.Or(err, ended)
		}()
		return work.call(stream)
	})
	if err == nil && s.command.Graph != nil {
		b.record(s)
		s.command.Graph = nil
	}
	return err
}

func (b *CommandBuffer) addNativeGraph() (uintptr, error) {
	impl, err := extension[driver.NativeGraphDevice](b.scope.device.impl)
	if err != nil {
		return 0, err
	}
	graph, native, err := impl.NewNativeGraph()
	if err != nil {
		return 0, err
	}
	b.record(step{command: driver.Command{Kind: driver.CommandGraph, Graph: graph}, uses: &uses{}})
	return native, nil
}

// capturing returns the list in which a command must note its kernel and memory while Queue.Capture
// runs, so that each replay can check that they are still open. At other times it is nil.
func (q *Queue) capturing() *uses {
	notes, _ := q.stream.CaptureNotes().(*uses)
	return notes
}

// uses lists the kernels and allocations that must be open for a replay, each once.
// Adding to nil does nothing.
type uses struct {
	mu      sync.Mutex // any goroutine can submit during a capture
	kernels []*Kernel
	memory  []Memory
	seen    map[any]bool
}

// add lists a kernel, unless it is nil, and memory.
func (u *uses) add(k *Kernel, memory ...Memory) {
	if u == nil {
		return
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	if k != nil && u.isNew(k) {
		u.kernels = append(u.kernels, k)
	}
	for _, m := range memory {
		if u.isNew(Memory{of: m.of, claim: claim{life: m.life}}) {
			u.memory = append(u.memory, m)
		}
	}
}

func (u *uses) include(other *uses) {
	if u == nil {
		return
	}
	other.mu.Lock()
	kernels, memory := other.kernels, other.memory
	other.mu.Unlock()
	for _, k := range kernels {
		u.add(k)
	}
	u.add(nil, memory...)
}

func (u *uses) isNew(key any) bool {
	if u.seen == nil {
		u.seen = map[any]bool{}
	}
	seen := u.seen[key]
	u.seen[key] = true
	return !seen
}
