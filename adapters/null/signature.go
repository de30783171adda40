package null

import (
	"encoding/binary"
	"errors"
	"fmt"
	"reflect"
	"unsafe"

	"github.com/urgo-project/urgo/internal/raw"
	"github.com/urgo-project/urgo/internal/round"
	"github.com/urgo-project/urgo/ur/driver"
)

const pointerSize = 8

// A goKernel is a Go function with its parameters laid out as C would.
type goKernel struct {
	function reflect.Value
	params   []driver.Param // those after the item
}

// anyPtr is a Ptr of any element type.
type anyPtr interface {
	element() reflect.Type
	at(l *goLaunch, addr uintptr) any
}

func newGoKernel(function any) (*goKernel, error) {
	k := &goKernel{function: reflect.ValueOf(function)}
	if k.function.Kind() != reflect.Func || k.function.IsNil() {
		return nil, fmt.Errorf("a kernel is a function, not %#v", function)
	}
	t := k.function.Type()
	if t.NumIn() == 0 || t.In(0) != reflect.TypeFor[*Item]() {
		return nil, errors.New("the function must take a *null.Item first")
	}
	if t.NumOut() > 0 {
		return nil, errors.New("the function must return nothing")
	}
	end := 0
	for i := range t.NumIn() - 1 {
		param, align, err := describe(t.In(i + 1))
		if err != nil {
			return nil, fmt.Errorf("parameter %d: %w", i, err)
		}
		param.Offset = round.Up(end, align)
		end = param.Offset + param.Size
		k.params = append(k.params, param)
	}
	return k, nil
}

func describe(t reflect.Type) (param driver.Param, align int, err error) {
	if p, ok := reflect.Zero(t).Interface().(anyPtr); ok && t.Kind() == reflect.Struct && !embeds(t) {
		return driver.Param{Size: pointerSize, Kind: driver.ParamPointer}, pointerSize, raw.Plain(p.element())
	}
	return driver.Param{Size: int(t.Size()), Kind: driver.ParamValue}, t.Align(), raw.Plain(t)
}

// embeds tells a struct that only inherits the methods of a Ptr from a Ptr.
func embeds(t reflect.Type) bool {
	for field := range t.Fields() {
		if field.Anonymous {
			return true
		}
	}
	return false
}

// arguments unpacks the arguments of a launch, after an empty place for the item.
func (l *goLaunch) arguments() []reflect.Value {
	signature := l.kernel.code.function.Type()
	values := make([]reflect.Value, signature.NumIn())
	for i, param := range l.kernel.info.Params {
		bytes := l.argument(param)
		value := reflect.New(signature.In(i + 1))
		if p, ok := value.Interface().(anyPtr); ok {
			values[i+1] = reflect.ValueOf(p.at(l, uintptr(binary.NativeEndian.Uint64(bytes))))
		} else {
			copy(unsafe.Slice((*byte)(value.UnsafePointer()), len(bytes)), bytes)
			values[i+1] = value.Elem()
		}
	}
	return values
}
