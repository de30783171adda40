package linkcheck

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/bits"

	"github.com/urgo-project/urgo/cmd/urgo/internal/report"
)

const (
	// hardwareSize keeps even an NVLink busy for far longer than a copy takes to start.
	hardwareSize      = 64 << 20
	hardwareCheckSize = 4 << 20
	// Simulated links share one budget, so that a large machine stays quick.
	simulatedBudget  = 128 << 20
	minSimulatedSize = 16 << 10
	maxSimulatedSize = 1 << 20
	// A simulated kernel is this much slower than a copy.
	simulatedKernelCost = 64
)

// chooseSizes starts each device, to learn how much memory it has free.
func (r *run) chooseSizes(ctx context.Context) error {
	// Every device has its first try before any has its second.
	for _, d := range r.report.Devices {
		if r.ready(ctx) == nil {
			_ = r.startDevice(ctx, report.Endpoint(d.Index)) // ready gives the error again
		}
	}
	least := math.MaxInt
	for _, d := range r.report.Devices {
		device := report.Endpoint(d.Index)
		if ctx.Err() != nil || r.ready(ctx, device) != nil {
			continue // the verdicts of its links will tell
		}
		free := r.worker.free[device]
		if r.Size > free {
			return fmt.Errorf("a copy of %s does not fit device %d, which has %s (%d bytes) free",
				report.FormatSize(r.Size), d.Index, report.FormatSize(free), free)
		}
		least = min(least, free)
	}
	size, checkSize := hardwareSize, hardwareCheckSize
	if r.report.Simulated {
		size = min(max(powerOfTwo(simulatedBudget/max(len(r.report.Paths()), 1)), minSimulatedSize), maxSimulatedSize)
		checkSize = size / simulatedKernelCost
	}
	// Most of the free memory is left to other programs.
	r.Size = cmp.Or(r.Size, min(size, powerOfTwo(max(least/4, report.MinCopySize))))
	r.report.Size, r.checkSize = r.Size, min(checkSize, r.Size)/wordSize*wordSize
	r.kernelSize = r.Size / wordSize * wordSize
	if r.report.Simulated {
		r.kernelSize = r.checkSize
	}
	// With all links at once, a device holds one buffer to send and one for each peer.
	r.atOnceSize = min(r.Size, max(least/2/max(len(r.report.Devices), 1), report.MinCopySize))
	return nil
}

// powerOfTwo rounds a positive number down.
func powerOfTwo(n int) int { return 1 << (bits.Len(uint(n)) - 1) }
