package adapter

import "github.com/ebitengine/purego"

// symbol finds a function in a driver that ur has loaded, or returns 0.
func symbol(library, name string) uintptr {
	const noLoad = 4 // RTLD_NOLOAD
	handle, err := purego.Dlopen(library, purego.RTLD_NOW|noLoad)
	if err != nil {
		return 0
	}
	function, _ := purego.Dlsym(handle, name) // 0 tells all
	return function
}
