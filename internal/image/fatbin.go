package image

import (
	"errors"
	"fmt"
)

const fatMagic = "\x50\xed\x55\xba"

type fatHeader struct {
	_           [4]byte // magic
	Version     uint16
	HeaderSize  uint16
	EntriesSize uint64
}

type fatEntry struct {
	Kind             uint16
	_                uint16
	HeaderSize       uint32
	PaddedSize       uint64
	CompressedSize   uint32
	_                [8]byte
	Arch             uint32
	_                [8]byte
	Flags            uint64
	_                [8]byte
	DecompressedSize uint64
}

const (
	fatHeaderSize = 16
	fatEntrySize  = 64

	fatKindPTX   = 1
	fatKindCubin = 2
	fatKindLTO   = 8

	fatFlagLZ4    = 0x2000
	fatFlagZstd   = 0x8000
	fatFlagFamily = 0x200000
)

func (s *selection) readFatBinary(data []byte) error {
	header, err := decodeAt[fatHeader](data, 0, "the header")
	if err != nil {
		return err
	}
	if header.Version != 1 || header.HeaderSize < fatHeaderSize {
		return fmt.Errorf("unknown header: version %d, %d bytes", header.Version, header.HeaderSize)
	}
	offset := uint64(header.HeaderSize)
	if _, err := span(data, offset, header.EntriesSize, "the list of entries"); err != nil {
		return err
	}
	data = data[:offset+header.EntriesSize]
	for i := uint64(0); offset < uint64(len(data)); i++ {
		if err := checkLimit("number of entries", i+1, MaxEntries); err != nil {
			return err
		}
		size, err := s.readFatEntry(data, offset)
		if err != nil {
			return fmt.Errorf("entry %d at offset %d: %w", i, offset, err)
		}
		offset += size
	}
	return nil
}

// readFatEntry offers the entry at offset, and returns the room that it takes.
func (s *selection) readFatEntry(data []byte, offset uint64) (uint64, error) {
	e, err := decodeAt[fatEntry](data, offset, "its header")
	if err != nil {
		return 0, err
	}
	if e.HeaderSize < fatEntrySize {
		return 0, fmt.Errorf("its header has %d bytes, fewer than %d", e.HeaderSize, fatEntrySize)
	}
	payload, err := span(data, offset+uint64(e.HeaderSize), e.PaddedSize, "its payload")
	if err != nil {
		return 0, err
	}
	switch e.Kind {
	case fatKindPTX, fatKindCubin:
		err = s.readFatModule(e, payload)
	case fatKindLTO:
		s.skip("LTO IR for sm_%d", e.Arch)
	default:
		s.skip("an entry of kind %d for sm_%d", e.Kind, e.Arch)
	}
	return uint64(e.HeaderSize) + e.PaddedSize, err
}

func (s *selection) readFatModule(e fatEntry, payload []byte) error {
	payload, err := s.expandFatPayload(e, payload)
	if err != nil {
		return err
	}
	format := Detect(payload)
	if e.Kind == fatKindPTX && format == PTX {
		return s.read(PTX, payload)
	}
	if e.Kind != fatKindCubin || format != Cubin {
		return fmt.Errorf("it has kind %d, but the format of its payload is %v", e.Kind, format)
	}
	m, err := readCubin(payload)
	if err != nil {
		return err
	}
	arch, _ := parseSM(m.Arch)
	if uint32(arch.number) != e.Arch {
		return fmt.Errorf("it is listed for sm_%d, but built for %v", e.Arch, arch)
	}
	if e.Flags&fatFlagFamily != 0 && arch.scope == scopePortable {
		m.Arch = sm{arch.number, scopeFamily}.String()
	}
	return s.offer(m)
}

func (s *selection) expandFatPayload(e fatEntry, payload []byte) ([]byte, error) {
	compressed, err := span(payload, 0, uint64(e.CompressedSize), "its compressed data")
	switch {
	case err != nil:
		return nil, err
	case e.Flags&fatFlagLZ4 != 0:
		return s.expand(lz4Codec, compressed, e.DecompressedSize)
	case e.Flags&fatFlagZstd != 0:
		return s.expand(zstdCodec, compressed, e.DecompressedSize)
	case len(compressed) > 0:
		return nil, errors.New("it is compressed by an unknown method")
	default:
		return payload, nil
	}
}
