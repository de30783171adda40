package ur

import "github.com/urgo-project/urgo/ur/driver"

func nativeOf(impl any) (uintptr, error) {
	native, err := extension[driver.NativeHandle](impl)
	if err != nil {
		return 0, err
	}
	return native.Native(), nil
}

func (d *Device) native() (uintptr, error)          { return nativeOf(d.impl) }
func (e *Event) native() (uintptr, error)           { return nativeOf(e.event) }
func (k *Kernel) native(d *Device) (uintptr, error) { return nativeOf(k.entries[d.index].impl) }

func (q *Queue) native() (uintptr, error) {
	q.stream.shared.Store(true)
	return nativeOf(q.stream.impl)
}

func (c *Context) native(d *Device) (uintptr, error) {
	impl, err := extension[driver.NativeDevice](d.impl)
	if err != nil {
		return 0, d.blame(err)
	}
	native, err := impl.NativeContext()
	return native, d.blame(err)
}

func (c *Context) adoptQueue(d *Device, native uintptr) (*Queue, error) {
	impl, err := extension[driver.NativeDevice](d.impl)
	if err != nil {
		return nil, d.blame(err)
	}
	queue, err := impl.AdoptQueue(native)
	if err != nil {
		return nil, d.blame(err)
	}
	return c.wrapQueue(d, queue, true)
}
