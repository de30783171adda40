package image

import (
	"debug/elf"
	"errors"
	"fmt"
	"strings"

	"github.com/urgo-project/urgo/internal/round"
)

const (
	osABIHSA = 64
	// A code object's version is its ELF ABI version plus two. Version 6 differs
	// from 5 only in allowing generic targets.
	codeObjectVersionBias = 2
	minCodeObjectVersion  = 4

	metadataNoteName = "AMDGPU\x00"
	metadataNoteType = 32

	hsaTriple = "amdgcn-amd-amdhsa-"
)

// readCodeObject offers a code object. listed is the target ID that a bundle
// gives it, if it is in one.
func (s *selection) readCodeObject(data []byte, listed string) error {
	f, err := readELF(data)
	if err != nil {
		return err
	}
	if abi := f.Ident[elf.EI_OSABI]; abi != osABIHSA {
		s.skip("a code object for OS ABI %d", abi)
		return nil
	}
	version := f.abiVersion() + codeObjectVersionBias
	if version < minCodeObjectVersion {
		s.skip("a version %d code object", version)
		return nil
	}
	if elf.Type(f.Type) != elf.ET_DYN {
		s.skip("a code object that is not linked")
		return nil
	}
	meta, err := readMetadataNotes(f, len(data))
	if err != nil {
		return err
	}
	arch, _ := cutTriple(meta.target)
	if err := checkTarget(arch, listed, f.Flags); err != nil {
		return err
	}
	if err := checkDescriptors(f, meta.descriptors); err != nil {
		return err
	}
	return s.offer(&Module{Format: CodeObject, Arch: arch, Version: version, Data: data, Kernels: meta.kernels})
}

// cutTriple returns the target ID of "amdgcn-amd-amdhsa--gfx90a". Older tools
// leave out the empty field before it.
func cutTriple(target string) (id string, ok bool) {
	rest, ok := strings.CutPrefix(target, hsaTriple)
	return strings.TrimPrefix(strings.TrimPrefix(rest, "unknown"), "-"), ok
}

// checkTarget checks the target in the metadata against the ELF header, which
// the loader goes by, and against the bundle's list.
func checkTarget(arch, listed string, flags uint32) error {
	target, err := parseGFX(arch)
	if err != nil {
		return err
	}
	// Two bits for each feature: unsupported, any, off, on.
	settings := [4]setting{2: settingOff, 3: settingOn}
	if target.xnack != settings[flags>>8&3] || target.sramecc != settings[flags>>10&3] {
		return fmt.Errorf("the ELF flags %#x disagree with the target %s", flags, arch)
	}
	if other, _ := parseGFX(listed); listed != "" && other != target {
		return fmt.Errorf("it is listed for %.80s, but built for %s", listed, arch)
	}
	return nil
}

// checkDescriptors checks that the file defines each symbol by which the
// metadata says that a kernel is launched.
func checkDescriptors(f *elfFile, descriptors []string) error {
	names, err := f.symbols(elf.SHT_DYNSYM, func(s elf.Sym64) bool { return elf.ST_TYPE(s.Info) == elf.STT_OBJECT })
	if err != nil {
		return err
	}
	defined := make(map[string]bool, len(names))
	for _, name := range names {
		defined[name] = true
	}
	for _, name := range descriptors {
		if !defined[name] {
			return fmt.Errorf("the kernel descriptor %q is not defined", name)
		}
	}
	return nil
}

// readMetadataNotes merges the metadata notes of a file of the given size. A
// file linked from several objects has one for each.
func readMetadataNotes(f *elfFile, size int) (*metadata, error) {
	var meta metadata
	for _, s := range f.sections {
		if elf.SectionType(s.Type) != elf.SHT_NOTE {
			continue
		}
		size -= len(s.data)
		if size < 0 {
			return nil, errors.New("the note sections overlap")
		}
		if err := meta.readNotes(s.data); err != nil {
			return nil, fmt.Errorf("section %q: %w", s.name, err)
		}
	}
	if meta.target == "" {
		return nil, errors.New("no metadata note names a target")
	}
	return &meta, nil
}

func (m *metadata) readNotes(data []byte) error {
	const headerSize, alignment = 12, 4
	for offset := uint64(0); offset < uint64(len(data)); {
		header, err := decodeAt[struct{ NameSize, Size, Type uint32 }](data, offset, "a note's header")
		if err != nil {
			return err
		}
		name, err := span(data, offset+headerSize, uint64(header.NameSize), "a note's name")
		if err != nil {
			return err
		}
		offset = round.Up(offset+headerSize+uint64(header.NameSize), alignment)
		content, err := span(data, offset, uint64(header.Size), "a note")
		if err != nil {
			return err
		}
		offset = round.Up(offset+uint64(header.Size), alignment)
		if header.Type == metadataNoteType && string(name) == metadataNoteName {
			if err := m.read(content); err != nil {
				return fmt.Errorf("metadata: %w", err)
			}
		}
	}
	return nil
}
