package image

import (
	"syscall"
	"testing"

	. "github.com/onsi/gomega"
)

func TestOversizedImageIsRefusedUnread(t *testing.T) {
	g := NewWithT(t)
	// The pages cannot be read, and cost no memory.
	data, err := syscall.Mmap(-1, 0, MaxImageSize+1, syscall.PROT_NONE, syscall.MAP_PRIVATE|syscall.MAP_ANON)
	g.Expect(err).NotTo(HaveOccurred())
	wantError(t, data, "", ErrMalformed, "over the limit")
	g.Expect(syscall.Munmap(data)).To(Succeed())
}
