package ur

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/urgo-project/urgo/ur/driver"
	"github.com/urgo-project/urgo/ur/internal/reclaim"
)

// Error is the failure of a call. It matches its Result with errors.Is. If a
// wait's context ended, it matches [ErrCanceled] and the error of that context.
//
// Each call lists its own errors, where a handle is foreign if it belongs to another context or
// runtime. Besides those, any call can give:
//
//   - [ErrDeviceFault] or [ErrDeviceLost] once its device has stopped
//   - [ErrUnknown], [ErrOutOfHostMemory] or [ErrOutOfResources] if the driver says so
//   - [ErrInvalidContext] or [ErrInvalidRuntime] if that is closed while the call is under way
//   - [ErrCanceled] if the work that it waits for or asks about was canceled
//   - [ErrCaptureUnsupported] if its queue is being captured, and a graph could not repeat the call
//   - [ErrInvalidSize] for a [Memory] that was sliced out of range
//   - [ErrInvalidOperation] for a part of a reservation that is unmapped, or to which no device has the access needed
type Error struct {
	// Call is the call that failed, or 0 if it is not one of the spec's.
	Call Call
	// Device names the device concerned, such as "cuda:0", if there is one.
	Device string
	// Argument names the argument at fault, if there is one.
	Argument string
	// Result is the portable code.
	Result Result
	// Detail names the cause.
	Detail string
	// VendorCode is the vendor's own code, or 0 if the vendor reported none.
	VendorCode int
	// VendorName is the vendor's name for that code.
	VendorName string
	// BuildLog is the compiler's output after a failed build.
	BuildLog string

	cause error
}

// Error returns the call, the device, the result and whatever else is known.
func (e *Error) Error() string {
	var where []string
	if e.Call != 0 {
		where = append(where, e.Call.String())
	}
	if e.Device != "" {
		where = append(where, e.Device)
	}
	what := driver.Error{
		Result: e.Result, Detail: strings.TrimSpace(e.Argument + " " + e.Detail),
		VendorCode: e.VendorCode, VendorName: e.VendorName, BuildLog: e.BuildLog,
	}
	if where == nil {
		return what.Error()
	}
	return strings.Join(where, " on ") + ": " + what.Error()
}

// Unwrap returns the Result and the underlying error, if there is one.
func (e *Error) Unwrap() []error {
	if e.cause == nil {
		return []error{e.Result}
	}
	return []error{e.Result, e.cause}
}

// OpenError says that no adapter found a device. It matches the reason of each.
type OpenError struct {
	// Adapters are those that were tried.
	Adapters []*Adapter
}

// Error gives each adapter's reason.
func (e *OpenError) Error() string {
	text := "no adapter found a device"
	for _, a := range e.Adapters {
		text += fmt.Sprintf("\n%s: %v", a.info.Name, a.err)
	}
	return text
}

// Unwrap returns each adapter's reason.
func (e *OpenError) Unwrap() []error {
	reasons := make([]error, len(e.Adapters))
	for i, a := range e.Adapters {
		reasons[i] = a.err
	}
	return reasons
}

var (
	errContextClosed = failf(ErrInvalidContext, "the context is closed")
	errRuntimeClosed = failf(ErrInvalidRuntime, "the runtime is closed")
)

func failf(result Result, format string, args ...any) error {
	return argumentf("", result, format, args...)
}

// argumentf blames an argument, whose name starts the sentence.
func argumentf(name string, result Result, format string, args ...any) error {
	return &Error{Argument: name, Result: result, Detail: fmt.Sprintf(format, args...)}
}

// explain turns the failure of an adapter, or of this package, into a new Error.
func explain(err error) *Error {
	if pending, ok := errors.AsType[*reclaim.PendingError](err); ok {
		e := explain(pending.Err)
		e.Detail = strings.TrimPrefix(e.Detail+"; "+pending.Detail(), "; ")
		return e
	}
	if e, ok := errors.AsType[*Error](err); ok {
		return new(*e)
	}
	if e, ok := errors.AsType[*driver.Error](err); ok {
		return &Error{Result: e.Result, Detail: e.Detail, VendorCode: e.VendorCode, VendorName: e.VendorName, BuildLog: e.BuildLog, cause: err}
	}
	result, coded := errors.AsType[Result](err)
	switch {
	case coded && err.Error() == result.Error():
		return &Error{Result: result}
	case coded:
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		result = ErrCanceled
	default:
		result = ErrUnknown
	}
	return &Error{Result: result, Detail: err.Error(), cause: err}
}

// blame names d in an error that names no device yet.
func (d *Device) blame(err error) error {
	if err == nil {
		return nil
	}
	e := explain(err)
	if e.Device == "" && d != nil {
		e.Device = d.String()
	}
	return e
}
