//go:build !amd64

package staging

// copyPastCache is a plain copy where no other has been measured.
func copyPastCache(dst, src []byte) { copy(dst, src) }
