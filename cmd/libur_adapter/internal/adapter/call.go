// Package adapter answers the entry points of Unified Runtime with package ur. Each has a
// function of its own name here, which dispatch_gen.go calls once the shim has checked the
// arguments against spec/abi.
//
// The way of a command is this. Its entry point plans a work (work.go), which finds the memory behind
// the program's pointers and buffers. queue.submit picks a lane, which is one of ur's queues, makes that
// wait for the command's dependencies, runs the work and gives it an event (submit.go, lane.go,
// event.go). A command buffer records the same work instead. The commonest commands are then offered
// to the shim, which repeats them without entering Go (shortcut.go).
//
// Whoever needs several locks takes them in this order: a command buffer's mu and then its child's, the
// turns of buffers, a storage's mu, one lane's mu or a context's, and a pool's.
package adapter

import (
	std "context"
	"runtime/debug"

	"github.com/ebitengine/purego"

	"github.com/urgo-project/urgo/cmd/libur_adapter/internal/abi"
)

// words are the arguments of a call. Only as many exist as the function takes.
type words [32]uintptr

// forever is for waits, which a C caller has no way to cancel.
var forever = std.Background()

// Call runs one call from a shim, and describes any failure at the given address.
func Call(id int, args, failure uintptr) (result abi.Result) {
	defer func() {
		if cause := recover(); cause != nil {
			result = report(fail(abi.ErrAdapterSpecific, "internal error: %v\n%s", cause, debug.Stack()), failure)
		}
	}()
	var err error
	switch w := abi.At[words](args); id {
	case abi.CallPrepareThread:
		growStack()
	case abi.CallOpen:
		checkRuntimeOnce()
		err = open(abi.At[abi.Link](w[0]))
	case abi.CallMarkAnew:
		err = lookup[*event](abi.Handle(w[0])).markAnew()
	case abi.CallDestroy:
		object := lookup[counted](abi.Handle(w[0]))
		object.base().adapter.collectEvents()
		err = destroy(object)
	default:
		err = entries[id](w)
	}
	if err != nil {
		return report(err, failure)
	}
	return abi.Success
}

// lookupAll allocates nothing for a short list that its caller does not keep, as long as it is inlined.
func lookupAll[T counted](array, count uintptr) []T {
	if array == 0 {
		return nil
	}
	return appendObjects(make([]T, 0, 8), array, count)
}

func appendObjects[T counted](all []T, array, count uintptr) []T {
	for _, h := range abi.Array[abi.Handle](array, count) {
		all = append(all, lookup[T](h))
	}
	return all
}

// callback calls a C function of the program's.
func callback(function uintptr, args ...uintptr) { purego.SyscallN(function, args...) }

// store writes an optional result.
func store[T any](out *T, value T) {
	if out != nil {
		*out = value
	}
}

// deliver writes a result unless its call failed.
func deliver[T any](out *T) func(T, error) error {
	return func(value T, err error) error {
		if err == nil {
			*out = value
		}
		return err
	}
}
