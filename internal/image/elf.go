package image

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
)

// Sizes of the ELF64 records.
const (
	segmentHeaderSize = 56
	sectionHeaderSize = 64
)

// elfFile is an ELF file whose tables, segments and sections all lie within
// its data. [elf.NewFile] does not check that, and is not meant for bad input.
type elfFile struct {
	elf.Header64
	sections []section
	// nameBudget is how many more bytes of names may be read. Names can overlap,
	// so without it a small file could take quadratic time and memory.
	nameBudget int
}

type section struct {
	elf.Section64
	name string
	data []byte
}

func elfMachine(data []byte) elf.Machine {
	const offset = 18
	if len(data) < offset+2 {
		return elf.EM_NONE
	}
	return elf.Machine(le.Uint16(data[offset:]))
}

func readELF(data []byte) (*elfFile, error) {
	header, err := decodeAt[elf.Header64](data, 0, "the ELF header")
	if err != nil {
		return nil, err
	}
	if elf.Class(header.Ident[elf.EI_CLASS]) != elf.ELFCLASS64 || elf.Data(header.Ident[elf.EI_DATA]) != elf.ELFDATA2LSB {
		return nil, errors.New("the ELF file is not 64-bit and little-endian")
	}
	f := &elfFile{Header64: header, nameBudget: 8 * len(data)}
	if err := f.readSections(data); err != nil {
		return nil, err
	}
	return f, f.checkSegments(data)
}

func (f *elfFile) abiVersion() int { return int(f.Ident[elf.EI_ABIVERSION]) }

func (f *elfFile) checkSegments(data []byte) error {
	if f.Phnum > 0 && f.Phentsize != segmentHeaderSize {
		return fmt.Errorf("segment headers have %d bytes, not %d", f.Phentsize, segmentHeaderSize)
	}
	for i := range uint64(f.Phnum) {
		segment, err := decodeAt[elf.Prog64](data, f.Phoff+i*segmentHeaderSize, "the segment table")
		if err != nil {
			return err
		}
		if _, err := span(data, segment.Off, segment.Filesz, "its content"); err != nil {
			return fmt.Errorf("segment %d: %w", i, err)
		}
		if elf.ProgType(segment.Type) == elf.PT_LOAD && segment.Filesz > segment.Memsz {
			return fmt.Errorf("segment %d loads %d bytes into %d", i, segment.Filesz, segment.Memsz)
		}
	}
	return nil
}

func (f *elfFile) readSections(data []byte) error {
	if f.Shentsize != sectionHeaderSize {
		return fmt.Errorf("section headers have %d bytes, not %d", f.Shentsize, sectionHeaderSize)
	}
	// Section 0 holds the numbers that are too large for the file's header.
	first, err := decodeAt[elf.Section64](data, f.Shoff, "the section table")
	if err != nil {
		return err
	}
	count, names := uint64(f.Shnum), uint32(f.Shstrndx)
	if count == 0 {
		count = min(first.Size, MaxImageSize)
	}
	if names == uint32(elf.SHN_XINDEX) {
		names = first.Link
	}
	table, err := span(data, f.Shoff, count*sectionHeaderSize, "the section table")
	if err != nil {
		return err
	}
	f.sections = make([]section, count)
	for i := range f.sections {
		s := &f.sections[i]
		if s.Section64, err = decodeAt[elf.Section64](table, uint64(i)*sectionHeaderSize, "a section header"); err != nil {
			return err
		}
		if !f.hasContent(s) {
			continue
		}
		if s.data, err = span(data, s.Off, s.Size, "its content"); err != nil {
			return fmt.Errorf("section %d: %w", i, err)
		}
	}
	for i := range f.sections {
		s := &f.sections[i]
		if uint64(s.Link) >= count {
			return fmt.Errorf("section %d links to section %d of %d", i, s.Link, count)
		}
		if s.name, err = f.name(names, s.Name); err != nil {
			return fmt.Errorf("section %d: %w", i, err)
		}
	}
	return nil
}

// hasContent reports whether a section takes room in the file.
func (f *elfFile) hasContent(s *section) bool {
	if elf.Machine(f.Machine) == elf.EM_CUDA && isCubinReservation(s.Type) {
		return false
	}
	return elf.SectionType(s.Type) != elf.SHT_NULL && elf.SectionType(s.Type) != elf.SHT_NOBITS
}

// name reads the string at offset in the section with the given index.
func (f *elfFile) name(table, offset uint32) (string, error) {
	if uint64(table) >= uint64(len(f.sections)) {
		return "", fmt.Errorf("its name is in section %d of %d", table, len(f.sections))
	}
	names := f.sections[table].data
	name, _, ended := bytes.Cut(names[min(uint64(offset), uint64(len(names))):], []byte{0})
	if !ended {
		return "", fmt.Errorf("its name at offset %d runs past the string table", offset)
	}
	f.nameBudget -= len(name)
	if f.nameBudget < 0 {
		return "", errors.New("the names add up to many times the size of the file")
	}
	return string(name), nil
}

// symbols returns the names of the defined symbols that keep accepts, from the
// first table of the given type.
func (f *elfFile) symbols(table elf.SectionType, keep func(elf.Sym64) bool) ([]string, error) {
	for _, s := range f.sections {
		if elf.SectionType(s.Type) != table {
			continue
		}
		var names []string
		for i := uint64(0); i*elf.Sym64Size < s.Size; i++ {
			symbol, err := decodeAt[elf.Sym64](s.data, i*elf.Sym64Size, "a symbol")
			if err != nil {
				return nil, err
			}
			index := elf.SectionIndex(symbol.Shndx)
			if index < elf.SHN_LORESERVE && int(index) >= len(f.sections) {
				return nil, fmt.Errorf("symbol %d is in section %d of %d", i, index, len(f.sections))
			}
			name, err := f.name(s.Link, symbol.Name)
			if err != nil {
				return nil, fmt.Errorf("symbol %d: %w", i, err)
			}
			if index != elf.SHN_UNDEF && keep(symbol) {
				names = append(names, name)
			}
		}
		return names, nil
	}
	return nil, errors.New("no symbol table")
}
