package space

import "golang.org/x/sys/windows"

// reserve sets addresses aside.
func reserve(size uintptr) (uintptr, error) {
	return windows.VirtualAlloc(0, size, windows.MEM_RESERVE, windows.PAGE_NOACCESS)
}

// commit makes addresses usable. They count against the paging file at once, and
// take memory when they are touched.
func commit(addr, size uintptr) error {
	_, err := windows.VirtualAlloc(addr, size, windows.MEM_COMMIT, windows.PAGE_READWRITE)
	return err
}

// discard undoes commit for whole pages. A failure only costs memory.
func discard(addr, size uintptr) { _ = windows.VirtualFree(addr, size, windows.MEM_DECOMMIT) }

// release undoes reserve. A failure only costs addresses.
func release(addr, _ uintptr) { _ = windows.VirtualFree(addr, 0, windows.MEM_RELEASE) }
