package staging

import "unsafe"

// copyPastCache is copy for bytes that only a device will read. It writes them straight to memory,
// so that they push nothing out of this core's cache, and the device need not fetch them from there.
func copyPastCache(dst, src []byte) {
	const line = 64
	head := copy(dst[:min(len(dst), int(-uintptr(unsafe.Pointer(unsafe.SliceData(dst)))%line))], src)
	dst, src = dst[head:], src[head:]
	lines := min(len(dst), len(src)) / line
	if lines > 0 {
		streamLines(&dst[0], &src[0], lines)
	}
	copy(dst[lines*line:], src[lines*line:])
}

// streamLines copies one or more lines of 64 bytes to an aligned address, with non-temporal stores.
//
//go:noescape
func streamLines(dst, src *byte, lines int)
