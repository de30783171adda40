package image

import (
	"debug/elf"
	"errors"
	"fmt"
)

// A cubin's ELF ABI version decides how e_flags holds its architecture. CUDA 12
// writes version 7 up to sm_90 and 8 after it; CUDA 13 always writes 8.
const (
	cubinABI8      = 8
	flagExactABI7  = 0x800
	flagExactABI8  = 0x8  // CUDA 13 sets compatExact in its place
	symbolIsKernel = 0x10 // in st_other
)

// Attributes in a kernel's .nv.info section.
const (
	infoMaxThreads      = 0x05
	infoRequiredThreads = 0x10
	infoParam           = 0x17
	infoParamBytes      = 0x19
	infoLargeParam      = 0x45 // replaces infoParam past 4 KiB of parameters
)

// compatExact is the attribute of .nv.compat that marks a target such as sm_90a.
const compatExact = 0x09

// isCubinReservation reports whether a section type stands for global, local or
// shared memory that has a size but no content, as in a relocatable cubin.
func isCubinReservation(sectionType uint32) bool {
	switch elf.SectionType(sectionType) - elf.SHT_LOPROC {
	case 0x07, 0x09, 0x0a, 0x15:
		return true
	default:
		return false
	}
}

func readCubin(data []byte) (*Module, error) {
	f, err := readELF(data)
	if err != nil {
		return nil, err
	}
	sections := make(map[string][]byte, len(f.sections))
	for _, s := range f.sections {
		sections[s.name] = s.data
	}
	arch, err := cubinArch(f, sections[".nv.compat"])
	if err != nil {
		return nil, fmt.Errorf(".nv.compat: %w", err)
	}
	names, err := f.symbols(elf.SHT_SYMTAB, func(s elf.Sym64) bool {
		return elf.ST_TYPE(s.Info) == elf.STT_FUNC && s.Other&symbolIsKernel != 0
	})
	if err != nil {
		return nil, err
	}
	if err := checkLimit("number of kernels", uint64(len(names)), MaxKernels); err != nil {
		return nil, err
	}
	m := &Module{Format: Cubin, Arch: arch.String(), Data: data}
	unread := len(data)
	for _, name := range names {
		info, ok := sections[".nv.info."+name]
		if !ok {
			return nil, fmt.Errorf("kernel %q has no .nv.info section", name)
		}
		unread -= len(info)
		if unread < 0 {
			return nil, errors.New("the .nv.info sections overlap")
		}
		k, err := cubinKernel(name, info)
		if err != nil {
			return nil, fmt.Errorf("kernel %q: %w", name, err)
		}
		m.Kernels = append(m.Kernels, k)
	}
	return m, nil
}

func cubinArch(f *elfFile, compat []byte) (sm, error) {
	number, exact := f.Flags&0xff, f.Flags&flagExactABI7 != 0
	if f.abiVersion() >= cubinABI8 {
		number, exact = f.Flags>>8&0xff, f.Flags&flagExactABI8 != 0
	}
	err := eachAttribute(compat, func(id byte, value []byte) error {
		if id == compatExact && len(value) > 0 && value[0] != 0 {
			exact = true
		}
		return nil
	})
	if exact {
		return sm{int(number), scopeExact}, err
	}
	return sm{int(number), scopePortable}, err
}

// eachAttribute walks a .nv.info or .nv.compat section. A record is a format, an
// id, and 16 bits that are the value or the size of the value that follows.
func eachAttribute(data []byte, visit func(id byte, value []byte) error) error {
	const formatSized = 4
	for offset := uint64(0); offset < uint64(len(data)); {
		record, err := span(data, offset, 4, "an attribute")
		if err != nil {
			return err
		}
		offset += 4
		format, id, value := record[0], record[1], record[2:]
		if format == 0 || format > formatSized {
			return fmt.Errorf("attribute %#x has the unknown format %d", id, format)
		}
		if format == formatSized {
			if value, err = span(data, offset, uint64(le.Uint16(value)), "an attribute's value"); err != nil {
				return err
			}
			offset += uint64(len(value))
		}
		if err := visit(id, value); err != nil {
			return err
		}
	}
	return nil
}

func cubinKernel(name string, info []byte) (Kernel, error) {
	k := Kernel{Name: name}
	params := map[int]Param{} // by ordinal: the section lists them in another order
	paramBytes := 0
	err := eachAttribute(info, func(id byte, value []byte) error {
		switch id {
		case infoParam, infoLargeParam:
			return addCubinParam(params, id, value)
		case infoMaxThreads, infoRequiredThreads:
			n, err := decodeAt[[3]uint32](value, 0, "a group size")
			if err != nil {
				return err
			}
			return k.setGroupSize([3]uint64{uint64(n[0]), uint64(n[1]), uint64(n[2])}, id == infoRequiredThreads)
		case infoParamBytes:
			n, err := decodeAt[uint16](value, 0, "the size of the parameters")
			paramBytes = int(n)
			return err
		default:
			return nil
		}
	})
	if err != nil {
		return k, err
	}
	for i := range len(params) {
		p, ok := params[i]
		if !ok {
			return k, fmt.Errorf("parameter %d is not described", i)
		}
		k.Params = append(k.Params, p)
	}
	return k, k.checkLayout(paramBytes)
}

func addCubinParam(params map[int]Param, id byte, value []byte) error {
	record, err := decodeAt[struct {
		_               uint32
		Ordinal, Offset uint16
		Bits            uint32
	}](value, 0, "a parameter")
	if err != nil {
		return err
	}
	if err := checkLimit("number of parameters", uint64(record.Ordinal)+1, MaxParams); err != nil {
		return err
	}
	if _, ok := params[int(record.Ordinal)]; ok {
		return fmt.Errorf("parameter %d is described twice", record.Ordinal)
	}
	size := record.Bits >> 18
	if id == infoLargeParam {
		size = record.Bits & 0xffff
	}
	params[int(record.Ordinal)] = nvidiaParam(int(record.Offset), int(size))
	return nil
}
