package ur

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"
)

// Tracer is told of each call when it returns, on the caller's goroutine. It must
// be safe for concurrent use, and may keep the Trace.
type Tracer func(*Trace)

// Trace is the record of one call.
type Trace struct {
	// Call is the call.
	Call Call
	// Device is the device of its receiver, or nil.
	Device *Device
	// Args and Results are its arguments and results. Data shows only as its size.
	Args, Results []slog.Attr
	// Start is when it began.
	Start time.Time
	// Duration is how long it took on the host.
	Duration time.Duration
	// Err is the error that it returned.
	Err error
}

// SlogTracer logs each call: at the level Info, or Error if it fails.
func SlogTracer(logger *slog.Logger) Tracer {
	return func(t *Trace) {
		level, attrs := slog.LevelInfo, slices.Clone(t.Args)
		if t.Device != nil {
			attrs = slices.Insert(attrs, 0, slog.Any("on", t.Device))
		}
		if t.Err != nil {
			level, attrs = slog.LevelError, append(attrs, slog.String("error", t.Err.Error()))
		} else {
			attrs = append(attrs, t.Results...)
		}
		for i, attr := range attrs {
			// A handle has no exported fields for a JSON handler to show.
			if named, ok := attr.Value.Any().(fmt.Stringer); ok {
				attrs[i] = slog.String(attr.Key, named.String())
			}
		}
		logger.LogAttrs(context.Background(), level, t.Call.String(), append(attrs, slog.Duration("took", t.Duration))...)
	}
}

// An openTrace is the record of a call that has not returned yet.
type openTrace struct {
	Trace
	tracer Tracer
}

func (i invocation) traced() bool { return i.scope != nil && i.scope.runtime.config.Tracer != nil }

func (i invocation) begin(args ...slog.Attr) *openTrace {
	return &openTrace{Trace{Call: i.call, Device: i.scope.device, Args: args, Start: time.Now()}, i.scope.runtime.config.Tracer}
}

func (t *openTrace) end(err error, results ...slog.Attr) {
	t.Duration, t.Err, t.Results = time.Since(t.Start), err, results
	t.tracer(&t.Trace)
}

func sizeAttr(key string, data []byte) slog.Attr { return slog.Int(key, len(data)) }

func sizesAttr(key string, list [][]byte) slog.Attr {
	sizes := make([]int, len(list))
	for i, data := range list {
		sizes[i] = len(data)
	}
	return slog.Any(key, sizes)
}

// listAttr formats a copy, so that the caller's list can stay on its stack.
func listAttr[T any](key string, list []T) slog.Attr {
	copied := make([]T, len(list))
	copy(copied, list)
	return slog.String(key, fmt.Sprint(copied))
}
