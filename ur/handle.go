package ur

import "fmt"

// A scope says where an object belongs. Context and device are nil for what is
// above them.
type scope struct {
	runtime *Runtime
	context *Context
	device  *Device
}

// admits reports whether a call on an object of s can take one of other.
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

// require tests a capability of the scope's device, or else of all its context's.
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

// A fault is the reason why a handle cannot be used.
type fault uint8

const (
	healthy fault = iota
	isNil
	isClosed
	isForeign
	isOutOfRange
	isPartial
	isPermanent
)

// An object is what a handle stands for.
type object interface {
	// end releases it, once it is closed and nobody uses it.
	end() error
}

// A handle is the part that all objects but Memory share.
type handle struct {
	scope  scope
	life   *lifetime // own, or that of the object that this one is a part of
	own    lifetime
	object object // nil if uses need no counting
	serial int64
}

// init opens an object that has a lifetime of its own.
func (h *handle) init(in scope, o object) {
	h.scope, h.life, h.object, h.serial = in, &h.own, o, in.runtime.serials.Add(1)
	h.own.begin(0)
}

// observe opens an object that is valid as long as the runtime is open. Its calls
// do not keep the runtime from ending.
func (h *handle) observe(in scope) { h.scope, h.life = in, in.runtime.life }

func (h *handle) missing() bool { return h == nil || h.life == nil }

func (h *handle) place() *scope {
	if h.missing() {
		return nil
	}
	return &h.scope
}

// hold keeps the object from ending until release.
func (h *handle) hold(in *scope) fault {
	switch {
	case h.missing():
		return isNil
	case !in.admits(&h.scope):
		return isForeign
	case h.object == nil && h.life.open(), h.object != nil && h.life.enter(0):
		return healthy
	}
	return isClosed
}

func (h *handle) release() {
	if h.object != nil && h.life.leave() {
		h.scope.runtime.report(h.object.end())
	}
}

// shut closes the object for new calls. The caller then owes it a drop.
func (h *handle) shut() fault {
	switch {
	case h.missing():
		return isNil
	case !h.life.shut(0):
		return isClosed
	}
	return healthy
}

// drop is release for the caller that closes, who gets to see the error.
func (h *handle) drop() error {
	if h.life.leave() {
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
	acquire(in *scope) fault
	release()
}

// acquireAll holds every handle, or none.
func acquireAll[H holdable](handles []H, in *scope) fault {
	for i, h := range handles {
		if fault := h.acquire(in); fault != healthy {
			releaseAll(handles[:i])
			return fault
		}
	}
	return healthy
}

func releaseAll[H holdable](handles []H) {
	for _, h := range handles {
		h.release()
	}
}
