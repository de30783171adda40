// Command libur_adapter is the Go half of the adapter libraries that DPC++ loads, and of liburgo.
// It works only as a C library: docs/sycl.md and docs/c.md say how to build and use it.
package main

import (
	"fmt"
	"os"
)

func main() {
	fmt.Fprintln(os.Stderr, `libur_adapter is a library, not a program; build it with "make sycl" or "make liburgo"`)
	os.Exit(2)
}
