package adapter

import (
	"cmp"
	"encoding/binary"
	"reflect"

	"github.com/urgo-project/urgo/cmd/libur_adapter/internal/abi"
	"github.com/urgo-project/urgo/internal/raw"
)

// A query is where an info call wants its answer.
type query struct {
	capacity int
	value    uintptr
	size     *abi.Size
}

// A lateQuery is one that the shim has not checked, since its call's other errors come first.
type lateQuery = query

// A question is a query for one property, whose spec gives the width of each number.
type question struct {
	query
	width int
}

func (q query) of(property interface{ ElementSize() uintptr }) question {
	return question{q, int(property.ElementSize())}
}

var errUnavailable = fail(abi.ErrUnsupportedEnumeration, "the property is not available")

func choose[P comparable](property P, answers map[P]any) (any, error) {
	if answer, ok := answers[property]; ok {
		return answer, nil
	}
	return nil, errUnavailable
}

// binaries is an answer that goes to the addresses that the caller has listed.
type binaries [][]byte

// answer takes a number, a bool, a string, a list of numbers, the bytes of a structure,
// or binaries. A nil value is a property that the adapter does not support.
func (q question) answer(value any, err error) error {
	if err != nil || value == nil {
		return cmp.Or(err, errUnavailable)
	}
	if q.value == 0 && (q.capacity != 0 || q.size == nil) { // as only a lateQuery can be
		return fail(abi.ErrInvalidNullPointer, "there is no place for the answer")
	}
	data := q.encode(value)
	if q.value != 0 && q.capacity < len(data) {
		return fail(abi.ErrInvalidSize, "the answer has %d bytes, but there is room for %d", len(data), q.capacity)
	}
	store(q.size, abi.Size(len(data)))
	if images, ok := value.(binaries); ok {
		for i, addr := range abi.Array[uintptr](q.value, uintptr(len(images))) {
			if addr != 0 {
				copy(raw.Bytes(addr, len(images[i])), images[i])
			}
		}
	} else if q.value != 0 {
		copy(raw.Bytes(q.value, len(data)), data)
	}
	return nil
}

func (q question) encode(value any) (data []byte) {
	switch value := value.(type) {
	case string:
		return append([]byte(value), 0)
	case []byte:
		return value
	case binaries:
		return make([]byte, len(value)*q.width)
	}
	v := reflect.ValueOf(value)
	if v.Kind() != reflect.Slice && v.Kind() != reflect.Array {
		return q.appendNumber(nil, v)
	}
	for i := range v.Len() {
		data = q.appendNumber(data, v.Index(i))
	}
	return data
}

func (q question) appendNumber(data []byte, v reflect.Value) []byte {
	var number uint64
	switch {
	case v.CanInt():
		number = uint64(v.Int())
	case v.CanUint():
		number = v.Uint()
	case v.Bool():
		number = 1
	}
	return binary.LittleEndian.AppendUint64(data, number)[:len(data)+q.width]
}

func bytesOf[T any](value T) []byte { return raw.BytesOf([]T{value}) }

// ifKnown is for an optional property of which the driver may say nothing.
func ifKnown[T comparable](value T) any {
	var unknown T
	if value == unknown {
		return nil
	}
	return value
}
