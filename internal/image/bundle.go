package image

import (
	"errors"
	"fmt"
	"strings"
)

const (
	bundleMagic           = "__CLANG_OFFLOAD_BUNDLE__"
	compressedBundleMagic = "CCOB"

	bundleEntrySize = 24 // without the ID that follows
	maxBundleIDSize = 1 << 10
)

func (s *selection) readBundle(data []byte) (err error) {
	if hasPrefix(data, compressedBundleMagic) {
		if data, err = expandBundle(data); err != nil {
			return err
		}
		if !hasPrefix(data, bundleMagic) {
			return errors.New("the compressed data is not a bundle")
		}
	}
	offset := uint64(len(bundleMagic))
	count, err := decodeAt[uint64](data, offset, "the number of entries")
	if err != nil {
		return err
	}
	if err := checkLimit("number of entries", count, MaxEntries); err != nil {
		return err
	}
	offset += 8
	unread := len(data)
	for i := range count {
		id, payload, err := bundleEntry(data, offset)
		if err != nil {
			return fmt.Errorf("entry %d: %w", i, err)
		}
		unread -= len(payload)
		if unread < 0 {
			return errors.New("the entries overlap")
		}
		if err := s.readBundled(id, payload); err != nil {
			return fmt.Errorf("entry %d (%q): %w", i, id, err)
		}
		offset += bundleEntrySize + uint64(len(id))
	}
	return nil
}

func bundleEntry(data []byte, offset uint64) (id string, payload []byte, err error) {
	e, err := decodeAt[struct{ Offset, Size, IDSize uint64 }](data, offset, "its header")
	if err != nil {
		return "", nil, err
	}
	if err := checkLimit("size of its ID", e.IDSize, maxBundleIDSize); err != nil {
		return "", nil, err
	}
	name, err := span(data, offset+bundleEntrySize, e.IDSize, "its ID")
	if err != nil {
		return "", nil, err
	}
	payload, err = span(data, e.Offset, e.Size, "its payload")
	return string(name), payload, err
}

// readBundled offers an entry with an ID such as "hipv4-amdgcn-amd-amdhsa--gfx90a".
func (s *selection) readBundled(id string, payload []byte) error {
	const bitcodeMagic = "BC\xc0\xde"
	kind, target, _ := strings.Cut(id, "-")
	arch, isAMD := cutTriple(target)
	switch {
	case kind == "host":
	case !isAMD:
		s.skip("%q", id)
	case hasPrefix(payload, bitcodeMagic):
		s.skip("LLVM bitcode for %s", arch)
	case Detect(payload) != CodeObject:
		return errors.New("its payload is not a code object")
	default:
		return s.readCodeObject(payload, arch)
	}
	return nil
}

// expandBundle decompresses a CCOB file. After the magic come a version, a
// method, the size of the file (from version 2), the decompressed size and a hash.
func expandBundle(data []byte) ([]byte, error) {
	const sizesOffset, hashSize = 8, 8
	header, err := decodeAt[struct{ Version, Method uint16 }](data, uint64(len(compressedBundleMagic)), "the header")
	if err != nil {
		return nil, err
	}
	var fileSize, size, headerSize uint64
	switch header.Version {
	case 1:
		var n uint32
		n, err = decodeAt[uint32](data, sizesOffset, "the header")
		fileSize, size, headerSize = uint64(len(data)), uint64(n), sizesOffset+4+hashSize
	case 2:
		var n [2]uint32
		n, err = decodeAt[[2]uint32](data, sizesOffset, "the header")
		fileSize, size, headerSize = uint64(n[0]), uint64(n[1]), sizesOffset+8+hashSize
	case 3:
		var n [2]uint64
		n, err = decodeAt[[2]uint64](data, sizesOffset, "the header")
		fileSize, size, headerSize = n[0], n[1], sizesOffset+16+hashSize
	default:
		err = fmt.Errorf("unknown version %d of the compressed format", header.Version)
	}
	if err != nil {
		return nil, err
	}
	if fileSize < headerSize {
		return nil, fmt.Errorf("truncated: a file of %d bytes cannot hold the header", fileSize)
	}
	compressed, err := span(data, headerSize, fileSize-headerSize, "the compressed data")
	if err != nil {
		return nil, err
	}
	codecs := []codec{zlibCodec, zstdCodec}
	if int(header.Method) >= len(codecs) {
		return nil, fmt.Errorf("unknown compression method %d", header.Method)
	}
	return expand(codecs[header.Method], compressed, size)
}
