// Command gen writes every generated file from the spec. See docs/spec.md.
package main

//go:generate go run . --spec ../../spec --out ../..

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urgo-project/urgo/tools/gen/internal/abi"
	"github.com/urgo-project/urgo/tools/gen/internal/api"
	"github.com/urgo-project/urgo/tools/gen/internal/emit"
	"github.com/urgo-project/urgo/tools/gen/internal/vendors"
)

func main() { os.Exit(run(os.Args[1:], os.Stdout, os.Stderr)) }

type options struct {
	spec, out   string
	check, json bool
}

// run returns 0 for success, 1 for stale files, and 2 for bad usage or a bad spec.
func run(args []string, stdout, stderr io.Writer) int {
	var o options
	flags := flag.NewFlagSet("gen", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.StringVar(&o.spec, "spec", "spec", "the `folder` of spec files")
	flags.StringVar(&o.out, "out", ".", "the `folder` to write into")
	flags.BoolVar(&o.check, "check", false, "write nothing, and fail if a file is stale")
	flags.BoolVar(&o.json, "json", false, "write nothing, and print the resolved model")
	if err := flags.Parse(args); errors.Is(err, flag.ErrHelp) {
		return 0
	} else if err != nil {
		return 2
	}
	var err error
	switch {
	case flags.NArg() > 0:
		err = fmt.Errorf("unexpected argument %q", flags.Arg(0))
	case o.check && o.json:
		err = errors.New("--check and --json do not go together")
	default:
		err = generate(o, stdout)
	}
	if err == nil {
		return 0
	}
	fmt.Fprintln(stderr, err)
	if errors.Is(err, errStale) {
		return 1
	}
	return 2
}

// generate works everything out before it writes anything.
func generate(o options, stdout io.Writer) error {
	spec, err := api.Load(o.spec)
	if err != nil {
		return err
	}
	lockPath := filepath.Join(o.spec, api.LockFile)
	lock, err := spec.Lock(lockPath)
	if err != nil {
		return err
	}
	drivers, err := vendors.Load(o.spec, spec)
	if err != nil {
		return err
	}
	releases, err := abi.Load(o.spec)
	if err != nil {
		return err
	}
	if o.json {
		encoder := json.NewEncoder(stdout)
		encoder.SetIndent("", "  ")
		return encoder.Encode(struct {
			*api.Spec
			Drivers []*vendors.Driver `json:"drivers,omitempty"`
		}{spec, drivers})
	}
	files, err := emit.Files(spec)
	if err != nil {
		return err
	}
	bindings, err := vendors.Files(drivers, spec.Module)
	if err != nil {
		return err
	}
	library, err := releases.Files(spec.Module)
	if err != nil {
		return err
	}
	want := map[string][]byte{lockPath: lock}
	for _, f := range slices.Concat(files, bindings, library) {
		want[filepath.Join(o.out, filepath.FromSlash(f.Path))] = f.Data
	}
	paths := stale(o.out, want)
	if o.check && len(paths) > 0 {
		return fmt.Errorf("%w:\n  %s", errStale, strings.Join(paths, "\n  "))
	}
	return update(paths, want)
}
