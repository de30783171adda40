package ur

import (
	"fmt"

	"github.com/urgo-project/urgo/ur/internal/lifetime"
)

// The life of a handle has four steps, and no lock.
//
//  1. It is opened, and listed in its owner's registry.
//  2. Each call holds the handles that it is given, and leaves them when it returns.
//  3. Close shuts it: from then on nobody can hold it.
//  4. The last to leave, the closer or a call that was under way, ends the object. That hands
//     the driver's part to the reclaimer, which releases it once no work needs it.
//
// Memory takes the same steps, but is a value that points at an allocation: see allocation.go.

// A scope says which runtime, context and device an object belongs to. A runtime or a device has no
// context, and an object that a whole context shares has no device.
type scope struct {
	runtime *Runtime
	context *Context
	device  *Device
}

// admits reports whether an object of the other scope may be an argument of a call on an object of s.
func (s *scope) admits(other *scope) bool {
	switch {
	case s.runtime != other.runtime:
		return false
	case s.context == nil:
		return true
	case other.context == nil:
		return s.context.arena(other.device) != nil
	}
	return s.context == other.context
}

// require returns an error unless the scope's device has a capability. A scope with no device needs it
// of every device of its context.
func (s *scope) require(capability Capability) error {
	if s.device != nil {
		return s.device.require(capability)
	}
	for _, d := range s.context.devices {
		if err := d.require(capability); err != nil {
			return err
		}
	}
	return nil
}

// A flaw is the reason why a call cannot use a handle.
type flaw uint8

const (
	flawless flaw = iota
	isNil
	isClosed
	isForeign
	isOutOfRange
	isPartial
	isPermanent
)

// explain turns a flaw into an error. Invalid is the result for the handle's type.
func (f flaw) explain(name string, invalid Result) error {
	switch f {
	case isNil:
		return argumentf(name, ErrInvalidNullHandle, "is nil")
	case isForeign:
		return argumentf(name, invalid, "belongs to another context or runtime")
	case isOutOfRange:
		return argumentf(name, ErrInvalidSize, "was sliced out of range")
	case isPartial:
		return argumentf(name, invalid, "is only a part of its allocation")
	case isPermanent:
		return argumentf(name, invalid, "is a variable of a program")
	}
	return argumentf(name, invalid, "has been closed or freed")
}

// An object is what a handle stands for.
type object interface {
	// end runs once, when the object is closed and its last user has left.
	end() error
}

// A handle is the part that all objects but Memory share.
type handle struct {
	scope scope
	// life points at own, or else at the lifetime of what this object is a part of, as a kernel
	// is of its program.
	life   *lifetime.Lifetime
	own    lifetime.Lifetime
	object object // nil if the handle only checks that life is open, and does not hold it
	serial int64  // tells objects apart in traces
}

// begin opens an object that has a lifetime of its own.
func (h *handle) begin(in scope, o object) {
	h.scope, h.life, h.object, h.serial = in, &h.own, o, in.runtime.serials.Add(1)
	h.own.Begin(0)
}

// missing is true for a nil handle, and for a zero value that a caller has made.
func (h *handle) missing() bool { return h == nil || h.life == nil }

// place returns the handle's scope, or nil for a missing handle.
func (h *handle) place() *scope {
	if h.missing() {
		return nil
	}
	return &h.scope
}

// hold keeps the object from ending until leave, for a call on an object of the given scope.
func (h *handle) hold(in *scope) flaw {
	switch {
	case h.missing():
		return isNil
	case in != &h.scope && !in.admits(&h.scope):
		return isForeign
	case h.object == nil && h.life.Open(), h.object != nil && h.life.Hold(0):
		return flawless
	}
	return isClosed
}

// leave undoes hold or a pin. If the object was closed meanwhile, the last to leave ends it. That
// caller did not ask for the close, so any error is kept for Runtime.Close.
func (h *handle) leave() {
	if h.object != nil && h.life.Leave() {
		h.endLast()
	}
}

func (h *handle) endLast() { h.scope.runtime.report(h.object.end()) }

// untraced and sibling are for the generated methods whose speed matters most. They stand in for the
// usual checks, and are small enough to be inlined. A call that fails either takes the full path,
// which finds the reason.
func (h *handle) untraced() bool { return !h.missing() && h.scope.runtime.config.Tracer == nil }

func (h *handle) sibling(of *handle) bool { return h != nil && h.scope.context == of.scope.context }

// shut turns new calls away. The caller then holds the object, and must call close.
func (h *handle) shut() flaw {
	switch {
	case h.missing():
		return isNil
	case !h.life.Shut(0):
		return isClosed
	}
	return flawless
}

// close is leave for the caller who shut the object, and who gets the error of its end. An object with
// parts to close first has a close of its own, which finally calls this one.
func (h *handle) close() error {
	if h.life.Leave() {
		return h.object.end()
	}
	return nil
}

func (h *handle) describe(noun string) string {
	switch {
	case h.missing():
		return "nil " + noun
	case h.scope.device == nil:
		return fmt.Sprintf("%s %d", noun, h.serial)
	}
	return fmt.Sprintf("%s %d on %v", noun, h.serial, h.scope.device)
}

type holdable interface {
	hold(in *scope) flaw
	leave()
}

// holdAll holds every handle, or none.
func holdAll[H holdable](handles []H, in *scope) flaw {
	for i, h := range handles {
		if flaw := h.hold(in); flaw != flawless {
			leaveAll(handles[:i])
			return flaw
		}
	}
	return flawless
}

func leaveAll[H holdable](handles []H) {
	for _, h := range handles {
		h.leave()
	}
}
