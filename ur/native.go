package ur

import "github.com/urgo-project/urgo/ur/driver"

func nativeOf(impl any) (uintptr, error) {
	native, err := extension[driver.NativeHandle](impl)
	if err != nil {
		return 0, err
	}
	return native.Native(), nil
}

func (d *Device) native() (uintptr, error) { return nativeOf(d.impl) }
func (e *Event) native() (uintptr, error)  { return nativeOf(e.recorded.Impl) }

func (k *Kernel) native(d *Device) (uintptr, error) {
	e, err := k.on(d)
	if err != nil {
		return 0, err
	}
	return nativeOf(e.impl)
}

func (q *Queue) native() (uintptr, error) {
	q.stream.Expose()
	return nativeOf(q.stream.Impl())
}

func (q *Queue) nativeCalls() (NativeCalls, error) {
	impl, ok := q.stream.Impl().(driver.NativeCallQueue)
	switch {
	case q.scope.runtime.config.Tracer != nil:
		return NativeCalls{}, failf(ErrUnsupportedFeature, "the trace would miss native calls")
	case !ok || !q.scope.device.Supports(CapabilityNativeHandles):
		return NativeCalls{}, failf(ErrUnsupportedFeature, "the driver has no C functions")
	}
	calls, err := impl.NativeCalls()
	if err == nil {
		q.stream.Expose()
	}
	return calls, err
}

func (q *Queue) ignoreForeignWork() error { return q.stream.Trust() }

func (c *Context) native(d *Device) (uintptr, error) {
	impl, err := extension[driver.NativeDevice](d.impl)
	if err != nil {
		return 0, d.blame(err)
	}
	native, err := impl.NativeContext()
	return native, d.blame(err)
}

func (c *Context) adoptQueue(d *Device, native uintptr) (*Queue, error) {
	if native == 0 {
		return c.adoptDefaultStream(d)
	}
	impl, err := extension[driver.NativeDevice](d.impl)
	if err != nil {
		return nil, d.blame(err)
	}
	queue, err := impl.AdoptQueue(native)
	if err != nil {
		return nil, d.blame(err)
	}
	return c.openQueue(d, queue, true)
}

func (c *Context) adoptDefaultStream(d *Device) (*Queue, error) {
	impl, err := feature[driver.DefaultStreamDevice](d, CapabilityDefaultStream)
	if err != nil {
		return nil, err
	}
	queue, err := impl.DefaultQueue()
	if err != nil {
		return nil, d.blame(err)
	}
	return c.openQueue(d, queue, true)
}

func (c *Context) adoptEvent(d *Device, native uintptr) (*Event, error) {
	impl, err := extension[driver.NativeDevice](d.impl)
	e := &Event{adopted: true}
	if err == nil {
		e.recorded.Impl, err = impl.AdoptEvent(native)
	}
	if err == nil {
		err = e.open(c.on(d), e)
	}
	if err != nil {
		return nil, d.blame(err)
	}
	return e, nil
}

func (p *Program) native(d *Device) (uintptr, error) {
	if p.impls[d.index] == nil {
		return 0, errNotLoaded(d)
	}
	return nativeOf(p.impls[d.index])
}
