// Command fit writes the shim's entry points and tables for one installation of DPC++. It is the
// first step of `make sycl DPCPP=PREFIX`, which docs/sycl-releases.md describes.
//
// It learns the prototypes and types from the installation's ur_api.h (header.go) and the order of
// the slots from its loader (loader.go). Package abi then chooses among the spec's variants.
package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/urgo-project/urgo/tools/gen/internal/abi"
)

func main() {
	spec := flag.String("spec", "spec", "the `folder` of spec files")
	cc := flag.String("cc", "cc", "the C compiler's `command`")
	prefix := flag.String("prefix", "", "the `folder` that DPC++ is installed in")
	out := flag.String("out", "", "the C `file` to write")
	flag.Parse()
	if err := fit(*spec, strings.Fields(*cc), *prefix, *out); err != nil {
		fmt.Fprintf(os.Stderr, "cannot fit urgo to the DPC++ in %s:\n%v\n", *prefix, err)
		os.Exit(1)
	}
}

func fit(spec string, cc []string, prefix, out string) error {
	known, err := abi.Load(spec)
	if err != nil {
		return err
	}
	headerPath, err := locate(prefix, "include/unified-runtime/ur_api.h", "include/ur_api.h", "include/sycl/ur_api.h")
	if err != nil {
		return err
	}
	loaderPath, err := locate(prefix, "lib/libur_loader.so.0", "lib64/libur_loader.so.0", "lib/libur_loader.so", "lib64/libur_loader.so")
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp(filepath.Dir(out), "fit")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if dir, err = filepath.Abs(dir); err != nil {
		return err
	}
	w := workshop{cc, dir}
	header, err := w.readHeader(headerPath)
	if err != nil {
		return fmt.Errorf("reading %s: %w", headerPath, err)
	}
	loader, err := w.measure(loaderPath, header)
	if err != nil {
		return fmt.Errorf("measuring %s: %w", loaderPath, err)
	}
	target, err := known.Fit(header, loader)
	if err != nil {
		return fmt.Errorf("%w\nurgo's spec/abi must learn of these first; see docs/sycl-releases.md", err)
	}
	source, err := target.Entries()
	if err != nil {
		return err
	}
	fmt.Printf("%s has %d tables and %d functions, of which urgo knows %d\n",
		loaderPath, len(loader.Tables), len(target.Functions)+len(target.Unsupported), len(target.Functions))
	return os.WriteFile(out, source, 0o644)
}

// locate returns the absolute path of the first of some files that exists.
func locate(prefix string, names ...string) (string, error) {
	for _, name := range names {
		path := filepath.Join(prefix, name)
		if _, err := os.Stat(path); err == nil {
			return filepath.Abs(path)
		}
	}
	return "", fmt.Errorf("it has none of %s", strings.Join(names, ", "))
}

// A workshop is a C compiler, and a temporary folder for what it makes.
type workshop struct {
	cc  []string
	dir string
}

// compile returns the path of what it has made from one source.
func (w workshop) compile(name, source string, flags ...string) (string, error) {
	path := filepath.Join(w.dir, name)
	if len(w.cc) == 0 {
		return "", exec.ErrNotFound
	}
	command := exec.Command(w.cc[0], w.cc[1:]...)
	command.Args = append(append(command.Args, "-std=gnu11", "-w", "-o", path, "-x", "c", "-"), flags...)
	command.Stdin = strings.NewReader(source)
	if output, err := command.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%s: %w\n%s", w.cc[0], err, output)
	}
	return path, nil
}
