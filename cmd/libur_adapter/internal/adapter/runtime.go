package adapter

import (
	"fmt"
	"os"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/urgo-project/urgo/cmd/libur_adapter/internal/abi"
)

// The Makefile links two settings into Go's runtime, without which a program's signal handlers are
// not safe. Nothing promises that a release of Go heeds them, and GODEBUG overrides them. So the
// first adapter that opens looks at what the runtime does, and warns.
var checkRuntimeOnce = sync.OnceFunc(func() {
	warnings := make(chan string)
	go func() { // on a thread of Go's own, with a stack of its own
		defer close(warnings)
		if preemptsBySignal() {
			warnings <- "asyncpreemptoff=1, so it may send SIGURG to the program's threads"
		}
		if stacksShrink() {
			warnings <- "gcshrinkstackoff=1, so a signal handler without SA_ONSTACK may overrun its stack"
		}
	}()
	for warning := range warnings {
		fmt.Fprintf(os.Stderr, "urgo: Go's runtime lacks the setting %s; build the library with make, and leave that out of GODEBUG\n", warning)
	}
})

var never atomic.Int32

// growStack leaves room for a signal handler of the program's, which runs on this stack
// if it lacks SA_ONSTACK. The library is linked so that stacks never shrink.
//
//go:noinline
func growStack() {
	var room [100 << 10]byte
	room[never.Load()] = 1
	never.Store(int32(room[never.Load()+1]))
}

// stacksShrink sees whether a collection moves a large stack that is nearly empty.
func stacksShrink() bool {
	var local byte
	growStack()
	before := abi.AddressOf(&local)
	runtime.GC()
	return abi.AddressOf(&local) != before
}
