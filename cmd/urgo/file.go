package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// An outputFile is a file that a flag asks for. Its path is empty if the flag is not given.
type outputFile struct{ flag, path string }

// check finds a mistake before a long run rather than after it. The file must be none of the others.
func (f outputFile) check(others ...string) error {
	if f.path == "" {
		return nil
	}
	info, _ := os.Stat(f.path)
	for _, other := range others {
		otherInfo, _ := os.Stat(other)
		if other != "" && filepath.Clean(other) == filepath.Clean(f.path) || os.SameFile(info, otherInfo) {
			return f.failed(errors.New("another flag names the same file"))
		}
	}
	switch {
	case info != nil && info.IsDir():
		return f.failed(errors.New("it is a directory"))
	case isStream(f.path):
		return nil
	}
	temporary, err := createBeside(followLinks(f.path))
	if err != nil {
		return f.failed(err)
	}
	return f.failed(errors.Join(temporary.Close(), os.Remove(temporary.Name())))
}

// leadsTo reports whether the file is the regular file or the pipe behind w.
func (f outputFile) leadsTo(w io.Writer) bool {
	open, isFile := w.(*os.File)
	info, err := os.Stat(f.path)
	if !isFile || err != nil || info.Mode()&fs.ModeDevice != 0 {
		return false
	}
	openInfo, _ := open.Stat()
	return os.SameFile(info, openInfo)
}

// write replaces the file in one step, so that a reader sees the old one or the new.
func (f outputFile) write(ctx context.Context, content func(io.Writer) error) error {
	if f.path == "" {
		return nil
	}
	var data bytes.Buffer
	if err := content(&data); err != nil {
		return f.failed(err)
	}
	if isStream(f.path) {
		return f.failed(writeStream(ctx, f.path, data.Bytes()))
	}
	mode := fs.FileMode(0o644) // collectors and web servers run as other users
	if info, err := os.Stat(f.path); err == nil {
		mode = info.Mode()
	}
	path := followLinks(f.path)
	temporary, err := createBeside(path)
	if err != nil {
		return f.failed(err)
	}
	defer os.Remove(temporary.Name())
	_, err = data.WriteTo(temporary)
	if err = cmp.Or(err, temporary.Chmod(mode), temporary.Sync(), temporary.Close()); err == nil {
		err = os.Rename(temporary.Name(), path)
	}
	return f.failed(err)
}

// streamGrace is how long a stream may take once a signal has asked urgo to stop.
const streamGrace = 500 * time.Millisecond

// writeStream gives up soon after ctx ends, as a pipe with no reader blocks for good.
// It does not give up at once, since an interrupted run still writes what it knows.
func writeStream(ctx context.Context, path string, data []byte) error {
	patient, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(streamGrace, giveUp) })()
	_, err := await(patient, func() (int, error) {
		stream, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			return 0, err
		}
		n, err := stream.Write(data)
		return n, cmp.Or(err, stream.Close())
	})
	return err
}

// isStream reports whether path is a pipe, a device or one of this process's own
// descriptors. Such a file can be neither replaced nor read twice.
func isStream(path string) bool {
	info, err := os.Stat(path)
	descriptor := func(prefix string) bool { return strings.HasPrefix(path, prefix) }
	return err == nil && !info.IsDir() &&
		(!info.Mode().IsRegular() || slices.ContainsFunc([]string{"/dev/std", "/dev/fd/", "/proc/self/fd/"}, descriptor))
}

// createBeside picks a name that a collector of *.prom files does not read.
func createBeside(path string) (*os.File, error) {
	return os.CreateTemp(filepath.Dir(path), ".urgo-*.tmp")
}

// followLinks also follows a link to a file that does not exist yet.
func followLinks(path string) string {
	const most = 40 // links can form a loop
	for range most {
		dir, name := filepath.Split(path)
		if resolved, err := filepath.EvalSymlinks(cmp.Or(dir, ".")); err == nil {
			dir, path = resolved, filepath.Join(resolved, name)
		}
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		path = target
		if !filepath.IsAbs(target) {
			path = dir + string(filepath.Separator) + target
		}
	}
	return path
}

// failed adds the file to an error of writing it, and returns nil for nil.
func (f outputFile) failed(err error) error {
	if err == nil {
		return nil
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // the name of a temporary file would only puzzle
	}
	return fmt.Errorf("%s: cannot write %s: %w", f.flag, f.path, err)
}
