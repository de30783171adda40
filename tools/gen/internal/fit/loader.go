package main

import (
	"cmp"
	"context"
	"debug/elf"
	_ "embed"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/urgo-project/urgo/tools/gen/internal/abi"
)

//go:embed probe/probe.c
var probeSource string

const (
	mostSlots = 1024
	// fingerprintBytes is FINGERPRINT_BYTES of shim/layout.c, which says why this part of a loader is enough.
	fingerprintBytes = 1 << 20
)

var getterName = regexp.MustCompile(`^urGet(\w+)ProcAddrTable$`)

// measure runs the loader to learn its tables. Headers do not tell, since a loader can have slots that none declares.
func (w workshop) measure(path string, h *abi.Header) (*abi.Release, error) {
	exports, err := exportsOf(path)
	if err != nil {
		return nil, err
	}
	var tables, calls []string
	for _, name := range exports {
		if getter := getterName.FindStringSubmatch(name); getter != nil {
			tables = append(tables, getter[1])
		} else if _, declared := h.Functions[name]; declared && !strings.HasPrefix(name, "urLoader") {
			calls = append(calls, name)
		}
	}
	report, err := w.probe(path, tables, calls)
	if err != nil {
		return nil, err
	}
	release := &abi.Release{Name: "at " + path}
	if err := readReport(report, release); err != nil {
		return nil, err
	}
	release.Fingerprint, err = fingerprint(path)
	return release, err
}

func exportsOf(path string) (names []string, err error) {
	file, err := elf.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	symbols, err := file.DynamicSymbols()
	for _, s := range symbols {
		if s.Section != elf.SHN_UNDEF && elf.ST_TYPE(s.Info) == elf.STT_FUNC {
			names = append(names, s.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

// probe builds and runs probe.c, and returns what that prints.
func (w workshop) probe(loader string, tables, calls []string) (string, error) {
	var source, thunks strings.Builder
	source.WriteString(probeSource)
	for _, name := range tables {
		fmt.Fprintf(&source, "GETTER(%s)\n", name)
	}
	for i := range mostSlots {
		fmt.Fprintf(&source, "THUNK(%d)\n", i)
		fmt.Fprintf(&thunks, "thunk%d,", i)
	}
	fmt.Fprintf(&source, "const thunk thunks[MOST_SLOTS] = {%s};\n", &thunks)
	// The program only opens the library, whose getters would otherwise take the place of the loader's own.
	library, err := w.compile("libur_adapter_probe.so", source.String(), fmt.Sprintf("-DMOST_SLOTS=%d", mostSlots), "-shared", "-fPIC", "-ldl")
	if err != nil {
		return "", err
	}
	program, err := w.compile("probe", starter, "-ldl")
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, program, append([]string{loader}, calls...)...)
	// Nothing else of the user's reaches the loader, since a layer would read the arguments.
	command.Env = []string{"UR_ADAPTERS_FORCE_LOAD=" + library, "LD_LIBRARY_PATH=" + filepath.Dir(loader) + ":" + os.Getenv("LD_LIBRARY_PATH")}
	var complaints strings.Builder
	command.Stderr = &complaints
	report, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%w\n%s", err, &complaints)
	}
	return string(report), nil
}

const starter = `#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv) {
	void *probe = dlopen(getenv("UR_ADAPTERS_FORCE_LOAD"), RTLD_NOW);
	if (probe == NULL)
		return fprintf(stderr, "%s\n", dlerror()), 1;
	return ((int (*)(int, char **))dlsym(probe, "main"))(argc, argv);
}
`

// readReport fills in the version and the tables. It accepts only what the shim counts on: tables
// that form one array, which begins with the first that is asked for.
func readReport(report string, release *abi.Release) error {
	type span struct {
		name           string
		offset, length int
	}
	var spans []span
	flat := slices.Repeat([]string{abi.Reserved}, mostSlots)
	for line := range strings.Lines(report) {
		var s span
		if _, err := fmt.Sscanf(line, "table %s %d %d %d", &s.name, &s.offset, &s.length, &release.Version); err == nil {
			spans = append(spans, s)
		} else if _, err := fmt.Sscanf(line, "slot %s %d", &s.name, &s.offset); err == nil {
			if flat[s.offset] != abi.Reserved {
				return fmt.Errorf("%s and %s lead to the same slot", flat[s.offset], s.name)
			}
			flat[s.offset] = s.name
		}
	}
	if len(spans) == 0 || spans[0].name != "Adapter" {
		return errors.New("it does not begin by asking for the Adapter table, as loaders do from DPC++ 2025.3")
	}
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Compare(a.offset, b.offset) })
	end := 0
	for _, s := range spans {
		if s.offset != end || end+s.length > mostSlots {
			return fmt.Errorf("its table %s has %d slots from %d, where the tables before it end at %d", s.name, s.length, s.offset, end)
		}
		end += s.length
		release.Tables = append(release.Tables, &abi.Table{Named: abi.Named{Name: s.name}, Slots: flat[s.offset:end]})
	}
	return nil
}

func fingerprint(path string) (uint64, error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	hash := fnv.New64a()
	_, err = io.Copy(hash, io.LimitReader(file, fingerprintBytes))
	return hash.Sum64(), err
}
