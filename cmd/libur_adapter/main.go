// Command libur_adapter is the Go half of the adapter libraries that DPC++ loads. It
// works only as a C library: `make sycl` builds it, and docs/sycl.md says how to use it.
package main

import (
	"fmt"
	"os"
)

func main() {
	fmt.Fprintln(os.Stderr, `libur_adapter is a library for DPC++, not a program; build it with "make sycl"`)
	os.Exit(2)
}
