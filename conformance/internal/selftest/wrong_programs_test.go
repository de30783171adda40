//go:build linux

package selftest

import "github.com/urgo-project/urgo/ur/driver"

type variablesAsKernels struct{ program }

func (p variablesAsKernels) Kernels() []string { return append(p.program.Kernels(), "primes") }

type sizelessOccupancy struct{ kernel }

func (k sizelessOccupancy) Occupancy(int, int) (int, error) { return k.kernel.Occupancy(1, 0) }

type noLowPriority struct{ device }

func (d noLowPriority) NewQueueWithPriority(priority driver.Priority) (driver.Queue, error) {
	if priority == driver.PriorityLow {
		return nil, driver.ErrInvalidValue
	}
	return d.device.NewQueueWithPriority(priority)
}
