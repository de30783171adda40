// Package nulltest holds what the suite's own tests need for the null adapter.
package nulltest

import (
	"fmt"

	"github.com/urgo-project/urgo/adapters/null"
	"github.com/urgo-project/urgo/ur/driver"
)

// Leaks reports what is alive on a simulated machine. Other adapters do not tell.
func Leaks(adapter driver.Adapter) error {
	if machine, ok := adapter.(interface{ Usage() null.Usage }); ok && machine.Usage() != (null.Usage{}) {
		return fmt.Errorf("still alive: %+v", machine.Usage())
	}
	return nil
}
