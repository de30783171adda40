package ur

import (
	"fmt"
	"reflect"
	"unsafe"

	"github.com/urgo-project/urgo/internal/raw"
	"github.com/urgo-project/urgo/ur/internal/lifetime"
)

// Arg is one argument of a kernel, made by [Ptr], [Val], [Addr] or [Raw].
type Arg struct {
	kind    argKind
	integer bool // the value is of an integer type
	life    lifetime.Life
	size    int
	ref     unsafe.Pointer // the allocation, bytes that do not fit small, or the message of argInvalid
	small   [4]uint64      // the value, or the address of the view
}

type argKind uint8

const (
	argMissing argKind = iota
	argMemory
	argAddress
	argValue
	argRaw
	argLater
	argInvalid
)

// takes says which arguments each kind of parameter accepts, with a bit for each argKind.
var takes = [...]uint8{
	ParamUnknown: 1<<argMemory | 1<<argAddress | 1<<argValue | 1<<argRaw,
	ParamPointer: 1<<argMemory | 1<<argAddress | 1<<argRaw,
	ParamValue:   1<<argValue | 1<<argRaw,
}

const pointerSize = 8

// Ptr passes the address of a [Memory] or a [USM] view.
func Ptr[M interface{ view() Memory }](memory M) Arg {
	m := memory.view()
	return Arg{kind: argMemory, life: m.life, size: pointerSize, ref: unsafe.Pointer(m.of), small: [4]uint64{uint64(m.addr)}}
}

// Addr passes an address that the runtime does not check, such as 0 for a null pointer.
func Addr(addr uintptr) Arg {
	return Arg{kind: argAddress, size: pointerSize, small: [4]uint64{uint64(addr)}}
}

// Val passes a value of a type without Go pointers, laid out as the kernel expects.
// It allocates for a value of more than 32 bytes, which [Raw] avoids.
func Val[T any](value T) (arg Arg) {
	t := reflect.TypeFor[T]()
	if kind := t.Kind(); reflect.Int <= kind && kind <= reflect.Uintptr {
		arg.integer = true
	} else if kind > reflect.Complex128 { // not a number
		if err := raw.Plain(t); err != nil {
			return bytesArg(argInvalid, []byte(err.Error()))
		}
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

// Later leaves an argument of [Kernel.Prepare] open, for each [Queue.LaunchPrepared] to give.
func Later() Arg { return Arg{kind: argLater} }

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
	case argLater:
		return "Later()"
	}
	return "invalid"
}

// memory turns an argument made by Ptr back into a view, of no bytes, that can be held.
func (a *Arg) memory() Memory {
	return Memory{of: (*allocation)(a.ref), claim: claim{life: a.life}, addr: uintptr(a.small[0])}
}

// data returns the bytes of an argument that was not made by Ptr.
func (a *Arg) data() []byte {
	if a.ref != nil {
		return unsafe.Slice((*byte)(a.ref), a.size)
	}
	return raw.BytesOf(a.small[:])[:a.size]
}

// A slot is a parameter of a kernel, and its place among the packed arguments.
type slot struct {
	index, offset, size int32
	takes               uint8
}

// suits reports whether the parameter takes an argument of that kind, whatever its size.
func (s *slot) suits(a *Arg) bool { return s.takes>>a.kind&1 != 0 }

// problem says why the argument does not suit a parameter.
func (a *Arg) problem(s *slot) string {
	switch suits := s.suits(a); {
	case a.kind == argMissing:
		return "is the zero Arg"
	case a.kind == argLater:
		return "is Later(), which only Kernel.Prepare takes"
	case a.kind == argInvalid:
		return "is unfit: " + string(a.data())
	case !suits && a.kind == argValue:
		return "is a value, but the parameter takes a pointer"
	case !suits:
		return "is a pointer, but the parameter takes a value"
	}
	return fmt.Sprintf("has %d bytes, but the parameter has %d", a.size, s.size)
}

func leaveArgs(args []Arg) {
	for i := range args {
		if a := &args[i]; a.kind == argMemory && (*allocation)(a.ref).life.Leave() {
			(*allocation)(a.ref).endLast()
		}
	}
}

// memoryOf lists the views among the arguments.
func memoryOf(args []Arg) (memory []Memory) {
	for i := range args {
		if args[i].kind == argMemory {
			memory = append(memory, args[i].memory())
		}
	}
	return memory
}

func argName(i int) string { return fmt.Sprintf("args[%d]", i) }
