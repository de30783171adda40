package gofile

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestWords(t *testing.T) {
	for name, want := range map[string]string{
		"UUID": "uuid", "PCIAddress": "pci_address", "MaxGroupSize": "max_group_size",
		"MemoryClockMHz": "memory_clock_mhz", "MiBPerSecond": "mib_per_second",
	} {
		NewWithT(t).Expect(Words(name, "_")).To(Equal(want), name)
	}
}
