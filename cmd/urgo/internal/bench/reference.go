package bench

import (
	"debug/elf"
	"fmt"
	"slices"
)

// A reference is the C side, which is built from reference/reference.c.
type reference interface {
	// batch returns the nanoseconds of a whole batch of the workload's twin, or less than 0 if there is none.
	batch(work workload) (float64, error)
	close() error
}

func openReference(r *rig, path string) (reference, error) {
	if name := r.d.Platform().Adapter().Info().Name; name != "cuda" {
		return nil, fmt.Errorf("the reference calls CUDA, so it cannot be compared with the adapter %s", name)
	}
	if isLibrary(path) {
		return loadLibrary(r, path)
	}
	return startProgram(r.ctx, path, r.d, len(r.slice))
}

// isLibrary tells a shared library from a program, which can have the same type but names an interpreter.
func isLibrary(path string) bool {
	file, err := elf.Open(path)
	if err != nil {
		return false // a script, or a name to look for in PATH
	}
	defer file.Close()
	return file.Type == elf.ET_DYN && !slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP })
}
