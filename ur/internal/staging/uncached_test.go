package staging

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestCopyPastCacheIsCopyAtEveryAlignment(t *testing.T) {
	src := make([]byte, 512)
	_, _ = rand.NewChaCha8([32]byte{}).Read(src)
	for offset := range 65 {
		for size := range 200 {
			got, want := make([]byte, 512), make([]byte, 512)
			copyPastCache(got[offset:offset+size], src[offset/2:][:size])
			copy(want[offset:], src[offset/2:][:size])
			if !bytes.Equal(got, want) {
				t.Fatalf("%d bytes at offset %d are wrong", size, offset)
			}
		}
	}
}
