package gpu

import (
	"context"
	"runtime"
	"time"

	"github.com/urgo-project/urgo/adapters/internal/ffi"
)

// No driver's wait can be interrupted, so one that can be canceled asks again and again.
const (
	// spinTime covers a launch and a short kernel or graph.
	spinTime = 100 * time.Microsecond
	// yieldTime is where the shortest nap, about 80 µs, falls below 1 % of the wait.
	yieldTime = 10 * time.Millisecond
	// napShare is the part of the time waited that the next nap may take.
	napShare = 400
	// maxNap bounds the delay of a cancellation.
	maxNap = time.Millisecond
)

// spin asks without a pause for spinTime.
func spin(ready func() (bool, error)) (bool, error) {
	for start := time.Now(); ; {
		if done, err := ready(); done || err != nil || time.Since(start) > spinTime {
			return done, err
		}
	}
}

// poll asks until the answer is yes or ctx ends, and lets others run meanwhile.
func poll(ctx context.Context, ready func() (bool, error)) error {
	for start := time.Now(); ; {
		if done, err := ready(); done || err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		switch waited := time.Since(start); {
		case waited < yieldTime:
			runtime.Gosched()
		case waited/napShare < maxNap:
			ffi.Nap(waited / napShare)
		default:
			time.Sleep(maxNap) // unlike a nap, this holds no thread
		}
	}
}
