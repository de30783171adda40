package adapter

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/urgo-project/urgo/cmd/libur_adapter/internal/abi"
	"github.com/urgo-project/urgo/ur"
)

// A refusal is an error with the result that C gets for it.
type refusal struct {
	result abi.Result
	text   string
}

func (r *refusal) Error() string { return r.text }

func fail(result abi.Result, format string, args ...any) error {
	return &refusal{result, fmt.Sprintf(format, args...)}
}

// recode gives an error the result that one entry point documents for it.
func recode(err error, from ur.Result, to abi.Result) error {
	if errors.Is(err, from) {
		return fail(to, "%v", err)
	}
	return err
}

// deinitialized is both vendors' code for a call that comes after their exit handlers.
const deinitialized = 4

// unlessExiting is for waits and frees, which the destructors of a program's globals make
// after the driver has gone. Nothing is left to wait for or to free by then, and SYCL would
// turn the error into an abort.
func unlessExiting(err error) error {
	if e, ok := errors.AsType[*ur.Error](err); ok && e.VendorCode == deinitialized {
		return nil
	}
	return err
}

// results lacks the faults that only a message explains, such as the simulator's. They are
// "adapter specific", the one result for which SYCL puts the message in its exception.
var results = map[ur.Result]abi.Result{
	ur.ErrInvalidValue:              abi.ErrInvalidValue,
	ur.ErrInvalidNullHandle:         abi.ErrInvalidNullHandle,
	ur.ErrInvalidNullPointer:        abi.ErrInvalidNullPointer,
	ur.ErrInvalidEnumeration:        abi.ErrInvalidEnumeration,
	ur.ErrInvalidSize:               abi.ErrInvalidSize,
	ur.ErrInvalidOperation:          abi.ErrInvalidOperation,
	ur.ErrCaptureUnsupported:        abi.ErrInvalidOperation,
	ur.ErrUnsupportedFeature:        abi.ErrUnsupportedFeature,
	ur.ErrOutOfHostMemory:           abi.ErrOutOfHostMemory,
	ur.ErrOutOfDeviceMemory:         abi.ErrOutOfDeviceMemory,
	ur.ErrOutOfResources:            abi.ErrOutOfResources,
	ur.ErrDeviceLost:                abi.ErrDeviceLost,
	ur.ErrInvalidRuntime:            abi.ErrUninitialized,
	ur.ErrInvalidDevice:             abi.ErrInvalidDevice,
	ur.ErrInvalidContext:            abi.ErrInvalidContext,
	ur.ErrInvalidMemObject:          abi.ErrInvalidMemObject,
	ur.ErrInvalidUSMSize:            abi.ErrInvalidUSMSize,
	ur.ErrInvalidQueue:              abi.ErrInvalidQueue,
	ur.ErrInvalidEvent:              abi.ErrInvalidEvent,
	ur.ErrProfilingInfoNotAvailable: abi.ErrProfilingInfoNotAvailable,
	ur.ErrInvalidProgram:            abi.ErrInvalidProgram,
	ur.ErrInvalidKernel:             abi.ErrInvalidKernel,
	ur.ErrInvalidKernelName:         abi.ErrInvalidKernelName,
	ur.ErrInvalidWorkDimension:      abi.ErrInvalidWorkDimension,
	ur.ErrInvalidGlobalWorkSize:     abi.ErrInvalidValue,
	ur.ErrInvalidWorkGroupSize:      abi.ErrInvalidWorkGroupSize,
	ur.ErrInvalidCommandBuffer:      abi.ErrInvalidCommandBufferExp,
}

// resultOf returns what C gets for an error, and the vendor's code if there is one.
func resultOf(err error) (result abi.Result, code int) {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r.result, 0
	}
	if e, ok := errors.AsType[*ur.Error](err); ok {
		return cmp.Or(results[e.Result], abi.ErrAdapterSpecific), e.VendorCode
	}
	return abi.ErrAdapterSpecific, 0
}

// spellOut has SYCL show an error's message, where its result alone would not help.
func spellOut(err error) error { return fail(abi.ErrAdapterSpecific, "%v", err) }

func report(err error, failure uintptr) abi.Result {
	result, code := resultOf(err)
	abi.At[abi.Failure](failure).Set(code, "urgo: "+err.Error())
	return result
}

func errOwnership(what string) error {
	return fail(abi.ErrUnsupportedFeature, "a native %s must stay its maker's to destroy", what)
}
