package main

// #include <stdint.h>
import "C"

import (
	"github.com/urgo-project/urgo/cmd/libur_adapter/internal/abi"
	"github.com/urgo-project/urgo/cmd/libur_adapter/internal/adapter"
)

//export urgoCall
func urgoCall(id C.int32_t, words, failure C.uintptr_t) C.uint32_t {
	if id == abi.CallOpen {
		adoptSettings()
	}
	return C.uint32_t(adapter.Call(int(id), uintptr(words), uintptr(failure)))
}
