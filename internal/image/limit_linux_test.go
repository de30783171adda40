package image

import (
	"syscall"
	"testing"
)

func TestOversizedImageIsRefusedUnread(t *testing.T) {
	// The pages cannot be read, and cost no memory.
	data, err := syscall.Mmap(-1, 0, MaxImageSize+1, syscall.PROT_NONE, syscall.MAP_PRIVATE|syscall.MAP_ANON)
	if err != nil {
		t.Fatal(err)
	}
	wantError(t, data, "", ErrMalformed, "over the limit")
	if err := syscall.Munmap(data); err != nil {
		t.Error(err)
	}
}
