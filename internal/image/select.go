package image

import (
	"fmt"
	"slices"
	"strings"
)

// Select validates the whole of an image, and returns the module that a device
// of the given architecture would run.
//
// arch is as the driver reports it: "sm_90", "gfx90a:sramecc+:xnack-". Machine
// code is preferred to PTX, and a closer architecture to a more general one.
// An empty arch takes any module, and prefers the most portable PTX.
//
// The error wraps [ErrNoFit] or [ErrMalformed].
func Select(data []byte, arch string) (*Module, error) {
	return SelectWithin(data, arch, MaxImageSize+MaxDecompressedSize)
}

// SelectWithin is [Select] for a caller that takes at most maxText bytes of PTX in an image.
// More is refused before any of it is decompressed or read.
func SelectWithin(data []byte, arch string, maxText uint64) (*Module, error) {
	if err := checkLimit("size", uint64(len(data)), MaxImageSize); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrMalformed, err)
	}
	s := selection{arch: arch, maxText: maxText}
	format := s.detect(data)
	if format == Unknown {
		return nil, fmt.Errorf("%w: unknown format: %d bytes that begin %q", ErrNoFit, len(data), data[:min(len(data), 8)])
	}
	if err := s.read(format, data); err != nil {
		return nil, fmt.Errorf("%w: %v: %w", ErrMalformed, format, err)
	}
	if s.best == nil {
		return nil, s.noFit()
	}
	slices.SortFunc(s.best.Kernels, func(a, b Kernel) int { return strings.Compare(a.Name, b.Name) })
	return s.best, nil
}

// A selection is offered each module of an image, and keeps only the best.
type selection struct {
	arch     string
	best     *Module
	bestRank int
	held     []string // describes each entry, for the error
	maxText  uint64
}

// detect is Detect, but searches no more leading comments for the start of PTX than the text may have
// in all.
func (s *selection) detect(data []byte) Format {
	return Detect(data[:min(uint64(len(data)), s.maxText)])
}

func (s *selection) checkText(size uint64) error {
	return checkLimit("size of the PTX", size, s.maxText)
}

func (s *selection) read(format Format, data []byte) error {
	var m *Module
	var err error
	switch format {
	case FatBinary:
		return s.readFatBinary(data)
	case OffloadBundle:
		return s.readBundle(data)
	case CodeObject:
		return s.readCodeObject(data, "")
	case Cubin:
		m, err = readCubin(data)
	default:
		if err = s.checkText(uint64(len(data))); err == nil {
			m, err = readPTX(data, s.arch)
		}
	}
	if err != nil {
		return err
	}
	return s.offer(m)
}

// offer considers a module. Of two that fit equally well, the first stays.
func (s *selection) offer(m *Module) error {
	names := make(map[string]bool, len(m.Kernels))
	for _, k := range m.Kernels {
		if names[k.Name] {
			return fmt.Errorf("kernel %q is defined twice", k.Name)
		}
		names[k.Name] = true
	}
	s.held = append(s.held, fmt.Sprintf("%v for %s", m.Format, m.Arch))
	rank := rankNVIDIA
	if m.Format == CodeObject {
		rank = rankAMD
	}
	if r, fits := rank(m, s.arch); fits && (s.best == nil || r > s.bestRank) {
		s.best, s.bestRank = m, r
	}
	return nil
}

// skip records an entry that no device is given.
func (s *selection) skip(format string, args ...any) {
	s.held = append(s.held, fmt.Sprintf(format, args...)+" (unsupported)")
}

func (s *selection) noFit() error {
	held := "no device code"
	if len(s.held) > 0 {
		held = strings.Join(s.held, ", ")
	}
	if s.arch == "" {
		return fmt.Errorf("%w: it holds %s", ErrNoFit, held)
	}
	return fmt.Errorf("%w: nothing runs on %s: it holds %s", ErrNoFit, s.arch, held)
}
