package gpu

import (
	"cmp"
	"errors"
	"slices"

	"github.com/urgo-project/urgo/adapters/internal/ffi"
	"github.com/urgo-project/urgo/ur/driver"
)

// Check returns the error of a call, or nil.
func (l *Library) Check(status ffi.Status) error {
	if status.OK() {
		return nil
	}
	return l.Fail(status)
}

// Fail returns the error of a call that failed.
func (l *Library) Fail(status ffi.Status) *driver.Error {
	code := Code{Result: driver.ErrUnknown}
	if i := slices.IndexFunc(l.vendor.Codes, func(c Code) bool { return c.Value == status.Code }); i >= 0 {
		code = l.vendor.Codes[i]
	} else if l.rules.Anywhere != nil { // the symbols are resolved
		code.Name = l.backend.ErrorName(status.Code)
	}
	return &driver.Error{
		Result:     code.Result,
		Detail:     status.Proc.Name + " failed",
		VendorCode: int(status.Code),
		VendorName: cmp.Or(code.Name, "unnamed error"),
	}
}

// failAs is Fail, but gives the error another result. If any results are listed as replaced, it
// changes only those.
func (l *Library) failAs(result driver.Result, status ffi.Status, replaced ...driver.Result) error {
	err := l.Fail(status)
	if len(replaced) == 0 || slices.Contains(replaced, err.Result) {
		err.Result = result
	}
	return err
}

// checkReach is Check for a call that gives a device access to memory. Drivers say "invalid device"
// when they mean that it has no path there.
func (l *Library) checkReach(status ffi.Status) error {
	if status.OK() {
		return nil
	}
	return l.failAs(driver.ErrPeerAccessUnsupported, status, driver.ErrInvalidDevice)
}

// refuse is Fail for a call whose input urgo cannot check, such as another process's handle. Drivers
// have many codes for bad input, so the error gets the given result unless the code clearly means
// something else.
func (l *Library) refuse(result driver.Result, status ffi.Status) error {
	err := l.Fail(status)
	switch err.Result {
	case driver.ErrDeviceFault, driver.ErrDeviceLost, driver.ErrOutOfDeviceMemory,
		driver.ErrPeerAccessUnsupported, driver.ErrTooManyPeers:
	default:
		err.Result = result
	}
	return err
}

// within returns a copy of an adapter's error that says where it happened.
func within(place string, err error) error {
	cause, ok := errors.AsType[*driver.Error](err)
	if !ok {
		return err
	}
	placed := *cause
	placed.Detail = place + ": " + cause.Detail
	return &placed
}

// ready reads the answer to a query of a stream or an event.
func (l *Library) ready(status ffi.Status) (bool, error) {
	if status.Code == l.NotReady {
		return false, nil
	}
	return status.OK(), l.Check(status)
}
