package gofile

import "testing"

func TestWords(t *testing.T) {
	for name, want := range map[string]string{
		"UUID": "uuid", "PCIAddress": "pci_address", "MaxGroupSize": "max_group_size",
		"MemoryClockMHz": "memory_clock_mhz", "MiBPerSecond": "mib_per_second",
	} {
		if got := Words(name, "_"); got != want {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
	}
}
