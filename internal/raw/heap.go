package raw

import "unsafe"

// The runtime offers no other way to ask this, and promises to keep the function
// for the packages that link to it.
//
//go:linkname findObject runtime.findObject
func findObject(p, refBase, refOff uintptr) (base uintptr, span unsafe.Pointer, index uintptr)

// InGoHeap reports whether addr, the address of live memory, is in Go's heap.
func InGoHeap(addr uintptr) bool {
	base, _, _ := findObject(addr, 0, 0)
	return base != 0
}
