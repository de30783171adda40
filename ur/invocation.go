package ur

import "slices"

// This file has what the generated methods in calls_gen.go are made of. Each of those traces its
// call, holds its handles and checks its arguments, and then calls the method of the same name
// in lower case, which can trust what it is given. A call that the spec marks as quick first tries to
// get there with inlined checks alone: see launch.go for why.

// An invocation is one call of a generated method. Its scope is that of the receiver, or nil
// if the receiver is nil.
type invocation struct {
	call  Call
	scope *scope
}

// failed adds the call and the device to an error.
func (i invocation) failed(err error) error {
	if err == nil {
		return nil
	}
	return i.annotate(err)
}

func (i invocation) annotate(err error) error {
	e := explain(i.device().blame(err))
	e.Call = i.call
	return e
}

func (i invocation) device() *Device {
	if i.scope == nil {
		return nil
	}
	return i.scope.device
}

func (i invocation) badHandle(name string, f flaw, invalid Result) error {
	return i.annotate(f.explain(name, invalid))
}

func (i invocation) badArgument(name string, result Result, format string, args ...any) error {
	return i.annotate(argumentf(name, result, format, args...))
}

// forward returns the optional interface to which a generated method of a queue passes its call.
func forward[I any](q *Queue) (I, error) {
	if impl, ok := any(&q.canceler).(I); ok {
		return impl, nil
	}
	return extension[I](q.stream.Impl())
}

// extension returns an interface that a declared capability promises.
func extension[I any](impl any) (I, error) {
	extended, ok := impl.(I)
	if !ok {
		return extended, failf(ErrUnsupportedFeature, "the adapter declares a capability, but %T does not implement %T", impl, (*I)(nil))
	}
	return extended, nil
}

func union[F ~int32](flags []F) (all F) {
	for _, flag := range flags {
		all |= flag
	}
	return all
}

func allValid[E interface{ Valid() bool }](values []E) bool {
	return !slices.ContainsFunc(values, func(v E) bool { return !v.Valid() })
}

func divides(part, whole int) bool { return whole%part == 0 }

func hasDuplicates[T comparable](values []T) bool {
	seen := make(map[T]bool, len(values))
	for _, v := range values {
		seen[v] = true
	}
	return len(seen) < len(values)
}
