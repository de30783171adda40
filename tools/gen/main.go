// Command gen checks a spec and writes files from it: urgo's generated files, or whatever a
// user's templates give. docs/spec.md has the format, and docs/generators.md the templates.
//
// A run has three steps, and writes nothing before the last.
//
//  1. Load. Each part of the spec has a package that reads it, reports every mistake with its file
//     and line, and resolves its names: api for the topics, vendors for drivers/, abi for abi/, and
//     liburgo for abi/liburgo/. Together they are the model.
//  2. Render the model in memory. Package emit does that for the topics, and the other three for
//     their own parts. With --templates, package custom does it instead.
//  3. Compare with the files on disk, and write those that differ.
//
// It imports neither ur nor an adapter, so it builds when their generated files are missing.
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
	"strings"

	"github.com/urgo-project/urgo/tools/gen/internal/api"
	"github.com/urgo-project/urgo/tools/gen/internal/custom"
	"github.com/urgo-project/urgo/tools/gen/internal/gofile"
)

func main() { os.Exit(run(os.Args[1:], os.Stdout, os.Stderr)) }

type options struct {
	spec, out, templates string
	check, json          bool
}

// run returns 0 for success, 1 for stale files, and 2 for bad usage or a bad spec.
func run(args []string, stdout, stderr io.Writer) int {
	var o options
	flags := flag.NewFlagSet("gen", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.StringVar(&o.spec, "spec", "spec", "the `folder` of spec files")
	flags.StringVar(&o.out, "out", ".", "the `folder` to write into")
	flags.StringVar(&o.templates, "templates", "", "run the *.tmpl files in this `folder`, in place of urgo's own")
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
	case o.templates != "" && o.json:
		err = errors.New("--templates and --json do not go together")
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
	m, err := load(o.spec)
	if err != nil {
		return err
	}
	lockPath := filepath.Join(o.spec, api.LockFile)
	lock, err := m.Lock(lockPath)
	if err != nil {
		return err
	}
	if o.json {
		encoder := json.NewEncoder(stdout)
		encoder.SetIndent("", "  ")
		return encoder.Encode(m)
	}
	var files []gofile.File
	var earlier []string
	if o.templates != "" {
		files, err = custom.Files(o.templates, m)
	} else {
		files, err = m.files(os.DirFS(filepath.Join(o.spec, "..")))
		earlier = bindingsIn(o.out)
	}
	if err != nil {
		return err
	}
	want := map[string][]byte{lockPath: lock}
	for _, f := range files {
		want[filepath.Join(o.out, filepath.FromSlash(f.Path))] = f.Data
	}
	paths := stale(want, earlier)
	if o.check && len(paths) > 0 {
		return fmt.Errorf("%w:\n  %s", errStale, strings.Join(paths, "\n  "))
	}
	return update(paths, want)
}
