package image

import (
	"encoding/binary"
	"fmt"
)

// le is the byte order of every format here.
var le = binary.LittleEndian

// span returns size bytes of data from offset. Both come from the image, and
// so may be anything.
func span(data []byte, offset, size uint64, what string) ([]byte, error) {
	if n := uint64(len(data)); offset > n || size > n-offset {
		return nil, fmt.Errorf("truncated: %s needs %d bytes at offset %d of %d", what, size, offset, n)
	}
	return data[offset : offset+size : offset+size], nil
}

// decodeAt reads a T, which must have a fixed size, at offset.
func decodeAt[T any](data []byte, offset uint64, what string) (T, error) {
	var v T
	raw, err := span(data, offset, uint64(binary.Size(v)), what)
	if err != nil {
		return v, err
	}
	_, err = binary.Decode(raw, le, &v)
	return v, err
}

func checkLimit(what string, n, limit uint64) error {
	if n > limit {
		return fmt.Errorf("%s is %d, over the limit of %d", what, n, limit)
	}
	return nil
}
