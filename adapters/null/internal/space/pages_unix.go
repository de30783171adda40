//go:build unix

package space

import (
	"golang.org/x/sys/unix"

	"github.com/urgo-project/urgo/internal/raw"
)

// reserve maps addresses with nothing behind them until they are touched.
func reserve(size uintptr) (uintptr, error) {
	const flags = unix.MAP_PRIVATE | unix.MAP_ANON | unix.MAP_NORESERVE
	p, err := unix.MmapPtr(-1, 0, nil, size, unix.PROT_READ|unix.PROT_WRITE, flags)
	return uintptr(p), err
}

// commit has nothing to do: protecting each allocation would split the mapping.
func commit(_, _ uintptr) error { return nil }

// discard drops the contents of whole pages. A failure only costs memory.
func discard(addr, size uintptr) { _ = unix.Madvise(raw.Bytes(addr, int(size)), unix.MADV_DONTNEED) }

// release undoes reserve. A failure only costs addresses.
func release(addr, size uintptr) { _ = unix.MunmapPtr(raw.Pointer(addr), size) }
