package main

// extern char **environ;
import "C"

import (
	"os"
	"strings"
	"unsafe"
)

// adoptSettings copies urgo's variables from C's environment to Go's. Go starts from the environment
// that the process was given, so it would miss a setting that the program has made since, such as
// URGO_ADAPTER=null in Python's os.environ, and quietly use real GPUs.
func adoptSettings() {
	const prefix = "URGO_"
	current := map[string]string{}
	for entry := C.environ; entry != nil && *entry != nil; entry = (**C.char)(unsafe.Add(unsafe.Pointer(entry), unsafe.Sizeof(*entry))) {
		if name, value, _ := strings.Cut(C.GoString(*entry), "="); strings.HasPrefix(name, prefix) {
			current[name] = value
		}
	}
	// These calls also write to C's environment, which other threads may be reading. So they are made
	// only for a difference, and then tell C what it has already. They fail only for a malformed name.
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if _, kept := current[name]; !kept && strings.HasPrefix(name, prefix) {
			_ = os.Unsetenv(name)
		}
	}
	for name, value := range current {
		if os.Getenv(name) != value {
			_ = os.Setenv(name, value)
		}
	}
}
