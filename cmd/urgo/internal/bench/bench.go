// Package bench measures urgo's overhead, alone or in turns with C code that
// makes the same driver calls.
package bench

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"regexp"
	"runtime"
	"slices"
	"time"

	"github.com/urgo-project/urgo/cmd/urgo/internal/report"
	"github.com/urgo-project/urgo/ur"
)

// Options says what to measure.
type Options struct {
	// Size is the largest transfer in bytes.
	Size int
	// Rounds is the number of timed batches of each case.
	Rounds int
	// Only selects cases by name. Nil selects all.
	Only *regexp.Regexp
	// Reference is reference/reference.c built as a shared library or as a program, or empty.
	Reference string
	// Progress is told the name of each case before it runs.
	Progress func(name string)
}

// Report is the document of `urgo bench`.
type Report struct {
	report.Machine
	// Measured is the index of the device.
	Measured int      `json:"device"`
	Results  []Result `json:"results"`
}

// Result is the outcome of one case.
type Result struct {
	Name string `json:"name"`
	// Bytes is what one operation moves, if it is a transfer.
	Bytes int `json:"size_bytes,omitempty"`
	// Skipped says why the device cannot run the case.
	Skipped string `json:"skipped,omitempty"`
	// Time is in nanoseconds an operation.
	Time *report.Stat `json:"time_ns,omitempty"`
	// Allocations counts Go's, for each operation. It is 0 if the case is skipped.
	Allocations float64 `json:"allocations"`
	// Taken is how many bytes the layers take from the device, by the driver's count.
	Taken int `json:"taken_bytes,omitempty"`
	// Comparison is there only with a reference whose driver can do the work.
	*Comparison
}

// Comparison sets a case beside its twin in C.
type Comparison struct {
	Reference *report.Stat `json:"reference_time_ns"`
	// Ratio is the median, over the rounds, of our time divided by C's.
	Ratio float64 `json:"ratio"`
	// Limit is the greatest ratio that meets the target.
	Limit float64 `json:"max_ratio"`
	// Met includes the case's limit on allocations or on memory, if it has one.
	Met bool `json:"met"`
	// ReferenceTaken is Result.Taken for C.
	ReferenceTaken int `json:"reference_taken_bytes,omitempty"`
}

// Run measures the cases on one device.
func Run(ctx context.Context, rt *ur.Runtime, d *ur.Device, options Options) (results []Result, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	r := &rig{ctx: ctx, d: d}
	if err := r.open(rt, options.Size); err != nil {
		return nil, err
	}
	defer closeInto(&err, r.c.Close)
	var c reference
	if options.Reference != "" {
		if c, err = openReference(r, options.Reference); err != nil {
			return nil, err
		}
		defer closeInto(&err, c.close)
	}
	for _, work := range cases(options.Size) {
		if options.Only != nil && !options.Only.MatchString(work.name) {
			continue
		}
		options.Progress(work.name)
		result, err := measure(r, c, work, options.Rounds)
		if err != nil {
			return results, fmt.Errorf("%s: %w", work.name, err)
		}
		results = append(results, result)
	}
	return results, nil
}

func closeInto(err *error, closer func() error) {
	if closeErr := closer(); *err == nil {
		*err = closeErr
	}
}

// measure alternates batches of ours and of C's, so that both see the same machine.
func measure(r *rig, c reference, work workload, rounds int) (Result, error) {
	result := Result{Name: work.name}
	if work.twin != layersTwin {
		result.Bytes = work.bytes
	}
	if work.launches && r.kernel == nil {
		result.Skipped = "the device runs no kernels"
		return result, nil
	}
	var ours, theirs, ratios []float64
	for range rounds {
		took, err := r.batch(work)
		if err != nil {
			return result, err
		}
		ours = append(ours, took)
		if c != nil {
			reference, err := c.batch(work)
			if err != nil {
				return result, err
			}
			if reference >= 0 {
				reference = max(reference, 1) / float64(work.count)
				theirs, ratios = append(theirs, reference), append(ratios, took/reference)
			}
		}
	}
	allocations, err := r.allocations(work)
	if err != nil {
		return result, err
	}
	result.Time, result.Allocations = report.NewStat(ours), allocations
	if theirs != nil {
		ratio := median(ratios)
		met := ratio <= work.limit && (work.allocations == nil || result.Allocations <= *work.allocations)
		result.Comparison = &Comparison{Reference: report.NewStat(theirs), Ratio: ratio, Limit: work.limit, Met: met}
	}
	if work.twin == layersTwin {
		err = r.weighLayers(c, work, &result)
	}
	return result, err
}

// batch returns the nanoseconds of one operation. Like the C side it warms up first,
// because the other side has just filled the caches.
func (r *rig) batch(work workload) (float64, error) {
	if err := cmp.Or(work.run(r, warmUp(work.count)), r.finish()); err != nil {
		return 0, err
	}
	start := time.Now()
	err := work.run(r, work.count)
	took := time.Since(start)
	return float64(max(took, 1)) / float64(work.count), cmp.Or(err, r.finish())
}

// allocations counts those of one operation, in batches of their own: reading the
// counter stops the world, which slows the next milliseconds down.
func (r *rig) allocations(work workload) (float64, error) {
	var counts [3]float64
	for i := range counts {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		err := work.run(r, work.count)
		runtime.ReadMemStats(&after)
		if err = cmp.Or(err, r.finish()); err != nil {
			return 0, err
		}
		counts[i] = float64(after.Mallocs - before.Mallocs)
	}
	// The Go runtime's own few allocations vanish in the rounding.
	return math.Floor(100*median(counts[:])/float64(work.count)) / 100, nil
}

func warmUp(count int) int { return (count + 3) / 4 }

func median(samples []float64) float64 {
	slices.Sort(samples)
	return (samples[(len(samples)-1)/2] + samples[len(samples)/2]) / 2
}
