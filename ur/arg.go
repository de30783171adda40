package ur

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"unsafe"

	"github.com/urgo-project/urgo/internal/raw"
)

// Arg is one argument of a kernel, made by [Ptr], [Val], [Addr] or [Raw].
type Arg struct {
	kind   argKind
	length uint8 // of small
	small  [32]byte
	large  []byte // a value that does not fit small, or why the argument is invalid
	memory Memory
}

type argKind uint8

const (
	argMissing argKind = iota
	argMemory
	argAddress
	argValue
	argRaw
	argInvalid
)

const pointerSize = 8

// Ptr passes the address of a [Memory] or a [USM] view.
func Ptr[M interface{ view() Memory }](memory M) Arg {
	return Arg{kind: argMemory, memory: memory.view()}
}

// Addr passes an address that the runtime does not check, such as 0 for a null pointer.
func Addr(addr uintptr) Arg {
	arg := Arg{kind: argAddress, length: pointerSize}
	binary.LittleEndian.PutUint64(arg.small[:], uint64(addr))
	return arg
}

// Val passes a value of a type without Go pointers, laid out as the kernel expects.
// It allocates for a value of more than 32 bytes, which [Raw] avoids.
func Val[T any](value T) Arg {
	if err := checkElement[T](); err != nil {
		return Arg{kind: argInvalid, large: []byte(explain(err).Detail)}
	}
	arg, data := Arg{kind: argValue}, unsafe.Slice((*byte)(unsafe.Pointer(&value)), raw.SizeOf[T]())
	if len(data) > len(arg.small) {
		arg.large = make([]byte, len(data))
		copy(arg.large, data)
	} else {
		arg.length = uint8(copy(arg.small[:], data))
	}
	return arg
}

// Raw passes bytes for any parameter of their length. They are read during the launch call.
func Raw(data []byte) Arg { return Arg{kind: argRaw, large: data} }

// String describes the argument in traces.
func (a Arg) String() string {
	switch a.kind {
	case argMemory:
		return fmt.Sprintf("Ptr(%#x)", a.memory.Addr())
	case argAddress:
		return fmt.Sprintf("Addr(%#x)", binary.LittleEndian.Uint64(a.small[:]))
	case argValue:
		return fmt.Sprintf("Val(%x)", bytes.Clone(a.data()))
	case argRaw:
		return fmt.Sprintf("Raw(%d bytes)", len(a.large))
	}
	return "invalid"
}

func (a *Arg) data() []byte {
	if a.large != nil {
		return a.large
	}
	return a.small[:a.length]
}

// pack writes the argument for a parameter, or says why it does not suit it.
func (a *Arg) pack(packed []byte, param Param) (problem string) {
	size, pointer := len(a.data()), a.kind == argMemory || a.kind == argAddress
	if pointer {
		size = pointerSize
	}
	switch {
	case a.kind == argMissing:
		return "is the zero Arg"
	case a.kind == argInvalid:
		return "is unfit: " + string(a.large)
	case pointer && param.Kind == ParamValue:
		return "is a pointer, but the parameter takes a value"
	case a.kind == argValue && param.Kind == ParamPointer:
		return "is a value, but the parameter takes a pointer"
	case size != param.Size:
		return fmt.Sprintf("has %d bytes, but the parameter has %d", size, param.Size)
	case a.kind == argMemory:
		binary.LittleEndian.PutUint64(packed[param.Offset:], uint64(a.memory.Addr()))
	default:
		copy(packed[param.Offset:], a.data())
	}
	return ""
}

// holdArgs holds the memory of every argument, or of none.
func holdArgs(args []Arg, in *scope) error {
	for i := range args {
		if args[i].kind != argMemory {
			continue
		}
		if fault := args[i].memory.acquire(in); fault != healthy {
			releaseArgs(args[:i])
			return fault.explain(argName(i), ErrInvalidMemObject)
		}
	}
	return nil
}

func releaseArgs(args []Arg) {
	for i := range args {
		if args[i].kind == argMemory {
			args[i].memory.release()
		}
	}
}

func argName(i int) string { return fmt.Sprintf("args[%d]", i) }
