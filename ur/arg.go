package ur

import (
	"encoding/binary"
	"fmt"
	"reflect"
	"unsafe"

	"github.com/urgo-project/urgo/internal/raw"
)

// Arg is one argument of a kernel, made by [Ptr], [Val], [Addr] or [Raw].
type Arg struct {
	kind  argKind
	life  life
	size  int
	ref   unsafe.Pointer // the allocation, bytes that do not fit small, or the message of argInvalid
	small [4]uint64      // the value, or the offset in the allocation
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

// takes has a bit for each kind of argument that suits a kind of parameter.
var takes = [...]uint8{
	ParamUnknown: 1<<argMemory | 1<<argAddress | 1<<argValue | 1<<argRaw,
	ParamPointer: 1<<argMemory | 1<<argAddress | 1<<argRaw,
	ParamValue:   1<<argValue | 1<<argRaw,
}

const pointerSize = 8

// Ptr passes the address of a [Memory] or a [USM] view.
func Ptr[M interface{ view() Memory }](memory M) Arg {
	m := memory.view()
	return Arg{kind: argMemory, life: m.life, size: pointerSize, ref: unsafe.Pointer(m.of), small: [4]uint64{uint64(m.offset)}}
}

// Addr passes an address that the runtime does not check, such as 0 for a null pointer.
func Addr(addr uintptr) Arg {
	return Arg{kind: argAddress, size: pointerSize, small: [4]uint64{uint64(addr)}}
}

// Val passes a value of a type without Go pointers, laid out as the kernel expects.
// It allocates for a value of more than 32 bytes, which [Raw] avoids.
func Val[T any](value T) (arg Arg) {
	if err := raw.Plain(reflect.TypeFor[T]()); err != nil {
		return bytesArg(argInvalid, []byte(err.Error()))
	}
	arg.kind, arg.size = argValue, int(unsafe.Sizeof(value))
	if unsafe.Sizeof(value) > unsafe.Sizeof(arg.small) {
		arg.ref = unsafe.Pointer(new(value))
	} else {
		*(*T)(unsafe.Pointer(&arg.small)) = value
	}
	return arg
}

// Raw passes bytes for any parameter of their length. They are read during the launch call.
func Raw(data []byte) Arg { return bytesArg(argRaw, data) }

func bytesArg(kind argKind, data []byte) Arg {
	return Arg{kind: kind, size: len(data), ref: unsafe.Pointer(unsafe.SliceData(data))}
}

// String describes the argument in traces.
func (a Arg) String() string {
	switch a.kind {
	case argMemory:
		return fmt.Sprintf("Ptr(%#x)", a.memory().Addr())
	case argAddress:
		return fmt.Sprintf("Addr(%#x)", a.small[0])
	case argValue:
		return fmt.Sprintf("Val(%x)", a.data())
	case argRaw:
		return fmt.Sprintf("Raw(%d bytes)", a.size)
	}
	return "invalid"
}

// memory returns the start of the view of an argMemory.
func (a *Arg) memory() Memory {
	return Memory{of: (*allocation)(a.ref), life: a.life, offset: int(a.small[0])}
}

// data returns the bytes of any other kind.
func (a *Arg) data() []byte {
	if a.ref != nil {
		return unsafe.Slice((*byte)(a.ref), a.size)
	}
	return raw.BytesOf(a.small[:])[:a.size]
}

// pack writes the argument for a parameter, if it suits it.
func (a *Arg) pack(packed []byte, param *Param) bool {
	switch {
	case a.size != param.Size || takes[param.Kind]>>a.kind&1 == 0:
		return false
	case a.kind == argMemory:
		binary.LittleEndian.PutUint64(packed[param.Offset:], uint64(a.memory().Addr()))
	default:
		copy(packed[param.Offset:], a.data())
	}
	return true
}

// problem says why the argument does not suit a parameter.
func (a *Arg) problem(param *Param) string {
	switch suits := takes[param.Kind]>>a.kind&1 != 0; {
	case a.kind == argMissing:
		return "is the zero Arg"
	case a.kind == argInvalid:
		return "is unfit: " + string(a.data())
	case !suits && a.kind == argValue:
		return "is a value, but the parameter takes a pointer"
	case !suits:
		return "is a pointer, but the parameter takes a value"
	}
	return fmt.Sprintf("has %d bytes, but the parameter has %d", a.size, param.Size)
}

// holdArgs holds the memory of every argument, or of none.
func holdArgs(args []Arg, in *scope) error {
	for i := range args {
		if args[i].kind != argMemory {
			continue
		}
		if fault := args[i].memory().acquire(in); fault != healthy {
			releaseArgs(args[:i])
			return fault.explain(argName(i), ErrInvalidMemObject)
		}
	}
	return nil
}

func releaseArgs(args []Arg) {
	for i := range args {
		if args[i].kind == argMemory {
			args[i].memory().release()
		}
	}
}

func argName(i int) string { return fmt.Sprintf("args[%d]", i) }
